"""Samples small enough to check by eye."""

import polars as pl

from svweave.core.calls import CALL_COLUMNS, Sample

CONTIGS = {"1": None, "2": None}


def call(start, end, type="DEL", **columns):
    return {"chrom": "1", "start": start, "end": end, "type": type, "size": end - start, "passed": True, **columns}


def calls_at(places, size=200, **columns):
    """A call every 10 kb."""
    return [call(10_000 * (place + 1), 10_000 * (place + 1) + size, **columns) for place in places]


def sample_of(name="s", truth=None, **callers):
    tables = [_table(caller, callers[caller]) for caller in sorted(callers)]
    true = None if truth is None else _table("truth", truth)
    return Sample(name, tuple(sorted(callers)), pl.concat(tables), CONTIGS, true)


def accepted(fusion):
    return sorted(fusion.events.filter("accepted").select("start", "end").rows())


def _table(caller, calls):
    rows = [{"caller": caller, "precise": True, **row} for row in calls]
    return pl.DataFrame(rows, CALL_COLUMNS).sort("chrom", "start", "end")
