"""A cell is one sample at one site: its `record`, its `column`, and a value for each FORMAT key that it has."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from svweave.cohort.merge import Cohort
from svweave.cohort.samples import Samples
from svweave.cohort.similar import similar_sites
from svweave.core.calls import GENOTYPES
from svweave.core.matching import BREAKPOINT_REACH_BP

# By ploidy, then by copies of the variant: none, one, two and unknown.
BY_PLOIDY = ((".", ".", ".", "."), ("0", "1", "1", "."), ("0/0", "0/1", "1/1", "./."))
UNKNOWN = 3
GENOTYPE_NAMES = ("0/0", "0/1", "1/1", "./.", "0", "1", ".")
CellGenotype = pl.Enum(GENOTYPE_NAMES)

READ_KEYS = ("RGT", "RGQ", "AD", "CN")
CALL_KEYS = ("NC", "PR", "NEAR", "GA")
FIELDS = pl.Schema(
    {
        "GT": CellGenotype,
        "RGT": CellGenotype,
        "RGQ": pl.Int32(),
        "AD": pl.String(),
        "CN": pl.Int32(),
        "NC": pl.Int32(),
        "PR": pl.Float64(),
        "NEAR": pl.Float64(),
        "GA": pl.Int32(),
        "INH": pl.String(),
    }
)


def variant_alleles(key: str = "GT") -> pl.Expr:
    return _by_genotype(key, [name.count("1") for name in GENOTYPE_NAMES])


def called_alleles(key: str = "GT") -> pl.Expr:
    return _by_genotype(key, [name.count("0") + name.count("1") for name in GENOTYPE_NAMES])


def _by_genotype(key: str, values: list[int]) -> pl.Expr:
    return pl.lit(pl.Series(values, dtype=pl.Int32)).gather(pl.col(key).to_physical()).alias(key)


def fit_to_ploidy(key: str) -> pl.Expr:
    """A genotype as the cell's `ploidy` allows it. A haploid one stays haploid, since ploidy is 2 where unknown."""
    fitted = [
        name if ploidy == 2 and name in ("0", "1") else names[UNKNOWN if "." in name else name.count("1")]
        for ploidy, names in enumerate(BY_PLOIDY)
        for name in GENOTYPE_NAMES
    ]
    place = pl.col("ploidy").cast(pl.UInt32) * len(GENOTYPE_NAMES) + pl.col(key).to_physical()
    return pl.lit(pl.Series(fitted, dtype=CellGenotype)).gather(place).alias(key)


def with_ploidy(cells: pl.DataFrame, copies: np.ndarray, samples: Samples) -> pl.DataFrame:
    """`copies` is `Samples.copies` of the sites that `record` numbers."""
    return cells.with_columns(ploidy=copies[cells["record"].to_numpy(), samples.sex_codes[cells["column"].to_numpy()]])


def with_copies_assumed(cells: pl.DataFrame) -> pl.DataFrame:
    """A call always counts: one whose GT gives no number of copies is taken to have one, and marked with GA."""
    assumed = pl.col("NC").is_not_null() & (pl.col("GT").fill_null("./.") == "./.")
    return cells.with_columns(
        GT=pl.when(assumed).then(pl.lit("0/1", CellGenotype)).otherwise("GT"),
        GA=pl.when(assumed).then(1).otherwise("GA"),
    )


def merged_cells(cohort: Cohort, rejected: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The cells of carriers, and of samples with a rejected or similar candidate, by `site` in place of `record`."""
    carriers = cohort.carriers.select(
        "site",
        column=pl.col("sample").cast(pl.Int64),
        GT=pl.lit(pl.Series(GENOTYPES).cast(CellGenotype, strict=False)).gather(pl.col("genotype").to_physical()),
        NC=pl.col("callers").str.count_matches(",", literal=True).fill_null(0).cast(pl.Int32) + 1,
        PR="probability",
        GA=pl.lit(None, pl.Int32),
    )
    pairs = similar_sites(cohort.sites, cohort.variants, BREAKPOINT_REACH_BP)
    calls = cohort.carriers.select("variant", "sample", pl.col("probability").fill_null(1), own="site")
    near = [pairs.select("site", "variant").join(calls, "variant").filter(pl.col("site") != pl.col("own"))]
    for candidates in rejected:
        pairs = similar_sites(cohort.sites, candidates, BREAKPOINT_REACH_BP)
        near.append(
            candidates.select("sample", pl.col("probability").fill_null(0))[pairs["variant"]].hstack([pairs["site"]])
        )
    others = (
        pl.concat(own.select("site", "sample", "probability") for own in near)
        .group_by("site", column=pl.col("sample").cast(pl.Int64))
        .agg(NEAR=pl.max("probability").round(2))
        .join(carriers, ["site", "column"], "anti")
        .with_columns(GT=pl.lit("./.", CellGenotype))
    )
    return pl.concat([with_copies_assumed(carriers), others], how="diagonal")
