"""Regions from a BED file."""

import re
from pathlib import Path

import polars as pl

from svweave.core.calls import REGION_COLUMNS
from svweave.core.errors import InputError
from svweave.io.tables import read_text

NO_REGION = re.compile(
    r"#|(track|browser)\b|total |(chrom|chr|chromosome|contig|seqnames)\W+(chrom_?)?start\b", re.IGNORECASE
)
# pandas writes 1000.0 and R writes 1e+05, both exact. A spreadsheet's 1.000 and 1.23E+08 are not.
POSITION = re.compile(r"[0-9]{1,10}(\.0)?|[0-9](\.[0-9]+)?e\+0?[0-9]")


def split_cells(line: str) -> list[str]:
    """With tabs, a space separates nothing: 1 200 is not a start and an end."""
    return [cell.strip() for cell in line.replace('"', "").strip().split("\t" if line.count("\t") > 1 else None)]


def read_bed(path: Path) -> pl.DataFrame:
    regions = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = split_cells(line)
        if not any(cells) or NO_REGION.match(" ".join(cells)):
            continue
        if len(cells) < 3 or not all(POSITION.fullmatch(cell) for cell in cells[1:3]):
            raise InputError(
                f"{path}, line {number}: expected a contig, a start and an end in plain digits, separated by tabs, "
                f"but found {line[:60]!r}. Mend the line, or start it with # if it is a title."
            )
        start, end = (int(float(cell)) for cell in cells[1:3])
        if start > end:
            raise InputError(f"{path}, line {number}: the start {start} is after the end {end}. Swap them.")
        regions.append((cells[0], start, end))
    return pl.DataFrame(regions, schema=REGION_COLUMNS, orient="row")
