"""Cut an axis at the ends of intervals, and say whose intervals cover each piece."""

import numpy as np
from numpy.typing import NDArray

from svweave.kernels.intervals import Ints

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


def bases_by_group(starts: Ints, ends: Ints, groups: Ints) -> tuple[Ints, Floats]:
    """The distinct groups, and the total length of each one's pieces."""
    distinct, rows = np.unique(groups, return_inverse=True)
    return distinct, np.bincount(rows, ends - starts, len(distinct)).astype(np.float64)


def shared_and_union(groups: Ints, bases: Floats, owner_count: int) -> tuple[Floats, Floats]:
    """For each pair of owners, the bases that both cover and the bases that either covers."""
    members = memberships(groups, owner_count).astype(np.float64)
    shared = members.T @ (members * bases[:, None])
    own = np.diag(shared)
    return shared, own[:, None] + own - shared
