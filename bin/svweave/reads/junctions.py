"""Evidence from alignments at an allele's breakpoints: gaps, clipped reads and read pairs.

This needs neither the allele's sequence nor exact breakpoints. At each breakend, it takes the reads that come from the
retained side, which both haplotypes supply equally, and asks whether each carries on as the reference or the allele.
"""

from dataclasses import dataclass, replace

import numpy as np
import pysam

from svweave.reads.alleles import Allele
from svweave.reads.library import STRAY_INSERT, STRAY_MATES, Library
from svweave.reads.regions import Flags, Floats, Ints, Reads, Regions
from svweave.reads.sequences import reverse_complement

OVERHANG_BP = 20  # A read must reach this far past a breakpoint to tell the alleles apart.
PROBE_BP = 14
MAX_SHIFT_BP = 300  # How far a breakpoint may be from where it is stated.
MAX_INSERTION_SHIFT_BP = 100
MIN_SIZE_RATIO = 0.6
MIN_CLIP_QUALITY = 18
MISLEADING_READS = 0.02
# Some insertions copy the bases beside them, so that only a fraction of their reads differ from the reference.
FAINT_INSERTIONS, FAINT_FRACTION = 0.05, 0.3
UNKNOWN_INSERTION_SIZES = (70, 150, 300, 5000)


@dataclass(frozen=True)
class Breakend:
    chrom: str
    position: int
    direction: int  # 1 if the bases to its left are retained, so that forward reads run into it; else -1.
    # How far the breakpoint could slide within homologous sequence, to the left and to the right.
    slide: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Support:
    log_likelihoods: Floats
    ref_reads: int
    alt_reads: int
    depth: float
    breakpoints: tuple[int, int]  # As the reads place them.


def junction_support(regions: Regions, library: Library, allele: Allele, repeat: tuple[int, int]) -> Support:
    """`repeat` is how far the flanks resemble the allele, to the left and right."""
    shift = MAX_INSERTION_SHIFT_BP if allele.type == "INS" else min((allele.size or np.inf) / 2, MAX_SHIFT_BP)
    sites = _Sites(regions, library, allele, int(shift))
    found = [sites.support(junctions) for junctions in _possible_junctions(allele, repeat)]
    return max(found, key=lambda support: support.alt_reads)


def _possible_junctions(allele: Allele, repeat: tuple[int, int]) -> list[list[tuple[Breakend, Breakend]]]:
    """The allele's junctions. A translocation of unknown orientation has four alternatives."""

    def junction(first: int, second: int, strands: str) -> tuple[Breakend, Breakend]:
        one, other = (1 if strand == "+" else -1 for strand in strands)
        return Breakend(allele.chrom, first, one, repeat), Breakend(
            allele.mate_chrom or allele.chrom, second, other, repeat
        )

    if allele.type == "TRA":
        choices = [allele.strands] if allele.strands else ["+-", "-+", "++", "--"]
        return [[junction(allele.start, allele.mate_pos or 0, strands)] for strands in choices]
    inverted = [allele.strands] if allele.strands else ["++", "--"]
    orientations = {"DUP": ["-+"], "INV": inverted}.get(allele.type, ["+-"])
    return [[junction(allele.start, allele.end, strands) for strands in orientations]]


