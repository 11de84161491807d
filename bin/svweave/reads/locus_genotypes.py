"""Choose the haplotypes that best explain the reads at a locus.

A genotype is a row of haplotype indices, one for each copy of the chromosome. Its log likelihood adds five terms.
They share reads, and neighbouring k-mers are far from independent, so each has a weight.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from svweave.reads.alleles import Evidence, genotype_log_priors, is_informative, normalized
from svweave.reads.library import STRAY_INSERT, STRAY_MATES, Library
from svweave.reads.loci import UNLISTED, Haplotype, Locus
from svweave.reads.locus_reads import ANCHOR_BP, Candidates, KmerCounts, LocusReads
from svweave.reads.regions import Floats, Ints, Regions

SHORT_KMER_WEIGHT, LONG_KMER_WEIGHT, FLANK_PAIR_WEIGHT, ALIGNED_PAIR_WEIGHT = 0.3, 1.1, 0.7, 0.25
# One small variant spoils a run of k-mers, so a misfit beyond this costs only its logarithm.
KMER_MISFIT_SCALE = 4.0
# When even the best genotype misfits by this much, the catalogue lacks the sample's alleles, and k-mers count half.
TOLERATED_MISFIT = 25.0
LENGTH_ERROR_BP, STRAY_LENGTHS = 12, 0.02
WRONG_GUESSES = 0.005  # The chance that an allele is real, but so unlike our guess at its bases that reads look normal.
SPANNING_ANCHOR_BP = 18  # The usual length of flank that a read needs on each side, allowing for errors.
DELETION_OFFSETS = 7
MIN_KMER_LEAD = 3  # For a read to count towards an allele's depth.
MAX_CELLS = 2_000_000
MAX_ROUNDS, GROUP_HAPLOTYPES, KEPT_HAPLOTYPES = 4, 32, 5
DEPTH_WEIGHT = 0.7
DEPTH_ERROR = 0.07


@dataclass(frozen=True)
class _Fit:
    haplotypes: list[Haplotype]
    long_counts: KmerCounts
    genotypes: Ints
    log_likelihoods: Floats
    posterior: Floats

    def best(self) -> list[Haplotype]:
        return [self.haplotypes[index] for index in self.genotypes[self.posterior.argmax()]]

    def leaders(self) -> list[Haplotype]:
        """The reference, and the haplotypes of the most probable genotypes."""
        ranked = self.genotypes[np.argsort(-self.posterior, kind="stable")].ravel().tolist()
        return [(), *(self.haplotypes[index] for index in list(dict.fromkeys(ranked))[:KEPT_HAPLOTYPES])]


def genotype_locus(regions: Regions, library: Library, locus: Locus) -> dict[int, Evidence]:
    """For the row of each allele."""
    reads = LocusReads(regions, library, locus)
    locus = locus.with_unlisted(reads.small_changes())
    found: dict[int, Evidence] = {}
    for fit in _search(reads, locus):
        found |= _evidence(fit, reads.depth)
    copies = Counter(index for haplotype in fit.best() for index in haplotype)
    listed = {index: allele.row for index, allele in enumerate(locus.alleles) if allele.row != UNLISTED}
    return {row: replace(found[index], copies=copies[index]) for index, row in listed.items()}


def _search(reads: LocusReads, locus: Locus) -> Iterator[_Fit]:
    """Try the catalogue's haplotypes, then the best of them with one allele changed, while that helps.

    Haplotypes are tried a group at a time beside the leaders, so the cost grows with their number, not its square.
    """
    panel = locus.panel()
    queue, tried, leaders, best = locus.first_candidates(panel), set[Haplotype](), list[Haplotype](), None
    for _ in range(MAX_ROUNDS):
        for start in range(0, len(queue), GROUP_HAPLOTYPES):
            fit = _fit(reads, locus, list(dict.fromkeys([*leaders, *queue[start : start + GROUP_HAPLOTYPES]])), panel)
            leaders = fit.leaders()
            yield fit
        if fit.best() == best:
            return
        tried.update(queue)
        best = fit.best()
        queue = list(dict.fromkeys(other for haplotype in best for other in locus.neighbours(haplotype)))
        if tried.issuperset(queue):
            return


def _evidence(fit: _Fit, depth: float) -> dict[int, Evidence]:
    """For the index of each allele that some haplotype of the fit carries."""
    matches, found = fit.long_counts.matches(), {}
    informative = depth > 0 and is_informative(fit.log_likelihoods)
    for index in {index for haplotype in fit.haplotypes for index in haplotype}:
        carries = np.array([index in haplotype for haplotype in fit.haplotypes])
        copies = carries[fit.genotypes].sum(axis=1)
        log_likelihoods = np.array([fit.log_likelihoods[copies == number].max() for number in range(copies.max() + 1)])
        lead = matches[carries].max(axis=0) - matches[~carries].max(axis=0)
        ref_reads, alt_reads = (int(np.count_nonzero(sign * lead >= MIN_KMER_LEAD)) for sign in (-1, 1))
        posterior = np.bincount(copies, fit.posterior).astype(float)
        found[index] = Evidence(log_likelihoods, posterior, 0, ref_reads, alt_reads, depth, informative)
    return found


def _fit(reads: LocusReads, locus: Locus, haplotypes: list[Haplotype], panel: Counter[Haplotype]) -> _Fit:
    candidates = Candidates(reads, [locus.spell(haplotype, reads.reference) for haplotype in haplotypes])
    genotypes = np.array(list(combinations_with_replacement(range(len(haplotypes)), locus.alleles[0].ploidy)))
    misfit = SHORT_KMER_WEIGHT * _kmer_misfit(candidates.short_counts, genotypes)
    misfit += LONG_KMER_WEIGHT * _kmer_misfit(candidates.long_counts, genotypes)
    log_likelihoods = (
        -misfit / (1 + misfit.min() / TOLERATED_MISFIT)
        + FLANK_PAIR_WEIGHT * _flank_pairs(candidates, genotypes)
        + ALIGNED_PAIR_WEIGHT * _aligned_pairs(candidates, genotypes)
        + DEPTH_WEIGHT * _depth(candidates, genotypes)
        + _spanning_reads(candidates, genotypes)
    )
    if not any(allele.exact for allele in locus.alleles):
        log_likelihoods = np.logaddexp(log_likelihoods, log_likelihoods[0] + np.log(WRONG_GUESSES))
    log_priors = genotype_log_priors(locus.frequencies(haplotypes, panel), genotypes)
    return _Fit(
        haplotypes, candidates.long_counts, genotypes, log_likelihoods, normalized(log_likelihoods + log_priors)
    )


def _kmer_misfit(counts: KmerCounts, genotypes: Ints) -> Floats:
    """The distance from observed to expected counts, in square roots, where Poisson noise is the same at any depth."""
    misfits, roots = [], np.sqrt(counts.observed)
    for part in np.array_split(genotypes, len(genotypes) * len(roots) // MAX_CELLS + 1):
        low, high = (table[part].sum(axis=1) for table in (counts.expected_here, counts.expected))
        squares = (np.sqrt(np.minimum(np.maximum(low, counts.observed), high)) - roots) ** 2
        misfits.append(np.log1p(squares / KMER_MISFIT_SCALE).sum(axis=1, dtype=float))
    return np.concatenate(misfits) * KMER_MISFIT_SCALE / counts.k


def _mixture(likelihoods: Floats, genotypes: Ints) -> Floats:
    """From a row for each haplotype and a column for each fragment, which may be of either of a genotype's."""
    return np.log(likelihoods[genotypes].mean(axis=1)).sum(axis=1)


