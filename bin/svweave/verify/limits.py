"""Limits on what is verified. They define the population that the estimates speak of."""

from dataclasses import dataclass

import msgspec
import numpy as np
import polars as pl

from svweave.core.calls import TYPES
from svweave.core.contig_names import aliases, respell
from svweave.core.errors import InputError
from svweave.core.matching import is_true
from svweave.verify.candidates import Candidates, Flags


@dataclass(frozen=True)
class Limits:
    types: tuple[str, ...] = ()
    min_size_bp: int | None = None  # Both bounds are inclusive, and either leaves out calls that have no size.
    max_size_bp: int | None = None
    samples: tuple[str, ...] = ()
    known: str | None = None  # The name of the known set, when only calls absent from it are wanted.

    def encode(self) -> str:
        return msgspec.json.encode(
            {name: value for name, value in vars(self).items() if value not in (None, ())}
        ).decode()

    @staticmethod
    def decode(text: str) -> "Limits":
        try:
            return msgspec.json.decode(text, type=Limits)
        except msgspec.DecodeError as error:
            raise InputError(f"the limits cell '{text}' is damaged ({error}). Restore it.") from None


def within(candidates: Candidates, limits: Limits, known: pl.DataFrame | None) -> Flags:
    """Which candidates meet the limits. `known` has a `call` column, or VARIANT_COLUMNS for fused events."""
    keep = np.ones(len(candidates), bool)
    if conditions := _conditions(candidates, limits):
        keep &= candidates.table.select(pl.all_horizontal(conditions).fill_null(False)).to_series().to_numpy()
    if limits.known is not None:
        if known is None:
            raise InputError(f"the targets are limited to calls absent from {limits.known}. Give that known set.")
        by_position = candidates.fused and "chrom" in known.columns
        keep &= ~(_is_known(candidates.table, known) if by_position else candidates.among(known["call"]))
    return keep


def _conditions(candidates: Candidates, limits: Limits) -> list[pl.Expr]:
    conditions = []
    if limits.min_size_bp is not None:
        conditions.append(pl.col("size") >= limits.min_size_bp)
    if limits.max_size_bp is not None:
        conditions.append(pl.col("size") <= limits.max_size_bp)
    if not candidates.fused and (conditions or limits.types or limits.samples):
        raise InputError("plain text has no type, size or sample to limit by. Filter its lines, or use fused calls.")
    if limits.types:
        conditions.append(_one_of("type", limits.types, set(TYPES)))
    if limits.samples:
        conditions.append(_one_of("sample", limits.samples, set(candidates.table["sample"].unique())))
    return conditions


def _one_of(column: str, wanted: tuple[str, ...], present: set[str]) -> pl.Expr:
    if absent := sorted(set(wanted) - present):
        raise InputError(f"there is no {column} '{absent[0]}'. Choose from {', '.join(sorted(present)[:20])}.")
    return pl.col(column).is_in(wanted)


def _is_known(events: pl.DataFrame, known: pl.DataFrame) -> Flags:
    """Which events match a known variant, by the rule for a true call."""
    contigs = set(events["chrom"].unique())
    if len(events) and len(known) and not aliases(known["chrom"].unique(), contigs):
        raise InputError(
            f"the calls (on {min(contigs)}, for one) and the known set (on {known['chrom'][0]}) share no contig. "
            "Give a set made on the same reference."
        )
    found = np.zeros(len(events), bool)
    # One sample at a time, or a variant that many carry would crowd the known one out of the search's window.
    for own in events.with_row_index("row").partition_by("sample"):
        found[own["row"].to_numpy()] = is_true(own, respell(known, set(own["chrom"].unique())))
    return found
