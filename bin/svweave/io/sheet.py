"""The sample sheet: which file holds which caller's calls for which sample."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from svweave.core.calls import MAX_CALLERS
from svweave.core.errors import InputError
from svweave.core.ploidy import UNKNOWN_SEX, parse_sex
from svweave.io.guard import protect
from svweave.io.tables import read_rows

COLUMNS = ("sample", "caller", "vcf")
TRUTH = "truth"
MAX_NAME_BYTES = 200


@dataclass(frozen=True)
class SampleFiles:
    name: str
    callers: dict[str, Path]  # Sorted. A caller that is absent did not run.
    truth: Path | None = None
    bam: Path | None = None  # Indexed BAM or CRAM.
    sex: str = UNKNOWN_SEX


def read_sheet(path: Path) -> list[SampleFiles]:
    rows = read_rows(path, COLUMNS)
    if not rows:
        raise InputError(f"{path}: no rows below the header. Add a row for each sample and caller.")
    return group_files(((f"{path}, line {row.line}", row.cells) for row in rows), path.parent)


def group_files(rows: Iterable[tuple[str, dict[str, str]]], folder: Path) -> list[SampleFiles]:
    """Samples by name, from each row's place (for messages) and cells. Paths are relative to `folder`."""
    samples: dict[str, list[tuple[str, dict[str, str]]]] = {}
    spellings: dict[str, str] = {}
    for place, cells in rows:
        has_other_use = (cells.get("bam") or cells.get("sex")) and not (cells["caller"] or cells["vcf"])
        if empty := [column for column in (["sample"] if has_other_use else COLUMNS) if not cells[column]]:
            raise InputError(
                f"{place}: '{empty[0]}' is empty. Fill it in, or remove the row of a caller that did not run."
            )
        check_sample(place, cells["sample"], spellings)
        samples.setdefault(cells["sample"], []).append((place, cells))
    grouped = [_sample_files(name, samples[name], folder) for name in sorted(samples)]
    protect(path for files in grouped for path in (*files.callers.values(), files.truth, files.bam) if path)
    return grouped


def _sample_files(sample: str, rows: list[tuple[str, dict[str, str]]], folder: Path) -> SampleFiles:
    files: dict[str, Path] = {}
    bam, sex = None, UNKNOWN_SEX
    for place, cells in rows:
        if cells["caller"]:
            _add_file(place, sample, caller_name(cells["caller"]), folder / cells["vcf"], files)
        if cells.get("bam"):
            if bam not in (None, folder / cells["bam"]):
                raise InputError(f"{place}: sample '{sample}' already has a BAM or CRAM. Merge them, or keep one.")
            bam = folder / cells["bam"]
        if (given := parse_sex(cells.get("sex", ""), place)) != UNKNOWN_SEX:
            if sex not in (UNKNOWN_SEX, given):
                raise InputError(f"{place}: sample '{sample}' is {given} here and {sex} above. Correct one.")
            sex = given
    if files.keys() <= {TRUTH}:
        has = "truth but no caller" if files else "no caller"
        raise InputError(f"{place}: sample '{sample}' has {has}. Add its callers, or check its name.")
    callers = {caller: files[caller] for caller in sorted(files) if caller != TRUTH}
    return SampleFiles(sample, callers, files.get(TRUTH), bam, sex)


def _add_file(place: str, sample: str, caller: str, file: Path, files: dict[str, Path]) -> None:
    check_name(place, "caller", caller)
    if not os.access(file, os.F_OK) or file.is_dir():
        raise InputError(
            f"{place}: no file at {file} for caller '{caller}' of sample '{sample}'. Correct the path, which is "
            "relative to the sheet, or remove the row if the caller did not run."
        )
    if files.setdefault(caller, file) != file:
        raise InputError(f"{place}: sample '{sample}' already has a file for '{caller}'. Keep one, or rename a caller.")
    if len(files.keys() - {TRUTH}) > MAX_CALLERS:
        raise InputError(f"{place}: sample '{sample}' is over the limit of {MAX_CALLERS} callers. Remove some.")


def with_truth(sheet: Path, samples: Iterable[SampleFiles]) -> list[SampleFiles]:
    if not (judged := [files for files in samples if files.truth]):
        raise InputError(f"{sheet}: no sample has truth. Add a row with the caller `truth` for each that has one.")
    return judged


def caller_name(text: str) -> str:
    return normalize("NFC", text.lower())


def check_sample(place: str, name: str, spellings: dict[str, str]) -> None:
    """`spellings` collects a sheet's names, to catch two that are one file on some systems."""
    if name.startswith("#"):
        raise InputError(f"{place}: the sample '{name}' looks like a comment. Remove the row, or its #.")
    check_name(place, "sample", name)
    if (other := spellings.setdefault(normalize("NFC", name).casefold(), name)) != name:
        raise InputError(
            f"{place}: samples '{name}' and '{other}' differ only in case, or in how an accent is stored. Spell or "
            "rename one."
        )


def check_name(place: str, kind: str, name: str) -> None:
    """Names become file names and VCF columns."""
    if re.search(r"^\.|[/\\]", name) or not name.isprintable() or len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(
            f"{place}: the {kind} name {name[:60]!r} cannot name a file. Use at most {MAX_NAME_BYTES} bytes, with no "
            "slash, tab, invisible character or leading dot."
        )
