"""Evidence that most callers report, under whichever key each uses. This is what serves a caller never trained on."""

import numpy as np
import polars as pl

# For each measure, the sums of fields that give it, most trusted first. A leading minus subtracts. The index `alt` is
# the variant's value, whether the key has one number or one for each allele.
SOURCES: dict[str, tuple[tuple[str, ...], ...]] = {
    "pairs": (
        ("INFO/LTE/0",),
        ("INFO/LP/0", "INFO/RP/0"),
        ("INFO/PE/0",),
        ("INFO/RP/0",),
        ("FORMAT/PR/alt",),
        ("INFO/PAIRS/0",),
        ("INFO/numDistinctPairs/0",),
        ("FORMAT/DR/0",),
    ),
    "splits": (
        ("INFO/LTE/1",),
        ("INFO/SR/0", "INFO/WR/0"),
        ("INFO/SR/0",),
        ("FORMAT/SR/alt",),
        ("INFO/SUPPORT/0",),
        ("INFO/SUPPREAD/0",),
        ("INFO/RE/0",),
        ("FORMAT/AD/alt",),
    ),
    "depth_ratio": (("INFO/natorRD/0",), ("FORMAT/SM/0",)),
    "copy_number": (("FORMAT/CN/0",),),
    "mapping_quality": (("INFO/MAPQ/0",), ("INFO/MQ/0",), ("FORMAT/MAPQP/0",)),
    "uncertainty_bp": (("INFO/CIPOS/1", "-INFO/CIPOS/0"),),
}
INFO_KEYS = {
    f"INFO/{name.split('/')[1]}" for sums in SOURCES.values() for terms in sums for name in terms if "INFO" in name
}
# In a joint-called file, INFO adds up all samples' reads.
OWN_READS = {"INFO/PE/0": "FORMAT/PE/0", "INFO/SR/0": "FORMAT/SR/0", "INFO/RP/0": "FORMAT/RP/0"}
SURVEYED_RECORDS = 200
# TIDDIT's name for an inverted junction where depth is raised. Other callers call that junction an inversion.
INVERTED_DUPLICATION = ";SVTYPE=DUP:INV;"


def common_fields(records: pl.DataFrame) -> dict[str, tuple[str, ...]]:
    """For each measure that this caller reports, the fields to add up."""
    spread = records["info", "format", "values"][np.arange(0, len(records), len(records) // SURVEYED_RECORDS + 1)]
    surveyed = [column.to_list() for column in spread]
    text = "".join(surveyed[0])
    # How many values each key has. The records are asked, because headers often give another Number.
    counts = {key: 1 for key in INFO_KEYS if f";{key.removeprefix('INFO/')}=" in text}
    fullest = sorted(
        (cells.count(","), layout, cells) for layout, cells in zip(*surveyed[1:], strict=True) if layout and cells
    )
    for layout, values in {layout: cells for _, layout, cells in fullest}.items():
        for key, value in zip(layout.split(":"), values.split(":"), strict=False):
            counts[f"FORMAT/{key}"] = 2 if "," in value else counts.get(f"FORMAT/{key}", 1)
    if "FORMAT/DV" in counts or counts.get("FORMAT/DR") == 2:  # Then DR counts the reference's pairs, unlike SvABA's.
        counts.pop("FORMAT/DR", None)
    own = {total: name for total, name in OWN_READS.items() if counts.get(_key(name)) == 1 and records["joint"][0]}
    chosen = {}
    for measure, sums in SOURCES.items():
        if terms := next((terms for terms in sums if all(_key(name) in counts for name in terms)), None):
            chosen[measure] = tuple(own.get(name, name).replace("/alt", f"/{counts[_key(name)] - 1}") for name in terms)
    if "INFO/LTE" in counts or INVERTED_DUPLICATION in text:
        chosen["inverted"] = (f"FLAG/{INVERTED_DUPLICATION.strip(';')}",)
    return chosen


def _key(name: str) -> str:
    return name.lstrip("-").rpartition("/")[0]


def respell_keys(records: pl.DataFrame) -> pl.DataFrame:
    """Give keys the names that they have in CNVnator and in older DELLY, so that one model serves both."""
    if len(records) and ";pytor" in records["info"][0]:
        records = records.with_columns(pl.col("info").str.replace_all(";pytor", ";nator", literal=True))
    if len(records) and ":RDCN" in (records["format"][0] or ""):
        records = records.with_columns(pl.col("format").str.replace(":RDCN", ":CN", literal=True))
    return records
