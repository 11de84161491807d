"""The job `report`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count
from svweave.fusion.folder import VCF, fused_vcfs
from svweave.io.guard import protect
from svweave.io.output import open_output
from svweave.report import contents, plots
from svweave.report.contents import Launch, Run, Tally, beside, named_file, read_table
from svweave.report.multiqc import write_multiqc
from svweave.report.page import render
from svweave.report.read_evidence import Panel
from svweave.report.variants import MAX_VARIANTS, add_records, cohort_variants, fused_variants, ranked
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
    sheet: Path | None = None,
    reads: Path | None = None,
    max_variants: int = MAX_VARIANTS,
    max_plots: int = plots.MAX_PLOTS,
) -> Run:
    vcfs, workers, bams = fused_vcfs(fused), worker_count(threads), plots.read_bam_sheet(sheet) if sheet else {}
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
        tally=Tally.pool(progress(in_threads(Tally.of, vcfs, workers), "Reading samples", len(vcfs))),
    )
    by_sample = {path.name.removesuffix(VCF): path for path in vcfs}
    if cohort and run.cohort:
        variants = cohort_variants(cohort, ranked(run.cohort.sites), max_variants)
    else:
        variants = fused_variants(by_sample, max_variants, workers)
    add_records(variants, by_sample, workers)
    panels = plots.read_panels(plots.choose_plots(variants.listed, bams, max_plots), bams, workers)
    protect(
        extracts := sorted(path for path in reads.iterdir() if path.name.endswith(plots.READS_SUFFIX)) if reads else []
    )
    panels += [panel for path in extracts for panel in contents.read_json(path, list[Panel])]
    run = replace(run, variants=variants, plots=plots.draw_plots(variants.listed, panels, max_plots))
    with open_output(out) as handle:
        handle.write(render(run).encode())
        if multiqc:
            write_multiqc(run, multiqc)
    return run
