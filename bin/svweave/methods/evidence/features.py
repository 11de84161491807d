"""What the forests see: each call on its own, and each call among the other callers' calls.

Matrices have a row for each feature and a column for each call. No feature is a position.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svweave.calls import Sample
from svweave.kernels.forest import Floats
from svweave.kernels.intervals import CONTIG_STRIDE, Ints, covered_bases
from svweave.kernels.logistic import expit
from svweave.kernels.pairs import best_of_groups
from svweave.methods.events import caller_numbers
from svweave.methods.matching import DEL, DUP, EXACT_BP, INV, MATCH_OVERLAP, Pairs, Spans, similar_pairs

MISSING = -1e9  # Below any real value, so that one threshold sets it apart.
NO_SCORE = -20.0
MIN_OVERLAP = 0.3
MAX_DISTANCE_BP = 250_000  # Between the ends of two calls of one variant, however large it is.
CROWD_BP = 1000
MIN_CALLS_TO_RANK = 50
SIZE_CLASSES_BP = (100, 250, 1000, 10_000)
DEPTH_ONLY = ({"depth_ratio"}, {"copy_number"}, {"depth_ratio", "copy_number"})

# Each feature, and whether more of it can only raise the odds (1), only lower them (-1), or do either.
CALL_FEATURES = {"type": 0, "size": 0, "passed": 1, "genotype": 0, "precise": 0, "one_junction": 0, "crowd": 0}
COMMON_FIELDS = {"pairs": 0, "splits": 0, "depth_ratio": 0, "mapping_quality": 1, "uncertainty_bp": -1}
GENERIC_FEATURES = (
    CALL_FEATURES | COMMON_FIELDS | {"precise": 1, "crowd": -1, "reads": 1, "qual_rank": 1, "agreement": 1}
)
EVENT_FEATURES = {
    "size": 0,
    "score": 1,
    "passed": 1,
    "precise": 0,
    "known_caller": 0,
    "callers_run": 0,
    "expected_support": -1,
    "score_given_support": 1,
    "supporters": 1,
    "passing_supporters": 1,
    "exact_supporters": 1,
    "unknown_supporters": 1,
    "best_support": 1,
    "summed_support": 1,
    "best_overlap": 0,
    "mean_distance": 0,
    "crowd": 0,
    "depth_agrees": 1,
    "depth_disagrees": -1,
    "imprecise_agrees": 0,
}
SLOT_FEATURES = {"overlap": 0, "score": 1}  # For each caller that the model knows.


@dataclass(frozen=True)
class Scene:
    """One sample's calls, translocations apart, as arrays. `rows` are their rows in `sample.calls`."""

    sample: Sample
    rows: Ints
    spans: Spans
    callers: Ints  # Index in `sample.callers`; rising.
    passed: NDArray[np.bool_]
    precise: NDArray[np.bool_]
    by_depth: NDArray[np.bool_]  # From a caller that reports read depth or copy number, and no junction.
    pairs: Pairs
    basics: Floats  # CALL_FEATURES
    quals: Floats

    @classmethod
    def of(cls, sample: Sample, max_sizes_bp: Sequence[int]) -> Self:
        rows = (sample.calls["type"] != "TRA").arg_true().to_numpy().astype(np.int64)
        calls = sample.calls.select(
            "chrom", "start", "end", "size", "type", "passed", "precise", "genotype", "strands", "qual"
        )[rows]
        spans, callers = Spans.of(calls), caller_numbers(sample)[rows]
        passed, precise = calls["passed"].to_numpy(), calls["precise"].to_numpy()
        # Each caller gets an axis of its own, on which to count its breakpoints near each of its calls.
        shift = callers * (spans.ends.max(initial=0) + CONTIG_STRIDE)
        crowd = _crowd(spans.starts + shift, spans.ends + shift, np.arange(len(rows)))
        dosage = calls["genotype"].replace_strict({"0/0": 0, "0": 0, "1/1": 3, "1": 3}, default=2, return_dtype=pl.Int8)
        one_junction = calls["strands"].is_not_null().to_numpy(writable=True)
        basics = [
            spans.types,
            np.minimum(spans.sizes, np.array(max_sizes_bp)[spans.types]),
            passed,
            np.where(calls["genotype"].is_null().to_numpy(), 1, dosage.to_numpy()),
            precise,
            one_junction,
            crowd,
        ]
        by_depth = np.zeros(len(rows), bool)
        for index, name in enumerate(sample.callers):
            columns = sample.fields[name].columns
            by_depth[callers == index] = {*columns} & {"depth_ratio", "copy_number", "pairs", "splits"} in DEPTH_ONLY
            if "inverted" in columns:
                inverted = np.flatnonzero(callers == index)[sample.fields[name]["inverted"].to_numpy() > 0]
                spans.types[inverted], one_junction[inverted] = INV, True
        pairs = similar_pairs(spans, MIN_OVERLAP, MAX_DISTANCE_BP)
        quals = calls["qual"].fill_null(MISSING).clip(MISSING, -MISSING).to_numpy().astype(np.float32)
        return cls(sample, rows, spans, callers, passed, precise, by_depth, pairs, np.array(basics, np.float32), quals)

    def block(self, caller: str) -> slice:
        """The calls of one caller."""
        index = self.sample.callers.index(caller)
        return slice(*np.searchsorted(self.callers, [index, index + 1]).tolist())

    def fields(self, caller: str, names: Sequence[str]) -> Floats:
        table = self.sample.fields[caller]
        matrix, present = np.full((len(names), len(table)), MISSING, np.float32), set(table.columns)
        for row, name in zip(matrix, names, strict=True):
            if name in present:
                row[:] = table[name].to_numpy()
        return np.where(np.isnan(matrix), np.float32(MISSING), matrix)


