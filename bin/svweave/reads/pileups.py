"""Regions that a sample's own depth marks as not worth calling: pile-ups, and minor contigs with few reads."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import polars as pl
import pysam
from numpy.typing import NDArray

from svweave.core.kernels.intervals import merge_intervals
from svweave.reads.reference_regions import LISTED_COLUMNS

MINOR_LENGTH_FRACTION = 0.01  # Of the longest contig. Only a minor contig is skipped for its length or low depth.
MIN_CONTIG_BP = 10_000
MIN_DEPTH_FRACTION = 0.25  # Of the major contigs' median.

WINDOW_BP = 16_384  # The resolution of a BAM index.
BIN_BP = 256
SAMPLED_WINDOWS = 100
SUSPECT_SIZE_RATIO = 1.25  # A window's bytes against the median window's.
PILEUP_DEPTH_RATIO = 10
MIN_PILEUP_DEPTH = 300
# What a pile-up's reads would cover at the usual depth. Less may be an expanded repeat, which is a variant.
MIN_PILEUP_SEQUENCE_BP = 20_000
PILEUP_MARGIN_BP = 2 * BIN_BP

Window = tuple[str, int, int]


def depth_regions(bam: pysam.AlignmentFile, skipped: Collection[str]) -> pl.DataFrame:
    """The regions, each with its `reason`, on the contigs that are not `skipped` already."""
    lengths = dict(zip(bam.references, bam.lengths, strict=True))
    density = {
        row.contig: row.mapped / lengths[row.contig] for row in bam.get_index_statistics() if row.contig not in skipped
    }
    minor = {name for name in density if lengths[name] < MINOR_LENGTH_FRACTION * max(lengths.values())}
    typical = np.median([value for name, value in density.items() if value and name not in minor] or [0])
    reasons = {name: "low_depth" for name in minor if density[name] < MIN_DEPTH_FRACTION * typical}
    reasons |= {name: "short" for name in minor if lengths[name] < MIN_CONTIG_BP}
    rows = [(name, 0, lengths[name], reason) for name, reason in reasons.items()]
    searched = {name: lengths[name] for name, value in density.items() if value and name not in reasons}
    rows += [(*region, "pileup") for region in find_pileups(bam, searched)]
    return pl.DataFrame(rows, LISTED_COLUMNS, orient="row")


def find_pileups(bam: pysam.AlignmentFile, lengths: dict[str, int]) -> list[Window]:
    """Runs of bins far deeper than the sample's median. Only windows that take up unusual room in the file are read."""
    sizes = _window_sizes(bam, lengths)
    if not sizes:
        return []
    windows = list(sizes)
    sampled = np.concatenate([_depths(bam, window) for window in windows[:: -(-len(windows) // SAMPLED_WINDOWS)]])
    usual_depth = np.median(sampled[sampled > 0] if sampled.any() else 0)
    limit = max(MIN_PILEUP_DEPTH, PILEUP_DEPTH_RATIO * usual_depth)
    usual_size = np.median([size for size in sizes.values() if size < np.inf] or [0])

    deep: dict[str, dict[int, float]] = defaultdict(dict)  # By contig and start.
    for (name, start, end), size in sizes.items():
        if size > SUSPECT_SIZE_RATIO * usual_size:
            depths = _depths(bam, (name, start, end))
            for index in np.flatnonzero(depths > limit).tolist():
                deep[name][start + BIN_BP * index] = depths[index]

    pileups = []
    for name, bins in deep.items():
        positions = np.array(list(bins))
        starts, ends = merge_intervals(positions - PILEUP_MARGIN_BP, positions + BIN_BP + PILEUP_MARGIN_BP)
        bases = np.add.reduceat(list(bins.values()), positions.searchsorted(starts)) * BIN_BP
        spans = np.column_stack([starts, ends])[bases >= MIN_PILEUP_SEQUENCE_BP * usual_depth]
        pileups += [(name, start, end) for start, end in spans.clip(0, lengths[name]).tolist()]
    return pileups


def _window_sizes(bam: pysam.AlignmentFile, lengths: dict[str, int]) -> dict[Window, float]:
    """The bytes from each window's first read to the next window's. Infinite for a contig's last window."""
    sizes: dict[Window, float] = {}
    for name, length in lengths.items():
        offsets = {}
        for start in range(0, length, WINDOW_BP):
            window = name, start, min(start + WINDOW_BP, length)
            # A read that starts earlier belongs to the window before.
            if any(read.reference_start >= start for read in bam.fetch(*window)):
                offsets[window] = bam.tell() >> 16
        sizes |= zip(offsets, np.diff([*offsets.values(), np.inf]), strict=True)
    return sizes


def _depths(bam: pysam.AlignmentFile, window: Window) -> NDArray[np.float64]:
    """Each bin's aligned bases over its length, with a read counted where it starts."""
    reads = [
        (read.reference_start - window[1], read.reference_length or 0)
        for read in bam.fetch(*window)
        if read.reference_start >= window[1] and not (read.is_duplicate or read.is_secondary)
    ]
    starts, bases = np.array(reads, int).reshape(-1, 2).T
    return np.bincount(starts // BIN_BP, bases) / BIN_BP
