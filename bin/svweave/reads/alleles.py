"""An allele to genotype, and what the reads say about it."""

from dataclasses import dataclass

import numpy as np

from svweave.reads.regions import Floats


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
    carriers: bytes | None  # A byte of 0 or 1 for each haplotype of a phased panel.


@dataclass(frozen=True, slots=True)
class Evidence:
    """Arrays have a value for each number of copies of the allele, from 0 to the ploidy."""

    log_likelihoods: Floats
    posterior: Floats
    copies: int  # The call. Alleles of one locus are called together, so it may not be the most probable alone.
    ref_reads: int
    alt_reads: int
    depth: float
    depth_ratio: float | None = None


def normalized(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()
