"""When two calls are the same variant, and when a call can be judged against the truth."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svweave.core.calls import TYPES, Sample, Strands
from svweave.core.contigs import is_sex_chromosome
from svweave.core.kernels.intervals import CONTIG_STRIDE, Ints, covered_bases
from svweave.core.kernels.pairs import MAX_NEIGHBOURS, sized_window_pairs, window_pairs

DEL, DUP, INV, INS, TRA = range(len(TYPES))
MATCH_OVERLAP = 0.5  # Reciprocal overlap of intervals, or size ratio of insertions.
BREAKPOINT_REACH_BP = 500  # How far apart two reports of one insertion or translocation may lie.
EXACT_BP = 10


@dataclass(frozen=True)
class Spans:
    """Variants as arrays, with all contigs on one axis."""

    starts: Ints
    ends: Ints
    sizes: Ints  # 0 when unknown.
    types: Ints  # Index in TYPES.

    @classmethod
    def of(cls, *tables: pl.DataFrame) -> Self:
        """The rows of all the tables, one after another."""
        table = pl.concat(table.select("chrom", "start", "end", "size", "type") for table in tables)
        offsets = contig_offsets(table["chrom"])
        sizes, types = table["size"].fill_null(0).to_numpy(), table["type"].to_physical().to_numpy().astype(np.int64)
        return cls(offsets + table["start"].to_numpy(), offsets + table["end"].to_numpy(), sizes, types)


@dataclass(frozen=True)
class Pairs:
    first: Ints
    second: Ints
    overlap: NDArray[np.float64]  # Reciprocal overlap; for an insertion, the size ratio.
    distance: Ints  # The larger gap between corresponding breakpoints; for an insertion, the gap to the other variant.

    def where(self, kept: np.ndarray) -> "Pairs":
        rows = np.flatnonzero(kept)
        return Pairs(self.first[rows], self.second[rows], self.overlap[rows], self.distance[rows])


def contig_offsets(names: pl.Series) -> Ints:
    codes = names.cast(pl.Enum(names.unique().sort())).to_physical()
    return (codes.to_numpy().astype(np.int64) + 1) * CONTIG_STRIDE


def similar_pairs(
    spans: Spans, min_overlap: float, max_distance_bp: int = 2**31, neighbours: int = MAX_NEIGHBOURS
) -> Pairs:
    """Pairs of one type that overlap this much (0.25 at the least), and insertions with their tandem duplications."""
    parts = [_interval_pairs(spans, kind, min_overlap, max_distance_bp, neighbours) for kind in (DEL, DUP, INV)]
    parts += [_insertion_pairs(spans, neighbours), _tandem_pairs(spans, neighbours)]
    first, second = (np.concatenate(side) for side in zip(*parts, strict=True))
    starts, ends, sizes = ((values[first], values[second]) for values in (spans.starts, spans.ends, spans.sizes))
    shared, longer, shorter = np.minimum(*ends) - np.maximum(*starts), np.maximum(*sizes), np.minimum(*sizes)
    inserted = (spans.types[first] == INS) | (spans.types[second] == INS)
    overlap = np.where(inserted, shorter, shared) / np.maximum(longer, 1)
    overlap[shorter == 0] = MATCH_OVERLAP  # An unknown length agrees with any, but only just.
    apart = np.maximum(np.abs(starts[0] - starts[1]), np.abs(ends[0] - ends[1]))
    pairs = Pairs(first, second, overlap, np.where(inserted, np.maximum(-shared, 0), apart))
    return pairs.where(overlap >= np.where(inserted, max(min_overlap, MATCH_OVERLAP), min_overlap))


def _interval_pairs(
    spans: Spans, kind: int, min_overlap: float, max_distance_bp: int, neighbours: int
) -> tuple[Ints, Ints]:
    rows = np.flatnonzero(spans.types == kind)
    starts, sizes = spans.starts[rows], spans.sizes[rows]
    reaches = starts + np.minimum(np.ceil(sizes * (1 - min_overlap)).astype(np.int64), max_distance_bp)
    first, second = sized_window_pairs(starts, reaches, sizes, neighbours)
    ends = spans.ends[rows]
    near = np.flatnonzero(np.abs(ends[first] - ends[second]) <= max_distance_bp)
    return rows[first[near]], rows[second[near]]


def _insertion_pairs(spans: Spans, neighbours: int) -> tuple[Ints, Ints]:
    rows = np.flatnonzero(spans.types == INS)
    first, second = window_pairs(spans.starts[rows], spans.starts[rows] + BREAKPOINT_REACH_BP, neighbours)
    return rows[first], rows[second]


def _tandem_pairs(spans: Spans, neighbours: int) -> tuple[Ints, Ints]:
    """An aligner may put the extra copy anywhere along the duplicated stretch."""
    inserted = (spans.types == INS) & (spans.sizes > 0)
    longest_match = spans.sizes[inserted].max(initial=0) / MATCH_OVERLAP
    rows = np.flatnonzero(inserted | ((spans.types == DUP) & (spans.sizes <= longest_match)))
    first, second = sized_window_pairs(
        spans.starts[rows], spans.ends[rows] + BREAKPOINT_REACH_BP, spans.sizes[rows], neighbours
    )
    mixed = spans.types[rows[first]] != spans.types[rows[second]]
    return rows[first[mixed]], rows[second[mixed]]


def translocation_pairs(table: pl.DataFrame) -> tuple[Ints, Ints]:
    """Rows of a table of translocations whose two sides both lie close, and whose strands do not disagree."""
    routes = table.select(pl.struct("chrom", "mate_chrom").rank("dense")).to_series().to_numpy().astype(np.int64)
    starts, mates = routes * CONTIG_STRIDE + table["start"].to_numpy(), table["mate_pos"].to_numpy()
    strands = table["strands"].cast(Strands).to_physical().fill_null(4).to_numpy()
    first, second = window_pairs(starts, starts + BREAKPOINT_REACH_BP)
    agree = (strands[first] == strands[second]) | (np.maximum(strands[first], strands[second]) == 4)
    near = agree & (np.abs(mates[first] - mates[second]) <= BREAKPOINT_REACH_BP)
    return first[near], second[near]


def truth_pairs(calls: pl.DataFrame, truth: pl.DataFrame) -> Pairs:
    """Every call (`first`) with every true variant (`second`) that it matches, tandem duplications included."""
    return cross_pairs(calls, truth, MATCH_OVERLAP)


def is_true(calls: pl.DataFrame, truth: pl.DataFrame) -> NDArray[np.bool_]:
    """The one rule for a true call: it matches a true variant. `match` applies it one to one, for counting."""
    return np.bincount(truth_pairs(calls, truth).first, minlength=len(calls)) > 0


def cross_pairs(left: pl.DataFrame, right: pl.DataFrame, min_overlap: float) -> Pairs:
    """The similar pairs of a row of `left` (`first`) and a row of `right` (`second`)."""
    pairs = similar_pairs(Spans.of(left, right), min_overlap)
    first, second = np.minimum(pairs.first, pairs.second), np.maximum(pairs.first, pairs.second) - len(left)
    return Pairs(first, second, pairs.overlap, pairs.distance).where((first < len(left)) & (second >= 0))


def match(calls: pl.DataFrame, truth: pl.DataFrame) -> tuple[Ints, Ints]:
    """Rows of calls and of truth of one type that match one to one, closest first."""
    pairs = truth_pairs(calls, truth)
    types = calls["type"].to_physical().to_numpy()[pairs.first]
    closeness = np.where(types == INS, -pairs.distance, pairs.overlap)
    order = np.lexsort((pairs.first, pairs.second, closeness))[::-1]
    order = order[(types == truth["type"].to_physical().to_numpy()[pairs.second])[order]]
    matched: dict[int, int] = {}
    taken = set()
    for call, true in zip(pairs.first[order].tolist(), pairs.second[order].tolist(), strict=True):
        if call not in matched and true not in taken:
            matched[call] = true
            taken.add(true)
    return np.array(list(matched), np.int64), np.array(list(matched.values()), np.int64)


def assessed(table: pl.DataFrame, sample: Sample) -> NDArray[np.bool_]:
    """False for rows whose type, contig or region the truth lacks: it says nothing about those."""
    if sample.truth is None:
        return np.zeros(len(table), bool)
    known_type = table["type"].is_in(sample.truth["type"].unique().to_list()) & (table["type"] != "TRA")
    return known_type.to_numpy() & in_assessed_region(table, sample)


def in_assessed_region(table: pl.DataFrame, sample: Sample) -> NDArray[np.bool_]:
    """X and Y are left out when the truth has other contigs, because truth sets often get their ploidy wrong."""
    contigs = [] if sample.truth is None else sample.truth["chrom"].unique().to_list()
    inside = table["chrom"].is_in([name for name in contigs if not is_sex_chromosome(name)] or contigs).to_numpy()
    if sample.confident is None:
        return inside
    return inside & (fraction_covered(table, sample.confident) == 1)


def fraction_covered(table: pl.DataFrame, regions: pl.DataFrame) -> NDArray[np.float64]:
    """The fraction of each variant inside the regions. An insertion or breakend stands as the base before it."""
    offsets = contig_offsets(pl.concat([table["chrom"], regions["chrom"]]))
    own, theirs = offsets[: len(table)], offsets[len(table) :]
    ends = own + table["end"].to_numpy()
    starts = np.minimum(own + table["start"].to_numpy(), ends - 1)
    covered = covered_bases(starts, ends, theirs + regions["start"].to_numpy(), theirs + regions["end"].to_numpy())
    return covered / (ends - starts)