def _crowd(starts: Ints, ends: Ints, chosen: Ints, among: np.ndarray | slice = slice(None)) -> Ints:
    """The number of breakpoints near the busier end of each chosen call."""
    points = np.sort(np.r_[starts[among], ends[among]])
    near = [
        np.searchsorted(points, side + CROWD_BP) - np.searchsorted(points, side - CROWD_BP)
        for side in (starts[chosen], ends[chosen])
    ]
    return np.maximum(*near)


def own_features(scene: Scene, caller: str, fields: Sequence[str]) -> Floats:
    """For a caller's own forest: CALL_FEATURES, QUAL, and the given fields."""
    block = scene.block(caller)
    return np.vstack([scene.basics[:, block], scene.quals[block], scene.fields(caller, fields)])


def generic_features(scene: Scene, caller: str, running: NDArray[np.bool_]) -> Floats:
    """GENERIC_FEATURES, which mean the same for any caller. `running` says which callers ran."""
    block = scene.block(caller)
    common = scene.fields(caller, list(COMMON_FIELDS))
    copies = scene.fields(caller, ["copy_number"])[0]
    common[2] = np.where((common[2] == MISSING) & (copies >= 0), copies / 2, common[2])
    reads = np.where((common[:2] == MISSING).all(axis=0), MISSING, np.maximum(common[:2], 0).sum(axis=0))
    quals = scene.quals[block]
    rank = np.full(len(quals), 0.5)
    if len(quals) >= MIN_CALLS_TO_RANK:
        rank = pl.Series(quals).rank().to_numpy() / len(quals)
    return np.vstack(
        [
            scene.basics[:, block],
            common,
            reads,
            rank,
            _agreement(scene, running, np.ones(len(scene.rows)), [10_000])[block].round(1),
        ],
        dtype=np.float32,
    )


def _agreement(scene: Scene, running: NDArray[np.bool_], weights: np.ndarray, size_classes_bp: Sequence[int]) -> Floats:
    """For each call, how often other callers confirm its caller's calls of the same type, filter and order of size.

    With each call's chance of being real as `weights`, this is the share of the real ones that are confirmed, which
    says how much it means that nobody confirms this one.
    """
    first, second = scene.pairs.first, scene.pairs.second
    theirs = scene.callers[first], scene.callers[second]
    confirms = (scene.pairs.overlap >= MATCH_OVERLAP) & (theirs[0] != theirs[1])
    confirms &= running[theirs[0]] & running[theirs[1]]
    confirmed = np.zeros(len(scene.rows))
    confirmed[np.r_[first[confirms], second[confirms]]] = 1
    size_class = np.searchsorted(size_classes_bp, scene.spans.sizes)
    kinds = ((scene.callers * 4 + scene.spans.types) * (len(size_classes_bp) + 1) + size_class) * 2 + scene.passed
    prior = 0.6 if running.sum() > 1 else 0
    shares = (np.bincount(kinds, confirmed) + 3 * prior) / (np.bincount(kinds, weights) + 3)
    return shares.clip(max=1).round(2).astype(np.float32)[kinds]


@dataclass(frozen=True)
class View:
    """How a model sees a sample: which callers ran, and each call's score on its own."""

    running: NDArray[np.bool_]  # For each of the sample's callers.
    slots: Ints  # For each of the sample's callers, its index among the model's callers, or -1 if unknown.
    slot_count: int
    scores: Floats  # Log-odds.

    def pairs(self, scene: Scene) -> Pairs:
        if self.running.all():
            return scene.pairs
        return scene.pairs.where(
            self.running[scene.callers[scene.pairs.first]] & self.running[scene.callers[scene.pairs.second]]
        )


