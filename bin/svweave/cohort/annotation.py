"""The `annotate` job: genes and population frequencies into a VCF, and the cohort as a spreadsheet table."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from svweave.cohort.frequencies import population_frequencies
from svweave.cohort.genes import gene_hits, read_genes
from svweave.cohort.reader import Sites, read_sites, record_blocks
from svweave.cohort.similar import PLACE
from svweave.cohort.table import describe_sites, write_spreadsheet
from svweave.cohort.vcf import without_keys
from svweave.core.contig_names import Contigs, used_contigs
from svweave.core.errors import InputError
from svweave.core.workers import in_threads, worker_count
from svweave.io.output import open_output, staged
from svweave.io.vcf_writer import as_lines, check_vcf_name, declare, escape, indexed_vcf, info_item

INFO_LINES = {
    key: declare("INFO", key, *rest)
    for key, *rest in (
        ("GENES", ".", "String", "Genes that the variant hits, percent-encoded"),
        (
            "GENE_EFFECTS",
            ".",
            "String",
            "For each of GENES: whole_gene, coding_exon, noncoding_exon or intron, with &breakpoint if cut in two",
        ),
        ("POP_AF", "1", "Float", "Allele frequency of the commonest matching variant in the population"),
        ("POP_ID", "1", "String", "ID of that variant, percent-encoded"),
    )
}

logger = logging.getLogger(__name__)


def run_annotate(
    cohort: Path,
    out: Path | None = None,
    *,
    genes: Path | None = None,
    frequencies: Path | None = None,
    table: Path | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Annotate a sorted VCF of SVs, and write it as a VCF, as a table, or as both. Return its sites."""
    if not out and not table:
        raise InputError("nothing to write. Give --out for a VCF, --table for a spreadsheet, or both.")
    if out:
        check_vcf_name(out)
    sites = read_sites(cohort, any_vcf=True)
    typed = sites.table.filter(pl.col("dropped").is_null()).select("record", *PLACE)
    if untyped := len(sites.table) - len(typed):
        logger.warning(f"{cohort}: {untyped:,} records are no SV of a known type and place, and are not annotated.")
    contigs = dict.fromkeys(used_contigs(typed)) | sites.header.contigs
    jobs = [partial(_gene_values, genes, typed, contigs)] if genes else []
    jobs += [partial(_frequency_values, frequencies, typed, contigs, cohort)] if frequencies else []
    for values in in_threads(lambda job: job(), jobs, worker_count(threads)):
        sites = _with_info(sites, values)
        logger.info(f"{len(values):,} of {len(sites.table):,} records have {values.columns[1]}.")
    with ExitStack() as stack:
        if out:
            _write_vcf(stack.enter_context(staged(out)), cohort, sites)
        if table:
            separator = "," if ".csv" in table.suffixes[-2:] else "\t"
            write_spreadsheet(stack.enter_context(open_output(table)), separator, cohort, sites)
    return describe_sites(sites.table)


def _gene_values(path: Path, sites: pl.DataFrame, contigs: Contigs) -> pl.DataFrame:
    hits = gene_hits(sites, read_genes(path, contigs))
    hits = hits.select("record", GENES=_escaped(hits["name"]), GENE_EFFECTS="effect")
    return hits.group_by("record").agg(pl.all().str.join(","))


def _frequency_values(path: Path, sites: pl.DataFrame, contigs: Contigs, cohort: Path) -> pl.DataFrame:
    found = population_frequencies(path, sites, contigs, cohort)
    ids = _escaped(found["id"].fill_null(".")).replace(".", None)
    return found.select("record", POP_AF=pl.col("af").round_sig_figs(6), POP_ID=ids)


def _escaped(texts: pl.Series) -> pl.Series:
    return texts.replace({text: escape(text) for text in texts.filter(texts.str.contains(r"[^0-9A-Za-z_.-]")).unique()})


def _with_info(sites: Sites, values: pl.DataFrame) -> Sites:
    """Set the INFO keys that name the other columns of `values`, by `record`, in place of earlier values."""
    keys = values.drop("record").columns
    items = (info_item(key, pl.col(key)) for key in keys)
    text = pl.concat_str(without_keys(pl.col("text"), keys), *items, ignore_nulls=True)
    table = sites.table.join(values, "record", "left", maintain_order="left")
    table = table.with_columns(text=text.str.replace(r"\t\.;([^\t]*)$", "\t$1")).drop(keys)
    table = table.with_columns(info=pl.format(";{};", pl.col("text").str.extract(r"([^\t]*)$")))
    declared = tuple(f"##INFO=<ID={key}," for key in keys)
    meta = [*(line for line in sites.header.meta if not line.startswith(declared)), *(INFO_LINES[key] for key in keys)]
    return Sites(replace(sites.header, meta=meta), table)


def _write_vcf(path: Path, cohort: Path, sites: Sites) -> None:
    columns = sites.table["text"].str.split_exact("\t", 1).struct.rename_fields(["chrom", "pos"]).struct.unnest()
    chrom, backwards = pl.col("chrom"), pl.col("pos").cast(pl.Float64, strict=False).diff() < 0
    misplaced = columns.select(pl.when(chrom == chrom.shift()).then(backwards).otherwise(~chrom.is_first_distinct()))
    if len(lines := sites.table["line"].filter(misplaced.to_series())):
        raise InputError(f"{cohort}, line {lines[0]}: the records are not in order. Sort them with `bcftools sort`.")
    with indexed_vcf(path, sites.last_position) as write:
        write(sites.header.text().encode())
        for block in record_blocks(cohort):
            block = block.with_columns(text=sites.table["text"].gather(block["record"]))
            write(as_lines(block.select(pl.concat_str("text", "format", "cells", separator="\t", ignore_nulls=True))))
