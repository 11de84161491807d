"""Fuse a sample with an evidence model."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from svweave.calls import SIZED_TYPES, Fusion, Sample
from svweave.kernels.forest import Floats
from svweave.kernels.intervals import Ints
from svweave.kernels.pairs import best_of_groups
from svweave.methods.events import describe
from svweave.methods.evidence import known_sites
from svweave.methods.evidence.features import Scene, View, generic_features, own_features
from svweave.methods.evidence.model import CallerModel, EvidenceModel
from svweave.methods.evidence.scoring import choose_ends, find_candidates, group_events
from svweave.methods.matching import DUP, INS

# Callers that report the same evidence as another, and the prefix that their INFO keys have instead.
KIN = {"cnvpytor": ("cnvnator", "nator", "pytor"), "smoove": ("lumpy", "", "")}
# Assemblies show a tandem duplication as an insertion, but collapse the longer ones.
MAX_TANDEM_BP = 5000
SITE_COLUMNS = ("chrom", "start", "end", "type", "size", "sequence")


def wanted_fields(model: EvidenceModel, callers: Iterable[str]) -> dict[str, list[str]]:
    return {caller: fields for caller, (_, fields) in _caller_models(model, list(callers)).items()}


def _caller_models(model: EvidenceModel, callers: list[str]) -> dict[str, tuple[CallerModel, list[str]]]:
    """For each caller that the model knows, itself or by its kin: that model, and the fields as this caller names them."""
    known = {part.name: part for part in model.caller_models}
    found = {}
    for caller in callers:
        kin, theirs, ours = KIN.get(caller, ("", "", ""))
        if caller in known:
            found[caller] = known[caller], known[caller].fields
        elif kin in known and kin not in callers:
            found[caller] = known[kin], [name.replace(theirs, ours) for name in known[kin].fields]
    return found


def recognised_callers(sample: Sample, model: EvidenceModel) -> dict[str, tuple[CallerModel, list[str]]]:
    """The callers that are scored by a forest of their own. One that lacks the fields it had in training is not."""
    recognised = {}
    for caller, (part, fields) in _caller_models(model, list(sample.callers)).items():
        table = sample.fields[caller]
        valued = [name for name in fields if name.startswith(("INFO/", "FORMAT/"))]
        absent = sum(name not in table or table[name].null_count() == len(table) for name in valued)
        if not len(table) or len(valued) < 2 or absent < len(valued):
            recognised[caller] = part, fields
    return recognised


def fuse(sample: Sample, model: EvidenceModel) -> Fusion:
    scene = Scene.of(sample, model.max_sizes_bp)
    view = _view(scene, model)
    candidates = find_candidates(scene, view)
    scores = candidates.predict({kind: part.real for kind, part in model.types.items()}, view.scores)
    leaders = group_events(scene, view, scores)
    heads, events = np.unique(leaders, return_inverse=True)
    ends = choose_ends(leaders, scores, candidates, {kind: part.exact for kind, part in model.types.items()})
    if model.portable:
        ends = _prefer_duplications(scene, events, ends, scores)

    probability, cutoff = np.full((2, len(heads)), np.nan)
    for kind, part in model.types.items():
        own = scene.spans.types[heads] == SIZED_TYPES.index(kind)
        probability[own], cutoff[own] = part.calibration.probability(scores[heads[own]]), part.calibration.cutoff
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
    for index, caller in enumerate(callers):
        if caller in recognised:
            part, fields = recognised[caller]
            slots[index] = model.callers.index(part.name)
            scores[scene.block(caller)] = part.forest.predict(own_features(scene, caller, fields))
        else:
            scores[scene.block(caller)] = model.generic.predict(generic_features(scene, caller, running))
    return View(running, slots, len(model.callers), scores)


def _prefer_duplications(scene: Scene, events: Ints, ends: Ints, scores: Floats) -> Ints:
    """Keep an event a duplication when more of its calls say so: it tells users more than an insertion does."""
    types = scene.spans.types
    outvoted = (types[ends] == INS) & (np.bincount(events, types == DUP) > np.bincount(events, types == INS))
    return np.where(outvoted, best_of_groups(events, scores + 100 * (types == DUP) + 10 * scene.precise), ends)


def event_sites(scene: Scene, events: Ints, ends: Ints, scores: Floats, tandem_as_insertion: bool) -> pl.DataFrame:
    """SITE_COLUMNS of each event. An insertion takes its sequence, or failing that its length, from any of its calls."""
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
