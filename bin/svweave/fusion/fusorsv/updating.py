"""New models from old: lab results (Eq. 2) and samples without truth (Eq. 3). Mixing is `model.combine`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import CONTIG_STRIDE
from svweave.core.kernels.pieces import one_overlapping
from svweave.core.matching import match
from svweave.core.partitions import place, rank_in, split
from svweave.fusion.fusorsv.model import FusorsvModel, Partition, combine
from svweave.fusion.fusorsv.training import observe, observe_partition
from svweave.fusion.profile import Profile

FLANK_BP = 500  # The primers lie this near the breakpoints, so an assay says nothing about bases further out.
ASSAY_WEIGHT = 10  # At 1, a few hundred assays are lost among the training calls; at 100 they can spoil a sound model.
NO_PROFILE = Profile([], 0, [])


def add_samples(model: FusorsvModel, samples: Iterable[Sample], weight: float) -> FusorsvModel:
    """Eq. 3: the distances between callers take in the new samples; the distances to truth stay."""
    observed = []
    for sample in samples:
        model.refuse_unseen(sample.name, sample.callers)
        observed.append(observe(sample, model.bins, truth=None))
    return combine([model, *observed], [1, *[weight] * len(observed)])


def add_results(model: FusorsvModel, assayed: Iterable[tuple[Sample, pl.DataFrame]], weight: float) -> FusorsvModel:
    """Eq. 2: refuted calls leave the training truth, and each assayed region is a new observation.

    Each sample comes with its assays: events with their `result` and own `weight`.
    """
    parts = [(model, 1.0)]
    for sample, assays in assayed:
        model.refuse_unseen(sample.name, sample.callers)
        regions = _observe_regions(sample, assays, model)
        parts.append((FusorsvModel(list(sample.callers), {}, model.bins, regions, NO_PROFILE), weight))
        parts += _correct_training_truth(sample, assays, model)
    return combine([part for part, _ in parts], [scale for _, scale in parts])


def _correct_training_truth(
    sample: Sample, assays: pl.DataFrame, model: FusorsvModel
) -> list[tuple[FusorsvModel, float]]:
    """For a training sample: its observation against the corrected truth, less the one that the model holds."""
    if sample.truth is None or sample.name not in model.samples:
        return []
    refuted = match(assays.filter(~pl.col("result")), sample.truth)[1]
    if not len(refuted):
        return []
    corrected = sample.truth.filter(~pl.int_range(pl.len()).is_in(refuted.tolist()))
    return [
        (replace(observe(sample, model.bins, truth), profile=NO_PROFILE), sign * model.samples[sample.name])
        for truth, sign in ((corrected, 1), (sample.truth, -1))
    ]


def _observe_regions(sample: Sample, assays: pl.DataFrame, model: FusorsvModel) -> list[Partition]:
    if foreign := set(assays["chrom"]) - set(sample.contigs):
        raise InputError(
            f"Sample {sample.name}: a target lies on {min(foreign)}, a contig that its callers' files do not have. "
            "Give the sheet that was fused."
        )
    calls = place(sample.calls.filter("passed"), sample.contigs, model.bins)
    calls_by_partition = split(calls.with_columns(rank_in("caller", sample.callers)))
    partitions = []
    for key, regions in split(place(assays, sample.contigs, model.bins)).items():
        rows = _clip_to_regions(calls_by_partition.get(key, calls.clear()), regions, sample.callers)
        partition = observe_partition(key, rows, sample.callers, has_truth=True, weights=regions["weight"].to_numpy())
        # An assay confirms a variant, not its breakpoints, which were the callers' own.
        partitions.append(replace(partition, breakpoints=np.zeros_like(partition.breakpoints).tolist()))
    return partitions


def _clip_to_regions(calls: pl.DataFrame, regions: pl.DataFrame, callers: Sequence[str]) -> pl.DataFrame:
    """Each caller's call in each region, and the truth there. A region becomes a contig, so that it has a weight."""
    starts, ends = regions.select("left", "right").to_numpy().T
    shifts = np.arange(len(regions)) * CONTIG_STRIDE - (starts - FLANK_BP)
    lefts, rights, owners = (calls[name].to_numpy() for name in ("left", "right", "caller"))
    confirmed = regions["result"].arg_true().to_numpy()
    found = []
    for number in range(len(callers)):
        own_lefts, own_rights = lefts[owners == number], rights[owners == number]
        hit, rows = one_overlapping(starts, ends, own_lefts, own_rights)
        found.append((hit, own_lefts[rows], own_rights[rows]))
    found.append((confirmed, starts[confirmed], ends[confirmed]))
    return pl.concat(
        pl.DataFrame(
            {
                "left": np.maximum(left, starts[hit] - FLANK_BP) + shifts[hit],
                "right": np.minimum(right, ends[hit] + FLANK_BP) + shifts[hit],
                "caller": np.full(len(hit), number),
            }
        )
        for number, (hit, left, right) in enumerate(found)
    )
