"""The variants that the report lists: which come first, who carries them, and what each caller wrote."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from svweave.cohort.reader import read_header
from svweave.cohort.samples import Parents
from svweave.cohort.table import carrier_tables
from svweave.core.contig_names import respell
from svweave.core.matching import cross_pairs, translocation_pairs
from svweave.core.progress import progress
from svweave.core.workers import in_threads
from svweave.fusion import folder

MAX_VARIANTS = 5_000
MAX_CARRIERS = 4  # Of a variant, whose records are shown with their parents'.
MAX_RECORDS = 12  # Of one sample at one variant.
RARE_FREQUENCY, RARE_CARRIERS = 0.01, 3  # In a small cohort, one family's variant has any frequency.
LARGE_BP = 100_000
MIN_OVERLAP = 0.25  # Of a sample's own call with the cohort's site.
PLACE = ("chrom", "start", "end", "type", "size", "mate_chrom", "mate_pos")
RECORD = ("caller", "line", *PLACE, "filter", "qual", "genotype")
SHOWN = ("id", *PLACE, "carriers", "af", "pop_af", "genes", "gene_effects", "probability")


@dataclass
class Person:
    """One sample at one variant."""

    sample: str
    role: str = ""  # Such as "father of X", for a parent who is shown for comparison.
    carrier: dict[str, Any] | None = (
        None  # From the cohort: genotype, probability, inheritance and the reads' genotype.
    )
    call: dict[str, Any] | None = None  # Its nearest candidate, accepted or not.
    records: list[tuple[Any, ...]] = field(default_factory=list)  # RECORD


@dataclass
class Variant:
    site: dict[str, Any]  # SHOWN
    people: list[Person]  # Each of the first few carriers, followed by their parents.
    # Sets of samples, as hexadecimal bit masks over `Variants.samples`: all carriers, and those of each inheritance.
    carriers: str
    inheritance: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Variants:
    samples: list[str]
    total: int
    listed: list[Variant]


def ranked(sites: pl.DataFrame) -> pl.DataFrame:
    """A cohort's `site_table`: de novo first, then rare, then those that are large or hit coding sequence, by size."""
    rare = (pl.col("pop_af").fill_null(0) < RARE_FREQUENCY) & (
        (pl.col("af") < RARE_FREQUENCY) | (pl.col("carriers") <= RARE_CARRIERS)
    )
    size = pl.when(type="TRA").then(LARGE_BP).otherwise("size").fill_null(0)
    coding = pl.col("gene_effects").list.join(",").str.contains(r"\b(whole_gene|coding_exon|breakpoint)")
    keys = pl.col("denovo").list.len() > 0, rare.fill_null(False), coding.cast(int) + (size >= LARGE_BP), size
    return sites.filter(pl.col("carriers") > 0).sort(keys, descending=True, maintain_order=True)


def cohort_variants(path: Path, sites: pl.DataFrame, limit: int, only: Collection[str] | None = None) -> Variants:
    """The first `limit` of these sites. With `only`, the sites and the carriers are limited to those samples."""
    header = read_header(path)
    found: dict[int, Variant] = {}
    order = sites.select("record").with_row_index("rank")
    for carriers in carrier_tables(path, (sites if only is not None else sites.head(limit))["record"].to_list()):
        carriers = carriers.join(order, "record", maintain_order="left")
        if only is not None:
            carriers = carriers.filter(pl.col("sample").is_in(list(only)))
        first = sorted({*found, *carriers["rank"].unique()})[:limit]
        found = {rank: found[rank] for rank in first if rank in found}
        for (rank,), own in _carriers_first(carriers.filter(pl.col("rank").is_in(first)), header.samples):
            found[rank] = _variant(sites.row(rank, named=True), own, header.parents)
    return Variants(header.samples, len(sites), [found[rank] for rank in sorted(found)])


def _carriers_first(carriers: pl.DataFrame, samples: Sequence[str]) -> Iterable[tuple[tuple[Any, ...], pl.DataFrame]]:
    """By site, each with de novo carriers first, then other children, then by probability."""
    inheritance = pl.col("inheritance").cast(pl.String)
    keys = inheritance.eq_missing("denovo"), inheritance.is_not_null(), pl.col("probability").fill_null(0)
    carriers = carriers.with_columns(column=pl.col("sample").cast(pl.Enum(samples)).to_physical())
    return carriers.sort(keys, descending=True, maintain_order=True).partition_by("rank", as_dict=True).items()


