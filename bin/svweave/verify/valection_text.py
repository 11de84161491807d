"""Valection's plain text: `caller<TAB>call` lines in, one call a line out."""

import re
import unicodedata
from pathlib import Path

import polars as pl

from svweave.core.errors import InputError
from svweave.io.compressed import read_bytes
from svweave.io.output import open_output
from svweave.io.tables import decode_text

MAX_CALLERS = 2_000
FEW_CALLERS = 10  # So few may outnumber the calls without the columns being swapped.
CALLER_HEADING = re.compile(
    r"[# ]*((sv|variant)[ _]?)?(caller|tool|method|algorithm|program|software|submission)s?([ _]?(name|id))?",
    re.IGNORECASE,
)
QUOTED_CELLS = r'"[^\t\n]*"(\t"[^\t\n]*")+'
LINE = pl.col("line")


def read_caller_calls(path: Path) -> pl.DataFrame:
    """The columns `caller` and `call`. A call is any text, tabs included, less the white space around it."""
    fields = LINE.str.splitn("\t", 2).struct.rename_fields(["caller", "call"]).struct.unnest()
    caller, call = pl.col("caller").str.strip_chars(), pl.col("call").str.strip_chars()
    calls = (
        _lines(path)
        .select("number", fields)
        .with_columns(caller.str.normalize("NFC").cast(pl.Categorical), call)
        .collect(engine="streaming")
    )
    if len(broken := calls.filter((pl.col("caller") == "") | (pl.col("call").fill_null("") == ""))):
        raise InputError(
            f"{path}, line {broken['number'][0]}: expected a caller, a tab and a call. "
            "Give Valection's text, or a folder written by `fuse`."
        )
    if not len(calls) or not len(calls := _without_header(path, calls)):
        raise InputError(f"{path}: holds no calls. Write a caller, a tab and a call on each line.")
    _check_callers(path, calls)
    return calls.select("caller", "call")


def read_call_names(path: Path) -> pl.DataFrame:
    """The column `call`, from one call a line. A line in quotes names its call both with and without them."""
    call = LINE.str.strip_chars()
    return _lines(path).select(call=call.append(call.str.extract('^"(.*)"$').drop_nulls())).collect()


def write_call_names(targets: pl.DataFrame, path: Path) -> None:
    with open_output(path) as handle:
        handle.write("".join(f"{call}\n" for call in targets["call"]).encode())


def _without_header(path: Path, calls: pl.DataFrame) -> pl.DataFrame:
    """A header starts with a word for a caller, and joined files repeat it. Columns after `call` are no part of it."""
    number, caller, call = calls.select("number", "caller", "call").row(0)
    if caller.lower() == "call" and CALLER_HEADING.fullmatch(call):
        raise InputError(f"{path}, line {number}: the header has the call first. Swap the columns.")
    if not CALLER_HEADING.fullmatch(caller) or (calls.filter(caller=caller)["call"] != call).any():
        return calls
    calls_only = calls.filter(pl.col("caller") != caller)
    if call.lower().startswith("call\t"):
        return calls_only.with_columns(call=pl.col("call").str.split_exact("\t", 0).struct[0].str.strip_chars())
    if re.search(r"\b[0-9]", call):
        return calls
    if re.search("[0-9]", call):
        raise InputError(
            f"{path}, line {number}: this may be a header, or a call by '{caller}'. Remove the line if it is a header; "
            "rename the caller if not."
        )
    return calls_only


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
    """The lines that are not blank. If the first has every cell in quotes, as R writes them, such lines lose those."""
    text = decode_text(path, read_bytes(path)).replace("\r\n", "\n").replace("\r", "\n")
    lines = pl.scan_lines(text.encode(), row_index_name="number", row_index_offset=1).filter(LINE.str.contains(r"\S"))
    if not re.match(rf"\s*{QUOTED_CELLS}$", text, re.MULTILINE):
        return lines
    bare = LINE.str.slice(1).str.head(-1).str.replace_many(['"\t"', '""', '\\"'], ["\t", '"', '"'])
    return lines.with_columns(line=pl.when(LINE.str.contains(f"^{QUOTED_CELLS}$")).then(bare).otherwise(LINE))
