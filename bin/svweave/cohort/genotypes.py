"""Put the genotypes that `sv-weave genotype` found in each sample's reads into a cohort's cells."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from svweave.callsets.fields import format_layouts, format_text
from svweave.callsets.records import read_records
from svweave.cohort.cells import FIELDS, GENOTYPE_NAMES, READ_KEYS, CellGenotype, called_alleles, variant_alleles
from svweave.cohort.inputs import SampleFile, sample_file
from svweave.cohort.reader import Sites, as_genotypes, with_fields
from svweave.cohort.samples import Samples, Sex
from svweave.core.errors import InputError

MIN_QUALITY = 10  # Below this, the reads do not change GT.
ABSENT = -1
# One sample at one site. RGT is an index of GENOTYPE_NAMES.
EVIDENCE = np.dtype([("RGT", "i1"), ("RGQ", "i2"), ("CN", "i2"), ("reference", "i4"), ("variant", "i4")])


@dataclass(frozen=True)
class Genotypes:
    file: SampleFile
    evidence: np.ndarray  # EVIDENCE for each record of the cohort.


def read_genotypes(path: Path, sites: Sites, cohort: Path) -> Genotypes:
    """Both breakends of a translocation get the genotype of the first."""
    records = read_records(path)
    layouts = format_layouts(records.table)
    if not all({"GT", "GQ"} <= set(layout.split(":")) for layout in layouts) or records.sample is None:
        raise InputError(f"{path}: has no sample with GT and GQ. Give the output of `sv-weave genotype`.")
    reads = format_text("AD", layouts).str.split_exact(",", 1)
    numbers = {"RGQ": format_text("GQ", layouts), "CN": format_text("CN", layouts)}
    numbers |= {"reference": reads.struct[0], "variant": reads.struct[1]}
    table = records.table.with_columns(RGT=format_text("GT", layouts), **numbers).select("id", "RGT", *numbers)
    ids = sites.table.select(pl.col("id").gather("primary"))
    if not table["id"].equals(sites.table["id"]):
        if len(absent := ids.join(table, "id", "anti")):
            raise InputError(
                f"{path}: lacks {len(absent):,} of the cohort's sites, such as {absent['id'][0]}. Genotype the sample "
                f"again, with --catalog {cohort}."
            )
        table = sites.table.select("id").join(table.unique("id", keep="first"), "id", "left", maintain_order="left")
    table = table[sites.table["primary"]]
    evidence = np.empty(len(table), EVIDENCE)
    evidence["RGT"] = as_genotypes(table["RGT"].fill_null("./.")).to_physical()
    for name in numbers:
        limit = np.iinfo(EVIDENCE[name]).max
        evidence[name] = table[name].cast(pl.Float64, strict=False).clip(0, limit).fill_nan(None).fill_null(ABSENT)
    return Genotypes(sample_file(records), evidence)


class EvidenceStore:
    """Every sample's evidence in a scratch file, written sample by sample and read a few sites at a time."""

    def __init__(self, scratch: IO[bytes], types: pl.Series) -> None:
        self._scratch, self._records = scratch, len(types)
        self.files: list[SampleFile] = []
        # A translocation that no sample has a genotype for is beyond the genotyper, as when it has no orientation.
        self.genotyped = (types != "TRA").to_numpy().copy()

    def add(self, genotypes: Genotypes) -> None:
        self._scratch.write(genotypes.evidence.tobytes())
        self._scratch.flush()
        self.files.append(genotypes.file)
        self.genotyped |= np.array(["." not in name for name in GENOTYPE_NAMES])[genotypes.evidence["RGT"]]

    def with_new_samples(self, cohort: Samples) -> Samples:
        """The cohort's samples and then the others, with the sex that each was genotyped as."""
        known = set(cohort.samples)
        new = {file.name: Sex(file.sex.sex) for file in self.files if file.name not in known}
        return replace(cohort, samples=[*cohort.samples, *sorted(new)], sexes=cohort.sexes | new)

    def read(self, first: int, count: int) -> np.ndarray:
        """EVIDENCE by record (rows) and file (columns)."""
        offsets = ((file * self._records + first) * EVIDENCE.itemsize for file in range(len(self.files)))
        data = b"".join(os.pread(self._scratch.fileno(), count * EVIDENCE.itemsize, offset) for offset in offsets)
        return np.frombuffer(data, EVIDENCE).reshape(-1, count).T


def genotyped_cells(cells: pl.DataFrame, store: EvidenceStore, columns: np.ndarray, samples: int) -> pl.DataFrame:
    """A block's cells for all `samples`, with records numbered from 0. The store's files belong to `columns`."""
    first, count = cells["record"][0], cells["record"][-1] - cells["record"][0] + 1
    records, own_columns = np.divmod(np.arange(count * samples), samples)
    is_new = own_columns >= len(cells) // count
    # Most cells are a bare 0/0, with no fields to parse.
    detailed = with_fields(cells.filter(pl.col("values") != "0/0"))
    places = (detailed["record"] - first) * samples + detailed["column"]
    rows = pl.repeat(None, len(records), dtype=pl.UInt32, eager=True).scatter(places, np.arange(len(places)))
    table = detailed.select(FIELDS.names())[rows].with_columns(record=records, column=own_columns)

    evidence, has_reads = np.zeros((count, samples), EVIDENCE), np.zeros((count, samples), bool)
    evidence[:, columns], has_reads[:, columns] = store.read(first, count), store.genotyped[first : first + count, None]
    reads = pl.DataFrame({name: evidence[name].ravel() for name in EVIDENCE.fields or ()}).select(
        pl.col("RGQ", "CN").cast(pl.Int32).replace(ABSENT, None),
        RGT=pl.lit(pl.Series(GENOTYPE_NAMES, dtype=CellGenotype)).gather(pl.col("RGT")),
        AD=pl.format("{},{}", pl.col("reference").clip(0), pl.col("variant").clip(0)),
    )
    replaced = pl.Series(has_reads.ravel() | is_new)
    table = table.with_columns(reads[key].zip_with(replaced, table[key]) for key in READ_KEYS)

    # Reads decide GT, but never remove a call. Without a call, reads that cannot say leave the genotype unknown.
    called, is_sure = pl.col("NC").is_not_null(), (called_alleles("RGT") > 0) & (pl.col("RGQ") >= MIN_QUALITY)
    decides = replaced & is_sure.fill_null(False) & (~called | (variant_alleles("RGT") > 0))
    return table.with_columns(
        GT=pl.when(decides)
        .then("RGT")
        .when(replaced & ~called)
        .then(pl.lit("./.", CellGenotype))
        .otherwise(pl.col("GT").fill_null("0/0")),
        GA=pl.when(~decides).then("GA"),
    ).drop("INH")
