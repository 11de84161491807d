"""One caller's calls as sv-weave understands them, with each record's own FILTER, QUAL and numeric fields."""

import re
from pathlib import Path

import polars as pl

from svweave.callsets.fields import find_fields, format_layouts, format_text, has_flag, info_text
from svweave.callsets.samples import Loaded
from svweave.io import vcf_writer
from svweave.io.reference import Reference
from svweave.io.vcf_writer import declare, info_item

INTERVAL_KEYS = ("CIPOS", "CIEND")
REWRITTEN = {
    *("SVTYPE", "END", "SVLEN", "CHR2", "POS2", "END2", "MATEID", "IMPRECISE", *INTERVAL_KEYS),
    *("CALLER", "LINE", "INV3", "INV5", "BY_DEPTH", "JUNCTION_OVERLAP"),
}
JUNCTION_FLAGS = {"++": ";INV3", "--": ";INV5"}
VALID_KEY = re.compile(r"[A-Za-z_][0-9A-Za-z_.]*")
NUMBER = r"(\.|[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?)"
# The specification gives these keys a fixed count or type, and htslib warns of any other.
RESERVED = {
    **dict.fromkeys(("DP", "GQ", "MQ0", "NS", "PS", "PQ", "MIN_DP", "LEN"), ("1", "Integer")),
    **dict.fromkeys(("AD", "ADF", "ADR"), ("R", "Integer")),
    "PL": ("G", "Integer"),
    "GL": ("G", "Float"),
    "GP": ("G", "Float"),
    "AF": ("A", "Float"),
}
RESERVED_FLAGS = {"DB", "H2", "H3", "SOMATIC", "VALIDATED"}
MISPLACED = {("FORMAT", "MQ"), ("FLAG", "MQ"), ("FLAG", "BQ")}  # As numbers in INFO, these are fine.
# Reserved too, with types that callers' values do not fit: GRIDSS's SB is a fraction, not four counts.
CLASHING = re.compile(r"AA|AC|AN|CIGAR|EC|FT|HQ|PP|PS[LOQ]|SB|L(AD[FR]?|EC|GL|GP|PL|PP)")


def write_normalized(path: Path, loaded: Loaded, reference: Reference | None) -> None:
    sample, records = loaded.sample, loaded.records.drop(vcf_writer.MARGINS)
    found = [name.split("/") for name in find_fields(records) if "/" in name]
    keys = {
        section: sorted({key for kind, key, *_ in found if kind == section and VALID_KEY.fullmatch(key)} - REWRITTEN)
        for section in ("INFO", "FLAG", "FORMAT")
    }
    keys["FLAG"] = [key for key in keys["FLAG"] if key not in keys["INFO"]]
    layouts = format_layouts(records)
    # A FILTER name that a header cannot declare keeps its letters and digits.
    filters = (
        pl.col("filter").str.replace_all(r"[^0-9A-Za-z_.;+-]", "_").str.replace_all(";+", ";").str.strip_chars(";")
    )
    table = vcf_writer.with_site_columns(vcf_writer.sort_sites(records, sample.contigs), reference).with_columns(
        ID=pl.col("id").str.replace_all(r"[\s\x00-\x1f]", "_"),
        QUAL=pl.col("qual").cast(pl.String).str.strip_suffix(".0"),
        FILTER=pl.when(filters.is_in([".", "", "pass", "Pass"])).then(pl.lit("PASS")).otherwise(filters),
        INFO=pl.concat_str(
            "INFO",
            pl.lit(f";CALLER={vcf_writer.escape(sample.callers[0])}"),
            info_item("LINE", pl.col("line")),
            pl.when(~pl.col("precise")).then(pl.lit(";IMPRECISE")),
            *(info_item(key, info_text(key).str.extract("^(-?[0-9]{1,9},-?[0-9]{1,9})(,|$)")) for key in INTERVAL_KEYS),
            pl.when("by_depth").then(pl.lit(";BY_DEPTH")),
            info_item("JUNCTION_OVERLAP", pl.col("junction_overlap_bp")),
            pl.when(pl.col("type") == "INV").then(pl.col("strands").replace_strict(JUNCTION_FLAGS, default=None)),
            *(info_item(_name("INFO", key), _numbers(key, info_text(key))) for key in keys["INFO"]),
            *(pl.when(has_flag(key)).then(pl.lit(";" + _name("FLAG", key))) for key in keys["FLAG"]),
            ignore_nulls=True,
        ),
        FORMAT=pl.lit(":".join(["GT", *(_name("FORMAT", key) for key in keys["FORMAT"])])),
        SAMPLE=pl.concat_str(
            pl.col("genotype").cast(pl.String).fill_null("./."),
            *(_numbers(key, format_text(key, layouts)).fill_null(".") for key in keys["FORMAT"]),
            separator=":",
        ),
    )
    names = sorted(set(table["FILTER"].str.split(";").explode().drop_nulls()) - {"PASS"})
    lines = [
        *(vcf_writer.declare_filter(name, "As the caller gave it") for name in names),
        declare("INFO", "CALLER", "1", "String", "Caller, percent-encoded"),
        declare("INFO", "LINE", "1", "Integer", "Line of the record in the caller's file"),
        declare("INFO", "BY_DEPTH", "0", "Flag", "Called from read depth"),
        declare("INFO", "JUNCTION_OVERLAP", "1", "Integer", "How far the left junction lies beyond the right"),
        declare("INFO", "INV3", "0", "Flag", "Only the left junction of the inversion was seen"),
        declare("INFO", "INV5", "0", "Flag", "Only the right junction of the inversion was seen"),
        *(declare("INFO", _name("FLAG", key), "0", "Flag", "As the caller gave it") for key in keys["FLAG"]),
        *(
            declare(section, _name(section, key), *RESERVED.get(key, (".", "Float")), "As the caller gave it")
            for section in ("INFO", "FORMAT")
            for key in keys[section]
        ),
    ]
    vcf_writer.write_single_sample(path, table, sample.contigs, lines, sample.name)


def _name(section: str, key: str) -> str:
    """A key that the specification reserves for something else gains an underscore."""
    misused = key in (RESERVED if section == "FLAG" else RESERVED_FLAGS) or (section, key) in MISPLACED
    return f"{key}_" if misused or CLASHING.fullmatch(key) else key


def _numbers(key: str, text: pl.Expr) -> pl.Expr:
    """The text, with a dot for each value that is no number."""
    value = pl.element()
    if RESERVED.get(key, (".", "Float"))[1] == "Integer":
        value = value.cast(pl.Float64, strict=False).round().cast(pl.Int32, strict=False).cast(pl.String)
    cleaned = pl.when(value.str.contains(f"^{NUMBER}$")).then(value).otherwise(pl.lit("."))
    return text.str.split(",").list.eval(cleaned).list.join(",")
