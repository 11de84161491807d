"""The one reader of the cohort VCF. It streams, because the text grows with sites times samples."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, takewhile
from pathlib import Path

import numpy as np
import polars as pl

from svweave.callsets.call_files import read_calls
from svweave.callsets.fields import format_layouts, format_text, info_text, number
from svweave.callsets.records import parse_records
from svweave.callsets.vcf_text import vcf_chunks
from svweave.cohort.cells import FIELDS, CellGenotype, with_copies_assumed
from svweave.cohort.samples import Samples, parents_in_header, pars_in_header, sexes_in_header
from svweave.core.errors import InputError
from svweave.io.vcf_writer import MATE_SUFFIX, SITE_COLUMNS

BLOCK_BYTES = 4 << 20
SITE_TITLES = "#" + "\t".join(SITE_COLUMNS)


@dataclass(frozen=True)
class Header(Samples):
    meta: list[str] = field(default_factory=list)  # The ## lines.

    @property
    def cohort_samples(self) -> list[str]:
        """None for a VCF that `cohort` did not write."""
        return self.samples if any(line.startswith("##cohortMerge=") for line in self.meta) else []

    def text(self, meta: Sequence[str] | None = None) -> str:
        """As it was read, or with other ## lines."""
        titles = "\t".join([SITE_TITLES, *["FORMAT"] * bool(self.samples), *self.samples])
        return "\n".join([*(self.meta if meta is None else meta), titles, ""])


@dataclass(frozen=True)
class Sites:
    header: Header
    # A row for each `record`, numbered from 0: the call table of its first allele, and its first eight columns as
    # `text`. `primary` is the record itself, but for the second breakend of a translocation, where it is the first.
    table: pl.DataFrame

    @property
    def last_position(self) -> int:
        return int(self.table.select(pl.max_horizontal("end", "mate_pos").max().fill_null(0)).item())


def line_blocks(path: Path) -> Iterator[list[str]]:
    """The lines of a file of any size, which may be gzipped or BCF, a few megabytes at a time."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is read more than once, so it cannot be a pipe or a folder. Give a file.")
    rest = ""
    pieces = (chunk[n : n + BLOCK_BYTES] for chunk in vcf_chunks(path) for n in range(0, len(chunk), BLOCK_BYTES))
    for text in codecs.iterdecode(chain(pieces, [b"\n"]), "utf-8", "replace"):
        *lines, rest = (rest + text).replace("\r", "").split("\n")
        yield lines


def read_header(path: Path, *, any_vcf: bool = False) -> Header:
    lines = list(takewhile(lambda line: line.startswith("#"), filter(None, chain.from_iterable(line_blocks(path)))))
    if not any_vcf and not any(line.startswith("##source=sv-weave") for line in lines):
        raise InputError(f"{path}: not a VCF that sv-weave wrote. Give the output of `sv-weave cohort`.")
    if not lines or not lines[-1].startswith(SITE_TITLES):
        raise InputError(f"{path}: no #CHROM line with tabs. Give a VCF or BCF, with its header.")
    *meta, titles = lines
    text, samples = "\n".join(meta), titles.rstrip("\t").split("\t")[len(SITE_COLUMNS) + 1 :]
    contigs = parse_records(path, f"{text}\n{SITE_TITLES}\n".encode()).contigs
    return Header(samples, contigs, sexes_in_header(text), parents_in_header(text, samples), pars_in_header(text), meta)


def split_records(lines: Sequence[str]) -> pl.DataFrame:
    """The records among `lines`: `chrom`, `pos`, the first eight columns as `text`, `format`, and all `cells`."""
    table = pl.DataFrame({"line": lines}, {"line": pl.String})
    table = table.filter(~pl.col("line").str.starts_with("#"), pl.col("line") != "")
    names = [*SITE_COLUMNS, "format", "cells"]
    columns = table["line"].str.splitn("\t", len(names)).struct.rename_fields(names).struct.unnest()
    text = pl.concat_str(SITE_COLUMNS, separator="\t", ignore_nulls=True)
    return columns.select("format", "cells", chrom="CHROM", pos=pl.col("POS").cast(pl.Int64, strict=False), text=text)


def record_blocks(path: Path) -> Iterator[pl.DataFrame]:
    """`split_records` of the whole file, with each one's number as `record`."""
    count = 0
    for block in map(split_records, line_blocks(path)):
        if len(block):
            yield block.with_columns(record=pl.int_range(count, count + len(block), dtype=pl.Int64))
            count += len(block)


