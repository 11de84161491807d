"""The table of fused calls, which every method gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from svweave.core.calls import VARIANT_COLUMNS

# A fused call. `accepted` is PASS; the rest are the candidates that the model or a rule rejected.
EVENT_COLUMNS = pl.Schema(
    {
        **VARIANT_COLUMNS,
        "accepted": pl.Boolean(),
        "probability": pl.Float64(),  # From an evidence model; null when unscored.
        "expectation": pl.Float64(),  # From a FusorSV model.
        "callers": pl.List(pl.String()),  # Sorted. Every caller with a record in the event.
        "pass_callers": pl.List(pl.String()),  # Those whose record was PASS: the caller's own call set.
        "threshold": pl.Float64(),  # The lowest probability that is accepted.
        "filter": pl.String(),  # A key of FILTERS; null when accepted.
        "rule": pl.String(),  # A key of RULES; null when the model decided.
        "copy_number": pl.Int32(),
        "start_margin_bp": pl.Int32(),  # Half the confidence interval; null for a precise breakpoint.
        "end_margin_bp": pl.Int32(),
        "link": pl.Int64(),  # The same number in the two junctions of a reciprocal translocation.
        # From the sample's reads, when they were given.
        "genotype_quality": pl.Int32(),
        "ref_reads": pl.Int32(),
        "alt_reads": pl.Int32(),
        "depth_ratio": pl.Float64(),
    }
)

FILTERS = {
    "LowScore": "The model's score is below its threshold",
    "FewCallers": "Too few callers pass it or resolve its breakpoints, and no model score applies",
    "NoDepthChange": "A junction implies a large deletion or duplication, but read depth does not change",
    "UnclearDepth": "A very large deletion or duplication without a clean change in read depth of the same extent",
    "OneJunction": "A translocation or very large inversion whose second junction was not passed by any caller",
    "InsertedCopy": "The two junctions overlap, as when a short sequence is copied to a distant site",
    "CatalogContradicts": "Unlikely, given the sample's genotypes at the catalogue's sites",
    "ReadsContradict": "The sample's reads favour the reference allele",
}
RULES = {
    "depth": "a large deletion or duplication is judged by read depth",
    "inversion": "an inversion is judged by its two junctions",
    "translocation": "a translocation is judged by its two junctions",
    "catalog": "the sample's genotypes at the catalogue's sites decide",
    "reads": "the sample's reads contradict the call",
}


@dataclass(frozen=True)
class Fusion:
    """One sample's fused events, and the calls that make up each."""

    callers: tuple[str, ...]
    sites: pl.DataFrame  # EVENT_COLUMNS, but with each list of callers as a bit mask over `callers`.
    # `event` and `call` are row numbers. A call that is in several events is traced to the first one listed.
    members: pl.DataFrame

    @cached_property
    def events(self) -> pl.DataFrame:
        """EVENT_COLUMNS"""
        return self.sites.with_columns(self.spell(column, list) for column in ("callers", "pass_callers")).cast(
            EVENT_COLUMNS
        )

    def spell(self, column: str, form: Callable[[list[str]], object]) -> pl.Series:
        """A column of bit masks, with `form` applied once to the names in each distinct mask."""
        masks, index = np.unique(self.sites[column].to_numpy(), return_inverse=True)
        groups = ([name for bit, name in enumerate(self.callers) if mask >> bit & 1] for mask in masks.tolist())
        return pl.Series(column, [form(names) for names in groups]).gather(index)

    def updated(self, changes: pl.DataFrame) -> Self:
        """A copy in which each event numbered in `changes["event"]` takes the values in the other columns."""
        if changes.is_empty():
            return self
        rows, old = changes["event"], self.sites
        new = [
            old[name].clone().scatter(rows, changes[name].cast(old[name].dtype))
            for name in changes.columns
            if name != "event"
        ]
        return replace(self, sites=old.with_columns(new))

    def merged(self, events: pl.Series, into: pl.Series) -> Self:
        """A copy without `events`, whose calls and callers go to the events `into`. Events are renumbered."""
        targets = np.arange(len(self.sites))
        targets[events.to_numpy()] = into.to_numpy()
        targets[into.to_numpy()] = into.to_numpy()
        kept = targets == np.arange(len(targets))
        numbers = (np.cumsum(kept) - 1)[targets]
        masks = {name: self.sites[name].to_numpy().copy() for name in ("callers", "pass_callers")}
        for mask in masks.values():
            np.bitwise_or.at(mask, targets[~kept], mask[~kept])
        members = self.members.with_columns(event=numbers[self.members["event"].to_numpy()])
        return replace(self, sites=self.sites.with_columns(**masks).filter(kept), members=members)
