"""Commands on samples as a cohort."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options

CohortOut = Annotated[Path, typer.Option("--out", metavar="COHORT.vcf.gz")]
Listing = Annotated[Path | None, typer.Option("--list", metavar="FILE", help="More inputs, one a line.")]
Ped = Annotated[Path | None, typer.Option(metavar="FILE", help="A pedigree: gives sexes, inheritance and DENOVO.")]
SexSheet = Annotated[Path | None, typer.Option(metavar="FILE", help="A table with the columns sample and sex.")]


class Missing(StrEnum):
    REFERENCE = "reference"
    UNKNOWN = "unknown"


def cohort(
    out: CohortOut,
    vcfs: Annotated[
        list[Path] | None, typer.Argument(metavar="[VCF]...", help="One file a sample, or a folder that `fuse` wrote.")
    ] = None,
    listing: Listing = None,
    fasta: options.Fasta = None,
    ped: Ped = None,
    sheet: SexSheet = None,
    par: Annotated[
        Path | None, typer.Option(metavar="BED", help="Pseudoautosomal regions. Known for GRCh37, GRCh38 and T2T.")
    ] = None,
    previous: Annotated[
        Path | None, typer.Option(metavar="VCF", help="Sites keep this cohort's IDs. Default: the one now at --out.")
    ] = None,
    missing: Annotated[
        Missing, typer.Option(help="A sample with no candidate at a site: 0/0 or ./.")
    ] = Missing.REFERENCE,
    min_overlap: Annotated[
        float, typer.Option(min=0.1, max=0.99, help="Reciprocal overlap with the site; for insertions, size ratio.")
    ] = 0.7,
    max_distance: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="BP", help="From the site, for insertions and translocations.")
    ] = 200,
    part: Annotated[str | None, typer.Option(metavar="I/N", help="Write only part I of N of the contigs.")] = None,
    trace: Annotated[Path | None, typer.Option(metavar="TRACE.tsv", help="List what became of each record.")] = None,
    threads: options.Threads = None,
) -> None:
    """Merge samples' PASS calls into one genotyped VCF."""
    from svweave.cohort.run import run_cohort

    run_cohort(
        vcfs or [],
        out,
        listing=listing,
        fasta=fasta,
        ped=ped,
        sheet=sheet,
        par=par,
        previous=previous,
        missing=missing,
        min_overlap=min_overlap,
        max_distance=max_distance,
        part=part,
        trace=trace,
        threads=threads,
    )


def cohort_join(
    parts: Annotated[list[Path], typer.Argument(metavar="PART...", help="From `cohort --part`, in any order.")],
    out: CohortOut,
) -> None:
    """Join the parts of a cohort that was spread over tasks."""
    from svweave.cohort.run import run_cohort_join

    run_cohort_join(parts, out)


def add_genotypes(
    cohort: Annotated[Path, typer.Argument(metavar="COHORT.vcf.gz")],
    out: Annotated[Path, typer.Option(metavar="OUT.vcf.gz")],
    vcfs: Annotated[
        list[Path] | None, typer.Argument(metavar="[VCF]...", help="From `genotype --catalog COHORT`, or their folder.")
    ] = None,
    listing: Listing = None,
    ped: Ped = None,
    sheet: SexSheet = None,
    threads: options.Threads = None,
) -> None:
    """Put genotypes from samples' reads into a cohort VCF. A new sample gets a new column."""
    from svweave.cohort.run import run_add_genotypes

    run_add_genotypes(cohort, vcfs or [], out, listing=listing, ped=ped, sheet=sheet, threads=threads)


def annotate(
    cohort: Annotated[Path, typer.Argument(metavar="COHORT", help="From `cohort`, or any sorted VCF of SVs.")],
    out: Annotated[Path | None, typer.Option(metavar="OUT.vcf.gz")] = None,
    genes: Annotated[Path | None, typer.Option(metavar="GFF_OR_GTF", help="Gives GENES and GENE_EFFECTS.")] = None,
    frequencies: Annotated[
        Path | None, typer.Option(metavar="SITES.vcf", help="A population's SVs, such as gnomAD-SV. Gives POP_AF.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="TABLE.tsv", help="Also write a spreadsheet table; CSV if named .csv.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Add the genes that each variant hits and its population frequency, or write the cohort as a table."""
    from svweave.cohort.annotation import run_annotate

    run_annotate(cohort, out, genes=genes, frequencies=frequencies, table=table, threads=threads)


def liftover(
    vcf: Annotated[Path, typer.Argument(metavar="COHORT.vcf.gz", help="From `cohort`, or one sample from `fuse`.")],
    chain: Annotated[Path, typer.Option(metavar="FILE", help="A UCSC chain from the VCF's build to the new one.")],
    fasta: Annotated[Path, typer.Option("--fasta", metavar="FASTA", help="The new reference.")],
    out: Annotated[Path, typer.Option(metavar="OUT.vcf.gz", help="What cannot move goes to OUT.unlifted.vcf.gz.")],
) -> None:
    """Move a cohort VCF to another genome build."""
    from svweave.cohort.run import run_liftover

    run_liftover(vcf, chain, fasta, out)


def import_fusorsv(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Holds <sample>_S<id>.vcf files, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="SHEET.csv")],
) -> None:
    """Write a sample sheet for a FusorSV input folder."""
    from svweave.io.fusorsv_folder import run_import_fusorsv

    run_import_fusorsv(folder, out)


COMMANDS = (cohort, cohort_join, add_genotypes, annotate, liftover, import_fusorsv)
