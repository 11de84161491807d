"""Group expectation (Eq. 1) and the cutoff (Eq. 4), for the callers that ran. Only groups that occur are scored."""

import numpy as np
from numpy.typing import NDArray

from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pieces import Floats, memberships
from svweave.fusion.fusorsv.model import Partition


def distances(partition: Partition) -> Floats:
    """1 - Jaccard between callers, and in the last row and column against the truth. With no calls to judge, 1."""
    union = np.array(partition.union_bases)
    return 1 - np.divide(partition.shared_bases, union, out=np.zeros_like(union), where=union > 0)


def expectations(partition: Partition, groups: Ints) -> Floats:
    """1 - prod(1 - q * c) over each group's members: q is the Jaccard with truth, c how much the member adds."""
    distance = distances(partition)
    quality = 1 - distance[:-1, -1]
    distinct, rows = np.unique(groups, return_inverse=True)
    members = memberships(distinct, len(quality))
    return _coproduct(quality * _novelties(distance[:-1, :-1], quality, members), members)[rows]


def _novelties(between: Floats, quality: Floats, members: NDArray[np.bool_]) -> Floats:
    """Each caller's distance to the nearest better member of each group, or 1: a copy of another adds nothing.

    The paper takes the farthest member, and the published code the nearest of all callers.
    """
    order = np.argsort(-quality, kind="stable")
    novelties = np.ones(members.shape)
    for place, caller in enumerate(order):
        better, rows = order[:place], members[:, caller]
        novelties[rows, caller] = np.where(members[rows][:, better], between[caller, better], 1).min(axis=1, initial=1)
    return novelties


def _coproduct(probabilities: Floats, members: NDArray[np.bool_]) -> Floats:
    """Eq. 1 prints a plain product, under which every further caller would lower a group's expectation."""
    return 1 - np.prod(1 - probabilities, axis=1, where=members)


def cutoff(partition: Partition, ran: int) -> float | None:
    """The expectation from which pieces gave the best pooled Jaccard; None where there is no training data.

    The search sees the training samples as if only the callers of `ran` had run, so that a missing caller does not
    count against a call. It uses the samples that ran the most of those callers.
    """
    in_common = np.bitwise_count(np.array(partition.ran, np.int64) & ran)
    usable = in_common == in_common.max(initial=1)
    groups = np.array(partition.groups, np.int64)[usable] & ran
    true_bases, false_bases = np.array([partition.true_bases, partition.false_bases])[:, usable]
    called = groups != 0
    if not (true_bases + false_bases)[called].any():
        return None
    if not true_bases[called].any():
        return np.inf
    levels, rows = np.unique(-expectations(partition, groups[called]), return_inverse=True)
    found, wrong = (np.cumsum(np.bincount(rows, bases[called])) for bases in (true_bases, false_bases))
    return float(-levels[np.argmax(found / (true_bases.sum() + wrong))])  # A tie goes to the stricter cutoff.
