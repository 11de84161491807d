"""Calls as intervals on one axis, split by type and size bin."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from svweave.core.calls import MIN_SIZE_BP, SIZED_TYPES
from svweave.core.kernels.intervals import CONTIG_STRIDE

# For each type, the lowest size of each bin. The last bin has no upper limit.
Bins = Mapping[str, Sequence[int]]

# fmt: off
PUBLISHED_BINS: Bins = {
    "DEL": (50, 100, 400, 600, 950, 1250, 1550, 1950, 2250, 2950, 3650, 4800, 6150, 9000, 18_500, 100_000, 10_000_000),
    "DUP": (50, 500, 1000, 5000, 10_000, 50_000, 250_000, 10_000_000),
    "INV": (50, 100, 250, 500, 1000, 2500, 3500, 45_000, 80_000, 115_000, 180_000, 260_000, 300_000, 500_000,
            1_000_000),
    "INS": (50, 100, 1000, 1_000_000),
}
# fmt: on
DECADE_BINS: Bins = dict.fromkeys(SIZED_TYPES, (50, 500, 5000, 50_000, 500_000))


def place(table: pl.DataFrame, contigs: Iterable[str], bins: Bins) -> pl.DataFrame:
    """The rows of the types in `bins`, with their `bin_bp`, and the interval from `left` to `right` on one axis.

    An insertion stands as an interval as long as its sequence, or as the shortest one when its length is unknown.
    """
    left = rank_in("chrom", contigs) * CONTIG_STRIDE + pl.col("start")
    size = pl.col("size").fill_null(MIN_SIZE_BP)
    bin_bp = pl.coalesce(
        pl.when(pl.col("type") == kind).then(pl.lit(pl.Series(edges)).gather(_bin_number(size, edges)))
        for kind, edges in bins.items()
    )
    return table.filter(pl.col("type").is_in(list(bins))).with_columns(left=left, right=left + size, bin_bp=bin_bp)


def split(placed: pl.DataFrame) -> dict[tuple[str, int], pl.DataFrame]:
    """Each type and bin that has rows, with them."""
    return placed.partition_by("type", "bin_bp", as_dict=True)


def rank_in(column: str, names: Iterable[str]) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(list(names))).to_physical().cast(pl.Int64)


def _bin_number(size: pl.Expr, edges: Sequence[int]) -> pl.Expr:
    return pl.lit(pl.Series(edges[1:], dtype=pl.Int64)).search_sorted(size, side="right")
