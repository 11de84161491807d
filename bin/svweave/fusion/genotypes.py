"""Choose each event's genotype from its calls, by how reliable each caller's genotypes are."""

import numpy as np
import polars as pl

from svweave.core.calls import GENOTYPES, Genotype, Sample

# How often a caller is wrong when it says 0/1, and when it says 1/1, on true variants of six HGSVC2 genomes.
ERROR_RATES = {
    "manta": (0.04, 0.08),
    "dragen": (0.05, 0.10),
    "delly": (0.06, 0.02),
    "smoove": (0.09, 0.015),
    "erds": (0.22, 0.02),
    "melt": (0.11, 0.005),
}
# Reads of the variant align worse than reads of the reference, so most callers turn 1/1 into 0/1 more than the reverse.
DEFAULT_ERROR_RATES = (0.12, 0.05)


def choose_genotypes(event_count: int, members: pl.DataFrame, sample: Sample, callers: np.ndarray) -> pl.Series:
    events, rows = members["event"].to_numpy(), members["call"].to_numpy()
    codes = sample.calls["genotype"].to_physical().fill_null(0).to_numpy()[rows]
    het, hom, carrier, haploid = (codes == GENOTYPES.index(name) for name in ("0/1", "1/1", "./1", "1"))
    errors = np.array([ERROR_RATES.get(name, DEFAULT_ERROR_RATES) for name in sample.callers])[callers[rows], hom * 1]
    log_odds = np.bincount(events, np.log(1 / errors - 1) * (hom * 1 - het), event_count)
    diploid, haploid, carrier = (np.bincount(events, given, event_count) > 0 for given in (het | hom, haploid, carrier))
    choice = np.select([diploid & (log_odds > 0), diploid, haploid, carrier], [0, 1, 2, 3], 4)
    return pl.Series(["1/1", "0/1", "1", "./1", None], dtype=Genotype)[choice]
