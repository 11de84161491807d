"""Fuse a sample with an evidence model."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from svweave.core.calls import SIZED_TYPES, Sample, lacks_fields
from svweave.core.kernels.pairs import best_of_groups
from svweave.fusion.events import describe
from svweave.fusion.evidence import known_sites
from svweave.fusion.evidence.event_features import ScoredCalls
from svweave.fusion.evidence.features import CallFeatures, SampleFeatures
from svweave.fusion.evidence.model import CallerModel, EvidenceModel
from svweave.fusion.evidence.scoring import breakpoint_worth, event_sites, find_candidates, group_events, rescore
from svweave.fusion.table import Fusion

# Callers that report the same evidence as another, whose model serves them.
KIN = {"cnvpytor": "cnvnator", "smoove": "lumpy"}
# Comparing all the calls of a variant takes time that grows as the square of the callers. Past this many callers, each
# call is compared with a few, which is as much support as a portable model saw in training.
MANY_CALLERS, FEW_NEIGHBOURS = 16, 6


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
    if model.portable and len(sample.callers) > MANY_CALLERS:
        calls = replace(calls, neighbours=FEW_NEIGHBOURS)
    scored = score_calls(calls, model)
    candidates = find_candidates(scored, model.min_hope, model.confirmed_thresholds)
    scores = rescore(candidates, {kind: part.real for kind, part in model.types.items()}, scored.scores)
    leaders = group_events(calls, scores)
    heads, events = np.unique(leaders, return_inverse=True)
    worth = breakpoint_worth(leaders, scores, candidates, {kind: part.exact for kind, part in model.types.items()})
    best = best_of_groups(events, worth)

    probability, threshold = np.full((2, len(heads)), np.nan)
    for kind, part in model.types.items():
        own = calls.spans.types[heads] == SIZED_TYPES.index(kind)
        probability[own], threshold[own] = part.calibration.probability(scores[heads[own]]), part.calibration.threshold
        threshold[own & calls.confirmed[heads]] = model.confirmed_thresholds.get(kind, part.calibration.threshold)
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
