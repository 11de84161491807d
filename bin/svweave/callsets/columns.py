"""Two ways to keep work off most rows: interpret each distinct text once, and apply a rule only where it is needed."""

from collections.abc import Callable

import polars as pl


def translate(texts: pl.Series, meaning: Callable[[str], object], dtype: pl.DataType | type[pl.DataType]) -> pl.Series:
    """`meaning` of each text, for a column with few distinct ones. Null stays null."""
    distinct = texts.unique().drop_nulls()
    meanings = pl.Series(texts.name, [meaning(text) for text in distinct.to_list()], dtype)
    return meanings.gather(texts.cast(pl.Enum(distinct)).to_physical())


def amend(table: pl.DataFrame, where: pl.Expr, rule: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """The table with new values in the rows `where`. `rule` takes those rows, and gives the columns that change."""
    rows = table.select(where.arg_true()).to_series()
    if not len(rows):
        return table
    changed = rule(table[rows])
    return table.with_columns(
        table[column.name].scatter(rows, column.cast(table[column.name].dtype)) for column in changed
    )


def drop_rows(table: pl.DataFrame, reasons: dict[str, pl.Expr]) -> pl.DataFrame:
    """Give each row that is not yet `dropped` the first reason that holds for it."""
    dropped = table.get_column("dropped", default=pl.repeat(None, len(table), dtype=pl.String, eager=True))
    for reason, holds in zip(reasons, table.select(**reasons), strict=True):
        if holds.any():
            dropped = dropped.scatter((holds & dropped.is_null()).arg_true(), reason)
    return table.with_columns(dropped=dropped)
