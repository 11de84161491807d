"""The one writer of the cohort VCF. It streams, because the text grows with sites times samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from svweave.cohort.cells import (
    BY_PLOIDY,
    CALL_KEYS,
    READ_KEYS,
    UNKNOWN,
    called_alleles,
    fit_to_ploidy,
    variant_alleles,
    with_ploidy,
)
from svweave.cohort.inheritance import DENOVO, with_inheritance
from svweave.cohort.samples import SEXES, Samples
from svweave.io import vcf_writer
from svweave.io.reference import Reference
from svweave.io.vcf_writer import declare, escape, info_item

CHUNK_BYTES = 8 << 20
COUNTED_KEYS = ("AC", "AN", "AF", "CARRIERS", "DENOVO")
INFO_LINES = (
    declare("INFO", "AC", "A", "Integer", "Alternate alleles in called genotypes"),
    declare("INFO", "AN", "1", "Integer", "Alleles in called genotypes"),
    declare("INFO", "AF", "A", "Float", "AC divided by AN"),
    declare("INFO", "CARRIERS", "1", "Integer", "Samples whose genotype has the variant"),
    declare("INFO", "CALLERS", ".", "String", "Callers behind any sample's call, percent-encoded"),
    declare("INFO", "DENOVO", ".", "String", "Children in whom the variant is confidently de novo, percent-encoded"),
)
FORMAT_LINES = {
    key: declare("FORMAT", key, *rest)
    for key, *rest in (
        ("RGT", "1", "String", "Genotype from this sample's reads"),
        ("RGQ", "1", "Integer", "Quality of RGT, on the Phred scale"),
        ("AD", "R", "Integer", "Reads that support the reference and the variant"),
        ("CN", "1", "Integer", "Total copy number, from read depth"),
        ("NC", "1", "Integer", "Number of callers behind this sample's call; absent with no call"),
        ("PR", "1", "Float", "Probability that this sample's call is real"),
        ("NEAR", "1", "Float", "With no call: the probability of the sample's best rejected or similar candidate"),
        ("GA", "1", "Integer", "1 when the call gave no number of copies, so that GT assumes one"),
        ("INH", "1", "String", "A child's inheritance: maternal, paternal, both, denovo, possible_denovo or unknown"),
    )
}


@dataclass(frozen=True)
class CohortWriter:
    samples: Samples
    missing: str = "reference"  # Or "unknown": the genotype of a sample without a cell.
    with_reads: bool = False

    @property
    def keys(self) -> list[str]:
        """The FORMAT keys after GT."""
        return [*READ_KEYS * self.with_reads, *CALL_KEYS, *["INH"] * bool(self.samples.parents)]

    def header(self, lines: Sequence[str]) -> bytes:
        own = [*INFO_LINES, *(FORMAT_LINES[key] for key in self.keys), *self.samples.header_lines()]
        return vcf_writer.header(self.samples.contigs, updated_lines(own, lines), self.samples.samples).encode()

    def counted(self, sites: pl.DataFrame, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The sites with COUNTED_KEYS, and their cells with genotypes of the right ploidy and with inheritance."""
        copies = self.samples.copies(sites)
        cells = with_ploidy(cells, copies, self.samples)
        cells = cells.with_columns(fit_to_ploidy(key) for key in ("GT", "RGT") if key in cells)

        def total(value: pl.Expr) -> np.ndarray:
            return np.bincount(cells["record"], cells.select(value).to_series(), len(sites)).astype(np.int64)

        called = total(called_alleles())
        if self.missing == "reference":
            called += copies @ np.bincount(self.samples.sex_codes, minlength=len(SEXES)) - total(pl.col("ploidy"))
        sites = sites.with_columns(AC=total(variant_alleles()), AN=called, CARRIERS=total(variant_alleles() > 0))
        sites = sites.with_columns(AF=(pl.col("AC") / pl.col("AN")).fill_nan(None).round_sig_figs(6))
        denovo = pl.repeat(None, len(sites), dtype=pl.String, eager=True)
        if self.samples.parents:
            cells = with_inheritance(cells, sites, self.samples)
            found = cells.filter(INH=DENOVO).sort("column")
            names = pl.Series([escape(self.samples.samples[column]) for column in found["column"]], dtype=pl.String)
            found = found.with_columns(name=names).group_by("record").agg(pl.col("name").str.join(","))
            denovo = denovo.scatter(found["record"], found["name"])
        return sites.with_columns(DENOVO=denovo), cells

    def records(self, sites: pl.DataFrame, cells: pl.DataFrame) -> Iterator[bytes]:
        """The text of `counted` sites, which have their first eight columns as `text`, in chunks."""
        count, record = len(self.samples.samples), pl.int_range(pl.len(), dtype=pl.Int64).alias("record")
        counts = (info_item(key, pl.col(key)) for key in COUNTED_KEYS)
        site_text = pl.concat_str("text", *counts, pl.lit("\t" + ":".join(["GT", *self.keys])), ignore_nulls=True)
        values = (pl.col(key).cast(pl.String).fill_null(".") for key in self.keys)
        fields = pl.concat_str(pl.lit(""), *values, separator=":").str.strip_chars_end(":.")
        pieces = pl.concat(
            [
                sites.select(record, column=pl.lit(-1, pl.Int64), text=site_text),
                cells.select("record", "column", text=pl.concat_str(pl.lit("\t"), "GT", fields)),
                sites.select(record, column=pl.lit(count, pl.Int64), text=pl.lit("\n")),
            ]
        ).sort(pl.col("record") * (count + 2) + pl.col("column"))
        # The samples between two cells are a slice of a line that has none.
        fill, offsets, line_of_site = self._empty_lines(sites)
        lines, columns = line_of_site[pieces["record"]], pieces["column"].to_numpy()
        starts, ends = (offsets[lines, edge.clip(0, count)] for edge in (columns + 1, np.roll(columns, -1)))
        pieces = pieces.select("text").with_columns(start=starts, length=(ends - starts).clip(0))
        gap = pl.lit(fill).bin.slice(pl.col("start"), pl.col("length")).cast(pl.String)
        chunk = (pl.col("text").str.len_bytes() + pl.col("length")).cum_sum() // CHUNK_BYTES
        for own in pieces.with_columns(chunk=chunk).partition_by("chunk"):
            # Interleaving copies the text once, where joining each cell to its gap would copy it twice.
            both = pl.concat([own["text"], own.select(gap).to_series()])
            yield both.gather(np.arange(len(both)).reshape(2, -1).T.ravel()).str.join().cast(pl.Binary).item()

    def _empty_lines(self, sites: pl.DataFrame) -> tuple[bytes, np.ndarray, np.ndarray]:
        """A line of genotypes for each pattern of ploidies, all joined; where each column starts; each site's line."""
        ploidies = self.samples.copies(sites)
        codes = np.ravel_multi_index(tuple(ploidies.T), [len(BY_PLOIDY)] * len(SEXES))
        _, firsts, line_of_site = np.unique(codes, return_index=True, return_inverse=True)
        copies = 0 if self.missing == "reference" else UNKNOWN
        texts = [
            text
            for pattern in ploidies[firsts]
            for text in (*(f"\t{BY_PLOIDY[ploidy][copies]}" for ploidy in pattern[self.samples.sex_codes]), "")
        ]
        offsets = np.array([0, *accumulate(map(len, texts))])[:-1].reshape(-1, len(self.samples.samples) + 1)
        return "".join(texts).encode(), offsets, line_of_site


