"""From a sample's files to the filtered calls that methods work on, with an account of every record."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import polars as pl

from svweave.callsets import filters
from svweave.callsets.call_files import NOT_CARRIED, read_calls
from svweave.callsets.columns import drop_rows
from svweave.callsets.common_fields import common_fields, respell_keys
from svweave.callsets.fields import extract_fields, find_fields
from svweave.callsets.measures import with_measures
from svweave.callsets.records import RecordReader, Records, read_records
from svweave.core.calls import CALL_COLUMNS, Sample
from svweave.core.contig_names import Contigs, agree_on_contigs, respell, used_contigs
from svweave.core.contigs import contig_key, is_contig
from svweave.core.errors import InputError
from svweave.io.bed import read_bed
from svweave.io.reference import Reference
from svweave.io.sheet import TRUTH, SampleFiles, check_name, read_sheet

# The numeric fields to read: all, those named for each caller, or none.
Fields = Literal["all"] | Mapping[str, Sequence[str]] | None
# With fewer calls than this, a caller may share no contig with the others by chance.
MIN_CALLS_TO_COMPARE_CONTIGS = 20
NOT_TRUE = "not PASS or not carried"
# What to do about a file whose every record was dropped, by the commonest reason.
ADVICE = {
    NOT_TRUE: "A truth set counts only records whose FILTER and FT are PASS and whose genotype is not 0/0. If its "
    "other records are true too, clear their FILTER with `bcftools annotate -x FILTER,FORMAT/FT`.",
    NOT_CARRIED: "No record has a genotype or reads in this sample's column. Check the sample's name, and the file.",
    filters.UNKNOWN_CONTIG: "Check that the file and the reference belong together.",
    filters.PAST_THE_END: "Check that the file and the reference belong together.",
    filters.MASKED: "Check that the mask lists the regions to leave out, and not those to keep.",
}


@dataclass(frozen=True)
class Regions:
    path: Path
    table: pl.DataFrame


@dataclass(frozen=True)
class Inputs:
    """What all samples of a run share."""

    mask: Regions | None = None
    confident: Regions | None = None
    reference: Reference | None = None
    pars: pl.DataFrame | None = None  # Pseudoautosomal regions that the user gave.
    reader: RecordReader = field(default_factory=RecordReader, compare=False)

    @classmethod
    def read(
        cls, mask: Path | None = None, confident: Path | None = None, fasta: Path | None = None, par: Path | None = None
    ) -> Self:
        regions = [Regions(path, read_bed(path)) if path else None for path in (mask, confident)]
        return cls(regions[0], regions[1], Reference(fasta) if fasta else None, read_bed(par) if par else None)


@dataclass(frozen=True)
class Loaded:
    sample: Sample
    records: pl.DataFrame  # The calls, row for row, with their `id`, `line`, `info`, `format` and `values` text.
    trace: pl.DataFrame  # Every allele read: `caller`, `line`, `allele`, `id`, and its `call` or why it was `dropped`.
    counts: dict[str, dict[str, Any]]  # For each caller: its file, and records read, kept and dropped by reason.


def load_samples(sheet: Path, inputs: Inputs, fields: Fields = None) -> Iterator[Sample]:
    """The samples of a sheet, one in memory at a time."""
    return (load_sample(files, inputs, fields).sample for files in read_sheet(sheet))


def load_sample(files: SampleFiles, inputs: Inputs, fields: Fields = None) -> Loaded:
    paths = files.callers | ({TRUTH: files.truth} if files.truth else {})
    loaded = _load(files, [_read(inputs, path, files.name, caller) for caller, path in paths.items()], inputs, fields)
    _check_something_is_left(files, loaded.counts)
    return loaded


def _read(inputs: Inputs, path: Path, sample: str, caller: str) -> Records:
    try:
        return inputs.reader.read(path, sample)
    except InputError as error:
        raise InputError(f"{error} (This is caller '{caller}' of sample '{sample}'.)") from None


def load_file(path: Path, inputs: Inputs, caller: str | None, sample: str | None, fields: Fields = None) -> Loaded:
    """One caller's file on its own. Names that are not given come from the file."""
    records, stem = read_records(path, sample), path.name.lstrip(".").partition(".")[0]
    for kind, name in ("sample", sample), ("caller", caller):
        if name:
            check_name(f"--{kind}", kind, name)
    column = "".join(filter(str.isprintable, records.sample or ""))
    files = SampleFiles(sample or column or stem, {caller or stem: path})
    loaded = _load(files, [records], inputs, fields)
    if inputs.mask or inputs.reference:
        _check_something_is_left(files, loaded.counts)
    return loaded


