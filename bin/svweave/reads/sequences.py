"""K-mers, GC content and repeats of DNA text."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

HASH_BASE = 0x9E3779B97F4A7C15
REPEAT_K = 12
MAX_REPEAT_GAP_BP = 40
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(bases: str) -> str:
    return bases.translate(COMPLEMENT)[::-1]


def as_bytes(bases: str) -> NDArray[np.uint8]:
    return np.frombuffer(bases.encode(), np.uint8)


def moving_average(values: NDArray[np.generic], width: int) -> NDArray[np.float64]:
    """Centred on each value. Each end is extended with its own average."""
    half = width // 2
    sums = np.cumsum(
        np.concatenate(
            [np.full(half + 1, values[: half + 1].mean()), values, np.full(half, values[-half - 1 :].mean())]
        )
    )
    return (sums[2 * half + 1 :] - sums[: len(values)]) / (2 * half + 1)


def fragment_gc(bases: str, insert: int) -> NDArray[np.float64]:
    """The average GC fraction of the fragments that have a read at each base."""
    codes = as_bytes(bases)
    return moving_average(moving_average((codes == ord("G")) | (codes == ord("C")), insert), insert)


@cache
def _powers(base: int, bits: int) -> Hashes:
    return np.cumprod(np.full(1 << bits, base, np.uint64), dtype=np.uint64)


class Kmers:
    """Polynomial hashes of a text's k-mers. One pass over the text serves every k."""

    def __init__(self, bases: str) -> None:
        bits = len(bases).bit_length()
        self._sums = np.zeros(len(bases) + 1, np.uint64)
        np.cumsum(as_bytes(bases) * _powers(HASH_BASE, bits)[: len(bases)], out=self._sums[1:])
        self._inverse_powers = _powers(pow(HASH_BASE, -1, 1 << 64), bits)

    def hashes(self, k: int) -> Hashes:
        """One for each position at which a whole k-mer starts."""
        differences = self._sums[k:] - self._sums[:-k]
        return differences * self._inverse_powers[: len(differences)]


class KmerIndex:
    """Numbers the distinct k-mers from 1. About 1 in 50 collides with another, and is treated as absent."""

    def __init__(self, hashes: Hashes) -> None:
        ordered = np.sort(hashes)
        distinct = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(ordered)]]
        bits = len(distinct).bit_length() + 4
        self._shift = np.uint64(64 - bits)
        self._hashes = np.concatenate([np.zeros(1, np.uint64), distinct])
        # A table is ten times as fast as a binary search, and lookups are most of the work at a locus.
        self._slots = np.zeros(1 << bits, np.int32)
        self._slots[(distinct >> self._shift).view(np.int64)] = np.arange(1, len(self._hashes))

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, hashes: Hashes) -> NDArray[np.int32]:
        """The number of each k-mer, or 0."""
        numbers = self._slots.take((hashes >> self._shift).view(np.int64))
        return numbers * (self._hashes.take(numbers) == hashes)


def repeat_lengths(before: str, like_before: str, like_after: str, after: str) -> tuple[int, int]:
    """How far back `before` is made of words of `like_before`, and how far on `after` is of `like_after`."""
    return _resembling_length(like_before[::-1], before[::-1]), _resembling_length(like_after, after)


def _resembling_length(allele: str, flank: str) -> int:
    reached = 0
    place, step = 0, REPEAT_K // 3
    while place <= min(reached + MAX_REPEAT_GAP_BP, len(flank) - REPEAT_K):
        if (word := flank[place : place + REPEAT_K]) in allele and "N" not in word:
            reached = place + REPEAT_K
        place += step
    return reached
