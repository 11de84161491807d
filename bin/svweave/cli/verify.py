"""Commands that go to the lab and back."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from svweave.cli.options import Confident, Seed, Threads
from svweave.core.errors import InputError
from svweave.core.progress import progress
from svweave.core.workers import worker_count

if TYPE_CHECKING:
    import polars as pl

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
) -> None:
    """Choose which calls to verify, so that every caller's accuracy can be estimated."""
    from svweave.verify import selection
    from svweave.verify.limits import Limits
    from svweave.verify.targets import write_targets
    from svweave.verify.valection_text import write_call_names

    selection.check_strategy(strategy)
    limits = Limits(
        types=tuple(sorted({name.strip().upper() for names in types or () for name in names.split(",")})),
        min_size_bp=min_size,
        max_size_bp=max_size,
        samples=tuple(sorted(set(samples or ()))),
        known=str(known.absolute()) if known else None,
    )
    earlier = _read_rounds(exclude) if exclude else None
    targets = selection.select(_read_input(source), budget, strategy, seed, limits, _read_known(known, source), earlier)
    if plain:
        write_call_names(targets["call"], out)
    else:
        write_targets(targets, out)
    shortfall = f", all there are for a budget of {budget}" if len(targets) < budget else ""
    print(f"{out}: {len(targets)} targets{shortfall}.", file=sys.stderr)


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
    threads = worker_count(threads)
    import polars as pl

    from svweave.io.output import write_table
    from svweave.io.reference import Reference
    from svweave.verify.assays import ASSAY_COLUMNS, design_assays, order_sheet
    from svweave.verify.genome import BWA_SUFFIXES, IndexedGenome, SnpFile, has_bwa_index
    from svweave.verify.targets import read_targets

    targets = read_targets(sheet, required=("call", "chrom", "start", "end", "type"))
    reference = Reference(fasta)
    if bwa_index and not has_bwa_index(bwa_index):
        raise InputError(f"{bwa_index}: no BWA index. Give the path that its {', '.join(BWA_SUFFIXES)} files share.")
    prefix = bwa_index or (fasta if has_bwa_index(fasta) else None)
    if not prefix:
        print(f"{fasta} has no BWA index. Building one for this run, an hour for a human genome.", file=sys.stderr)
    genome = IndexedGenome(reference, prefix, SnpFile(snps, reference) if snps else None, threads)
    designs = progress(design_assays(targets, genome), "Designing", len(targets))
    assays = pl.concat([pl.DataFrame(schema=ASSAY_COLUMNS), *designs])
    if order:
        write_table(order_sheet(assays), order, separator=",")
    write_table(assays, out)
    print(
        f"{out}: assays for {len(targets) - assays['assay'].null_count()} of {len(targets)} targets.", file=sys.stderr
    )


def estimate(
    sheets: Annotated[list[Path], typer.Argument(metavar="TARGETS.tsv...", help="Filled in; one file for each round.")],
    source: Annotated[Path, typer.Option("--calls", metavar="INPUT", help="The input that `select` drew from.")],
    out: Annotated[Path, typer.Option(metavar="ESTIMATES.tsv", help="A row for each caller, and for the fusion.")],
    known: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The known set that `select` was given, if it has moved.")
    ] = None,
) -> None:
    """Estimate precision, recall within the union and F1, with 95% intervals, from the lab's results."""
    from svweave.verify import estimation
    from svweave.verify.limits import Limits

    targets = _read_rounds(sheets)
    recorded = {Limits.decode(text).known for text in targets["limits"].drop_nulls().unique()} - {None}
    if known and not recorded:
        raise InputError(f"{sheets[0]}: its limits column names no known set. Restore it, or leave out --known.")
    if recorded and not known and not (known := Path(min(map(str, recorded)))).exists():
        raise InputError(
            f"{sheets[0]}: drawn from calls absent from {known}, which is not there. Give it with --known."
        )
    estimates = estimation.estimate(_read_input(source), targets, _read_known(known, source))
    _write_figures(estimates.table, out)
    print(*estimates.notes, sep="\n", file=sys.stderr)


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
    """Replay selection and estimation on calls with truth or probabilities, to choose a budget."""
    from svweave.verify import planning
    from svweave.verify.plan_plot import check_plot_name, write_plan_plot
    from svweave.verify.selection import STRATEGIES

    if plot:
        check_plot_name(plot)
    if confident and not (truth and source.is_dir()):
        raise InputError(f"{confident}: --confident applies to the --truth of fused calls. Leave it out.")
    calls = _read_input(source)
    labels = _read_truth(truth, confident, calls, source) if truth else None
    trials = planning.replay(
        calls, labels, strategies or list(STRATEGIES), budgets or planning.BUDGETS, replicates, seed
    )
    summary = planning.summarize(progress(trials, "Replaying", replicates))
    if plot:
        write_plan_plot(summary, plot)
    _write_figures(summary, out)


def _read_input(source: Path) -> "pl.DataFrame":
    if source.is_dir():
        from svweave.fusion.folder import read_fused

        return read_fused(source)
    from svweave.verify.valection_text import read_caller_calls

    return read_caller_calls(source)


def _read_known(path: Path | None, source: Path) -> "pl.DataFrame | None":
    from svweave.verify.valection_text import read_call_names

    if path is None or not source.is_dir():
        return read_call_names(path) if path else None
    from svweave.callsets.call_files import read_calls
    from svweave.callsets.records import read_records

    variants = read_calls([read_records(path, sites_only=True)])
    return variants.filter(variants["passed"] & variants["dropped"].is_null())


def _read_truth(path: Path, confident: Path | None, calls: "pl.DataFrame", source: Path) -> "pl.DataFrame":
    from svweave.callsets.samples import Inputs, load_samples
    from svweave.verify.planning import label_events
    from svweave.verify.valection_text import read_call_names

    if source.is_dir():
        labels = label_events(calls, load_samples(path, Inputs.read(confident=confident)))
    else:
        labels = calls.select("call", true=calls["call"].is_in(read_call_names(path)["call"].implode()))
    if not labels["true"].any():
        raise InputError(f"{path}: none of the calls in {source} is true by it. Give the truth of those calls.")
    return labels


def _read_rounds(paths: Sequence[Path]) -> "pl.DataFrame":
    import polars as pl

    from svweave.verify.targets import read_targets

    return pl.concat(map(read_targets, paths))


def _write_figures(table: "pl.DataFrame", path: Path) -> None:
    import polars as pl

    from svweave.io.output import write_table

    write_table(table.with_columns(pl.col(pl.Float64).round(6)), path)


COMMANDS = (select, primers, estimate, plan)
