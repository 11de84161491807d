"""The calls that verification draws from, and who made each.

They come as one of two tables: fused events (`sample`, `id` and EVENT_COLUMNS), or Valection's rows of `caller` and
`call`, where the call is any text.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

FUSION = "fusion"
SITE_COLUMNS = ("sample", "id", "chrom", "start", "end", "type", "size")
SIZE_EDGES_BP = (100, 400, 1_000, 10_000, 100_000)

# A call's name in a target list. IDs are unique only within a sample.
EVENT_NAME = pl.concat_str("sample", "id", separator=":").alias("call")


@dataclass(frozen=True)
class Candidates:
    table: pl.DataFrame  # `call`, sorted; for fused events also SITE_COLUMNS, `accepted` and `probability`.
    callers: tuple[str, ...]
    made: sparse.csr_array  # Candidates by callers: 1 where the candidate is in the caller's own call set.

    def __len__(self) -> int:
        return len(self.table)

    @property
    def fused(self) -> bool:
        return "accepted" in self.table.columns

    @property
    def set_names(self) -> tuple[str, ...]:
        return (*self.callers, FUSION) if self.fused else self.callers

    @cached_property
    def call_sets(self) -> sparse.csr_array:
        """Like `made`, with a column for each of `set_names`: everything whose accuracy is estimated."""
        return self.made_with(self.table["accepted"].to_numpy()) if self.fused else self.made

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
        """A number from 0 for each SV type. In plain text, calls that differ only in their digits are of one kind."""
        names = pl.col("type") if self.fused else pl.col("call").str.replace_all("[0-9]+", "")
        return self._codes(names)

    @cached_property
    def samples(self) -> Ints:
        return self._codes(pl.col("sample")) if self.fused else np.zeros(len(self), np.int64)

    @cached_property
    def size_bins(self) -> Ints:
        sizes = self.table["size"].fill_null(0).to_numpy() if self.fused else np.zeros(len(self))
        return np.searchsorted(SIZE_EDGES_BP, sizes, side="right")

    @cached_property
    def probabilities(self) -> Floats:
        """The evidence model's; NaN where there is none."""
        return self.table["probability"].to_numpy() if self.fused else np.full(len(self), np.nan)

    @cached_property
    def agreement(self) -> Floats:
        """A rough probability from who made the call.

        A caller counts for more if others often confirm its calls. So does a specialist, which makes few.
        """
        sizes = self.made.sum(0) + 2
        confirmed = (self.made.T @ (self.overlap > 1).astype(float) + 1) / sizes
        selective = np.minimum(0.06 * (np.median(sizes) / sizes) ** 2, 1) if len(sizes) else sizes
        return np.minimum(1 - 0.97 * np.exp(self.made @ np.log1p(-0.5 * np.maximum(confirmed**2, selective))), 0.95)

    @cached_property
    def priors(self) -> Floats:
        """The chance that each candidate is true, before any assay. Never certain, since no model is."""
        return np.where(np.isnan(self.probabilities), self.agreement, self.probabilities).clip(0.002, 0.98)

    @cached_property
    def strata(self) -> Ints:
        """A number for each stratum, rising by kind, then group, size and prior, so that neighbours are alike."""
        agreement = np.zeros(self.groups.max() + 1)
        agreement[self.groups] = self.agreement
        group_ranks = np.argsort(np.argsort(agreement, kind="stable"))[self.groups]
        cells = (self.kinds * len(agreement) + group_ranks) * (len(SIZE_EDGES_BP) + 1) + self.size_bins
        return np.unique(cells + self.priors, return_inverse=True)[1]

    def made_with(self, members: Flags) -> sparse.csr_array:
        """`made`, with one more call set."""
        return sparse.hstack([self.made, sparse.csr_array(members[:, None])], format="csr", dtype=self.made.dtype)

    def where(self, keep: Flags) -> "Candidates":
        return self if keep.all() else Candidates(self.table.filter(keep), self.callers, self.made[keep])

    def among(self, calls: pl.Series) -> Flags:
        return self.table["call"].is_in(calls.implode()).to_numpy()

    def fingerprint(self) -> str:
        """Names this set of calls in stored target lists, so it must never change from one release to the next."""
        columns = ["call", "chrom", "start", "end"] if self.fused else ["call"]
        text = self.table.select(pl.concat_str(columns, separator="\t").str.join("\n")).item()
        return f"{len(self)} calls {zlib.crc32(text.encode()):08x}"

    def _codes(self, names: pl.Expr) -> Ints:
        texts = self.table.select(names.cast(pl.String)).to_series()
        return texts.cast(pl.Enum(texts.unique().sort())).to_physical().to_numpy().astype(np.int64)


def as_candidates(calls: pl.DataFrame) -> Candidates:
    """Index either kind of table. The order of its rows does not matter."""
    if "pass_callers" in calls.columns:
        table = calls.select(EVENT_NAME, *SITE_COLUMNS, "accepted", "probability", "pass_callers").sort("call")
        if len(repeated := table.filter(pl.col("call").is_duplicated())):
            raise InputError(f"two fused calls are named '{repeated['call'][0]}'. Each needs its own ID.")
        called_by = table["pass_callers"].fill_null([])
    else:
        table = calls.group_by("call").agg(pass_callers="caller").sort("call")
        called_by = table["pass_callers"]
    names = called_by.explode(empty_as_null=False).cast(pl.Categorical)
    callers = tuple(sorted(names.unique()))
    if FUSION in callers and "accepted" in table.columns:
        raise InputError(f"a caller is named '{FUSION}', which is the name of the fused call set. Rename it.")
    columns = names.cast(pl.Enum(callers)).to_physical().to_numpy().astype(np.int32)
    bounds = np.r_[0, called_by.list.len().cum_sum().to_numpy()].astype(np.int32)
    made = sparse.csr_array((np.ones(len(columns), bool), columns, bounds), shape=(len(table), len(callers)))
    made.sum_duplicates()
    return Candidates(table.drop("pass_callers"), callers, made.astype(np.int8))


def indicators(codes: Ints) -> sparse.csr_array:
    """A row for each code, with a 1 in that column."""
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
