"""The command that genotypes known sites from reads."""

from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options


def genotype(
    bam: Annotated[Path, typer.Argument(metavar="BAM", help="One sample's sorted, indexed BAM or CRAM.")],
    fasta: Annotated[Path, typer.Option("--fasta", metavar="FASTA", help="The reference that it was aligned to.")],
    catalog: Annotated[
        Path, typer.Option(metavar="SITES.vcf", help="A phased panel, a file of sites, or a cohort VCF.")
    ],
    out: Annotated[Path, typer.Option(metavar="OUT.vcf.gz", help="Gets a record for each allele of the catalogue.")],
    sample: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the read groups' sample.")] = None,
    sex: Annotated[
        str, typer.Option(metavar="female|male", help="Sets the ploidy of X and Y. Unknown is diploid.")
    ] = "unknown",
    par: Annotated[
        Path | None, typer.Option(metavar="BED", help="Pseudoautosomal regions. Default: the human build's.")
    ] = None,
    threads: options.Threads = None,
) -> None:
    """Genotype a catalogue of known structural variants from a sample's reads."""
    from svweave.reads.run import run_genotype

    run_genotype(bam, fasta, catalog, out, sample=sample, sex=sex, par=par, threads=threads)


COMMANDS = (genotype,)
