"""Who is in a cohort: names, sexes and parents, and the header lines that keep them for later commands."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svweave.core.calls import OTHER_SIDE, REGION_COLUMNS
from svweave.core.contig_names import Contigs
from svweave.core.ploidy import FEMALE, MALE, SEX_SPELLINGS, UNKNOWN_SEX, Ploidy
from svweave.io.vcf_writer import escape

SEXES = (UNKNOWN_SEX, FEMALE, MALE)
OWN_LINES = ("##SAMPLE=<", "##PEDIGREE=<", "##pseudoautosomal=")


@dataclass(frozen=True)
class Sex:
    given: str = UNKNOWN_SEX
    inferred: str = UNKNOWN_SEX

    @property
    def sex(self) -> str:
        return self.inferred if self.given == UNKNOWN_SEX else self.given

    @property
    def source(self) -> str:
        return "inferred" if self.given == UNKNOWN_SEX else "given"

    @property
    def contradicted(self) -> bool:
        return self.inferred not in (UNKNOWN_SEX, self.sex)


class Parents(NamedTuple):
    father: str | None
    mother: str | None


@dataclass(frozen=True)
class Samples:
    samples: list[str]  # In the order of the VCF's columns.
    contigs: Contigs
    sexes: dict[str, Sex] = field(default_factory=dict)
    parents: dict[str, Parents] = field(default_factory=dict)  # By child. Only those in `samples` are named.
    pars: pl.DataFrame | None = None  # The user's pseudoautosomal regions, in place of the build's.

    @cached_property
    def ploidy(self) -> Ploidy:
        return Ploidy.of(self.contigs, self.pars)

    @cached_property
    def sex_codes(self) -> NDArray[np.int64]:
        """Each column's sex, as an index of SEXES."""
        return np.array([SEXES.index(self.sexes.get(name, Sex()).sex) for name in self.samples], np.int64)

    @cached_property
    def families(self) -> pl.DataFrame:
        """The `column` of each child, with those of its `father` and `mother`."""
        columns: dict[str | None, int] = {name: column for column, name in enumerate(self.samples)}
        rows = [[columns.get(name) for name in (child, *parents)] for child, parents in self.parents.items()]
        return pl.DataFrame(rows, dict.fromkeys(("column", *Parents._fields), pl.Int64), orient="row").sort("column")

    def copies(self, sites: pl.DataFrame) -> NDArray[np.int8]:
        """The ploidy of each site (rows) in each of SEXES (columns). A translocation has that of its lower side."""
        copies = np.column_stack([self.ploidy.copies(sites, sex) for sex in SEXES])
        joined = sites["mate_chrom"].is_not_null()
        mates, rows = sites.filter(joined).with_columns(**OTHER_SIDE), joined.to_numpy()
        copies[rows] = np.minimum(copies[rows], np.column_stack([self.ploidy.copies(mates, sex) for sex in SEXES]))
        return copies

    def header_lines(self) -> list[str]:
        lines = [
            f"##SAMPLE=<ID={escape(name)},Sex={sex.sex},Source={sex.source},Inferred={sex.inferred}>"
            for name in self.samples
            if (sex := self.sexes.get(name, Sex())).sex != UNKNOWN_SEX
        ]
        for child, parents in sorted(self.parents.items()):
            named = (f",{role.title()}={escape(name)}" for role, name in parents._asdict().items() if name)
            lines.append(f"##PEDIGREE=<ID={escape(child)}{''.join(named)}>")
        if self.pars is not None:
            regions = (f"{escape(chrom)}:{start + 1}-{end}" for chrom, start, end in self.pars.iter_rows())
            lines.append(f"##pseudoautosomal={','.join(regions) or 'none'}")
        return lines


def sexes_in_header(header: str) -> dict[str, Sex]:
    sexes = {}
    for items in _structured_lines(header, "SAMPLE"):
        sex, inferred = (SEX_SPELLINGS.get(items.get(key, "").lower(), UNKNOWN_SEX) for key in ("Sex", "Inferred"))
        sexes[items["ID"]] = Sex(inferred=sex) if items.get("Source") == "inferred" else Sex(sex, inferred)
    return sexes


def parents_in_header(header: str, samples: Sequence[str]) -> dict[str, Parents]:
    lines = _structured_lines(header, "PEDIGREE")
    return among({items["ID"]: Parents(items.get("Father"), items.get("Mother")) for items in lines}, samples)


def pars_in_header(header: str) -> pl.DataFrame | None:
    if not (line := re.search(r"##pseudoautosomal=(.*)", header)):
        return None
    regions = re.findall(r"([^,:]+):([0-9]+)-([0-9]+)", line[1])
    return pl.DataFrame(
        [(unquote(c), int(start) - 1, int(end)) for c, start, end in regions], REGION_COLUMNS, orient="row"
    )


def among(parents: dict[str, Parents], samples: Sequence[str]) -> dict[str, Parents]:
    """The children that are among `samples` with at least one parent, without the parents that are not."""
    present = set(samples)
    cut = {child: Parents(*(name if name in present else None for name in both)) for child, both in parents.items()}
    return {child: both for child, both in cut.items() if child in present and any(both)}


def _structured_lines(header: str, key: str) -> Iterable[dict[str, str]]:
    for text in re.findall(rf"##{key}=<(ID=.*)>", header):
        yield {name: unquote(value) for name, _, value in (item.partition("=") for item in text.split(","))}
