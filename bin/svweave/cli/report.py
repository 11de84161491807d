"""The report command."""

from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options
from svweave.core.progress import progress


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
    from svweave.core.workers import in_threads, worker_count

    workers = worker_count(threads)
    from svweave.fusion.folder import fused_vcfs
    from svweave.io.output import staged
    from svweave.report import run
    from svweave.report.multiqc import write_multiqc
    from svweave.report.page import render
    from svweave.verify.targets import read_targets

    vcfs = fused_vcfs(fused)
    evaluation, diagnosis = run.named_file(evaluation, "evaluation.tsv"), run.named_file(diagnosis, "diagnosis.tsv")
    from svweave.io.guard import protect

    protect(filter(None, [*vcfs, evaluation, diagnosis]))
    found = run.Run(
        summaries=run.read_summaries(vcfs),
        launch=run.read_json(launch, run.Launch) if launch else run.Launch(),
        qc=run.read_qc(qc or []),
        evaluation=run.read_table(evaluation, run.EVALUATION),
        calibration=run.read_table(run.beside(evaluation, "calibration.tsv"), run.CALIBRATION),
        diagnosis=run.read_table(diagnosis, run.DIAGNOSIS),
        sample_diagnosis=run.read_table(run.beside(diagnosis, "diagnosis_samples.tsv"), run.SAMPLE_DIAGNOSIS),
        targets=read_targets(targets) if targets else None,
        estimates=run.read_table(estimates, run.ESTIMATES),
        cohort=run.read_cohort(cohort) if cohort else None,
        tally=run.Tally.pool(progress(in_threads(run.Tally.of, vcfs, workers), "Reading samples", len(vcfs))),
    )
    with staged(out) as partial:
        partial.write_text(render(found), encoding="utf-8")
        if multiqc:
            write_multiqc(found, multiqc)


COMMANDS = (report,)