def event_features(scene: Scene, view: View, chosen: Ints) -> Floats:
    """EVENT_FEATURES, then SLOT_FEATURES for each of the model's callers, of the chosen calls."""
    partner, overlap, distance = _best_partners(scene, view, chosen)
    found, supports = partner >= 0, overlap >= MATCH_OVERLAP
    scores = np.where(found, view.scores[partner], np.float32(NO_SCORE))
    supporting_scores = np.where(supports, scores, np.float32(NO_SCORE))
    unknown = (view.slots < 0) & view.running
    own, count = scene.callers[chosen], supports.sum(axis=0)
    expected = np.where(count > 0, 0, _agreement(scene, view.running, expit(view.scores), SIZE_CLASSES_BP)[chosen])
    present = view.running[scene.callers]
    columns = [
        scene.basics[1, chosen],
        view.scores[chosen],
        scene.passed[chosen],
        scene.precise[chosen],
        view.slots[own] >= 0,
        np.full(len(chosen), view.running.sum()),
        expected,
        view.scores[chosen] + np.log(1.05 - expected),
        count,
        (supports & scene.passed[partner]).sum(axis=0),
        (supports & (distance <= EXACT_BP)).sum(axis=0),
        supports[unknown].sum(axis=0),
        supporting_scores.max(axis=0),
        expit(supporting_scores).sum(axis=0),
        overlap.max(axis=0),
        np.where(count > 0, (distance * supports).sum(axis=0) / np.maximum(count, 1), -1),
        _crowd(scene.spans.starts, scene.spans.ends, chosen, present) / view.running.sum(),
        *_depth_cover(scene, chosen, present),
        (supports & ~scene.precise[partner]).sum(axis=0),
    ]
    # A call stands in its own caller's slot, and a caller that did not run differs from one that saw nothing.
    overlap[own, np.arange(len(chosen))], scores[own, np.arange(len(chosen))] = 2, view.scores[chosen]
    slots = np.empty((view.slot_count, len(SLOT_FEATURES), len(chosen)), np.float32)
    slots[:, 0], slots[:, 1] = -1, NO_SCORE
    known = view.running & ~unknown
    slots[view.slots[known], 0], slots[view.slots[known], 1] = overlap[known], scores[known]
    return np.vstack([np.array(columns, np.float32), *slots])


def _best_partners(scene: Scene, view: View, chosen: Ints) -> tuple[Ints, Floats, Floats]:
    """For each other caller and chosen call: that caller's most similar call (or -1), its overlap and distance."""
    column = np.full(len(scene.rows), -1)
    column[chosen] = np.arange(len(chosen))
    pairs = view.pairs(scene)
    pairs = pairs.where(scene.callers[pairs.first] != scene.callers[pairs.second])
    calls, others = np.r_[pairs.first, pairs.second], np.r_[pairs.second, pairs.first]
    overlaps, distances = np.tile(pairs.overlap, 2), np.tile(pairs.distance, 2)
    order = np.flatnonzero(column[calls] >= 0)
    order = order[best_of_groups(scene.callers[others[order]] * len(chosen) + column[calls[order]], overlaps[order])]
    shape, cells = (len(view.running), len(chosen)), (scene.callers[others[order]], column[calls[order]])
    partner, overlap, distance = np.full(shape, -1), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    partner[cells], overlap[cells], distance[cells] = others[order], overlaps[order], distances[order]
    return partner, overlap, distance


def _depth_cover(scene: Scene, chosen: Ints, present: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The share of each call under depth calls of its own direction, and of the other; -1 with no depth caller.

    Depth callers cut one event in pieces and run neighbours together, so overlap call by call misses their support.
    """
    spans, depth = scene.spans, scene.by_depth & present & scene.passed
    if not depth.any():
        return np.full(len(chosen), -1, np.float32), np.full(len(chosen), -1, np.float32)
    ends = spans.ends[chosen]
    starts = np.minimum(spans.starts[chosen], ends - 1)
    lost, gained = (
        covered_bases(starts, ends, spans.starts[calls], spans.ends[calls]) / (ends - starts)
        for calls in (depth & (spans.types == DEL), depth & (spans.types == DUP))
    )
    is_loss = spans.types[chosen] == DEL
    return np.where(is_loss, lost, gained).astype(np.float32), np.where(is_loss, gained, lost).astype(np.float32)