def _flank_pairs(candidates: Candidates, genotypes: Ints) -> Floats:
    """A fragment that leaves a flank reaches the other one or ends inside, by its size and the haplotype's length."""
    spans, library, lengths = candidates.spans, candidates.source.library, candidates.lengths[:, None]
    spanning = library.insert_probability(spans.spanning + lengths) + STRAY_INSERT
    shortest = spans.entering + ANCHOR_BP
    entering = library.insert_at_most(shortest + lengths) - library.insert_at_most(shortest) + STRAY_MATES
    return _mixture(np.hstack([spanning, entering]), genotypes)


def _aligned_pairs(candidates: Candidates, genotypes: Ints) -> Floats:
    """Pairs within a long repeat look stretched across a deletion, which may lie elsewhere in it than is catalogued."""
    library, lengths = candidates.source.library, candidates.lengths
    starts, ends = candidates.spans.aligned
    first, last = starts + library.read_length // 2, ends - library.read_length // 2  # The middles of the reads.
    unchanged = library.insert_probability(ends - starts)
    likelihoods = np.tile(unchanged, (len(lengths), 1))
    for index in np.flatnonzero(lengths < lengths[0]):
        deleted = lengths[0] - lengths[index]
        offsets = np.linspace(0, lengths[index], DELETION_OFFSETS)[:, None]
        is_across = (first < offsets) & (last > offsets + deleted)
        is_clear = (last < offsets) | (first > offsets + deleted)
        across = library.insert_probability(ends - starts - deleted)
        placed = np.where(is_across, across, np.where(is_clear, unchanged, unchanged / 2))
        likelihoods[index] = placed[np.log(placed + unchanged + STRAY_INSERT).sum(axis=1).argmax()]
    return _mixture(likelihoods + STRAY_INSERT, genotypes)


def _depth(candidates: Candidates, genotypes: Ints) -> Floats:
    """The number of reads measures the haplotypes' total length, whatever their sequence. Student's t, 4 degrees."""
    observed = candidates.spans.reads_inside
    expected = np.clip(observed, *(counts[genotypes].sum(axis=1) for counts in candidates.expected_inside))
    mean = (observed + expected) / 2
    return -2.5 * np.log1p((observed - expected) ** 2 / (1.5 * mean + (DEPTH_ERROR * mean) ** 2 + 4) / 4)


def _spanning_reads(candidates: Candidates, genotypes: Ints) -> Floats:
    """Reads that hold both flanks measure a haplotype's length. They arrive as a Poisson process."""
    source, lengths = candidates.source, candidates.lengths
    similar = np.exp(-np.abs(candidates.spans.lengths_read - lengths[:, None]) / LENGTH_ERROR_BP) + STRAY_LENGTHS
    room = np.maximum(source.library.read_length - 2 * SPANNING_ANCHOR_BP - lengths, 0)
    return _mixture(similar, genotypes) - (room * source.library.rate * source.scale)[genotypes].sum(axis=1)
