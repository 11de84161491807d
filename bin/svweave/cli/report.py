"""The report command."""

from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options


def report(
    fused: Annotated[Path, typer.Argument(metavar="FUSED_DIR", help="The folder that `fuse` wrote.")],
    out: Annotated[Path, typer.Option(metavar="REPORT.html")],
    cohort: Annotated[Path | None, typer.Option(metavar="VCF", help="From `cohort`.")] = None,
    qc: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="The pipeline's *.qc.json, or their folder. Repeatable.")
    ] = None,
    evaluation: Annotated[Path | None, typer.Option(metavar="DIR", help="From `evaluate`.")] = None,
    diagnosis: Annotated[Path | None, typer.Option(metavar="DIR", help="From `diagnose`.")] = None,
    targets: Annotated[Path | None, typer.Option(metavar="TSV", help="From `select`, filled in or not.")] = None,
    estimates: Annotated[Path | None, typer.Option(metavar="TSV", help="From `estimate`.")] = None,
    launch: Annotated[
        Path | None, typer.Option("--run", metavar="JSON", help="The pipeline's parameters and versions.")
    ] = None,
    multiqc: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write MultiQC custom content here.")] = None,
    threads: options.Threads = None,
) -> None:
    """Write one HTML page on what a run found, and whether to trust it."""
    from svweave.report.run import run_report

    run_report(fused, out, cohort, qc or (), evaluation, diagnosis, targets, estimates, launch, multiqc, threads)


COMMANDS = (report,)
