"""The entry functions of `fit`, `fuse` and `trace`."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from svweave.callsets.samples import Inputs, Loaded, load_sample, log_counts
from svweave.core.calls import Sample
from svweave.core.errors import InputError
from svweave.core.progress import progress, working
from svweave.core.workers import in_threads, worker_count
from svweave.fusion import folder, models
from svweave.fusion.accumulation import adding_samples
from svweave.fusion.catalog import without_catalog
from svweave.fusion.model_file import read_model_and_checksum, write_model
from svweave.fusion.short_files import short_files
from svweave.fusion.table import Fusion
from svweave.io.output import inert, open_output
from svweave.io.sheet import SampleFiles, read_sheet, with_truth
from svweave.io.vcf_writer import as_lines

logger = logging.getLogger(__name__)


def run_fit(
    sheet: Path,
    out: Path,
    *,
    method: str = "evidence",
    known_sites: bool = False,
    portable: bool = False,
    weights: Mapping[str, float] | None = None,
    mask: Path | None = None,
    confident: Path | None = None,
    fasta: Path | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> models.Model:
    """Train a fusion model from the sheet's samples that have a truth set."""
    rows, workers = with_truth(sheet, read_sheet(sheet)), worker_count(threads)
    inputs = Inputs.read(mask, confident, fasta)

    def samples() -> Iterator[Sample]:
        loading = in_threads(lambda files: load_sample(files, inputs, models.fields_to_fit(method)), rows, workers)
        for loaded in progress(loading, "Reading samples", len(rows)):
            log_counts(loaded.sample.name, loaded.counts)
            yield loaded.sample

    # FusorSV learns as it reads, one sample at a time. The evidence model trains once it has them all.
    loaded = list(samples()) if method == "evidence" else samples()
    with working("Training"):
        model = models.fit(
            loaded, method, seed=seed, known_sites=known_sites, portable=portable, weights=weights, workers=workers
        )
    write_model(model, out)
    return model


def run_fuse(
    sheet: Path,
    outdir: Path,
    *,
    model: Path | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    mask: Path | None = None,
    fasta: Path | None = None,
    par: Path | None = None,
    all_candidates: bool = False,
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """Fuse each sample of the sheet into `outdir`, and return the samples' summaries."""
    rows, inputs = read_sheet(sheet), Inputs.read(mask=mask, fasta=fasta, par=par)
    check_alignments(rows, inputs)
    stored, checksum = read_model_and_checksum(model)
    chosen = models.with_thresholds(stored, min_precision, min_recall)
    settings: dict[str, Any] = {
        "model": checksum,
        "min_precision": min_precision,
        "min_recall": min_recall,
        "mask": inputs.mask and _digest(inputs.mask.table.rows()),
        "reference": inputs.reference and _digest(inputs.reference.contigs.items()),
        "par": None if inputs.pars is None else _digest(inputs.pars.rows()),
    }
    with adding_samples(outdir, {files.name for files in rows}, settings) as partial:

        def fuse_and_write(files: SampleFiles) -> dict[str, Any]:
            loaded, fusion = fuse_sample(files, chosen, inputs, threads)
            about = {"method": models.method_of(stored), **settings, "reads": bool(files.bam)}
            about["unknown_callers"] = models.unknown_callers(loaded.sample, chosen)
            about["missing_fields"] = models.missing_fields(loaded.sample, chosen)
            about["unlike_training"] = models.unlike_training(without_catalog(loaded.sample), chosen)
            return folder.write_sample(partial, loaded, fusion, about, inputs.reference, all_candidates)

        # The largest first, so that no core is left to finish one alone.
        rows.sort(key=lambda files: -sum(path.stat().st_size for path in files.callers.values()))
        # A sample with reads keeps every core busy by itself.
        workers = 1 if any(files.bam for files in rows) else worker_count(threads)
        summaries = list(progress(in_threads(fuse_and_write, rows, workers), "Fusing samples", len(rows)))
    summaries.sort(key=lambda summary: summary["sample"])
    for summary in summaries:
        _log_summary(summary)
    _warn_of_missing_fields(summaries)
    for warning in short_files(folder.read_summaries(outdir), {files.name for files in rows}):
        logger.warning("%s", warning)
    return summaries


def fuse_sample(
    files: SampleFiles, model: models.Model, inputs: Inputs, threads: int | None = None
) -> tuple[Loaded, Fusion]:
    loaded = load_sample(replace(files, truth=None), inputs, models.fields_to_fuse(model, files.callers))
    fusion = models.fuse(loaded.sample, model)
    if files.bam and inputs.reference:
        from svweave.fusion.read_evidence import add_read_evidence  # Slow to import, and only for samples with reads.

        fusion = add_read_evidence(fusion, loaded.sample, files.bam, inputs.reference, threads)
    return loaded, fusion


def check_alignments(rows: Iterable[SampleFiles], inputs: Inputs) -> None:
    for files in rows:
        if files.bam and not files.bam.is_file():
            raise InputError(f"{files.bam}: no such BAM or CRAM for sample '{files.name}'. Correct the sheet's path.")
        if files.bam and not inputs.reference:
            raise InputError(
                f"{files.bam}: reads are compared with their reference. Give --fasta, or remove the sheet's bam column."
            )


def run_trace(vcf: Path, out: Path) -> pl.DataFrame:
    """Write what became of each input record of a fused sample."""
    trace = folder.read_trace(vcf).select(folder.FATE_COLUMNS)
    with open_output(out) as handle:
        handle.write(as_lines(inert(trace), header=True))
    return trace


def _digest(rows: Iterable[tuple[object, ...]]) -> str:
    return hashlib.sha256(repr(sorted(rows)).encode()).hexdigest()[:16]


def _log_summary(summary: dict[str, Any]) -> None:
    name = summary["sample"]
    log_counts(name, summary["callers"])
    if unknown := ", ".join(summary["unknown_callers"]):
        logger.info("%s: new to the model, and used as generic evidence: %s", name, unknown)
    if summary["unlike_training"]:
        logger.warning("%s: %s", name, summary["unlike_training"])
    logger.info("%s: accepted %s", name, ", ".join(f"{n:,} {kind}" for kind, n in summary["accepted"].items()))


def _warn_of_missing_fields(summaries: list[dict[str, Any]]) -> None:
    """Once for each caller and set of fields, since a cohort's files usually lack the same ones."""
    samples: dict[tuple[str, str], list[str]] = {}
    for summary in summaries:
        for caller, fields in summary["missing_fields"].items():
            samples.setdefault((caller, ", ".join(fields)), []).append(summary["sample"])
    for (caller, fields), names in samples.items():
        which = names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")
        logger.warning("%s: %s wrote no %s, which the model uses. It was scored without.", which, caller, fields)
