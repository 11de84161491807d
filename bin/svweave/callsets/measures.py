"""The columns of the call table that say how well read depth, the genotype and the breakpoints are known."""

import polars as pl

from svweave.callsets.columns import amend
from svweave.callsets.copy_number import NORMAL_KEYS, TOTAL_KEYS, total_copies
from svweave.callsets.fields import first_info, format_layouts, format_text, has_format_key, info_text, number
from svweave.core.calls import MEASURE_COLUMNS

MIN_DEPTH_SIZE_BP = 10_000  # The depth that a junction caller reports is read only from this size.
DEPTH_INFO = ";(natorRD=|pytorRD=|REFLEN=|SVTYPE=CNV;|SVCLAIM=D|BY_DEPTH;)"
JUNCTION_INFO, JUNCTION_FORMAT = ";(PE|SR|CT|LTE)=", ("DV", "RV", "SR", "PR", "SU", "DR", "AD")


def with_measures(calls: pl.DataFrame) -> pl.DataFrame:
    """Add the MEASURE_COLUMNS that the table lacks, from the text of each call's record."""
    table = calls.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in MEASURE_COLUMNS.items() if name not in calls
    )
    dosage = pl.col("type").is_in(["DEL", "DUP"])
    table = amend(table.with_columns(by_depth=False), dosage, _by_depth)
    table = amend(table, pl.col("by_depth") | (dosage & (pl.col("size") >= MIN_DEPTH_SIZE_BP)), _depth)
    table = amend(table, pl.col("genotype").is_not_null() & has_format_key(table, ["GQ"]), _genotype_quality)
    stated = pl.coalesce("junction_overlap_bp", info_text("JUNCTION_OVERLAP").cast(pl.Int32, strict=False))
    table = amend(table, pl.col("type") == "INV", lambda rows: rows.select(stated))  # As `normalize` writes it.
    return amend(table, ~pl.col("precise") & (pl.col("type") != "TRA"), margins)


def _by_depth(rows: pl.DataFrame) -> pl.DataFrame:
    only_counted = has_format_key(rows, TOTAL_KEYS) & ~has_format_key(rows, JUNCTION_FORMAT)
    no_junction = ~pl.when(only_counted).then("info").str.contains(JUNCTION_INFO).fill_null(True)
    return rows.select(by_depth=pl.col("segment") | no_junction | pl.col("info").str.contains(DEPTH_INFO))


def _depth(rows: pl.DataFrame) -> pl.DataFrame:
    layouts = format_layouts(rows)

    def value(key: str, index: int = 0) -> pl.Expr:
        return number(format_text(key, layouts), index)

    total = total_copies(layouts)
    ratios = [
        number(first_info(rows, ("natorRD", "pytorRD"))),
        value("SM"),
        pl.when(pl.col("type") == "DEL").then(value("DHFFC")).otherwise(value("DHBFC")),  # duphold
        value("RC") / (value("RCL") + value("RCR")),  # Each of DELLY's flanks is half as long as the call.
        *(2 * value(key, 1) / (value(key) + value(key, 2)) for key in ("COV", "DP")),  # TIDDIT
        *(total / value(key) for key in NORMAL_KEYS),
    ]
    ratio = pl.col("read_depth_ratio")
    return rows.with_columns(read_depth_ratio=pl.coalesce(ratios)).select(
        pl.when(ratio.is_between(0, 1e9)).then(ratio),
        total_copy_number=total.clip(0, 1e9),
        ambiguous_fraction=number(first_info(rows, ("natorQ0", "pytorQ0"))).clip(0, 1),
        gap_fraction=number(first_info(rows, ("natorPN", "pytorPN"))).clip(0, 1),
    )


def _genotype_quality(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(genotype_quality=number(format_text("GQ", format_layouts(rows))).round().clip(0, 1e9))[
        ["genotype_quality"]
    ]


def margins(rows: pl.DataFrame) -> pl.DataFrame:
    def margin(key: str) -> pl.Series:
        bounds = rows.select(info_text(key)).to_series().str.split_exact(",", 1).struct.unnest()
        return bounds.select(pl.max_horizontal(pl.all().cast(pl.Int32, strict=False).abs())).to_series()

    return pl.DataFrame({"start_margin_bp": margin("CIPOS"), "end_margin_bp": margin("CIEND")})
