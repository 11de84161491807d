"""A worker process's task: the evidence for a run of neighbouring alleles. It imports no table library."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from svweave.reads.alleles import Allele, Evidence, genotype_log_priors, is_informative, normalized
from svweave.reads.depth import Depth, measure_depth
from svweave.reads.junctions import OVERHANG_BP, Support, junction_support
from svweave.reads.library import Library
from svweave.reads.loci import MAX_REPEAT_BP, MAX_SPELLED_BP, as_locus, flanking_repeat, merge_loci
from svweave.reads.locus_genotypes import genotype_locus
from svweave.reads.regions import ReadFiles

BATCH_ALLELES = 50
# The chance that a real allele leaves no junction where it is stated. Long ones often end within long repeats.
HIDDEN_JUNCTIONS, HIDDEN_LONG_JUNCTIONS, LONG_BP = 1e-4, 0.03, 1000


def in_batches(alleles: Sequence[Allele]) -> Iterator[list[Allele]]:
    """Alleles that could share a locus stay together."""
    batch: list[Allele] = []
    reached = 0
    for allele in sorted(alleles, key=lambda allele: (allele.chrom, allele.ploidy, allele.start)):
        is_apart = len(batch) >= BATCH_ALLELES and allele.start > reached + 2 * MAX_REPEAT_BP
        if batch and (is_apart or (allele.chrom, allele.ploidy) != (batch[0].chrom, batch[0].ploidy)):
            yield batch
            batch, reached = [], 0
        batch.append(allele)
        reached = max(reached, min(allele.end, allele.start + MAX_SPELLED_BP))
    if batch:
        yield batch


def genotype_batch(files: ReadFiles, library: Library, alleles: list[Allele], compete: bool) -> dict[int, Evidence]:
    """By row. With `compete`, the alleles of a locus are alternatives; without, each is judged alone."""
    found, supports, loci, given = {}, {}, [], {allele.row: allele for allele in alleles}
    with files.open() as regions:
        for allele in alleles:
            repeat = flanking_repeat(regions, allele)
            if locus := as_locus(regions, allele, repeat):
                loci.append(locus)
            else:
                supports[allele] = junction_support(regions, library, allele, repeat)
                found[allele.row] = _weigh(allele, supports[allele], measure_depth(regions, library, allele))
        for locus in merge_loci(loci) if compete else loci:
            for row, evidence in genotype_locus(regions, library, locus).items():
                depth = measure_depth(regions, library, given[row])
                found[row] = replace(evidence, depth_ratio=depth.ratio if depth else None)
    for allele in _outdone(supports, found) if compete else ():
        found[allele.row] = replace(found[allele.row], is_informative=False)
    return found


def _outdone(supports: dict[Allele, Support], found: dict[int, Evidence]) -> Iterator[Allele]:
    """The carried alleles whose evidence is that of a similar allele, which the reads place better."""

    def rank(allele: Allele) -> tuple[bool, int]:
        start, end = supports[allele].breakpoints
        return not supports[allele].alt_reads, abs(start - allele.start) + abs(end - (allele.mate_pos or allele.end))

    def is_explained(allele: Allele, rival: Allele) -> bool:
        if (allele.type, allele.strands, allele.mate_chrom) != (rival.type, rival.strands, rival.mate_chrom):
            return False
        if supports[allele].alt_reads:
            return bool(np.allclose(supports[allele].breakpoints, supports[rival].breakpoints, 0, OVERHANG_BP))
        return 2 * (min(allele.end, rival.end) - max(allele.start, rival.start)) > allele.end - allele.start

    kept: list[Allele] = []
    for allele in sorted((allele for allele in supports if found[allele.row].copies), key=rank):
        if any(is_explained(allele, rival) for rival in kept):
            yield allele
        else:
            kept.append(allele)


def _weigh(allele: Allele, support: Support, depth: Depth | None) -> Evidence:
    is_long = allele.end - allele.start >= LONG_BP and (depth or allele.type == "INV")
    hidden = np.log(HIDDEN_LONG_JUNCTIONS if is_long else HIDDEN_JUNCTIONS)
    fit = np.logaddexp(support.log_likelihoods, support.log_likelihoods[0] + hidden)
    if depth:
        fit += depth.log_likelihoods(allele)
    frequency, genotypes = allele.prior_frequency(), np.tri(allele.ploidy + 1, allele.ploidy, -1, int)
    posterior = normalized(fit + genotype_log_priors(np.array([1 - frequency, frequency]), genotypes))
    counts = support.ref_reads, support.alt_reads, support.depth
    return Evidence(
        fit, posterior, int(posterior.argmax()), *counts, is_informative(fit), depth.ratio if depth else None
    )
