"""Replay the Valection experiment, to show what each strategy and budget would buy."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.contig_names import respell
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints
from svweave.core.matching import assessed, is_true
from svweave.verify.accuracy import MEASURES, accuracy, measures
from svweave.verify.candidates import CELL, Candidates, Floats, add_counts, with_cells
from svweave.verify.limits import Limits, within
from svweave.verify.selection import STRATEGIES, check_strategy
from svweave.verify.source import Calls, as_source
from svweave.verify.valection import valection_scores
from svweave.verify.working_model import WorkingModel

BUDGETS = (100, 250, 500, 1_000, 2_500)
MAX_TERMS = 80  # Of the regression, which is most of a replay's time. The terms left out touch few calls.


def label_events(calls: Calls, samples: Iterable[Sample]) -> pl.DataFrame:
    """`call` and `true` for the fused events that these samples' truth can judge."""
    source, labels = as_source(calls), [pl.DataFrame(schema={"call": pl.String, "true": pl.Boolean})]
    for sample in samples:
        if sample.truth is not None and sample.name in source.samples:
            own = respell(source.read(sample.name), sample.contigs)
            labels.append(own.select("call", true=is_true(own, sample.truth)).filter(assessed(own, sample)))
    return pl.concat(labels)


def replay(
    calls: Calls,
    truth: pl.DataFrame | None,
    strategies: Sequence[str],
    budgets: Sequence[int],
    replicates: int,
    seed: int,
) -> Iterator[pl.DataFrame]:
    """For each replicate, every call set's estimates beside its true figures, by strategy and budget.

    `truth` has `call` and `true`; calls that it lacks are left out. Without it, each replicate draws a truth from the
    calls' probabilities, and unscored calls are left out.
    """
    for name in strategies:
        check_strategy(name)
    source = as_source(calls)

    def count(_: str, own: pl.DataFrame) -> pl.DataFrame:
        own = with_cells(own.filter(within(own, Limits(designable=source.fused))))
        if truth is None:
            own = own.with_columns(true=pl.col("probability") if source.fused else pl.lit(None, pl.Float64))
        else:
            own = own.join(truth.select("call", "true").unique("call"), "call")
        return own.drop_nulls("true").group_by(CELL).agg(pl.sum("true"), count=pl.len().cast(pl.Int64))

    population = Candidates.of(add_counts(source.map(count)))
    if not population.total:
        raise InputError(
            "no call has a truth or a probability to replay. Give a truth, or fuse with an evidence model."
        )
    model, expected = WorkingModel(population, MAX_TERMS), population.cells["true"].to_numpy()
    for replicate in range(replicates):
        rng = np.random.default_rng([seed, replicate])
        true_counts = rng.binomial(population.counts, expected / population.counts) if truth is None else expected
        yield pl.concat(
            pl.DataFrame(_trial(population, model, true_counts, name, budget, rng), nan_to_null=True).with_columns(
                caller=pl.Series(population.set_names), strategy=pl.lit(name), budget=pl.lit(budget)
            )
            for name in dict.fromkeys(strategies)
            for budget in sorted({min(budget, population.total) for budget in budgets})
        )


def summarize(replicates: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A row for each strategy, budget and call set."""

    def rmse(column: str) -> pl.Expr:
        return (pl.col(column) - pl.col("true_f1")).pow(2).mean().sqrt().alias(f"{column}_rmse")

    def coverage(name: str) -> pl.Expr:
        covered = pl.col(f"true_{name}").is_between(pl.col(f"{name}_low") - 1e-9, pl.col(f"{name}_high") + 1e-9)
        return covered.mean().alias(f"{name}_coverage")

    return (
        pl.concat(replicates)
        .group_by("strategy", "budget", "caller", maintain_order=True)
        .agg(
            pl.col("true_f1").mean(),
            rmse("f1"),
            (pl.col("f1") - pl.col("true_f1")).mean().alias("f1_bias"),
            (pl.col("f1_high") - pl.col("f1_low")).mean().alias("f1_interval_width"),
            *map(coverage, MEASURES),
            rmse("valection_f1"),
            rmse("weighted_f1"),
        )
    )


def _trial(
    population: Candidates, model: WorkingModel, true_counts: Ints, strategy: str, budget: int, rng: np.random.Generator
) -> dict[str, Floats]:
    draw = STRATEGIES[strategy](population, budget, rng)
    rows = population.cell_of(draw.chosen)
    results = draw.chosen - population.firsts[rows] < true_counts[rows]  # A cell's first calls are its true ones.
    found = population.call_sets.T @ true_counts.astype(float)
    true = measures(population.set_sizes, found, true_counts.sum() - found)
    return {
        **{f"true_{name}": values for name, values in zip(MEASURES, true, strict=True)},
        **accuracy(population, model, rows, results, 1 / draw.selection_probabilities[rows]),
        **valection_scores(population, rows, results),
    }
