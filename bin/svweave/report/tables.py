"""The figures that the page, its findings and MultiQC share."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svweave.core.calls import TYPES
from svweave.report.contents import Run

# A sample's count of one type is unusual when it is this far from the median, both in deviations and as a fraction.
OUTLIER_DEVIATIONS, OUTLIER_FRACTION, MIN_SAMPLES_FOR_OUTLIERS = 5, 0.25, 5
MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class CallerTotals:
    name: str
    samples: int
    read: int
    kept: int
    dropped: list[tuple[str, int]]  # Commonest reason first.


def caller_totals(run: Run) -> list[CallerTotals]:
    totals = []
    for name in run.callers:
        own = [summary.callers[name] for summary in run.summaries if name in summary.callers]
        dropped = sum((Counter(counts.dropped) for counts in own), Counter())
        read, kept = sum(counts.read for counts in own), sum(counts.kept for counts in own)
        totals.append(CallerTotals(name, len(own), read, kept, dropped.most_common()))
    return totals


def sample_table(run: Run) -> pl.DataFrame:
    """The tally's samples, with the model's `expected_precision`, and the first type with an `unusual` count."""
    return run.tally.samples.with_columns(
        expected_precision=(pl.col("expected_true") / pl.col("with_probability")).fill_nan(None),
        unusual=pl.coalesce(pl.when(_is_outlier(pl.col(kind))).then(pl.lit(kind)) for kind in TYPES),
    )


def _is_outlier(count: pl.Expr) -> pl.Expr:
    away = (count - count.median()).abs()
    # Counts vary by their square root even when samples are alike.
    deviation = pl.max_horizontal(MAD_TO_DEVIATION * away.median(), (count.median() + 1).sqrt())
    limit = pl.max_horizontal(OUTLIER_DEVIATIONS * deviation, OUTLIER_FRACTION * count.median())
    return (away > limit) & (pl.len() >= MIN_SAMPLES_FOR_OUTLIERS)


def caller_groups(run: Run) -> pl.DataFrame:
    """For each set of `callers`, its `accepted` and `rejected` candidates; most accepted first."""
    calls, accepted = pl.col("calls"), pl.col("accepted")
    return (
        run.tally.caller_sets.group_by("callers")
        .agg(accepted=calls.filter(accepted).sum(), rejected=calls.filter(~accepted).sum())
        .sort(-accepted, -pl.col("rejected"), pl.col("callers").list.join(","))
    )


def similarity(run: Run) -> NDArray[np.float64]:
    """For each two of `run.callers`: candidates that both passed, over those that either did. NaN with none."""
    sets = run.tally.caller_sets
    passed = np.array([sets["pass_callers"].list.contains(name).to_numpy() for name in run.callers], dtype=float)
    both = (passed * sets["calls"].to_numpy()) @ passed.T
    with np.errstate(invalid="ignore"):
        return both / (both.diagonal()[:, None] + both.diagonal() - both)


def overall_scores(evaluation: pl.DataFrame) -> pl.DataFrame:
    """The rows over all sizes, for the types that the truth has."""
    return evaluation.filter(pl.col("size_bin") == "all", pl.col("truth") > 0)
