"""Check fused events against the sample's own reads."""

from pathlib import Path

import polars as pl

from svweave.core.calls import VARIANT_COLUMNS, Sample
from svweave.fusion.catalog import CATALOG
from svweave.fusion.depth import is_unchanged
from svweave.fusion.events import select_events, weigh_evidence
from svweave.fusion.genotypes import follow_ploidy
from svweave.fusion.table import Fusion
from svweave.io.reference import Reference
from svweave.reads.genotyping import genotype_variants

MIN_PROBABILITY = 0.1  # A rejected event below this is not worth the time that its reads take.
# Callers often get an insertion's sequence or place in a repeat wrong, so reads seem to contradict a real one.
MIN_INSERTION_LOG_ODDS = -1.0
JUNCTION_SEARCH_BP = 300  # How far from a given breakpoint the genotyper looks.
MIN_GENOTYPE_QUALITY = 10  # Below this, the callers' genotype stands if they gave one.


def add_read_evidence(
    fusion: Fusion, sample: Sample, bam: Path, reference: Reference, threads: int | None = None
) -> Fusion:
    """Give read counts, depth and a genotype to the accepted and the plausible events, and reject contradicted ones."""
    events = select_events(fusion, pl.col("accepted") | (pl.col("probability") >= MIN_PROBABILITY))
    variants = events.select(VARIANT_COLUMNS.names())
    return apply_read_evidence(
        fusion,
        sample,
        events,
        genotype_variants(bam, reference, variants, sample.sex, pars=sample.pars, threads=threads),
    )


def apply_read_evidence(fusion: Fusion, sample: Sample, events: pl.DataFrame, reads: pl.DataFrame) -> Fusion:
    """`reads` has the result of `genotype_variants` for each row of `events`."""
    counts = pl.when(pl.col("ref_reads") + pl.col("alt_reads") > 0).then(pl.col("ref_reads", "alt_reads"))
    events = events.with_columns(
        *reads.select(counts, "depth_ratio", "log_odds", "gq"),
        read_genotype=reads["genotype"],
        copy_number=pl.coalesce("copy_number", reads["copy_number"]),
    )
    fusion = fusion.updated(events.select("event", "ref_reads", "alt_reads", "depth_ratio", "copy_number"))
    # A catalogue's allele was already judged on these reads, in competition with its neighbours.
    events = events.filter(~(pl.col("accepted") & pl.col("rule").eq_missing(CATALOG)))
    unknown = pl.col("genotype").is_null() | (pl.col("genotype") == "./1")
    genotyped = events.filter(
        ~pl.col("read_genotype").is_in(["0/0", "0"]), unknown | (pl.col("gq") >= MIN_GENOTYPE_QUALITY)
    )
    fusion = fusion.updated(genotyped.select("event", genotype="read_genotype", genotype_quality="gq"))
    # The callers saw the same reads, so support is already in the probability and would be counted twice.
    is_gain = pl.col("type").is_in(["INS", "DUP"]) & pl.col("depth_ratio").is_null()
    # A junction that was not found says nothing when its place is only roughly known, but unchanged depth does.
    is_rough = pl.max_horizontal("start_margin_bp", "end_margin_bp").fill_null(0) > JUNCTION_SEARCH_BP
    judged = ~is_rough | is_unchanged(pl.col("depth_ratio"))
    against = events.filter(pl.col("log_odds") < 0, judged).with_columns(
        log_odds=pl.when(is_gain).then(pl.col("log_odds").clip(MIN_INSERTION_LOG_ODDS)).otherwise("log_odds")
    )
    fusion = weigh_evidence(fusion, against, "reads", "ReadsContradict")
    return follow_ploidy(fusion, sample)
