"""What the reads at a locus show of its candidate haplotypes: counts of k-mers, and the distance between its flanks."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svweave.reads.library import Library
from svweave.reads.loci import Locus
from svweave.reads.regions import Flags, Floats, Ints, Regions
from svweave.reads.sequences import KmerIndex, Kmers, moving_average, reverse_complement

SHORT_K, LONG_K = 24, 48
WORD_BP = 14
MIN_CHANGE_BP, MIN_SV_BP = 8, 50
MIN_ANCHOR_KMERS = 3
ANCHOR_BP = 30  # How far a read must reach into a flank to be placed by it.
MIN_LOST_MATES, MIN_LOST_FRACTION = 3, 0.05
MIN_REFERENCE_FRACTION = 0.6  # Of a read, for an aligner to keep it here when the rest matches elsewhere.


@dataclass(frozen=True)
class KmerCounts:
    """Of the k-mers whose copy number differs between the haplotypes. Tables have a row for each haplotype."""

    k: int
    observed: NDArray[np.float32]
    expected: NDArray[np.float32]
    # Reads of inserted sequence may be mapped anywhere. This counts only those that must be here.
    expected_here: NDArray[np.float32]
    # For each occurrence in a read, in the reads' order: the k-mer's column, and the read.
    columns: Ints
    readers: Ints

    def matches(self) -> Ints:
        """For each haplotype, and each read that has any of these k-mers, how many they share."""
        firsts = np.flatnonzero(np.diff(self.readers, prepend=-1))
        return np.add.reduceat((self.expected > 0).take(self.columns, axis=1), firsts, axis=1, dtype=np.int16)


@dataclass(frozen=True)
class Spans:
    """Fragments that reach the locus. Lengths in the flanks leave out the locus itself."""

    spanning: Ints  # Those with an end in each flank: their length in the flanks.
    entering: Ints  # Those with one end in a flank, and the other in the locus, unmapped or far away: the same.
    lengths_read: Ints  # The length of the locus in each read that holds both flanks.
    aligned: Ints  # The other confidently aligned pairs: a row of starts and one of ends, from the locus's start.
    reads_inside: int  # With their middle in the locus.
    loses_reads: bool  # Whether mates that should be in the locus are unmapped or far away.


class LocusReads:
    """The reads of a locus and its flanks. `scale` is the depth here, relative to the sample's."""

    def __init__(self, regions: Regions, library: Library, locus: Locus) -> None:
        chrom, flank = locus.alleles[0].chrom, library.max_insert
        self.library, self.locus, self.flank = library, locus, flank
        window = regions.bases(chrom, locus.start - flank, locus.end + flank)
        self.left, self.reference, self.right = window[:flank], window[flank:-flank], window[-flank:]
        self.reads = reads = regions.reads(chrom, locus.start - flank, locus.end + flank)
        self.mates = reads.mates()
        # An unmapped read is turned to face its mate.
        self.reverse = np.where(reads.mapped, reads.reverse, ~reads.mate_reverse)
        texts = [read.query_sequence or "" for read in reads.segments]
        for index in np.flatnonzero(self.reverse != reads.reverse):
            texts[index] = reverse_complement(texts[index])
        # Reads that are aligned whole and well clear of the locus have nothing to add, and are most of the reads.
        self.in_flank = reads.mapped & ((reads.end < locus.start - ANCHOR_BP) | (reads.start > locus.end + ANCHOR_BP))
        self.searched = np.flatnonzero(~self.in_flank | (reads.left_clip + reads.right_clip >= SHORT_K))
        sizes = reads.length[self.searched] + 1
        texts = [texts[index] for index in self.searched.tolist()]
        self.kmers = Kmers(".".join([*texts, ""]))
        # The locus as it is in each read that holds the words on both sides of it.
        parts = (text.partition(self.left[-WORD_BP:])[2].rpartition(self.right[:WORD_BP]) for text in texts)
        self.bodies_read = {
            index: body for index, (body, is_whole, _) in zip(self.searched.tolist(), parts, strict=True) if is_whole
        }
        self.read_of = np.repeat(self.searched, sizes)
        self.offsets = np.zeros(len(reads), int)
        self.offsets[self.searched] = np.cumsum(sizes) - sizes

        width = flank - library.read_length // 2
        rates = library.expected_reads(window) * locus.alleles[0].ploidy
        observed = [reads.count(start, start + width) for start in (locus.start - flank, locus.end + flank - width)]
        # Depth falls towards a gap in the reference or a contig's end, so such a flank is no guide.
        is_whole = "N" not in self.left + self.right
        self.scale = library.local_scale(observed, [rates[:width].sum(), rates[-width:].sum()]) if is_whole else 1.0
        self.depth = sum(observed) * library.read_length / (2 * width)

    def small_changes(self) -> list[str]:
        """Versions of the locus that several reads hold whole, and whose length differs too little for an SV.

        A catalogue leaves these out, and a repeat that has grown by 40 bp would be taken for its allele of 60 bp.
        """
        by_length: defaultdict[int, list[str]] = defaultdict(list)
        for body in self.bodies_read.values():
            if MIN_CHANGE_BP <= abs(len(body) - len(self.reference)) < MIN_SV_BP:
                by_length[len(body)].append(body)
        listed = {len(self.reference) + len(a.bases or "") - (a.end - a.start) for a in self.locus.alleles}
        return [
            statistics.mode(bodies) for length, bodies in by_length.items() if len(bodies) > 1 and length not in listed
        ]


