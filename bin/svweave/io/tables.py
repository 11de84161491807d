"""Delimited text as people and spreadsheets save it."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from svweave.core.errors import InputError
from svweave.io.compressed import read_bytes, read_chunks

HEADER_LINES, HEADER_BYTES = 50, 1 << 16  # How far into a file its header may be.
FORMULA_START = r"[=+\-@]"
# Unicode's, as polars strips it from calls. Python would also strip four control characters.
WHITE_SPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # By column name, in lower case with underscores. Short rows are padded with "".


def read_text(path: Path) -> str:
    return decode_text(path, read_bytes(path))


def decode_text(path: Path, data: bytes) -> str:
    readings = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    # Names are not prose: the library's own ranking can prefer a garbled cp1252 reading of valid UTF-8.
    text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if text is None or "\0" in str(text):
        raise InputError(f"{path}: this is not a text file. Save it as CSV or tab-separated text, in UTF-8.")
    return str(text)


def read_rows(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows below the first line that names all `required` columns, split by tabs, commas or semicolons."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    skipped, delimiter, names = _find_header(path, lines, required)
    last_required = max(map(names.index, required), default=0)
    rows = []
    for line, cells in _split_lines(path, lines, skipped, delimiter, last_required):
        if not any(cells) or [_column_name(text) for text in cells] == names:
            continue
        if any(cells[len(names) :]):
            raise InputError(f"{path}, line {line}: more cells than the header. Quote cells that hold {delimiter!r}.")
        rows.append(Row(line, dict(zip(names, cells + [""] * len(names), strict=False))))
    return rows


def _split_lines(
    path: Path, lines: list[str], skipped: int, delimiter: str, last_required: int
) -> Iterator[tuple[int, list[str]]]:
    """The first line number and the cells of each row. A quoted cell may hold line ends, but not what may be rows."""
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            last_line = skipped + reader.line_num
            for column, text in enumerate(cells if last_line > line else []):
                # Between two stray quotes lie the end of one row and the start of another.
                _, line_end, continued = text.partition("\n")
                whole_row = text.count(delimiter) >= last_required
                if line_end and whole_row and continued.count(delimiter) >= min(column, last_required):
                    raise InputError(
                        f'{path}, line {line}: a " opens a cell that runs on to line {last_line}, over what looks '
                        "like another row. Remove the quote, or the line break in the cell."
                    )
            yield line, list(map(_cell, cells))
            line = last_line + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: cannot be split into cells ({error}). Check that every quote is closed."
        ) from None


def has_columns(path: Path, required: Sequence[str]) -> bool:
    """Whether a regular file starts with a header that names all `required` columns, whatever follows it."""
    try:
        start = next(read_chunks(path, path, HEADER_BYTES), b"")
    except InputError:
        return False
    text = start.decode("utf-16" if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig", "ignore")
    return any(_headers(io.StringIO(text.replace("\0", ""), newline=None).readlines(), required))


def _headers(lines: list[str], required: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        for delimiter in "\t,;|":
            names = [_column_name(text) for text in next(csv.reader([line[:HEADER_BYTES]], delimiter=delimiter), [])]
            if set(required) <= set(names):
                yield number, delimiter, names


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, delimiter, names in _headers(lines, required):
        if repeated := sorted({name for name in names if name and names.count(name) > 1}):
            raise InputError(f"{path}, line {number}: two columns are named '{repeated[0]}'. Rename one.")
        return number, delimiter, names
    raise InputError(f"{path}: no header row names the columns {', '.join(required)}. Add one as the first line.")


def _column_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().strip('"').lstrip("#").strip().lower())


def _cell(text: str) -> str:
    return re.sub(f"^'('*{FORMULA_START})", r"\1", text.strip(WHITE_SPACE))
