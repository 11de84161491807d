"""Records that state a copy number. On a copy-number segment, the sample's total outweighs ALT and GT."""

from itertools import islice

import polars as pl

from svweave.callsets.alleles import Kind, kind
from svweave.callsets.columns import amend, translate
from svweave.callsets.fields import format_layouts, format_text, has_flag, has_format_key, info_text, number
from svweave.core.calls import Genotype
from svweave.core.contigs import is_sex_chromosome

TOTAL_KEYS = ("CN", "RDCN", "RD_CN")
NORMAL_KEYS = ("REFCN", "ECN")
GCNV_KEYS = ("CNLP", "QSE")
IMPLIED_GENOTYPES = {-2: "1/1", -1: "0/1", 1: "0/1", 2: "./1"}  # By the change from two copies.
NO_DIRECTION = [".", "<LOH>"]  # ALTs that claim no change, though the copy number may show one.


def total_copies(layouts: list[str]) -> pl.Expr:
    total = number(pl.coalesce(format_text(key, layouts) for key in TOTAL_KEYS))
    return pl.when(total >= 0).then(total)


def read_copy_numbers(alleles: pl.DataFrame) -> pl.DataFrame:
    """Settle the `type` and `genotype` that copy numbers give, and mark each copy-number `segment`."""
    current, alt = pl.col("type"), pl.col("alt")
    counted = has_format_key(format_layouts(alleles), TOTAL_KEYS)
    table = alleles.with_columns(
        type=pl.when((alt == ".") & (pl.col("alleles") == 1)).then(current.fill_null(kind("REF"))).otherwise(current),
        segment=False,
    )
    open_to_change = current.is_in(["DEL", "DUP"]) | alt.is_in(NO_DIRECTION)
    table = amend(table, (current == "CNV") | (counted & open_to_change), _by_copy_number)
    return amend(table, current == "TR", _tandem_repeats)


def _by_copy_number(rows: pl.DataFrame) -> pl.DataFrame:
    layouts = format_layouts(rows)
    own, alt, gt, total, change = (pl.col(name) for name in ("own", "alt", "gt", "total", "change"))
    record, several = ("source", "line"), pl.col("alleles") > 1
    carried = pl.col("genotype").is_in(["0/1", "1/1", "./1", "1"]).fill_null(False)
    # GATK's gCNV has no padding base, and its old GT is the index of the state and no haploid genotype.
    indexed = several & (pl.col("named") != "CNV") & pl.col("length").is_null() & gt.is_in(["0", "1", "2"])
    indexed = indexed.fill_null(False) & alt.is_in(["<DEL>", "<DUP>"])
    # DELLY's and TIDDIT's junctions have a copy number too, which only describes them.
    alternatives = several & ~pl.col("info").str.contains(";CT=") & (pl.col("end").n_unique().over(record) == 1)
    claimed = pl.col("info").str.contains("SVTYPE=CNV;|SVCLAIM=D[,;]") | alt.is_in(NO_DIRECTION)
    # INFO/CN is each allele's copy number from VCF 4.4. Before that, it is the total.
    stated = number(info_text("CN"), pl.when("per_allele").then(pl.col("allele") - 1).otherwise(0))
    table = rows.with_columns(
        indexed=indexed,
        gcnv=indexed | (has_format_key(layouts, GCNV_KEYS) & ~has_flag("BY_DEPTH")),  # `normalize` added the base.
        sex_linked=translate(rows["chrom"], is_sex_chromosome, pl.Boolean),
        total=pl.coalesce(
            total_copies(layouts), pl.when(~pl.col("per_allele") & (carried | ~pl.col("joint"))).then(stated)
        ),
        own=pl.coalesce(pl.when(pl.col("per_allele") & (pl.col("type") == "CNV")).then(_direction(stated - 1)), "type"),
        carried=carried,
    ).with_columns(segment=(pl.coalesce("named", "type") == "CNV") | alternatives | claimed | pl.col("gcnv"))
    table = table.with_columns(normal=_normal_copies(layouts)).with_columns(change=(total - pl.col("normal")).round())
    table = table.with_columns(direction=_direction(change), decides=pl.col("segment") & change.is_not_null())

    direction, decides = pl.col("direction"), pl.col("decides")
    # Among a record's alleles, those of the total's direction report it. If there is none, any does.
    reports = (own == direction) | ~(own == direction).any().over(record)
    implied = (
        pl.when(pl.col("normal") == 1)
        .then(pl.lit("1", Genotype))
        .when(pl.col("normal") == 2)
        .then(change.clip(-3, 2).cast(pl.Int8).replace_strict(IMPLIED_GENOTYPES, default=None, return_dtype=Genotype))
    )
    misleading = decides & (pl.col("indexed") | ~pl.col("carried") | ~own.is_in(["CNV"]) & (own != direction))
    # A genotyper that gives likelihoods and no genotype has declined to call one.
    ungenotyped = pl.col("genotype").is_null() & ~has_format_key(layouts, ["PL"])
    described = (own == direction) & ungenotyped & ~pl.col("sex_linked")
    unchanged = (alt == ".") | (pl.col("indexed") & (gt == "0"))
    return table.select(
        "segment",
        type=pl.when(decides & reports)
        .then(direction)
        .when(decides | (pl.col("segment") & unchanged & ~pl.col("declared").is_in(["DEL", "DUP"]).fill_null(False)))
        .then(kind("REF"))
        .otherwise(own),
        genotype=pl.when(misleading)
        .then(pl.when(reports & (change != 0)).then(implied.fill_null("./1")))
        .when(described)
        .then(implied)
        .otherwise("genotype"),
        start=pl.when("gcnv").then(pl.col("pos") - 1).otherwise("start"),
    )


