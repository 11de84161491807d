"""From the reader's table to distinct calls: orient translocations, apply named filters, and merge repeats."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from svweave.callsets.columns import amend, drop_rows
from svweave.core.calls import GENOTYPES, MIN_SIZE_BP, OTHER_SIDE, Strands
from svweave.core.contig_names import respell
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import best_of_groups, claim_neighbours, rank_by
from svweave.core.matching import Spans, fraction_covered, similar_pairs

UNKNOWN_CONTIG = "contig not in the reference"
PAST_THE_END = "past the end of its contig"
MASKED = "touches the mask"
# The two junctions of one inversion rarely agree to the base.
SAME_INVERSION_OVERLAP, SAME_INVERSION_BP = 0.7, 20_000


def distinct_calls(
    table: pl.DataFrame,
    contigs: Mapping[str, int | None],
    mask: pl.DataFrame | None = None,
    min_size_bp: int = MIN_SIZE_BP,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sorted calls of each file, spelled as in `contigs`, and the fate of each row of `read_calls`' table.

    A fate is the row with either `call`, its row among the calls, or the reason why it was `dropped`.
    """
    table = respell(table, contigs)
    order = pl.Enum(list(contigs))
    place, mate_place = (table[name].cast(order, strict=False).to_physical() for name in ("chrom", "mate_chrom"))
    # Each translocation is described from its side on the earlier contig, so that its two mates agree.
    table = table.with_columns(place=place, mate_place=mate_place)
    other_side = {**OTHER_SIDE, "place": pl.col("mate_place"), "mate_place": pl.col("place")}
    table = amend(table, pl.col("mate_place") < pl.col("place"), lambda rows: rows.select(**other_side))
    table = _apply_filters(table, contigs, mask, min_size_bp)
    rows = table["dropped"].is_null().arg_true()
    calls, call_of_row = _merge_repeats(table, rows.to_numpy().astype(np.int64))
    fates = table.with_columns(call=pl.repeat(None, len(table), dtype=pl.Int64, eager=True).scatter(rows, call_of_row))
    return calls.drop("place", "mate_place"), fates.drop("place", "mate_place")


def _apply_filters(
    table: pl.DataFrame, contigs: Mapping[str, int | None], mask: pl.DataFrame | None, min_size_bp: int
) -> pl.DataFrame:
    lengths = pl.Series([length or None for length in contigs.values()], dtype=pl.Int64).gather(table["place"])
    # Depth callers round the last window up, past the end of the contig.
    overshoot = pl.lit((table["end"] - lengths).clip(0).fill_null(0))
    unknown_mate = pl.col("mate_chrom").is_not_null() & pl.col("mate_place").is_null()
    reasons = {
        UNKNOWN_CONTIG: pl.col("place").is_null() | unknown_mate,
        PAST_THE_END: overshoot > (pl.col("end") - pl.col("start")) // 2,
        f"smaller than {min_size_bp} bp": pl.col("size") - overshoot < min_size_bp,
    }
    if mask is not None:
        reasons[MASKED] = pl.lit(pl.Series(_touches(table, mask)))
    return drop_rows(table, reasons).with_columns(pl.col("end") - overshoot, pl.col("size") - overshoot)


def _touches(table: pl.DataFrame, mask: pl.DataFrame) -> np.ndarray:
    own = table.select("chrom", pl.col("start", "end").fill_null(0))
    mates = table.select(chrom=pl.col("mate_chrom").fill_null(""), start=pl.col("mate_pos").fill_null(0))
    return (fraction_covered(own, mask) > 0) | (fraction_covered(mates.with_columns(end="start"), mask) > 0)


def _merge_repeats(table: pl.DataFrame, kept: Ints) -> tuple[pl.DataFrame, Ints]:
    """Sorted calls with each file's repeats of one variant as one row, and that row for each row of `kept`.

    Repeats are equal records, the mates of a junction, and the junctions of an inversion. The one that is kept is
    PASS, then has the highest QUAL, then the least hash of its text, so the order of records never matters.
    """
    keys = table.select(
        "source",
        "place",
        "start",
        "end",
        pl.col("mate_place").fill_null(0),
        pl.coalesce("size", "mate_pos", 0),
        pl.col("type").to_physical(),
        pl.col("strands").cast(Strands).to_physical().fill_null(4),
    )
    variants = keys[kept].to_struct().rank("dense").to_numpy().astype(np.int64) - 1
    distinct = _best_records(table, kept, variants)
    columns = "chrom", "start", "end", "size", "type", "strands", "source", "passed", "precise", "qual"
    rows = np.flatnonzero((table["type"] == "INV").to_numpy()[distinct])
    inversions = table[columns][distinct[rows]]
    own_leaders, whole, overlaps = _join_inversions(inversions)
    leaders = np.arange(len(distinct))
    leaders[rows] = rows[own_leaders]
    leads = leaders == np.arange(len(leaders))
    call_of_variant = (np.cumsum(leads) - 1)[leaders]
    calls, joined = table[distinct[leads]], call_of_variant[rows[whole]]
    calls = calls.with_columns(
        strands=calls["strands"].scatter(joined, None),  # Seen from both sides, an inversion is no single junction.
        junction_overlap_bp=pl.repeat(None, len(calls), dtype=pl.Int32, eager=True).scatter(joined, overlaps[whole]),
    )
    return calls, call_of_variant[variants]


def _best_records(table: pl.DataFrame, kept: Ints, variants: Ints) -> Ints:
    """The row of `table` to keep for each variant."""
    texts = pl.col("info", "values", "sequence", "filter", "format", "id")
    standing, text = (
        column.to_numpy()[kept]
        for column in table.select(
            standing=pl.col("qual").fill_null(-1).clip(-1, 1e9) + pl.col("passed") * 2e9,
            text=pl.sum_horizontal(texts.hash() // 8) + pl.col("genotype").to_physical().fill_null(len(GENOTYPES)),
        )
    )
    is_best = standing == standing[best_of_groups(variants, standing)][variants]
    return kept[best_of_groups(variants, np.where(is_best, -text.astype(float), -np.inf))]


def _join_inversions(inversions: pl.DataFrame) -> tuple[Ints, Ints, pl.Series]:
    """The row that is kept for each, the kept rows that join different junctions, and each row's junction overlap."""
    pairs = similar_pairs(Spans.of(inversions), SAME_INVERSION_OVERLAP, SAME_INVERSION_BP)
    sources = inversions["source"].to_numpy()
    pairs = pairs.where(sources[pairs.first] == sources[pairs.second])
    keys = inversions.select(~pl.col("passed", "precise"), -pl.col("qual").fill_null(0))
    ranks = rank_by(*(key.to_numpy() for key in keys))
    leaders = claim_neighbours(ranks, pairs.first, pairs.second)
    sides = inversions["strands"].cast(Strands).to_physical().fill_null(4).to_numpy()
    breakpoints = np.full((2, len(leaders), 2), np.nan)
    for side, strands in enumerate(("++", "--")):
        rows = (inversions["strands"] == strands).arg_true().to_numpy()
        best = rows[best_of_groups(leaders[rows], -ranks[rows])]
        breakpoints[side, leaders[best]] = inversions["start", "end"].to_numpy()[best]
    overlaps = pl.Series((breakpoints[0] - breakpoints[1]).max(axis=1)).cast(pl.Int32, strict=False)
    return leaders, np.unique(leaders[sides != sides[leaders]]), overlaps
