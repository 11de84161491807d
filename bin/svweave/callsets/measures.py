"""The columns of the call table that say how well read depth, the genotype and the breakpoints are known."""

import polars as pl

from svweave.callsets.columns import amend
from svweave.callsets.copy_number import NORMAL_KEYS, TOTAL_KEYS, total_copies
from svweave.callsets.fields import FieldValues, any_of, format_layouts, has_format_key
from svweave.core.calls import MEASURE_COLUMNS

MIN_DEPTH_SIZE_BP = 10_000  # The depth that a junction caller reports is read only from this size.
DEPTH_INFO = any_of(["natorRD=", "pytorRD=", "REFLEN=", "SVTYPE=CNV;", "SVCLAIM=D", "BY_DEPTH;"])
JUNCTION_INFO, JUNCTION_FORMAT = ";(PE|SR|CT|LTE)=", ("DV", "RV", "SR", "PR", "SU", "DR", "AD")


def with_measures(calls: pl.DataFrame) -> pl.DataFrame:
    """Add MEASURE_COLUMNS to distinct calls, from the text of each call's record."""
    layouts, kind = format_layouts(calls), pl.col("type")
    dosage = kind.is_in(["DEL", "DUP"])
    only_counted = dosage & has_format_key(layouts, TOTAL_KEYS) & ~has_format_key(layouts, JUNCTION_FORMAT)
    claimed = pl.when(dosage).then("info").str.contains(DEPTH_INFO)
    table = calls.select(
        "type", "size", "genotype", "precise", "info", "format", "values", "junction_overlap_bp",
        by_depth=dosage & (pl.col("segment") | claimed),
    )  # fmt: skip
    table = table.with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in MEASURE_COLUMNS.items() if name not in table
    )
    table = amend(table, only_counted & ~pl.col("by_depth"), _copy_number_alone)
    table = amend(table, pl.col("by_depth"), _depth_callers)
    table = amend(table, pl.col("by_depth") | (dosage & (pl.col("size") >= MIN_DEPTH_SIZE_BP)), _depth)
    table = amend(table, pl.col("genotype").is_not_null() & has_format_key(layouts, ["GQ"]), _genotype_quality)
    table = amend(table, kind == "INV", _stated_overlap)
    table = amend(table, ~pl.col("precise") & (kind != "TRA"), margins)
    return calls.with_columns(table[MEASURE_COLUMNS.names()].get_columns())


def _copy_number_alone(rows: pl.DataFrame) -> pl.DataFrame:
    counted = total_copies(format_layouts(rows)).is_not_null()
    return rows.select(by_depth=~pl.col("info").str.contains(JUNCTION_INFO) & counted)


def _depth_callers(rows: pl.DataFrame) -> pl.DataFrame:
    values = FieldValues(rows)

    def either(key: str) -> pl.Expr:
        return pl.coalesce(values[f"INFO/nator{key}/0"], values[f"INFO/pytor{key}/0"]).fill_nan(None)

    return rows.with_columns(
        read_depth_ratio=either("RD"), ambiguous_fraction=either("Q0").clip(0, 1), gap_fraction=either("PN").clip(0, 1)
    )["read_depth_ratio", "ambiguous_fraction", "gap_fraction"]


def _depth(rows: pl.DataFrame) -> pl.DataFrame:
    values = FieldValues(rows)

    def value(key: str, index: int = 0) -> pl.Expr:
        return values[f"FORMAT/{key}/{index}"]

    total = pl.coalesce(map(value, TOTAL_KEYS))
    ratio = pl.coalesce(
        "read_depth_ratio",
        value("SM"),
        pl.when(pl.col("type") == "DEL").then(value("DHFFC")).otherwise(value("DHBFC")),  # duphold
        value("RC") / (value("RCL") + value("RCR")),  # Each of DELLY's flanks is half as long as the call.
        *(2 * value(key, 1) / (value(key) + value(key, 2)) for key in ("COV", "DP")),  # TIDDIT
        *(total / value(key) for key in NORMAL_KEYS),
    )
    names = pl.col("read_depth_ratio", "total_copy_number")
    found = rows.with_columns(read_depth_ratio=ratio, total_copy_number=total)
    return found.select(pl.when(names.is_between(0, 1e9)).then(names))


def _genotype_quality(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(genotype_quality=FieldValues(rows)["FORMAT/GQ/0"].fill_nan(None).round().clip(0, 1e9))


def _stated_overlap(rows: pl.DataFrame) -> pl.DataFrame:
    """As `normalize` writes it."""
    stated = FieldValues(rows)["INFO/JUNCTION_OVERLAP/0"].cast(pl.Int32, strict=False)
    return rows.select(pl.coalesce("junction_overlap_bp", stated))


def margins(rows: pl.DataFrame) -> pl.DataFrame:
    values = FieldValues(rows)

    def margin(key: str) -> pl.Expr:
        return pl.max_horizontal(values[f"INFO/{key}/{side}"].abs() for side in (0, 1)).cast(pl.Int32, strict=False)

    return rows.select(start_margin_bp=margin("CIPOS"), end_margin_bp=margin("CIEND"))
