"""Type and extent of symbolic and sequence-resolved alleles: the rules for every caller's dialect."""

import re

import polars as pl

from svweave.callsets.fields import format_text, has_flag, info_text, number

TYPE_NAMES = {
    **{name: name for name in ("DEL", "DUP", "INV", "INS", "TRA", "CNV")},
    **dict.fromkeys(("TDUP", "IDUP", "ITX", "GAIN"), "DUP"),
    **dict.fromkeys(("ALU", "LINE1", "SVA", "HERVK", "MEI"), "INS"),
    **dict.fromkeys(("CTX", "BND"), "TRA"),
    **dict.fromkeys(("NON", "*", "CN1"), "REF"),
    **dict.fromkeys(("CN0", "LOSS", "RPL"), "DEL"),
}
# CNVnator, CNVpytor and ERDS put POS on the first affected base instead of the base before it.
UNPADDED_INFO, UNPADDED_FORMAT = [";natorRD=", ";pytorRD="], "REFCN:CN"
NO_BASES = "[^ACGTNRYSWKMBDHVacgtnryswkmbdhv]"
CONNECTION_STRANDS = {"3to5": "+-", "5to3": "-+", "3to3": "++", "5to5": "--"}
# Where callers put each value, most trusted first.
KEYS = {
    "stop": ("END", "SVEND"),
    "length": ("SVLEN", "REFLEN", "INSLEN"),
    "mate_chrom": ("CHR2", "CHROM2", "Chr2"),
    "mate_pos": ("POS2", "CHR2_POS"),
    "sequence": ("SVINSSEQ",),
    "connection": ("CT",),
    "allele_copies": ("CN",),
}
USUAL_KEYS = {"END", "SVLEN"}


def _type_name(text: str) -> str | None:
    """`<DEL:ME:ALU>`, `DEL_ALU` and `<CN0>` are all DEL. REF is an allele that is no variant."""
    name = re.split("[:_]", text.strip("<>").upper())[0]
    return TYPE_NAMES.get(name, "DUP" if re.fullmatch(r"CN[0-9]+", name) else None)


def _type_names(texts: pl.Series) -> pl.Series:
    names = {text: _type_name(text) for text in texts.drop_nulls().unique()}
    return texts.replace_strict(names, default=None, return_dtype=pl.String)


def _whole(value: pl.Expr) -> pl.Expr:
    """Through a float, because R writes 200000 as 2e+05."""
    return pl.when(value.abs() < 1e15).then(value).cast(pl.Int64)


def read_alleles(records: pl.DataFrame) -> pl.DataFrame:
    """Add `type`, `start`, `end`, `size`, `sequence`, `strands` and the mate, to records that are no breakends."""
    present = _keys_present(records["info"])
    records = records.with_columns(symbol=pl.when(pl.col("alt").str.starts_with("<")).then("alt"))
    length, absent = pl.col("length"), pl.lit(None, pl.String)
    own_length = length.str.contains(",", literal=True) & (pl.col("alleles") > 1)
    place = pl.when(own_length).then(pl.col("allele") - 1).otherwise(0) if (records["alleles"] > 1).any() else 0
    table = (
        records.with_columns(named=_type_names(records["symbol"]))
        .lazy()
        .with_columns(svtype=pl.when(pl.col("named").is_null() | (pl.col("alleles") > 1)).then("info"))
        .with_columns(info_text("SVTYPE", "svtype"))
        .with_columns(
            pl.coalesce(*(info_text(key) for key in keys if key in present), absent).alias(name)
            for name, keys in KEYS.items()
        )
        .with_columns(stop=number(pl.col("stop")), mate_pos=number(pl.col("mate_pos")), stated=number(length, place))
        .with_columns(
            mate_chrom=pl.col("mate_chrom").str.replace_all("%3B", ";", literal=True),
            stop=pl.when(own_length).then(None).otherwise(_whole(pl.col("stop"))),
            length=_whole(pl.col("stated")).abs().replace(0, None),
            mate_pos=pl.coalesce(_whole(pl.col("mate_pos")), _whole(pl.col("stop"))),
            strands=pl.coalesce(
                pl.col("connection").replace_strict(CONNECTION_STRANDS, default=None),
                pl.when(has_flag("INV3")).then(pl.lit("++")).when(has_flag("INV5")).then(pl.lit("--")),
            ),
        )
        .collect()
    )
    return _extents(_trim_resolved(table.with_columns(declared=_type_names(table["svtype"]))))


def _keys_present(info: pl.Series) -> set[str]:
    """Of KEYS. Most are in no record, and one search for all of them costs less than one for each."""
    rare = [f";{key}=" for keys in KEYS.values() for key in keys if key not in USUAL_KEYS]
    likely = info.filter(info.str.contains("|".join(text[1:] for text in rare)))  # Every record has semicolons.
    found = likely.str.extract_many(rare).explode().drop_nulls().unique()
    return USUAL_KEYS | {text.strip(";=") for text in found}