def parse_sites(path: Path, meta: Sequence[str], texts: pl.Series) -> pl.DataFrame:
    """The call table of records' first eight columns, with `record`, the row of `texts`."""
    text = "\n".join([*meta, SITE_TITLES, texts.str.join("\n").item(), ""])
    table = read_calls([parse_records(path, text.encode())])
    return table.with_columns(record=pl.col("line").cast(pl.Int64) - len(meta) - 2)


def read_sites(path: Path, *, any_vcf: bool = False) -> Sites:
    header = read_header(path, any_vcf=any_vcf)
    texts = pl.concat([pl.Series("text", [], pl.String), *(block["text"] for block in record_blocks(path))])
    table = parse_sites(path, header.meta, texts).filter(allele=1).sort("record")
    if len(table) != len(texts) or (not any_vcf and table["dropped"].is_not_null().any()):
        raise InputError(f"{path}: has records that sv-weave did not write. Give the output of `sv-weave cohort`.")
    firsts = table.filter(type="TRA").select(id=pl.col("id") + MATE_SUFFIX, primary="record").unique("id")
    table = table.join(firsts, "id", "left", maintain_order="left")
    return Sites(header, table.with_columns(texts, primary=pl.coalesce("primary", "record")))


def read_cells(path: Path, header: Header, block: pl.DataFrame, columns: Sequence[int] | None = None) -> pl.DataFrame:
    """A block's cells, record by record: `record`, `column`, GT, and the text of `format` and `values`."""
    count, lists = len(header.samples), block["cells"].str.split("\t")
    if len(ragged := block.filter(lists.list.len().fill_null(0) != count)):
        raise InputError(
            f"{path}, line {len(header.meta) + 2 + ragged['record'][0]}: the record does not have a column for each "
            f"of the {count:,} samples. The file may be truncated. Copy or make it again."
        )
    wanted = np.arange(count) if columns is None else np.array(columns, np.int64)
    rows, wanted = np.repeat(np.arange(len(block)), len(wanted)), np.tile(wanted, len(block))
    values = lists.explode() if columns is None else lists.explode().gather(rows * count + wanted)
    cells = block.select("record", "format")[rows].with_columns(column=wanted, values=values)
    return cells.with_columns(GT=as_genotypes(values.str.split_exact(":", 0).struct[0]))


def as_genotypes(texts: pl.Series) -> pl.Series:
    genotypes = texts.cast(CellGenotype, strict=False)
    if others := texts.filter(genotypes.is_null()).drop_nulls().unique().to_list():
        return texts.replace({text: _plain_genotype(text) for text in others}).cast(CellGenotype)
    return genotypes


def _plain_genotype(text: str) -> str:
    """For a phased or partly unknown genotype."""
    alleles = re.split("[/|]", text)
    copies = sum(allele == "1" for allele in alleles)
    return "1/1" if copies == len(alleles) else "0/1" if copies else "0/0" if set(alleles) == {"0"} else "./."


def with_fields(cells: pl.DataFrame) -> pl.DataFrame:
    """Cells from `read_cells`, with all FIELDS in place of their text."""
    layouts = format_layouts(cells)
    values = (format_text(key, layouts).alias(key) for key in FIELDS if key != "GT")
    table = cells.with_columns(values).with_columns(pl.col("AD", "INH", "RGT").replace(".", None))
    table = table.select("record", "column", *FIELDS).cast(FIELDS, strict=False)
    # Release 0.1 wrote a call without a genotype as ./., and had no GA.
    return table if all(":GA" in layout for layout in layouts) else with_copies_assumed(table)


def info_count(key: str) -> pl.Expr:
    return number(info_text(key)).cast(pl.Int64, strict=False)
