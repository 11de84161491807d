"""Commands that choose calls for the lab, design their assays and use the results."""

from pathlib import Path
from typing import Annotated

import typer

from svweave.cli.options import Confident, Seed, Threads

INPUT_HELP = "A folder written by `fuse`, or Valection's text: caller<TAB>call on each line."
STRATEGY_HELP = (
    "stratified, or Valection's random, equal-per-caller, equal-per-overlap, increasing-with-overlap, "
    "decreasing-with-overlap or directed."
)
Input = Annotated[Path, typer.Argument(metavar="INPUT", help=INPUT_HELP)]


def select(
    source: Input,
    budget: Annotated[int, typer.Option(min=1, help="How many calls to verify.")],
    out: Annotated[Path, typer.Option(metavar="TARGETS.tsv", help="The list whose `result` column the lab fills in.")],
    strategy: Annotated[str, typer.Option(metavar="NAME", help=STRATEGY_HELP)] = "stratified",
    seed: Seed = 0,
    types: Annotated[list[str] | None, typer.Option("--type", help="Only this type, such as DEL. Repeatable.")] = None,
    min_size: Annotated[int | None, typer.Option(min=0, metavar="BP", help="Only calls at least this long.")] = None,
    max_size: Annotated[int | None, typer.Option(min=0, metavar="BP", help="Only calls at most this long.")] = None,
    samples: Annotated[list[str] | None, typer.Option("--sample", help="Only this sample. Repeatable.")] = None,
    known: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only calls absent from this VCF; for text, a list of calls.")
    ] = None,
    exclude: Annotated[
        list[Path] | None, typer.Option(metavar="TARGETS.tsv", help="An earlier round, not to draw again. Repeatable.")
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Write only the calls, one a line, as Valection does.")
    ] = False,
    all_calls: Annotated[
        bool, typer.Option("--all-calls", help="Also draw translocations, and calls that `primers` cannot design for.")
    ] = False,
) -> None:
    """Choose which calls to verify, so that every caller's accuracy can be estimated."""
    from svweave.verify.run import run_select

    run_select(
        source,
        budget,
        out,
        strategy,
        seed,
        types or (),
        min_size,
        max_size,
        samples or (),
        known,
        exclude or (),
        plain,
        all_calls,
    )


def primers(
    sheet: Annotated[Path, typer.Argument(metavar="TARGETS.tsv", help="From `select` on fused calls.")],
    fasta: Annotated[Path, typer.Option("--fasta", metavar="FASTA", help="The reference that the calls were made on.")],
    out: Annotated[Path, typer.Option(metavar="ASSAYS.tsv", help="Each reaction with its products, or why none.")],
    order: Annotated[Path | None, typer.Option(metavar="ORDER.csv", help="Each oligo once, for a supplier.")] = None,
    snps: Annotated[Path | None, typer.Option(metavar="VCF", help="Keep oligos off these small variants.")] = None,
    bwa_index: Annotated[
        Path | None, typer.Option(metavar="PREFIX", help="From `bwa index`. Default: the FASTA's, or a temporary one.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Design PCR for deletions, insertions and inversions, and ddPCR for duplications, unique in the genome."""
    from svweave.verify.run import run_primers

    run_primers(sheet, fasta, out, order, snps, bwa_index, threads)


def estimate(
    sheets: Annotated[list[Path], typer.Argument(metavar="TARGETS.tsv...", help="Filled in; one file for each round.")],
    out: Annotated[Path, typer.Option(metavar="ESTIMATES.tsv", help="A row for each caller, and for the fusion.")],
    source: Annotated[
        Path | None,
        typer.Option("--calls", metavar="INPUT", help="What `select` drew from. Most lists do not need it."),
    ] = None,
    known: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The known set that `select` was given, if it has moved.")
    ] = None,
) -> None:
    """Estimate precision, recall within the union and F1, with 95% intervals, from the lab's results."""
    from svweave.verify.run import run_estimate

    run_estimate(sheets, source, out, known)


def plan(
    source: Input,
    out: Annotated[Path, typer.Option(metavar="PLAN.tsv", help="Errors for each strategy, budget and caller.")],
    plot: Annotated[
        Path | None, typer.Option(metavar="PLAN.png", help="Error against budget: PNG, SVG or PDF.")
    ] = None,
    truth: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A sample sheet with truth rows; for text, the true calls. Default: simulate from the probabilities.",
        ),
    ] = None,
    confident: Confident = None,
    budgets: Annotated[
        list[int] | None, typer.Option("--budget", min=1, help="Repeatable. Default: 100, 250, 500, 1000 and 2500.")
    ] = None,
    strategies: Annotated[list[str] | None, typer.Option("--strategy", help="Repeatable. Default: all seven.")] = None,
    replicates: Annotated[int, typer.Option(min=1, help="Draws for each strategy and budget.")] = 10,
    seed: Seed = 0,
) -> None:
    """Simulate selection and estimation, to show the error that each budget and strategy would give."""
    from svweave.verify.run import run_plan

    run_plan(source, out, plot, truth, confident, budgets or (), strategies or (), replicates, seed)


COMMANDS = (select, primers, estimate, plan)
