"""Values from the INFO and FORMAT text of records.

A numeric field is named `INFO/KEY/N` or `FORMAT/KEY/N` for the Nth value of a key, from 0. `FLAG/KEY` and
`FILTER/NAME` are 1 when present, and `FT` is 1 when the sample's own filter passes.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import polars as pl

from svweave.callsets.columns import amend, translate

MAX_VALUES_PER_KEY = 3
NOT_FINITE = [math.inf, -math.inf, math.nan]
# Positions and counts over a whole cohort say where a call is, and not how good it is.
NOT_EVIDENCE = re.compile(
    r"END|SVEND|POS2|CHR2_POS|CHR2|CHROM2|REGION[AB]|EVENT|MATEID|PARID|ID|PS|GRP|GT|SF|AC|AN|LINE|END2|PRPOS|PREND",
    re.IGNORECASE,
)


def info_text(key: str, column: str = "info") -> pl.Expr:
    """The value of an INFO key. The `info` column starts and ends with a semicolon, which makes the search literal."""
    # Twice as fast as a regular expression. `find` counts bytes, and only a binary slice does too.
    info, opening = pl.col(column).cast(pl.Binary), f";{key}=".encode()
    rest = info.bin.slice(info.bin.find(opening) + len(opening))
    return rest.cast(pl.String).str.split_exact(";", 0).struct[0].alias(column)


def first_info(records: pl.DataFrame, keys: Sequence[str]) -> pl.Expr:
    """The value of the first of the INFO keys that each record has. The later keys are expected to be rare."""
    table = records.select("info", value=info_text(keys[0]))
    others = pl.when(pl.col("value").is_null()).then("info").str.contains(any_of(f"{key}=" for key in keys[1:]))
    return pl.lit(amend(table, others, lambda rows: rows.select(value=pl.coalesce(map(info_text, keys[1:]))))["value"])


def any_of(texts: Iterable[str]) -> str:
    """A pattern for INFO. It is several times faster if the texts do not all start with a semicolon."""
    return "|".join(map(re.escape, texts))


def has_flag(key: str) -> pl.Expr:
    return pl.col("info").str.contains(f";{key};", literal=True)


def has_format_key(layouts: Iterable[str], keys: Iterable[str]) -> pl.Expr:
    """Whether each record's FORMAT, which is one of `layouts`, has any of the keys."""
    having = [layout for layout in layouts if not set(layout.split(":")).isdisjoint(keys)]
    return pl.col("format").is_in(having).fill_null(False)


def format_text(key: str, layouts: Sequence[str], cells: pl.Expr | None = None) -> pl.Expr:
    """The sample's value for a FORMAT key, given the distinct FORMAT strings, and its `cells` if they are split."""
    at_place: dict[int, list[str]] = {}
    for layout in layouts:
        if key in (keys := layout.split(":")):
            at_place.setdefault(keys.index(key), []).append(layout)
    values = [
        pl.when(pl.col("format").is_in(own)).then(
            (pl.col("values").str.split_exact(":", place) if cells is None else cells).struct[place]
        )
        for place, own in at_place.items()
    ]
    return pl.coalesce(values).alias(key) if values else pl.lit(None, pl.String)


def whole(value: pl.Expr) -> pl.Expr:
    """Through a float, because R writes 200000 as 2e+05."""
    return value.cast(pl.Float64, strict=False).clip(-1e15, 1e15).cast(pl.Int64, strict=False)


def number(text: pl.Expr, index: int | pl.Expr = 0) -> pl.Expr:
    """One of a list of numbers; null if it is absent or no finite number."""
    if isinstance(index, int):
        item = text.str.split_exact(",", index).struct[index]
    else:
        item = text.str.split(",").list.get(index, null_on_oob=True)
    return item.cast(pl.Float64, strict=False).replace(NOT_FINITE, None)


def format_layouts(records: pl.DataFrame) -> list[str]:
    return [layout for layout in records["format"].unique().to_list() if layout is not None]


