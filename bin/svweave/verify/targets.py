"""TARGETS.tsv, as `select` writes it and as it comes back from the lab's spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from svweave.core.calls import SvType
from svweave.core.errors import InputError
from svweave.io.output import write_table
from svweave.io.tables import read_rows
from svweave.verify.selection import STRATEGIES

FIRST_FORMAT, FORMAT = "sv-weave targets 1", "sv-weave targets 2"  # The second added `model` and `counts`.

RESULT_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "positive", "pos", "confirmed", "validated"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "negative", "neg"), False),  # "f" may as well mean failed.
    **dict.fromkeys(("", "failed", "fail", "inconclusive", "na", "n/a", "#n/a", "nan"), None),
}

TARGET_COLUMNS = pl.Schema(
    {
        "call": pl.String(),
        "result": pl.Boolean(),
        "target": pl.String(),
        "sample": pl.String(),
        "id": pl.String(),
        "chrom": pl.String(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "type": SvType,
        "size": pl.Int64(),
        "accepted": pl.Boolean(),
        "probability": pl.Float64(),
        "mate_chrom": pl.String(),
        "mate_pos": pl.Int64(),
        "strands": pl.String(),
        "callers": pl.String(),
        "selection_probability": pl.Float64(),
        "strategy": pl.String(),
        "seed": pl.String(),
        "round": pl.Int64(),
        "limits": pl.String(),
        "population": pl.String(),
        "model": pl.String(),
        "format": pl.String(),
        "counts": pl.String(),
    }
)


def write_targets(targets: pl.DataFrame, path: Path) -> None:
    write_table(targets.select(pl.exclude("counts"), format=pl.lit(FORMAT), counts="counts"), path)


def read_targets(path: Path, required: Sequence[str] = ("call", "result")) -> pl.DataFrame:
    """TARGET_COLUMNS, null where the sheet lacks them, then `line`, `place` and `failed`, whose result is null.

    A cell that only describes the call is null when it cannot be read, since most uses of the sheet do not need it.
    Such a `probability` is NaN, as null means unscored.
    """
    rows = read_rows(path, required)
    text = pl.DataFrame(
        {name: [row.cells.get(name) or None for row in rows] for name in TARGET_COLUMNS},
        schema=dict.fromkeys(TARGET_COLUMNS, pl.String),
    ).with_columns(line=pl.Series([row.line for row in rows], dtype=pl.Int64))
    word = pl.col("result").fill_null("").str.to_lowercase()
    chance, version = _number("selection_probability"), pl.col("format").str.to_lowercase()
    for column, valid, fix in (
        ("format", version.is_in([FIRST_FORMAT, FORMAT]), f"This release reads up to '{FORMAT}': upgrade sv-weave."),
        ("call", pl.col("call").is_not_null(), "Restore it, or delete the row."),
        ("result", word.is_in(list(RESULT_WORDS)), "Write true, false or failed, or leave it empty."),
        ("selection_probability", _readable(chance.is_between(0, 1, "right"), "selection_probability"), "Restore it."),
        ("strategy", pl.col("strategy").str.to_lowercase().is_in(list(STRATEGIES)), "Restore it."),
        ("round", _readable(_whole("round") > 0, "round"), "Restore it."),
    ):
        if len(broken := text.filter(~valid)):
            raise InputError(f"{path}, line {broken['line'][0]}: {column} is '{broken[column][0] or ''}'. {fix}")
    result = word.replace_strict(RESULT_WORDS, return_dtype=pl.Boolean)
    return text.with_columns(
        *(_whole(name) for name in ("start", "end", "size", "mate_pos", "round")),
        chance,
        pl.when(_readable(_number("probability").is_between(0, 1), "probability"))
        .then(_number("probability"))
        .otherwise(float("nan")),
        result,
        pl.col("strategy", "population", "model", "format").str.to_lowercase().str.replace_all(r"\s+", " "),
        pl.col("type").str.to_uppercase().cast(SvType, strict=False),
        pl.col("accepted").str.to_lowercase().replace_strict(RESULT_WORDS, default=None, return_dtype=pl.Boolean),
        place=pl.format("{}, line {}", pl.lit(str(path)), "line"),
        failed=result.is_null() & (word != ""),
    )


def read_rounds(paths: Sequence[Path]) -> pl.DataFrame:
    return pl.concat(map(read_targets, paths))


def _readable(valid: pl.Expr, column: str) -> pl.Expr:
    return valid.fill_null(False) | pl.col(column).is_null()


def _number(column: str) -> pl.Expr:
    """A number from 0 to 1, in which a comma can only be the decimal mark."""
    return pl.col(column).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _whole(column: str) -> pl.Expr:
    return pl.col(column).str.strip_suffix(".0").cast(pl.Int64, strict=False)
