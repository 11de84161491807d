"""What a target list records of the calls that it was drawn from, so that it outlives its fused folder.

The `population` column is a count and a checksum of the calls. The `counts` column holds their cells, which is all that
the estimates need. Both are stored formats: every later release must read them.
"""

import base64
import lzma
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, combinations, islice
from math import ceil
from typing import Any, Self

import msgspec
import polars as pl

from svweave.core.kernels.intervals import Ints
from svweave.verify.candidates import CELL_COLUMNS, Candidates

COUNT_COLUMNS = pl.Schema({**CELL_COLUMNS, "count": pl.Int64()})
MAX_CELLS = 50_000  # Hundreds of callers make more, and their list is left without `counts`.
PIECE_LENGTH, MAX_PIECE_LENGTH = 200, 30_000  # A spreadsheet's cell holds 32,767 characters.
COPIES = 4  # Of each piece at the least, so that rows may be deleted.
MAX_SUBSETS = 200_000


@dataclass(frozen=True)
class Checksum:
    """Of one sample's calls, as lines of text."""

    calls: int
    length: int
    crc: int

    @classmethod
    def of(cls, calls: pl.DataFrame) -> Self:
        columns = ["call", "chrom", "start", "end"] if "id" in calls else ["call"]
        text = calls.select(pl.concat_str(columns, separator="\t").str.join("\n")).item().encode()
        return cls(len(calls), len(text), zlib.crc32(text))


def fingerprint(parts: Iterable[Checksum]) -> str:
    """The count and CRC-32 of all these samples' lines, in order."""
    calls = crc = 0
    for part in parts:
        if part.calls:
            # A CRC is linear: its starting value changes it as much for zeros as for any text of that length.
            zeros = bytes(part.length)
            crc = part.crc ^ zlib.crc32(zeros) ^ zlib.crc32(zeros, zlib.crc32(b"\n", crc) if calls else 0)
            calls += part.calls
    return f"{calls} calls {crc:08x}"


def samples_drawn_from(
    stated: str, parts: Mapping[str, Checksum], targeted: Collection[str], likely: Iterable[Collection[str]]
) -> list[str] | None:
    """The samples whose calls have the `stated` fingerprint, in a folder that may have gained others since."""
    others = [name for name in parts if name not in targeted]

    def subsets() -> Iterator[Collection[str]]:
        for size in range(len(others) // 2 + 1):
            for some in combinations(others, size):
                yield from (parts.keys() - some, {*targeted, *some})

    for subset in islice(chain(likely, subsets()), MAX_SUBSETS // max(1, len(parts) // 100)):
        names = [name for name in parts if name in subset]
        same_count = stated.startswith(f"{sum(parts[name].calls for name in names)} ")
        if same_count and fingerprint(parts[name] for name in names) == stated:
            return names
    return None


class Counts(msgspec.Struct):
    samples: list[str]
    callers: list[str]
    cells: dict[str, list[Any]]  # COUNT_COLUMNS

    def candidates(self) -> Candidates:
        return Candidates.of(pl.DataFrame(self.cells, COUNT_COLUMNS), self.callers)


def write_counts(population: Candidates, samples: list[str], cells: Ints) -> pl.Series:
    """The `counts` of targets in these `cells`: `cell/piece/pieces/text`, where the pieces join to xz-packed JSON."""
    empty = pl.Series([None] * len(cells), dtype=pl.String)
    if len(population.cells) > MAX_CELLS:
        return empty
    counts = Counts(samples, list(population.callers), population.cells[COUNT_COLUMNS.names()].to_dict(as_series=False))
    text = base64.b32encode(lzma.compress(msgspec.json.encode(counts), preset=3)).decode()
    pieces = max(1, min(ceil(len(text) / PIECE_LENGTH), len(cells) // COPIES))
    if (length := ceil(len(text) / pieces)) > MAX_PIECE_LENGTH:
        return empty
    texts = [f"{piece}/{pieces}/{text[piece * length : (piece + 1) * length]}" for piece in range(pieces)]
    return pl.Series([f"{cell}/{texts[row % pieces]}" for row, cell in enumerate(cells)], dtype=pl.String)


def read_counts(column: pl.Series) -> tuple[Counts, pl.Series] | None:
    """The counts of one round, and each target's cell. None if the column is absent or damaged."""
    fields = column.str.extract_groups(r"^(?<cell>\d{1,9})/(?<piece>\d{1,9})/\d+/(?<text>.*)$").struct.unnest()
    if fields["cell"].has_nulls():
        return None
    fields = fields.cast({"cell": pl.Int64, "piece": pl.Int64})
    text = "".join(fields.unique("piece", keep="first").sort("piece")["text"])
    try:
        counts = msgspec.json.decode(lzma.decompress(base64.b32decode(text, casefold=True)), type=Counts)
    except (ValueError, lzma.LZMAError):
        return None
    return (counts, fields["cell"]) if (fields["cell"] < len(counts.cells["count"])).all() else None
