"""Bring the contigs of several files to one spelling, order and length."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import polars as pl

from svweave.core.contigs import contig_key, is_contig, natural_order
from svweave.core.errors import InputError

Contigs = dict[str, int | None]


def agree_on_contigs(declared: Sequence[tuple[Path, Contigs]], used: Iterable[str]) -> Contigs:
    """The declared contigs in order, then the other used ones. The first file to name a contig spells it."""
    found: dict[str, tuple[str, int | None, Path | None]] = {}
    seen: list[Contigs] = []
    for path, contigs in declared:
        if contigs in seen:
            continue
        seen.append(contigs)
        for name, length in contigs.items():
            key = contig_key(name)
            first_name, first_length, first_path = found.setdefault(key, (name, length, path))
            if first_length is None:
                found[key] = first_name, length, path
            elif length not in (None, first_length) and key != "MT":  # hg19 and GRCh37 differ only in MT.
                raise InputError(
                    f"{path}: contig {name} is {length:,} bp here but {first_length:,} bp in {first_path}. "
                    "These are different genome builds: use files made against one reference."
                )
    undeclared = {name for name in used if contig_key(name) not in found}
    for name in sorted(undeclared, key=lambda name: (natural_order(contig_key(name)), name)):
        found.setdefault(contig_key(name), (name, None, None))
    return {name: length for name, length, _ in found.values() if is_contig(name)}


def used_contigs(table: pl.DataFrame) -> list[str]:
    return [name for column in _contig_columns(table) for name in table[column].unique().drop_nulls().to_list()]


def aliases(names: Iterable[str], contigs: Collection[str]) -> dict[str, str]:
    """Each of `names` to its spelling among `contigs`, as `1` to `chr1`. Names that have none are left out."""
    spellings = {contig_key(name): name for name in contigs}
    return {
        name: name if name in contigs else spellings[contig_key(name)]
        for name in names
        if contig_key(name) in spellings
    }


def respell(table: pl.DataFrame, contigs: Collection[str]) -> pl.DataFrame:
    if not (foreign := [name for name in used_contigs(table) if name not in contigs]):
        return table
    return table.with_columns(pl.col(_contig_columns(table)).replace(aliases(foreign, contigs)))


def _contig_columns(table: pl.DataFrame) -> list[str]:
    return [column for column in ("chrom", "mate_chrom") if column in table]
