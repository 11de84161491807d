"""Features of each call on its own, which the first stage scores.

A model file names the features that it uses, and only those are computed. Stored models rely on what each name means,
so add a new feature in place of changing one. No feature is a position.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from svweave.core.calls import SIZED_TYPES, Sample
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import MAX_NEIGHBOURS
from svweave.core.kernels.trees import Floats
from svweave.core.matching import INV, MATCH_OVERLAP, Pairs, Spans, similar_pairs
from svweave.fusion.events import caller_numbers

Flags = NDArray[np.bool_]

MISSING = -1e9  # Below any real value, so that one threshold sets it apart.
MIN_OVERLAP = 0.3
MAX_DISTANCE_BP = 250_000  # Between the breakpoints of two calls of one variant, however large it is.
CROWD_BP = 1000
MIN_CALLS_TO_RANK = 50
RELATIVE = "relative/"  # Before a feature's name: divided by the caller's typical read support in the sample.
USUAL_READS = 20.0  # For a caller that was not trained on.
PRIOR_CALLS = 10  # The weight of the usual read support against the sample's own.
PRIOR_AGREEMENT = 0.6
DEPTH_ONLY = ({"depth_ratio"}, {"copy_number"}, {"depth_ratio", "copy_number"})
FIELD_NAME = re.compile(r"(INFO|FORMAT)/[^/]*/[0-9]|(FLAG|FILTER)/.*|FT", re.DOTALL)


@dataclass(frozen=True)
class SampleFeatures:
    """One sample's calls, without translocations, as arrays. `rows` are their rows in `sample.calls`."""

    sample: Sample
    rows: Ints
    spans: Spans
    callers: Ints  # Index in `sample.callers`, in rising order.
    passed: Flags
    precise: Flags
    one_junction: Flags
    by_depth: Flags  # From a caller that reports read depth or copy number, and no junction.
    sizes: Ints  # Capped at the model's limit for the type.
    genotypes: Ints  # 0 reference, 1 none, 2 heterozygous, 3 homozygous.
    quals: Floats
    max_sizes_bp: Sequence[int]
    neighbours: int = MAX_NEIGHBOURS  # How many of the following calls each is compared with.

    @classmethod
    def of(cls, sample: Sample, max_sizes_bp: Sequence[int]) -> Self:
        rows = (sample.calls["type"] != "TRA").arg_true().to_numpy().astype(np.int64)
        calls = sample.calls.select(
            "chrom", "start", "end", "size", "type", "passed", "precise", "genotype", "strands", "qual"
        )[rows]
        spans, callers = Spans.of(calls), caller_numbers(sample)[rows]
        sizes = np.minimum(spans.sizes, np.array(max_sizes_bp)[spans.types])
        dosage = calls["genotype"].replace_strict({"0/0": 0, "0": 0, "1/1": 3, "1": 3}, default=2, return_dtype=pl.Int8)
        genotypes = np.where(calls["genotype"].is_null().to_numpy(), 1, dosage.to_numpy())
        one_junction = calls["strands"].is_not_null().to_numpy(writable=True)
        tables = [sample.fields[name] for name in sample.callers]
        kinds = [{*table.columns} & {"depth_ratio", "copy_number", "pairs", "splits"} for table in tables]
        by_depth = np.array([kind in DEPTH_ONLY for kind in kinds])[callers]
        for index, table in enumerate(tables):
            if "inverted" in table:
                inverted = np.searchsorted(callers, index) + np.flatnonzero(table["inverted"].to_numpy() > 0)
                spans.types[inverted], one_junction[inverted] = INV, True
        passed, precise = calls["passed"].to_numpy(), calls["precise"].to_numpy()
        quals = calls["qual"].fill_null(MISSING).clip(MISSING, -MISSING).to_numpy().astype(np.float32)
        return cls(
            sample, rows, spans, callers, passed, precise, one_junction, by_depth, sizes, genotypes, quals, max_sizes_bp
        )

    @cached_property
    def pairs(self) -> Pairs:
        return similar_pairs(self.spans, MIN_OVERLAP, MAX_DISTANCE_BP, self.neighbours)

    @cached_property
    def pairs_across_callers(self) -> Pairs:
        """Each pair both ways round."""
        pairs = self.pairs.where(self.callers[self.pairs.first] != self.callers[self.pairs.second])
        calls, others = np.r_[pairs.first, pairs.second], np.r_[pairs.second, pairs.first]
        return Pairs(calls, others, np.tile(pairs.overlap, 2), np.tile(pairs.distance, 2))

    @cached_property
    def confirmed(self) -> Flags:
        """Whether another caller has a matching call."""
        pairs = self.pairs_across_callers
        return np.bincount(pairs.first[pairs.overlap >= MATCH_OVERLAP], minlength=len(self.rows)) > 0

    @cached_property
    def by_position(self) -> Ints:
        return np.argsort(self.spans.starts, kind="stable")

    @cached_property
    def agreement(self) -> Floats:
        return self.confirmed_fraction(np.ones(len(self.rows)), [10_000]).round(1)

    def confirmed_fraction(self, weights: np.ndarray, size_classes_bp: Sequence[int]) -> Floats:
        """For each call, how often other callers confirm its caller's calls of the same type, filter and size class.

        With each call's probability as `weights`, this is the fraction of the true ones that are confirmed.
        """
        size_class = np.searchsorted(size_classes_bp, self.spans.sizes)
        kinds = self.callers * len(SIZED_TYPES) + self.spans.types
        kinds = (kinds * (len(size_classes_bp) + 1) + size_class) * 2 + self.passed
        prior = PRIOR_AGREEMENT if len(self.sample.callers) > 1 else 0
        fractions = (np.bincount(kinds, self.confirmed) + 3 * prior) / (np.bincount(kinds, weights) + 3)
        return fractions.clip(max=1).round(2).astype(np.float32)[kinds]

    def block(self, caller: str) -> slice:
        """The calls of one caller."""
        index = self.sample.callers.index(caller)
        return slice(*np.searchsorted(self.callers, [index, index + 1]).tolist())


