"""Fit an evidence model: score calls on their own, then among the others, then calibrate on held-out events."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.optimize import isotonic_regression

from svweave.calls import MAX_CALLERS, SIZED_TYPES, Sample
from svweave.contigs import contig_key
from svweave.errors import InputError
from svweave.kernels.forest import Floats, Forest
from svweave.kernels.logistic import expit
from svweave.kernels.pairs import best_of_groups
from svweave.methods.evidence import known_sites
from svweave.methods.evidence.boosting import Capacity, train_forest
from svweave.methods.evidence.call_training import (
    FOLDS,
    Folded,
    Lesson,
    train_caller,
    train_folded,
    train_generic,
)
from svweave.methods.evidence.discovery import MAX_TANDEM_BP, event_sites
from svweave.methods.evidence.features import EVENT_FEATURES, SLOT_FEATURES, Scene, View, generic_features, own_features
from svweave.methods.evidence.labels import holds_tandem_as_insertion, label
from svweave.methods.evidence.model import SITE_FEATURES, Calibration, CallerModel, EvidenceModel, KnownSites, TypeModel
from svweave.methods.evidence.scoring import Candidates, find_candidates, group_events, worth_of_ends
from svweave.methods.matching import in_assessed_region, truth_pairs
from svweave.methods.profile import measure_profile

REAL = Capacity(trees=100, leaves=16, learning_rate=0.2)
EXACT = Capacity(trees=60, leaves=16, learning_rate=0.25, bins=63)
SITE = Capacity(trees=60, leaves=16, learning_rate=0.15, bins=63)
MIN_TRUE_CALLS = 5  # Of a type, to score it.
KNOTS = np.arange(-8, 8.1, 0.5)
PRIOR_EVENTS = 10  # The weight of the forest's own probability at each knot, against the held-out events there.
# Healthy genomes have few true calls this large, so past it size alone must not count against a call.
PORTABLE_MAX_SIZE_BP = 30_000
# Training also sees the samples this many times in all with callers removed or disguised as unknown. Each such view
# covers a random part of the genome, so that together they hold about this many calls.
ALTERED_VIEWS, ALTERED_CALLS = 40, 200_000
PORTABLE_ALTERED_VIEWS, PORTABLE_ALTERED_CALLS = 400, 2_000_000
BLOCK_BP = 20_000


@dataclass(frozen=True)
class Exercise:
    """One view of a training sample, in which no score comes from a forest that trained on the call."""

    lesson: Lesson
    view: View
    candidates: Candidates
    altered: bool
    included: np.ndarray  # For each call.


def fit(
    samples: Iterable[Sample], *, seed: int = 0, keep_sites: bool = False, portable: bool = False, workers: int = 1
) -> EvidenceModel:
    """Learn from samples that have truth and all their numeric fields."""
    training = list(samples)
    if not training:
        raise InputError("No sample has truth. Add a row with the caller `truth` for each training sample.")
    callers = sorted({caller for sample in training for caller in sample.callers})
    if len(callers) > MAX_CALLERS:
        raise InputError(
            f"The samples have {len(callers)} callers in all, over the limit of {MAX_CALLERS}. Remove some."
        )
    if keep_sites and len(training) < 2:
        raise InputError("--known-sites needs two samples with truth, to learn how often a site recurs. Add one.")
    tandem = holds_tandem_as_insertion(training)
    max_sizes_bp = [PORTABLE_MAX_SIZE_BP if portable else 2**31] * len(SIZED_TYPES)
    if tandem:
        max_sizes_bp[SIZED_TYPES.index("DUP")] = MAX_TANDEM_BP
    lessons = [_lesson(sample, index, max_sizes_bp, tandem) for index, sample in enumerate(training)]

    with ThreadPoolExecutor(workers) as pool:
        generic = pool.submit(train_generic, lessons, callers, seed)
        own = list(pool.map(lambda caller: train_caller(caller, lessons, portable, seed), callers))
        random = np.random.default_rng(seed)
        exercises = [
            item
            for lesson in lessons
            for item in _exercises(lesson, own, generic.result()[1], len(lessons), portable, random)
        ]
        real, exact = _train_event_forests(exercises, len(callers), seed, pool)

    as_insertion = tandem and not portable
    judged = [item for index, item in enumerate(exercises) if not item.altered or (portable and index % 4 == 0)]
    events = [_held_out_events(exercise, real, exact, tandem, as_insertion) for exercise in judged]
    types = {kind: TypeModel(real[kind].whole, exact[kind], _calibrate(kind, judged, events, tandem)) for kind in real}
    parts = [folded.whole for folded in own]
    profile = measure_profile(training)
    model = EvidenceModel(parts, generic.result()[0], types, max_sizes_bp, as_insertion, portable, seed, profile)
    if not keep_sites:
        return model
    whole = [table for exercise, table in zip(judged, events, strict=True) if not exercise.altered]
    return replace(model, known_sites=_fit_sites(training, whole, types, seed))


def _lesson(sample: Sample, index: int, max_sizes_bp: list[int], tandem: bool) -> Lesson:
    """Folds take stretches of the genome in turn, shifted by one from sample to sample.

    So a held-out call is like a new sample's, whose site other samples may share, and every caller is in every fold.
    """
    scene = Scene.of(sample, max_sizes_bp)
    calls = sample.calls[scene.rows]
    return Lesson(scene, label(calls, sample, tandem), (scene.spans.starts // BLOCK_BP + index) % FOLDS)


def _exercises(
    lesson: Lesson,
    own: Sequence[Folded[CallerModel]],
    strangers: Mapping[str, Forest],
    lesson_count: int,
    portable: bool,
    random: np.random.Generator,
) -> list[Exercise]:
    scene, names = lesson.scene, [folded.whole.name for folded in own]
    callers = scene.sample.callers
    slots = np.array([names.index(caller) for caller in callers])
    known_scores = np.empty(len(scene.rows), np.float32)
    for caller, slot in zip(callers, slots, strict=True):
        folded, block = own[slot], scene.block(caller)
        known_scores[block] = folded.predict_held_out(
            own_features(scene, caller, folded.whole.fields), lesson.folds[block]
        )
    whole, everything = (
        View(np.ones(len(callers), bool), slots, len(names), known_scores),
        np.ones(len(scene.rows), bool),
    )
    exercises = [Exercise(lesson, whole, find_candidates(scene, whole), False, everything)]
    views, calls = (PORTABLE_ALTERED_VIEWS, PORTABLE_ALTERED_CALLS) if portable else (ALTERED_VIEWS, ALTERED_CALLS)
    _, blocks = np.unique(scene.spans.starts // BLOCK_BP, return_inverse=True)
    sizes = np.arange(1, len(callers) + 1)
    for _ in range(max(views // lesson_count, 1)):
        # Small groups of callers differ most from each other, so they come up most.
        running = random.permutation(len(callers)) < random.choice(sizes, p=(odds := 1 / sizes.clip(3)) / odds.sum())
        included = (random.random(len(blocks)) < calls / views / max(len(blocks), 1))[blocks]
        disguised = running & (random.random(len(callers)) < random.choice([0, 0.25, 0.5, 1], p=[0.3, 0.3, 0.3, 0.1]))
        scores = known_scores.copy()
        for index in np.flatnonzero(disguised):
            caller = callers[index]
            scores[scene.block(caller)] = strangers[caller].predict(generic_features(scene, caller, running))
        view = View(running, np.where(disguised, -1, slots), len(names), scores)
        exercises.append(Exercise(lesson, view, find_candidates(scene, view, included), True, included))
    return exercises


def _train_event_forests(
    exercises: Sequence[Exercise], caller_count: int, seed: int, pool: Executor
) -> tuple[dict[str, Folded[Forest]], dict[str, Forest]]:
    trends = [*EVENT_FEATURES.values(), *list(SLOT_FEATURES.values()) * caller_count]

    def train(kind: str) -> tuple[Folded[Forest], Forest] | None:
        columns = []
        for exercise in exercises:
            candidates, labels = exercise.candidates, exercise.lesson.labels
            kept = (candidates.types == SIZED_TYPES.index(kind)) & labels.assessed[candidates.calls]
            calls = candidates.calls[kept]
            weights = np.full(len(calls), 0.5 if exercise.altered else 1)
            columns.append(
                (
                    candidates.features[:, kept],
                    labels.real[calls],
                    labels.exact[calls],
                    exercise.lesson.folds[calls],
                    weights,
                )
            )
        features, real, exact, folds, weights = (
            np.concatenate(values, axis=-1) for values in zip(*columns, strict=True)
        )
        if real[weights == 1].sum() < MIN_TRUE_CALLS:
            return None
        return (
            train_folded(
                lambda kept: train_forest(features[:, kept], real[kept], REAL, seed, trends, weights[kept]), folds
            ),
            train_forest(features[:, real], exact[real], EXACT, seed, None, weights[real]),
        )

    trained = {
        kind: forests for kind, forests in zip(SIZED_TYPES, pool.map(train, SIZED_TYPES), strict=True) if forests
    }
    if not trained:
        raise InputError(
            f"Fewer than {MIN_TRUE_CALLS} calls of any type match the truth. Train on more samples or regions."
        )
    return {kind: real for kind, (real, _) in trained.items()}, {kind: exact for kind, (_, exact) in trained.items()}


def _held_out_events(
    exercise: Exercise,
    real: Mapping[str, Folded[Forest]],
    exact: Mapping[str, Forest],
    tandem: bool,
    as_insertion: bool,
) -> pl.DataFrame:
    """The assessed events of a view, with the `kind` of forest that gave each its `score`, and whether it is `real`."""
    lesson, view, candidates = exercise.lesson, exercise.view, exercise.candidates
    scene, sample = lesson.scene, lesson.scene.sample
    scores: Floats = view.scores
    for fold in range(FOLDS):
        forests = {kind: folded.without_fold[fold] for kind, folded in real.items()}
        scores = candidates.predict(forests, scores, lesson.folds[candidates.calls] == fold)
    leaders = group_events(scene, view, scores)
    heads, events = np.unique(leaders, return_inverse=True)
    sites = event_sites(
        scene, events, best_of_groups(events, worth_of_ends(leaders, scores, candidates, exact)), scores, as_insertion
    )
    sites = sites.with_columns(kind=pl.Series(SIZED_TYPES)[scene.spans.types[heads]], score=scores[heads])
    sites = sites.filter(view.running[scene.callers[heads]] & (lesson.labels.assessed & exercise.included)[heads])
    assert sample.truth is not None
    # A true variant makes only its best event real, as a second call of it is a false one.
    pairs = truth_pairs(sites, sample.truth)
    is_real, taken = np.zeros(len(sites), bool), set()
    order = np.lexsort((-pairs.overlap, -sites["score"].to_numpy()[pairs.first]))
    for event, true in zip(pairs.first[order].tolist(), pairs.second[order].tolist(), strict=True):
        if not is_real[event] and true not in taken:
            is_real[event] = True
            taken.add(true)
    return sites.with_columns(real=is_real)


def _calibrate(kind: str, exercises: Sequence[Exercise], events: Sequence[pl.DataFrame], tandem: bool) -> Calibration:
    pooled = pl.concat(events)
    own = pooled.filter(pl.col("kind") == kind)
    knot = np.rint(np.interp(own["score"].to_numpy(), KNOTS, np.arange(len(KNOTS)))).astype(int)
    counts, true = (np.bincount(knot, weights, len(KNOTS)) for weights in (None, own["real"].to_numpy()))
    rates = (true + PRIOR_EVENTS * expit(KNOTS)) / (counts + PRIOR_EVENTS)
    curve = isotonic_regression(rates, weights=counts + PRIOR_EVENTS).x
    # Duplications and insertions compete for the same true variants when the truth has only insertions.
    rivals = ["DUP", "INS"] if tandem and kind in ("DUP", "INS") else [kind]
    variants = 0.0
    for exercise in exercises:
        sample = exercise.lesson.scene.sample
        assert sample.truth is not None
        countable = sample.truth["type"].is_in(rivals).to_numpy() & in_assessed_region(sample.truth, sample)
        variants += countable.sum() * exercise.included.sum() / max(len(exercise.included), 1)
    found = len(pooled.filter(pl.col("kind").is_in(rivals), "real"))
    missed = max(variants - found, 0) * true.sum() / max(found, 1)
    return Calibration(
        KNOTS.tolist(), curve.round(5).tolist(), counts.astype(float).tolist(), float(missed), 0
    ).with_cutoff()


def _fit_sites(
    samples: Sequence[Sample], events: Sequence[pl.DataFrame], types: Mapping[str, TypeModel], seed: int
) -> KnownSites:
    """Each sample's events meet the sites of the other samples only, as a new sample's will."""
    columns = []
    for sample, table in zip(samples, events, strict=True):
        assert sample.truth is not None
        probability = np.full(len(table), np.nan)
        for kind, part in types.items():
            own = (table["kind"] == kind).to_numpy()
            probability[own] = part.calibration.probability(table["score"].to_numpy()[own])
        sites = known_sites.collect([other for other in samples if other is not sample])
        _, site, features = known_sites.nearby_sites(
            table.with_columns(probability=pl.Series(probability, nan_to_null=True)), sites
        )
        carried = np.zeros(len(sites), bool)
        carried[truth_pairs(sites, known_sites.collect([sample])).first] = True
        columns.append((features, carried[site]))
    features, carried = (np.concatenate(values, axis=-1) for values in zip(*columns, strict=True))
    sites = known_sites.collect(samples)
    contigs = {contig_key(name): length for sample in samples for name, length in sample.contigs.items()}
    return KnownSites(
        train_forest(features, carried, SITE, seed, list(SITE_FEATURES.values())),
        contigs,
        sites["chrom"].cast(pl.Enum(list(contigs))).to_physical().to_list(),
        sites["start"].to_list(),
        sites["end"].to_list(),
        sites["type"].to_physical().to_list(),
        sites["size"].fill_null(0).to_list(),
        sites["frequency"].to_list(),
    )
