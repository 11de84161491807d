"""Records that name a partner, in ALT or in INFO, as junctions. Either mate gives the whole: MATEID is unused."""

import polars as pl

from svweave.callsets.alleles import kind
from svweave.callsets.columns import amend, translate
from svweave.callsets.fields import first_info, has_flag, info_text, whole
from svweave.core.calls import Strands
from svweave.core.contigs import contig_key

CONNECTION_STRANDS = {"3to5": "+-", "5to3": "-+", "3to3": "++", "5to5": "--"}
PARTNER_KEYS, PARTNER_POSITION_KEYS = ("CHR2", "CHROM2", "Chr2"), ("POS2", "CHR2_POS", "END2")
TIDDIT_KEYS = "REGIONA=|;LFA=|;LTE="


def read_breakends(records: pl.DataFrame) -> pl.DataFrame:
    """Type the records whose ALT has brackets. `type` is null where ALT is malformed."""
    parts = records["alt"].str.replace_all("]", "[", literal=True).str.split_exact("[", 2)
    table = records.hstack(parts.struct.rename_fields(["before", "mate", "after"]).struct.unnest())
    name, position, more = table["mate"].str.split_exact(":", 2).struct.unnest()
    bases_first, keeps_mate_left = pl.col("before") != "", pl.col("alt").str.contains("]", literal=True)
    table = table.with_columns(
        mate_chrom=name,
        mate_pos=position.cast(pl.Int64, strict=False),
        strands=pl.when(bases_first)
        .then(pl.when(keeps_mate_left).then(_strands("++")).otherwise(_strands("+-")))
        .otherwise(pl.when(keeps_mate_left).then(_strands("-+")).otherwise(_strands("--"))),
    )
    table = amend(table, pl.lit(more.is_not_null()) | pl.col("mate").str.starts_with("<"), _unusual_mate)
    table = table.with_columns(
        type=pl.when((pl.col("mate_pos") >= 0) & pl.col("after").is_not_null()).then(kind("TRA")),
        sequence=pl.when(bases_first).then(pl.col("before").str.slice(1)).otherwise(pl.col("after").str.head(-1)),
        **dict.fromkeys(("start", "end", "size"), pl.lit(None, pl.Int64)),
    )
    # TIDDIT never writes an inverted junction, whatever its reads show.
    from_tiddit = pl.col("tiddit") | pl.col("info").str.contains(TIDDIT_KEYS)
    return _type_junctions(table.with_columns(pl.when(~from_tiddit).then("strands"), local=_same_contig(table)))


def _strands(text: str) -> pl.Expr:
    return pl.lit(text, Strands)


def _unusual_mate(rows: pl.DataFrame) -> pl.DataFrame:
    """A contig's name may hold colons, and an assembled contig's is in angle brackets."""
    name, position = rows["mate"].str.extract_groups("^<?(.*?)>?:([0-9]+)$").struct.unnest()
    return pl.DataFrame({"mate_chrom": name, "mate_pos": position.cast(pl.Int64, strict=False)})


def _same_contig(table: pl.DataFrame) -> pl.Series:
    return translate(table["chrom"], contig_key, pl.String) == translate(table["mate_chrom"], contig_key, pl.String)


def read_partners(alleles: pl.DataFrame) -> pl.DataFrame:
    """Add the mate and the strands that INFO gives to the table of `read_alleles`."""
    partner = first_info(alleles, PARTNER_KEYS)
    table = alleles.with_columns(
        mate_chrom=pl.when(partner != ".").then(partner),
        mate_pos=pl.lit(None, pl.Int64),
        strands=pl.lit(None, Strands),
        local=False,
    )
    table = amend(table, pl.col("mate_chrom").is_not_null(), _partners)
    return _type_junctions(amend(table, pl.col("type").is_in(["INV", "TRA"]), _stated_strands))


def _partners(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(pl.col("mate_chrom").str.replace_all("%3B", ";", literal=True))
    current, local, pos, stop = pl.col("type"), pl.col("local"), pl.col("pos"), pl.col("stop")
    # FusorSV writes CHR2=1 on every record, so a length that fits END outweighs CHR2.
    spans = (pl.col("length").fill_null(0) == stop - pos).fill_null(False)
    joins = (
        pl.when(current.is_null()).then(~pl.col("symbolic")).otherwise(current.is_in(["DEL", "DUP", "INV"]) & ~spans)
    )
    # GATK-SV's `<BND>` has END at POS, and on one contig it may give only the distance to its partner.
    dummy_end = (pl.col("alt") == "<BND>") & (stop - pos).fill_null(0).is_between(0, 1)
    by_end = pl.when(~dummy_end).then(stop).when(local).then(pos + pl.col("size"))
    return rows.with_columns(local=_same_contig(rows)).select(
        "mate_chrom",
        "local",
        type=pl.when(joins & ~local).then(kind("TRA")).otherwise(current),
        mate_pos=pl.coalesce(whole(first_info(rows, PARTNER_POSITION_KEYS)), by_end),
    )


def _stated_strands(rows: pl.DataFrame) -> pl.DataFrame:
    connection = translate(rows.select(info_text("CT")).to_series(), CONNECTION_STRANDS.get, Strands)
    # LUMPY adds a count of reads, and lists both junctions of an inversion.
    listed = pl.when(pl.col("type") == "TRA").then(info_text("STRANDS").str.extract("^([+-][+-])(:[0-9]*)?$"))
    flagged = pl.when(has_flag("INV3")).then(_strands("++")).when(has_flag("INV5")).then(_strands("--"))
    return rows.select(strands=pl.coalesce(connection, flagged, listed.cast(Strands)))


def _type_junctions(table: pl.DataFrame) -> pl.DataFrame:
    """A junction whose two sides are on one contig is an interval or an insertion, if its strands are known."""
    known = pl.col("strands").is_not_null() & pl.col("mate_pos").is_not_null()
    return amend(table, (pl.col("type") == "TRA") & pl.col("local") & known, _junction_extents)


def _junction_extents(rows: pl.DataFrame) -> pl.DataFrame:
    pos, mate, strands = pl.col("pos"), pl.col("mate_pos"), pl.col("strands")
    low, high = pl.min_horizontal(pos, mate), pl.max_horizontal(pos, mate)
    inserted = pl.col("sequence").str.len_bytes().cast(pl.Int64).fill_null(0)
    skips = ((strands == "+-") & (pos < mate)) | ((strands == "-+") & (pos > mate))
    shape = (
        pl.when(strands.is_in(["++", "--"]))
        .then(kind("INV"))
        .when(inserted > (high - low - 1).clip(0))
        .then(kind("INS"))
        .when(skips)
        .then(kind("DEL"))
        .otherwise(kind("DUP"))
    )
    is_type = pl.col("type").eq
    return rows.with_columns(type=shape).select(
        "type",
        start=low - (is_type("DUP") | (strands == "--")).cast(pl.Int64),
        end=high - (is_type("DEL") | (strands == "--")).cast(pl.Int64),
        # An insertion at a junction that steps back also repeats the bases between its sides, which ALT omits.
        size=inserted + pl.when(skips).then(0).otherwise(high - low + 1),
        sequence=pl.when(skips).then("sequence"),
    )
