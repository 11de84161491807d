"""Commands on samples as a cohort."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options

CohortOut = Annotated[Path, typer.Option("--out", metavar="COHORT.vcf.gz")]


class Missing(StrEnum):
    REFERENCE = "reference"
    UNKNOWN = "unknown"


def cohort(
    out: CohortOut,
    vcfs: Annotated[
        list[Path] | None, typer.Argument(metavar="[VCF]...", help="One file a sample, or a folder that `fuse` wrote.")
    ] = None,
    listing: Annotated[Path | None, typer.Option("--list", metavar="FILE", help="More inputs, one a line.")] = None,
    fasta: options.Fasta = None,
    missing: Annotated[Missing, typer.Option(help="A sample with no call at a site: 0/0 or ./.")] = Missing.REFERENCE,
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


COMMANDS = (cohort, cohort_join, liftover, import_fusorsv)
