"""Genotype a table of variants from a sample's reads."""

import logging
import math
import os
from pathlib import Path

import joblib
import numpy as np
import polars as pl

from svweave.core.calls import VARIANT_COLUMNS, Genotype
from svweave.core.contig_names import agree_on_contigs, respell
from svweave.core.contigs import is_sex_chromosome
from svweave.core.errors import InputError
from svweave.core.ploidy import UNKNOWN_SEX, Ploidy
from svweave.core.progress import progress
from svweave.io.reference import Reference
from svweave.reads.alleles import Allele, Evidence
from svweave.reads.batches import genotype_batch, in_batches
from svweave.reads.library import Library, estimate_library
from svweave.reads.regions import ReadFiles

logger = logging.getLogger(__name__)

GENOTYPE_COLUMNS = pl.Schema(
    {
        "genotype": Genotype,  # Null when the reads cannot say.
        "gq": pl.Int64(),
        "qual": pl.Float64(),  # The Phred-scaled probability that the sample is no carrier.
        "pl": pl.List(pl.Int64()),  # With no prior. Two values where the sample is haploid.
        # ln P(reads | carrier) / P(reads | no carrier): below 0 the reads contradict, and at 0 they cannot say.
        "log_odds": pl.Float64(),
        "ref_reads": pl.Int64(),
        "alt_reads": pl.Int64(),
        "depth": pl.Int64(),  # Of coverage, around the breakpoints.
        "depth_ratio": pl.Float64(),  # Inside a deletion or duplication of 300 bp or more, over that of its flanks.
        "copy_number": pl.Int64(),
    }
)
GENOTYPE_NAMES = {1: ("0", "1"), 2: ("0/0", "0/1", "1/1")}
PHRED = 10 / math.log(10)
MAX_GQ, MAX_PHRED = 99, 999
MIN_BATCHES_PER_WORKER = 2
MAX_READ_BP = 600


def genotype_variants(
    bam: Path,
    reference: Reference,
    variants: pl.DataFrame,
    sex: str = UNKNOWN_SEX,
    *,
    pars: pl.DataFrame | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """GENOTYPE_COLUMNS for each row of VARIANT_COLUMNS. Each is judged alone, and its breakpoints may be imprecise."""
    alleles = variants.with_columns(exact=False, frequency=None, carriers=None)
    return genotype_alleles(bam, reference, alleles, sex, pars=pars, threads=threads, compete=False)


def genotype_alleles(
    bam: Path,
    reference: Reference,
    table: pl.DataFrame,
    sex: str,
    *,
    pars: pl.DataFrame | None,
    threads: int | None,
    compete: bool,
) -> pl.DataFrame:
    """As `genotype_variants`, for rows that also have `exact`, `frequency` and `carriers`. Untyped rows are skipped."""
    files = read_files(bam, reference)
    contigs = _shared_contigs(files, reference)
    variant = [name for name in VARIANT_COLUMNS if name != "genotype"]
    # Rows of one variant, such as the two breakends of a deletion, share a result and must not compete for its reads.
    table = respell(table.with_row_index("row"), contigs).with_columns(original=pl.col("row").first().over(variant))
    ploidy = Ploidy.of(reference.contigs, pars).copies(table.fill_null(0), sex)
    testable = table.with_columns(ploidy=ploidy).filter(
        pl.col("type").is_not_null(),
        pl.col("ploidy") > 0,
        pl.col("end") <= pl.col("chrom").replace_strict(contigs, default=-1, return_dtype=pl.Int64),
        pl.col("mate_chrom").is_null() | pl.col("mate_chrom").is_in(list(contigs)),
    )
    distinct = testable.filter(pl.col("row") == pl.col("original"))
    columns = ["row", *variant, "exact", "ploidy", "frequency", "carriers"]
    alleles = [Allele(*row) for row in distinct.select(columns).iter_rows()]
    found: dict[int, Evidence] = {}
    if library := _library(files, alleles):
        batches = list(in_batches(alleles))
        workers = max(min(threads or joblib.cpu_count(), len(batches) // MIN_BATCHES_PER_WORKER), 1)
        tasks = (joblib.delayed(genotype_batch)(files, library, batch, compete) for batch in batches)
        for results in progress(joblib.Parallel(workers, return_as="generator")(tasks), "Genotyping", len(batches)):
            found |= results
    return pl.DataFrame([_row(found.get(row)) for row in table["original"]], GENOTYPE_COLUMNS, orient="row")


def read_files(bam: Path, reference: Reference) -> ReadFiles:
    with reference.open() as fasta:
        return ReadFiles(bam, os.fsdecode(fasta.filename))


def _shared_contigs(files: ReadFiles, reference: Reference) -> dict[str, int]:
    """The lengths of the contigs that the alignments and the reference both have."""
    bam = files.alignments
    with files.open() as regions:
        if not regions.file.has_index():
            raise InputError(f"{bam}: no index is beside it. Sort it if need be, and run `samtools index`.")
        aligned = dict(zip(regions.file.references, regions.file.lengths, strict=True))
    agree_on_contigs([(reference.path, reference.contigs), (bam, {**aligned})], ())
    if not (shared := {name: length for name, length in aligned.items() if name in reference.contigs}):
        raise InputError(
            f"{bam}: none of its contigs is named so in {reference.path}. Give the FASTA that it was aligned to."
        )
    return shared


def _library(files: ReadFiles, alleles: list[Allele]) -> Library | None:
    usual = [allele for allele in alleles if not is_sex_chromosome(allele.chrom)] or alleles
    if not usual:
        return None
    ploidy = max(allele.ploidy for allele in usual)
    sites = sorted({(allele.chrom, allele.start, allele.end) for allele in usual if allele.ploidy == ploidy})
    with files.open() as regions:
        library = estimate_library(regions, sites, ploidy)
    if library is None:
        logger.warning(f"{files.alignments} has no reads near any of the sites.")
    elif library.read_length > MAX_READ_BP:
        raise InputError(f"{files.alignments}: the reads average {library.read_length:,} bp. Give short reads.")
    return library


def _row(evidence: Evidence | None) -> tuple[object, ...]:
    if evidence is None:
        return None, None, None, None, 0.0, 0, 0, 0, None, None
    fit, posterior, ratio = evidence.log_likelihoods.tolist(), evidence.posterior.tolist(), evidence.depth_ratio
    ploidy = len(fit) - 1
    copy_number = None if ratio is None else round(ratio * ploidy)
    measures = evidence.ref_reads, evidence.alt_reads, round(evidence.depth), ratio, copy_number
    if not evidence.is_informative:
        return None, None, None, None, 0.0, *measures
    return (
        GENOTYPE_NAMES[ploidy][evidence.copies],
        min(round(_phred(1 - posterior[evidence.copies])), MAX_GQ),
        round(_phred(posterior[0]), 1),
        [min(round(PHRED * (max(fit) - value)), MAX_PHRED) for value in fit],
        float(np.logaddexp.reduce(fit[1:])) - math.log(ploidy) - fit[0],
        *measures,
    )


def _phred(probability: float) -> float:
    return abs(PHRED * math.log(max(probability, math.exp(-MAX_PHRED / PHRED))))
