"""Commands that score, diagnose and update models."""

from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options
from svweave.cli.fusion import Method
from svweave.core.errors import InputError

Outdir = Annotated[Path, typer.Option(metavar="DIR")]


def evaluate(
    context: typer.Context,
    sheet: options.Sheet,
    outdir: Outdir,
    fused: Annotated[Path | None, typer.Option(metavar="DIR", help="Score this output of `fuse`.")] = None,
    model: Annotated[Path | None, typer.Option("--model", metavar="MODEL", help="Score this model.")] = None,
    method: Annotated[Method, typer.Option(help="With neither, fit this on repeated splits.")] = Method.EVIDENCE,
    rounds: Annotated[int, typer.Option(min=1, help="How many splits.")] = 5,
    test_share: Annotated[float, typer.Option(min=0.01, max=0.99, help="The fraction of samples held out.")] = 0.33,
    hold_out_contigs: Annotated[
        bool, typer.Option("--hold-out-contigs", help="Also test on other contigs than were trained on.")
    ] = False,
    known_sites: Annotated[bool, typer.Option("--known-sites", help="As for `fit`.")] = False,
    min_precision: Annotated[float | None, typer.Option(min=0, max=1, help="As for `fuse`.")] = None,
    min_recall: Annotated[float | None, typer.Option(min=0, max=1, help="As for `fuse`.")] = None,
    mask: options.Mask = None,
    confident: options.Confident = None,
    fasta: options.Fasta = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Score each caller and the fusion against truth, into DIR/evaluation.tsv and DIR/calibration.tsv."""
    _check_one_mode(context)
    import polars as pl

    from svweave.evaluation.run import run_evaluate

    splits = method, rounds, test_share, hold_out_contigs, known_sites
    scores = run_evaluate(
        sheet, outdir, fused, model, *splits, mask, confident, fasta, seed, threads, min_precision, min_recall
    )
    totals = scores.filter((pl.col("calls") > 0) | (pl.col("kind") == "fusion"), size_bin="all")
    with pl.Config(
        tbl_formatting="NOTHING",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_rows=-1,
        float_precision=3,
    ):
        print(totals.select("type", "name", "calls", "precision", "recall", "f1", "jaccard"))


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
    from svweave.evaluation.run import run_diagnose

    ranking = run_diagnose(sheet, outdir, model or (), max_samples, mask, fasta, seed, threads)
    for rank, name, verdict, reason in ranking.select("rank", "model", "verdict", "reason").rows():
        print(f"{rank}. {name}: {verdict}. {reason}")


def update(
    out: Annotated[Path, typer.Option(metavar="NEW", help="The new model. The old one is never changed.")],
    model: Annotated[Path | None, typer.Argument(metavar="[MODEL]", help="Default: the shipped model.")] = None,
    results: Annotated[
        list[Path] | None, typer.Option(metavar="TARGETS.tsv", help="Filled in by the lab. Repeatable.")
    ] = None,
    calls: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The calls as MODEL fused them, if not as drawn.")
    ] = None,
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
    """Update a model with lab results, new samples or another model, and write it to a new file."""
    from svweave.verify.updating import run_update

    run_update(out, model, results or (), calls, sheet, mix, weight, mask, confident, fasta, threads)


def _check_one_mode(context: typer.Context) -> None:
    names: tuple[str, ...] = ("fused", "model", "method", "rounds", "test_share", "hold_out_contigs", "known_sites")
    names += () if context.params["model"] else ("min_precision", "min_recall")
    sources = {name: context.get_parameter_source(name) for name in names}
    given = [f"--{name.replace('_', '-')}" for name, source in sources.items() if source and source.name != "DEFAULT"]
    if len(given) > 1 and given[0] in ("--fused", "--model"):
        raise InputError(f"{given[0]} scores what is already there, so {given[1]} would do nothing. Give one of them.")


COMMANDS = (evaluate, diagnose, update)
