"""The pipeline's steps for the report's read plots."""

from pathlib import Path
from typing import Annotated

import typer

from svweave.cli.report import MaxPlots


def plot_list(
    cohort: Annotated[Path, typer.Argument(metavar="COHORT")],
    out: Annotated[Path, typer.Option(metavar="PLOTS.tsv")],
    max_plots: MaxPlots = 50,
    with_reads: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The samples that have reads, one a line. Default: all.")
    ] = None,
) -> None:
    """List the variants and samples whose reads the report will draw."""
    from svweave.report.plots import run_plot_list

    run_plot_list(cohort, out, max_plots, with_reads)


def plot_reads(
    plots: Annotated[Path, typer.Argument(metavar="PLOTS.tsv")],
    bam: Annotated[Path, typer.Argument(metavar="BAM", help="Indexed BAM or CRAM.")],
    sample: Annotated[str, typer.Option(metavar="NAME")],
    out: Annotated[Path, typer.Option(metavar="NAME.reads.json")],
) -> None:
    """Extract what the listed plots need from one sample's reads, for `report --reads`."""
    from svweave.report.plots import run_plot_reads

    run_plot_reads(plots, bam, sample, out)


COMMANDS = (plot_list, plot_reads)
