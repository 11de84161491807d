"""Alleles that overlap or share a tandem repeat, and the haplotypes that they may form."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from svweave.reads.alleles import Allele
from svweave.reads.regions import Floats, Regions
from svweave.reads.sequences import repeat_lengths

Haplotype = tuple[int, ...]  # The alleles that it carries, as increasing indices within the locus.

MAX_SPELLED_BP = 10_000  # Of the reference that one allele replaces.
MAX_REPEAT_BP = 2000  # On each side of an allele.
MIN_REPEAT_BP = 50
MAX_SHORT_DUPLICATION_BP = 300
MAX_GAP_BP = 60
COMPARED_BP = 500
MAX_PANEL_HAPLOTYPES = 40
# The prior treats the panel as if it had this many more haplotypes, drawn from the alleles' frequencies alone.
UNSEEN_HAPLOTYPES = 4
DEFAULT_FREQUENCY = 0.25  # Shared among the alleles of a locus.


@dataclass(frozen=True)
class Locus:
    """The interval covers the alleles and their repeats."""

    start: int
    end: int
    alleles: tuple[Allele, ...]

    def spell(self, haplotype: Haplotype, reference: str) -> str:
        """The haplotype's bases, given the reference's over the locus."""
        parts, reached = [], 0
        for allele in (self.alleles[index] for index in haplotype):
            parts += [reference[reached : allele.start - self.start], allele.bases or ""]
            reached = allele.end - self.start
        return "".join([*parts, reference[reached:]])

    def is_possible(self, haplotype: Haplotype) -> bool:
        return all(self.alleles[a].end <= self.alleles[b].start for a, b in pairwise(haplotype))

    def panel(self) -> Counter[Haplotype]:
        """How many of the panel's haplotypes carry each combination. Of two alleles that overlap, the first is kept."""
        phased = {index: allele.carriers for index, allele in enumerate(self.alleles) if allele.carriers}
        if not phased:
            return Counter()
        carried = np.array([np.frombuffer(carriers, np.bool_) for carriers in phased.values()])
        indices, counts = np.array(list(phased)), Counter[Haplotype]()
        for column, count in Counter(map(bytes, carried.T)).items():
            haplotype: Haplotype = ()
            for index in indices[np.frombuffer(column, np.bool_)].tolist():
                if self.is_possible((*haplotype[-1:], index)):
                    haplotype += (index,)
            counts[haplotype] += count
        return counts

    def first_candidates(self, panel: Counter[Haplotype]) -> list[Haplotype]:
        """The reference first, then the panel's commonest haplotypes, and each allele that they lack on its own."""
        common = [haplotype for haplotype, _ in panel.most_common(MAX_PANEL_HAPLOTYPES) if haplotype]
        covered = {index for haplotype in common for index in haplotype}
        return [(), *common, *((index,) for index in range(len(self.alleles)) if index not in covered)]

    def neighbours(self, haplotype: Haplotype) -> list[Haplotype]:
        """The haplotypes with one allele more or fewer."""
        changed = (tuple(sorted(set(haplotype) ^ {index})) for index in range(len(self.alleles)))
        return [other for other in changed if self.is_possible(other)]

    def log_priors(self, haplotypes: Sequence[Haplotype], panel: Counter[Haplotype]) -> Floats:
        frequencies = np.array([allele_frequency(allele, len(self.alleles)) for allele in self.alleles])
        log_odds = np.log(frequencies / (1 - frequencies))
        unlinked = np.log1p(-frequencies).sum() + np.array(
            [log_odds[list(haplotype)].sum() for haplotype in haplotypes]
        )
        with np.errstate(divide="ignore"):
            seen = np.log([panel[haplotype] for haplotype in haplotypes])
        return np.logaddexp(seen, np.log(UNSEEN_HAPLOTYPES) + unlinked)


def allele_frequency(allele: Allele, rivals: int = 1) -> float:
    """Kept from 0 and 1, so that good reads outweigh it."""
    return DEFAULT_FREQUENCY / rivals if allele.frequency is None else min(max(allele.frequency, 0.005), 0.95)


def flanking_repeat(regions: Regions, allele: Allele) -> tuple[int, int]:
    """How far a repeat that the allele is part of reaches to its left and right."""
    if allele.type in ("INV", "TRA"):
        return 0, 0
    before = regions.bases(allele.chrom, allele.start - MAX_REPEAT_BP, allele.start)
    after = regions.bases(allele.chrom, allele.end, allele.end + MAX_REPEAT_BP)
    if allele.type == "INS" and not allele.bases:
        return repeat_lengths(before, after[:COMPARED_BP], before[-COMPARED_BP:], after)
    first = regions.bases(allele.chrom, allele.start, min(allele.start + COMPARED_BP, allele.end))
    last = regions.bases(allele.chrom, max(allele.end - COMPARED_BP, allele.start), allele.end)
    inserted = allele.bases or ""
    return repeat_lengths(before, last + inserted[-MAX_REPEAT_BP:], first + inserted[:MAX_REPEAT_BP], after)


def as_locus(regions: Regions, allele: Allele, repeat: tuple[int, int]) -> Locus | None:
    """The allele with its bases spelled out, or None if alignments at its breakpoints are the better evidence.

    In a tandem repeat, aligners hide an allele but its exact breakpoints matter little, so a guess at its bases serves.
    """
    span, start, end = allele.end - allele.start, allele.start - repeat[0], allele.end + repeat[1]
    is_short_duplication = allele.type == "DUP" and span < MAX_SHORT_DUPLICATION_BP
    guessable = is_short_duplication or (sum(repeat) >= MIN_REPEAT_BP and allele.size)
    if span > MAX_SPELLED_BP or (allele.size or 0) > 10 * MAX_SPELLED_BP or not (allele.exact or guessable):
        return None
    if allele.type == "DUP":
        allele = replace(allele, end=allele.start, bases=regions.bases(allele.chrom, allele.start, allele.end))
    elif allele.type == "INS" and not allele.bases:
        unit, size = (
            regions.bases(allele.chrom, allele.start, end) + regions.bases(allele.chrom, start, allele.start),
            allele.size or 0,
        )
        allele = replace(allele, bases=(unit * (size // len(unit) + 1))[:size])
    return Locus(start, end, (allele,))


def merge_loci(loci: Iterable[Locus]) -> list[Locus]:
    """Join the loci of one contig that overlap or nearly do."""
    groups: list[list[Locus]] = []
    reached = 0
    for locus in sorted(loci, key=lambda locus: locus.start):
        if not groups or locus.start > reached + MAX_GAP_BP:
            groups.append([])
        groups[-1].append(locus)
        reached = max(reached, locus.end)
    merged = []
    for group in groups:
        alleles = sorted((allele for locus in group for allele in locus.alleles), key=lambda a: (a.start, a.end, a.row))
        merged.append(Locus(group[0].start, max(locus.end for locus in group), tuple(alleles)))
    return merged
