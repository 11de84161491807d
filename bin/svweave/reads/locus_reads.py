"""What the reads at a locus show of its candidate haplotypes: counts of k-mers, and the distance between its flanks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svweave.reads.library import Library
from svweave.reads.loci import Locus
from svweave.reads.regions import Floats, Ints, Regions
from svweave.reads.sequences import KmerIndex, Kmers, moving_average, reverse_complement

ANCHOR_K = 20
MIN_ANCHOR_KMERS = 3
ANCHOR_BP = 30
MAPPING_K = 12


@dataclass(frozen=True)
class KmerCounts:
    """Of the k-mers whose copy number differs between the haplotypes. Tables have a row for each haplotype."""

    observed: Floats
    expected: NDArray[np.float32]
    # Reads from deep within an insertion may be mapped anywhere. This counts only those that must be here.
    expected_here: NDArray[np.float32]
    matches: NDArray[np.float32]  # How many of the k-mers in each read each haplotype has.


@dataclass(frozen=True)
class Spans:
    """Fragments with an end in a flank. Lengths leave out the locus itself."""

    flanks_of_spanning: Ints  # With an end in each flank: their length in the flanks.
    flank_of_entering: Ints  # With the other end in the locus, unmapped or far away: their length in the one flank.
    lengths_read: Ints  # The length of the locus in each read that holds both flanks.
    reads_inside: int


class LocusReads:
    def __init__(self, regions: Regions, library: Library, locus: Locus) -> None:
        chrom, flank = locus.alleles[0].chrom, library.max_insert
        self.library, self.locus, self.flank = library, locus, flank
        window = regions.bases(chrom, locus.start - flank, locus.end + flank)
        self.left, self.reference, self.right = window[:flank], window[flank:-flank], window[-flank:]
        self.reads = reads = regions.reads(chrom, locus.start - flank, locus.end + flank)
        # An unmapped read is turned to face its mate.
        self.reverse = np.where(reads.mapped, reads.reverse, ~reads.mate_reverse)
        texts = [read.query_sequence or "" for read in reads.segments]
        for index in np.flatnonzero(self.reverse != reads.reverse):
            texts[index] = reverse_complement(texts[index])
        self.kmers = Kmers("".join(f"{text}." for text in texts))
        self.read_of = np.repeat(np.arange(len(reads)), reads.length + 1)
        self.offsets = np.cumsum(reads.length + 1) - reads.length - 1

        expected, clear = library.expected_reads(window) * locus.alleles[0].ploidy, library.read_length // 2
        self.flank_reads = reads.count(locus.start - flank, locus.start - clear) + reads.count(
            locus.end + clear, locus.end + flank
        )
        self.scale = library.local_scale(
            self.flank_reads, expected[: flank - clear].sum() + expected[clear - flank :].sum()
        )
        self.depth = self.flank_reads * library.read_length / (2 * (flank - clear))


class Candidates:
    """Haplotypes spelled out between the flanks, the reference first, and set against the reads."""

    def __init__(self, reads: LocusReads, bodies: Sequence[str]) -> None:
        self.reads, library = reads, reads.library
        self.lengths = np.array([len(body) for body in bodies])
        text = "".join(reads.left + body + reads.right for body in bodies)
        sizes = self.lengths + 2 * reads.flank
        self.kmers = Kmers(text)
        self.haplotype_of = np.repeat(np.arange(len(bodies)), sizes)
        self.places = np.arange(len(text)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.remaining = np.repeat(sizes, sizes) - self.places
        self.rates = library.expected_reads(text) * reads.scale
        hashes = self.kmers.hashes(MAPPING_K)
        known = np.ones(len(text), bool)
        known[: len(hashes)] = KmerIndex(hashes[: sizes[0]]).find(hashes) > 0
        alignable = moving_average(known, 2 * MAPPING_K) > 0.1
        self.maps_here = moving_average(alignable, library.read_length) > 0.6
        self.fraction_here = moving_average(self.maps_here, library.read_length - ANCHOR_K)

    def _numbered(self, k: int) -> tuple[Ints, Ints, Ints, Ints]:
        """The haplotypes' k-mers as positions and numbers, their copy numbers, and the numbers of the reads' k-mers."""
        positions = np.flatnonzero(self.remaining >= k)
        hashes = self.kmers.hashes(k)[positions]
        index = KmerIndex(hashes)
        numbers = index.find(hashes)
        cells = self.haplotype_of[positions] * len(index) + numbers
        copies = np.bincount(cells, minlength=len(self.lengths) * len(index)).reshape(len(self.lengths), -1)
        copies[:, 0] = 0
        return positions, numbers, copies, index.find(self.reads.kmers.hashes(k))

    def kmer_counts(self, k: int) -> KmerCounts:
        positions, numbers, copies, in_reads = self._numbered(k)
        differs = (copies != copies[0]).any(axis=0)
        column_of, width = np.cumsum(differs) * differs, differs.sum() + 1
        cells = self.haplotype_of[positions] * width + column_of[numbers]
        rates = (
            self.rates[positions + k // 2]
            * max(self.reads.library.read_length - k + 1, 0)
            * self._survival(k, in_reads)
        )
        expected, here = (
            np.bincount(cells, weights, len(copies) * width).reshape(len(copies), -1)[:, 1:].astype(np.float32)
            for weights in (rates, rates * self.fraction_here[positions + k // 2])
        )
        hits = np.flatnonzero(differs[in_reads])
        columns, readers = column_of[in_reads[hits]] - 1, self.reads.read_of[hits]
        matches = np.zeros((len(copies), len(self.reads.reads)), np.float32)
        if len(hits):
            firsts = np.flatnonzero(np.diff(readers, prepend=-1))
            matches[:, readers[firsts]] = np.add.reduceat((expected > 0)[:, columns], firsts, axis=1, dtype=np.int16)
        return KmerCounts(np.bincount(columns, minlength=width - 1).astype(float), expected, here, matches)

    def _survival(self, k: int, in_reads: Ints) -> float:
        """The fraction of k-mers that sequencing errors and small variants spare, from the reads in the flanks."""
        reads, locus, flank = self.reads.reads, self.reads.locus, self.reads.flank
        inside = (reads.start >= locus.start - flank) & (reads.end <= locus.end + flank)
        clear = inside & ((reads.end < locus.start) | (reads.start > locus.end)) & reads.mapped
        found = np.count_nonzero(in_reads[clear[self.reads.read_of[: len(in_reads)]]])
        return (found + 100) / (np.maximum(reads.length[clear] - k + 1, 0).sum() + 100) / 0.98

    def spans(self) -> Spans:
        """Reads are placed by the k-mers that are unique to a flank, wherever the aligner put them."""
        source, flank, reads = self.reads, self.reads.flank, self.reads.reads
        _, numbers, copies, in_reads = self._numbered(ANCHOR_K)
        unique, last = (copies == 1).all(axis=0), flank - ANCHOR_K + 1
        right_start = flank + self.lengths[0]
        before, after = (
            self._read_starts(numbers[start : start + last], unique, in_reads) for start in (0, right_start)
        )
        before, after = flank - before, after + reads.length  # How far each read reaches into each flank, or NaN.
        holds_both = ~np.isnan(before + after)
        outer = np.where(source.reverse, after, before)
        opposite = np.where(source.reverse, before, after)
        # The fragment ends within the flank if its other read stops short of the locus.
        stops_short = opposite > reads.length - ANCHOR_BP
        first_seen: dict[str | None, int] = {}
        mates = np.full(len(reads), -1)
        for index, read in enumerate(reads.segments):
            if (other := first_seen.setdefault(read.query_name, index)) != index:
                mates[index], mates[other] = other, index
        has_mate = mates >= 0
        anchored = reads.paired & (outer >= ANCHOR_BP)
        spanning = anchored & has_mate & anchored[mates] & (source.reverse != source.reverse[mates])
        length = source.library.read_length
        in_flank = (reads.middle < source.locus.start - length // 2) | (reads.middle > source.locus.end + length // 2)
        same_side = has_mate & (
            stops_short[mates] | (in_flank & reads.mapped & np.isnan(before) & np.isnan(after))[mates]
        )
        entering = anchored & ~spanning & ~same_side & (outer < flank - length // 2)
        return Spans(
            (outer + outer[mates])[spanning & ~source.reverse].astype(int),
            outer[entering].astype(int),
            (reads.length - before - after)[holds_both].astype(int),
            int(np.count_nonzero(~(before > length / 2) & ~(after > length / 2) & ~(in_flank & reads.mapped))),
        )

    def _read_starts(self, flank_numbers: Ints, unique: NDArray[np.bool_], in_reads: Ints) -> Floats:
        """Where each read would start, from the start of a flank. NaN if it has too few of that flank's k-mers."""
        source = self.reads
        place_of = np.full(len(unique), -1, np.int16)
        place_of[flank_numbers] = np.arange(len(flank_numbers))
        place_of[~unique] = -1
        places = place_of.take(in_reads)
        hits = np.flatnonzero(places >= 0)
        counts = np.bincount(source.read_of[hits], minlength=len(source.reads))
        placed = counts >= MIN_ANCHOR_KMERS
        middle = hits[(np.cumsum(counts) - (counts + 1) // 2)[placed]]
        starts = np.full(len(counts), np.nan)
        starts[placed] = places[middle] - (middle - source.offsets[placed])
        return starts

    def expected_inside(self) -> tuple[Floats, Floats]:
        """For each haplotype, the reads whose middle is in the locus: those that must be mapped here, and all."""
        inside = (self.places >= self.reads.flank) & (self.remaining > self.reads.flank)
        rates = self.rates * inside
        return np.bincount(self.haplotype_of, rates * self.maps_here).astype(float), np.bincount(
            self.haplotype_of, rates
        ).astype(float)
