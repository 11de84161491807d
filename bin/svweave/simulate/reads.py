"""Paired Illumina reads from genomes with implanted variants."""

import gzip
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.random import Generator

from svweave.simulate.population import (
    COMPLEMENT,
    Population,
    make_population,
    random_bases,
    write_reference,
    write_truth,
)

CONTIGS = {"chr1": 360_000, "chr2": 200_000}
LANES = {"ana": 2, "ben": 1}
READ_BP = 150
INSERT_BP = (450, 60)  # Mean and standard deviation.
ERROR_RATE = 0.003
DUPLICATE_RATE = 0.02


def write_reads(
    folder: Path,
    lanes: Mapping[str, int] = LANES,
    contigs: Mapping[str, int] = CONTIGS,
    depth: float = 26,
    seed: int = 1,
) -> Population:
    """Write reference.fa, each sample's FASTQ files and truth, and sheet.csv, which names the reads only."""
    rng = np.random.default_rng(seed)
    population = make_population(rng, contigs, lanes, spacing_bp=15_000)
    rows = ["sample,fastq_1,fastq_2"]
    for sample, count in lanes.items():
        (folder / sample).mkdir(parents=True, exist_ok=True)
        write_truth(population, sample, folder / sample / "truth.vcf")
        molecules = [
            _haplotype(population, chrom, present) for present in population.haplotypes[sample] for chrom in contigs
        ]
        for lane in range(1, count + 1):
            fragments = [fragment for bases in molecules for fragment in _fragments(rng, bases, depth / 2 / count)]
            fragments += fragments[:: int(1 / DUPLICATE_RATE)]
            fragments = [fragments[index] for index in rng.permutation(len(fragments))]
            names = [f"{sample}/L{lane}_R{mate}.fastq.gz" for mate in (1, 2)]
            for name, strands in zip(names, (fragments, map(_reverse_complement, fragments)), strict=True):
                _write_fastq(rng, folder / name, f"{sample}:{lane}", [strand[:READ_BP] for strand in strands])
            rows.append(",".join([sample, *names]))
    write_reference(population, folder / "reference.fa")
    (folder / "sheet.csv").write_text("\n".join(rows) + "\n")
    return population


def _haplotype(population: Population, chrom: str, present: np.ndarray) -> bytes:
    reference, pieces, done = population.reference[chrom], [], 0
    for variant, is_present in zip(population.variants, present, strict=True):
        if is_present and variant.chrom == chrom:
            span = reference[variant.start : variant.end]
            allele = {"DEL": b"", "DUP": span * 2, "INV": _reverse_complement(span), "INS": variant.sequence.encode()}
            pieces += [reference[done : variant.start], allele[variant.type]]
            done = variant.end
    return b"".join([*pieces, reference[done:]])


def _fragments(rng: Generator, bases: bytes, depth: float) -> Iterator[bytes]:
    sizes = rng.normal(*INSERT_BP, int(len(bases) * depth / 2 / READ_BP)).astype(int).clip(READ_BP)
    for start, size, flipped in zip(rng.integers(len(bases) - sizes), sizes, rng.random(len(sizes)) < 0.5, strict=True):
        fragment = bases[start : start + size]
        yield _reverse_complement(fragment) if flipped else fragment


def _write_fastq(rng: Generator, path: Path, prefix: str, reads: list[bytes]) -> None:
    bases = np.frombuffer(b"".join(reads), np.uint8).reshape(-1, READ_BP).copy()
    wrong = rng.random(bases.shape, np.float32) < ERROR_RATE
    bases[wrong] = random_bases(rng, wrong.sum())
    qualities = np.where(wrong, np.uint8(ord(",")), np.uint8(ord("F")))
    records = (
        b"@%s:%d\n%s\n+\n%s\n" % (prefix.encode(), number, read.tobytes(), quality.tobytes())
        for number, (read, quality) in enumerate(zip(bases, qualities, strict=True))
    )
    path.write_bytes(gzip.compress(b"".join(records), compresslevel=1, mtime=0))


def _reverse_complement(bases: bytes) -> bytes:
    return bases.translate(COMPLEMENT)[::-1]