def _load(files: SampleFiles, sources: list[Records], inputs: Inputs, fields: Fields) -> Loaded:
    names = tuple(files.callers)
    sources = [replace(file, caller=name) for file, name in zip(sources, (*names, TRUTH), strict=False)]
    table = read_calls(sources)
    contigs = _agreed_contigs(table, sources, len(names), inputs.reference)
    is_truth = pl.col("source") == len(names)
    table = table.with_columns(caller=pl.Series([*names, TRUTH])[table["source"]])
    if files.truth:
        table = drop_rows(table, {NOT_TRUE: is_truth & ~pl.col("passed")})
    calls, fates = filters.distinct_calls(table, contigs, _regions(inputs.mask, contigs))
    calls = with_measures(calls)
    # Both tables are in the order of the files, of which the truth is the last.
    trace = fates["caller", "line", "allele", "id", "dropped", "call"].head(fates["source"].search_sorted(len(names)))
    records = calls.head(calls["source"].search_sorted(len(names))).with_row_index("call")
    sample = Sample(files.name, names, records[CALL_COLUMNS.names()], contigs, sex=files.sex, pars=inputs.pars)
    if files.truth:
        confident = _regions(inputs.confident, contigs)
        sample = replace(sample, truth=calls[len(records) :, CALL_COLUMNS.names()], confident=confident)
    if fields is not None:
        sample = replace(sample, fields=_read_fields(records, names, fields))
    return Loaded(sample, records, trace, _count(fates, [*names, TRUTH], sources))


def _agreed_contigs(table: pl.DataFrame, sources: list[Records], callers: int, reference: Reference | None) -> Contigs:
    if reference:
        agree_on_contigs([(reference.path, reference.contigs), *((file.path, file.contigs) for file in sources)], [])
        return {name: length for name, length in reference.contigs.items() if is_contig(name)}
    usable = table["source", "chrom", "mate_chrom"].filter(table["dropped"].is_null())
    # The fullest header sets the order. The truth comes last, so that output is spelled as the callers spell it.
    declared = [(file.path, file.contigs) for file in sorted(sources[:callers], key=lambda file: -len(file.contigs))]
    contigs = agree_on_contigs(declared, used_contigs(usable.filter(pl.col("source") < callers)))
    if truth := sources[callers:]:
        agree_on_contigs([*declared, (truth[0].path, truth[0].contigs)], [])
        contigs = agree_on_contigs([(sources[0].path, contigs)], used_contigs(usable))
    _check_shared_contigs(sources, usable)
    return contigs


def _regions(regions: Regions | None, contigs: Contigs) -> pl.DataFrame | None:
    if regions is None:
        return None
    table = respell(regions.table, contigs)
    if len(table) and contigs and not table["chrom"].is_in(list(contigs)).any():
        raise InputError(
            f"{regions.path}: its contigs (such as {table['chrom'][0]}) are none of the calls' (such as "
            f"{next(iter(contigs))}). Use a BED file for the same reference."
        )
    return table


