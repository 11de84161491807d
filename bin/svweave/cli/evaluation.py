"""Commands that judge models."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from svweave.cli import options
from svweave.cli.fusion import Method
from svweave.cli.updating import update
from svweave.core.errors import InputError
from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count

if TYPE_CHECKING:
    import polars as pl

    from svweave.callsets.samples import Inputs
    from svweave.evaluation.accuracy import Tally
    from svweave.io.sheet import SampleFiles

Outdir = Annotated[Path, typer.Option(metavar="DIR")]


def evaluate(
    context: typer.Context,
    sheet: options.Sheet,
    outdir: Outdir,
    fused: Annotated[Path | None, typer.Option(metavar="DIR", help="Score this output of `fuse`.")] = None,
    model: Annotated[Path | None, typer.Option("--model", metavar="MODEL", help="Score this model.")] = None,
    method: Annotated[Method, typer.Option(help="With neither, fit this on repeated splits.")] = Method.EVIDENCE,
    rounds: Annotated[int, typer.Option(min=1, help="How many splits.")] = 5,
    test_share: Annotated[float, typer.Option(min=0.01, max=0.99, help="The share of samples held out.")] = 0.33,
    hold_out_contigs: Annotated[
        bool, typer.Option("--hold-out-contigs", help="Also test on other contigs than were trained on.")
    ] = False,
    known_sites: Annotated[bool, typer.Option("--known-sites", help="As for `fit`.")] = False,
    mask: options.Mask = None,
    confident: options.Confident = None,
    fasta: options.Fasta = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Score each caller and the fusion against truth, into DIR/evaluation.tsv and DIR/calibration.tsv."""
    _check_one_mode(context)
    workers = worker_count(threads)
    import numpy as np
    import polars as pl

    from svweave.callsets.samples import Inputs, load_sample
    from svweave.evaluation import accuracy as evaluation
    from svweave.evaluation import cross_validation
    from svweave.fusion import models
    from svweave.io.sheet import read_sheet, with_truth

    rows = with_truth(sheet, read_sheet(sheet))
    inputs = Inputs.read(mask, confident, fasta)
    if fused:
        tallies = _score_folder(rows, inputs, fused, workers)
    elif model:
        tallies = _score_model(rows, inputs, model, workers)
    else:
        loading = in_threads(
            lambda files: load_sample(files, inputs, models.fields_to_fit(method)).sample, rows, workers
        )
        samples = list(progress(loading, "Reading samples", len(rows)))
        splits = cross_validation.draw_splits(
            samples, rounds, test_share, hold_out_contigs, np.random.default_rng(seed)
        )
        tallies = cross_validation.cross_validate(
            progress(splits, "Fitting and scoring", rounds),
            lambda training: models.fit(training, method, seed=seed, known_sites=known_sites, workers=workers),
        )
    scores = evaluation.scores(tallies)
    _write_tables({"evaluation.tsv": scores, "calibration.tsv": evaluation.calibration(tallies)}, outdir)
    totals = scores.filter((pl.col("calls") > 0) | (pl.col("kind") == "fusion"), size_bin="all")
    _print_table(totals.select("type", "name", "calls", "precision", "recall", "f1", "jaccard"))


def diagnose(
    sheet: options.Sheet,
    outdir: Outdir,
    model: Annotated[
        list[Path] | None, typer.Option("--model", metavar="MODEL", help="Repeatable. Default: the shipped model.")
    ] = None,
    max_samples: Annotated[int, typer.Option(min=1, help="From a longer sheet, draw this many.")] = 100,
    mask: options.Mask = None,
    fasta: options.Fasta = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Rank models by how near their training data is to the sheet's, into DIR/diagnosis.tsv."""
    workers = worker_count(threads)
    from dataclasses import replace

    import numpy as np

    from svweave.callsets.samples import Inputs, load_sample
    from svweave.evaluation import diagnosis
    from svweave.fusion.model_file import read_model
    from svweave.fusion.profile import Profile, measure_profile
    from svweave.io.sheet import read_sheet

    profiles = {str(path): read_model(path).profile for path in model or ()} or {"shipped": read_model(None).profile}
    generator = np.random.default_rng(seed)
    rows = read_sheet(sheet)
    rows = [rows[row] for row in sorted(generator.permutation(len(rows))[:max_samples])]
    inputs = Inputs.read(mask=mask, fasta=fasta)

    def measure(files: "SampleFiles") -> tuple[str, Profile]:
        return files.name, measure_profile([load_sample(replace(files, truth=None), inputs).sample])

    samples = dict(progress(in_threads(measure, rows, workers), "Reading samples", len(rows)))
    ranking, by_sample = diagnosis.diagnose(samples, profiles, generator)
    _write_tables({"diagnosis.tsv": ranking, "diagnosis_samples.tsv": by_sample}, outdir)
    for rank, name, verdict, reason in ranking.select("rank", "model", "verdict", "reason").rows():
        print(f"{rank}. {name}: {verdict}. {reason}")


def _check_one_mode(context: typer.Context) -> None:
    names = ("fused", "model", "method", "rounds", "test_share", "hold_out_contigs", "known_sites")
    sources = {name: context.get_parameter_source(name) for name in names}
    given = [f"--{name.replace('_', '-')}" for name, source in sources.items() if source and source.name != "DEFAULT"]
    if len(given) > 1 and given[0] in ("--fused", "--model"):
        raise InputError(f"{given[0]} scores what is already there, so {given[1]} would do nothing. Give one of them.")


def _score_folder(rows: list["SampleFiles"], inputs: "Inputs", folder: Path, workers: int) -> list["Tally"]:
    from svweave.callsets.samples import load_sample
    from svweave.core.contig_names import respell
    from svweave.core.matching import fraction_covered
    from svweave.evaluation.accuracy import tally
    from svweave.fusion.folder import VCF, check_finished, read_candidates

    check_finished(folder)

    def score(files: "SampleFiles") -> "Tally":
        if not (path := folder / (files.name + VCF)).is_file():
            raise InputError(f"{path}: not there, though the sheet has truth for it. Fuse it, or remove its rows.")
        sample = load_sample(files, inputs).sample
        events = respell(read_candidates(path), sample.contigs)
        if inputs.mask:  # The folder may have been fused without it.
            events = events.filter(fraction_covered(events, respell(inputs.mask.table, sample.contigs)) == 0)
        return tally(sample, events)

    return list(progress(in_threads(score, rows, workers), "Scoring samples", len(rows)))


def _score_model(rows: list["SampleFiles"], inputs: "Inputs", path: Path, workers: int) -> list["Tally"]:
    from svweave.callsets.samples import load_sample
    from svweave.evaluation.cross_validation import score_model
    from svweave.fusion.model_file import read_model
    from svweave.fusion.models import fields_to_fuse

    model = read_model(path)

    def score(files: "SampleFiles") -> "Tally":
        return score_model(load_sample(files, inputs, fields_to_fuse(model, files.callers)).sample, model)

    return list(progress(in_threads(score, rows, workers), "Scoring samples", len(rows)))


def _write_tables(tables: Mapping[str, "pl.DataFrame"], outdir: Path) -> None:
    import polars as pl

    from svweave.io.output import staged_folder, write_table

    with staged_folder(outdir) as folder:
        for name, table in tables.items():
            write_table(table.with_columns(pl.col(pl.Float64).round(4)), folder / name)


def _print_table(table: "pl.DataFrame") -> None:
    import polars as pl

    with pl.Config(
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_rows=-1,
        float_precision=3,
    ):
        print(table)


COMMANDS = (evaluate, diagnose, update)
