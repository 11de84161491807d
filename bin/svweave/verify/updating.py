"""The job `update`: a new model from an old one, with lab results, new samples or another model."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from svweave.callsets.samples import Inputs, load_sample
from svweave.core.calls import Sample
from svweave.core.contig_names import respell
from svweave.core.errors import InputError
from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count
from svweave.fusion.evidence.model import EvidenceModel
from svweave.fusion.evidence.recalibration import recalibrate
from svweave.fusion.folder import read_fused, read_summaries
from svweave.fusion.fusorsv import FusorsvModel, updating
from svweave.fusion.fusorsv.model import combine
from svweave.fusion.model_file import read_model, read_model_and_checksum, write_model
from svweave.fusion.models import Model
from svweave.io.sheet import SampleFiles, read_sheet
from svweave.verify.candidates import as_candidates
from svweave.verify.estimation import answers_of
from svweave.verify.selection import locate, place
from svweave.verify.targets import read_rounds

MAX_WEIGHT = 1_000_000

logger = logging.getLogger(__name__)


def run_update(
    out: Path,
    model: Path | None = None,
    results: Sequence[Path] = (),
    calls: Path | None = None,
    sheet: Path | None = None,
    mix: Path | None = None,
    weight: float | None = None,
    mask: Path | None = None,
    confident: Path | None = None,
    fasta: Path | None = None,
    threads: int | None = None,
) -> Model:
    if bool(results) != bool(calls):
        raise InputError("--results and --calls go together: the lab's sheet, and the folder that it was drawn from.")
    if bool(mix) == bool(results or sheet):
        raise InputError("Say what to learn from: --results with --calls, or --sheet, or --mix alone.")
    if weight is not None and not 0 < weight <= MAX_WEIGHT:
        raise InputError(f"--weight is {weight:g}. Give a number above 0 and at most {MAX_WEIGHT:,}.")
    workers = worker_count(threads)
    rows = read_sheet(sheet) if sheet else []
    old, checksum = read_model_and_checksum(model)
    inputs = Inputs.read(mask, confident, fasta)
    new: Model
    if results and calls and not isinstance(old, FusorsvModel):
        if sheet or weight:
            raise InputError(
                "An evidence model is recalibrated from --results and --calls. Leave out --sheet and --weight."
            )
        new = _recalibrate(old, checksum, results, calls)
    elif results and calls:
        if not sheet:
            raise InputError("A FusorSV model learns from the callers' own records. Add --sheet, as given to `fuse`.")
        assayed = _with_samples(_read_assays(results, calls), sheet, rows, inputs, workers)
        new = updating.add_results(_fusorsv(old, model), assayed, weight or updating.ASSAY_WEIGHT)
    elif mix:
        new = combine([_fusorsv(old, model), _fusorsv(read_model(mix), mix)], [1, weight or 1])
    else:
        new = updating.add_samples(_fusorsv(old, model), _load(rows, inputs, workers), weight or 1)
    write_model(new, out)
    logger.info(f"Wrote {out}.")
    return new


def assays_of(events: pl.DataFrame, targets: pl.DataFrame) -> pl.DataFrame:
    """The events whose result is true or false, with that `result`, and a `weight` that averages 1.

    The weight undoes the unequal chances of being chosen. Translocations are left out, since no model scores them.
    """
    candidates = as_candidates(events)
    answers = answers_of(targets.with_columns(row=locate(candidates, targets)).sort("row", "selection_probability"))
    assays = candidates.table[answers["row"]]
    if len(moved := answers.filter(_moved(answers, assays))):
        raise InputError(
            f"{place(moved)}the call '{moved['call'][0]}' lies elsewhere in the fused calls than in this row. "
            "Give the folder that `select` drew from."
        )
    inverse = 1 / answers["selection_probability"]
    assays = assays.with_columns(answers["result"], weight=inverse.fill_null(inverse.median() or 1))
    if not len(assays := assays.filter(pl.col("type") != "TRA")):
        raise InputError(f"{place(answers)}only translocations have results, and no model scores those. Verify others.")
    return assays.with_columns(pl.col("weight") / pl.col("weight").mean())


def _moved(answers: pl.DataFrame, assays: pl.DataFrame) -> pl.Series:
    """Fusing again renumbers the calls. Both breakpoints must differ, as a spreadsheet may have spoilt one cell."""
    return ((answers["start"] != assays["start"]) & (answers["end"] != assays["end"])).fill_null(False)


def _fusorsv(model: Model, path: Path | None) -> FusorsvModel:
    if not isinstance(model, FusorsvModel):
        raise InputError(
            f"{path or 'The shipped model'}: an evidence model, which cannot be mixed or learn without truth. "
            "Update it with --results, or run `fit` on all the samples."
        )
    return model


def _read_assays(results: Sequence[Path], folder: Path) -> pl.DataFrame:
    targets = read_rounds(results)
    assays = assays_of(read_fused(folder), targets)
    logger.info(f"{len(assays)} of {len(targets)} targets can be learned from; {assays['result'].sum()} are true.")
    return assays


def _recalibrate(model: EvidenceModel, checksum: str, results: Sequence[Path], folder: Path) -> EvidenceModel:
    for summary in read_summaries(folder):
        if summary.get("model") != checksum:
            raise InputError(
                f"{folder}: sample '{summary.get('sample')}' was fused with another model, so its results say nothing "
                "of this one's probabilities. Update the model that `fuse` was given, with the results of all rounds."
            )
    new = recalibrate(model, _read_assays(results, folder))
    for kind, part in new.types.items():
        before, after = model.types[kind].calibration, part.calibration
        even = np.interp(0.5, before.probabilities, after.probabilities)
        logger.info(
            f"{kind}: PROB 0.5 becomes {even:.2f}; the threshold was {before.cutoff:.2f}, now {after.cutoff:.2f}."
        )
    return new


def _load(rows: list[SampleFiles], inputs: Inputs, workers: int) -> Iterable[Sample]:
    loading = in_threads(lambda files: load_sample(files, inputs).sample, rows, workers)
    return progress(loading, "Reading samples", len(rows))


def _with_samples(
    assays: pl.DataFrame, sheet: Path, rows: list[SampleFiles], inputs: Inputs, workers: int
) -> Iterable[tuple[Sample, pl.DataFrame]]:
    names = set(assays["sample"])
    if absent := names - {files.name for files in rows}:
        raise InputError(f"{sheet}: has no sample '{min(absent)}', which was assayed. Give the sheet that was fused.")
    samples = _load([files for files in rows if files.name in names], inputs, workers)
    return ((sample, respell(assays.filter(sample=sample.name), sample.contigs)) for sample in samples)
