"""Each site's frequency in a population's VCF, of which only the records near a site are parsed."""

import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
import pysam

from svweave.callsets.fields import info_text, number
from svweave.cohort.reader import line_blocks, parse_sites, read_header, split_records
from svweave.cohort.similar import both_sides, similar_sites
from svweave.core.contig_names import Contigs, agree_on_contigs, aliases, respell, used_contigs
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import CONTIG_STRIDE, covered_bases, merge_intervals
from svweave.core.matching import MATCH_OVERLAP
from svweave.io.output import VCF_INDEX_SUFFIXES

REACH_BP = 200  # Between two insertions, or two breakends.
JOIN_BP = 50_000  # Reading through a shorter gap between regions costs less than a new seek.
BATCH_BYTES, BLOCK_LINES = 16 << 20, 5000
MATCHES = pl.Schema({"record": pl.Int64(), "af": pl.Float64(), "id": pl.String(), "overlap": pl.Float64()})

logger = logging.getLogger(__name__)


def population_frequencies(path: Path, sites: pl.DataFrame, contigs: Contigs, cohort: Path) -> pl.DataFrame:
    """`record`, `af` and `id` for the sites that match a record with a frequency. Of several, the commonest counts."""
    header = read_header(path, any_vcf=True)
    agree_on_contigs([(cohort, contigs), (path, header.contigs)], [])
    meta = [line for line in header.meta if not line.startswith("##contig=")]
    regions, seen = _Regions(sites), set(header.contigs)
    matches, unusable, usable = [pl.DataFrame(schema=MATCHES)], 0, 0
    for records in _nearby_records(path, regions, seen):
        try:
            table = respell(parse_sites(path, meta, records["text"]), regions.offsets)
        except InputError as error:
            raise InputError(re.sub(r", line [0-9]+", "", str(error), count=1)) from None
        table = _with_frequency(table.filter(pl.col("dropped").is_null()), records)
        unusable += table["af"].null_count()
        usable += len(table := table.drop_nulls("af"))
        pairs = similar_sites(sites, table, REACH_BP).filter(pl.col("overlap") >= MATCH_OVERLAP)
        found = table.select("af", "id")[pairs["variant"]]
        matches.append(found.select(sites["record"].gather(pairs["site"]), "af", "id", pairs["overlap"]))
    if seen and contigs and not aliases(seen, contigs):
        raise InputError(f"{path}: its contigs (such as {min(seen)}) are none of those in {cohort}. Rename them.")
    if unusable and not usable:
        raise InputError(f"{path}: its records have no INFO/AF, AC and AN, or genotypes. Give a VCF with frequencies.")
    if unusable:
        logger.warning(f"{path}: {unusable:,} records near the sites give no frequency, and are not used.")
    best_first = pl.concat(matches).sort("af", "overlap", "id", descending=[True, True, False])
    return best_first.unique("record", keep="first").drop("overlap")


class _Regions:
    """Where the POS of a record that matches a site may lie, on one axis."""

    def __init__(self, sites: pl.DataFrame) -> None:
        sites = both_sides(sites)
        self.offsets = {name: (rank + 1) * CONTIG_STRIDE for rank, name in enumerate(sites["chrom"].unique().sort())}
        reach, start = 2 * pl.col("size").fill_null(0) + REACH_BP + 1, pl.col("start")
        offset = pl.col("chrom").replace_strict(self.offsets, default=0, return_dtype=pl.Int64)
        self.starts, self.ends = sites.select(a=offset + (start - reach).clip(0), b=offset + start + reach).to_numpy().T
        self.starts, self.ends = merge_intervals(self.starts, self.ends)

    def contain(self, records: pl.DataFrame) -> np.ndarray:
        offsets = {name: self.offsets[own] for name, own in aliases(used_contigs(records), self.offsets).items()}
        places = (
            records["chrom"].replace_strict(offsets, default=0, return_dtype=pl.Int64) + records["pos"]
        ).fill_null(0)
        # A record with no number for POS is kept, for the reader to refuse.
        inside = covered_bases(places.to_numpy(), places.to_numpy() + 1, self.starts, self.ends) > 0
        return np.asarray(inside | records["pos"].is_null().to_numpy())

    def joined(self) -> Iterator[tuple[str, int, int]]:
        names = list(self.offsets)
        for start, end in zip(*merge_intervals(self.starts, self.ends + JOIN_BP), strict=True):
            rank, position = divmod(int(start), CONTIG_STRIDE)
            yield names[rank - 1], max(position - 1, 0), min(position + int(end - start) - JOIN_BP, 2**31 - 1)


def _nearby_records(path: Path, regions: _Regions, seen: set[str]) -> Iterator[pl.DataFrame]:
    """`split_records` in batches. The names of the file's contigs are added to `seen`."""
    suffixes = () if path.suffix == ".bcf" else VCF_INDEX_SUFFIXES
    indexes = [index for suffix in suffixes if (index := Path(f"{path}{suffix}")).exists()]
    batch, size = [], 0
    for lines in _fetch(path, indexes[0], regions, seen) if indexes else line_blocks(path):
        records = split_records(lines)
        seen.update(used_contigs(records))
        batch.append(records := records.filter(regions.contain(records)))
        size += sum(map(len, lines)) * len(records) // max(len(lines), 1)
        if size >= BATCH_BYTES:
            yield pl.concat(batch)
            batch, size = [], 0
    if size:
        yield pl.concat(batch)


def _fetch(path: Path, index: Path, regions: _Regions, seen: set[str]) -> Iterator[list[str]]:
    pysam.set_verbosity(0)
    try:
        with pysam.TabixFile(str(path), index=str(index), encoding="utf-8") as file:
            seen.update(file.contigs)
            names = aliases(regions.offsets, set(file.contigs))
            found = (file.fetch(names[name], start, end) for name, start, end in regions.joined() if name in names)
            lines = (line for own in found for line in own)
            while block := list(islice(lines, BLOCK_LINES)):
                yield block
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read with {index.name} ({error}). Index it again with tabix.") from None


def _with_frequency(table: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Add `af` from INFO/AF, or else from AC and AN, or else from the genotypes."""
    allele = pl.col("allele").cast(pl.Int64)
    counted = number(info_text("AC"), allele - 1) / number(info_text("AN"))
    table = table.with_columns(af=pl.coalesce(number(info_text("AF"), allele - 1), counted.fill_nan(None)))
    uncounted = table.select("record", "allele").with_row_index("row").filter(table["af"].is_null())
    frequencies = table["af"]
    for (own,), rows in uncounted.group_by("allele"):
        genotypes = ("\t" + records["cells"].gather(rows["record"])).str.extract_all(r"\t[0-9./|]+").list.join("")
        found = genotypes.str.count_matches(rf"\b{own}\b") / genotypes.str.count_matches("[0-9]+")
        frequencies.scatter(rows["row"], found.fill_nan(None))
    return table.with_columns(frequencies)
