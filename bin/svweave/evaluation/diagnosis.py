"""Does new data resemble what a model learned from? Judged, without truth, by how the callers agree with each other."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from svweave.core.kernels.mantel import mantel
from svweave.core.kernels.pieces import Floats
from svweave.core.partitions import rank_in
from svweave.fusion.profile import CELL, Profile, pool_profiles

MIN_CALLS = 20  # A distance between fewer calls, in the average sample, is mostly chance.
MIN_SPREAD = 0.02  # A model of one sample, or of near copies, has seen no spread.
MAX_DEPARTURE = 2.5  # A sample like the model's own departs by about 1.
MIN_MANTEL_CALLERS = 4  # Three callers have six orders, so p could not fall below 0.17.
SIGNIFICANCE = 0.05

DIAGNOSIS_COLUMNS = pl.Schema(
    dict.fromkeys(("model", "verdict", "reason"), pl.String())
    | {"samples": pl.Int64(), "shared_callers": pl.String(), "unseen_callers": pl.String()}
    | dict.fromkeys(("distance", "departure", "mantel_r", "mantel_p"), pl.Float64())
)
SAMPLE_COLUMNS = pl.Schema(
    {"sample": pl.String()} | {name: DIAGNOSIS_COLUMNS[name] for name in ("model", "verdict", "distance", "departure")}
)


@dataclass(frozen=True)
class Nearness:
    verdict: str = "unknown"
    distance: float | None = None  # The root mean square difference between the two sets of matrices.
    departure: float | None = None  # The same, in standard deviations between the model's own samples.


def diagnose(
    samples: Mapping[str, Profile], models: Mapping[str, Profile], generator: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each model, nearest first, and a row for each sample and model. Both are given as profiles, by name."""
    pooled = pool_profiles(list(samples.values()))
    ranking = (
        pl.DataFrame(
            [{"model": name, **_judge(pooled, model, generator)} for name, model in models.items()], DIAGNOSIS_COLUMNS
        )
        .sort("distance", "model", nulls_last=True)
        .with_row_index("rank", 1)
    )
    tables = {name: models[name].table() for name in ranking["model"]}
    by_sample = [
        {"sample": sample, "model": name, **asdict(_nearness(_comparable(profile.table(), table)))}
        for sample, profile in samples.items()
        for name, table in tables.items()
    ]
    return ranking, pl.DataFrame(by_sample, SAMPLE_COLUMNS)


def _judge(data: Profile, model: Profile, generator: np.random.Generator) -> dict[str, object]:
    shared, unseen = sorted(set(data.callers) & set(model.callers)), sorted(set(data.callers) - set(model.callers))
    cells = _comparable(data.table(), model.table())
    nearness = _nearness(cells)
    test = _mantel(cells, generator)
    sentences = [_verdict_sentence(nearness, cells, shared)]
    if nearness.verdict != "unknown":
        sentences.append(_mantel_sentence(test))
    if unseen:
        sentences.append(f"The model never saw {', '.join(unseen)}.")
    return {
        **asdict(nearness),
        **dict(zip(("mantel_r", "mantel_p"), test or (None, None), strict=True)),
        "reason": " ".join(sentences),
        "samples": round(data.samples),
        "shared_callers": ",".join(shared),
        "unseen_callers": ",".join(unseen),
    }


def _comparable(data: pl.DataFrame, model: pl.DataFrame) -> pl.DataFrame:
    """The cells with enough calls on both sides. A caller that fell silent counts; one that was always so does not."""
    ours, theirs = pl.col("first_calls", "second_calls"), pl.col("first_calls_model", "second_calls_model")
    distance = pl.col("distance_model")
    chance = distance * (1 - distance) / pl.max_horizontal(ours)
    return (
        data.join(model, CELL, suffix="_model", maintain_order="left")
        .filter(
            pl.min_horizontal(pl.max_horizontal(ours), pl.max_horizontal(theirs)) >= MIN_CALLS,
            pl.max_horizontal(pl.min_horizontal(ours), pl.min_horizontal(theirs)) >= MIN_CALLS,
        )
        .with_columns(difference=pl.col("distance") - distance)
        .with_columns(departure=pl.col("difference") / (pl.col("spread_model") ** 2 + MIN_SPREAD**2 + chance).sqrt())
    )


def _nearness(cells: pl.DataFrame) -> Nearness:
    if cells.is_empty():
        return Nearness()
    distance, departure = cells.select((pl.col("difference", "departure") ** 2).mean().sqrt()).row(0)
    return Nearness("similar" if departure <= MAX_DEPARTURE else "different", distance, departure)


def _mantel(cells: pl.DataFrame, generator: np.random.Generator) -> tuple[float, float] | None:
    callers = sorted({*cells["first"], *cells["second"]})
    if len(callers) < MIN_MANTEL_CALLERS:
        return None
    return mantel(_matrices(cells, "distance", callers), _matrices(cells, "distance_model", callers), generator)


def _matrices(cells: pl.DataFrame, column: str, callers: Sequence[str]) -> Floats:
    partitions, first, second = (
        cells.select(pl.struct("type", "bin_bp").rle_id(), rank_in("first", callers), rank_in("second", callers))
        .to_numpy()
        .T
    )
    stack = np.ones((partitions.max() + 1, len(callers), len(callers)))
    stack[partitions, first, second] = stack[partitions, second, first] = cells[column]
    return stack


def _verdict_sentence(nearness: Nearness, cells: pl.DataFrame, shared: Sequence[str]) -> str:
    if len(shared) < 2:
        names = f"only {shared[0]}" if shared else "no caller"
        return f"The data and the model share {names}, and it takes two callers to compare how they agree."
    if nearness.verdict == "unknown":
        return (
            f"There are too few calls to judge: it takes {MIN_CALLS} a sample of one type and size, from two callers."
        )
    measure = f"{nearness.departure:.1f} standard deviations; the limit is {MAX_DEPARTURE:g}"
    if nearness.verdict == "similar":
        return f"The {len(shared)} shared callers agree with each other much as they did in training ({measure})."
    worst = cells.sort(pl.col("departure").abs()).row(-1, named=True)
    return (
        f"The callers agree with each other differently than in training ({measure}), most of all {worst['first']} and "
        f"{worst['second']} on {worst['type']} from {worst['bin_bp']:,} bp. The model's scores may not hold: "
        "verify some calls and update it, or fit one on similar data."
    )


def _mantel_sentence(test: tuple[float, float] | None) -> str:
    if test is None:
        return f"The Mantel test needs {MIN_MANTEL_CALLERS} shared callers with enough calls, at unequal distances."
    finding = "related" if test[1] <= SIGNIFICANCE else "not clearly related"
    return (
        f"By the Mantel test, which ignores overall agreement, the patterns of near and far callers are {finding} "
        f"(r = {test[0]:.2f}, p = {test[1]:.3f})."
    )
