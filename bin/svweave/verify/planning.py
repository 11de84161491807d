"""Replay the Valection experiment, to show what each strategy and budget would buy."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.contig_names import respell
from svweave.core.errors import InputError
from svweave.core.matching import assessed, is_true
from svweave.verify.accuracy import MEASURES, accuracy, measures
from svweave.verify.candidates import EVENT_NAME, Candidates, Flags, Floats, as_candidates
from svweave.verify.selection import STRATEGIES, check_strategy
from svweave.verify.valection import valection_scores
from svweave.verify.working_model import WorkingModel

BUDGETS = (100, 250, 500, 1_000, 2_500)


def label_events(events: pl.DataFrame, samples: Iterable[Sample]) -> pl.DataFrame:
    """`call` and `true` for the fused events that these samples' truth can judge."""
    labels = [pl.DataFrame(schema={"call": pl.String, "true": pl.Boolean})]
    for sample in samples:
        own = respell(events.filter(sample=sample.name), sample.contigs)
        if sample.truth is not None and len(own):
            labels.append(own.select(EVENT_NAME, true=is_true(own, sample.truth)).filter(assessed(own, sample)))
    return pl.concat(labels)


def replay(
    calls: pl.DataFrame,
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
    candidates = as_candidates(calls)
    population = candidates.where(
        ~np.isnan(candidates.probabilities) if truth is None else candidates.among(truth["call"])
    )
    if not len(population):
        raise InputError(
            "no call has a truth or a probability to replay. Give a truth, or fuse with an evidence model."
        )
    chances = population.probabilities if truth is None else population.among(truth.filter("true")["call"])
    model = WorkingModel(population)
    for replicate in range(replicates):
        rng = np.random.default_rng([seed, replicate])
        labels = rng.random(len(population)) < chances
        yield pl.concat(
            pl.DataFrame(_trial(population, model, labels, name, budget, rng), nan_to_null=True).with_columns(
                caller=pl.Series(population.set_names), strategy=pl.lit(name), budget=pl.lit(budget)
            )
            for name in dict.fromkeys(strategies)
            for budget in sorted({min(budget, len(population)) for budget in budgets})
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
    population: Candidates, model: WorkingModel, labels: Flags, strategy: str, budget: int, rng: np.random.Generator
) -> dict[str, Floats]:
    draw = STRATEGIES[strategy](population, budget, rng)
    rows, results = draw.chosen, labels[draw.chosen]
    found = population.call_sets.T @ labels.astype(float)
    true = measures(population.call_sets.sum(0), found, labels.sum() - found)
    return {
        **{f"true_{name}": values for name, values in zip(MEASURES, true, strict=True)},
        **accuracy(population, model, rows, results, 1 / draw.selection_probabilities[rows]),
        **valection_scores(population, rows, results),
    }
