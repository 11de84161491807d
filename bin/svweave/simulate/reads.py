"""Paired Illumina reads from genomes with implanted variants."""

import gzip
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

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


class Segment(NamedTuple):
    """A stretch of a haplotype."""

    bases: bytes
    start: int | None  # In the reference; None for inserted bases.
    inverted: bool = False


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
            haplotype(population, chrom, present) for present in population.haplotypes[sample] for chrom in contigs
        ]
        for lane in range(1, count + 1):
            fragments = [fragment for parts in molecules for fragment in _fragments(rng, parts, depth / 2 / count)]
            fragments += fragments[:: int(1 / DUPLICATE_RATE)]
            fragments = [fragments[index] for index in rng.permutation(len(fragments))]
            names = [f"{sample}/L{lane}_R{mate}.fastq.gz" for mate in (1, 2)]
            for name, strands in zip(names, (fragments, map(reverse_complement, fragments)), strict=True):
                _write_fastq(rng, folder / name, f"{sample}:{lane}", [strand[:READ_BP] for strand in strands])
            rows.append(",".join([sample, *names]))
    write_reference(population, folder / "reference.fa")
    (folder / "sheet.csv").write_text("\n".join(rows) + "\n")
    return population


def haplotype(population: Population, chrom: str, present: np.ndarray) -> list[Segment]:
    reference, segments, done = population.reference[chrom], [], 0
    for variant, is_present in zip(population.variants, present, strict=True):
        if not is_present or variant.chrom != chrom:
            continue
        # A tandem duplication has one junction, from the end of its first copy back to the start.
        stop, resume = (variant.end, variant.start) if variant.type == "DUP" else (variant.start, variant.end)
        segments.append(Segment(reference[done:stop], done))
        if variant.type == "INV":
            segments.append(Segment(reverse_complement(reference[stop:resume]), stop, inverted=True))
        elif variant.type == "INS":
            segments.append(Segment(variant.sequence.encode(), None))
        done = resume
    return [*segments, Segment(reference[done:], done)]


def draw_fragments(rng: Generator, length: int, depth: float) -> Iterator[tuple[int, int, bool]]:
    """Each fragment's start and end, and whether it is read from the reverse strand."""
    sizes = rng.normal(*INSERT_BP, int(length * depth / 2 / READ_BP)).astype(int).clip(READ_BP)
    starts = rng.integers(length - sizes)
    return zip(starts.tolist(), (starts + sizes).tolist(), (rng.random(len(sizes)) < 0.5).tolist(), strict=True)


def _fragments(rng: Generator, segments: list[Segment], depth: float) -> Iterator[bytes]:
    bases = b"".join(segment.bases for segment in segments)
    for start, end, flipped in draw_fragments(rng, len(bases), depth):
        yield reverse_complement(bases[start:end]) if flipped else bases[start:end]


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


def reverse_complement(bases: bytes) -> bytes:
    return bases.translate(COMPLEMENT)[::-1]
