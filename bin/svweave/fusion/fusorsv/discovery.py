"""Fuse a sample: project each partition, merge the bins by priority, and keep what was left as rejected candidates."""

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.kernels.intervals import CONTIG_STRIDE
from svweave.core.kernels.pairs import claim_neighbours, rank_by
from svweave.core.matching import MATCH_OVERLAP, Spans, similar_pairs
from svweave.core.partitions import place, rank_in, split
from svweave.fusion.events import describe
from svweave.fusion.fusorsv.expectation import cutoff
from svweave.fusion.fusorsv.model import FusorsvModel
from svweave.fusion.fusorsv.projection import project
from svweave.fusion.table import Fusion

SITE_COLUMNS = ("chrom", "start", "end", "type", "size", "sequence", "expectation", "accepted")
# Two accepted calls that overlap this much, reciprocally, are merged. With any overlap, as published, one long call
# would remove every shorter one under it.
MERGE_OVERLAP = 0.25


def fuse(sample: Sample, model: FusorsvModel) -> Fusion:
    model.refuse_unseen(sample.name, sample.callers)
    ran = sum(1 << model.callers.index(name) for name in sample.callers)
    calls = sample.calls.with_columns(rank_in("caller", model.callers), call=pl.int_range(pl.len()))
    placed = place(calls, sample.contigs, model.bins)
    partitions = {(partition.type, partition.bin_bp): partition for partition in model.partitions}

    # A call that is not PASS has expectation 0. In a partition with no training data, every call is unscored.
    scores = np.full(len(calls), np.nan)
    sites: list[pl.DataFrame] = []
    members = [pl.DataFrame(schema={"event": pl.Int64, "call": pl.Int64})]
    for key, rows in sorted(split(placed).items()):
        if key not in partitions or (level := cutoff(partitions[key], ran)) is None:
            continue
        passed = rows.filter("passed")
        projection = project(passed, partitions[key], level)
        scores[rows["call"].to_numpy()] = 0
        scores[passed["call"].to_numpy()] = projection.call_expectations
        members.append(projection.members.with_columns(pl.col("event") + sum(map(len, sites))))
        sites.append(projection.sites)

    joined = pl.concat(members)
    leftovers = placed.with_columns(expectation=pl.Series(scores, nan_to_null=True)[placed["call"]]).join(
        joined, "call", "anti", maintain_order="left"
    )
    return describe(*_merge([_as_variants(pl.concat(sites), calls)] if sites else [], joined, leftovers), sample)


def _as_variants(sites: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    """An insertion whose sequence or length cannot be averaged is reported as its closest member gave it."""
    closest = calls[sites["call"]].select("chrom", "start", "type", "size", "sequence")
    insertion = pl.col("type") == "INS"
    as_given = insertion & (pl.col("sequence").is_not_null() | pl.col("size").is_null())
    return (
        sites.hstack(closest)
        .with_columns(
            start=pl.when(as_given).then("start").otherwise(pl.col("left") % CONTIG_STRIDE),
            size=pl.when(as_given).then("size").otherwise(pl.col("right") - pl.col("left")),
            sequence=pl.when(insertion).then("sequence"),
            accepted=True,
        )
        .with_columns(end=pl.col("start") + pl.when(insertion).then(0).otherwise("size"))
        .select(SITE_COLUMNS)
    )


def _merge(
    sites: list[pl.DataFrame], members: pl.DataFrame, leftovers: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Merge similar candidates into the best one: accepted first, then the highest expectation, then the shortest."""
    rejected_or_unscored = pl.when(pl.col("expectation").is_not_null()).then(False)
    candidates = pl.concat([*sites, leftovers.with_columns(accepted=rejected_or_unscored).select(SITE_COLUMNS)])
    site_count = len(candidates) - len(leftovers)
    accepted = np.arange(len(candidates)) < site_count
    passed, precise = (np.r_[accepted[:site_count], leftovers[name].fill_null(False)] for name in ("passed", "precise"))
    scores = candidates["expectation"].fill_null(0).round(9).to_numpy()  # Rounding error must not break a tie.
    spans = Spans.of(candidates)
    ranks = rank_by(~accepted, ~passed, -scores, ~precise, spans.sizes)
    pairs = similar_pairs(spans, MERGE_OVERLAP)
    alike = (pairs.overlap >= MATCH_OVERLAP) | (accepted[pairs.first] & accepted[pairs.second])
    pairs = pairs.where(alike & (spans.types[pairs.first] == spans.types[pairs.second]))
    leaders = claim_neighbours(ranks, pairs.first, pairs.second)
    leads = leaders == np.arange(len(candidates))
    events = (np.cumsum(leads) - 1)[leaders]
    member_events = np.r_[events[members["event"].to_numpy()], events[site_count:]]
    members = pl.DataFrame({"event": member_events, "call": pl.concat([members["call"], leftovers["call"]])})
    return candidates.filter(leads), members.unique(maintain_order=True)
