"""From which parent a child has each variant, and when it is confidently de novo."""

import polars as pl

from svweave.cohort.cells import FIELDS, variant_alleles
from svweave.cohort.samples import SEXES, Parents, Samples
from svweave.core.contig_names import aliases
from svweave.core.ploidy import MALE

DENOVO = "denovo"
MIN_READ_QUALITY = 20
MAX_PARENT_READS = 1  # Of the variant. More suggest a missed or mosaic parent.
LIKELY = 0.5  # A parent's candidate of this probability is not overruled by reads.
LARGE_BP = 100_000
MAX_FOUNDER_FRACTION = 0.01  # A variant that unrelated people share was more likely missed in a parent.


def with_inheritance(cells: pl.DataFrame, sites: pl.DataFrame, samples: Samples) -> pl.DataFrame:
    """Add INH to the cells of children that carry a variant. A parent without a cell has no candidate there."""
    known = cells.with_columns(pl.lit(None, kind).alias(key) for key, kind in FIELDS.items() if key not in cells)
    carriers = known.filter(variant_alleles() > 0)
    children = carriers.join(samples.families, "column")
    founders = carriers.join(samples.families, "column", "anti").group_by("record").len("founders")
    children = children.join(founders, "record", "left").pipe(_with_site, sites, samples)
    for parent in Parents._fields:
        states = known.filter(pl.col("column").is_in(samples.families[parent].implode())).select(
            "record", pl.col("column").alias(parent), _parent_state().alias("state")
        )
        state = pl.when(pl.col(parent).is_not_null()).then(pl.col("state").fill_null("clear")).fill_null("unknown")
        # A son has his X from his mother and his Y from his father.
        state = pl.when(pl.col("only_from") != parent).then(pl.lit("clear")).otherwise(state)
        children = children.join(states, ["record", parent], "left").with_columns(state.alias(parent)).drop("state")

    father, mother = pl.col("father"), pl.col("mother")
    max_founders = max(1, MAX_FOUNDER_FRACTION * (len(samples.samples) - len(samples.parents)))
    is_rare = pl.col("founders").fill_null(0) <= max_founders
    inheritance = (
        pl.when(father == "carrier", mother == "carrier")
        .then(pl.lit("both"))
        .when(father == "carrier")
        .then(pl.lit("paternal"))
        .when(mother == "carrier")
        .then(pl.lit("maternal"))
        .when(father == "clear", mother == "clear", is_rare, _is_confident())
        .then(pl.lit(DENOVO))
        .when(father != "unknown", mother != "unknown")
        .then(pl.lit("possible_denovo"))
        .otherwise(pl.lit("unknown"))
    )
    return cells.join(children.select("record", "column", INH=inheritance), ["record", "column"], "left")


def _with_site(children: pl.DataFrame, sites: pl.DataFrame, samples: Samples) -> pl.DataFrame:
    """Add the site's `type` and `size`, and the one parent that a hemizygous site is `only_from`."""
    on_y = pl.any_horizontal(pl.col("chrom", "mate_chrom").is_in(list(aliases(["Y"], samples.contigs).values())))
    is_son = pl.Series(samples.sex_codes[children["column"].to_numpy()] == SEXES.index(MALE))
    parent = pl.when(on_y).then(pl.lit("father")).otherwise(pl.lit("mother"))
    only_from = pl.when(is_son & (children["ploidy"] == 1)).then(parent)
    return children.hstack(sites[children["record"]].select("type", "size", only_from=only_from))


def _parent_state() -> pl.Expr:
    """`carrier`; `clear` or, less surely, `reference`; or `unknown`."""
    variant_reads = pl.col("AD").str.split_exact(",", 1).struct[1].cast(pl.Int32, strict=False).fill_null(0)
    has_reads, is_reference = pl.col("AD").is_not_null(), pl.col("GT").is_in(["0/0", "0"])
    clear_in_reads = (
        is_reference
        & (pl.col("RGQ") >= MIN_READ_QUALITY)
        & (variant_reads <= MAX_PARENT_READS)
        & (pl.col("NEAR").fill_null(0) < LIKELY)
    )
    return (
        pl.when(variant_alleles() > 0)
        .then(pl.lit("carrier"))
        .when(pl.when(has_reads).then(clear_in_reads).otherwise(pl.col("NEAR").is_null()))
        .then(pl.lit("clear"))
        .when(is_reference)
        .then(pl.lit("reference"))
        .otherwise(pl.lit("unknown"))
    )


def _is_confident() -> pl.Expr:
    """Whether the child's call is so clear that the same variant would have been seen in a parent."""
    callers, probability = pl.col("NC"), pl.col("PR")
    # Callers miss far more insertions and duplications than deletions, in a parent too.
    alone = probability >= pl.when(pl.col("type") == "DEL").then(0.9).otherwise(0.98)
    alone &= pl.col("GT") != "1/1"  # A new variant has one copy: a second says that the parents' were missed.
    paired = (probability.fill_null(1) >= 0.7) | (pl.col("size") >= LARGE_BP)
    by_callers = (callers >= 3) | ((callers == 2) & paired) | alone
    by_reads = callers.is_not_null() & (variant_alleles("RGT") > 0)
    return pl.when(pl.col("RGQ") >= MIN_READ_QUALITY).then(by_reads).otherwise(by_callers)
