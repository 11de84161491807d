"""Values from the INFO and FORMAT text of records.

A numeric field is named `INFO/KEY/N` or `FORMAT/KEY/N` for the Nth value of a key, from 0. `FLAG/KEY` and
`FILTER/NAME` are 1 when present, and `FT` is 1 when the sample's own filter passes.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import polars as pl

MAX_VALUES_PER_KEY = 3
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
    """The value of the first of the INFO keys that each record has."""
    values, rest = pl.repeat(None, len(records), dtype=pl.String, eager=True), records[["info"]].with_row_index()
    for key in keys:
        found = rest["info"].str.contains(f";{key}=", literal=True)
        if found.any():
            rows = rest.filter(found)
            values, rest = values.scatter(rows["index"], rows.select(info_text(key)).to_series()), rest.filter(~found)
    return pl.lit(values)


def has_flag(key: str) -> pl.Expr:
    return pl.col("info").str.contains(f";{key};", literal=True)


def has_format_key(records: pl.DataFrame, keys: Iterable[str]) -> pl.Expr:
    """Whether each record's FORMAT has any of the keys."""
    layouts = [layout for layout in format_layouts(records) if not set(layout.split(":")).isdisjoint(keys)]
    return pl.col("format").is_in(layouts).fill_null(False)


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
    value = _item(text, index)
    return pl.when(value.is_finite()).then(value)


def _item(text: pl.Expr, index: int | pl.Expr) -> pl.Expr:
    if isinstance(index, int):
        return text.str.split_exact(",", index).struct[index].cast(pl.Float64, strict=False)
    return text.str.split(",").list.get(index, null_on_oob=True).cast(pl.Float64, strict=False)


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


def extract_fields(records: pl.DataFrame, names: Iterable[str], sums: Mapping[str, Iterable[str]]) -> pl.DataFrame:
    """The `call` column, then a Float32 column for each name and each sum of names."""
    wanted = {name: (name,) for name in names} | {name: tuple(terms) for name, terms in sums.items()}
    if not wanted:
        return records.select("call")
    texts, values = _expressions(tuple(wanted.items()), tuple(sorted(format_layouts(records))))
    table, value = records, pl.col(pl.Float32)
    for step in texts:
        table = table.with_columns(step)
    return table.select("call", *values).with_columns(value.fill_nan(None).clip(-1e30, 1e30))


@lru_cache(maxsize=256)
def _expressions(
    wanted: tuple[tuple[str, tuple[str, ...]], ...], layouts: tuple[str, ...]
) -> tuple[list[list[pl.Expr]], list[pl.Expr]]:
    """The steps that give each key's text, and the values made from it. Building these takes as long as using them."""
    cells = pl.col("cells")
    texts: dict[tuple[str, str], pl.Expr] = {}

    def field(name: str) -> pl.Expr:
        if name.startswith("-"):
            return -field(name[1:])
        section, _, rest = name.partition("/")
        if section == "FLAG":
            return has_flag(rest)
        if section == "FILTER":
            return pl.col("filter").str.split(";").list.contains(rest)
        if section == "FT":
            return format_text("FT", layouts, cells) == "PASS"
        key, _, index = rest.partition("/")
        if (section, key) not in texts:
            text = info_text(key) if section == "INFO" else format_text(key, layouts, cells)
            texts[section, key] = text.alias(str(len(texts)))
        return _item(pl.col(texts[section, key].meta.output_name()), int(index))

    values = [
        (field(terms[0]) if terms == (name,) else pl.sum_horizontal(map(field, terms))).cast(pl.Float32).alias(name)
        for name, terms in wanted
    ]
    in_format = any("FORMAT/" in name or name == "FT" for _, terms in wanted for name in terms)
    most = max((layout.count(":") for layout in layouts if in_format), default=0)
    return [[pl.col("values").str.split_exact(":", most).alias("cells")], list(texts.values())], values
