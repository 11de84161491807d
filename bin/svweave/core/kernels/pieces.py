"""Cut an axis at every interval boundary, and find which owners (callers) cover each piece."""

import numpy as np
from numpy.typing import NDArray

from svweave.core.kernels.intervals import Ints

Floats = NDArray[np.float64]


def cut_pieces(starts: Ints, ends: Ints, owners: Ints) -> tuple[Ints, Ints, Ints]:
    """The sorted starts, ends and groups of the covered pieces. Bit i of a group is set where owner i covers it."""
    positions, steps = np.r_[starts, ends], np.repeat([1, -1], len(starts))
    both_owners = np.r_[owners, owners]
    # Each owner's steps sum to zero, so one running sum gives every owner's depth. Starts sort before ends.
    order = np.lexsort((positions, both_owners))
    depth = np.cumsum(steps[order])
    borders = order[depth == (steps[order] > 0)]
    borders = borders[np.argsort(positions[borders], kind="stable")]
    cuts, groups = positions[borders], np.cumsum(steps[borders] << both_owners[borders])[:-1]
    covered = (groups != 0) & (cuts[1:] > cuts[:-1])
    return cuts[:-1][covered], cuts[1:][covered], groups[covered]


def memberships(groups: Ints, owner_count: int) -> NDArray[np.bool_]:
    """A row for each group and a column for each owner."""
    return (groups[:, None] >> np.arange(owner_count)) & 1 == 1


def bases_by_group(groups: Ints, bases: Ints | Floats) -> tuple[Ints, Floats]:
    """The distinct groups, and the sum of each one's bases."""
    distinct, rows = np.unique(groups, return_inverse=True)
    return distinct, np.bincount(rows, bases, len(distinct)).astype(np.float64)


def shared_and_union(groups: Ints, bases: Floats, owner_count: int) -> tuple[Floats, Floats]:
    """For each pair of owners, the bases that both cover and the bases that either covers."""
    members = memberships(groups, owner_count).astype(np.float64)
    shared = members.T @ (members * bases[:, None])
    own = np.diag(shared)
    return shared, np.maximum(own[:, None] + own - shared, shared)  # Fractions of bases may round below it.


def weighted_sums(starts: Ints, ends: Ints, piece_starts: Ints, piece_ends: Ints, values: Floats) -> Floats:
    """The sum of each base's value over each interval. Bases outside the pieces have none."""
    if not len(values):
        return np.zeros(len(starts))
    cuts = np.c_[piece_starts, piece_ends].ravel()
    running = np.repeat(np.r_[0, np.cumsum(values * (piece_ends - piece_starts))], 2)[1:-1]
    return np.interp(ends, cuts, running) - np.interp(starts, cuts, running)


def jaccard(starts: Ints, ends: Ints, other_starts: Ints, other_ends: Ints) -> Floats:
    shared = np.minimum(ends, other_ends) - np.maximum(starts, other_starts)
    return shared.clip(0) / (np.maximum(ends, other_ends) - np.minimum(starts, other_starts))


def one_overlapping(starts: Ints, ends: Ints, other_starts: Ints, other_ends: Ints) -> tuple[Ints, Ints]:
    """Each interval that overlaps any of the others, and one of those.

    Listing every overlap is quadratic in a pile, so this takes the most similar of three: the two that start on either
    side of the interval's start, and the one that reaches furthest of all that start before it.
    """
    if not len(other_starts):
        return other_starts, other_ends
    order = np.lexsort((other_ends, other_starts))
    reach = np.maximum.accumulate(other_ends[order])
    after = np.searchsorted(other_starts[order], starts)
    before = np.maximum(after - 1, 0)
    choices = order[np.array([np.minimum(after, len(order) - 1), before, np.searchsorted(reach, reach[before])])]
    similarity = jaccard(starts, ends, other_starts[choices], other_ends[choices])
    rows = np.flatnonzero(similarity.any(axis=0))
    return rows, choices[similarity.argmax(axis=0)[rows], rows]
