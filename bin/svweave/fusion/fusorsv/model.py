"""A FusorSV model is weighted sums over its observations, so training, updating and mixing are all addition."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from svweave.core.calls import MAX_CALLERS, SIZED_TYPES
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pieces import memberships
from svweave.fusion.profile import Profile, pool_profiles


@dataclass(frozen=True)
class Partition:
    """One type and size bin. Rows, columns and bits are in the order of the model's callers."""

    type: str
    bin_bp: int
    # For each pair, over the samples in which both ran. The last row and column are the truth's.
    shared_bases: list[list[float]]
    union_bases: list[list[float]]
    # The bases that exactly this group of callers covered, in the samples where exactly these callers ran.
    ran: list[int]
    groups: list[int]
    true_bases: list[float]
    false_bases: list[float]
    # For each caller: its true calls, and the sums of log(1 + error in bp) at their left and right breakpoints.
    breakpoints: list[list[float]]


@dataclass(frozen=True)
class FusorsvModel:
    callers: list[str]
    samples: dict[str, float]  # The weight of each sample whose truth was learned from.
    bins: dict[str, list[int]]
    partitions: list[Partition]
    profile: Profile

    def __post_init__(self) -> None:
        if self.callers != sorted(set(self.callers)) or len(self.callers) > MAX_CALLERS:
            raise ValueError(f"the callers must be sorted, distinct and at most {MAX_CALLERS}")
        if set(self.bins) != set(SIZED_TYPES) or not all(map(_is_increasing, self.bins.values())):
            raise ValueError("each type must have increasing size bins")
        for partition in self.partitions:
            if partition.bin_bp not in self.bins.get(partition.type, ()) or not _is_valid(partition, len(self.callers)):
                raise ValueError(f"the partition of {partition.type} from {partition.bin_bp} bp is inconsistent")

    def refuse_unseen(self, sample: str, callers: Sequence[str]) -> None:
        if unseen := sorted(set(callers) - set(self.callers)):
            raise InputError(
                f"Sample {sample}: this FusorSV model never saw {', '.join(unseen)}; it knows "
                f"{', '.join(self.callers)}. Correct or remove those rows of the sheet, fit a model with them, "
                "or use an evidence model, which takes any caller."
            )


def combine(models: Sequence[FusorsvModel], weights: Sequence[float]) -> FusorsvModel:
    """The weighted sum of the models. A negative weight subtracts a model's observations."""
    callers = sorted({name for model in models for name in model.callers})
    if len(callers) > MAX_CALLERS:
        raise InputError(f"A model holds at most {MAX_CALLERS} callers, and these are {len(callers)}. Leave some out.")
    if any(model.bins != models[0].bins for model in models):
        raise InputError("These models have different size bins. Fit both with the same release of sv-weave.")
    parts = defaultdict(list)
    samples: dict[str, float] = defaultdict(float)
    for model, weight in zip(models, weights, strict=True):
        places = np.array([callers.index(name) for name in model.callers], np.int64)
        for partition in model.partitions:
            parts[partition.type, partition.bin_bp].append((partition, places, weight))
        for name, own_weight in model.samples.items():
            samples[name] += own_weight * weight
    partitions = [_add(parts[key], len(callers)) for key in sorted(parts)]
    profile = pool_profiles([model.profile for model in models], weights)
    return FusorsvModel(callers, dict(samples), models[0].bins, partitions, profile)


def _add(parts: Sequence[tuple[Partition, Ints, float]], caller_count: int) -> Partition:
    shared, union = np.zeros((2, caller_count + 1, caller_count + 1))
    breakpoints = np.zeros((caller_count, 3))
    columns = []
    for part, places, weight in parts:
        cells = np.ix_(*[np.r_[places, caller_count]] * 2)
        shared[cells] += np.multiply(part.shared_bases, weight)
        union[cells] += np.multiply(part.union_bases, weight)
        breakpoints[places] += np.multiply(part.breakpoints, weight)
        masks = [memberships(np.array(bits, np.int64), len(places)) @ (1 << places) for bits in (part.ran, part.groups)]
        columns.append([*masks, np.multiply(part.true_bases, weight), np.multiply(part.false_bases, weight)])
    tally = (
        pl.DataFrame(list(map(np.concatenate, zip(*columns, strict=True))), ["ran", "group", "true", "false"])
        .group_by("ran", "group")
        .agg(pl.all().sum().clip(0).round(3))
        .sort("ran", "group")
    )
    union = union.clip(0).round(3)
    return Partition(
        parts[0][0].type,
        parts[0][0].bin_bp,
        shared.round(3).clip(0, union).tolist(),
        union.tolist(),
        tally["ran"].to_list(),
        tally["group"].to_list(),
        tally["true"].to_list(),
        tally["false"].to_list(),
        breakpoints.clip(0).round(3).tolist(),
    )


def _is_increasing(edges: Sequence[int]) -> bool:
    return bool(edges) and all(low < high < 1 << 62 for low, high in pairwise([0, *edges]))


def _is_valid(partition: Partition, caller_count: int) -> bool:
    shared, union = np.array(partition.shared_bases), np.array(partition.union_bases)
    tallies = (partition.ran, partition.groups, partition.true_bases, partition.false_bases)
    return (
        shared.shape == union.shape == (caller_count + 1, caller_count + 1)
        and np.shape(partition.breakpoints) == (caller_count, 3)
        and len({len(column) for column in tallies}) == 1
        and all(np.all(np.array(values) >= 0) for values in (*tallies, partition.breakpoints, shared, union - shared))
        and max(partition.ran + partition.groups, default=0) < 1 << caller_count
    )
