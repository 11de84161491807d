"""A worker process's task: the evidence for a run of neighbouring alleles. It imports no table library."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from svweave.reads.alleles import Allele, Evidence, normalized
from svweave.reads.depth import measure_depth
from svweave.reads.junctions import junction_support
from svweave.reads.library import Library
from svweave.reads.loci import MAX_REPEAT_BP, MAX_SPELLED_BP, allele_frequency, as_locus, flanking_repeat, merge_loci
from svweave.reads.locus_genotypes import genotype_locus
from svweave.reads.regions import Regions, SampleFiles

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


def genotype_batch(files: SampleFiles, library: Library, alleles: list[Allele], compete: bool) -> dict[int, Evidence]:
    """By row. With `compete`, the alleles of a locus are alternatives; without, each is judged alone."""
    found, loci, given = {}, [], {allele.row: allele for allele in alleles}
    with files.open() as regions:
        for allele in alleles:
            repeat = flanking_repeat(regions, allele)
            if locus := as_locus(regions, allele, repeat):
                loci.append(locus)
            else:
                found[allele.row] = _from_alignments(regions, library, allele, repeat)
        for locus in merge_loci(loci) if compete else loci:
            for allele, evidence in zip(locus.alleles, genotype_locus(regions, library, locus), strict=True):
                depth = measure_depth(regions, library, given[allele.row])
                found[allele.row] = replace(evidence, depth_ratio=depth.ratio if depth else None)
    return found


def _from_alignments(regions: Regions, library: Library, allele: Allele, repeat: tuple[int, int]) -> Evidence:
    support, depth = junction_support(regions, library, allele, repeat), measure_depth(regions, library, allele)
    is_long = allele.end - allele.start >= LONG_BP and (depth or allele.type == "INV")
    hidden = np.log(HIDDEN_LONG_JUNCTIONS if is_long else HIDDEN_JUNCTIONS)
    fit = np.logaddexp(support.log_likelihoods, support.log_likelihoods[0] + hidden)
    if depth:
        fit += depth.log_likelihoods(allele)
    frequency = allele_frequency(allele)
    prior = np.polynomial.polynomial.polypow([1 - frequency, frequency], allele.ploidy)
    posterior = normalized(fit + np.log(prior))
    counts = support.ref_reads, support.alt_reads, support.depth
    return Evidence(fit, posterior, int(posterior.argmax()), *counts, depth.ratio if depth else None)
