"""What the first forests see: each call on its own.

Matrices have a row for each feature and a column for each call. No feature is a position.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svweave.core.calls import Sample
from svweave.core.kernels.forest import Floats
from svweave.core.kernels.intervals import CONTIG_STRIDE, Ints
from svweave.core.matching import INV, MATCH_OVERLAP, Pairs, Spans, similar_pairs
from svweave.fusion.events import caller_numbers

MISSING = -1e9  # Below any real value, so that one threshold sets it apart.
MIN_OVERLAP = 0.3
MAX_DISTANCE_BP = 250_000  # Between the ends of two calls of one variant, however large it is.
CROWD_BP = 1000
MIN_CALLS_TO_RANK = 50
DEPTH_ONLY = ({"depth_ratio"}, {"copy_number"}, {"depth_ratio", "copy_number"})

# Each feature, and whether more of it can only raise the odds (1), only lower them (-1), or do either.
CALL_FEATURES = {"type": 0, "size": 0, "passed": 1, "genotype": 0, "precise": 0, "one_junction": 0, "crowd": 0}
COMMON_FIELDS = {"pairs": 0, "splits": 0, "depth_ratio": 0, "mapping_quality": 1, "uncertainty_bp": -1}
GENERIC_FEATURES = (
    CALL_FEATURES | COMMON_FIELDS | {"precise": 1, "crowd": -1, "reads": 1, "qual_rank": 1, "agreement": 1}
)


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
        crowding = crowd(spans.starts + shift, spans.ends + shift, np.arange(len(rows)))
        dosage = calls["genotype"].replace_strict({"0/0": 0, "0": 0, "1/1": 3, "1": 3}, default=2, return_dtype=pl.Int8)
        one_junction = calls["strands"].is_not_null().to_numpy(writable=True)
        basics = [
            spans.types,
            np.minimum(spans.sizes, np.array(max_sizes_bp)[spans.types]),
            passed,
            np.where(calls["genotype"].is_null().to_numpy(), 1, dosage.to_numpy()),
            precise,
            one_junction,
            crowding,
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


def crowd(
    starts: Ints, ends: Ints, chosen: Ints, among: np.ndarray | slice = slice(None), reach_bp: int = CROWD_BP
) -> Ints:
    """The number of breakpoints near the busier end of each chosen call."""
    points = np.sort(np.r_[starts[among], ends[among]])
    low, high = windows(points, np.r_[starts[chosen], ends[chosen]], reach_bp)
    return (high - low).reshape(2, -1).max(axis=0)


def windows(points: Ints, centres: Ints, reach_bp: int) -> Ints:
    """Two rows: where the sorted points near each centre begin and end. polars searches faster than numpy."""
    edges = pl.Series(np.r_[centres - reach_bp, centres + reach_bp])
    return pl.Series(points).search_sorted(edges, "left").to_numpy().astype(np.int64).reshape(2, -1)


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
            agreement(scene, running, np.ones(len(scene.rows)), [10_000])[block].round(1),
        ],
        dtype=np.float32,
    )


def agreement(scene: Scene, running: NDArray[np.bool_], weights: np.ndarray, size_classes_bp: Sequence[int]) -> Floats:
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
