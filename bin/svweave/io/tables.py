"""Delimited text as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from svweave.core.errors import InputError

FORMULA_START = r"[=+\-@]"
# Unicode's, as polars strips it from calls. Python would also strip four control characters.
WHITE_SPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # By column name, in lower case with underscores. Short rows are padded with "".


def read_text(path: Path) -> str:
    return decode_text(path, path.read_bytes())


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
    try:
        skipped, delimiter, names = _find_header(path, lines, required)
        reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
        split = [(skipped + reader.line_num, [_cell(text) for text in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}: cannot be split into cells ({error}). Check that every quote is closed.") from None
    rows = []
    for line, cells in split:
        if not any(cells) or [_column_name(text) for text in cells] == names:
            continue
        if any(cells[len(names) :]):
            raise InputError(f"{path}, line {line}: more cells than the header. Quote cells that hold {delimiter!r}.")
        rows.append(Row(line, dict(zip(names, cells + [""] * len(names), strict=False))))
    return rows


def has_columns(path: Path, required: Sequence[str]) -> bool:
    """Whether a file is text with a header that names all `required` columns."""
    try:
        _find_header(path, io.StringIO(read_text(path), newline=None).readlines(), required)
    except (InputError, csv.Error):
        return False
    return True


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:50], 1):
        for delimiter in "\t,;|":
            names = [_column_name(text) for text in next(csv.reader([line], delimiter=delimiter), [])]
            if set(required) <= set(names):
                if repeated := sorted({name for name in names if name and names.count(name) > 1}):
                    raise InputError(f"{path}, line {number}: two columns are named '{repeated[0]}'. Rename one.")
                return number, delimiter, names
    raise InputError(f"{path}: no header row names the columns {', '.join(required)}. Add one as the first line.")


def _column_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().strip('"').lstrip("#").strip().lower())


def _cell(text: str) -> str:
    return re.sub(f"^'('*{FORMULA_START})", r"\1", text.strip(WHITE_SPACE))
