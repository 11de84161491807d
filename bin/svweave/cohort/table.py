"""The cohort as tables: its sites, its carriers, and one sheet of both for a spreadsheet."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

import polars as pl

from svweave.callsets.fields import info_text, number
from svweave.cohort.cells import called_alleles, variant_alleles
from svweave.cohort.reader import Sites, info_count, read_cells, read_header, read_sites, record_blocks, with_fields
from svweave.cohort.similar import PLACE
from svweave.fusion.fused_vcf import decode_names
from svweave.io.output import inert

LISTS = ("callers", "denovo", "genes", "gene_effects")
MAX_CELL_CHARACTERS = 32_000  # Excel breaks the row at a longer cell.
# Release 0.1 wrote a call without a genotype as ./. with further fields.
MAY_CARRY = (variant_alleles() > 0) | pl.col("values").str.starts_with("./.:")


def site_table(path: Path) -> pl.DataFrame:
    """A row for each site: `record`, `id`, PLACE, counts, annotation and LISTS. A translocation has one."""
    return describe_sites(read_sites(path).table)


def describe_sites(sites: pl.DataFrame) -> pl.DataFrame:
    sites = sites.filter(pl.col("record") == pl.col("primary"))
    lists = {name: decode_names(sites.select(info_text(name.upper())).to_series()) for name in LISTS}
    return sites.select(
        "record",
        "id",
        *PLACE,
        *(info_count(name.upper()).alias(name) for name in ("carriers", "ac", "an")),
        *(number(info_text(name.upper())).alias(name) for name in ("af", "pop_af")),
        pop_id=decode_names(sites.select(info_text("POP_ID")).to_series()).list.first(),
        **lists,
    )


def carrier_tables(path: Path, records: Collection[int] | None = None) -> Iterator[pl.DataFrame]:
    """A row for each carrier of each site, or of those with these `record` numbers, a few sites at a time."""
    header = read_header(path)
    wanted = pl.Series(site_table(path)["record"] if records is None else list(records), dtype=pl.Int64).implode()
    for block in record_blocks(path):
        if len(block := block.filter(pl.col("record").is_in(wanted))):
            cells = _carriers(read_cells(path, header, block))
            yield cells.select(
                "record",
                sample=pl.Series(header.samples).gather(cells["column"]),
                genotype=pl.col("GT").cast(pl.String),
                n_callers="NC",
                probability="PR",
                inheritance="INH",
                read_genotype=pl.col("RGT").cast(pl.String),
                read_quality="RGQ",
            )


def _carriers(cells: pl.DataFrame) -> pl.DataFrame:
    return with_fields(cells.filter(MAY_CARRY)).filter(variant_alleles() > 0)


def write_spreadsheet(file: IO[bytes], separator: str, path: Path, sites: Sites) -> None:
    """Genotypes are written as numbers of copies, since a spreadsheet takes 1/1 for a date."""
    header, described = sites.header, describe_sites(sites.table)
    effects = described.select("record", "genes", "gene_effects").explode("genes", "gene_effects", empty_as_null=False)
    effects = effects.group_by("record").agg(gene_effects=pl.format("{}:{}", "genes", "gene_effects"))
    described = described.drop("gene_effects").join(effects, "record", "left", maintain_order="left")
    lists = {name: _as_cell(pl.col(name)) for name in ("genes", "gene_effects", "denovo", "callers")}
    described = described.rename({"start": "pos"}).with_columns(**lists)
    titles = [
        *("id", "chrom", "pos", *PLACE[2:], "carriers", "ac", "an", "af", "pop_af", "pop_id"),
        *("genes", "gene_effects", "denovo", "probability", "callers"),
        *(f"inheritance:{header.samples[column]}" for column in header.families["column"]),
        *(f"copies:{name}" for name in header.samples),
    ]
    file.write(pl.DataFrame(schema=titles).write_csv(separator=separator, include_bom=True).encode())
    for block in record_blocks(path):
        rows = described.join(block.select("record"), "record", maintain_order="left")
        block = block.join(rows.select("record"), "record", maintain_order="left")
        if len(rows):
            rows = (
                _with_samples(rows, read_cells(path, header, block), sites)
                if header.samples
                else rows.with_columns(probability=None)
            )
            file.write(inert(rows.select(titles)).write_csv(separator=separator, include_header=False).encode())


def _as_cell(names: pl.Expr) -> pl.Expr:
    text = names.list.join(", ").replace("", None)
    cut = text.str.head(MAX_CELL_CHARACTERS).str.replace(r"[^,]*$", " and more: see the VCF")
    return pl.when(text.str.len_chars() > MAX_CELL_CHARACTERS).then(cut).otherwise(text)


def _with_samples(rows: pl.DataFrame, cells: pl.DataFrame, sites: Sites) -> pl.DataFrame:
    names, carriers = sites.header.samples, _carriers(cells)
    carriers = carriers.with_columns(row=rows["record"].search_sorted(carriers["record"]).cast(pl.Int64))
    copies = cells.select(pl.when(called_alleles() > 0).then(variant_alleles())).to_series()
    copies = copies.scatter(
        carriers["row"] * len(names) + carriers["column"], carriers.select(variant_alleles()).to_series()
    )
    columns = [copies.gather_every(len(names), column).alias(f"copies:{name}") for column, name in enumerate(names)]
    by_child = carriers.drop_nulls("INH").partition_by("column", as_dict=True)
    for column in sites.header.families["column"]:
        own, empty = by_child.get((column,), carriers.clear()), pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        columns.append(empty.scatter(own["row"], own["INH"]).alias(f"inheritance:{names[column]}"))
    highest = carriers.group_by("record").agg(probability=pl.max("PR"))
    return rows.join(highest, "record", "left", maintain_order="left").hstack(columns)
