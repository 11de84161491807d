"""The job `update`: a new model from an old one, with lab results, new samples or another model."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain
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
from svweave.fusion.fusorsv import FusorsvModel, updating
from svweave.fusion.fusorsv.model import combine
from svweave.fusion.model_file import read_model, read_model_and_checksum, write_model
from svweave.fusion.models import Model
from svweave.io.sheet import SampleFiles, read_sheet
from svweave.verify.estimation import answers_of
from svweave.verify.source import SITE_COLUMNS, Calls, Source, as_source, not_found, place, rows_by_place, samples_of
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
    if calls and not results:
        raise InputError("--calls only says what the lab's results are about. Add --results, or leave it out.")
    if bool(mix) == bool(results or sheet):
        raise InputError("Say what to learn from: --results, or --sheet, or --mix alone.")
    if weight is not None and not 0 < weight <= MAX_WEIGHT:
        raise InputError(f"--weight is {weight:g}. Give a number above 0 and at most {MAX_WEIGHT:,}.")
    workers = worker_count(threads)
    rows = read_sheet(sheet) if sheet else []
    old, checksum = read_model_and_checksum(model)
    inputs = Inputs.read(mask, confident, fasta)
    new: Model
    if results and not isinstance(old, FusorsvModel):
        if sheet or weight:
            raise InputError("An evidence model is recalibrated from --results. Leave out --sheet and --weight.")
        new = _recalibrate(old, _read_assays(results, calls, checksum))
    elif results:
        if not sheet:
            raise InputError("A FusorSV model learns from the callers' own records. Add --sheet, as given to `fuse`.")
        assayed = _with_samples(_read_assays(results, calls, None), sheet, rows, inputs, workers)
        new = updating.add_results(_fusorsv(old, model), assayed, weight or updating.ASSAY_WEIGHT)
    elif mix:
        new = combine([_fusorsv(old, model), _fusorsv(read_model(mix), mix)], [1, weight or 1])
    else:
        new = updating.add_samples(_fusorsv(old, model), _load(rows, inputs, workers), weight or 1)
    write_model(new, out)
    logger.info(f"Wrote {out}.")
    return new


def assays_of(calls: Calls | None, targets: pl.DataFrame) -> pl.DataFrame:
    """The events whose result is true or false, with that `result`, and a `weight` that averages 1.

    They are as `calls` has them, or without it as the list describes them. The weight undoes the unequal chances of
    being chosen. Translocations are left out, since no model scores them.
    """
    targets = _as_listed(targets) if calls is None else _as_fused(as_source(calls), targets)
    answers = answers_of(targets.sort("row", "selection_probability"))
    inverse = 1 / answers["selection_probability"]
    assays = answers.select("call", *SITE_COLUMNS, "result", weight=inverse.fill_null(inverse.median() or 1))
    if not len(assays := assays.filter(pl.col("type") != "TRA")):
        raise InputError(f"{place(answers)}only translocations have results, and no model scores those. Verify others.")
    return assays.with_columns(pl.col("weight") / pl.col("weight").mean())


def _as_listed(targets: pl.DataFrame) -> pl.DataFrame:
    unsized = pl.col("size").is_null() & (pl.col("end") > pl.col("start"))
    spoilt = pl.any_horizontal(
        pl.col("chrom", "start", "end", "type").is_null(), unsized, pl.col("probability").is_nan()
    )
    if len(broken := targets.filter(spoilt, pl.col("result").is_not_null())):
        raise InputError(f"{place(broken)}cannot read this call's place, type, size or probability. Add --calls.")
    return targets.with_columns(samples_of(targets), row=pl.struct("call", "start", "end").rank("dense"))


def _as_fused(source: Source, targets: pl.DataFrame) -> pl.DataFrame:
    if not source.fused:
        raise InputError("A model learns from fused calls. Give --calls a folder that `fuse` wrote.")
    targets = targets.with_columns(samples_of(targets))

    def find(name: str, calls: pl.DataFrame) -> pl.DataFrame:
        rows = rows_by_place(calls, own := targets.filter(sample=name))
        return own.with_columns(
            *calls.select(pl.col(SITE_COLUMNS).gather(rows)), row=calls["call"].gather(rows)
        ).drop_nulls("row")

    if not (found := [own for own in source.map(find, set(targets["sample"])) if len(own)]):
        raise not_found(targets, len(targets))
    return pl.concat(found)


def _fusorsv(model: Model, path: Path | None) -> FusorsvModel:
    if not isinstance(model, FusorsvModel):
        raise InputError(
            f"{path or 'The shipped model'}: an evidence model, which cannot be mixed or learn without truth. "
            "Update it with --results, or run `fit` on all the samples."
        )
    return model


def _read_assays(results: Sequence[Path], folder: Path | None, checksum: str | None) -> pl.DataFrame:
    """Given a model's `checksum`, the probabilities must be that model's: the folder's, or else the list's own."""
    targets, source = read_rounds(results), as_source(folder) if folder else None
    if checksum and source:
        sources = chain([source], map(as_source, source.replaced))
        samples = set(samples_of(targets))
        source = next(
            (one for one in sources if {one.models[name] for name in samples & set(one.models)} == {checksum}), None
        )
    if checksum and not source and set(targets["model"]) != {checksum}:
        raise InputError(
            f"{folder or results[0]}: these calls were fused with another model, or do not say which, so their "
            "results say nothing of this one's probabilities. Fuse the samples with it, and give that as --calls."
        )
    assays = assays_of(source, targets)
    logger.info(f"{len(assays)} of {len(targets)} targets can be learned from; {assays['result'].sum()} are true.")
    return assays


def _recalibrate(model: EvidenceModel, assays: pl.DataFrame) -> EvidenceModel:
    new = recalibrate(model, assays)
    for kind, part in new.types.items():
        before, after = model.types[kind].calibration, part.calibration
        even = np.interp(0.5, before.probabilities, after.probabilities)
        logger.info(
            f"{kind}: PROB 0.5 becomes {even:.2f}; the threshold was {before.threshold:.2f}, now {after.threshold:.2f}."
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
