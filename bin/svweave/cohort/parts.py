"""A cohort that is written in parts, by several tasks, and then joined."""

import errno
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pysam.bcftools

from svweave.cohort.reader import read_header
from svweave.core.errors import InputError
from svweave.io import vcf_writer

PART_LINE = re.compile(r"^##cohortPart=(\d+)/(\d+) last_position=(\d+)\n", re.MULTILINE)


def part_line(part: int, parts: int, last_position: int) -> str:
    return f"##cohortPart={part}/{parts} last_position={last_position}"


def parse_part(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--part {text}: give a part and the number of parts, from 1/N to N/N.")
    return int(found[1]), int(found[2])


def join_parts(paths: Sequence[Path], out: Path) -> None:
    """Put together the outputs of `cohort --part`, copying their compressed blocks as they are."""
    header, parts, last_position = _check_parts(paths)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        first = Path(folder) / "header.vcf.gz"
        with vcf_writer.indexed_vcf(first, 0) as write:
            write(header.encode())
        files = (str(path.absolute()) for path in (first, *parts))
        try:
            pysam.bcftools.concat("--naive-force", "--output", str(out), *files, catch_stdout=False)
        except pysam.SamtoolsError as error:
            raise OSError(errno.EIO, f"cannot be joined ({error}). Check the parts and the disk", out.name) from None
    vcf_writer.index_vcf(out, last_position)


def _check_parts(paths: Sequence[Path]) -> tuple[str, list[Path], int]:
    """The header that the parts share, the parts in order, and their last position."""
    parts: dict[int, Path] = {}
    shared = None
    for path in paths:
        header = read_header(path).text()
        if not (found := PART_LINE.search(header)):
            raise InputError(f"{path}: not a part of a cohort. Give the outputs of `sv-weave cohort --part I/N`.")
        own = PART_LINE.sub("", header), int(found[2]), int(found[3])
        if own != (shared := shared or own):
            raise InputError(f"{path}: made from other inputs or options than {paths[0]}. Make all parts alike.")
        if parts.setdefault(int(found[1]), path) is not path:
            raise InputError(f"{path}: part {found[1]} is given twice. Give each part once.")
    assert shared
    header, count, last_position = shared
    if absent := [number for number in range(1, count + 1) if number not in parts]:
        raise InputError(f"part {absent[0]} of {count} is missing. Make it with `cohort --part {absent[0]}/{count}`.")
    return header, [parts[number] for number in sorted(parts)], last_position
