"""Choose each event's genotype from its calls, by how reliable each caller's genotypes are."""

from dataclasses import replace

import numpy as np
import polars as pl

from svweave.core.calls import GENOTYPES, Genotype, Sample
from svweave.core.kernels.intervals import Ints
from svweave.core.ploidy import UNKNOWN_SEX, Ploidy
from svweave.fusion.table import Fusion

# How often a caller is wrong when it says 0/1, and when it says 1/1, on true variants of six HGSVC2 genomes.
ERROR_RATES = {
    "delly": (0.06, 0.02),
    "dragen": (0.05, 0.10),
    "erds": (0.22, 0.02),
    "manta": (0.04, 0.08),
    "melt": (0.11, 0.005),
    "smoove": (0.09, 0.015),
}
# Reads of the variant align worse than reads of the reference, so most callers turn 1/1 into 0/1 more than the reverse.
DEFAULT_ERROR_RATES = (0.12, 0.05)
MAX_ERROR_RATE = 0.45


def choose_genotypes(event_count: int, members: pl.DataFrame, sample: Sample, callers: Ints) -> pl.Series:
    """The likelier of 0/1 and 1/1; or `1`, then `./1`, when no call gives either. `callers` has each call's index."""
    events, rows = members["event"].to_numpy(), members["call"].to_numpy()
    codes = sample.calls["genotype"].to_physical().fill_null(GENOTYPES.index("0/0")).to_numpy()[rows]
    het, hom, carrier, haploid = (codes == GENOTYPES.index(name) for name in ("0/1", "1/1", "./1", "1"))
    rates = np.array([ERROR_RATES.get(name, DEFAULT_ERROR_RATES) for name in sample.callers]).reshape(-1, 2)
    doubt = 10 ** (-sample.calls["genotype_quality"].fill_null(99).clip(0).to_numpy()[rows] / 10)
    # A tandem duplication keeps the reference's junctions, so callers say 0/1 for one copy or two.
    doubt += het & (sample.calls["type"] == "DUP").to_numpy()[rows]
    errors = np.minimum(rates[callers[rows], hom * 1] + doubt, MAX_ERROR_RATE)
    log_odds = np.bincount(events, np.log(1 / errors - 1) * (hom * 1 - het), event_count)
    diploid, haploid, carrier = (np.bincount(events, given, event_count) > 0 for given in (het | hom, haploid, carrier))
    choice = np.select([diploid & (log_odds > 0), diploid, haploid, carrier], [0, 1, 2, 3], 4)
    return pl.Series(["1/1", "0/1", "1", "./1", None], dtype=Genotype)[choice]


def follow_ploidy(fusion: Fusion, sample: Sample) -> Fusion:
    """A carrier's genotype is `1` where the sample has one copy, and missing where it has none."""
    if sample.sex == UNKNOWN_SEX:
        return fusion
    copies = pl.Series(Ploidy.of(sample.contigs, sample.pars).copies(fusion.sites, sample.sex))
    genotype = pl.when(copies == 2).then("genotype").when(copies == 1).then(pl.lit("1", Genotype))
    return replace(fusion, sites=fusion.sites.with_columns(genotype=genotype))
