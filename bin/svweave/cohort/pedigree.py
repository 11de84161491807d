"""What the user says of the samples: sexes and parents from a PED file, and sexes from a sample sheet."""

import csv
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from svweave.cohort.samples import Parents, Samples, Sex, among
from svweave.core.errors import InputError
from svweave.core.ploidy import FEMALE, MALE, UNKNOWN_SEX, parse_sex
from svweave.io.tables import read_rows, read_text

NO_PARENT = ("0", "", ".", "-9", "na", "n/a")
SEX_COLUMN = 4

logger = logging.getLogger(__name__)


@dataclass
class Pedigree:
    ped: Path | None = None
    sexes: dict[str, tuple[str, str]] = field(default_factory=dict)  # By sample: its sex, and the line that says so.
    parents: dict[str, Parents] = field(default_factory=dict)  # Of everyone in the PED file.

    def add_sex(self, name: str, sex: str, place: str) -> None:
        if sex == UNKNOWN_SEX:
            return
        first, first_place = self.sexes.setdefault(name, (sex, place))
        if first != sex:
            raise InputError(
                f"{place}: this makes '{name}' {sex}, but {first_place} makes them {first}. Mend one of the two. A PED "
                "file's columns are family, sample, father, mother and sex."
            )

    def applied_to(self, samples: Samples) -> Samples:
        """The samples with these sexes and parents, in place of those that their VCFs state."""
        if self.ped:
            self._check_names(samples.samples)
        sexes = {name: replace(samples.sexes.get(name, Sex()), given=sex) for name, (sex, _) in self.sexes.items()}
        parents = among(samples.parents | self.parents, samples.samples)
        return replace(samples, sexes=samples.sexes | sexes, parents=parents)

    def _check_names(self, samples: Sequence[str]) -> None:
        named = {name for child, parents in self.parents.items() for name in (child, *parents) if name}
        if named.isdisjoint(samples):
            raise InputError(
                f"{self.ped}: names none of the cohort's samples, such as '{samples[0]}'. Put their names in the "
                "second column."
            )
        if absent := sorted(named.difference(samples)):
            logger.warning(f"{self.ped}: {len(absent):,} of its people are not in the cohort: {some_of(absent)}.")


def some_of(names: Sequence[str], limit: int = 10) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def read_pedigree(ped: Path | None, sheet: Path | None) -> Pedigree:
    pedigree = Pedigree(ped)
    for place, (_, name, *both, sex) in _ped_rows(ped) if ped else []:
        parents = Parents(*(None if parent.lower() in NO_PARENT else parent for parent in both))
        if name in parents:
            raise InputError(f"{place}: '{name}' is their own parent. Write 0 for a parent who is not known.")
        if pedigree.parents.setdefault(name, parents) != parents:
            raise InputError(f"{place}: '{name}' has other parents on an earlier line. Give each person one line.")
        for person, own in (
            (name, parse_sex(sex.removesuffix(".0"), place)),
            (parents.father, MALE),
            (parents.mother, FEMALE),
        ):
            if person:
                pedigree.add_sex(person, own, place)
    for row in read_rows(sheet, ("sample", "sex")) if sheet else []:
        place = f"{sheet}, line {row.line}"
        pedigree.add_sex(row.cells["sample"], parse_sex(row.cells["sex"], place), place)
    return pedigree


def _ped_rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The place and first five cells of each person's line."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        delimiter = next((mark for mark in "\t,;" if line.count(mark) >= SEX_COLUMN), " ")
        text = " ".join(line.split()) if delimiter == " " else line
        cells = [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])]
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) <= SEX_COLUMN or not cells[1]:
            raise InputError(
                f"{path}, line {number}: expected the columns family, sample, father, mother and sex, but found "
                f"{line[:60]!r}. Mend the line, or start it with # if it is a title."
            )
        if not cells[SEX_COLUMN].lower().startswith(("sex", "gender")):
            yield f"{path}, line {number}", cells[: SEX_COLUMN + 1]
