"""The one reader of the cohort VCF. It streams, because the text grows with sites times samples."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import polars as pl
from isal import igzip, isal_zlib

from svweave.callsets.call_files import read_calls
from svweave.callsets.fields import info_text, number
from svweave.callsets.records import read_records
from svweave.core.contig_names import Contigs
from svweave.core.errors import InputError
from svweave.io.compressed import has_end_marker
from svweave.io.vcf_writer import SITE_COLUMNS


@dataclass(frozen=True)
class Sites:
    meta: list[str]  # The header's ## lines.
    samples: list[str]
    contigs: Contigs
    table: pl.DataFrame  # The call table in the file's order, with `carriers` and the first eight columns as `text`.


def read_header(path: Path) -> list[str]:
    lines = takewhile(lambda line: line.startswith(b"#"), _lines(path))
    header = [line.decode(errors="replace").rstrip("\r\n") for line in lines]
    if not any(line.startswith("##source=sv-weave") for line in header):
        raise InputError(f"{path}: not a VCF that sv-weave wrote. Give the output of `sv-weave cohort`.")
    return header


def split_records(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each record's first eight columns, and its text from FORMAT on."""
    for line in _lines(path):
        if not line.startswith(b"#"):
            *columns, genotypes = line.split(b"\t", len(SITE_COLUMNS))
            yield b"\t".join(columns).decode(errors="replace"), genotypes


def read_sites(path: Path, keep_genotypes: Callable[[bytes], object] = len) -> Sites:
    """The sites of a VCF that sv-weave wrote. Each record's text from FORMAT on goes to `keep_genotypes`, in order."""
    (*meta, names), texts = read_header(path), []
    for text, genotypes in split_records(path):
        texts.append(text)
        keep_genotypes(genotypes)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in (*meta, "#" + "\t".join(SITE_COLUMNS), *texts))
        file.flush()
        try:
            records = replace(read_records(Path(file.name)), path=path)
        except InputError as error:
            raise InputError(str(error).replace(file.name, str(path))) from None
    table = read_calls([records]).sort("line")
    if len(table) != len(texts) or table["dropped"].is_not_null().any():
        raise InputError(f"{path}: has records that sv-weave did not write. Give the output of `sv-weave cohort`.")
    table = table.with_columns(text=pl.Series(texts, dtype=pl.String), carriers=number(info_text("CARRIERS")))
    return Sites(meta, names.split("\t")[len(SITE_COLUMNS) + 1 :], records.contigs, table)


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        if not has_end_marker(file):
            raise InputError(f"{path}: not a whole bgzipped VCF. Give the file as sv-weave wrote it.")
    try:
        with igzip.open(path) as file:
            yield from file
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(f"{path}: the file is truncated or damaged ({error}). Copy or make it again.") from None
