"""Pairs of nearby items, in time linear in the input however the items pile up."""

import numpy as np

from svweave.core.kernels.intervals import Ints, expand_ranges

# In a pile, each item meets only this many of those that follow it.
MAX_NEIGHBOURS = 64
SURE_ROUNDS = 4


def window_pairs(starts: Ints, reaches: Ints, neighbours: int = MAX_NEIGHBOURS) -> tuple[Ints, Ints]:
    """Each pair, once, in which one item starts between the other's start and its reach."""
    order = np.argsort(starts, kind="stable")
    lows = np.arange(1, len(order) + 1)
    highs = np.searchsorted(starts[order], reaches[order], side="right")
    first, second = expand_ranges(lows, np.minimum(highs, lows + neighbours))
    return order[first], order[second]


def sized_window_pairs(starts: Ints, reaches: Ints, sizes: Ints, neighbours: int = MAX_NEIGHBOURS) -> tuple[Ints, Ints]:
    """The window pairs whose sizes are within a factor of 4, and some within 16.

    Items are binned by size and compared within their own bin and the next, so a huge item is never paired with the
    many small ones under it.
    """
    count = len(starts)
    if not count:
        return starts, starts
    bins = np.frexp(np.maximum(sizes, 1))[1].astype(np.int64) // 2
    shifts = np.r_[bins, bins + 1] * (int(reaches.max()) + 1)
    first, second = window_pairs(np.tile(starts, 2) + shifts, np.tile(reaches, 2) + shifts, neighbours)
    once = np.flatnonzero(np.minimum(first, second) < count)
    items = np.tile(np.arange(count), 2)
    return items[first[once]], items[second[once]]


def claim_neighbours(ranks: Ints, first: Ints, second: Ints) -> Ints:
    """The leader of each item: by rising rank, an item not yet claimed leads and claims its free neighbours.

    Unlike connected components, this never chains two distant items through a third.
    """
    leads = ranks[first] < ranks[second]
    better, worse = np.where(leads, first, second), np.where(leads, second, first)
    # The neighbour of an item that nothing outranks is sure to be claimed, which leaves the last loop little to do.
    claimed, claimers, wanted = np.zeros(len(ranks), bool), better, worse
    for _ in range(SURE_ROUNDS):
        outranked = np.zeros(len(ranks), bool)
        outranked[wanted] = True
        claimed[wanted[~outranked[claimers]]] = True
        still_open = np.flatnonzero(~claimed[claimers] & ~claimed[wanted])
        claimers, wanted = claimers[still_open], wanted[still_open]
    order = np.argsort(ranks[claimers])
    followers: set[int] = set()
    for leader, follower in zip(claimers[order].tolist(), wanted[order].tolist(), strict=True):
        if leader not in followers:
            followers.add(follower)
    claimed[list(followers)] = True
    leaders, by_leader = np.arange(len(ranks)), np.flatnonzero(~claimed[better])
    firsts = by_leader[best_of_groups(worse[by_leader], -ranks[better[by_leader]])]
    leaders[worse[firsts]] = better[firsts]
    return leaders


def rank_by(*keys: np.ndarray) -> Ints:
    """The place of each item when sorted by rising keys, the first deciding most; ties keep their order."""
    ranks = np.empty(len(keys[0]), np.int64)
    ranks[np.lexsort(keys[::-1])] = np.arange(len(ranks))
    return ranks


def best_of_groups(groups: Ints, scores: np.ndarray) -> Ints:
    """The index of the highest score in each group, by rising group; ties go to the first."""
    highest = np.full(groups.max(initial=-1) + 1, -np.inf)
    np.maximum.at(highest, groups, scores.astype(float))
    winners, firsts = np.flatnonzero(scores == highest[groups]), np.full(len(highest), len(groups))
    np.minimum.at(firsts, groups[winners], winners)
    return firsts[firsts < len(groups)]