def _direction(change: pl.Expr) -> pl.Expr:
    change = change.round()
    return pl.when(change < 0).then(kind("DEL")).when(change > 0).then(kind("DUP")).when(change == 0).then(kind("REF"))


def _normal_copies(layouts: list[str]) -> pl.Expr:
    """As the record states it, or as GT's ploidy implies. One or two copies of X or Y may be normal."""
    gt, total, own = pl.col("gt").str.strip_chars_start("/|"), pl.col("total"), pl.col("own")
    ploidy = pl.when(gt.str.contains("[0-9/|]") & ~pl.col("indexed")).then(gt.str.count_matches("[/|]") + 1)
    carries = [(pl.col("carried") & (own == name)).any().over("source", "line") for name in ("DEL", "DUP")]
    return (
        pl.coalesce(
            *(number(format_text(key, layouts)) for key in NORMAL_KEYS),
            pl.when(carries[0] & ((total == 1) | carries[1])).then(2),
            pl.when(ploidy != 2).then(ploidy),
            pl.when(~pl.col("sex_linked") | ~total.is_between(0.5, 2.5)).then(2),
            pl.when(pl.col("indexed") & carries[1] & (total == 2)).then(1),
        )
    ).cast(pl.Float64)


def _tandem_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    """`<CNV:TR>` spans the reference's repeat. The call is the bases that the allele gains or loses, at its start."""
    span, change = pl.col("end") - pl.col("start"), pl.col("change")
    ploidy = pl.col("gt").str.strip_chars_start("/|").str.count_matches("[/|]") + 1
    ploidy = pl.when(pl.col("gt") != ".").then(ploidy).otherwise(2)
    carriers = pl.when(pl.col("genotype") == "1/1").then(ploidy).otherwise(1)
    by_total = pl.when(pl.col("alleles") == 1).then((total_copies(format_layouts(rows)) - ploidy) / carriers * span)
    spelled = pl.Series([_repeat_length(*row) for row in rows.select("info", "allele").iter_rows()], dtype=pl.Float64)
    by_allele = (number(info_text("CN"), pl.col("allele") - 1) - 1) * span
    change_bp = pl.coalesce(by_allele, spelled - span, by_total).clip(-span, 1e15).round().cast(pl.Int64, strict=False)
    return rows.with_columns(change=change_bp).select(
        type=pl.when(change > 0).then(kind("INS")).otherwise(_direction(change)).fill_null(kind("CNV")).cast(Kind),
        end=pl.col("start") - change,
        size=change,
    )


def _repeat_length(info: str, allele: int) -> float | None:
    """An allele's bases, from its RN repeat sequences: RB each, or else RUC units of RUL or RUS."""
    values = {key: text.split(",") for key, _, text in (item.partition("=") for item in info.split(";"))}
    try:
        counts = [int(count) for count in values.get("RN", ["1"] * allele)]
        if "RB" in values:
            lengths = list(map(float, values["RB"]))
        else:
            units = map(float, values["RUL"]) if "RUL" in values else map(len, values["RUS"])
            lengths = [unit * float(count) for unit, count in zip(units, values["RUC"], strict=True)]
        own = list(islice(lengths, sum(counts[: allele - 1]), sum(counts[:allele])))
        return sum(own) if len(own) == counts[allele - 1] and abs(sum(own)) < 1e15 else None
    except (KeyError, IndexError, ValueError):
        return None