def find_fields(records: pl.DataFrame) -> list[str]:
    """The names of all fields that are numeric in these records."""
    items = records["info"].str.split(";").explode().str.splitn("=", 2).struct.rename_fields(["key", "text"])
    pairs = items.struct.unnest().filter(pl.col("key").is_in(["", "."]).not_())
    names = [f"FLAG/{key}" for key in pairs.filter(pl.col("text").is_null())["key"].unique()]
    names += _numeric_keys("INFO", pairs.drop_nulls())
    cells = records.select(key=pl.col("format").str.split(":"), text=pl.col("values").str.split(":")).drop_nulls()
    shared = pl.min_horizontal(pl.all().list.len())
    names += _numeric_keys("FORMAT", cells.select(pl.all().list.head(shared)).explode("key", "text").drop_nulls())
    filters = records["filter"].str.split(";").explode().drop_nulls().unique()
    names += [f"FILTER/{name}" for name in filters if name not in ("PASS", ".", "")]
    return sorted(names + ["FT"] * any("FT" in layout.split(":") for layout in format_layouts(records)))


def _numeric_keys(section: str, pairs: pl.DataFrame) -> list[str]:
    pairs = pairs.filter(pl.col("text").is_in([".", "NA", "NaN", "nan", "null"]).not_())
    fractions = pairs.group_by("key").agg(
        number(pl.col("text"), index).is_not_null().mean().alias(str(index)) for index in range(MAX_VALUES_PER_KEY)
    )
    return [
        f"{section}/{key}/{index}"
        for key, *row in fractions.iter_rows()
        for index, fraction in enumerate(row)
        if fraction > 0.8 and "/" not in key and not NOT_EVIDENCE.fullmatch(key)
    ]


class FieldValues:
    """The numeric fields of records, by name. Each key is found and split once, however many of its values are used."""

    def __init__(self, records: pl.DataFrame) -> None:
        self._records, self.layouts = records, format_layouts(records)
        self._items: dict[tuple[str, str], pl.DataFrame] = {}

    def __getitem__(self, name: str) -> pl.Expr:
        """Null where the field is absent or no number. A leading minus negates it."""
        if name.startswith("-"):
            return -self[name[1:]]
        section, _, rest = name.partition("/")
        if section == "FLAG":
            return has_flag(rest)
        if section == "FILTER":
            names = self._records["filter"]
            return pl.lit(translate(names, lambda text: rest in text.split(";"), pl.Boolean))
        if section == "FT":
            return format_text("FT", self.layouts, self._cells) == "PASS"
        key, _, index = rest.partition("/")
        if section == "FORMAT" and not any(key in layout.split(":") for layout in self.layouts):
            return pl.lit(None, pl.Float64)
        if (section, key) not in self._items:
            text = info_text(key) if section == "INFO" else format_text(key, self.layouts, self._cells)
            self._items[section, key] = _split_numbers(self._records.select(text).to_series())
        items = self._items[section, key]
        return pl.lit(items.to_series(int(index))) if int(index) < items.width else pl.lit(None, pl.Float64)

    @cached_property
    def _cells(self) -> pl.Expr:
        most = max((layout.count(":") for layout in self.layouts), default=0)
        return pl.lit(self._records["values"].str.split_exact(":", most))


def _split_numbers(texts: pl.Series) -> pl.DataFrame:
    numbers = texts.cast(pl.Float64, strict=False)
    if numbers.null_count() == texts.null_count():
        return numbers.to_frame()
    return texts.str.split_exact(",", MAX_VALUES_PER_KEY - 1).struct.unnest().cast(pl.Float64, strict=False)


def extract_fields(records: pl.DataFrame, names: Iterable[str], sums: Mapping[str, Iterable[str]]) -> pl.DataFrame:
    """The `call` column, then a Float32 column for each name and each sum of names."""
    values = FieldValues(records)
    columns = {name: values[name] for name in names}
    columns |= {name: pl.sum_horizontal(values[term] for term in terms) for name, terms in sums.items()}
    table = records.select("call", **{name: column.cast(pl.Float32) for name, column in columns.items()})
    return table.with_columns(pl.col(pl.Float32).fill_nan(None).clip(-1e30, 1e30))
