"""How far the callers are from each other in a set of samples: what `diagnose` compares. It needs no truth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.kernels.pieces import bases_by_group, cut_pieces, shared_and_union
from svweave.core.partitions import DECADE_BINS, place, rank_in, split

CELL = ("type", "bin_bp", "first", "second")
DISTANCE_COLUMNS = pl.Schema(
    dict(zip(CELL, (pl.String(), pl.Int64(), pl.String(), pl.String()), strict=True))
    | dict.fromkeys(("samples", "distance", "spread", "first_calls", "second_calls"), pl.Float64())
)


@dataclass(frozen=True)
class Distance:
    """One cell of a partition's matrix, over the samples in which both callers ran and either had a PASS call."""

    type: str
    bin_bp: int
    first: str
    second: str
    samples: float
    distance: float  # The mean of 1 - Jaccard.
    spread: float  # Its standard deviation between samples.
    first_calls: float  # In the average sample.
    second_calls: float

    def __post_init__(self) -> None:
        if not (self.samples > 0 and 0 <= self.distance <= 1 and 0 <= self.spread <= 1):
            raise ValueError(f"the distance between {self.first} and {self.second} is out of range")
        if self.first >= self.second or min(self.first_calls, self.second_calls) < 0:
            raise ValueError(f"the profile of {self.first} and {self.second} is inconsistent")


@dataclass(frozen=True)
class Profile:
    callers: list[str]
    samples: float
    distances: list[Distance]

    def __post_init__(self) -> None:
        if unlisted := {name for cell in self.distances for name in (cell.first, cell.second)} - set(self.callers):
            raise ValueError(f"the profile does not list the caller {min(unlisted)}")

    def table(self) -> pl.DataFrame:
        return pl.DataFrame(list(map(attrgetter(*DISTANCE_COLUMNS), self.distances)), DISTANCE_COLUMNS, orient="row")


def measure_profile(samples: Iterable[Sample]) -> Profile:
    return pool_profiles([_measure_sample(sample) for sample in samples])


def pool_profiles(profiles: Sequence[Profile], scales: Sequence[float] | None = None) -> Profile:
    """The profile of all the samples together, each profile's samples counting `scales` times."""
    scaled = [(item, scale) for item, scale in zip(profiles, scales or [1] * len(profiles), strict=True) if scale]
    tables = [profile.table().with_columns(pl.col("samples") * scale) for profile, scale in scaled]
    samples, distance = pl.col("samples"), pl.col("distance")

    def mean(values: pl.Expr) -> pl.Expr:
        return (values * samples).sum() / samples.sum()

    pooled = (
        pl.concat([DISTANCE_COLUMNS.to_frame(), *tables])
        .group_by(CELL)
        .agg(
            samples.sum(),
            mean(distance).round(4),
            mean(pl.col("spread") ** 2 + (distance - mean(distance)) ** 2).sqrt().round(4),
            mean(pl.col("first_calls")).round(2),
            mean(pl.col("second_calls")).round(2),
        )
        .sort(CELL)
    )
    return Profile(
        sorted({name for profile, _ in scaled for name in profile.callers}),
        float(sum(profile.samples * scale for profile, scale in scaled)),
        [Distance(*row) for row in pooled.rows()],
    )


def _measure_sample(sample: Sample) -> Profile:
    callers = sample.callers
    calls = sample.calls.select("caller", "chrom", "start", "type", "size", "passed").filter("passed")
    distances = []
    placed = place(calls, sample.contigs, DECADE_BINS).with_columns(rank_in("caller", callers))
    for partition, rows in split(placed).items():
        owners = rows["caller"].to_numpy()
        starts, ends, groups = cut_pieces(rows["left"].to_numpy(), rows["right"].to_numpy(), owners)
        shared, union = shared_and_union(*bases_by_group(groups, ends - starts), len(callers))
        counts = np.bincount(owners, minlength=len(callers)).tolist()
        distances += [
            Distance(*partition, callers[i], callers[j], 1, 1 - shared[i, j] / union[i, j], 0, counts[i], counts[j])
            for i, j in combinations(range(len(callers)), 2)
            if union[i, j]
        ]
    return Profile(list(callers), 1, distances)
