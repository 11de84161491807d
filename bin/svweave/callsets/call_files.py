"""The one reader: any callers' files to one table of calls, in which nothing is dropped without a reason."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from svweave.callsets.alleles import read_alleles
from svweave.callsets.breakends import read_breakends, read_partners
from svweave.callsets.columns import amend, drop_rows
from svweave.callsets.copy_number import TOTAL_KEYS, read_copy_numbers
from svweave.callsets.fields import format_layouts, has_format_key, whole
from svweave.callsets.genotypes import PASSING, has_support, read_genotypes
from svweave.callsets.records import Records
from svweave.core.calls import VARIANT_COLUMNS, SvType
from svweave.core.contigs import is_contig
from svweave.core.errors import InputError

MAX_POSITION = 2**31 - 2  # The most that BCF holds.
MAX_SIZE_BP = 2**31 - 8  # The most that it holds as a negative SVLEN.
TEXT_COLUMNS = ("source", "line", "allele", "id", "filter", "info", "format", "values")
NOT_CARRIED = "not carried by this sample"
UNORIENTED = "junction of unknown orientation on one contig"
_IS_UNORIENTED = (pl.col("type") == "TRA") & pl.col("local") & pl.col("mate_pos").is_not_null()
_SETTLED = ("row", "type", "start", "end", "size", "mate_chrom", "mate_pos", "strands", "sequence", "genotype")
_IS_REFERENCE = pl.col("genotype").is_in(["0/0", "0"]).fill_null(False)


def read_calls(files: Sequence[Records]) -> pl.DataFrame:
    """One row for each allele of each record, in the order of the files.

    The columns are VARIANT_COLUMNS; `qual`, `passed` and `precise`; TEXT_COLUMNS, where `source` is the index in
    `files`; `joint`; `segment`, for a copy-number segment; `disagrees`, when END and SVLEN do; and `dropped`, the
    reason why a row is no call, or else null.
    """
    records = read_genotypes(_positions(files)).with_row_index("row")
    # Most records of a joint-called file are other samples', and are not worth interpreting.
    absent = pl.col("joint") & _IS_REFERENCE
    if records["joint"].any():
        absent &= ~has_format_key(format_layouts(records), TOTAL_KEYS)
    absent_rows, brackets = records.select(absent.alias("absent"), pl.col("alt").str.contains(r"[\[\]]"))
    parts = (
        _alleles(records.filter(~absent_rows & ~brackets)),
        _junctions(records.filter(~absent_rows & brackets)),
        records.select("row", "genotype").filter(absent_rows),
    )
    variants = pl.concat(parts, how="diagonal", rechunk=True)
    table = _finish(records.with_columns(variants[variants["row"].arg_sort()].get_columns()))
    _check_contig_names(files, table)
    return table


def _positions(files: Sequence[Records]) -> pl.DataFrame:
    sources = pl.Series(np.repeat(np.arange(len(files), dtype=np.uint32), [len(file.table) for file in files]))
    table = pl.concat((file.table for file in files), rechunk=True)
    pos, qual = (pl.lit(table[name].cast(pl.Float64, strict=False)) for name in ("pos", "qual"))
    table = table.with_columns(
        source=sources,
        per_allele=pl.Series([file.meta("fileformat") >= "VCFv4.4" for file in files])[sources],
        tiddit=pl.Series(["tiddit" in (file.meta("source") or file.caller).lower() for file in files])[sources],
        pos_text="pos",
        pos=pl.when(pos.is_between(0, MAX_POSITION) & (pos == pos.floor())).then(whole(pos)),
        qual=pl.when(qual.is_finite()).then(qual),
        info=pl.concat_str(pl.lit(";"), "info", pl.lit(";")),
    )
    # CNVnator's converter splits a contig name such as HLA-A*01:01 into CHROM and POS; such calls are only dropped.
    is_split_name = pl.col("info").str.contains(";natorRD=", literal=True) & (pl.col("chrom") == "HLA")
    if table["pos"].has_nulls() and len(unplaced := table.filter(pl.col("pos").is_null()).filter(~is_split_name)):
        bad = unplaced.row(0, named=True)
        place = f"{files[bad['source']].path}, line {bad['line']}"
        if bad["chrom"] == "#CHROM":
            raise InputError(f"{place}: a second header. Join VCFs with `bcftools concat`, or list them one by one.")
        raise InputError(f"{place}: POS is '{bad['pos_text']}', not a whole number from 0 to {MAX_POSITION}. Mend it.")
    return table.drop("pos_text")


def _junctions(records: pl.DataFrame) -> pl.DataFrame:
    reasons = {"malformed breakend": pl.col("type").is_null(), UNORIENTED: _IS_UNORIENTED}
    return drop_rows(read_breakends(records), reasons).select(*_SETTLED, "dropped")


def _alleles(records: pl.DataFrame) -> pl.DataFrame:
    kind, alt = pl.col("type"), pl.col("alt")
    endless = kind.is_in(["DEL", "DUP", "INV"]) & pl.col("end").is_null()
    # vcf-merge joins DELLY's records that share a POS, and keeps the END, CHR2 and length of only one.
    other_info = pl.when(pl.col("named") != pl.col("declared")).then("info")
    reasons = {
        "contig name split by the converter": pl.col("pos").is_null(),
        "single breakend": (alt.str.starts_with(".") | alt.str.ends_with(".")) & (alt != "."),
        "INFO describes another allele": other_info.str.contains(";CT=", literal=True),
        "no change from the reference": kind == "REF",
        "copy number change of unknown direction": kind == "CNV",
        "unknown type": kind.is_null(),
        UNORIENTED: _IS_UNORIENTED,
        "translocation with no named partner": (kind == "TRA") & pl.col("mate_pos").is_null(),
        "no END or SVLEN": endless & pl.col("stop").is_null(),
        "END before POS": endless,
    }
    table = drop_rows(read_copy_numbers(read_partners(read_alleles(records))), reasons)
    return table.select(*_SETTLED, "dropped", "disagrees", "segment")


def _finish(table: pl.DataFrame) -> pl.DataFrame:
    kind, start, end, size = (pl.col(name) for name in ("type", "start", "end", "size"))
    is_point, is_insertion, is_translocation = kind.is_in(["INS", "TRA"]), kind == "INS", kind == "TRA"
    # VCF has no base to put before a contig's first, so an event that starts there starts one base later.
    table = table.with_columns(
        kind.cast(SvType, strict=False), start=pl.when(is_translocation).then("pos").otherwise(start).clip(1)
    )
    table = table.with_columns(end=pl.when(is_point).then(start).otherwise(pl.max_horizontal(start, end)))
    table = table.with_columns(
        pl.when(is_translocation).then(pl.col("mate_chrom")),
        pl.when(is_translocation).then(pl.col("mate_pos").clip(1)),
        pl.when(is_insertion & (pl.col("sequence") != "")).then("sequence"),
        pl.when(kind.is_in(["INV", "TRA"])).then("strands").cast(pl.String),
        pl.col("segment").fill_null(False),
        size=pl.when(is_insertion).then(size).when(~is_point).then(end - start),
        passed=pl.col("filter").is_in(PASSING) & ~_IS_REFERENCE,
        precise=~pl.col("info").str.contains(r"IMPRECISE(=\.)?;"),  # MetaSV gives its flags a value.
        disagrees=(pl.col("disagrees") & ~is_point).fill_null(False),
        carried=~_IS_REFERENCE | ~(pl.col("joint") | (pl.col("alleles") > 1)),
    )
    bases = pl.col("sequence").str.to_uppercase().str.replace_all("[^ACGT]", "N")
    table = amend(table, pl.col("sequence").is_not_null(), lambda rows: rows.select(bases))
    # Among several samples, one with no genotype has the call only if its own column shows reads for it.
    ungenotyped = pl.col("joint") & pl.col("genotype").is_null()
    table = amend(table, ungenotyped, lambda rows: rows.with_columns(carried=has_support(rows)).select("carried"))
    table = table.with_columns(dropped=pl.when("carried").then("dropped"))
    too_far = (end > MAX_POSITION) | (size > MAX_SIZE_BP) | (pl.col("mate_pos") > MAX_POSITION)
    table = drop_rows(table, {NOT_CARRIED: ~pl.col("carried"), "position past the limit": too_far})
    return table.select(
        *dict.fromkeys((*TEXT_COLUMNS, *VARIANT_COLUMNS)),
        "qual",
        "passed",
        "precise",
        "joint",
        "segment",
        "disagrees",
        "dropped",
    )


def _check_contig_names(files: Sequence[Records], table: pl.DataFrame) -> None:
    for column in ("chrom", "mate_chrom"):
        names = [name for name in table[column].unique().drop_nulls().to_list() if name != "." and not is_contig(name)]
        if names and len(misnamed := table.filter(pl.col("dropped").is_null(), pl.col(column).is_in(names))):
            bad = misnamed.row(0, named=True)
            raise InputError(
                f"{files[bad['source']].path}, line {bad['line']}: VCF does not allow the contig name "
                f"{bad[column]!r}. Rename it, without spaces, commas, quotes or brackets."
            )
