"""The one reader: any callers' files to one table of calls, in which nothing is dropped without a reason."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from svweave.callsets.alleles import copy_numbers, read_alleles
from svweave.callsets.breakends import read_breakends, type_junctions
from svweave.callsets.fields import format_layouts, format_text, has_flag, number
from svweave.callsets.records import MAX_ALLELES, Records
from svweave.core.calls import VARIANT_COLUMNS, Genotype, SvType
from svweave.core.contig_names import used_contigs
from svweave.core.contigs import contig_key, is_contig, is_sex_chromosome
from svweave.core.errors import InputError

MAX_POSITION = 2**31 - 2  # The most that BCF holds.
MAX_SIZE_BP = 2**31 - 8  # The most that it holds as a negative SVLEN.
TEXT_COLUMNS = ("source", "line", "allele", "id", "filter", "info", "format", "values")
IMPLIED_GENOTYPES = {-2: "1/1", -1: "0/1", 1: "0/1", 2: "./1"}  # By the change in copy number.
_SHARED = (*TEXT_COLUMNS, "chrom", "pos", "qual", "gt", "joint", "alleles")
_PLACED = (*_SHARED, "type", "start", "end", "size", "mate_chrom", "mate_pos", "strands", "sequence", "dropped")


def read_calls(files: Sequence[Records]) -> pl.DataFrame:
    """One row for each allele of each record, in no particular order.

    The columns are those of CALL_COLUMNS but `caller`; TEXT_COLUMNS, where `source` is the index in `files`;
    `disagrees`, when END and SVLEN do; and `dropped`, the reason why a row is no call, or else null.
    """
    table = _variants(_positions(files))
    _check_contig_names(files, table)
    return _finish(_genotypes(table)).rechunk()


def _variants(records: pl.DataFrame) -> pl.DataFrame:
    is_breakend = records["alt"].str.contains(r"[\[\]]")
    parts = _junctions(records.filter(is_breakend)), _others(records.filter(~is_breakend))
    return pl.concat(parts, how="diagonal", rechunk=True)


def _positions(files: Sequence[Records]) -> pl.DataFrame:
    sources = pl.Series(np.repeat(np.arange(len(files), dtype=np.uint32), [len(file.table) for file in files]))
    table = pl.concat((file.table for file in files), rechunk=True).with_columns(source=sources)
    pos, qual = (pl.lit(table[name].cast(pl.Float64, strict=False)) for name in ("pos", "qual"))
    has_genotype = pl.col("format").str.starts_with("GT:") | (pl.col("format") == "GT")
    is_split_name = pl.col("info").str.contains(";natorRD=", literal=True) & (pl.col("chrom") == "HLA")
    table = table.with_columns(
        pl.col("ref", "alt", "filter").fill_null("."),
        pos_text="pos",
        pos=pl.when(pos.is_between(0, MAX_POSITION) & (pos == pos.floor())).then(pos).cast(pl.Int64),
        qual=pl.when(qual.is_finite()).then(qual),
        info=pl.concat_str(pl.lit(";"), "info", pl.lit(";")),
        gt=pl.when(has_genotype).then(pl.col("values").str.split_exact(":", 0).struct[0]),
    )
    # CNVnator's converter splits a contig name such as HLA-A*01:01 into CHROM and POS; such calls are only dropped.
    if table["pos"].has_nulls() and len(unplaced := table.filter(pl.col("pos").is_null() & ~is_split_name)):
        bad = unplaced.row(0, named=True)
        place = f"{files[bad['source']].path}, line {bad['line']}"
        if bad["chrom"] == "#CHROM":
            raise InputError(f"{place}: a second header. Join VCFs with `bcftools concat`, or list them one by one.")
        raise InputError(f"{place}: POS is '{bad['pos_text']}', not a whole number from 0 to {MAX_POSITION}. Mend it.")
    return table


def _same_contig(table: pl.DataFrame) -> pl.Expr:
    keys = {name: contig_key(name) for name in used_contigs(table)}
    if len(set(keys.values())) == len(keys):
        return pl.col("chrom") == pl.col("mate_chrom")
    return pl.col("chrom").replace(keys) == pl.col("mate_chrom").replace(keys)


def _junctions(records: pl.DataFrame) -> pl.DataFrame:
    table = read_breakends(records.lazy()).collect()
    malformed = pl.col("mate_chrom").is_null() | pl.col("mate_pos").is_null()
    return (
        type_junctions(table.lazy())
        .with_columns(
            type=pl.when(malformed).then(None).when(_same_contig(table)).then("type").otherwise(pl.lit("TRA")),
            dropped=pl.when(malformed).then(pl.lit("malformed breakend")),
        )
        .select(_PLACED)
        .collect()
    )


def _others(records: pl.DataFrame) -> pl.DataFrame:
    table = read_alleles(records)
    kind, alt, named_mate = pl.col("type"), pl.col("alt"), pl.col("mate_chrom").is_not_null()
    # FusorSV writes CHR2=1 on every record, so a length that fits END outweighs CHR2.
    spans = kind.is_in(["DEL", "DUP", "INV"]) & (pl.col("length").fill_null(0) == pl.col("stop") - pl.col("pos"))
    elsewhere = named_mate & (pl.col("mate_chrom") != ".") & ~_same_contig(table) & ~spans.fill_null(False)
    # A `<TRA>` or `<BND>` whose sides share a contig is a junction like any other, if its strands are known.
    table = table.with_columns(
        type=pl.when(elsewhere & kind.ne_missing("INS")).then(pl.lit("TRA")).otherwise(kind),
        local=kind.eq_missing("TRA") & named_mate & ~elsewhere,
    )
    if table["local"].any():
        typed = pl.col("local") & pl.col("strands").is_not_null() & pl.col("mate_pos").is_not_null()
        table = pl.concat([table.filter(~typed), type_junctions(table.filter(typed).lazy()).collect()])
    single = (alt.str.starts_with(".") | alt.str.ends_with(".")) & (alt != ".")
    # vcf-merge joins DELLY's records that share a POS, and keeps the END, CHR2 and length of only one.
    overwritten = (pl.col("alleles") > 1) & pl.col("connection").is_not_null() & (pl.col("named") != pl.col("declared"))
    return _copy_number_types(table).select(
        *_PLACED[:-1],
        "disagrees",
        "copies",
        dropped=pl.when(pl.col("pos").is_null())
        .then(pl.lit("contig name split by the converter"))
        .when(single)
        .then(pl.lit("single breakend"))
        .when(overwritten)
        .then(pl.lit("INFO describes another allele"))
        .when(kind == "REF")
        .then(pl.lit("no change from the reference"))
        .when(kind == "CNV")
        .then(pl.lit("copy number change of unknown direction"))
        .when(kind.is_null())
        .then(pl.lit("unknown type"))
        .when((kind == "TRA") & (~elsewhere | pl.col("mate_pos").is_null()))
        .then(pl.lit("translocation with no named partner"))
        .when(kind.is_in(["DEL", "DUP", "INV"]) & pl.col("end").is_null())
        .then(pl.when(pl.col("stop").is_null()).then(pl.lit("no END or SVLEN")).otherwise(pl.lit("END before POS"))),
    )


def _copy_number_types(table: pl.DataFrame) -> pl.DataFrame:
    """Settle `<CNV>` and `<DEL>,<DUP>` by copy number, and add the `copies` of the variant that it implies."""
    layouts = [layout for layout in format_layouts(table) if "CN" in layout]
    rows = ((table["type"] == "CNV") | table["format"].is_in(layouts)).arg_true()
    counted = table.select("chrom", "type", "allele", "alleles", "allele_copies", "gt", "format", "values")[rows]
    total, normal = copy_numbers(layouts)
    sex_linked = pl.col("chrom").is_in([name for name in counted["chrom"].unique() if is_sex_chromosome(name)])
    # One or two copies of X or Y may be normal, and the file does not tell the sex.
    assumed = pl.when(~sex_linked | ~pl.col("total").is_between(0.5, 2.5)).then(2.0)
    kind, change = pl.col("type"), pl.col("change")
    direction = pl.when(change < 0).then(pl.lit("DEL")).when(change > 0).then(pl.lit("DUP"))
    direction = direction.when(change == 0).then(pl.lit("REF"))
    ungenotyped = ~pl.col("gt").str.contains("[0-9]").fill_null(False)
    contradicted = (pl.col("alleles") > 1) & ungenotyped & kind.is_in(["DEL", "DUP"]) & (direction != kind)
    settled = (
        counted.lazy()
        .with_columns(total=total, normal=normal)
        .with_columns(
            change=pl.coalesce(
                pl.col("total") - pl.coalesce("normal", assumed),
                pl.when(kind == "CNV").then(number(pl.col("allele_copies"), pl.col("allele") - 1) - 1),
            ).round()
        )
        .with_columns(
            type=pl.when(kind == "CNV")
            .then(direction.fill_null("CNV"))
            .when(contradicted)
            .then(pl.lit("REF"))
            .otherwise(kind)
        )
        .select("type", copies=pl.when((direction == kind) & ~sex_linked).then(change))
        .collect()
    )
    table = table.with_columns(copies=pl.lit(None, pl.Float64))
    return table.with_columns(table[column.name].scatter(rows, column) for column in settled)


def _genotype(text: str, allele: int) -> str | None:
    indices = re.split("[/|]", text.strip().lstrip("/|"))
    copies, missing = indices.count(str(allele)), sum(not index.isdecimal() for index in indices)
    if not copies:
        return None if missing == len(indices) else "0" if len(indices) == 1 else "0/0"
    if len(indices) == 1:
        return "1"
    return "./1" if missing else "1/1" if copies == len(indices) else "0/1"


def _genotypes(table: pl.DataFrame) -> pl.DataFrame:
    # A file has few distinct genotypes, so each is interpreted once, for each allele that occurs with it.
    texts = table["gt"].drop_nulls().unique()
    key = pl.col("gt").cast(pl.Enum(texts)).to_physical().cast(pl.Int64) * (MAX_ALLELES + 1) + pl.col("allele")
    keys, names = table.select(key).to_series(), texts.to_list()
    meanings = {
        code: _genotype(names[code // (MAX_ALLELES + 1)], code % (MAX_ALLELES + 1))
        for code in keys.drop_nulls().unique()
    }
    stated = keys.replace_strict(meanings, default=None, return_dtype=Genotype)
    implied = (
        table["copies"].clip(-3, 2).cast(pl.Int8).replace_strict(IMPLIED_GENOTYPES, default=None, return_dtype=Genotype)
    )
    genotype = pl.lit(stated.fill_null(implied))
    # Among several samples, only a genotype, a copy number or GRIDSS's own QUAL for the sample ties a record to it.
    supported = pl.lit(False)
    if table["joint"].any():
        supported = (number(format_text("QUAL", format_layouts(table))) > 0).fill_null(False)
    return table.with_columns(genotype=genotype, unclaimed=genotype.is_null() & ~supported)


def _finish(table: pl.DataFrame) -> pl.DataFrame:
    kind, genotype = pl.col("type"), pl.col("genotype")
    is_reference = genotype.is_in(["0/0", "0"]).fill_null(False)
    several = pl.col("alleles") > 1
    is_point, is_insertion, is_translocation = kind.is_in(["INS", "TRA"]), kind == "INS", kind == "TRA"
    # VCF has no base to put before a contig's first, so an event that starts there starts one base later.
    start = pl.when(is_translocation).then("pos").otherwise("start").clip(1)
    end = pl.when(is_point).then("start").otherwise(pl.max_horizontal("start", "end"))
    sequence = pl.when(is_insertion).then("sequence")
    unusable = (pl.col("end") > MAX_POSITION) | (pl.col("size") > MAX_SIZE_BP) | (pl.col("mate_pos") > MAX_POSITION)
    return (
        table.lazy()
        .with_columns(kind.cast(SvType, strict=False))
        .with_columns(start=start, sequence=sequence.str.to_uppercase().str.replace_all("[^ACGT]", "N"))
        .with_columns(end=end)
        .with_columns(
            pl.when(is_translocation).then(pl.col("mate_chrom", "mate_pos")),
            size=pl.when(is_insertion).then("size").when(~is_point).then(pl.col("end") - pl.col("start")),
            strands=pl.when(kind.is_in(["INV", "TRA"])).then("strands"),
        )
        .select(
            *TEXT_COLUMNS,
            *(pl.col(name).clip(1) if name == "mate_pos" else name for name in VARIANT_COLUMNS),
            "qual",
            passed=pl.col("filter").is_in(["PASS", ".", "pass", "Pass"]) & ~is_reference,
            precise=~(has_flag("IMPRECISE") | has_flag("IMPRECISE=.")),  # MetaSV gives its flags a value.
            disagrees=pl.col("disagrees").fill_null(False) & ~is_point,
            dropped=pl.when(pl.when("joint").then(is_reference | pl.col("unclaimed")).otherwise(is_reference & several))
            .then(pl.lit("not carried by this sample"))
            .when(pl.col("dropped").is_not_null())
            .then("dropped")
            .when(unusable)
            .then(pl.lit("position past the limit")),
        )
        .collect()
    )


def _check_contig_names(files: Sequence[Records], table: pl.DataFrame) -> None:
    for column in ("chrom", "mate_chrom"):
        names = [name for name in table[column].unique() if name not in (None, ".") and not is_contig(name)]
        if names and len(misnamed := table.filter(pl.col("dropped").is_null(), pl.col(column).is_in(names))):
            bad = misnamed.sort("source", "line").row(0, named=True)
            raise InputError(
                f"{files[bad['source']].path}, line {bad['line']}: VCF does not allow the contig name "
                f"{bad[column]!r}. Rename it, without spaces, commas, quotes or brackets."
            )
