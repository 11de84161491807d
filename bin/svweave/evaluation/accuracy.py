"""Score each caller's PASS calls and the fusion against truth, by type and size bin."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from svweave.core.calls import SIZED_TYPES, Sample, SvType
from svweave.core.kernels.pieces import cut_pieces
from svweave.core.matching import assessed, match
from svweave.core.partitions import PUBLISHED_BINS, place, split

ALL_SIZES = 0  # The `bin_bp` of a type's total.
PROBABILITY_BINS = 10
KEY = ("kind", "name", "type", "bin_bp")
COUNTS = ("truth", "calls", "matched", "found", "shared_bases", "union_bases")
COUNT_COLUMNS = pl.Schema({"type": SvType} | dict.fromkeys(("bin_bp", *COUNTS), pl.Int64()))


@dataclass(frozen=True)
class Tally:
    """What one sample adds to an evaluation."""

    sample: str
    round: int
    counts: pl.DataFrame  # KEY and COUNTS
    probabilities: pl.DataFrame  # By type and probability bin: calls, expected and true.


def tally(sample: Sample, events: pl.DataFrame, round_number: int = 0) -> Tally:
    """Compare a sample's callers, and the `events` fused from them, with its truth."""
    if sample.truth is None:
        raise ValueError(f"{sample.name} has no truth")
    truth, calls, events = (_assessed(table, sample) for table in (sample.truth, sample.calls.filter("passed"), events))
    call_sets = {("caller", name): calls.filter(caller=name) for name in sample.callers}
    call_sets["fusion", "fusion"] = events.filter("accepted")
    counts = pl.concat(
        _count(call_set, truth).with_columns(kind=pl.lit(kind), name=pl.lit(name))
        for (kind, name), call_set in call_sets.items()
    )
    return Tally(sample.name, round_number, counts, _bin_probabilities(events.drop_nulls("probability"), truth))


def scores(tallies: Iterable[Tally]) -> pl.DataFrame:
    """Counts are pooled over samples and rounds. A caller is not judged on a sample where it did not run."""
    counts = pl.concat(item.counts.with_columns(sample=pl.lit(item.sample), round=item.round) for item in tallies)
    precision, recall = _ratio("matched", "calls"), _ratio("found", "truth")
    f1 = (2 * precision * recall / (precision + recall)).fill_nan(0).fill_null(0)
    spread = counts.group_by(*KEY, "round").agg(pl.sum(*COUNTS)).group_by(KEY).agg(f1_sd=f1.std())
    totals = counts.group_by(KEY).agg(pl.sum(*COUNTS), samples=pl.n_unique("sample"), rounds=pl.n_unique("round"))
    return (
        totals.join(spread, KEY)
        .join(_bin_names(), ["type", "bin_bp"])
        .sort("type", "bin_bp", pl.col("kind") == "caller", "name")
        .select(
            *KEY[:3],
            "size_bin",
            pl.col("bin_bp").replace(ALL_SIZES, None).alias("min_size_bp"),
            "samples",
            "rounds",
            *COUNTS[:4],
            precision=precision,
            recall=recall,
            f1=f1,
            jaccard=_ratio("shared_bases", "union_bases"),
            f1_sd="f1_sd",
        )
    )


def calibration(tallies: Iterable[Tally]) -> pl.DataFrame:
    """How often candidates, accepted or not, were true in each tenth of the probability scale."""
    bins = pl.concat(item.probabilities for item in tallies).with_columns(pl.col("type").cast(pl.String))
    return (
        pl.concat([bins.with_columns(type=pl.lit("all")), bins])
        .group_by("type", "bin")
        .agg(pl.all().sum())
        .sort(pl.col("type").cast(pl.Enum(["all", *SIZED_TYPES])), "bin")
        .select(
            "type",
            bin_low=pl.col("bin") / PROBABILITY_BINS,
            bin_high=(pl.col("bin") + 1) / PROBABILITY_BINS,
            calls="calls",
            mean_probability=_ratio("expected", "calls"),
            share_true=_ratio("true", "calls"),
        )
    )


def _assessed(table: pl.DataFrame, sample: Sample) -> pl.DataFrame:
    return place(table.filter(assessed(table, sample)), sample.contigs, PUBLISHED_BINS)


def _count(calls: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    """Calls and truth are matched whatever their bins; then each counts in the bin of its own size."""
    sides = [
        table.select("type", "bin_bp", "left", "right", owner=owner, hit=_marks(rows, len(table)))
        for owner, (table, rows) in enumerate(zip((calls, truth), match(calls, truth), strict=True))
    ]
    both = pl.concat(sides)
    counts = []
    for key, rows in (split(both) | split(both.with_columns(bin_bp=ALL_SIZES))).items():
        true, hit = rows["owner"].to_numpy() == 1, rows["hit"].to_numpy()
        starts, ends, groups = cut_pieces(rows["left"].to_numpy(), rows["right"].to_numpy(), true.astype(np.int64))
        bases = ends - starts
        parts = (true, ~true, hit & ~true, hit & true, bases[groups == 0b11], bases)
        counts.append((*key, *(int(part.sum()) for part in parts)))
    return pl.DataFrame(counts, COUNT_COLUMNS, orient="row")


def _bin_probabilities(events: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    number = (pl.col("probability") * PROBABILITY_BINS).floor().clip(0, PROBABILITY_BINS - 1)
    return (
        events.with_columns(true=_marks(match(events, truth)[0], len(events)), bin=number)
        .group_by("type", "bin")
        .agg(calls=pl.len(), expected=pl.sum("probability"), true=pl.sum("true"))
    )


def _marks(rows: np.ndarray, length: int) -> pl.Series:
    return pl.Series(np.bincount(rows, minlength=length) > 0)


def _ratio(top: str, bottom: str) -> pl.Expr:
    return (pl.col(top) / pl.col(bottom)).fill_nan(None)


def _bin_names() -> pl.DataFrame:
    rows = [(kind, ALL_SIZES, "all") for kind in SIZED_TYPES]
    for kind, edges in PUBLISHED_BINS.items():
        limits = [*(f"to {edge - 1}" for edge in edges[1:]), "or more"]
        rows += [(kind, edge, f"{edge} {limit}") for edge, limit in zip(edges, limits, strict=True)]
    return pl.DataFrame(rows, {"type": SvType, "bin_bp": pl.Int64, "size_bin": pl.String}, orient="row")
