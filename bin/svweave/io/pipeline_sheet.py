"""The pipeline's sample sheet, which may name reads as well as callers' files.

Paths stay as typed: they may be on S3, and this code runs in a container that sees only the sheet.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import polars as pl

from svweave.core.errors import InputError
from svweave.core.ploidy import UNKNOWN_SEX, parse_sex
from svweave.io.output import write_table
from svweave.io.sheet import COLUMNS, TRUTH, caller_name, check_name, check_sample
from svweave.io.tables import Row, read_rows

PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


@dataclass(frozen=True, order=True)
class Entry:
    path: str
    line: int = field(compare=False)


@dataclass
class SheetSample:
    name: str
    id: str  # Stands for the name in tasks' file names and read groups, which the callers' scripts do not quote.
    line: int
    sex: str | None = None
    bam: Entry | None = None
    lanes: list[tuple[Entry, Entry]] = field(default_factory=list)
    files: dict[str, Entry] = field(default_factory=dict)  # By caller, truth included.


def read_pipeline_sheet(path: Path) -> list[SheetSample]:
    """Samples by name. The order of the rows changes nothing."""
    samples: dict[str, SheetSample] = {}
    spellings: dict[str, str] = {}
    reads: dict[str, int] = {}
    for row in read_rows(path, ["sample"]):
        place, name = f"{path}, line {row.line}", row.cells["sample"]
        if not name:
            raise InputError(f"{place}: 'sample' is empty. Fill it in on every row.")
        check_sample(place, name, spellings)
        sample = samples.setdefault(name, SheetSample(name, _task_id(name), row.line))
        _set_sex(place, row, sample)
        if not any([_add_calls(place, row, sample), _add_reads(place, row, sample, reads)]):
            raise InputError(f"{place}: no file. Fill in the columns caller and vcf, or fastq_1 and fastq_2, or bam.")
    if not samples:
        raise InputError(f"{path}: no rows below the header. Add a row for each file or pair of FASTQ files.")
    for sample in samples.values():
        sample.lanes.sort()
        if sample.files.keys() == {TRUTH} and not (sample.bam or sample.lanes):
            place = f"{path}, line {sample.line}"
            raise InputError(
                f"{place}: sample '{sample.name}' has only a truth set. Add reads or calls, or check its name."
            )
    return sorted(samples.values(), key=lambda sample: sample.name)


def link_sheet(rows: Sequence[Sequence[str]], staged: Sequence[Path], sheet: Path) -> None:
    """Write a sheet for rows of sample, caller and source. Links give the staged files names that a user knows."""
    cells = []
    for (sample, caller, source), file in zip(rows, staged, strict=True):
        link = sheet.parent / sample / caller / PurePosixPath(source).name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(file.absolute())
        cells.append((sample, caller, str(link.relative_to(sheet.parent))))
    write_table(pl.DataFrame(cells, schema=COLUMNS, orient="row"), sheet)


def _task_id(name: str) -> str:
    if PLAIN_NAME.fullmatch(name):
        return name
    return "-".join([*re.findall("[A-Za-z0-9]+", name), hashlib.sha256(name.encode()).hexdigest()[:8]])


def _set_sex(place: str, row: Row, sample: SheetSample) -> None:
    if (sex := parse_sex(row.cells.get("sex", ""), place)) == UNKNOWN_SEX:
        return
    if sample.sex not in (None, sex):
        raise InputError(f"{place}: sample '{sample.name}' is {sex} here and {sample.sex} above. Correct one.")
    sample.sex = sex


def _both_or_neither(place: str, row: Row, columns: tuple[str, str]) -> list[str]:
    given = [row.cells[column] for column in columns if row.cells.get(column)]
    if len(given) == 1:
        raise InputError(f"{place}: '{given[0]}' needs both of the columns {' and '.join(columns)}. Fill in the other.")
    return given


def _add_calls(place: str, row: Row, sample: SheetSample) -> bool:
    if given := _both_or_neither(place, row, ("caller", "vcf")):
        caller, entry = caller_name(given[0]), Entry(given[1], row.line)
        check_name(place, "caller", caller)
        if sample.files.setdefault(caller, entry) != entry:
            raise InputError(f"{place}: sample '{sample.name}' already has a file for '{caller}'. Keep one.")
    return bool(given)


def _add_reads(place: str, row: Row, sample: SheetSample, seen: dict[str, int]) -> bool:
    lane = _both_or_neither(place, row, ("fastq_1", "fastq_2"))
    alignments = [row.cells[column] for column in ("bam", "cram") if row.cells.get(column)]
    for path in lane + alignments:
        if path in seen:
            raise InputError(f"{place}: '{path}' is already on line {seen[path]}. Name each file of reads once.")
        seen[path] = row.line
    if lane:
        sample.lanes.append((Entry(lane[0], row.line), Entry(lane[1], row.line)))
    if len(alignments) + bool(sample.bam) + bool(sample.lanes) > 1:
        raise InputError(
            f"{place}: sample '{sample.name}' already has reads. Give FASTQ lanes or one BAM or CRAM, "
            "joining several with `samtools merge`."
        )
    if alignments:
        sample.bam = Entry(alignments[0], row.line)
    return bool(lane or alignments)