def _trim_resolved(table: pl.DataFrame) -> pl.DataFrame:
    """Add what differs between resolved alleles: its `offset` from POS, the `removed` length, and `added` bases."""
    ref, alt = pl.col("ref"), pl.col("alt")
    lengths = ref.str.len_bytes(), alt.str.len_bytes()
    table = table.with_columns(
        resolved=pl.col("symbol").is_null()
        & (lengths[0] != lengths[1])
        & ~pl.col("declared").is_in(["INV", "DUP", "TRA"]).fill_null(False),
        offset=pl.lit(0, pl.Int64),
        removed=lengths[0].cast(pl.Int64) - 1,
        added=alt.str.slice(1),
    )
    if not table["resolved"].any():
        return table
    first, second, last = ([side.str.slice(place, 1).str.to_uppercase() for side in (ref, alt)] for place in (0, 1, -1))
    shares_more = (pl.min_horizontal(lengths) > 1) & ((second[0] == second[1]) | (last[0] == last[1]))
    spelled = (
        table.select("ref", "alt")
        .with_row_index("row")
        .filter(table["resolved"])
        .with_columns(
            garbled=ref.str.contains(NO_BASES) | alt.str.contains(NO_BASES),
            irregular=(first[0] != first[1]) | shares_more,
        )
    )
    table = table.with_columns(table["resolved"].scatter(spelled.filter("garbled")["row"], False))
    if not len(irregular := spelled.filter("irregular", ~pl.col("garbled"))):
        return table
    trimmed = zip(*(_trim(*pair) for pair in irregular.select("ref", "alt").iter_rows()), strict=True)
    return table.with_columns(
        table[name].scatter(irregular["row"], list(values))
        for name, values in zip(("offset", "removed", "added"), trimmed, strict=True)
    )


def _trim(ref: str, alt: str) -> tuple[int, int, str]:
    """DeBreak writes N for the empty allele, where others write the base before the event."""
    ref, alt = ref.upper(), alt.upper()
    if ref[0] != alt[0] and "N" in (ref, alt):
        return (-1, len(ref), "") if alt == "N" else (0, 0, alt)
    padding = int(ref[0] == alt[0])
    tail = _shared_length(ref[padding:][::-1], alt[padding:][::-1])
    ref, alt = ref[: len(ref) - tail], alt[: len(alt) - tail]
    head = _shared_length(ref, alt)
    return head - 1, len(ref) - head, alt[head:]


def _shared_length(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))


def _extents(table: pl.DataFrame) -> pl.DataFrame:
    pos, stop, length, resolved = pl.col("pos"), pl.col("stop"), pl.col("length"), pl.col("resolved")
    added = pl.col("added").str.len_bytes().cast(pl.Int64)
    suspect = pl.when(length == stop - pos + 1)
    unpadded = suspect.then("info").str.contains_any(UNPADDED_INFO) | (suspect.then("format") == UNPADDED_FORMAT)
    spelled_out = pl.col("symbol").is_null() & (pl.col("removed") > 0)
    # INSurVeyor joins the two ends of an incomplete assembly with a hyphen.
    bases = pl.when(resolved).then("added").when(~pl.col("sequence").str.contains(NO_BASES)).then("sequence")
    sequence = pl.when(bases != "").then(bases)
    return (
        table.lazy()
        .with_columns(
            type=pl.when(resolved)
            .then(pl.when(pl.col("removed") > added).then(pl.lit("DEL")).otherwise(pl.lit("INS")))
            .when(pl.col("alt").is_in(["*", "<LOH>"]))
            .then(pl.lit("REF"))
            .otherwise(pl.coalesce("named", "declared")),
            start=pos + pl.when(resolved).then("offset").when(unpadded).then(-1).otherwise(0),
            end=pl.when(resolved)
            .then(pos + pl.col("offset") + pl.col("removed"))
            .when(stop > pos)
            .then(stop)
            .when(stop.is_null() | (stop == pos))
            .then(pos + pl.coalesce(length, pl.when(spelled_out).then("removed"), stop - pos)),
            sequence=sequence,
            # MELT writes SVLEN=-1 for an unknown length.
            size=pl.coalesce(sequence.str.len_bytes().cast(pl.Int64), pl.when(length > 1).then(length)),
            disagrees=~resolved & (stop > pos) & ((stop - pos - length).abs() > 1),
        )
        .collect()
    )


def copy_numbers(layouts: list[str]) -> tuple[pl.Expr, pl.Expr]:
    """The sample's total copy number, and the normal one where the record or its genotype gives it."""
    haploid = pl.col("gt").is_in(["0", "1"])
    total = number(pl.coalesce(format_text("CN", layouts), format_text("RDCN", layouts)))
    return (
        pl.when(total >= 0).then(total),
        pl.coalesce(number(format_text("REFCN", layouts)), pl.when(haploid).then(1.0)),
    )
