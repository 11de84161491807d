"""Valection's plain text: `caller<TAB>call` lines in, one call a line out."""

import unicodedata
from pathlib import Path

import polars as pl

from svweave.errors import InputError
from svweave.formats.output import staged

MAX_CALLERS = 2_000
FEW_CALLERS = 10  # So few may outnumber the calls without the columns being swapped.
LINE = pl.col("line")


def read_caller_calls(path: Path) -> pl.DataFrame:
    """The columns `caller` and `call`. A call is any text, tabs included, less the white space around it."""
    fields = LINE.str.splitn("\t", 2).struct.rename_fields(["caller", "call"]).struct.unnest()
    calls = _collect(
        path,
        _lines(path)
        .select("number", fields, garbled=LINE.str.contains(r"\x00|\r."))
        .with_columns(pl.col("caller").str.strip_chars().cast(pl.Categorical), pl.col("call").str.strip_chars()),
    )
    if len(garbled := calls.filter("garbled")):
        raise InputError(
            f"{path}, line {garbled['number'][0]}: holds a NUL or a lone carriage return. "
            "Save it as UTF-8, with Unix or Windows line ends."
        )
    if len(broken := calls.filter((pl.col("caller") == "") | (pl.col("call").fill_null("") == ""))):
        raise InputError(
            f"{path}, line {broken['number'][0]}: expected a caller, a tab and a call. "
            "Give Valection's text, or a folder written by `fuse`."
        )
    if len(calls) and [name.lower().lstrip("# ") for name in calls.row(0)[1:3]] == ["caller", "call"]:
        calls = calls.slice(1)
    if not len(calls):
        raise InputError(f"{path}: holds no calls. Write a caller, a tab and a call on each line.")
    _check_callers(path, calls)
    return calls.select("caller", "call")


def read_call_names(path: Path) -> pl.DataFrame:
    """The column `call`, from one call a line."""
    return _collect(path, _lines(path).select(call=LINE.str.strip_chars()))


def write_call_names(calls: pl.Series, path: Path) -> None:
    with staged(path) as partial:
        partial.write_text("".join(f"{call}\n" for call in calls), encoding="utf-8")


def _check_callers(path: Path, calls: pl.DataFrame) -> None:
    firsts = calls.group_by("caller").agg(pl.col("number").min()).sort("number")
    distinct_calls = calls.select(pl.col("call").approx_n_unique()).item()
    if len(firsts) > MAX_CALLERS or len(firsts) > max(FEW_CALLERS, distinct_calls):
        raise InputError(
            f"{path}: names {len(firsts):,} callers, more than its calls or the limit of {MAX_CALLERS:,}. "
            "Check that the caller comes first on each line."
        )
    spellings: dict[str, str] = {}
    for name, number in firsts.rows():
        if name.startswith('"'):
            raise InputError(f"{path}, line {number}: the caller {name} is in quotes. Save the file without quoting.")
        other = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:
            raise InputError(f"{path}, line {number}: the caller '{name}' is also spelt '{other}'. Use one spelling.")


def _lines(path: Path) -> pl.LazyFrame:
    path.open().close()  # The system's own message for a missing file or a folder.
    lines = pl.scan_lines(path, row_index_name="number", row_index_offset=1, glob=False)
    return lines.with_columns(LINE.str.strip_prefix("\ufeff")).filter(LINE.str.contains(r"\S"))


def _collect(path: Path, lines: pl.LazyFrame) -> pl.DataFrame:
    try:
        return lines.collect(engine="streaming")
    except (pl.exceptions.ComputeError, OSError) as error:
        raise InputError(f"{path}: cannot be read as text ({error}). Save it as UTF-8, plain or gzipped.") from None
