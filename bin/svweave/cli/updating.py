"""The command that makes a new model from an old one."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from svweave.cli import options
from svweave.core.errors import InputError
from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count

if TYPE_CHECKING:
    from collections.abc import Iterable

    import polars as pl

    from svweave.callsets.samples import Inputs
    from svweave.core.calls import Sample
    from svweave.fusion.evidence.model import EvidenceModel
    from svweave.fusion.fusorsv import FusorsvModel
    from svweave.fusion.models import Model
    from svweave.io.sheet import SampleFiles


MAX_WEIGHT = 1_000_000


def update(
    out: Annotated[Path, typer.Option(metavar="NEW", help="The new model. The old one is never changed.")],
    model: Annotated[Path | None, typer.Argument(metavar="[MODEL]", help="Default: the shipped model.")] = None,
    results: Annotated[
        list[Path] | None, typer.Option(metavar="TARGETS.tsv", help="Filled in by the lab. Repeatable.")
    ] = None,
    calls: Annotated[Path | None, typer.Option(metavar="DIR", help="The fused folder that `select` drew from.")] = None,
    sheet: Annotated[
        Path | None,
        typer.Option("--sheet", metavar="SHEET", help="FusorSV: new samples; with --results, those that were fused."),
    ] = None,
    mix: Annotated[Path | None, typer.Option(metavar="MODEL", help="FusorSV: another model to mix in.")] = None,
    weight: Annotated[
        float | None, typer.Option(help="FusorSV: how many times each new sample (default 1) or assay (10) counts.")
    ] = None,
    mask: options.Mask = None,
    confident: options.Confident = None,
    fasta: options.Fasta = None,
    threads: options.Threads = None,
) -> None:
    """Write a new model that has learned from lab results, from new samples, or from another model."""
    if bool(results) != bool(calls):
        raise InputError("--results and --calls go together: the lab's sheet, and the folder that it was drawn from.")
    if bool(mix) == bool(results or sheet):
        raise InputError("Say what to learn from: --results with --calls, or --sheet, or --mix alone.")
    if weight is not None and not 0 < weight <= MAX_WEIGHT:
        raise InputError(f"--weight is {weight:g}. Give a number above 0 and at most {MAX_WEIGHT:,}.")
    workers = worker_count(threads)
    from svweave.callsets.samples import Inputs
    from svweave.fusion.fusorsv import FusorsvModel, updating
    from svweave.fusion.fusorsv.model import combine
    from svweave.fusion.model_file import read_model, read_model_and_checksum, write_model
    from svweave.io.sheet import read_sheet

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
    print(f"Wrote {out}.", file=sys.stderr)


def _fusorsv(model: "Model", path: Path | None) -> "FusorsvModel":
    from svweave.fusion.fusorsv import FusorsvModel

    if not isinstance(model, FusorsvModel):
        raise InputError(
            f"{path or 'The shipped model'}: an evidence model, which cannot be mixed or learn without truth. "
            "Update it with --results, or run `fit` on all the samples."
        )
    return model


def _read_assays(results: list[Path], folder: Path) -> "pl.DataFrame":
    import polars as pl

    from svweave.fusion.folder import read_fused
    from svweave.verify.lab_results import assays_of
    from svweave.verify.targets import read_targets

    targets = pl.concat(map(read_targets, results))
    assays = assays_of(read_fused(folder), targets)
    print(
        f"{len(assays)} of {len(targets)} targets can be learned from; {assays['result'].sum()} are true.",
        file=sys.stderr,
    )
    return assays


def _recalibrate(model: "EvidenceModel", checksum: str, results: list[Path], folder: Path) -> "EvidenceModel":
    import numpy as np

    from svweave.fusion.evidence.recalibration import recalibrate
    from svweave.fusion.folder import read_summaries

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
        print(f"{kind}: PROB 0.5 becomes {even:.2f}; the cutoff was {before.cutoff:.2f}, now {after.cutoff:.2f}.")
    return new


def _load(rows: list["SampleFiles"], inputs: "Inputs", workers: int) -> "Iterable[Sample]":
    from svweave.callsets.samples import load_sample

    loading = in_threads(lambda files: load_sample(files, inputs).sample, rows, workers)
    return progress(loading, "Reading samples", len(rows))


def _with_samples(
    assays: "pl.DataFrame", sheet: Path, rows: list["SampleFiles"], inputs: "Inputs", workers: int
) -> "Iterable[tuple[Sample, pl.DataFrame]]":
    from svweave.core.contig_names import respell

    names = set(assays["sample"])
    if absent := names - {files.name for files in rows}:
        raise InputError(f"{sheet}: has no sample '{min(absent)}', which was assayed. Give the sheet that was fused.")
    samples = _load([files for files in rows if files.name in names], inputs, workers)
    return ((sample, respell(assays.filter(sample=sample.name), sample.contigs)) for sample in samples)
