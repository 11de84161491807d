"""A cohort's sites as DELLY's input, and DELLY's genotypes back into the cohort VCF."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
import pysam
from isal import igzip
from numpy.typing import NDArray

from svweave.cohort.genotyping import BY_COPIES, MIN_QUALITY, UNKNOWN, choose_test, final_genotype
from svweave.io.output import staged
from svweave.io.reference import Reference
from svweave.io.vcf_writer import MAX_TABIX_POSITION, declare, header, indexed_vcf

FLANK_BP = 100
MAX_INSERTION_BP = 2000  # DELLY aligns the allele in quadratic time.
JUNCTION, PAIRS = TESTS = range(2)
CONNECTIONS = {"DEL": "3to5", "DUP": "5to3", "INV": "3to3", "INS": "NtoN"}
COMPLEMENT = str.maketrans("ACGT", "TGCA")
DELLY_LINES = (
    declare("INFO", "SVMETHOD", "1", "String", "DELLY reads only files that name it here"),
    declare("INFO", "CT", "1", "String", "Orientation of the junction"),
    declare("INFO", "PE", "1", "Integer", "Number of the test. DELLY renames records, but copies this field"),
    declare("INFO", "PRECISE", "0", "Flag", "Count reads across the junction, not read pairs"),
    declare("INFO", "CONSENSUS", "1", "String", "The variant allele around the junction"),
    declare("INFO", "CONSBP", "1", "Integer", "Place of the junction in CONSENSUS"),
)
GENOTYPE_LINES = (
    declare("FORMAT", "RGT", "1", "String", "Genotype from this sample's reads"),
    declare("FORMAT", "RGQ", "1", "Integer", "Quality of RGT, on the Phred scale"),
)


def write_sites(cohort: Path, reference: Reference, path: Path) -> None:
    with staged(path) as partial, partial.open("w") as sites, reference.open() as fasta:
        sites.write(header(reference.contigs, DELLY_LINES, []).replace("\tFORMAT\n", "\n"))
        for site, line in enumerate(_records(cohort)):
            chrom, pos, _, base, alt, _, _, info, _ = line.split("\t", 8)
            fields = dict(item.partition("=")[::2] for item in info.split(";"))
            kind = fields["SVTYPE"]
            if kind not in CONNECTIONS or int(pos) < FLANK_BP:
                continue
            inserted = alt[1:] if alt[0] != "<" and len(alt) <= MAX_INSERTION_BP else ""
            tests = {PAIRS: ""} if kind != "INS" else {}
            if allele := _junction(fasta, chrom, int(pos), int(fields["END"]), kind, inserted):
                tests[JUNCTION] = f";PRECISE;CONSENSUS={allele};CONSBP={FLANK_BP}"
            for test, extra in tests.items():
                extent = f"END={fields['END']}" + (f";SVLEN={len(inserted)}" if kind == "INS" else "")
                number = site * len(TESTS) + test + 1
                info = f"SVTYPE={kind};SVMETHOD=EMBL.DELLY;{extent};CT={CONNECTIONS[kind]};PE={number}{extra}"
                print(chrom, pos, ".", base, f"<{kind}>", 0, "PASS", info, sep="\t", file=sites)


def write_genotyped(cohort: Path, tables: Mapping[str, Path], path: Path) -> None:
    """`tables` has, for each sample with reads, rows of the test's number, DELLY's genotype and its quality."""
    with igzip.open(cohort, "rt", encoding="utf-8") as file:
        lines = [line for line in file if line.startswith("#")]
    names = lines[-1].rstrip("\n").split("\t")[9:]
    columns = [column for column, name in enumerate(names) if name in tables]
    copies, qualities = _read_tables([tables[names[column]] for column in columns], sum(1 for _ in _records(cohort)))

    last_position = MAX_TABIX_POSITION if Path(f"{cohort}.csi").exists() else 0
    with staged(path) as partial, indexed_vcf(partial, last_position) as write:
        write("".join([*lines[:-1], *(f"{line}\n" for line in GENOTYPE_LINES), lines[-1]]).encode())
        for site, line in enumerate(_records(cohort)):
            write(_genotyped(line, columns, copies[site], qualities[site]).encode())


def _records(cohort: Path) -> Iterator[str]:
    with igzip.open(cohort, "rt", encoding="utf-8") as file:
        yield from (line.rstrip("\n") for line in file if not line.startswith("#"))


def _junction(fasta: pysam.FastaFile, chrom: str, start: int, end: int, kind: str, inserted: str) -> str | None:
    before, first, last, after = (
        fasta.fetch(chrom, place, place + FLANK_BP).upper() for place in (start - FLANK_BP, start, end - FLANK_BP, end)
    )
    if len(after) < FLANK_BP or set(before + first + last + after) - set("ACGT") or (kind == "INS" and not inserted):
        return None
    inverted = last[start - end :].translate(COMPLEMENT)[::-1]
    return {"DUP": last + first, "INV": before + inverted}.get(kind, before + inserted + after)


def _read_tables(paths: list[Path], sites: int) -> tuple[NDArray[np.int8], NDArray[np.int16]]:
    """Copies of the variant and their quality, by site, test and sample."""
    copies = np.full((sites * len(TESTS), len(paths)), UNKNOWN, np.int8)
    qualities = np.zeros(copies.shape, np.int16)
    schema = {"number": pl.Int64, "genotype": pl.String, "quality": pl.Int16}
    for sample, path in enumerate(paths):
        table = pl.read_csv(
            path.read_bytes(), separator="\t", has_header=False, schema=schema, null_values=".", raise_if_empty=False
        ).filter(pl.col("quality") >= MIN_QUALITY)
        rows = table["number"].to_numpy() - 1
        copies[rows, sample] = table["genotype"].str.count_matches("1").to_numpy()
        qualities[rows, sample] = table["quality"].to_numpy()
    shape = sites, len(TESTS), len(paths)
    return copies.reshape(shape), qualities.reshape(shape)


def _genotyped(line: str, columns: list[int], copies: NDArray[np.int8], qualities: NDArray[np.int16]) -> str:
    *site, info, keys, samples = line.split("\t", 9)
    cells = samples.split("\t")
    called = [":" in cells[column] for column in columns]  # A sample with no call has only a genotype.
    test = choose_test(copies, np.array(called))
    counts = [UNKNOWN] * len(columns) if test is None else copies[test].tolist()
    for sample, (column, count) in enumerate(zip(columns, counts, strict=True)):
        genotype, *values = cells[column].split(":")
        if count != UNKNOWN:
            values += ["."] * (keys.count(":") - len(values)) + [BY_COPIES[count], str(qualities[test, sample])]
        cells[column] = ":".join([final_genotype(genotype, called[sample], count, "SVTYPE=DUP" in info), *values])

    alleles = "".join(cell.partition(":")[0] for cell in cells)
    variant, known = alleles.count("1"), alleles.count("1") + alleles.count("0")
    totals = {"AC": variant, "AN": known, "AF": f"{variant / known:.4g}" if known else "."}
    info = re.sub(r"(?<=;)(AC|AN|AF)=[^;]*", lambda item: f"{item[1]}={totals[item[1]]}", info)
    return "\t".join([*site, info, f"{keys}:RGT:RGQ", *cells]) + "\n"
