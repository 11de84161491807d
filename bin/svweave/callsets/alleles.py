"""Type and extent of symbolic and sequence-resolved alleles: the rules for every caller's dialect."""

import re

import polars as pl

from svweave.callsets.columns import amend, translate
from svweave.callsets.fields import first_info, info_text, number, whole
from svweave.callsets.sequences import NO_BASES, compare_alleles
from svweave.core.calls import TYPES

# The types of calls, then those that are still to be settled: REF is no variant, and TR a tandem repeat.
Kind = pl.Enum([*TYPES, "REF", "CNV", "TR"])
TYPE_NAMES = {
    **{name: name for name in ("DEL", "DUP", "INV", "INS", "TRA", "CNV")},
    **dict.fromkeys(("TDUP", "IDUP", "ITX", "GAIN"), "DUP"),
    **dict.fromkeys(("ALU", "LINE1", "SVA", "HERVK", "MEI"), "INS"),
    **dict.fromkeys(("CTX", "BND"), "TRA"),
    **dict.fromkeys(("NON", "*", "CN1", "LOH"), "REF"),
    **dict.fromkeys(("CN0", "LOSS", "RPL"), "DEL"),
}
# CNVnator, CNVpytor and ERDS put POS on the first affected base instead of the base before it.
UNPADDED_INFO, UNPADDED_FORMAT = [";natorRD=", ";pytorRD="], "REFCN:CN"
# Where callers put each value, most trusted first.
END_KEYS, LENGTH_KEYS = ("END", "SVEND"), ("SVLEN", "REFLEN", "INSLEN")


def kind(name: str | None) -> pl.Expr:
    return pl.lit(name, Kind)


def type_name(text: str) -> str | None:
    """`<DEL:ME:ALU>`, `DEL_ALU` and `<CN0>` are all DEL."""
    name, *subtypes = re.split("[:_]", text.strip("<>").upper())
    if name == "CNV" and subtypes[:1] == ["TR"]:
        return "TR"
    return TYPE_NAMES.get(name, "DUP" if re.fullmatch(r"CN[0-9]+", name) else None)


def read_alleles(records: pl.DataFrame) -> pl.DataFrame:
    """Add `type`, `start`, `end`, `size` and `sequence` to records that are no breakends.

    Also what the record states: the types `named` by ALT and `declared` by SVTYPE, its END as `stop`, and `length`.
    """
    alt, pos, stop, length = (pl.col(name) for name in ("alt", "pos", "stop", "length"))
    # TRA, BND and CNV are also IUPAC codes for bases.
    symbols = records.select(pl.when(alt.str.starts_with("<") | alt.is_in(list(TYPE_NAMES))).then(alt)).to_series()
    table = records.with_columns(
        symbolic=symbols.is_not_null(),
        named=translate(symbols, type_name, Kind),
        declared=kind(None),
        stop=whole(first_info(records, END_KEYS)),
        lengths=first_info(records, LENGTH_KEYS),
        sequence=pl.lit(None, pl.String),
    ).with_columns(length=whole(pl.col("lengths")).abs())
    undirected = pl.col("named").is_in(["CNV", "TR"])
    table = amend(table, pl.col("lengths").str.contains(",", literal=True), _own_length)
    table = amend(table, pl.col("named").is_null() | (pl.col("alleles") > 1) | undirected, _declared_type)
    has_copy_number = pl.when(undirected).then("info").str.contains(";CN=", literal=True)
    table = table.with_columns(length=pl.when(length > 0).then(length)).with_columns(
        type=pl.when(
            undirected & pl.col("declared").is_in(["DEL", "DUP", "INS"]) & (pl.col("alleles") == 1) & ~has_copy_number
        )
        .then("declared")
        .otherwise(pl.coalesce("named", "declared")),
        start=pos,
        end=pl.when(stop > pos).then(stop).when(stop.is_null() | (stop == pos)).then(pl.coalesce(pos + length, stop)),
        size=pl.when(length > 1).then(length),  # MELT writes SVLEN=-1 for an unknown length.
        disagrees=(stop > pos) & ((stop - pos - length).abs() > 1),
    )
    table = amend(table, length == stop - pos + 1, _unpadded_start)
    table = amend(table, pl.col("type") == "INS", _inserted_sequence)
    return amend(table, ~pl.col("symbolic"), _spelled_out)


def _own_length(rows: pl.DataFrame) -> pl.DataFrame:
    """With several alleles, END is that of the longest."""
    return rows.select(
        length=whole(number(pl.col("lengths"), pl.col("allele") - 1)).abs(),
        stop=pl.when(pl.col("alleles") == 1).then("stop"),
    )


def _declared_type(rows: pl.DataFrame) -> pl.DataFrame:
    return translate(rows.select(info_text("SVTYPE")).to_series(), type_name, Kind).to_frame("declared")


def _unpadded_start(rows: pl.DataFrame) -> pl.DataFrame:
    unpadded = pl.col("info").str.contains_any(UNPADDED_INFO) | pl.col("format").eq_missing(UNPADDED_FORMAT)
    return rows.select(start=pl.col("pos") - unpadded)


def _inserted_sequence(rows: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("info")
    # INSurVeyor joins the two ends of an incomplete assembly with a hyphen.
    bases = pl.when(~text.str.contains(NO_BASES) & (text != "")).then(text)
    found = rows.select(info_text("SVINSSEQ"), "size").select("size", sequence=bases)
    return found.with_columns(size=pl.coalesce(pl.col("sequence").str.len_bytes(), "size"))


def _spelled_out(rows: pl.DataFrame) -> pl.DataFrame:
    """REF and ALT decide, unless they are no bases, or are placeholders that SVTYPE and SVLEN contradict."""
    removed, added, declared = pl.col("removed"), pl.col("added").str.len_bytes().cast(pl.Int64), pl.col("declared")
    spelled = pl.when("inverted").then(kind("INV")).when(removed > added).then(kind("DEL")).otherwise(kind("INS"))
    stated = pl.coalesce("length", pl.when(declared.is_in(["DEL", "CNV"])).then(pl.col("stop") - pl.col("pos")))
    letters = pl.when(declared == "INS").then("alt").otherwise("ref").str.len_bytes()
    contradicted = (pl.col("alleles") == 1) & declared.is_not_null() & (stated > 2 * letters)
    is_indel = (
        (removed != added) & ~declared.is_in(["INV", "DUP", "TRA"]).fill_null(False) & ~contradicted.fill_null(False)
    )
    is_inversion = pl.col("inverted") & declared.ne_missing("INV")
    reference_end = pl.col("pos") + pl.col("ref").str.len_bytes() - 1
    only_reference = pl.col("length").is_null() & (pl.col("stop").fill_null(pl.col("pos")) == pl.col("pos"))
    resolved = pl.when("resolved")
    return (
        rows.hstack(compare_alleles(rows))
        .with_columns(resolved=removed.is_not_null() & (is_indel | is_inversion), spelled=spelled)
        .select(
            type=resolved.then("spelled").otherwise("type"),
            start=resolved.then(pl.col("pos") + pl.col("offset")).otherwise("start"),
            end=resolved.then(pl.col("pos") + pl.col("offset") + removed)
            .when(only_reference & (reference_end > pl.col("pos")))
            .then(reference_end)
            .otherwise("end"),
            size=resolved.then(added).otherwise("size"),
            sequence=resolved.then("added").otherwise("sequence"),
            disagrees=~pl.col("resolved") & pl.col("disagrees"),
        )
    )
