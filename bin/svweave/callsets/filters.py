"""From the reader's table to distinct calls: orient translocations, apply named filters, and merge repeats."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from svweave.core.calls import GENOTYPES, MIN_SIZE_BP, OTHER_SIDE, Strands
from svweave.core.contig_names import respell
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import claim_neighbours, rank_by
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
    table = _apply_filters(_orient_translocations(respell(table, contigs), contigs), contigs, mask, min_size_bp)
    kept = table["dropped"].is_null()
    calls, call_of_row = _merge_repeats(table.filter(kept), contigs)
    return calls, table.with_columns(call=pl.Series(call_of_row).gather((kept.cum_sum() - 1).set(~kept, None)))


def _apply_filters(
    table: pl.DataFrame, contigs: Mapping[str, int | None], mask: pl.DataFrame | None, min_size_bp: int
) -> pl.DataFrame:
    places = table["chrom"].cast(pl.Enum(list(contigs)), strict=False).to_physical()
    table = table.with_columns(length=pl.Series(list(contigs.values()), dtype=pl.Int64).replace(0, None).gather(places))
    # Depth callers round the last window up, past the end of the contig.
    overshoot = (pl.col("end") - pl.col("length")).clip(0).fill_null(0)
    reasons = {
        UNKNOWN_CONTIG: pl.lit(places.is_null()) | ~pl.col("mate_chrom").is_in(list(contigs)),
        PAST_THE_END: overshoot > (pl.col("end") - pl.col("start")) // 2,
        f"smaller than {min_size_bp} bp": pl.col("size") - overshoot < min_size_bp,
    }
    if mask is not None:
        reasons[MASKED] = pl.lit(pl.Series(_touches(table, mask)))
    return table.with_columns(
        dropped=pl.coalesce("dropped", *(pl.when(test).then(pl.lit(reason)) for reason, test in reasons.items())),
        end=pl.col("end") - overshoot,
        size=pl.col("size") - overshoot,
    ).drop("length")


def _touches(table: pl.DataFrame, mask: pl.DataFrame) -> np.ndarray:
    own = table.select("chrom", pl.col("start", "end").fill_null(0))
    mates = table.select(chrom=pl.col("mate_chrom").fill_null(""), start=pl.col("mate_pos").fill_null(0))
    return (fraction_covered(own, mask) > 0) | (fraction_covered(mates.with_columns(end="start"), mask) > 0)


def _orient_translocations(table: pl.DataFrame, contigs: Mapping[str, int | None]) -> pl.DataFrame:
    """Describe each translocation from the side on the earlier contig, so that its two mates agree."""
    order = pl.Enum(list(contigs))
    flip = pl.col("mate_chrom").cast(order, strict=False) < pl.col("chrom").cast(order, strict=False)
    return table.with_columns(flip=flip).select(
        pl.when("flip").then(OTHER_SIDE[name]).otherwise(name).alias(name) if name in OTHER_SIDE else name
        for name in table.columns
    )


def _merge_repeats(kept: pl.DataFrame, contigs: Mapping[str, int | None]) -> tuple[pl.DataFrame, Ints]:
    """Sorted calls with each file's repeats of one variant as one row, and that row for each row of `kept`.

    Repeats are equal records, the mates of a junction, and the junctions of an inversion. The one that is kept is
    PASS, then has the highest QUAL, then the least hash of its text, so the order of records never matters.
    """
    places = pl.col("chrom", "mate_chrom").cast(pl.Enum(list(contigs))).to_physical().fill_null(0)
    sides = pl.col("strands").cast(Strands).to_physical().fill_null(4)
    texts = pl.col("info", "values", "sequence", "filter", "format", "id")
    variant = ("source", "chrom", "start", "end", "mate_chrom", "size", "type", "strands")
    keys = kept.with_columns(places, sides, size=pl.coalesce("size", "mate_pos", 0)).select(
        *variant,
        failed=~pl.col("passed"),
        qual=-pl.col("qual").fill_null(-1).clip(-1, 1e9),
        text=pl.sum_horizontal(texts.hash() // 8) + pl.col("genotype").to_physical().fill_null(len(GENOTYPES)),
    )
    keys = keys.with_row_index("row").sort(keys.columns)
    opens = keys.select(pl.any_horizontal(pl.col(variant).ne_missing(pl.col(variant).shift()))).to_series().to_numpy()
    order = keys["row"].to_numpy()
    distinct = order[opens]
    leaders = _inversion_leaders(kept, distinct)
    leads = leaders == np.arange(len(leaders))
    call_of_row = np.empty(len(kept), np.int64)
    call_of_row[order] = (np.cumsum(leads) - 1)[leaders][np.cumsum(opens) - 1]
    # An inversion seen from both sides is no longer a single junction, so it loses its strands.
    junction = keys["strands"].to_numpy()[opens]
    whole = np.bincount(leaders, junction != junction[leaders], len(leaders))[leads] > 0
    return kept[distinct[leads]].with_columns(strands=pl.when(~pl.Series(whole)).then("strands")), call_of_row


def _inversion_leaders(calls: pl.DataFrame, distinct: Ints) -> Ints:
    """For each of the distinct rows, the place among them of the one that is kept in its place."""
    rows = np.flatnonzero((calls["type"] == "INV").to_numpy()[distinct])
    columns = "chrom", "start", "end", "size", "type", "source", "passed", "precise", "qual"
    inversions = calls.select(columns)[distinct[rows]]
    pairs = similar_pairs(Spans.of(inversions), SAME_INVERSION_OVERLAP, SAME_INVERSION_BP)
    sources = inversions["source"].to_numpy()
    pairs = pairs.where(sources[pairs.first] == sources[pairs.second])
    keys = inversions.select(~pl.col("passed", "precise"), -pl.col("qual").fill_null(0))
    leaders = np.arange(len(distinct))
    leaders[rows] = rows[claim_neighbours(rank_by(*(key.to_numpy() for key in keys)), pairs.first, pairs.second)]
    return leaders


apply_filters = partial(_apply_filters, min_size_bp=MIN_SIZE_BP)
orient_translocations, one_vote, TOO_SMALL = _orient_translocations, _merge_repeats, f"smaller than {MIN_SIZE_BP} bp"
