"""What the sequencing library looks like, estimated from the sample's own reads: depth, GC bias and insert sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svweave.reads.regions import Floats, Ints, Reads, Regions
from svweave.reads.sequences import as_bytes, fragment_gc, moving_average

WINDOWS = 80
SAMPLED_BP = 120_000
MAX_WINDOW_BP = 10_000
BIN_BP = 250
MAX_INSERT_BP = 2000
MIN_PAIRS = 30
STRAY_MATES = 0.02  # The fraction of pairs whose mate is unmapped or far away for no reason.
STRAY_INSERT = 2e-5  # The probability of any one insert size, for a pair that fits neither allele.
OUTLIER_SD = 2.5
TYPICAL_GC = 0.42
# The prior on the intercept, slope and curvature of log depth against GC fraction. Depth falls at both extremes.
GC_PRIOR_MEAN, GC_PRIOR_SD = np.array([0.0, 0.0, -2.0]), np.array([100.0, 1.0, 2.5])


@dataclass(frozen=True)
class Library:
    read_length: int
    rate: float  # Reads for each base of one haplotype, at typical GC content.
    gc_terms: tuple[float, float]  # The slope and curvature of log depth.
    variation: float  # The relative standard deviation of depth between regions, beyond GC bias and sampling.
    inserts: Floats  # The probability of each insert size. All zero when the reads are unpaired.
    typical_insert: int
    max_insert: int

    def expected_reads(self, bases: str) -> Floats:
        """How many reads of one haplotype have their middle at each base."""
        gc = fragment_gc(bases, self.typical_insert) - TYPICAL_GC
        bias = np.exp(np.clip(self.gc_terms[0] * gc + self.gc_terms[1] * gc**2, -1.5, 0.7))
        return self.rate * bias * (as_bytes(bases) != ord("N"))

    def insert_probability(self, sizes: Ints) -> Floats:
        return self.inserts.take(sizes, mode="clip")

    def insert_at_most(self, sizes: Ints) -> Floats:
        return np.cumsum(self.inserts).take(sizes, mode="clip")

    def local_scale(self, observed: Sequence[float], expected: Sequence[float]) -> float:
        """The depth of a region relative to the sample's, from the reads in its two flanks.

        Flanks that disagree are ignored: a gap or another variant lies in one of them.
        """
        if min(expected) < 1:
            return 1.0
        ratio, noise = sum(observed) / sum(expected), 2 / sum(expected)  # Reads come in pairs.
        difference = observed[0] / expected[0] - observed[1] / expected[1]
        if difference**2 > OUTLIER_SD**2 * 4 * ratio * noise:
            return 1.0
        is_outlier = (ratio - 1) ** 2 > OUTLIER_SD**2 * (noise + self.variation**2)
        return ratio if is_outlier else 1 + (ratio - 1) * self.variation**2 / (noise + self.variation**2)


def estimate_library(regions: Regions, sites: Sequence[tuple[str, int, int]], copies: int = 2) -> Library | None:
    """From windows beside the sites, so that a file cut down to them works too. None if there are no reads."""
    sides = [(chrom, place, side) for chrom, start, end in sites for place, side in ((start, -1), (end, 1))]
    width = min(SAMPLED_BP // min(max(len(sides), 1), WINDOWS), MAX_WINDOW_BP) // BIN_BP * BIN_BP
    windows = []
    starts = [(chrom, at + 2 * BIN_BP if side > 0 else at - 2 * BIN_BP - width) for chrom, at, side in sides]
    for chrom, start in _by_usefulness(regions, starts, width):
        if (reads := regions.reads(chrom, start, start + width)).confident.any():
            windows.append((reads, start, regions.bases(chrom, start - BIN_BP, start + width + BIN_BP)))
        if len(windows) == WINDOWS:
            break
    if not windows:
        return None
    read_length = round(np.concatenate([reads.length for reads, _, _ in windows]).mean())
    sizes = np.concatenate([_insert_sizes(reads) for reads, _, _ in windows])
    inserts, typical, longest = np.zeros(MAX_INSERT_BP + 1), read_length, 2 * read_length
    if len(sizes) >= MIN_PAIRS:
        low, typical, high = np.percentile(sizes, [16, 50, 84]).astype(int).tolist()
        inserts, longest = _smoothed(sizes[sizes <= high + 2 * (high - low)], high - low), 3 * high - 2 * typical
    bins = np.concatenate([_bins(*window, typical, number) for number, window in enumerate(windows)])
    if not len(bins):
        return None
    level, slope, curvature, variation = _fit_depth(*bins.T)
    rate = float(np.exp(level)) / BIN_BP / copies
    return Library(read_length, rate, (slope, curvature), variation, inserts, typical, max(longest, 2 * read_length))


def _by_usefulness(regions: Regions, starts: list[tuple[str, int]], width: int) -> list[tuple[str, int]]:
    """The windows that do not overlap, shuffled, but with those of unusual GC content early: they show its effect."""
    apart = list({(chrom, start // (2 * width)): (chrom, start) for chrom, start in starts}.values())
    shuffled = [apart[index] for index in np.random.default_rng(0).permutation(len(apart))]
    surveyed = [regions.bases(chrom, start, start + width) for chrom, start in shuffled[: 10 * WINDOWS]]
    oddness = [
        0 if "N" in bases else abs((bases.count("G") + bases.count("C")) / width - TYPICAL_GC) for bases in surveyed
    ]
    unusual = [shuffled[index] for index in np.argsort(oddness, kind="stable")[::-1][: WINDOWS // 3]]
    return list(dict.fromkeys([*unusual, *shuffled]))


def _insert_sizes(reads: Reads) -> Ints:
    sizes = reads.template_length[reads.confident & reads.mate_mapped & ~reads.reverse & reads.mate_reverse]
    return sizes[(sizes > 0) & (sizes < MAX_INSERT_BP)]


def _smoothed(sizes: Ints, spread: int) -> Floats:
    density = np.bincount(sizes, minlength=MAX_INSERT_BP + 1).astype(float)
    for _ in range(3):  # Three box filters are nearly a Gaussian one.
        density = moving_average(density, int(spread * len(sizes) ** -0.2) + 1)
    density[[0, -1]] = 0
    return density / density.sum()


def _bins(reads: Reads, start: int, padded_bases: str, insert: int, window: int) -> Floats:
    """Rows of read count, GC fraction and window number, for the bins that have reads and no N nearby."""
    gc = fragment_gc(padded_bases, insert)
    rows = [
        (reads.count(start + offset, start + offset + BIN_BP), gc[offset + BIN_BP * 3 // 2], window)
        for offset in range(0, len(padded_bases) - 2 * BIN_BP, BIN_BP)
        if "N" not in padded_bases[offset : offset + 3 * BIN_BP]
    ]
    return np.array([row for row in rows if row[0]]).reshape(-1, 3)


def _fit_depth(counts: Floats, gc: Floats, windows: Floats) -> tuple[float, float, float, float]:
    """A Poisson regression on GC content, which ignores bins at under half or over twice the fitted depth."""
    design = np.vander(gc - TYPICAL_GC, 3, increasing=True)
    terms = np.array([np.log(np.median(counts)), 0, 0])
    precision = np.diag(2 / GC_PRIOR_SD**2)  # Twice, because reads come in pairs.
    for _ in range(6):
        fitted = np.exp(design @ terms)
        kept = (counts > fitted / 2 - np.sqrt(fitted)) & (counts < fitted * 2 + np.sqrt(fitted))
        gradient = design.T @ ((counts - fitted) * kept) - precision @ (terms - GC_PRIOR_MEAN)
        terms += np.linalg.solve((design.T * fitted * kept) @ design + precision, gradient)
    observed, expected = (np.bincount(windows.astype(int), values) for values in (counts, fitted))
    ratios, noise = observed[expected > 0] / expected[expected > 0], np.median(2 / expected[expected > 0])
    spread = 1.48 * np.median(np.abs(ratios - 1))
    return terms[0], terms[1], terms[2], float(np.sqrt(max(spread**2 - noise, 0.04**2)))
