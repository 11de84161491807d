"""An allele to genotype, and what the reads say about it."""

from dataclasses import dataclass

import numpy as np

from svweave.reads.regions import Flags, Floats, Ints

INBREEDING = 0.05  # The excess of homozygotes over Hardy-Weinberg proportions.
MIN_LOG_LIKELIHOOD_RANGE = 1.0  # With less between the best genotype and the worst, the reads cannot say.


@dataclass(frozen=True, slots=True)
class Allele:
    """The fields up to `strands` are those of VARIANT_COLUMNS."""

    row: int
    chrom: str
    start: int
    end: int
    type: str
    size: int | None
    mate_chrom: str | None
    mate_pos: int | None
    strands: str | None
    bases: str | None  # What replaces the reference from start to end, if known.
    exact: bool  # Whether the bases and breakpoints can be trusted to the base.
    ploidy: int
    frequency: float | None
    carriers: bytes | None  # Which haplotypes of a phased panel carry it, from `pack_carriers`.

    def prior_frequency(self, alleles_at_locus: int = 1) -> float:
        """Kept from 0 and 1, so that good reads outweigh it. If unknown, it equals the reference's and its rivals'."""
        return 1 / (alleles_at_locus + 1) if self.frequency is None else min(max(self.frequency, 0.005), 0.95)


@dataclass(frozen=True, slots=True)
class Evidence:
    """Arrays have a value for each number of copies of the allele, from 0 to the ploidy."""

    log_likelihoods: Floats
    posterior: Floats
    copies: int  # The call. Alleles of one locus are called together, so it may not be the most probable alone.
    ref_reads: int
    alt_reads: int
    depth: float
    is_informative: bool
    depth_ratio: float | None = None


def pack_carriers(carried: Flags) -> bytes:
    """A bit for each haplotype, then a set bit that marks the end. A panel may have thousands of haplotypes."""
    return np.packbits(np.append(carried, True)).tobytes()


def unpack_carriers(packed: bytes) -> Flags:
    bits = np.unpackbits(np.frombuffer(packed, np.uint8)).view(np.bool_)
    return bits[: np.flatnonzero(bits)[-1]]


def genotype_log_priors(frequencies: Floats, genotypes: Ints) -> Floats:
    """For rows of one or two indices into the haplotypes' `frequencies`."""
    first, second = frequencies[genotypes[:, 0]], frequencies[genotypes[:, -1]]
    if genotypes.shape[1] == 1:
        return np.log(first)
    at_random = (1 - INBREEDING) * first * second
    return np.log(np.where(genotypes[:, 0] == genotypes[:, 1], at_random + INBREEDING * first, 2 * at_random))


def is_informative(log_likelihoods: Floats) -> bool:
    return bool(np.ptp(log_likelihoods) >= MIN_LOG_LIKELIHOOD_RANGE)


def normalized(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()
