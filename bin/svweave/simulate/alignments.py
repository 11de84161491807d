"""A BAM of error-free read pairs, each placed where it came from, so that the demo needs no aligner."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import pysam
from numpy.random import Generator

from svweave.simulate.population import Population
from svweave.simulate.reads import INSERT_BP, READ_BP, Segment, draw_fragments, haplotype, reverse_complement

MIN_ALIGNED_BP = 30  # As in BWA, a shorter piece of a read is only clipped.
MAX_PROPER_BP = INSERT_BP[0] + 4 * INSERT_BP[1]
QUALITIES = "F" * READ_BP


class Alignment(NamedTuple):
    length: int
    start: int
    reverse: bool
    cigar: str
    bases: bytes  # On the reference's strand.


def write_bam(rng: Generator, population: Population, sample: str, path: Path, depth: float) -> None:
    text = path.with_suffix(".sam")
    with text.open("w", encoding="ascii") as sam:
        sam.writelines(f"@SQ\tSN:{name}\tLN:{len(bases)}\n" for name, bases in population.reference.items())
        sam.write(f"@RG\tID:{sample}\tSM:{sample}\tPL:ILLUMINA\n")
        for copy, present in enumerate(population.haplotypes[sample]):
            for chrom in population.reference:
                molecule = _Molecule(haplotype(population, chrom, present))
                for number, (start, end, flipped) in enumerate(draw_fragments(rng, len(molecule.bases), depth / 2)):
                    mates = [molecule.align(start, reverse=False), molecule.align(end - READ_BP, reverse=True)]
                    name = f"{chrom}:{copy}:{number}"
                    sam.writelines(_sam_lines(name, chrom, mates[::-1] if flipped else mates, sample))
    pysam.sort("-l", "1", "--no-PG", "-o", str(path), str(text))
    pysam.index(str(path))
    text.unlink()


class _Molecule:
    def __init__(self, segments: list[Segment]) -> None:
        self.segments = segments
        self.bases = b"".join(segment.bases for segment in segments)
        self.bounds = [0, *accumulate(len(segment.bases) for segment in segments)]

    def align(self, start: int, reverse: bool) -> list[Alignment]:
        """The pieces of the read at `start`, longest first. One of length 0 stands for an unmapped read."""
        end, pieces = start + READ_BP, []
        read = self.bases[start:end]
        for index in range(bisect_right(self.bounds, start) - 1, bisect_right(self.bounds, end - 1)):
            segment, low, high = self.segments[index], self.bounds[index], self.bounds[index + 1]
            left, right = max(low - start, 0), max(end - high, 0)
            if segment.start is None or (length := READ_BP - left - right) < MIN_ALIGNED_BP:
                continue
            offset, bases = max(start - low, 0), read
            if segment.inverted:
                offset, left, right, bases = max(high - end, 0), right, left, reverse_complement(read)
            cigar = f"{left}S" * bool(left) + f"{length}M" + f"{right}S" * bool(right)
            pieces.append(Alignment(length, segment.start + offset, reverse != segment.inverted, cigar, bases))
        return sorted(pieces, reverse=True) or [
            Alignment(0, 0, False, "*", reverse_complement(read) if reverse else read)
        ]


def _sam_lines(name: str, chrom: str, mates: list[list[Alignment]], sample: str) -> Iterator[str]:
    if not (mates[0][0].length or mates[1][0].length):
        return
    for which, pieces in enumerate(mates):
        own, mate = pieces[0], mates[1 - which][0]
        span = max(own.start + own.length, mate.start + mate.length) - min(own.start, mate.start)
        is_left = (own.start, which) < (mate.start, 1 - which)
        size = (span if is_left else -span) if own.length and mate.length else 0
        proper = 0 < abs(size) <= MAX_PROPER_BP and own.reverse != is_left == mate.reverse
        flag = 1 + 2 * proper + 4 * (not own.length) + 8 * (not mate.length) + 32 * mate.reverse + (64 << which)
        for piece in pieces:
            others = "".join(
                f"{chrom},{other.start + 1},{'+-'[other.reverse]},{other.cigar},60,0;"
                for other in pieces
                if other is not piece
            )
            yield (
                f"{name}\t{flag + 16 * piece.reverse + 2048 * (piece is not own)}\t{chrom}\t"
                f"{(piece if piece.length else mate).start + 1}\t{60 * bool(piece.length)}\t{piece.cigar}\t=\t"
                f"{(mate if mate.length else own).start + 1}\t{size}\t{piece.bases.decode()}\t{QUALITIES}\t"
                f"RG:Z:{sample}\tNM:i:0" + (f"\tSA:Z:{others}\n" if others else "\n")
            )
