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
from svweave.core.kernels.logistic import expit
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.matching import DUP, INV, in_assessed_region, truth_pairs
from svweave.fusion.evidence import known_sites
from svweave.fusion.evidence.boosting import Capacity, concatenate, train_trees
from svweave.fusion.evidence.call_training import (
    FOLDS,
    Folded,
    TrainingSample,
    train_caller,
    train_generic,
    usual_reads,
)
from svweave.fusion.evidence.event_training import (
    CONFIRMED_THRESHOLDS,
    MIN_HOPE,
    MIN_TRUE_CALLS,
    ScoredSample,
    choose_features,
    score_held_out,
    train_type,
)
from svweave.fusion.evidence.features import SampleFeatures
from svweave.fusion.evidence.labels import MAX_TANDEM_BP, holds_tandem_as_insertion, label
from svweave.fusion.evidence.model import (
    SITE_FEATURES,
    Calibration,
    CallerModel,
    EvidenceModel,
    KnownSites,
    Scorer,
    TypeModel,
)
from svweave.fusion.evidence.scoring import breakpoint_worth, event_sites, group_events, rescore
from svweave.fusion.profile import measure_profile

BLOCK_BP = 20_000
SITE = Capacity(trees=60, leaves=16, learning_rate=0.15, bins=63)
KNOTS = np.arange(-8, 8.1, 0.5)
PRIOR_EVENTS = 10  # The weight of the trees' own probability at each knot, against the held-out events there.
# Healthy genomes have few true calls this large, so past it size alone must not count against a call.
PORTABLE_MAX_SIZE_BP = 30_000
# A duplication tells users more than an insertion, but one that fits inside a read is an insertion to most tools.
PORTABLE_TANDEM_BP = 100
# Rules judge larger events under a portable model, so it does not learn from them.
PORTABLE_MAX_TRAINED_BP = 1_000_000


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
    tandem = holds_tandem_as_insertion(training, portable)
    max_sizes_bp = [PORTABLE_MAX_SIZE_BP if portable else 2**31] * len(SIZED_TYPES)
    if tandem:
        max_sizes_bp[SIZED_TYPES.index("DUP")] = MAX_TANDEM_BP
    labelled = [
        _training_sample(sample, index, max_sizes_bp, tandem, portable) for index, sample in enumerate(training)
    ]

    with ThreadPoolExecutor(workers) as pool:
        generic = pool.submit(train_generic, labelled, callers, seed)
        own = dict(
            zip(callers, pool.map(lambda name: train_caller(name, labelled, portable, seed), callers), strict=True)
        )
        reads, features = {name: usual_reads(name, labelled) for name in callers}, choose_features(own, portable)
        scored = list(score_held_out(labelled, own, reads, generic.result()[1], portable, seed))
        trained = pool.map(lambda kind: train_type(kind, scored, features, portable, seed), SIZED_TYPES)
        learned = {kind: pair for kind, pair in zip(SIZED_TYPES, trained, strict=True) if pair}
    if not learned:
        raise InputError(
            f"Fewer than {MIN_TRUE_CALLS} calls of any type match the truth. Train on more samples or regions."
        )
    real, exact = {kind: pair[0] for kind, pair in learned.items()}, {kind: pair[1] for kind, pair in learned.items()}

    tandem_bp = (PORTABLE_TANDEM_BP if portable else MAX_TANDEM_BP) if tandem else 0
    judged = [item for index, item in enumerate(scored) if not item.augmented or (portable and index % 4 == 0)]
    events = [_held_out_events(item, real, exact, tandem_bp) for item in judged]
    types = {
        kind: TypeModel(real[kind].whole, exact[kind], _calibrate(kind, judged, events, tandem and not portable))
        for kind in real
    }
    parts = [CallerModel(name, folded.whole, reads[name]) for name, folded in own.items()]
    profile = measure_profile(training)
    model = EvidenceModel(
        parts, generic.result()[0], types, max_sizes_bp, tandem_bp, MIN_HOPE[portable], portable, seed, profile
    )
    model = replace(model, confirmed_thresholds=CONFIRMED_THRESHOLDS[portable])
    if not keep_sites:
        return model
    whole = [table for item, table in zip(judged, events, strict=True) if not item.augmented]
    return replace(model, known_sites=_fit_sites(training, whole, types, seed))


