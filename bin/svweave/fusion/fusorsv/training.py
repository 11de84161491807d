"""Turn samples into the sums that a model holds."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import CONTIG_STRIDE, Ints
from svweave.core.kernels.pieces import Floats, bases_by_group, cut_pieces, jaccard, one_overlapping, shared_and_union
from svweave.core.matching import assessed
from svweave.core.partitions import PUBLISHED_BINS, Bins, place, rank_in, split
from svweave.fusion.fusorsv.model import FusorsvModel, Partition, combine
from svweave.fusion.profile import measure_profile

MIN_JACCARD = 0.5  # A call less like a true variant than this says nothing about breakpoint errors.


def fit(samples: Iterable[Sample], weights: Mapping[str, float] | None = None) -> FusorsvModel:
    """Learn from samples with truth, in one pass. A sample counts once unless `weights` names it."""
    weights = weights or {}
    models = {item.name: observe(item, PUBLISHED_BINS, item.truth) for item in samples if item.truth is not None}
    if unknown := sorted(set(weights) - set(models)):
        raise InputError(f"A weight is given for {unknown[0]}, which is not a sample with truth. Check its spelling.")
    model = combine(list(models.values()), [weights.get(name, 1) for name in models])
    if not any(any(partition.shared_bases[-1][:-1]) for partition in model.partitions):
        raise InputError(
            "No PASS call overlaps a true variant of its type and size, so there is nothing to learn. "
            "Check the truth files, the mask and the confident regions."
        )
    return model


def observe(sample: Sample, bins: Bins, truth: pl.DataFrame | None) -> FusorsvModel:
    """A model from one sample, within the regions that `truth` covers. Without truth, only caller distances."""
    calls = sample.calls.filter("passed").with_columns(rank_in("caller", sample.callers))
    if truth is not None:
        calls = pl.concat([calls, truth.with_columns(caller=pl.lit(len(sample.callers), pl.Int64))])
        calls = calls.filter(assessed(calls, sample))
    partitions = [
        observe_partition(key, rows, sample.callers, has_truth=truth is not None)
        for key, rows in split(place(calls, sample.contigs, bins)).items()
    ]
    return FusorsvModel(
        list(sample.callers),
        {} if truth is None else {sample.name: 1},
        {kind: list(edges) for kind, edges in bins.items()},
        partitions,
        measure_profile([sample]),
    )


def observe_partition(
    key: tuple[str, int], rows: pl.DataFrame, callers: Sequence[str], has_truth: bool, weights: Floats | None = None
) -> Partition:
    """`rows` come from `place`, with `caller` as an index (the truth is last). `weights` has a value per contig."""
    count = len(callers)
    intervals, owners = rows.select("left", "right").to_numpy().T, rows["caller"].to_numpy()
    starts, ends, groups = cut_pieces(intervals[0], intervals[1], owners)
    groups, bases = bases_by_group(
        groups, (ends - starts) * (1 if weights is None else weights[starts // CONTIG_STRIDE])
    )
    shared, union = shared_and_union(groups, bases, count + 1)
    if not has_truth:
        union[-1] = union[:, -1] = 0
        groups, bases = groups[:0], bases[:0]
    everyone, true = (1 << count) - 1, groups >> count
    return Partition(
        *key,
        shared.tolist(),
        union.tolist(),
        [everyone] * len(groups),
        (groups & everyone).tolist(),
        (bases * true).tolist(),
        (bases * (1 - true)).tolist(),
        [_breakpoint_errors(intervals[:, owners == caller], intervals[:, owners == count]) for caller in range(count)],
    )


def _breakpoint_errors(calls: Ints, truth: Ints) -> list[float]:
    """`calls` and `truth` each have two rows: left and right breakpoints."""
    true_rows, call_rows = one_overlapping(*truth, *calls)
    truth, calls = truth[:, true_rows], calls[:, call_rows]
    errors = np.abs(calls - truth)[:, jaccard(*calls, *truth) >= MIN_JACCARD]
    return [errors.shape[1], *np.log1p(errors).sum(axis=1).tolist()]
