"""Breakend records as junctions. Either mate alone gives the whole junction, so MATEID is never needed."""

import polars as pl


def read_breakends(records: pl.LazyFrame) -> pl.LazyFrame:
    """Add `mate_chrom`, `mate_pos`, `strands` and the inserted `sequence` from ALT; null where ALT is malformed."""
    alt = pl.col("alt")
    parts = alt.str.replace_all("]", "[", literal=True).str.split_exact("[", 2)
    before, mate, after = (pl.col("parts").struct[index] for index in range(3))
    # Contig names may hold colons, so the position is whatever digits end the mate.
    name = mate.str.strip_chars_end("0123456789")
    bases_first = before != ""
    keeps_mate_left = alt.str.contains("]", literal=True)
    return (
        records.with_columns(parts=parts)
        .with_columns(name=name)
        .with_columns(
            mate_chrom=pl.when(pl.col("name").str.ends_with(":") & after.is_not_null()).then(
                pl.col("name").str.strip_suffix(":").str.strip_chars("<>")
            ),
            mate_pos=mate.str.strip_prefix(pl.col("name")).cast(pl.Int64, strict=False),
            strands=pl.when(bases_first)
            .then(pl.when(keeps_mate_left).then(pl.lit("++")).otherwise(pl.lit("+-")))
            .otherwise(pl.when(keeps_mate_left).then(pl.lit("-+")).otherwise(pl.lit("--"))),
            sequence=pl.when(bases_first).then(before.str.slice(1)).otherwise(after.str.head(-1)),
        )
    )


def type_junctions(junctions: pl.LazyFrame) -> pl.LazyFrame:
    """Settle `type`, `start`, `end` and `size` of junctions whose two sides are on one contig."""
    pos, mate, strands = pl.col("pos"), pl.col("mate_pos"), pl.col("strands")
    low, high = pl.min_horizontal(pos, mate), pl.max_horizontal(pos, mate)
    inserted = pl.col("sequence").str.len_bytes().cast(pl.Int64).fill_null(0)
    skips = ((strands == "+-") & (pos < mate)) | ((strands == "-+") & (pos > mate))
    kind = (
        pl.when(strands.is_in(["++", "--"]))
        .then(pl.lit("INV"))
        .when(inserted > (high - low - 1).clip(0))
        .then(pl.lit("INS"))
        .when(skips)
        .then(pl.lit("DEL"))
        .otherwise(pl.lit("DUP"))
    )
    is_type = pl.col("type").eq
    return junctions.with_columns(type=kind).with_columns(
        start=low - (is_type("DUP") | (strands == "--")).cast(pl.Int64),
        end=high - (is_type("DEL") | (strands == "--")).cast(pl.Int64),
        # An insertion at a junction that steps back also repeats the bases between its sides, which ALT omits.
        size=inserted + pl.when(skips).then(0).otherwise(high - low + 1),
        sequence=pl.when(skips).then("sequence"),
    )
