"""Limits on what is verified. They define the population that the estimates speak of."""

from dataclasses import dataclass, replace

import msgspec
import polars as pl

from svweave.core.calls import TYPES
from svweave.core.contig_names import aliases, respell
from svweave.core.errors import InputError
from svweave.core.matching import is_true
from svweave.verify.source import Source

DEFAULT = "designable"  # Written in place of JSON, whose quotes a simple script may not keep.
MIN_INVERSION_BP = 64  # A shorter one has no room for a primer inside. Stored lists rely on this value.


@dataclass(frozen=True)
class Limits:
    types: tuple[str, ...] = ()
    min_size_bp: int | None = None  # Both bounds are inclusive, and either leaves out calls that have no size.
    max_size_bp: int | None = None
    samples: tuple[str, ...] = ()
    known: str | None = None  # The name of the known set, when only calls absent from it are wanted.
    designable: bool = False  # Only calls that `primers` can try, and translocations only if `types` names them.

    def encode(self) -> str:
        if self == Limits(designable=True):
            return DEFAULT
        return msgspec.json.encode(
            {name: value for name, value in vars(self).items() if value not in (None, ()) and value is not False}
        ).decode()

    @staticmethod
    def decode(text: str) -> "Limits":
        if text.lower() == DEFAULT:
            return Limits(designable=True)
        try:
            return msgspec.json.decode(text, type=Limits)
        except msgspec.DecodeError as error:
            raise InputError(f"the limits cell '{text}' is damaged ({error}). Restore it.") from None


def check_limits(limits: Limits, source: Source) -> None:
    if not source.fused and replace(limits, known=None) != Limits():
        raise InputError("plain text has no type, size or sample to limit by. Filter its lines, or use fused calls.")
    for column, wanted, present in (("type", limits.types, TYPES), ("sample", limits.samples, source.samples)):
        if absent := sorted(set(wanted) - set(present)):
            raise InputError(f"there is no {column} '{absent[0]}'. Choose from {', '.join(sorted(present)[:20])}.")


def check_contigs(contigs: set[str], known: pl.DataFrame | None) -> None:
    if contigs and known is not None and len(known) and "chrom" in known and not aliases(set(known["chrom"]), contigs):
        raise InputError(
            f"the calls (on {min(contigs)}, for one) and the known set (on {known['chrom'][0]}) share no contig. "
            "Give a set made on the same reference."
        )


def within(calls: pl.DataFrame, limits: Limits, known: pl.DataFrame | None = None) -> pl.Expr:
    """Which of one sample's calls meet the limits. `known` has a `call` column, or VARIANT_COLUMNS for fused events."""
    kind, size = pl.col("type"), pl.col("size")
    conditions = [pl.col("call").is_not_null()]
    if limits.min_size_bp is not None:
        conditions.append(size >= limits.min_size_bp)
    if limits.max_size_bp is not None:
        conditions.append(size <= limits.max_size_bp)
    if limits.types:
        conditions.append(kind.is_in(limits.types))
    if limits.samples:
        conditions.append(pl.col("sample").is_in(limits.samples))
    if limits.designable:
        conditions.append((kind != "INV") | (size >= MIN_INVERSION_BP))
        conditions.append((kind != "TRA") | (pl.col("strands").is_not_null() if "TRA" in limits.types else False))
    if limits.known is not None:
        if known is None:
            raise InputError(f"the targets are limited to calls absent from {limits.known}. Give it with --known.")
        if "chrom" in calls and "chrom" in known:
            conditions.append(pl.lit(pl.Series(~is_true(calls, respell(known, set(calls["chrom"].unique()))))))
        else:
            conditions.append(~pl.col("call").is_in(known["call"].implode()))
    return pl.all_horizontal(conditions).fill_null(False)
