"""Filters, each with a named reason, and the rule of one vote for each caller.

Both work on the reader's table: a row whose `dropped` is null is still a call.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from svweave.core.calls import GENOTYPES, MIN_SIZE_BP, Strands
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import claim_neighbours, rank_by
from svweave.core.matching import Spans, fraction_covered, similar_pairs

TOO_SMALL = f"smaller than {MIN_SIZE_BP} bp"
UNKNOWN_CONTIG = "contig not in the reference"
PAST_THE_END = "past the end of its contig"
MASKED = "touches the mask"
# The two junctions of one inversion rarely agree to the base.
SAME_INVERSION_OVERLAP, SAME_INVERSION_BP = 0.7, 20_000


def apply_filters(table: pl.DataFrame, contigs: Mapping[str, int | None], mask: pl.DataFrame | None) -> pl.DataFrame:
    places = table["chrom"].cast(pl.Enum(list(contigs)), strict=False).to_physical()
    table = table.with_columns(length=pl.Series(list(contigs.values()), dtype=pl.Int64).replace(0, None).gather(places))
    # Depth callers round the last window up, past the end of the contig.
    overshoot = (pl.col("end") - pl.col("length")).clip(0).fill_null(0)
    reasons = {
        UNKNOWN_CONTIG: pl.lit(places.is_null()) | ~pl.col("mate_chrom").is_in(list(contigs)),
        PAST_THE_END: overshoot > (pl.col("end") - pl.col("start")) // 2,
        TOO_SMALL: pl.col("size") - overshoot < MIN_SIZE_BP,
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


def orient_translocations(table: pl.DataFrame, contigs: Mapping[str, int | None]) -> pl.DataFrame:
    """Describe each translocation from the side on the earlier contig, so that its two mates agree."""
    order = pl.Enum(list(contigs))
    flip = pl.col("mate_chrom").cast(order, strict=False) < pl.col("chrom").cast(order, strict=False)
    flipped = {
        "chrom": pl.col("mate_chrom"),
        "mate_chrom": pl.col("chrom"),
        "start": pl.col("mate_pos"),
        "end": pl.col("mate_pos"),
        "mate_pos": pl.col("start"),
        "strands": pl.col("strands").replace({"+-": "-+", "-+": "+-"}),
    }
    return table.with_columns(flip=flip).select(
        pl.when("flip").then(flipped[name]).otherwise(name).alias(name) if name in flipped else name
        for name in table.columns
    )


def one_vote(kept: pl.DataFrame, contigs: Mapping[str, int | None]) -> tuple[pl.DataFrame, Ints]:
    """Sorted calls with each caller's repeats of one variant as one row, and that row for each row of `kept`.

    Repeats are equal records, the mates of a junction, and the junctions of an inversion. The one that stands for
    them is PASS, then has the highest QUAL, then the least hash of its text, so the order of records never matters.
    """
    places = pl.col("chrom", "mate_chrom").cast(pl.Enum(list(contigs))).to_physical().cast(pl.Int64).fill_null(0)
    sides = pl.col("strands").cast(Strands).to_physical().fill_null(4)
    texts = pl.col("info", "values", "sequence", "filter", "format", "id")
    # Packed into few integers, which sort several times faster than the columns themselves.
    keys = (
        kept.with_columns(places)
        .select(
            place=(pl.col("source").cast(pl.Int64) * len(contigs) + pl.col("chrom")) * 2**31 + pl.col("start"),
            end="end",
            rest=(pl.col("mate_chrom") * 2**31 + pl.coalesce("size", "mate_pos", 0)) * 32
            + pl.col("type").to_physical() * 5
            + sides,
            standing=pl.col("qual").fill_null(-1).clip(-1, 1e9) * -1 - pl.col("passed") * 2e9,
            text=pl.sum_horizontal(texts.hash() // 8) + pl.col("genotype").to_physical().fill_null(len(GENOTYPES)),
        )
        .with_row_index("row")
        .sort("place", "end", "rest", "standing", "text")
    )
    order, opens = keys["row"].to_numpy(), np.zeros(len(keys), bool)
    for column in ("place", "end", "rest"):
        opens |= np.diff(keys[column].to_numpy(), prepend=-1) != 0
    distinct, first_vote = order[opens], np.cumsum(opens) - 1
    leaders = _inversion_leaders(kept, distinct)
    leads = leaders == np.arange(len(leaders))
    votes = np.empty(len(kept), np.int64)
    votes[order] = (np.cumsum(leads) - 1)[leaders][first_vote]
    # An inversion seen from both sides is no longer a single junction, so it loses its strands.
    junction = kept.select(sides).to_series().to_numpy()[distinct]
    whole = np.bincount(leaders, junction != junction[leaders], len(leaders))[leads] > 0
    return kept[distinct[leads]].with_columns(strands=pl.when(~pl.Series(whole)).then("strands")), votes


def _inversion_leaders(calls: pl.DataFrame, distinct: Ints) -> Ints:
    """For each of the distinct rows, the place among them of the one that stands for it."""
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
