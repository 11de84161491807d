"""Depth inside a deletion or duplication, against its flanks and its GC content."""

from dataclasses import dataclass

import numpy as np

from svweave.reads.alleles import Allele
from svweave.reads.library import Library
from svweave.reads.regions import Floats, Regions

MIN_SIZE_BP = 300
FLANK_BP, WINDOW_BP = 500, 1000
MAX_WINDOWS = 6
MIN_EXPECTED_READS = 5
# Depth is heavy-tailed, because of repeats and other variants: Student's t with this many degrees of freedom.
TAIL_DEGREES = 6
RELATIVE_ERROR, STRAY_DEPTH = 0.07, 0.04


@dataclass(frozen=True)
class Depth:
    ratio: float  # 1 where the sample has its normal number of copies.
    expected_reads: float
    confident_fraction: float  # Of the reads inside, those with a good mapping quality.

    def log_likelihoods(self, allele: Allele) -> Floats:
        change = np.arange(allele.ploidy + 1) / allele.ploidy
        expected = 1 + change if allele.type == "DUP" else 1 - change
        # Where reads map equally well to another copy, they share a change of depth with it.
        error = RELATIVE_ERROR * expected + STRAY_DEPTH + 0.3 * (1 - self.confident_fraction)
        variance = 2 * expected / self.expected_reads + error**2
        ratio = min(self.ratio, expected.max())  # Further copies are no evidence against the nearest genotype.
        misfit = np.log1p((ratio - expected) ** 2 / variance / TAIL_DEGREES)
        return -(TAIL_DEGREES + 1) / 2 * misfit - np.log(variance) / 2


def measure_depth(regions: Regions, library: Library, allele: Allele) -> Depth | None:
    """None for other types, for short alleles, and where the flanks have no reads. Long alleles are sampled."""
    size = allele.end - allele.start
    if allele.type not in ("DEL", "DUP") or size < MIN_SIZE_BP:
        return None
    margin = 0 if allele.exact else min(size // 10, WINDOW_BP)
    flanks = [
        _window(regions, library, allele, start, start + FLANK_BP)
        for start in (allele.start - margin - FLANK_BP, allele.end + margin)
    ]
    observed, expected, _ = np.transpose(flanks)
    if observed.sum() < MIN_EXPECTED_READS:
        return None
    scale = library.local_scale(observed, expected)
    count = min(size // WINDOW_BP + 1, MAX_WINDOWS)
    edges = np.linspace(allele.start + margin, allele.end - margin, count + 1).astype(int)
    centres, reach = (edges[1:] + edges[:-1]) // 2, min(edges[1] - edges[0], WINDOW_BP) // 2
    windows = np.array([_window(regions, library, allele, centre - reach, centre + reach) for centre in centres])
    observed, expected, confident = windows[windows[:, 1] * scale >= MIN_EXPECTED_READS].T
    if not len(observed):
        return None
    ambiguous = (observed - confident).sum() / max(observed.sum(), expected.sum() * scale)
    return Depth(float(np.median(observed / expected)) / scale, expected.sum() * scale, 1 - ambiguous)


def _window(regions: Regions, library: Library, allele: Allele, start: int, end: int) -> tuple[int, float, int]:
    """Reads seen, reads expected, and confidently mapped reads."""
    reads = regions.reads_covering(allele.chrom, start, end)
    inside = reads.mapped & (reads.middle >= start) & (reads.middle < end)
    expected = library.expected_reads(regions.bases(allele.chrom, start, end)).sum() * allele.ploidy
    return int(inside.sum()), expected, int((inside & reads.confident).sum())
