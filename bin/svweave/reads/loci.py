"""Alleles that overlap or share a tandem repeat, and the haplotypes that they may form."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svweave.reads.alleles import Allele, unpack_carriers
from svweave.reads.regions import Floats, Regions
from svweave.reads.sequences import repeat_lengths, reverse_complement

Haplotype = tuple[int, ...]  # The alleles that it carries, as increasing indices within the locus.

MAX_SPELLED_BP = 10_000  # Of the reference that one allele replaces.
MAX_INSERTED_BP = 100_000
MAX_REPEAT_BP = 2000  # On each side of an allele.
MIN_REPEAT_BP = 50
MAX_SHORT_DUPLICATION_BP = 300
MAX_GAP_BP = 60
COMPARED_BP = 500  # Of each end of an allele, when looking for its repeat.
MAX_PANEL_HAPLOTYPES = 100
# The prior treats the panel as if it had this many more haplotypes, drawn from the alleles' frequencies alone.
UNSEEN_HAPLOTYPES = 4
UNLISTED = -1  # The row of an allele that is not in the catalogue.
UNLISTED_ODDS = 0.5  # Of such an allele, against the reference, once several reads have shown it.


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

    def with_unlisted(self, bodies: Iterable[str]) -> "Locus":
        """With alleles that are not in the catalogue, each of which replaces the whole locus."""
        whole = replace(self.alleles[0], row=UNLISTED, start=self.start, end=self.end, carriers=None)
        return replace(self, alleles=_in_order([*self.alleles, *(replace(whole, bases=body) for body in bodies)]))

    def _fit_together(self, first: int, second: int) -> bool:
        return self.alleles[first].end <= self.alleles[second].start

    def panel(self) -> Counter[Haplotype]:
        """How many of the panel's haplotypes carry each combination. Of two alleles that overlap, the first is kept."""
        phased = {index: allele.carriers for index, allele in enumerate(self.alleles) if allele.carriers}
        if not phased:
            return Counter()
        carried = np.array([unpack_carriers(carriers) for carriers in phased.values()])
        indices, counts = np.array(list(phased)), Counter[Haplotype]()
        for column, count in Counter(map(bytes, carried.T)).items():
            haplotype: Haplotype = ()
            for index in indices[np.frombuffer(column, np.bool_)].tolist():
                if not haplotype or self._fit_together(haplotype[-1], index):
                    haplotype += (index,)
            counts[haplotype] += count
        return counts

    def first_candidates(self, panel: Counter[Haplotype]) -> list[Haplotype]:
        """The reference first, then the panel's commonest haplotypes, and each allele that they lack on its own."""
        common = [haplotype for haplotype, _ in panel.most_common(MAX_PANEL_HAPLOTYPES) if haplotype]
        covered = {index for haplotype in common for index in haplotype}
        return [(), *common, *((index,) for index in range(len(self.alleles)) if index not in covered)]

    def neighbours(self, haplotype: Haplotype) -> Iterator[Haplotype]:
        """The haplotype without each of its alleles, and with each other one in place of any that it overlaps."""
        for index in range(len(self.alleles)):
            kept = [other for other in haplotype if other != index and self._fit_together(*sorted((index, other)))]
            yield tuple(kept if index in haplotype else sorted([*kept, index]))

    def frequencies(self, haplotypes: Sequence[Haplotype], panel: Counter[Haplotype]) -> Floats:
        """Of the haplotypes, from the panel and from their alleles' frequencies."""
        listed = {index: allele for index, allele in enumerate(self.alleles) if allele.row != UNLISTED}
        alone = {index: allele.prior_frequency(len(listed)) for index, allele in listed.items()}
        weights = []
        for haplotype in haplotypes:
            known = tuple(index for index in haplotype if index in listed)
            unlinked = math.prod(frequency if index in known else 1 - frequency for index, frequency in alone.items())
            weight = panel[known] + UNSEEN_HAPLOTYPES * unlinked + 1e-30
            weights.append(weight * UNLISTED_ODDS ** (len(haplotype) - len(known)))
        return np.array(weights) / sum(weights)


def _in_order(alleles: Iterable[Allele]) -> tuple[Allele, ...]:
    return tuple(sorted(alleles, key=lambda allele: (allele.start, allele.end, allele.row)))


def flanking_repeat(regions: Regions, allele: Allele) -> tuple[int, int]:
    """How far a repeat that the allele is part of reaches to its left and right."""
    if allele.type == "TRA":
        return 0, 0
    before = regions.bases(allele.chrom, allele.start - MAX_REPEAT_BP, allele.start)
    after = regions.bases(allele.chrom, allele.end, allele.end + MAX_REPEAT_BP)
    if allele.type == "INS" and not allele.bases:
        return repeat_lengths(before, after[:COMPARED_BP], before[-COMPARED_BP:], after)
    first = regions.bases(allele.chrom, allele.start, min(allele.start + COMPARED_BP, allele.end))
    last = regions.bases(allele.chrom, max(allele.end - COMPARED_BP, allele.start), allele.end)
    if allele.type == "INV":  # Between inverted repeats, both breakpoints can slide outwards or inwards.
        outwards = repeat_lengths(before, reverse_complement(after[:COMPARED_BP]), "", "")[0]
        inwards = repeat_lengths("", "", reverse_complement(last), first)[1]
        return (max(outwards, inwards),) * 2
    inserted = allele.bases or ""
    return repeat_lengths(before, last + inserted[-MAX_REPEAT_BP:], first + inserted[:MAX_REPEAT_BP], after)


def as_locus(regions: Regions, allele: Allele, repeat: tuple[int, int]) -> Locus | None:
    """The allele with its bases spelled out, or None if alignments at its breakpoints are the better evidence.

    In a tandem repeat, aligners hide an allele but its exact breakpoints matter little, so a guess at its bases serves.
    """
    span, start, end = allele.end - allele.start, allele.start - repeat[0], allele.end + repeat[1]
    is_short_duplication = allele.type == "DUP" and span < MAX_SHORT_DUPLICATION_BP
    guessable = is_short_duplication or (sum(repeat) >= MIN_REPEAT_BP and allele.size and allele.type != "INV")
    if span > MAX_SPELLED_BP or (allele.size or 0) > MAX_INSERTED_BP or not (allele.exact or guessable):
        return None
    if allele.type == "DUP":
        allele = replace(allele, end=allele.start, bases=regions.bases(allele.chrom, allele.start, allele.end))
    elif allele.type == "INS" and not allele.bases:
        unit = regions.bases(allele.chrom, allele.start, end) + regions.bases(allele.chrom, start, allele.start)
        size = allele.size or 0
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
        alleles = _in_order(allele for locus in group for allele in locus.alleles)
        merged.append(Locus(group[0].start, max(locus.end for locus in group), alleles))
    return merged
