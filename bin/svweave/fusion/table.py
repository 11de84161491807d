"""The table of fused calls, which every method gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from svweave.core.calls import VARIANT_COLUMNS

# A fused call. `accepted` is PASS; the rest are the candidates that the model rejected.
EVENT_COLUMNS = pl.Schema(
    {
        **VARIANT_COLUMNS,
        "accepted": pl.Boolean(),
        "probability": pl.Float64(),  # From an evidence model; null when unscored.
        "expectation": pl.Float64(),  # From a FusorSV model.
        "callers": pl.List(pl.String()),  # Sorted. Every caller with a record in the event.
        "pass_callers": pl.List(pl.String()),  # Those whose record was PASS: the caller's own call set.
    }
)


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
