"""Evidence that most callers report, under whichever key each uses. This is what serves a caller never trained on."""

import numpy as np
import polars as pl

from svweave.callsets.fields import format_layouts

# For each measure, the sums of fields that give it, most trusted first. A leading minus subtracts.
SOURCES: dict[str, tuple[tuple[str, ...], ...]] = {
    "pairs": (
        ("INFO/LTE/0",),
        ("INFO/LP/0", "INFO/RP/0"),
        ("INFO/PE/0",),
        ("INFO/RP/0",),
        ("FORMAT/PR/1",),
        ("INFO/PAIRS/0",),
        ("INFO/numDistinctPairs/0",),
    ),
    "splits": (
        ("INFO/LTE/1",),
        ("INFO/SR/0", "INFO/WR/0"),
        ("INFO/SR/0",),
        ("FORMAT/SR/1",),
        ("INFO/SUPPORT/0",),
        ("INFO/SUPPREAD/0",),
        ("INFO/RE/0",),
        ("FORMAT/AD/1",),
    ),
    "depth_ratio": (("INFO/natorRD/0",), ("FORMAT/SM/0",)),
    "copy_number": (("FORMAT/CN/0",),),
    "mapping_quality": (("INFO/MAPQ/0",), ("INFO/MQ/0",), ("FORMAT/MAPQP/0",)),
    "uncertainty_bp": (("INFO/CIPOS/1", "-INFO/CIPOS/0"),),
}
SURVEYED_RECORDS = 200
# TIDDIT's name for an inverted junction where depth is raised. Other callers call that junction an inversion.
INVERTED_DUPLICATION = ";SVTYPE=DUP:INV;"


def common_fields(records: pl.DataFrame) -> dict[str, tuple[str, ...]]:
    """For each measure that this caller reports, the fields to add up."""
    surveyed = records.select("info", "format")[np.arange(0, len(records), len(records) // SURVEYED_RECORDS + 1)]
    info_keys = {name.split("/")[1] for sums in SOURCES.values() for terms in sums for name in terms if "INFO/" in name}
    text = "".join(surveyed["info"])
    present = {f"INFO/{key}" for key in info_keys if f";{key}=" in text}
    present |= {f"FORMAT/{key}" for layout in format_layouts(surveyed) for key in layout.split(":")}
    chosen = {}
    for measure, sums in SOURCES.items():
        if usable := [terms for terms in sums if all(name.lstrip("-").rpartition("/")[0] in present for name in terms)]:
            chosen[measure] = usable[0]
    if "INFO/LTE" in present or INVERTED_DUPLICATION in text:
        chosen["inverted"] = (f"FLAG/{INVERTED_DUPLICATION.strip(';')}",)
    return chosen


def respell_keys(records: pl.DataFrame) -> pl.DataFrame:
    """Give keys the names that they have in CNVnator and in older DELLY, so that one model serves both."""
    if len(records) and ";pytor" in records["info"][0]:
        records = records.with_columns(pl.col("info").str.replace_all(";pytor", ";nator", literal=True))
    if len(records) and ":RDCN" in (records["format"][0] or ""):
        records = records.with_columns(pl.col("format").str.replace(":RDCN", ":CN", literal=True))
    return records
