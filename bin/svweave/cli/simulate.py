"""The command that generates demo and test data."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Kind(StrEnum):
    CALLS = "calls"
    READS = "reads"
    FAMILY = "family"


def simulate(
    kind: Annotated[Kind, typer.Argument(help="Callers' files; FASTQ files; or callers' files and a trio with BAMs.")],
    outdir: Annotated[Path, typer.Option(metavar="DIR", help="For the data, its reference and its sample sheet.")],
) -> None:
    """Generate a small data set with a truth set, to try sv-weave on."""
    from svweave.simulate.run import run_simulate

    run_simulate(kind, outdir)


COMMANDS = (simulate,)
