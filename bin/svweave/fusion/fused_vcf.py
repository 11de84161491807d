"""The single-sample VCF of fused events."""

import gzip
import zlib
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from svweave.callsets.call_files import read_calls
from svweave.callsets.fields import info_text, number
from svweave.callsets.records import read_records
from svweave.core.calls import Sample
from svweave.core.errors import InputError
from svweave.core.ploidy import UNKNOWN_SEX
from svweave.fusion.table import EVENT_COLUMNS, FILTERS, RULES
from svweave.io import vcf_writer
from svweave.io.reference import Reference
from svweave.io.vcf_writer import declare, declare_filter, escape, info_item

MAX_QUAL = 60.0
BORDERLINE_PROBABILITY = 0.1
# Rejected events that a user may still want to look at.
IS_BORDERLINE = (
    (pl.col("probability") >= BORDERLINE_PROBABILITY)
    | (pl.col("rule").is_not_null() & (pl.col("type") != "TRA"))
    | (pl.col("probability").is_null() & (pl.col("pass_callers").list.len() > 1))
)
PARTIAL_LINE = "##candidates=accepted and borderline"
PASS_CALLERS_LINE = declare("INFO", "PASS_CALLERS", ".", "String", "Callers whose record was PASS, percent-encoded")
RULE_TEXT = "; ".join(f"{name}, {text}" for name, text in RULES.items())
HEADER_LINES = (
    *(declare_filter(name, text) for name, text in FILTERS.items()),
    declare("INFO", "PROB", "1", "Float", "Probability that the variant is real; QUAL is the same on the Phred scale"),
    declare("INFO", "EXPECTATION", "1", "Float", "FusorSV's expectation, which ranks calls and is no probability"),
    declare("INFO", "UNSCORED", "0", "Flag", "The model's truth had no variants of this kind"),
    declare("INFO", "RULE", "1", "String", f"The rule that decided FILTER in place of the model's score: {RULE_TEXT}"),
    declare("INFO", "EVENT", "1", "String", "Shared by the junctions of one translocation"),
    declare("INFO", "CALLERS", ".", "String", "Callers with a record in this event, percent-encoded"),
    PASS_CALLERS_LINE,
    declare("INFO", "NCALLERS", "1", "Integer", "Number of CALLERS"),
    declare("FORMAT", "GQ", "1", "Integer", "Genotype quality, Phred-scaled"),
    declare("FORMAT", "AD", "R", "Integer", "Reads that support the reference and the variant"),
    declare("FORMAT", "DFC", "1", "Float", "Read depth inside the variant relative to its flanks"),
    declare("FORMAT", "CN", "1", "Integer", "Total copy number, from read depth"),
)
FORMAT_FIELDS = {
    "GT": pl.col("genotype").cast(pl.String).fill_null("./."),
    "GQ": pl.col("genotype_quality"),
    "AD": pl.format("{},{}", "ref_reads", "alt_reads"),
    "DFC": pl.col("depth_ratio").round(2),
    "CN": pl.col("copy_number"),
}


def write_fused_vcf(
    path: Path, candidates: pl.DataFrame, sample: Sample, reference: Reference | None, all_candidates: bool
) -> None:
    """Write sorted `candidates`, which have `id` and EVENT_COLUMNS."""
    events = candidates if all_candidates else candidates.filter(pl.col("accepted") | IS_BORDERLINE)
    events = vcf_writer.with_mates(events.rename({"id": "ID"}), sample.contigs)
    lines = list(HEADER_LINES)
    if not all_candidates:
        lines.append(PARTIAL_LINE)
    if sample.sex != UNKNOWN_SEX:
        lines.append(f"##SAMPLE=<ID={escape(sample.name)},Sex={sample.sex}>")
    records = _records(vcf_writer.with_site_columns(events, reference), sample.callers)
    vcf_writer.write_single_sample(path, records, sample.contigs, lines, sample.name)


def _records(events: pl.DataFrame, callers: tuple[str, ...]) -> pl.DataFrame:
    probability = pl.col("probability")

    def names(column: str) -> pl.Expr:
        escaped = pl.col(column).list.eval(pl.element().replace({name: escape(name) for name in callers}))
        return pl.when(pl.col(column).list.len() > 0).then(escaped.list.join(","))

    return events.with_columns(
        QUAL=(-10 * (1 - probability).log10()).abs().clip(upper_bound=MAX_QUAL).round(2),
        FILTER=pl.col("filter").fill_null("PASS"),
        INFO=pl.concat_str(
            "INFO",
            info_item("PROB", probability.round(4)),
            info_item("EXPECTATION", pl.col("expectation").round(4)),
            pl.when(probability.is_null() & pl.col("expectation").is_null()).then(pl.lit(";UNSCORED")),
            info_item("RULE", pl.col("rule")),
            info_item("EVENT", pl.format("translocation_{}", "link")),
            info_item("NCALLERS", pl.col("callers").list.len()),
            info_item("CALLERS", names("callers")),
            info_item("PASS_CALLERS", names("pass_callers")),
            ignore_nulls=True,
        ),
        FORMAT=_join_fields(pl.when(value.is_not_null()).then(pl.lit(key)) for key, value in FORMAT_FIELDS.items()),
        SAMPLE=_join_fields(FORMAT_FIELDS.values()),
    )


def _join_fields(fields: Iterable[pl.Expr]) -> pl.Expr:
    return pl.concat_str(fields, separator=":", ignore_nulls=True)


def header_lines(path: Path) -> list[str]:
    """Those of a gzipped VCF; none for any other file."""
    try:
        with gzip.open(path, "rt", encoding="utf-8", errors="replace") as lines:
            return [line.rstrip("\n") for line in takewhile(lambda line: line.startswith("#"), lines)]
    except (gzip.BadGzipFile, zlib.error, EOFError):
        return []


def read_fused_vcf(path: Path) -> pl.DataFrame:
    """`sample`, `id`, and those of EVENT_COLUMNS that selection and the cohort use."""
    records = read_records(path)
    table = read_calls([records]).sort("line").filter(~pl.col("id").str.ends_with(vcf_writer.MATE_SUFFIX))
    table = table.with_columns(callers=info_text("CALLERS"))
    if len(foreign := table.filter(pl.col("callers").is_null() | pl.col("dropped").is_not_null())):
        raise InputError(
            f"{path}, line {foreign['line'][0]}: not a record that `sv-weave fuse` wrote. Move the file away."
        )
    table = table.with_columns(
        sample=pl.lit(records.sample or path.name.removesuffix(".vcf.gz")),
        accepted="passed",
        filter=pl.when(~pl.col("passed")).then("filter"),
        rule=info_text("RULE"),
        probability=number(info_text("PROB")),
        expectation=number(info_text("EXPECTATION")),
        callers=decode_names(table["callers"]),
        pass_callers=decode_names(table.select(info_text("PASS_CALLERS")).to_series()),
    )
    return table.select("sample", "id", *(name for name in EVENT_COLUMNS if name in table))


def decode_names(texts: pl.Series) -> pl.Series:
    distinct = texts.fill_null("").unique()
    names = pl.Series(
        [[unquote(name) for name in text.split(",") if name] for text in distinct], dtype=pl.List(pl.String)
    )
    return names[texts.fill_null("").cast(pl.Enum(distinct)).to_physical()]
