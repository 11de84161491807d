"""The entry functions of `fit` and `fuse`."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from svweave.callsets.samples import Inputs, load_sample, log_counts
from svweave.core.calls import Sample
from svweave.core.progress import progress, working
from svweave.core.workers import in_threads, worker_count
from svweave.fusion import folder, models
from svweave.fusion.model_file import read_model_and_checksum, write_model
from svweave.io.sheet import SampleFiles, read_sheet, with_truth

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
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """Fuse each sample of the sheet into `outdir`, and return the samples' summaries."""
    rows = read_sheet(sheet)
    inputs = Inputs.read(mask=mask, fasta=fasta)
    stored, checksum = read_model_and_checksum(model)
    identity = {"method": models.method_of(stored), "model": checksum}
    chosen = models.with_cutoffs(stored, min_precision, min_recall)
    with folder.replacing_run(outdir) as (partial, others):

        def fuse_one(files: SampleFiles) -> dict[str, Any]:
            loaded = load_sample(replace(files, truth=None), inputs, models.fields_to_fuse(chosen, files.callers))
            about = identity | {"unknown_callers": models.unknown_callers(loaded.sample, chosen)}
            return folder.write_fused(partial, loaded, models.fuse(loaded.sample, chosen), about, inputs.reference)

        # The largest first, so that no core is left to finish one alone.
        rows.sort(key=lambda files: -sum(path.stat().st_size for path in files.callers.values()))
        summaries = list(progress(in_threads(fuse_one, rows, worker_count(threads)), "Fusing samples", len(rows)))
    summaries.sort(key=lambda summary: summary["sample"])
    for summary in summaries:
        name = summary["sample"]
        log_counts(name, summary["callers"])
        if unknown := ", ".join(summary["unknown_callers"]):
            logger.info("%s: new to the model, and used as generic evidence: %s", name, unknown)
        logger.info("%s: accepted %s", name, ", ".join(f"{n:,} {kind}" for kind, n in summary["accepted"].items()))
    if others:
        logger.info("Moved %d samples of an earlier run to %s.", len(others), outdir / folder.SUPERSEDED)
    return summaries
