"""Fuse a sample with an evidence model."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from svweave.core.calls import MAX_CALLERS, SIZED_TYPES, Sample, lacks_fields
from svweave.core.kernels.forest import Floats
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.matching import DUP, EXACT_BP, INS, INV
from svweave.fusion.events import UNSCORED_VOTES, describe
from svweave.fusion.evidence import known_sites
from svweave.fusion.evidence.event_features import TELLING_VALUES, View
from svweave.fusion.evidence.features import CALL_FEATURES, MISSING, Scene, generic_features, own_features
from svweave.fusion.evidence.model import CallerModel, EvidenceModel
from svweave.fusion.evidence.scoring import find_candidates, group_events, worth_of_ends
from svweave.fusion.table import Fusion

# Callers that report the same evidence as another, whose forest serves them.
KIN = {"cnvpytor": "cnvnator", "smoove": "lumpy"}
# Assemblies show a tandem duplication as an insertion, but collapse the longer ones.
MAX_TANDEM_BP = 5000
SITE_COLUMNS = ("chrom", "start", "end", "type", "size", "sequence")


def wanted_fields(model: EvidenceModel, callers: Iterable[str]) -> dict[str, list[str]]:
    return {caller: part.fields for caller, part in _caller_models(model, list(callers)).items()}


def _caller_models(model: EvidenceModel, callers: list[str]) -> dict[str, CallerModel]:
    known = {part.name: part for part in model.caller_models}
    kin = {caller: known[KIN[caller]] for caller in KIN if KIN[caller] in known and KIN[caller] not in callers}
    return {caller: part for caller, part in (kin | known).items() if caller in callers}


def recognised_callers(sample: Sample, model: EvidenceModel) -> dict[str, CallerModel]:
    """The callers that are scored by a forest of their own. One with none of the fields it had in training is not."""
    parts = _caller_models(model, list(sample.callers))
    return {caller: part for caller, part in parts.items() if not lacks_fields(sample.fields[caller], part.fields)}


def fuse(sample: Sample, model: EvidenceModel) -> Fusion:
    scene = Scene.of(sample, model.max_sizes_bp)
    view = _view(scene, model)
    candidates = find_candidates(scene, view)
    scores = candidates.predict({kind: part.real for kind, part in model.types.items()}, view.scores)
    leaders = group_events(scene, view, scores)
    heads, events = np.unique(leaders, return_inverse=True)
    worth = worth_of_ends(leaders, scores, candidates, {kind: part.exact for kind, part in model.types.items()})
    ends = best_of_groups(events, worth + _portable_preference(scene, events) if model.portable else worth)

    probability, cutoff = np.full((2, len(heads)), np.nan)
    for kind, part in model.types.items():
        own = scene.spans.types[heads] == SIZED_TYPES.index(kind)
        probability[own], cutoff[own] = part.calibration.probability(scores[heads[own]]), part.calibration.cutoff
    if model.portable:
        probability[_whole_inversions(scene, events) & ~(probability >= cutoff)] = np.nan
    sites = event_sites(scene, events, ends, scores, model.tandem_as_insertion)
    sites = sites.with_columns(probability=pl.Series(probability, nan_to_null=True))
    if model.known_sites:
        sites = known_sites.apply(sites, scene.precise[ends], model.known_sites, sample)
    sites = sites.with_columns(accepted=pl.col("probability") >= pl.Series(cutoff, nan_to_null=True))
    return describe(sites, pl.DataFrame({"event": events, "call": scene.rows}), sample)


def _view(scene: Scene, model: EvidenceModel) -> View:
    callers = scene.sample.callers
    recognised, running = recognised_callers(scene.sample, model), np.ones(len(callers), bool)
    scores, slots = np.empty(len(scene.rows), np.float32), np.full(len(callers), -1)
    telling = np.full((TELLING_VALUES, len(scene.rows)), MISSING, np.float32)
    for index, caller in enumerate(callers):
        block = scene.block(caller)
        if part := recognised.get(caller):
            slots[index] = model.callers.index(part.name)
            features = own_features(scene, caller, part.fields)
            scores[block], telling[:, block] = part.predict(features), part.telling_values(features)
        else:
            scores[block] = model.generic.predict(generic_features(scene, caller, running))
    return View(running, slots, len(model.callers), scores, telling)


def _portable_preference(scene: Scene, events: Ints) -> Ints:
    """What outranks a portable model's own choice of ends, which follows the habits of its truth.

    A junction beats the edge of a depth window. A duplication tells users more than an insertion, so it wins when
    more calls say so. And that truth has few ends of duplications and inversions to learn from, so those that two
    callers agree on win.
    """
    types = scene.spans.types
    duplicated = np.bincount(events, (types == DUP) & ~scene.by_depth) > np.bincount(events, types == INS)
    pairs = scene.pairs
    agreeing = pairs.where((pairs.distance <= EXACT_BP) & (scene.callers[pairs.first] != scene.callers[pairs.second]))
    confirmed = np.bincount(np.r_[agreeing.first, agreeing.second], minlength=len(types)) > 0
    confirmed &= (types == DUP) | (types == INV)
    return 100 * ~scene.by_depth + 10 * (duplicated[events] & (types == DUP)) + 5 * confirmed


def _whole_inversions(scene: Scene, events: Ints) -> np.ndarray:
    """Events in which several callers each resolve both junctions of an inversion.

    Assembly truth sets miss most short inversions, so a portable model may not reject these: they go unscored.
    """
    one_junction = scene.basics[list(CALL_FEATURES).index("one_junction")] > 0
    whole = (scene.spans.types == INV) & scene.passed & scene.precise & ~one_junction
    votes = np.unique(events[whole] * MAX_CALLERS + scene.callers[whole]) // MAX_CALLERS
    return np.bincount(votes, minlength=events.max(initial=-1) + 1) >= UNSCORED_VOTES


def event_sites(scene: Scene, events: Ints, ends: Ints, scores: Floats, tandem_as_insertion: bool) -> pl.DataFrame:
    """SITE_COLUMNS of each event. An insertion takes its sequence, or else its length, from any of its calls."""
    calls = scene.sample.calls.select(SITE_COLUMNS)[scene.rows]
    is_chosen = np.zeros(len(events))
    is_chosen[ends] = 1
    knows = 1000 * calls["sequence"].is_not_null().to_numpy() + 500 * (scene.spans.sizes > 0) + 100 * is_chosen
    donors = calls.select(donor_size="size", donor_sequence="sequence")[best_of_groups(events, scores + knows)]
    as_insertion = pl.col("type") == "INS"
    if tandem_as_insertion:
        as_insertion |= (pl.col("type") == "DUP") & (pl.col("size") <= MAX_TANDEM_BP)
    return (
        calls[ends]
        .hstack(donors)
        .select(
            "chrom",
            "start",
            end=pl.when(as_insertion).then("start").otherwise("end"),
            type=pl.when(as_insertion).then(pl.lit("INS", calls["type"].dtype)).otherwise("type"),
            size=pl.when(as_insertion).then("donor_size").otherwise("size"),
            sequence=pl.when(as_insertion).then("donor_sequence"),
        )
    )
