"""How many copies of a site a sample has, by its sex and the genome build."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svweave.core.calls import REGION_COLUMNS
from svweave.core.contig_names import respell
from svweave.core.contigs import contig_key
from svweave.core.errors import InputError
from svweave.core.matching import fraction_covered

FEMALE, MALE, UNKNOWN_SEX = "female", "male", "unknown"
SEX_SPELLINGS = {
    **dict.fromkeys(("female", "f", "xx", "2"), FEMALE),
    **dict.fromkeys(("male", "m", "xy", "1"), MALE),
    **dict.fromkeys(("unknown", "", "na", "n/a", "u", ".", "0", "-9"), UNKNOWN_SEX),
}
# Any one of these contig lengths identifies a build.
BUILD_LENGTHS = {
    "GRCh37": {"1": 249_250_621, "20": 63_025_520, "21": 48_129_895, "X": 155_270_560, "Y": 59_373_566},
    "GRCh38": {"1": 248_956_422, "20": 64_444_167, "21": 46_709_983, "X": 156_040_895, "Y": 57_227_415},
    "T2T": {"1": 248_387_328, "20": 66_210_255, "21": 45_090_682, "X": 154_259_566, "Y": 62_460_029},
}
PARS = {
    "GRCh37": [
        ("X", 60_000, 2_699_520),
        ("X", 154_931_043, 155_260_560),
        ("Y", 10_000, 2_649_520),
        ("Y", 59_034_049, 59_363_566),
    ],
    "GRCh38": [
        ("X", 10_000, 2_781_479),
        ("X", 155_701_382, 156_030_895),
        ("Y", 10_000, 2_781_479),
        ("Y", 56_887_902, 57_217_415),
    ],
    "T2T": [("X", 0, 2_394_410), ("X", 153_925_834, 154_259_566), ("Y", 0, 2_458_320), ("Y", 62_122_809, 62_460_029)],
}


def parse_sex(text: str, place: str) -> str:
    if (sex := SEX_SPELLINGS.get(text.strip().lower())) is None:
        raise InputError(f"{place}: the sex '{text}' is not understood. Write female or male, or leave it empty.")
    return sex


def genome_build(contigs: Mapping[str, int | None]) -> str | None:
    lengths = {(contig_key(name), length) for name, length in contigs.items()}
    return next((build for build, known in BUILD_LENGTHS.items() if lengths & known.items()), None)


@dataclass(frozen=True)
class Ploidy:
    # The pseudoautosomal regions. With None, the species is unknown and every contig is diploid.
    pars: pl.DataFrame | None

    @classmethod
    def of(cls, contigs: Mapping[str, int | None], pars: pl.DataFrame | None = None) -> Self:
        """`pars` are the regions of a user's BED file. The default is those of a known human build."""
        if pars is None and (build := genome_build(contigs)):
            pars = pl.DataFrame(PARS[build], REGION_COLUMNS, orient="row")
        return cls(None if pars is None else respell(pars, contigs))

    def copies(self, sites: pl.DataFrame, sex: str) -> NDArray[np.int8]:
        """0, 1 or 2 for each row of `chrom`, `start` and `end`. A sample of unknown sex is diploid throughout."""
        copies = np.full(len(sites), 2, np.int8)
        if self.pars is None or sex == UNKNOWN_SEX:
            return copies
        names = sites["chrom"].unique().to_list()
        on_x, on_y = (sites["chrom"].is_in([n for n in names if contig_key(n) == key]).to_numpy() for key in "XY")
        if sex == FEMALE:
            copies[on_y] = 0
        else:
            copies[(on_x | on_y) & (fraction_covered(sites, self.pars) < 0.5)] = 1
        return copies
