"""Commands that show the results."""

from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options

Cohort = Annotated[Path | None, typer.Option(metavar="VCF", help="From `cohort`, `add-genotypes` or `annotate`.")]
BamSheet = Annotated[Path | None, typer.Option("--sheet", metavar="SHEET", help="Columns sample and bam: the reads.")]
MaxPlots = Annotated[int, typer.Option(min=0, help="Draw the reads of this many variants.")]


def report(
    fused: Annotated[Path, typer.Argument(metavar="FUSED_DIR", help="The folder that `fuse` wrote.")],
    out: Annotated[Path, typer.Option(metavar="REPORT.html")],
    cohort: Cohort = None,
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
    sheet: BamSheet = None,
    reads: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The pipeline's *.reads.json, for the plots.")
    ] = None,
    max_variants: Annotated[int, typer.Option(min=0, help="List this many variants.")] = 5_000,
    max_plots: MaxPlots = 50,
    threads: options.Threads = None,
) -> None:
    """Write one HTML page on what a run found, and whether to trust it."""
    from svweave.report.run import run_report

    inputs = cohort, qc or (), evaluation, diagnosis, targets, estimates, launch
    run_report(fused, out, *inputs, multiqc, threads, sheet, reads, max_variants, max_plots)


def plot(
    variant: Annotated[str, typer.Argument(metavar="VARIANT", help="An ID in --cohort, or chrom:POS-END.")],
    out: Annotated[Path, typer.Option(metavar="PLOT.png", help="PNG, SVG or PDF.")],
    cohort: Cohort = None,
    sheet: BamSheet = None,
    bams: Annotated[list[Path] | None, typer.Option("--bam", help="Indexed BAM or CRAM. Repeatable.")] = None,
    samples: Annotated[
        list[str] | None, typer.Option("--sample", help="Drawn with its parents. Repeatable. Default: a carrier.")
    ] = None,
) -> None:
    """Draw the depth, split reads and read pairs at one variant, for a sample and its parents."""
    from svweave.report.plots import run_plot

    run_plot(variant, out, cohort, sheet, bams or (), samples or ())


COMMANDS = (report, plot)