def _check_shared_contigs(sources: list[Records], usable: pl.DataFrame) -> None:
    per_file = usable.group_by("source").agg(pl.col("chrom").unique().sort(), pl.len()).sort("source").rows()
    keys = {source: {contig_key(name) for name in used} for source, used, _ in per_file}
    for source, used, count in per_file if len(per_file) > 1 else []:
        own = keys[source]
        if count < MIN_CALLS_TO_COMPARE_CONTIGS or any(own & keys[other] for other in keys if other != source):
            continue
        others = [other for other in keys if other != source]
        own = own | set(map(contig_key, sources[source].contigs))
        if not any(own & {*keys[other], *map(contig_key, sources[other].contigs)} for other in others):
            raise InputError(
                f"{sources[source].path}: its contigs (such as {used[0]}) are none of those in "
                f"{sources[others[0]].path} (such as {min(keys[others[0]])}). Rename them, or use files made "
                "against one reference."
            )


def _count(table: pl.DataFrame, names: list[str], sources: list[Records]) -> dict[str, dict[str, Any]]:
    notes = {"reference_genotype": pl.col("genotype").is_in(["0/0", "0"]), "length_disagrees": pl.col("disagrees")}
    groups = table.group_by("source", "dropped").agg(pl.len(), **{name: test.sum() for name, test in notes.items()})
    counts: list[dict[str, Any]] = [
        {"file": str(file.path), "read": len(file.table), "kept": 0, "dropped": {}, **dict.fromkeys(notes, 0)}
        for file in sources
    ]
    for row in groups.sort("dropped").iter_rows(named=True):
        if row["dropped"]:
            counts[row["source"]]["dropped"][row["dropped"]] = row["len"]
        else:
            counts[row["source"]] |= {"kept": row["len"], **{name: row[name] for name in notes}}
    return dict(zip(names, counts, strict=False))


def _check_something_is_left(files: SampleFiles, counts: dict[str, dict[str, Any]]) -> None:
    """One caller may well have only calls too small to keep, but not only calls that are misplaced."""
    misplaced = {filters.UNKNOWN_CONTIG, filters.PAST_THE_END}
    nothing_left = not any(counts[name]["kept"] for name in files.callers)
    for name, count in counts.items():
        if count["read"] and not count["kept"] and (nothing_left or name == TRUTH or misplaced & set(count["dropped"])):
            reason = max(count["dropped"], key=count["dropped"].get)
            advice = ADVICE.get(reason, "Check that this is a file of structural variant calls.")
            raise InputError(
                f"{count['file']}: every record of '{name}' for sample '{files.name}' was dropped "
                f"({describe_drops(count)}). {advice}"
            )


def log_counts(sample: str, counts: Mapping[str, dict[str, Any]]) -> None:
    for caller, count in counts.items():
        line = f"{sample} {caller}: read {count['read']:,}, kept {count['kept']:,}"
        if count["reference_genotype"]:
            line += f" ({count['reference_genotype']:,} genotyped 0/0, which count as not PASS)"
        if count["dropped"]:
            line += f", dropped {count['read'] - count['kept']:,} ({describe_drops(count)})"
        logging.getLogger(__name__).info(line)


def describe_drops(count: dict[str, Any]) -> str:
    return "; ".join(f"{reason}: {number:,}" for reason, number in count["dropped"].items())


def _read_fields(
    records: pl.DataFrame, names: tuple[str, ...], fields: Literal["all"] | Mapping[str, Sequence[str]]
) -> dict[str, pl.DataFrame]:
    scored = records.select("call", "source", "filter", "info", "format", "values", "joint").filter(
        records["type"] != "TRA"
    )
    bounds = scored["source"].search_sorted(pl.Series(range(len(names) + 1), dtype=pl.UInt32)).to_list()
    tables = {}
    for name, low, high in zip(names, bounds, bounds[1:], strict=False):
        own = respell_keys(scored[low:high])
        wanted = find_fields(own) if fields == "all" else fields.get(name, ())
        tables[name] = extract_fields(own, wanted, common_fields(own))
    return tables
