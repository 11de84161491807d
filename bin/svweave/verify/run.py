"""The jobs `select`, `primers`, `estimate` and `plan`. A `source` is a fused folder or Valection's text."""

import logging
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from svweave.callsets.call_files import read_calls
from svweave.callsets.records import read_records
from svweave.callsets.samples import Inputs, load_samples
from svweave.core.errors import InputError
from svweave.core.progress import progress
from svweave.core.workers import worker_count
from svweave.io.guard import protect
from svweave.io.output import write_table
from svweave.io.pictures import check_picture_name
from svweave.io.reference import Reference
from svweave.verify import estimation, planning, selection
from svweave.verify.assays import ASSAY_COLUMNS, design_assays, order_sheet
from svweave.verify.genome import IndexedGenome, SnpFile, find_bwa_index
from svweave.verify.limits import Limits
from svweave.verify.plan_plot import write_plan_plot
from svweave.verify.source import Source, as_source
from svweave.verify.targets import read_rounds, read_targets, write_targets
from svweave.verify.valection_text import read_call_names, write_call_names

logger = logging.getLogger(__name__)


def run_select(
    source: Path,
    budget: int,
    out: Path,
    strategy: str = "stratified",
    seed: int = 0,
    types: Sequence[str] = (),
    min_size: int | None = None,
    max_size: int | None = None,
    samples: Sequence[str] = (),
    known: Path | None = None,
    exclude: Sequence[Path] = (),
    plain: bool = False,
    all_calls: bool = False,
) -> pl.DataFrame:
    selection.check_strategy(strategy)
    kinds = tuple(sorted({name.strip().upper() for names in types for name in names.split(",")}))
    known_name = str(known.absolute()) if known else None
    limits = Limits(kinds, min_size, max_size, tuple(sorted(set(samples))), known_name, designable=not all_calls)
    earlier = read_rounds(exclude) if exclude else None
    targets = selection.select(source, budget, strategy, seed, limits, _read_known(known, source), earlier)
    (write_call_names if plain else write_targets)(targets, out)
    shortfall = f", all there are for a budget of {budget}" if len(targets) < budget else ""
    logger.info(f"{out}: {len(targets)} targets{shortfall}.")
    return targets


def run_primers(
    sheet: Path,
    fasta: Path,
    out: Path,
    order: Path | None = None,
    snps: Path | None = None,
    bwa_index: Path | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    targets, reference = read_targets(sheet, required=("call", "chrom", "start", "end", "type")), Reference(fasta)
    prefix = find_bwa_index(bwa_index, fasta)
    genome = IndexedGenome(reference, prefix, SnpFile(snps, reference) if snps else None, worker_count(threads))
    designs = progress(design_assays(targets, genome), "Designing", len(targets))
    assays = pl.concat([pl.DataFrame(schema=ASSAY_COLUMNS), *designs])
    if order:
        write_table(order_sheet(assays), order, separator=",")
    write_table(assays, out)
    logger.info(f"{out}: assays for {len(targets) - assays['assay'].null_count()} of {len(targets)} targets.")
    return assays


def run_estimate(
    sheets: Sequence[Path], source: Path | None = None, out: Path | None = None, known: Path | None = None
) -> pl.DataFrame:
    targets = read_rounds(sheets)
    recorded = {Limits.decode(text).known for text in targets["limits"].drop_nulls().unique()} - {None}
    if known and not recorded:
        raise InputError(f"{sheets[0]}: its limits column names no known set. Restore it, or leave out --known.")
    if recorded and not known and Path(min(map(str, recorded))).exists():
        protect([known := Path(min(map(str, recorded)))])
    estimates = estimation.estimate(source, targets, _read_known(known, source) if source else None)
    if out:
        write_table(estimates.table.with_columns(pl.col(pl.Float64).round(6)), out)
    logger.info("\n".join(estimates.notes))
    return estimates.table


def run_plan(
    source: Path,
    out: Path,
    plot: Path | None = None,
    truth: Path | None = None,
    confident: Path | None = None,
    budgets: Sequence[int] = (),
    strategies: Sequence[str] = (),
    replicates: int = 10,
    seed: int = 0,
) -> pl.DataFrame:
    if plot:
        check_picture_name(plot)
    if confident and not (truth and source.is_dir()):
        raise InputError(f"{confident}: --confident applies to the --truth of fused calls. Leave it out.")
    calls = as_source(source)
    labels = _read_truth(truth, confident, calls, source) if truth else None
    strategies, budgets = strategies or list(selection.STRATEGIES), budgets or planning.BUDGETS
    trials = planning.replay(calls, labels, strategies, budgets, replicates, seed)
    summary = planning.summarize(progress(trials, "Replaying", replicates))
    if plot:
        write_plan_plot(summary, plot)
    write_table(summary.with_columns(pl.col(pl.Float64).round(6)), out)
    return summary


def _read_known(path: Path | None, source: Path) -> pl.DataFrame | None:
    if path is None or not source.is_dir():
        return read_call_names(path) if path else None
    return read_calls([read_records(path, sites_only=True)]).filter("passed", pl.col("dropped").is_null())


def _read_truth(path: Path, confident: Path | None, calls: Source, source: Path) -> pl.DataFrame:
    if source.is_dir():
        labels = planning.label_events(calls, load_samples(path, Inputs.read(confident=confident)))
    else:
        labels = calls.read("").select("call", true=pl.col("call").is_in(read_call_names(path)["call"].implode()))
    if not labels["true"].any():
        raise InputError(f"{path}: none of the calls in {source} is true by it. Give the truth of those calls.")
    return labels
