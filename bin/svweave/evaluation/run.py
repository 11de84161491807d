"""The jobs `evaluate` and `diagnose`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from svweave.callsets.samples import Inputs, load_sample
from svweave.core.contig_names import respell
from svweave.core.errors import InputError
from svweave.core.matching import fraction_covered
from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count
from svweave.evaluation import accuracy, cross_validation, diagnosis
from svweave.fusion import models
from svweave.fusion.folder import VCF, check_finished, read_candidates
from svweave.fusion.model_file import read_model
from svweave.fusion.profile import Profile, measure_profile
from svweave.io.output import staged_folder, write_table
from svweave.io.sheet import SampleFiles, read_sheet, with_truth

Result = TypeVar("Result")


def run_evaluate(
    sheet: Path,
    outdir: Path,
    fused: Path | None = None,
    model: Path | None = None,
    method: str = "evidence",
    rounds: int = 5,
    test_fraction: float = 0.33,
    hold_out_contigs: bool = False,
    known_sites: bool = False,
    mask: Path | None = None,
    confident: Path | None = None,
    fasta: Path | None = None,
    seed: int = 0,
    threads: int | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
) -> pl.DataFrame:
    """Score a fused folder, or else a model, or else the method on repeated train/test splits."""
    rows, inputs = with_truth(sheet, read_sheet(sheet)), Inputs.read(mask, confident, fasta)
    tuned = partial(models.with_thresholds, min_precision=min_precision, min_recall=min_recall)
    if fused:
        check_finished(fused)
        tallies = _for_each(rows, partial(_score_fused, fused, inputs), threads)
    elif model:
        tallies = _for_each(rows, partial(_score_model, tuned(read_model(model)), inputs), threads)
    else:
        samples = _for_each(
            rows, lambda files: load_sample(files, inputs, models.fields_to_fit(method)).sample, threads
        )
        splits = cross_validation.draw_splits(
            samples, rounds, test_fraction, hold_out_contigs, np.random.default_rng(seed)
        )
        fit = partial(models.fit, method=method, seed=seed, known_sites=known_sites, workers=worker_count(threads))
        tallies = cross_validation.cross_validate(
            progress(splits, "Fitting and scoring", rounds), lambda training: tuned(fit(training))
        )
    scores = accuracy.scores(tallies)
    _write_tables({"evaluation.tsv": scores, "calibration.tsv": accuracy.calibration(tallies)}, outdir)
    return scores


def run_diagnose(
    sheet: Path,
    outdir: Path,
    model: Sequence[Path] = (),
    max_samples: int = 100,
    mask: Path | None = None,
    fasta: Path | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> pl.DataFrame:
    profiles = {str(path): read_model(path).profile for path in model} or {"shipped": read_model(None).profile}
    generator, rows, inputs = np.random.default_rng(seed), read_sheet(sheet), Inputs.read(mask=mask, fasta=fasta)
    rows = [rows[row] for row in sorted(generator.permutation(len(rows))[:max_samples])]

    def measure(files: SampleFiles) -> tuple[str, Profile]:
        return files.name, measure_profile([load_sample(replace(files, truth=None), inputs).sample])

    ranking, by_sample = diagnosis.diagnose(dict(_for_each(rows, measure, threads)), profiles, generator)
    _write_tables({"diagnosis.tsv": ranking, "diagnosis_samples.tsv": by_sample}, outdir)
    return ranking


def _for_each(rows: Sequence[SampleFiles], work: Callable[[SampleFiles], Result], threads: int | None) -> list[Result]:
    return list(progress(in_threads(work, rows, worker_count(threads)), "Reading samples", len(rows)))


def _score_fused(folder: Path, inputs: Inputs, files: SampleFiles) -> accuracy.Tally:
    if not (path := folder / (files.name + VCF)).is_file():
        raise InputError(f"{path}: not there, though the sheet has truth for it. Fuse it, or remove its rows.")
    sample = load_sample(files, inputs).sample
    events = respell(read_candidates(path), sample.contigs)
    if inputs.mask:  # The folder may have been fused without it.
        events = events.filter(fraction_covered(events, respell(inputs.mask.table, sample.contigs)) == 0)
    return accuracy.tally(sample, events)


def _score_model(model: models.Model, inputs: Inputs, files: SampleFiles) -> accuracy.Tally:
    sample = load_sample(files, inputs, models.fields_to_fuse(model, files.callers)).sample
    return cross_validation.score_model(sample, model)


def _write_tables(tables: Mapping[str, pl.DataFrame], outdir: Path) -> None:
    with staged_folder(outdir) as folder:
        for name, table in tables.items():
            write_table(table.with_columns(pl.col(pl.Float64).round(4)), folder / name)
