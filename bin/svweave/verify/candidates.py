"""The calls that verification draws from, counted in cells of calls that it treats alike.

A cell is one combination of callers, verdict, type, size bin and probability. A thousand genomes have tens of millions
of calls but only thousands of cells. Candidates are numbered from 0, cell after cell.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

FUSION = "fusion"
SIZE_EDGES_BP = (100, 400, 1_000, 10_000, 100_000)
PRIOR_RANGE = (0.002, 0.98)  # Never certain, since no model is.
CELL_COLUMNS = pl.Schema(
    {
        "callers": pl.Categorical(),  # Those whose own call set holds the call, joined by tabs.
        "accepted": pl.Boolean(),  # Null for Valection's text.
        "kind": pl.Categorical(),  # The SV type. In text, calls that differ only in their digits are of one kind.
        "size_bin": pl.UInt8(),
        "prior": pl.Float64(),  # The evidence model's probability; null where there is none.
    }
)
CELL = CELL_COLUMNS.names()


def with_cells(calls: pl.DataFrame, exact: bool = False) -> pl.DataFrame:
    """Add CELL_COLUMNS to a table from `Source.read`.

    Probabilities are rounded to whole log odds, which keeps the cells few and adds at most 2% to a variance. Lists of
    the first format were drawn without that, and need `exact`.
    """
    if "accepted" not in calls:
        kind = pl.col("call").str.replace_all("[0-9]+", "")
        return calls.with_columns(accepted=None, kind=kind, size_bin=0, prior=None).cast(CELL_COLUMNS)
    prior = pl.col("probability").fill_nan(None).round(4).clip(*PRIOR_RANGE)
    return calls.with_columns(
        kind=pl.col("type").cast(pl.String),
        size_bin=pl.sum_horizontal(pl.col("size") >= edge for edge in SIZE_EDGES_BP),
        prior=prior if exact else (1 / (1 + (1 / prior - 1).log().round().exp())).round(4),
    ).cast(CELL_COLUMNS)


def count_cells(calls: pl.DataFrame, *also_by: str) -> pl.DataFrame:
    return calls.group_by(*CELL, *also_by).agg(count=pl.len().cast(pl.Int64))


def add_counts(tables: Iterable[pl.DataFrame], *also_by: str) -> pl.DataFrame:
    """The sum of one or more tables from `count_cells`, sorted. Few of them are in memory at once."""

    def summed(parts: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(parts).group_by(*CELL, *also_by).sum()

    parts: list[pl.DataFrame] = []
    for table in tables:
        parts = [*parts, table] if len(parts) < 50 else [summed(parts), table]
    return summed(parts).sort(*CELL, *also_by)


@dataclass(frozen=True)
class Candidates:
    """Each array has an element, or a row, for each cell."""

    cells: pl.DataFrame  # CELL_COLUMNS and `count`.
    callers: tuple[str, ...]
    made: sparse.csr_array  # Cells by callers: 1 where the calls are in the caller's own call set.

    @classmethod
    def of(cls, cells: pl.DataFrame, callers: Sequence[str] = ()) -> Self:
        """`callers` adds any that have no call in these cells."""
        lists = cells["callers"].cast(pl.String).replace("", None).str.split("\t").fill_null([])
        names = lists.explode(empty_as_null=False)
        callers = tuple(sorted({*callers, *names.unique()}))
        if FUSION in callers and cells["accepted"].count():
            raise InputError(f"a caller is named '{FUSION}', which is the name of the fused call set. Rename it.")
        columns = names.cast(pl.Enum(callers)).to_physical().to_numpy().astype(np.int32)
        bounds = np.r_[0, lists.list.len().cum_sum().to_numpy()].astype(np.int32)
        made = sparse.csr_array((np.ones(len(columns), bool), columns, bounds), shape=(len(cells), len(callers)))
        made.sum_duplicates()
        return cls(cells, callers, made.astype(np.int8))

    @cached_property
    def counts(self) -> Ints:
        return self.cells["count"].to_numpy()

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def firsts(self) -> Ints:
        """The number of each cell's first candidate."""
        return np.cumsum(self.counts) - self.counts

    @property
    def fused(self) -> bool:
        return self.cells["accepted"].count() > 0

    @property
    def set_names(self) -> tuple[str, ...]:
        return (*self.callers, FUSION) if self.fused else self.callers

    @cached_property
    def call_sets(self) -> sparse.csr_array:
        """Like `made`, with a column for each of `set_names`: everything whose accuracy is estimated."""
        return self.made_with(self.cells["accepted"].to_numpy()) if self.fused else self.made

    @cached_property
    def set_sizes(self) -> Floats:
        return self.call_sets.T @ self.counts.astype(float)

    @cached_property
    def overlap(self) -> Ints:
        return np.diff(self.made.indptr).astype(np.int64)

    @cached_property
    def groups(self) -> Ints:
        """A number from 0 for each distinct combination of call sets."""
        marks = np.random.default_rng(0).integers(1 << 52, size=len(self.set_names))
        return np.unique(self.call_sets @ marks, return_inverse=True)[1]

    @cached_property
    def kinds(self) -> Ints:
        return self.cells["kind"].cast(pl.String).rank("dense").to_numpy().astype(np.int64) - 1

    @cached_property
    def size_bins(self) -> Ints:
        return self.cells["size_bin"].to_numpy().astype(np.int64)

    @cached_property
    def scored(self) -> Flags:
        return self.cells["prior"].is_not_null().to_numpy()

    @cached_property
    def agreement(self) -> Floats:
        """A rough probability from who made the call.

        A caller counts for more if others often confirm its calls. So does a specialist, which makes few.
        """
        sizes = self.made.T @ self.counts + 2
        confirmed = (self.made.T @ (self.counts * (self.overlap > 1)) + 1) / sizes
        selective = np.minimum(0.06 * (np.median(sizes) / sizes) ** 2, 1) if len(sizes) else sizes
        return np.minimum(1 - 0.97 * np.exp(self.made @ np.log1p(-0.5 * np.maximum(confirmed**2, selective))), 0.95)

    @cached_property
    def priors(self) -> Floats:
        """The probability that a call is true, before any assay."""
        return np.where(self.scored, self.cells["prior"].to_numpy(), self.agreement).clip(*PRIOR_RANGE)

    @cached_property
    def strata_order(self) -> Ints:
        """The cells by kind, then group, size and prior, so that neighbours are alike."""
        return np.lexsort((self.priors, self.size_bins, self.groups, self.agreement, self.kinds))

    def made_with(self, members: Flags) -> sparse.csr_array:
        """`made`, with one more call set."""
        return sparse.hstack([self.made, sparse.csr_array(members[:, None])], format="csr", dtype=self.made.dtype)

    def where(self, keep: Flags) -> "Candidates":
        return self if keep.all() else Candidates(self.cells.filter(keep), self.callers, self.made[keep])

    def cell_of(self, numbers: Ints) -> Ints:
        return np.searchsorted(self.firsts, numbers, side="right") - 1


def indicators(codes: Ints) -> sparse.csr_array:
    """A row for each code, with a 1 in that column."""
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