def as_records(
    sites: pl.DataFrame, cells: pl.DataFrame, contigs: Sequence[str], samples: Samples, reference: Reference | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The records on `contigs` of merged sites, in order and with `text`, and their cells. A translocation has two."""
    records = vcf_writer.sort_sites(sites.with_row_index("site").with_columns(ID="id"), samples.contigs)
    records = vcf_writer.with_mates(records, samples.contigs).filter(pl.col("chrom").is_in(contigs))
    info = pl.concat_str("INFO", info_item("CALLERS", pl.col("callers")), ignore_nulls=True)
    text = pl.format("{}\t{}\t{}\t{}\t{}\t.\tPASS\t{}", "CHROM", "POS", "ID", "REF", "ALT", info)
    numbers = records.select("site", record=pl.int_range(pl.len(), dtype=pl.Int64))
    return vcf_writer.with_site_columns(records, reference).with_columns(text=text), cells.join(numbers, "site")


def updated_lines(new: Sequence[str], old: Sequence[str]) -> list[str]:
    """`new` header lines, then the `old` ones that neither they nor the standard header replace."""
    replaced = {line.partition(",")[0] for line in (*vcf_writer.SITE_LINES, *new)}
    standard = ("##fileformat=", "##source=sv-weave", "##contig=")
    return [*new, *(line for line in old if line.partition(",")[0] not in replaced and not line.startswith(standard))]


def without_keys(text: pl.Expr, keys: Sequence[str]) -> pl.Expr:
    """A record's first eight columns, less some keys of INFO."""
    columns, info = text.str.extract(r"^(.*\t)"), pl.lit(";") + text.str.extract(r"([^\t]*)$") + pl.lit(";")
    rest = info.str.replace_all(";", ";;").str.replace_all(f";({'|'.join(keys)})(=[^;]*)?;", "")
    return columns + rest.str.replace_all(";;", ";").str.strip_chars(";").replace("", ".")
