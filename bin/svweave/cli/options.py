"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Sheet = Annotated[Path, typer.Argument(metavar="SHEET", help="Columns sample, caller and vcf; `truth` is the truth.")]
Mask = Annotated[Path | None, typer.Option(metavar="BED", help="Drop calls, truth included, that touch these regions.")]
Confident = Annotated[Path | None, typer.Option(metavar="BED", help="The truth is complete only in these regions.")]
Fasta = Annotated[Path | None, typer.Option(metavar="FASTA", help="The reference: contig names, order and REF bases.")]
Par = Annotated[
    Path | None, typer.Option(metavar="BED", help="Pseudoautosomal regions. Known for GRCh37, GRCh38 and T2T.")
]
ModelFile = Annotated[
    Path | None, typer.Option("--model", metavar="MODEL", help="From `fit`. Default: the shipped model.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Default: every available core.")]