class CallFeatures(dict[str, Floats]):
    """One caller's columns, computed on first use. A name is in CALL_FEATURES, or is a field of the caller's file."""

    def __init__(self, calls: SampleFeatures, caller: str, usual_reads: float | None = None) -> None:
        self.calls, self.block, self.fields = calls, calls.block(caller), calls.sample.fields[caller]
        self.usual_reads = usual_reads or USUAL_READS

    def __missing__(self, name: str) -> Floats:
        if name.startswith(RELATIVE):
            counts = self[name.removeprefix(RELATIVE)]
            values: ArrayLike = np.where(counts == MISSING, MISSING, counts / self.typical_reads)
        else:
            values = CALL_FEATURES[name](self) if name in CALL_FEATURES else self.field(name)
        self[name] = np.asarray(values, np.float32)
        return self[name]

    @cached_property
    def typical_reads(self) -> float:
        """The median read support of the confirmed calls, which follows the sample's depth and library."""
        reads = self["reads"][self.calls.confirmed[self.block] & (self["reads"] > 0)]
        weight = len(reads) / (len(reads) + PRIOR_CALLS)
        return float(np.median(reads)) ** weight * self.usual_reads ** (1 - weight) if len(reads) else self.usual_reads

    def field(self, name: str) -> Floats:
        if name not in self.fields:
            return np.full(len(self.fields), MISSING, np.float32)
        values = self.fields[name].to_numpy()
        return np.where(np.isnan(values), np.float32(MISSING), values)


def crowd(starts: Ints, ends: Ints, own_starts: Ints, own_ends: Ints, reach_bp: int = CROWD_BP) -> Ints:
    """How many of `starts` and `ends` lie near each own call, at whichever of its breakpoints has more."""
    low, high = windows(np.sort(np.r_[starts, ends]), np.r_[own_starts, own_ends], reach_bp)
    return (high - low).reshape(2, -1).max(axis=0)


def windows(points: Ints, centres: Ints, reach_bp: int) -> Ints:
    """Two rows: where the sorted points near each centre begin and end."""
    return np.searchsorted(points, [centres - reach_bp, centres + reach_bp])


def _own_crowd(own: CallFeatures) -> Ints:
    breakpoints = own.calls.spans.starts[own.block], own.calls.spans.ends[own.block]
    return crowd(*breakpoints, *breakpoints)


def _depth_ratio(own: CallFeatures) -> Floats:
    ratios, copies = own.field("depth_ratio"), own.field("copy_number")
    return np.where((ratios == MISSING) & (copies >= 0), copies / 2, ratios)


def _reads(own: CallFeatures) -> Floats:
    counts = np.array([own["pairs"], own["splits"]])
    return np.where((counts == MISSING).all(axis=0), MISSING, np.maximum(counts, 0).sum(axis=0))


def _few_reads(own: CallFeatures) -> np.ndarray:
    """Log-odds to take from a call with under a quarter of the typical reads. Known callers write few of those."""
    reads = own["relative/reads"]
    return np.where(reads > 0, np.log((4 * reads).clip(0.05, 1)), 0)


def _qual_rank(own: CallFeatures) -> np.ndarray:
    count = len(own["qual"])
    return pl.Series(own["qual"]).rank().to_numpy() / count if count >= MIN_CALLS_TO_RANK else np.full(count, 0.5)


def _size_of(kind: str) -> Callable[[CallFeatures], ArrayLike]:
    return lambda own: np.where(own["type"] == SIZED_TYPES.index(kind), own["size"], MISSING)


CALL_FEATURES: dict[str, Callable[[CallFeatures], ArrayLike]] = {
    "type": lambda own: own.calls.spans.types[own.block],
    "size": lambda own: own.calls.sizes[own.block],
    **{f"{kind}_size": _size_of(kind) for kind in SIZED_TYPES},
    "passed": lambda own: own.calls.passed[own.block],
    "genotype": lambda own: own.calls.genotypes[own.block],
    "precise": lambda own: own.calls.precise[own.block],
    "one_junction": lambda own: own.calls.one_junction[own.block],
    "crowd": _own_crowd,
    "qual": lambda own: own.calls.quals[own.block],
    "qual_rank": _qual_rank,
    "pairs": lambda own: own.field("pairs"),
    "splits": lambda own: own.field("splits"),
    "reads": _reads,
    "few_reads": _few_reads,
    "depth_ratio": _depth_ratio,
    "mapping_quality": lambda own: own.field("mapping_quality"),
    "uncertainty_bp": lambda own: own.field("uncertainty_bp"),
    "agreement": lambda own: own.calls.agreement[own.block],
    "agreement_or_prior": lambda own: np.maximum(
        own["agreement"], PRIOR_AGREEMENT * (len(own.calls.sample.callers) == 1)
    ),
}


def is_call_feature(name: str) -> bool:
    return name.removeprefix(RELATIVE) in CALL_FEATURES or bool(fields_of([name]))


def fields_of(features: Iterable[str]) -> list[str]:
    """The fields of a caller's file that these features read."""
    return list(dict.fromkeys(filter(FIELD_NAME.fullmatch, (name.removeprefix(RELATIVE) for name in features))))