def _variant(site: dict[str, Any], carriers: pl.DataFrame, parents: Mapping[str, Parents]) -> Variant:
    people: dict[str, Person] = {}
    names, columns = carriers["sample"].to_list(), carriers["column"].to_numpy()
    for name in names[:MAX_CARRIERS]:
        for person in with_parents(name, parents):
            people.setdefault(person.sample, person)
    for name in people.keys() & set(names):
        row = carriers.row(names.index(name), named=True)
        people[name].carrier = {key: row[key] for key in ("genotype", "inheritance", "read_genotype", "read_quality")}
    site["probability"] = max(filter(None, carriers["probability"].to_list()), default=None)
    kinds = carriers["inheritance"].to_numpy()
    inheritance = {kind: _mask(columns[kinds == kind]) for kind in sorted(set(filter(None, kinds)))}
    return Variant({name: site[name] for name in SHOWN}, list(people.values()), _mask(columns), inheritance)


def with_parents(name: str, parents: Mapping[str, Parents]) -> list[Person]:
    known = parents[name]._asdict() if name in parents else {}
    return [Person(name), *(Person(parent, f"{role} of {name}") for role, parent in known.items() if parent)]


def _mask(columns: np.ndarray) -> str:
    return f"{int.from_bytes(np.packbits(np.bincount(columns) > 0, bitorder='little').tobytes(), 'little'):x}"


def fused_variants(vcfs: Mapping[str, Path], limit: int, workers: int) -> Variants:
    """Without a cohort, each sample's accepted calls are variants of their own."""
    unknown = dict.fromkeys(("af", "pop_af"), pl.lit(None, pl.Float64))
    unknown |= dict.fromkeys(("denovo", "genes", "gene_effects"), pl.lit([], pl.List(pl.String)))

    def read(path: Path) -> pl.DataFrame:
        calls = folder.read_candidates(path, ["sample", "id", *PLACE, "accepted", "probability", "genotype"])
        return calls.filter("accepted").with_columns(carriers=1, **unknown)

    first, total, samples = pl.DataFrame(), 0, list(vcfs)
    for calls in progress(in_threads(read, vcfs.values(), workers), "Listing variants", len(vcfs)):
        first, total = ranked(pl.concat([first, calls], how="diagonal")).head(limit), total + len(calls)
    listed = [
        Variant(
            {name: row[name] for name in SHOWN},
            [Person(row["sample"], carrier={"genotype": row["genotype"]})],
            f"{1 << samples.index(row['sample']):x}",
        )
        for row in first.iter_rows(named=True)
    ]
    return Variants(samples, total, listed)


def add_records(variants: Variants, vcfs: Mapping[str, Path], workers: int) -> None:
    """Give each person their own candidate at the variant, and its callers' records. Each sample is read once."""
    wanted: dict[str, list[tuple[Variant, Person]]] = defaultdict(list)
    for variant in variants.listed:
        for person in variant.people:
            if person.sample in vcfs:
                wanted[person.sample].append((variant, person))

    def add(name: str) -> None:
        calls = folder.read_candidates(vcfs[name], ["id", *PLACE, "strands", "accepted", "probability", "filter"])
        places = {column: [variant.site[column] for variant, _ in wanted[name]] for column in PLACE}
        sites = respell(pl.DataFrame(places, calls.select(PLACE).schema), set(calls["chrom"].unique()))
        nearest = _nearest(sites, calls)
        records = defaultdict(list)
        trace = folder.read_trace(vcfs[name]).filter(pl.col("output_id").is_in(nearest["id"].implode()))
        for call, *record in trace.select("output_id", *RECORD).rows():
            records[call].append(tuple(record))
        for call in nearest.iter_rows(named=True):
            person = wanted[name][call.pop("site")][1]
            person.call, person.records = call, records[call["id"]][:MAX_RECORDS]

    list(progress(in_threads(add, wanted, workers), "Reading callers' records", len(wanted)))


def _nearest(sites: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    """For each `site` that resembles any call, the most alike, with accepted calls before the others."""
    pairs = cross_pairs(sites, calls, MIN_OVERLAP)
    sides = [
        table.select(*PLACE, strands=pl.lit(None, pl.String)).with_row_index("row").filter(type="TRA")
        for table in (sites, calls)
    ]
    joined = pl.concat(sides)
    rows, (low, high) = joined["row"].to_numpy(), np.sort(translocation_pairs(joined), axis=0)
    across = (low < len(sides[0])) & (high >= len(sides[0]))
    found = calls.select(pl.all().gather(np.r_[pairs.second, rows[high[across]]])).with_columns(
        site=np.r_[pairs.first, rows[low[across]]],
        overlap=np.r_[pairs.overlap, np.ones(across.sum())],
        distance=np.r_[pairs.distance, np.zeros(across.sum())],
    )
    best = found.sort("accepted", "overlap", -pl.col("distance"), descending=True, maintain_order=True)
    return best.unique("site", keep="first").select("site", "id", "accepted", "probability", "filter")
