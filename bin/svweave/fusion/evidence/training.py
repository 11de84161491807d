"""Fit an evidence model: score calls on their own, then among the others, then calibrate on held-out events."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.optimize import isotonic_regression

from svweave.core.calls import MAX_CALLERS, SIZED_TYPES, Sample
from svweave.core.contigs import contig_key
from svweave.core.errors import InputError
from svweave.core.kernels.forest import Floats, Forest
from svweave.core.kernels.logistic import expit
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.matching import DUP, INV, in_assessed_region, truth_pairs
from svweave.fusion.evidence import known_sites
from svweave.fusion.evidence.boosting import Capacity, train_forest
from svweave.fusion.evidence.call_training import (
    FOLDS,
    Folded,
    Lesson,
    train_caller,
    train_generic,
)
from svweave.fusion.evidence.discovery import MAX_TANDEM_BP, event_sites
from svweave.fusion.evidence.event_training import BLOCK_BP, MIN_TRUE_CALLS, Exercise, make_exercises, train_type
from svweave.fusion.evidence.features import Scene
from svweave.fusion.evidence.labels import holds_tandem_as_insertion, label
from svweave.fusion.evidence.model import (
    SITE_FEATURES,
    Calibration,
    EventScorer,
    EvidenceModel,
    KnownSites,
    TypeModel,
)
from svweave.fusion.evidence.scoring import group_events, worth_of_ends
from svweave.fusion.profile import measure_profile

SITE = Capacity(trees=60, leaves=16, learning_rate=0.15, bins=63)
KNOTS = np.arange(-8, 8.1, 0.5)
PRIOR_EVENTS = 10  # The weight of the forest's own probability at each knot, against the held-out events there.
# Healthy genomes have few true calls this large, so past it size alone must not count against a call.
PORTABLE_MAX_SIZE_BP = 30_000


def fit(
    samples: Iterable[Sample], *, seed: int = 0, keep_sites: bool = False, portable: bool = False, workers: int = 1
) -> EvidenceModel:
    """Learn from samples that have truth and all their numeric fields."""
    training = list(samples)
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
            for item in make_exercises(lesson, own, generic.result()[1], len(lessons), portable, random)
        ]
        trained = pool.map(lambda kind: train_type(kind, exercises, portable, seed), SIZED_TYPES)
        learned = {kind: forests for kind, forests in zip(SIZED_TYPES, trained, strict=True) if forests}
    if not learned:
        raise InputError(
            f"Fewer than {MIN_TRUE_CALLS} calls of any type match the truth. Train on more samples or regions."
        )
    real, exact = {kind: pair[0] for kind, pair in learned.items()}, {kind: pair[1] for kind, pair in learned.items()}

    as_insertion = tandem and not portable
    judged = [item for index, item in enumerate(exercises) if not item.altered or (portable and index % 4 == 0)]
    events = [_held_out_events(exercise, real, exact, tandem, as_insertion) for exercise in judged]
    types = {kind: TypeModel(real[kind].whole, exact[kind], _calibrate(kind, judged, events, tandem)) for kind in real}
    parts = [part for part, _ in own]
    profile = measure_profile(training)
    model = EvidenceModel(parts, generic.result()[0], types, max_sizes_bp, as_insertion, portable, seed, profile)
    if not keep_sites:
        return model
    whole = [table for exercise, table in zip(judged, events, strict=True) if not exercise.altered]
    return replace(model, known_sites=_fit_sites(training, whole, types, seed))


def _lesson(sample: Sample, turn: int, max_sizes_bp: list[int], tandem: bool) -> Lesson:
    """Folds take stretches of the genome in turn, starting from the sample's own turn.

    So a held-out call is like a new sample's, whose site other samples may share, and every caller is in every fold.
    In the first stage, deletions and insertions are held out at the same sites in all samples: the second stage then
    trusts their scores only as far as those hold for novel variants. The rarer types have too few sites for that.
    """
    scene = Scene.of(sample, max_sizes_bp)
    blocks, rare = scene.spans.starts // BLOCK_BP, np.isin(scene.spans.types, [DUP, INV])
    labels = label(sample.calls[scene.rows], sample, tandem)
    return Lesson(scene, labels, (blocks + turn * rare) % FOLDS, (blocks + turn) % FOLDS)


def _held_out_events(
    exercise: Exercise,
    real: Mapping[str, Folded[EventScorer]],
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
        scores = candidates.predict(forests, scores, lesson.event_folds[candidates.calls] == fold)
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
