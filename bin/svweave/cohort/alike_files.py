"""Parse small single-sample VCFs that share a header as one text. It saves a cohort a fifth of its CPU."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from svweave.callsets.call_files import read_calls
from svweave.callsets.records import Records, parse_records, read_records
from svweave.callsets.vcf_text import read_text
from svweave.core.errors import InputError

TITLES = b"\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
PLAIN_NAME = re.compile(rb"([!-~]+)\n")


def read_files(paths: Sequence[Path]) -> tuple[list[Records], pl.DataFrame]:
    """`read_records` of each file, for its header, and `read_calls` of them all."""
    if all(path.is_file() for path in paths):
        # After a fault the files are read again, one by one, so that the message names the right file and line.
        with suppress(InputError):
            return _read_together(paths)
    sources = list(map(read_records, paths))
    return sources, read_calls(sources)


def _read_together(paths: Sequence[Path]) -> tuple[list[Records], pl.DataFrame]:
    sources: dict[int, Records] = {}
    alike: dict[bytes, list[tuple[int, str, bytes]]] = defaultdict(list)
    for source, data in enumerate(map(read_text, paths)):
        header, _, rest = data.partition(TITLES)
        if (name := PLAIN_NAME.match(rest)) and rest.endswith(b"\n"):
            alike[header].append((source, name[1].decode(), rest[name.end() :]))
        else:
            sources[source] = parse_records(paths[source], data)
    lines_before = np.zeros(len(paths), np.uint32)
    for header, files in alike.items():
        bodies = [body for _, _, body in files]
        joined = parse_records(paths[files[0][0]], b"".join([header, TITLES, b"sample\n", *bodies]))
        offsets = np.cumsum([0, *(body.count(b"\n") for body in bodies)])
        rows = np.searchsorted(joined.table["line"].to_numpy(), offsets + header.count(b"\n") + 3).tolist()
        for number, (source, sample, _) in enumerate(files):
            table = joined.table.slice(rows[number], rows[number + 1] - rows[number])
            sources[source] = replace(joined, path=paths[source], sample=sample, table=table)
            lines_before[source] = offsets[number]
    in_order = [sources[source] for source in range(len(paths))]
    calls = read_calls(in_order)
    return in_order, calls.with_columns(pl.col("line") - pl.Series(lines_before).gather(calls["source"]))
