"""The job `report`."""

from collections.abc import Sequence
from pathlib import Path

from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count
from svweave.fusion.folder import fused_vcfs
from svweave.io.guard import protect
from svweave.io.output import staged
from svweave.report import contents
from svweave.report.contents import Launch, Run, Tally, beside, named_file, read_table
from svweave.report.multiqc import write_multiqc
from svweave.report.page import render
from svweave.verify.targets import read_targets


def run_report(
    fused: Path,
    out: Path,
    cohort: Path | None = None,
    qc: Sequence[Path] = (),
    evaluation: Path | None = None,
    diagnosis: Path | None = None,
    targets: Path | None = None,
    estimates: Path | None = None,
    launch: Path | None = None,
    multiqc: Path | None = None,
    threads: int | None = None,
) -> Run:
    vcfs = fused_vcfs(fused)
    evaluation, diagnosis = named_file(evaluation, "evaluation.tsv"), named_file(diagnosis, "diagnosis.tsv")
    protect(filter(None, [evaluation, diagnosis]))
    run = Run(
        summaries=contents.read_summaries(vcfs),
        launch=contents.read_json(launch, Launch) if launch else Launch(),
        qc=contents.read_qc(qc),
        evaluation=read_table(evaluation, contents.EVALUATION),
        calibration=read_table(beside(evaluation, "calibration.tsv"), contents.CALIBRATION),
        diagnosis=read_table(diagnosis, contents.DIAGNOSIS),
        sample_diagnosis=read_table(beside(diagnosis, "diagnosis_samples.tsv"), contents.SAMPLE_DIAGNOSIS),
        targets=read_targets(targets) if targets else None,
        estimates=read_table(estimates, contents.ESTIMATES),
        cohort=contents.read_cohort(cohort) if cohort else None,
        tally=Tally.pool(progress(in_threads(Tally.of, vcfs, worker_count(threads)), "Reading samples", len(vcfs))),
    )
    with staged(out) as partial:
        partial.write_text(render(run), encoding="utf-8")
        if multiqc:
            write_multiqc(run, multiqc)
    return run
