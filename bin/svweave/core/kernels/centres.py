"""Greedy clustering around centres, which cannot chain: every member is itself similar to its centre.

Only centres look at their neighbours. Centres are unlike each other, so few of them can see any one item, and a
pile of similar items costs no more than as many scattered ones.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svweave.core.kernels.intervals import CONTIG_STRIDE, Ints

Floats = NDArray[np.float64]
# From one item to several, in units of the tolerance: items are similar at 1 or less.
Distance = Callable[[int, Ints], Floats]


@dataclass(frozen=True)
class SearchWindows:
    """Where to look. Items similar to one share its group, are at most one band away, and lie within its reach."""

    groups: Ints
    bands: Ints
    positions: Ints
    reaches: Ints


def nearest_centres(places: SearchWindows, distance: Distance) -> tuple[Ints, Floats]:
    """Each item's centre and its distance from it, for items given best first.

    An item is a centre unless an earlier centre is similar to it. The others join the nearest centre, the earlier
    one on a tie.
    """
    order, windows = _windows(places)
    centres, distances = np.arange(len(order)), np.full(len(order), np.inf)
    crowded = np.flatnonzero((windows[:, 1::2] - windows[:, ::2]).sum(axis=1) > 1)
    for item in crowded.tolist():
        if distances[item] <= 1:
            continue
        below_start, below_end, start, end, above_start, above_end = windows[item].tolist()
        near = np.concatenate((order[below_start:below_end], order[start:end], order[above_start:above_end]))
        found = distance(item, near)
        nearer = (found <= 1) & (found < distances[near])
        members = near[nearer]
        centres[members], distances[members] = item, found[nearer]
    return centres, np.where(np.isinf(distances), 0.0, distances)


def _windows(places: SearchWindows) -> tuple[Ints, Ints]:
    """The items in order of place, and for each item three slices of that order: one a band."""
    order = np.lexsort((places.positions, places.bands, places.groups))
    groups, bands = places.groups[order], places.bands[order]
    # Give each (group, band) its own stretch of one sorted axis, so that a binary search finds the windows.
    # A stretch is skipped between bands that are not adjacent, so that their items never meet.
    steps = np.where(np.diff(groups, prepend=groups[:1]), 2, np.minimum(np.diff(bands, prepend=bands[:1]), 2))
    axis = np.cumsum(steps) * CONTIG_STRIDE + places.positions[order]
    reaches = np.minimum(places.reaches[order], CONTIG_STRIDE // 2)
    windows = np.empty((len(order), 6), dtype=np.int64)
    for shift in range(3):
        across = axis + (shift - 1) * CONTIG_STRIDE
        windows[order, 2 * shift] = np.searchsorted(axis, across - reaches, "left")
        windows[order, 2 * shift + 1] = np.searchsorted(axis, across + reaches, "right")
    return order, windows
