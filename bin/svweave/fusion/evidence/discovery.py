"""Fuse a sample with an evidence model."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from svweave.core.calls import MAX_CALLERS, SIZED_TYPES, Sample, lacks_fields
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.matching import DUP, EXACT_BP, INS, INV
from svweave.fusion.events import UNSCORED_VOTES, describe
from svweave.fusion.evidence import known_sites
from svweave.fusion.evidence.event_features import ScoredCalls
from svweave.fusion.evidence.features import CallFeatures, SampleFeatures
from svweave.fusion.evidence.model import CallerModel, EvidenceModel
from svweave.fusion.evidence.scoring import breakpoint_worth, event_sites, find_candidates, group_events, rescore
from svweave.fusion.table import Fusion

# Callers that report the same evidence as another, whose model serves them.
KIN = {"cnvpytor": "cnvnator", "smoove": "lumpy"}


def wanted_fields(model: EvidenceModel, callers: Iterable[str]) -> dict[str, list[str]]:
    return {caller: part.fields for caller, part in _caller_models(model, list(callers)).items()}


def _caller_models(model: EvidenceModel, callers: list[str]) -> dict[str, CallerModel]:
    known = {part.name: part for part in model.caller_models}
    kin = {caller: known[KIN[caller]] for caller in KIN if KIN[caller] in known and KIN[caller] not in callers}
    return {caller: part for caller, part in (kin | known).items() if caller in callers}


def recognised_callers(sample: Sample, model: EvidenceModel) -> dict[str, CallerModel]:
    """The callers that are scored by a model of their own. One with none of the fields it had in training is not."""
    parts = _caller_models(model, list(sample.callers))
    return {caller: part for caller, part in parts.items() if not lacks_fields(sample.fields[caller], part.fields)}


def fuse(sample: Sample, model: EvidenceModel) -> Fusion:
    calls = SampleFeatures.of(sample, model.max_sizes_bp)
    scored = score_calls(calls, model)
    candidates = find_candidates(scored, model.min_hope)
    scores = rescore(candidates, {kind: part.real for kind, part in model.types.items()}, scored.scores)
    leaders = group_events(calls, scores)
    heads, events = np.unique(leaders, return_inverse=True)
    worth = breakpoint_worth(leaders, scores, candidates, {kind: part.exact for kind, part in model.types.items()})
    best = best_of_groups(events, worth)

    probability, threshold = np.full((2, len(heads)), np.nan)
    for kind, part in model.types.items():
        own = calls.spans.types[heads] == SIZED_TYPES.index(kind)
        probability[own], threshold[own] = part.calibration.probability(scores[heads[own]]), part.calibration.threshold
    sites = event_sites(calls, events, best, scores, model.tandem_bp)
    sites = sites.with_columns(probability=pl.Series(probability, nan_to_null=True))
    if model.known_sites:
        sites = known_sites.apply(sites, calls.precise[best], model.known_sites, sample)
    sites = sites.with_columns(threshold=pl.Series(threshold, nan_to_null=True))
    sites = sites.with_columns(accepted=pl.col("probability") >= pl.col("threshold"))
    return describe(sites, pl.DataFrame({"event": events, "call": calls.rows}), sample)


def score_calls(calls: SampleFeatures, model: EvidenceModel) -> ScoredCalls:
    """The first stage."""
    recognised = recognised_callers(calls.sample, model)
    columns = {caller: CallFeatures(calls, caller) for caller in calls.sample.callers}
    columns |= {caller: CallFeatures(calls, caller, part.usual_reads) for caller, part in recognised.items()}
    scores = [
        (recognised[name].scorer if name in recognised else model.generic).predict(own) for name, own in columns.items()
    ]
    return ScoredCalls(calls, np.concatenate(scores), {part.name: columns[name] for name, part in recognised.items()})


def _portable_preference(calls: SampleFeatures, events: Ints) -> Ints:
    """What outranks a portable model's own choice of ends, which follows the habits of its truth.

    A junction beats the edge of a depth window. A duplication tells users more than an insertion, so it wins when
    more calls say so. And that truth has few ends of duplications and inversions to learn from, so those that two
    callers agree on win.
    """
    types = calls.spans.types
    duplicated = np.bincount(events, types == INS) == 0
    pairs = calls.pairs
    agreeing = pairs.where((pairs.distance <= EXACT_BP) & (calls.callers[pairs.first] != calls.callers[pairs.second]))
    confirmed = np.bincount(np.r_[agreeing.first, agreeing.second], minlength=len(types)) > 0
    confirmed &= (types == DUP) | (types == INV)
    return 100 * ~calls.by_depth + 10 * (~duplicated[events] & (types == INS)) + 5 * confirmed


def _whole_inversions(calls: SampleFeatures, events: Ints) -> np.ndarray:
    """Events in which several callers each resolve both junctions of an inversion.

    Assembly truth sets miss most short inversions, so a portable model may not reject these: they go unscored.
    """
    whole = (calls.spans.types == INV) & calls.passed & calls.precise & ~calls.one_junction
    votes = np.unique(events[whole] * MAX_CALLERS + calls.callers[whole]) // MAX_CALLERS
    return np.bincount(votes, minlength=events.max(initial=-1) + 1) >= UNSCORED_VOTES
