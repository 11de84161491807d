"""Choose the pair of haplotypes that best explains the reads at a locus."""

from itertools import combinations_with_replacement

import numpy as np

from svweave.reads.alleles import Evidence, normalized
from svweave.reads.library import Library
from svweave.reads.loci import Locus
from svweave.reads.locus_reads import Candidates, LocusReads
from svweave.reads.regions import Regions

K = 25


def genotype_locus(regions: Regions, library: Library, locus: Locus) -> list[Evidence]:
    """For each allele of the locus, in order."""
    reads, ploidy, panel = LocusReads(regions, library, locus), locus.alleles[0].ploidy, locus.panel()
    haplotypes = locus.first_candidates(panel)
    candidates = Candidates(reads, [locus.spell(haplotype, reads.reference) for haplotype in haplotypes])
    pairs = np.array(list(combinations_with_replacement(range(len(haplotypes)), ploidy)))
    counts = candidates.kmer_counts(K)
    fitted = np.clip(counts.observed, counts.expected_here[pairs].sum(axis=1), counts.expected[pairs].sum(axis=1))
    fit = (
        -np.minimum((np.sqrt(counts.observed) - np.sqrt(fitted)) ** 2, 8).sum(axis=1)
        * 1.5
        / K
        * (reads.flank_reads > 0)
    )
    prior = locus.log_priors(haplotypes, panel)[pairs].sum(axis=1) + np.log(2) * (pairs[:, 0] != pairs[:, -1])
    posterior = normalized(fit + prior)
    best, results = posterior.argmax(), []
    for index in range(len(locus.alleles)):
        carries = np.array([index in haplotype for haplotype in haplotypes])
        copies = carries[pairs].sum(axis=1)
        difference = counts.matches[carries].max(axis=0) - counts.matches[~carries].max(axis=0)
        results.append(
            Evidence(
                np.array([fit[copies == number].max() for number in range(ploidy + 1)]),
                np.bincount(copies, posterior).astype(float),
                int(copies[best]),
                int((difference < -2).sum()),
                int((difference > 2).sum()),
                reads.depth,
            )
        )
    return results
