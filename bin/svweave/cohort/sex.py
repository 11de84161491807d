"""Infer each sample's sex from its calls: a male's X has few heterozygous ones."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from svweave.cohort.pedigree import some_of
from svweave.cohort.samples import Samples, Sex
from svweave.core.contig_names import respell
from svweave.core.contigs import is_sex_chromosome
from svweave.core.ploidy import FEMALE, MALE, UNKNOWN_SEX

MIN_PROBABILITY = 0.8
# The heterozygous fraction on X outside the PARs, relative to the autosomes. A male's are callers' errors.
MALE_HETEROZYGOSITY, FEMALE_HETEROZYGOSITY = 0.25, 0.9
MIN_LOG_ODDS = math.log(100)
MIN_Y_CALLS = 5  # Make a male when X does not decide. Females have a few false calls on Y.

logger = logging.getLogger(__name__)


def tally_genotypes(calls: pl.DataFrame) -> pl.DataFrame:
    """Reduce calls, whose contigs are keys, to `calls` counted by sample and genotype. Only X and Y keep a place."""
    confident = calls.filter(pl.col("probability").fill_null(1) >= MIN_PROBABILITY, pl.col("type") != "TRA")
    sex_linked = confident["chrom"].is_in(["X", "Y"])
    placed = confident.select("sample", "genotype", "chrom", "start", "end", calls=pl.lit(1, pl.UInt32))
    pooled = placed.filter(~sex_linked).group_by("sample", "genotype").len("calls")
    return pl.concat([placed.filter(sex_linked), pooled], how="diagonal")


def with_inferred_sexes(samples: Samples, tally: pl.DataFrame) -> Samples:
    """`sample` in the tally is a column of the cohort. Nothing is inferred for a species whose PARs are unknown."""
    placed = tally.drop_nulls("chrom")
    hemizygous = placed.filter(samples.ploidy.copies(respell(placed, samples.contigs), MALE) == 1)
    on_x, autosomal, calls = pl.col("chrom") == "X", pl.col("chrom").is_null(), pl.col("calls")
    heterozygous, genotyped = pl.col("genotype") == "0/1", pl.col("genotype").is_in(["0/1", "1/1", "1"])
    counts = (
        pl.concat([hemizygous, tally.filter(autosomal)])
        .group_by("sample")
        .agg(
            fraction=calls.filter(autosomal & heterozygous).sum() / calls.filter(autosomal & genotyped).sum(),
            heterozygous=calls.filter(on_x & heterozygous).sum(),
            others=calls.filter(on_x & genotyped & ~heterozygous).sum(),
            on_y=calls.filter(pl.col("chrom") == "Y").sum(),
        )
    )
    male, female = (pl.col("fraction") * factor for factor in (MALE_HETEROZYGOSITY, FEMALE_HETEROZYGOSITY))
    log_odds = (
        pl.col("heterozygous") * math.log(MALE_HETEROZYGOSITY / FEMALE_HETEROZYGOSITY)
        + pl.col("others") * ((1 - male) / (1 - female)).log()
    ).fill_nan(0)
    verdict = (
        pl.when(log_odds <= -MIN_LOG_ODDS)
        .then(pl.lit(FEMALE))
        .when((log_odds >= MIN_LOG_ODDS) | (pl.col("on_y") >= MIN_Y_CALLS))
        .then(pl.lit(MALE))
    )
    inferred = {samples.samples[column]: sex for column, sex in counts.select("sample", verdict).drop_nulls().rows()}
    sexes = {name: replace(samples.sexes.get(name, Sex()), inferred=sex) for name, sex in inferred.items()}
    return replace(samples, sexes=samples.sexes | sexes)


def log_sexes(samples: Samples, names: Sequence[str]) -> None:
    """Say whose sex among `names` was inferred, is contradicted, or is unknown although it matters."""
    if not any(map(is_sex_chromosome, samples.contigs)):
        return
    if samples.ploidy.pars is None:
        logger.info("The build is not a known one, so X and Y are counted as diploid. `cohort --par` changes that.")
        return
    sexes = {name: samples.sexes.get(name, Sex()) for name in names}
    for kind in (FEMALE, MALE):
        if inferred := [name for name, sex in sexes.items() if sex == Sex(inferred=kind)]:
            logger.info(f"Inferred to be {kind}: {some_of(inferred)}.")
    if unknown := [name for name, sex in sexes.items() if sex.sex == UNKNOWN_SEX]:
        logger.warning(
            f"the sex of {some_of(unknown)} is unknown, so X and Y are counted as diploid. Give --ped or --sheet."
        )
    for name, sex in sexes.items():
        if sex.contradicted:
            logger.warning(
                f"{name} is given as {sex.given}, but the calls look {sex.inferred}. Check for a sample swap."
            )
