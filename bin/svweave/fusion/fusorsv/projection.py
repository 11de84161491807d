"""Fuse one partition: score its pieces (Eq. 4), join those that reach the cutoff, and smooth breakpoints (Eq. 5)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from svweave.core.calls import MIN_SIZE_BP
from svweave.core.kernels.intervals import Ints, merge_intervals
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.kernels.pieces import Floats, cut_pieces, jaccard, one_overlapping, weighted_sums
from svweave.fusion.fusorsv.expectation import expectations
from svweave.fusion.fusorsv.model import Partition

MIN_VOTER_JACCARD = 0.25  # A call that overlaps the site less than this does not vote on its breakpoints.
PRIOR_ERROR_BP = 100  # The prior on a caller's breakpoint error. It weighs as much as one true call.
ERROR_POWER = 4  # Steeper than inverse variance, so that exact callers are not dragged off by several vague ones.


@dataclass(frozen=True)
class Projection:
    sites: pl.DataFrame  # `left`, `right`, `expectation`, and `call`: the member that supplies the other columns.
    members: pl.DataFrame  # `event` and `call`, the closest first.
    call_expectations: Floats  # The mean over each call's own bases.


def project(calls: pl.DataFrame, partition: Partition, cutoff: float) -> Projection:
    """`calls` are placed and PASS, with their row in `call` and their number in the model in `caller`."""
    lefts, rights, owners = (calls[name].to_numpy() for name in ("left", "right", "caller"))
    piece_starts, piece_ends, groups = cut_pieces(lefts, rights, owners)
    scores = expectations(partition, groups)

    def mean_score(starts: Ints, ends: Ints) -> Floats:
        return weighted_sums(starts, ends, piece_starts, piece_ends, scores) / (ends - starts)

    kept = scores >= cutoff
    starts, ends = merge_intervals(piece_starts[kept], piece_ends[kept])
    long_enough = ends - starts >= MIN_SIZE_BP
    starts, ends = starts[long_enough], ends[long_enough]

    sites, rows = _members(starts, ends, lefts, rights, owners)
    similarity = jaccard(starts[sites], ends[sites], lefts[rows], rights[rows])
    voters = best_of_groups(sites * len(partition.breakpoints) + owners[rows], similarity)
    voters = voters[similarity[voters] >= MIN_VOTER_JACCARD]
    weights = _breakpoint_weights(partition)[:, owners[rows[voters]]]
    left = _weighted_mean(starts, sites[voters], lefts[rows[voters]], weights[0])
    right = _weighted_mean(ends, sites[voters], rights[rows[voters]], weights[1])
    left, right = np.where(right - left >= MIN_SIZE_BP, [left, right], [starts, ends])

    numbers, resolved = calls["call"].to_numpy()[rows], calls["sequence"].is_not_null().to_numpy()[rows]
    closest = numbers[best_of_groups(sites, similarity + resolved)]
    order = np.argsort(-similarity, kind="stable")
    return Projection(
        pl.DataFrame({"left": left, "right": right, "expectation": mean_score(starts, ends), "call": closest}),
        pl.DataFrame({"event": sites[order], "call": numbers[order]}),
        mean_score(lefts, rights),
    )


def _members(starts: Ints, ends: Ints, lefts: Ints, rights: Ints, owners: Ints) -> tuple[Ints, Ints]:
    """Pairs of site and call: a site for each call that overlaps any, and a call of each caller that covers a site."""
    pairs = [one_overlapping(lefts, rights, starts, ends)[::-1]]
    for owner in np.unique(owners):
        own = np.flatnonzero(owners == owner)
        sites, rows = one_overlapping(starts, ends, lefts[own], rights[own])
        pairs.append((sites, own[rows]))
    sites, rows = np.hstack(pairs)
    return np.divmod(np.unique(sites * len(lefts) + rows), len(lefts))


def _breakpoint_weights(partition: Partition) -> Floats:
    """A row for each breakpoint and a column for each caller.

    The paper weighs by standard deviation, which a few stray calls decide; this takes the geometric mean error.
    """
    counts, *log_errors = np.array(partition.breakpoints).T
    return np.exp(-ERROR_POWER * (log_errors + np.log1p(PRIOR_ERROR_BP)) / (counts + 1))


def _weighted_mean(own: Ints, sites: Ints, votes: Ints, weights: Floats) -> Ints:
    """Of each site's votes, or its `own` position when it has none. Unlike Eq. 5 as printed, the weights sum to one."""
    fractions = weights / np.bincount(sites, weights)[sites]
    return own + np.rint(np.bincount(sites, fractions * (votes - own[sites]), len(own))).astype(np.int64)