class _Numbered:
    """The k-mers of the haplotypes and of the reads, as numbers. 0 is a k-mer of no haplotype."""

    def __init__(self, candidates: "Candidates", k: int) -> None:
        self.k, self.positions = k, np.flatnonzero(candidates.remaining >= k)
        hashes = candidates.kmers.hashes(k)[self.positions]
        index = KmerIndex(hashes)
        self.numbers, self.in_reads = index.find(hashes), index.find(candidates.source.kmers.hashes(k))
        self.haplotypes, count = candidates.haplotype_of[self.positions], len(candidates.lengths)
        cells = self.haplotypes * len(index) + self.numbers
        self.copies = np.bincount(cells, minlength=count * len(index)).reshape(count, -1)
        self.copies[:, 0] = 0


class Candidates:
    """Haplotypes spelled out between the flanks, the reference first, and set against the reads."""

    def __init__(self, source: LocusReads, bodies: Sequence[str]) -> None:
        self.source, library = source, source.library
        self.lengths = np.array([len(body) for body in bodies])
        # The haplotypes are joined into one text, each with a read's length of both flanks. Arrays follow that text.
        self.margin = margin = min(library.read_length + ANCHOR_BP, source.flank)
        text = "".join(source.left[-margin:] + body + source.right[:margin] for body in bodies)
        sizes = self.lengths + 2 * margin
        self.kmers = Kmers(text)
        self.haplotype_of = np.repeat(np.arange(len(bodies)), sizes)
        places = np.arange(len(text)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.remaining = np.repeat(sizes, sizes) - places
        # GC content is taken over whole fragments, which reach further into the flanks.
        whole = library.expected_reads("".join(source.left + body + source.right for body in bodies))
        self.rates = whole[np.arange(len(text)) + (2 * self.haplotype_of + 1) * (source.flank - margin)] * source.scale

        short = _Numbered(self, SHORT_K)
        self.spans = self._spans(short)
        known = np.ones(len(text), bool)
        known[short.positions] = short.copies[0, short.numbers] > 0
        like_reference = moving_average(known, SHORT_K) > 0.1
        must_map_here = moving_average(like_reference, library.read_length) > MIN_REFERENCE_FRACTION
        if not self.spans.loses_reads:
            must_map_here |= np.minimum(places, self.remaining) < margin + library.typical_insert
        inside = self.rates * ((places >= margin) & (self.remaining > margin))
        # For each haplotype, the reads with their middle in the locus: those that must be mapped here, and all.
        self.expected_inside = [np.bincount(self.haplotype_of, rates) for rates in (inside * must_map_here, inside)]
        self.fraction_here = moving_average(must_map_here, library.read_length - SHORT_K)
        long = _Numbered(self, max(min(LONG_K, library.read_length // 2), SHORT_K))
        self.short_counts, self.long_counts = self._counts(short), self._counts(long)

    def _counts(self, kmers: _Numbered) -> KmerCounts:
        count, middles = len(self.lengths), kmers.positions + kmers.k // 2
        differs = (kmers.copies != kmers.copies[0]).any(axis=0)
        column_of, width = np.cumsum(differs) * differs, differs.sum() + 1
        cells = kmers.haplotypes * width + column_of[kmers.numbers]
        rates = self.rates[middles] * max(self.source.library.read_length - kmers.k + 1, 0) * self._survival(kmers)
        expected, here = (
            np.bincount(cells, weights, count * width).reshape(count, -1)[:, 1:].astype(np.float32)
            for weights in (rates, rates * self.fraction_here[middles])
        )
        hits = np.flatnonzero(differs.take(kmers.in_reads))
        columns = column_of[kmers.in_reads[hits]] - 1
        observed = np.bincount(columns, minlength=width - 1).astype(np.float32)
        return KmerCounts(kmers.k, observed, expected, here, columns, self.source.read_of[hits])

    def _survival(self, kmers: _Numbered) -> float:
        """The fraction of the reads' k-mers that errors and uncatalogued variants spare, here at this locus."""
        source = self.source
        aligned = source.reads.mapped & ~source.in_flank
        found = np.count_nonzero(kmers.in_reads[aligned.take(source.read_of[: len(kmers.in_reads)])])
        total = np.maximum(source.reads.length[aligned] - kmers.k + 1, 0).sum()
        return max((found + 100) / (total + 100), 0.25)

    def _spans(self, kmers: _Numbered) -> Spans:
        source, reads, mates = self.source, self.source.reads, self.source.mates
        start, end, has_mate = source.locus.start, source.locus.end, mates >= 0
        # How far each read reaches into each flank, or NaN: by k-mers unique to the flank, else as it is aligned.
        unique, count = (kmers.copies == 1).all(axis=0), self.margin - kmers.k + 1
        before = self.margin - self._read_starts(kmers, kmers.numbers[:count], unique)
        after = self._read_starts(kmers, kmers.numbers[self.margin + self.lengths[0] :][:count], unique) + reads.length
        lengths_read = reads.length - before - after
        lengths_read[list(source.bodies_read)] = [len(body) for body in source.bodies_read.values()]
        is_left = np.isnan(before) & reads.mapped & (reads.start < start - 2 * ANCHOR_BP)
        is_right = np.isnan(after) & reads.mapped & (reads.end > end + 2 * ANCHOR_BP)
        before = np.where(is_left, start - reads.start + reads.left_clip, before)
        after = np.where(is_right, reads.end + reads.right_clip - end, after)

        outer, inner = np.where(source.reverse, after, before), np.where(source.reverse, before, after)
        anchored = reads.paired & (outer >= ANCHOR_BP) & (outer < source.flank)
        spanning = anchored & has_mate & anchored[mates] & (source.reverse != source.reverse[mates])
        stops_short = has_mate & (inner > reads.length - ANCHOR_BP)[mates]
        entering = anchored & ~spanning & ~stops_short
        lost = np.count_nonzero(entering & ~(has_mate & reads.mapped & reads.mapped[mates]))
        aligned = has_mate & reads.confident & reads.confident[mates] & ~reads.reverse & reads.reverse[mates]
        aligned &= ~spanning & (reads.end[mates] > start) & (reads.start < end)
        outer_ends = [(reads.start - reads.left_clip)[aligned], (reads.end + reads.right_clip)[mates[aligned]]]
        return Spans(
            spanning=(outer + outer[mates])[spanning & ~source.reverse].astype(int),
            entering=outer[entering].astype(int),
            lengths_read=lengths_read[lengths_read > -2 * ANCHOR_BP].astype(int),
            aligned=np.array(outer_ends) - start,
            reads_inside=int(np.count_nonzero(~(np.fmax(before, after) > reads.length / 2) & ~source.in_flank)),
            loses_reads=bool(lost >= max(MIN_LOST_MATES, MIN_LOST_FRACTION * entering.sum())),
        )

    def _read_starts(self, kmers: _Numbered, flank_numbers: Ints, unique: Flags) -> Floats:
        """Where each read would start, from the first of these k-mers. NaN if it has too few of them."""
        source = self.source
        place_of = np.full(len(unique), -1, np.int16)
        place_of[flank_numbers] = np.arange(len(flank_numbers))
        place_of[~unique] = -1
        places = place_of.take(kmers.in_reads)
        hits = np.flatnonzero(places >= 0)
        counts = np.bincount(source.read_of[hits], minlength=len(source.reads))
        placed = counts >= MIN_ANCHOR_KMERS
        middle = hits[(np.cumsum(counts) - (counts + 1) // 2)[placed]]
        starts = np.full(len(counts), np.nan)
        starts[placed] = places[middle] - (middle - source.offsets[placed])
        return starts
