"""Half-open intervals on one axis, as arrays of starts and ends. Intervals that only touch do not overlap."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

# Contigs are laid this far apart on one axis for the length of a kernel call; no table stores such positions.
CONTIG_STRIDE = 1 << 34


def expand_ranges(lows: Ints, highs: Ints) -> tuple[Ints, Ints]:
    """Every (i, j) with lows[i] <= j < highs[i]."""
    counts = np.maximum(highs - lows, 0)
    owners = np.repeat(np.arange(len(lows)), counts)
    return owners, np.arange(len(owners)) + (lows - (np.cumsum(counts) - counts))[owners]


def merge_intervals(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The sorted union, with touching intervals joined."""
    if not len(starts):
        return starts, ends
    order = np.argsort(starts, kind="stable")
    starts, reach = starts[order], np.maximum.accumulate(ends[order])
    opens = np.r_[True, starts[1:] > reach[:-1]]
    return starts[opens], reach[np.r_[opens[1:], True]]


def covered_bases(starts: Ints, ends: Ints, region_starts: Ints, region_ends: Ints) -> Ints:
    """How many bases of each interval lie in the regions."""
    region_starts, region_ends = merge_intervals(region_starts, region_ends)
    if not len(region_starts):
        return np.zeros_like(starts)
    before = np.r_[0, np.cumsum(region_ends - region_starts)]

    def covered_up_to(positions: Ints) -> Ints:
        opened = np.searchsorted(region_starts, positions)
        return before[opened] - np.where(opened > 0, np.maximum(region_ends[opened - 1] - positions, 0), 0)

    return covered_up_to(ends) - covered_up_to(starts)