def _training_sample(
    sample: Sample, turn: int, max_sizes_bp: list[int], tandem: bool, portable: bool
) -> TrainingSample:
    """Folds take stretches of the genome in turn, starting from the sample's own turn.

    So a held-out call is like a new sample's, whose site other samples may share, and every caller is in every fold.
    In the first stage, deletions and insertions are held out at the same sites in all samples: the second stage then
    trusts their scores only as far as those hold for novel variants. The rarer types have too few sites for that.
    """
    calls = SampleFeatures.of(sample, max_sizes_bp)
    blocks, rare = sample.calls["start"].to_numpy()[calls.rows] // BLOCK_BP, np.isin(calls.spans.types, [DUP, INV])
    labels = label(sample.calls[calls.rows], sample, tandem)
    if portable:
        labels = replace(labels, assessed=labels.assessed & (calls.spans.sizes < PORTABLE_MAX_TRAINED_BP))
    return TrainingSample(calls, labels, (blocks + turn * rare) % FOLDS, (blocks + turn) % FOLDS)


def _held_out_events(
    item: ScoredSample, real: Mapping[str, Folded], exact: Mapping[str, Scorer], tandem_bp: int
) -> pl.DataFrame:
    """The assessed events, with the `kind` of scorer that gave each its `score`, and whether it is `real`."""
    candidates, calls = item.candidates, item.training.calls
    scores, sample = candidates.scored.scores, calls.sample
    for fold in range(FOLDS):
        scorers = {kind: folded.without_fold[fold] for kind, folded in real.items()}
        scores = rescore(candidates, scorers, scores, item.training.event_folds[candidates.chosen] == fold)
    leaders = group_events(calls, scores)
    heads, events = np.unique(leaders, return_inverse=True)
    best = best_of_groups(events, breakpoint_worth(leaders, scores, candidates, exact))
    sites = event_sites(calls, events, best, scores, tandem_bp)
    sites = sites.with_columns(kind=pl.Series(SIZED_TYPES)[calls.spans.types[heads]], score=scores[heads])
    sites = sites.filter(item.training.labels.assessed[heads])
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


def _calibrate(kind: str, samples: Sequence[ScoredSample], events: Sequence[pl.DataFrame], tandem: bool) -> Calibration:
    pooled = pl.concat(events)
    own = pooled.filter(pl.col("kind") == kind)
    knot = np.rint(np.interp(own["score"].to_numpy(), KNOTS, np.arange(len(KNOTS)))).astype(int)
    counts, true = (np.bincount(knot, weights, len(KNOTS)) for weights in (None, own["real"].to_numpy()))
    rates = (true + PRIOR_EVENTS * expit(KNOTS)) / (counts + PRIOR_EVENTS)
    curve = isotonic_regression(rates, weights=counts + PRIOR_EVENTS).x
    # Duplications and insertions compete for the same true variants when both are written as insertions.
    rivals = ["DUP", "INS"] if tandem and kind in ("DUP", "INS") else [kind]
    variants = 0.0
    for item in samples:
        sample = item.training.calls.sample
        assert sample.truth is not None
        countable = sample.truth["type"].is_in(rivals).to_numpy() & in_assessed_region(sample.truth, sample)
        variants += countable.sum() * item.training.genome_fraction
    found = len(pooled.filter(pl.col("kind").is_in(rivals), "real"))
    missed = max(variants - found, 0) * true.sum() / max(found, 1)
    return Calibration(
        KNOTS.tolist(), curve.round(5).tolist(), counts.astype(float).tolist(), float(missed), 0
    ).with_threshold()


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
        columns.append(features | {"carried": carried[site]})
    features = concatenate(columns)
    carried = features.pop("carried")
    sites = known_sites.collect(samples)
    contigs = {contig_key(name): length for sample in samples for name, length in sample.contigs.items()}
    return KnownSites(
        train_trees(features, carried, SITE, seed, SITE_FEATURES),
        contigs,
        sites["chrom"].cast(pl.Enum(list(contigs))).to_physical().to_list(),
        sites["start"].to_list(),
        sites["end"].to_list(),
        sites["type"].to_physical().to_list(),
        sites["size"].fill_null(0).to_list(),
        sites["frequency"].to_list(),
    )
