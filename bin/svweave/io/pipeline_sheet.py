"""The pipeline's sample sheet, which may name reads as well as callers' files.

Paths stay as typed: they may be on S3, and this code runs in a container that sees only the sheet. A sheet of
nf-core/sarek is read as it is.
"""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from svweave.core.errors import InputError
from svweave.core.ploidy import UNKNOWN_SEX, parse_sex
from svweave.io.sheet import TRUTH, caller_name, check_name, check_sample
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
    patient: str  # From sarek's column of that name, or empty.
    sex: str | None = None
    bam: Entry | None = None
    lanes: list[tuple[Entry, ...]] = field(default_factory=list)  # Two FASTQ files, or one BAM to align.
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
        patient = row.cells.get("patient", "")
        sample = samples.setdefault(name, SheetSample(name, _task_id(name), row.line, patient))
        if patient and sample.patient not in ("", patient):
            raise InputError(
                f"{place}: sample '{name}' is of patient '{patient}' here and '{sample.patient}' above. "
                "Give each sample a name of its own."
            )
        sample.patient = sample.patient or patient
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
    column = "variantcaller" if row.cells.get("variantcaller") else "caller"
    if given := _both_or_neither(place, row, (column, "vcf")):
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
    if not lane and all(row.cells.get(column) for column in ("patient", "lane", "bam")):
        lane = [alignments.pop(0)]  # To sarek, a lane's BAM holds reads that are yet to be aligned.
    if lane:
        sample.lanes.append(tuple(Entry(path, row.line) for path in lane))
    if len(alignments) + bool(sample.bam) + bool(sample.lanes) > 1:
        raise InputError(
            f"{place}: sample '{sample.name}' already has reads. Give FASTQ lanes or one BAM or CRAM, "
            "joining several with `samtools merge`."
        )
    if alignments:
        sample.bam = Entry(alignments[0], row.line)
    return bool(lane or alignments)