class _Sites:
    """The reads around an allele's breakends."""

    def __init__(self, regions: Regions, library: Library, allele: Allele, shift: int) -> None:
        self.regions, self.library, self.allele, self.shift = regions, library, allele, shift
        reach = library.max_insert + shift
        places = [(allele.chrom, allele.start), (allele.mate_chrom or allele.chrom, allele.mate_pos or allele.end)]
        if allele.type != "TRA" and allele.end - allele.start < 2 * reach:
            self.reads = [regions.reads(allele.chrom, allele.start - reach, allele.end + reach)] * 2
        else:
            self.reads = [regions.reads(chrom, place - reach, place + reach) for chrom, place in places]
        counts = [reads.count(at - reach, at + reach) for reads, (_, at) in zip(self.reads, places, strict=True)]
        self.depth = sum(counts) * library.read_length / (4 * reach)

    def support(self, junctions: list[tuple[Breakend, Breakend]]) -> Support:
        observations = []
        for stated in junctions:
            gapped = [self._gapped(reads) for reads in self.reads]
            clipped = [self._clipped(self.reads[side], stated[side], stated[1 - side]) for side in (0, 1)]
            placed = [self._placed(self.reads[side], stated[side], clipped[side]) for side in (0, 1)]
            for side, reads in enumerate(self.reads):
                # Both sides of a short allele have the same reads, and a gapped read counts once.
                alt = clipped[side] & ~gapped[side] if side else clipped[side] | gapped[side]
                ref = self._unbroken(reads, placed[side]) & ~alt & ~gapped[side]
                fits = np.array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])
                fits[:, :2] = np.maximum(fits[:, :2], MISLEADING_READS)
                observations += [np.repeat(fits, [ref.sum(), alt.sum()], axis=0)]
                observations += [self._pairs(reads, placed[side], placed[1 - side])]
        under_ref, under_alt, weight = np.concatenate(observations).T
        copies = np.arange(self.allele.ploidy + 1)
        # A haplotype with a tandem duplication keeps the reference's junctions too.
        fraction = copies / (self.allele.ploidy + copies * (self.allele.type == "DUP"))
        log_likelihoods, when_faint = (
            weight @ np.log(np.outer(under_ref, 1 - seen) + np.outer(under_alt, seen))
            for seen in (fraction, fraction * FAINT_FRACTION)
        )
        if self.allele.type == "INS":
            log_likelihoods = np.logaddexp(log_likelihoods, when_faint + np.log(FAINT_INSERTIONS))
        ref_reads, alt_reads = (
            round(weight @ (a > 10 * b)) for a, b in ((under_ref, under_alt), (under_alt, under_ref))
        )
        return Support(log_likelihoods, ref_reads, alt_reads, self.depth, (placed[0].position, placed[1].position))

    def _gapped(self, reads: Reads) -> Flags:
        """Reads whose alignment holds the allele as a gap."""
        allele, found = self.allele, np.zeros(len(reads), bool)
        if allele.type in ("INV", "TRA"):
            return found
        sign, operation = (1, pysam.CDEL) if allele.type == "DEL" else (-1, pysam.CINS)
        change = sign * reads.net_deleted
        similar = change >= MIN_SIZE_RATIO * (allele.size or 50)
        if allele.size:
            similar &= change * MIN_SIZE_RATIO <= allele.size
        for index in np.flatnonzero(similar & reads.confident):
            place = reads.start[index]
            for kind, length in reads.segments[index].cigartuples or ():
                if kind == operation and 2 * length >= change[index]:
                    found[index] = allele.start - self.shift <= place <= allele.end + self.shift * (sign < 0)
                place += length * (kind in (pysam.CMATCH, pysam.CDEL, pysam.CEQUAL, pysam.CDIFF))
        return found

    def _clipped(self, reads: Reads, breakend: Breakend, partner: Breakend) -> Flags:
        """Reads clipped near the breakend, whose clipped bases are found near its partner or could be inserted."""
        clips, places = _clips(reads, breakend)
        low, high = self._search_interval(breakend)
        found = reads.confident & (clips >= OVERHANG_BP) & (places >= low) & (places <= high)
        if self.allele.type == "INS":
            for index in np.flatnonzero(found):
                qualities = reads.segments[index].query_qualities or [MIN_CLIP_QUALITY]
                found[index] = np.mean(qualities[:: -breakend.direction][: clips[index]]) >= MIN_CLIP_QUALITY
            agreeing = (np.abs(places[found, None] - places[found]) <= 3).sum(axis=1)
            found[found] = (agreeing > 1) | (np.abs(places[found] - breakend.position) <= 3)
            return found
        low, high = self._search_interval(partner)
        onward = self.library.read_length
        target = self.regions.bases(
            partner.chrom, *((low - onward, high) if partner.direction > 0 else (low, high + onward))
        )
        if partner.direction == breakend.direction:
            target = reverse_complement(target)
        for index in np.flatnonzero(found):
            bases, length = reads.segments[index].query_sequence or "", clips[index]
            clip = bases[-length:] if breakend.direction > 0 else bases[:length]
            probes = [clip[at : at + PROBE_BP] for at in range(0, length - PROBE_BP + 1, PROBE_BP // 3)]
            found[index] = 3 * sum(probe in target for probe in probes) >= len(probes)
        return found

    def _search_interval(self, breakend: Breakend) -> tuple[int, int]:
        left, right = (min(slide, MAX_SHIFT_BP) + self.shift for slide in breakend.slide)
        return breakend.position - left, breakend.position + right

    def _placed(self, reads: Reads, breakend: Breakend, clipped: Flags) -> Breakend:
        """The breakend moved to where reads are clipped, unless that is within its homology."""
        if not clipped.any():
            return breakend
        places = np.sort(_clips(reads, breakend)[1][clipped])
        place = int(places[len(places) // 2])
        if -breakend.slide[0] <= place - breakend.position <= breakend.slide[1]:
            return breakend
        return replace(breakend, position=place, slide=(0, 0))

    def _unbroken(self, reads: Reads, breakend: Breakend) -> Flags:
        """Reads that align straight through. They must lie mostly on the retained side, as a clipped read does."""
        low, high = breakend.position - breakend.slide[0], breakend.position + breakend.slide[1]
        spanning = (reads.start <= low - OVERHANG_BP) & (reads.end >= high + OVERHANG_BP)
        retained = ((low + high) / 2 + 0.25 - reads.middle) * breakend.direction > 0
        return reads.confident & spanning & retained & (np.abs(reads.net_deleted) < OVERHANG_BP)

    def _pairs(self, reads: Reads, breakend: Breakend, partner: Breakend) -> Floats:
        """Rows of the likelihoods of a mate's place under the reference and the allele, and a weight."""
        library, direction, length = self.library, breakend.direction, self.library.read_length
        behind, ahead = breakend.slide[::direction]
        to_breakend = breakend.position - reads.start if direction > 0 else reads.end - breakend.position
        anchors = reads.confident & reads.paired & (reads.reverse == (direction < 0))
        anchors &= (to_breakend >= max(length - OVERHANG_BP, behind + OVERHANG_BP)) & (to_breakend < library.max_insert)

        def mate_reach(chrom: str, position: int, towards: int) -> Ints:
            """From a position to the far end of each mate that lies in that direction and points back; else huge."""
            facing = reads.mate_mapped & (reads.mate_contig == self.regions.file.get_tid(chrom))
            facing &= reads.mate_reverse == (towards > 0)
            reach = reads.mate_start + length - position if towards > 0 else position - reads.mate_start
            return np.where(facing, reach, 1 << 40)

        past = mate_reach(breakend.chrom, breakend.position, direction)
        # A mate that ends before the breakend says nothing, and one that crosses it counts as a read.
        anchors &= (past >= max(length - OVERHANG_BP, ahead + OVERHANG_BP)) | (past < -library.max_insert)
        under_ref = library.insert_probability(to_breakend + past) + STRAY_INSERT
        if self.allele.type == "INS":
            sizes = np.array([self.allele.size] if self.allele.size else UNKNOWN_INSERTION_SIZES)[:, None]
            under_alt = library.insert_probability(to_breakend + past + sizes).mean(axis=0) + STRAY_INSERT
            first = to_breakend + length // 2
            within = (library.insert_at_most(first + sizes) - library.insert_at_most(first)).mean(axis=0)
            lost = np.abs(past) > 2 * library.max_insert
            under_ref, under_alt = (
                np.where(lost, STRAY_MATES, under_ref),
                np.where(lost, within + STRAY_MATES, under_alt),
            )
        else:
            onward = mate_reach(partner.chrom, partner.position, -partner.direction)
            under_alt = library.insert_probability(to_breakend + onward) * (onward > -self.shift) + STRAY_INSERT
        # A pair that spans a junction is seen from both of its ends.
        return np.column_stack([under_ref, under_alt, np.full(len(reads), 0.5)])[anchors]


def _clips(reads: Reads, breakend: Breakend) -> tuple[Ints, Ints]:
    """The length and position of each read's clip on the side that faces the breakend."""
    return (reads.right_clip, reads.end) if breakend.direction > 0 else (reads.left_clip, reads.start)
