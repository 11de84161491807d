"""A reference, and structural variants that segregate in a few samples."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

BASES = np.frombuffer(b"ACGT", np.uint8)
COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
TYPE_FRACTIONS = {"DEL": 0.5, "INS": 0.2, "DUP": 0.18, "INV": 0.12}
SIZE_RANGES_BP = {"DEL": (60, 9000), "INS": (55, 400), "DUP": (250, 9000), "INV": (400, 7000)}
REPEAT_BP = 300
REPEAT_SPACING_BP = 5000


@dataclass(frozen=True)
class Variant:
    """0-based and half-open, so `start` is also the VCF position of the padding base."""

    chrom: str
    start: int
    type: str
    size: int
    sequence: str = ""

    @property
    def end(self) -> int:
        return self.start + (0 if self.type == "INS" else self.size)


@dataclass(frozen=True)
class Population:
    reference: dict[str, bytes]
    variants: list[Variant]
    haplotypes: dict[str, np.ndarray]  # By sample: whether each of two haplotypes has each variant.

    def carried(self, sample: str) -> list[tuple[Variant, str]]:
        """Each variant that the sample has, with its genotype."""
        copies = self.haplotypes[sample].sum(axis=0)
        return [(variant, ("0/1", "1/1")[n - 1]) for variant, n in zip(self.variants, copies, strict=True) if n]

    def base(self, variant: Variant) -> str:
        return chr(self.reference[variant.chrom][variant.start - 1])


def make_population(rng: Generator, contigs: Mapping[str, int], samples: Iterable[str], spacing_bp: int) -> Population:
    repeat = random_bases(rng, REPEAT_BP)
    reference = {name: _contig(rng, length, repeat) for name, length in contigs.items()}
    variants = [
        random_variant(rng, name, start + int(rng.integers(2000)))
        for name, length in contigs.items()
        for start in range(spacing_bp // 2, length - spacing_bp, spacing_bp)
    ]
    frequencies = rng.beta(1.2, 2.2, len(variants))
    return Population(reference, variants, {name: rng.random((2, len(variants))) < frequencies for name in samples})


def random_variant(rng: Generator, chrom: str, start: int) -> Variant:
    kind = str(rng.choice(list(TYPE_FRACTIONS), p=list(TYPE_FRACTIONS.values())))
    size = int(np.exp(rng.uniform(*np.log(SIZE_RANGES_BP[kind]))))
    return Variant(chrom, start, kind, size, random_bases(rng, size).tobytes().decode() if kind == "INS" else "")


def random_bases(rng: Generator, length: int) -> np.ndarray:
    return rng.choice(BASES, length, p=[0.29, 0.21, 0.21, 0.29])


def write_reference(population: Population, path: Path) -> None:
    with path.open("w") as fasta:
        for name, bases in population.reference.items():
            print(f">{name}", *(bases[at : at + 60].decode() for at in range(0, len(bases), 60)), sep="\n", file=fasta)


def write_truth(population: Population, sample: str, path: Path) -> None:
    records = [
        vcf_record(population, variant, f"truth{number}", ".", "PASS", "", "GT", genotype)
        for number, (variant, genotype) in enumerate(population.carried(sample))
    ]
    path.write_text(vcf_header(population, sample, "simulation") + "".join(records))


def vcf_header(population: Population, sample: str, source: str) -> str:
    contigs = "".join(f"##contig=<ID={name},length={len(bases)}>\n" for name, bases in population.reference.items())
    fields = f"""\
        ##INFO=<ID=SVTYPE,Number=1,Type=String,Description="Type of structural variant">
        ##INFO=<ID=END,Number=1,Type=Integer,Description="End position">
        ##INFO=<ID=SVLEN,Number=.,Type=Integer,Description="Difference in length between the alleles">
        ##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
        #CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{sample}
        """
    return f"##fileformat=VCFv4.2\n##source={source}\n{contigs}{textwrap.dedent(fields)}"


def vcf_record(
    population: Population,
    variant: Variant,
    name: object,
    qual: object,
    verdict: str,
    info: str,
    keys: str,
    values: str,
    alt: str | None = None,
) -> str:
    """A symbolic record, or a resolved one for an insertion of known sequence."""
    base = population.base(variant)
    alt = alt or (base + variant.sequence if variant.sequence else f"<{variant.type}>")
    length = -variant.size if variant.type == "DEL" else variant.size
    info = f"SVTYPE={variant.type};END={variant.end};SVLEN={length}" + (f";{info}" if info else "")
    return columns(variant.chrom, variant.start, name, base, alt, qual, verdict, info, keys, values)


def columns(*cells: object) -> str:
    return "\t".join(map(str, cells)) + "\n"


def _contig(rng: Generator, length: int, repeat: np.ndarray) -> bytes:
    """Random sequence, strewn with diverged copies of one Alu-sized repeat."""
    bases = random_bases(rng, length)
    for start in rng.integers(length - REPEAT_BP, size=length // REPEAT_SPACING_BP):
        diverged = rng.random(REPEAT_BP) < 0.1
        bases[start : start + REPEAT_BP] = np.where(diverged, random_bases(rng, REPEAT_BP), repeat)
    return bases.tobytes()
