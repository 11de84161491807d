"""What five callers would report, each in its own dialect and with its own blind spots and false calls."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from svweave.simulate.population import (
    Population,
    Variant,
    columns,
    make_population,
    random_variant,
    vcf_header,
    vcf_record,
    write_reference,
    write_truth,
)

CONTIGS = {"chr1": 3_600_000, "chr2": 2_400_000, "chr3": 1_500_000}
DEPTH_BIN_BP = 100


@dataclass(frozen=True)
class Call:
    variant: Variant
    genotype: str
    reads: int
    precise: bool


@dataclass(frozen=True)
class Caller:
    file: str
    write: Callable
    min_size_bp: dict[str, int]  # By the types that it can see.
    sensitivity: float
    false_rate: float  # False calls, for each true variant.
    precise_fraction: float
    error_bp: int  # Standard deviation of an imprecise breakpoint.


def write_calls(
    folder: Path, samples: int = 8, with_truth: int = 5, contigs: Mapping[str, int] = CONTIGS, seed: int = 1
) -> Population:
    """Write reference.fa, each sample's files and sheet.csv, which names truth for the first samples only."""
    rng = np.random.default_rng(seed)
    names = [f"sample{number + 1}" for number in range(samples)]
    population = make_population(rng, contigs, names, spacing_bp=12_000)
    rows = write_callers(rng, population, names, with_truth, folder)
    (folder / "sheet.csv").write_text("\n".join(["sample,caller,vcf", *rows, ""]))
    return population


def write_callers(
    rng: Generator, population: Population, samples: list[str], with_truth: int, folder: Path
) -> list[str]:
    """Write reference.fa and each sample's files, and return their rows of a sample sheet."""
    contigs = {name: len(bases) for name, bases in population.reference.items()}
    artefacts = _false_variants(rng, contigs, len(population.variants) // 4)
    rows = []
    for number, sample in enumerate(samples):
        (folder / sample).mkdir(parents=True, exist_ok=True)
        write_truth(population, sample, folder / sample / "truth.vcf")
        rows += [f"{sample},truth,{sample}/truth.vcf"] * (number < with_truth)
        for name, caller in CALLERS.items():
            calls = _observe(rng, caller, population.carried(sample), artefacts, contigs)
            (folder / sample / caller.file).write_text("".join(caller.write(population, sample, calls)))
            rows.append(f"{sample},{name},{sample}/{caller.file}")
    write_reference(population, folder / "reference.fa")
    return rows


def _false_variants(rng: Generator, contigs: Mapping[str, int], count: int) -> list[Variant]:
    chroms = rng.choice(list(contigs), count).tolist()
    return [random_variant(rng, chrom, int(rng.integers(2000, contigs[chrom] - 12_000))) for chrom in chroms]


def _observe(
    rng: Generator,
    caller: Caller,
    carried: list[tuple[Variant, str]],
    artefacts: list[Variant],
    contigs: Mapping[str, int],
) -> list[Call]:
    """True calls have more reads than false ones, and artefacts of the reference fool several callers at once."""
    seen = [(*pair, 9 if pair[1] == "0/1" else 18) for pair in carried if rng.random() < caller.sensitivity]
    seen += [(variant, "0/1", 5) for variant in artefacts if rng.random() < 0.3]
    seen += [(variant, "0/1", 2) for variant in _false_variants(rng, contigs, int(len(carried) * caller.false_rate))]
    calls = []
    for variant, genotype, mean_reads in seen:
        if variant.size < caller.min_size_bp.get(variant.type, np.inf):
            continue
        reads = 1 + int(rng.poisson(rng.gamma(5, mean_reads / 5)))
        precise = reads > 3 and rng.random() < caller.precise_fraction
        if not precise:
            shift, stretch = rng.normal(0, caller.error_bp, 2).astype(int).tolist()
            variant = replace(variant, start=variant.start + shift, size=max(50, variant.size + stretch), sequence="")
        calls.append(Call(variant, genotype, reads, precise))
    return sorted(calls, key=lambda call: (call.variant.chrom, call.variant.start))


def _delly(population: Population, sample: str, calls: list[Call]) -> Iterator[str]:
    yield vcf_header(population, sample, "DELLY")
    junctions = {"DEL": ["3to5"], "DUP": ["5to3"], "INV": ["3to3", "5to5"], "INS": ["NtoN"]}
    records = [(call, junction) for call in calls for junction in junctions[call.variant.type]]
    for number, (call, junction) in enumerate(records):
        quality, verdict = call.reads * 60, "PASS" if call.reads > 3 else "LowQual"
        info = f"{_precision(call)};SVMETHOD=EMBL.DELLYv1.1.8;PE={call.reads};CT={junction}"
        info += f";SR={call.reads // 2}" if call.precise else ";CIPOS=-50,50;CIEND=-50,50"
        name = f"{call.variant.type}{number:08}"
        values = f"{call.genotype}:{min(call.reads * 11, 200)}:{verdict}:{call.reads}"
        yield vcf_record(population, call.variant, name, quality, verdict, info, "GT:GQ:FT:DV", values)


def _lumpy(population: Population, sample: str, calls: list[Call]) -> Iterator[str]:
    yield vcf_header(population, sample, "LUMPY")
    for number, call in enumerate(calls, 1):
        split = call.reads // 3 * call.precise
        strands = {"DEL": "+-", "DUP": "-+", "INV": f"++:{call.reads},--"}[call.variant.type]
        info = f"STRANDS={strands}:{call.reads};SU={call.reads + split};PE={call.reads};SR={split}"
        info += "" if call.precise else ";IMPRECISE"
        yield vcf_record(population, call.variant, number, ".", ".", info, "GT:SU", f"./.:{call.reads + split}")


def _manta(population: Population, sample: str, calls: list[Call]) -> Iterator[str]:
    yield vcf_header(population, sample, "GenerateSVCandidates 1.6.0")
    for number, call in enumerate(calls):
        variant, quality = call.variant, min(call.reads * 42, 999)
        verdict = "PASS" if call.reads > 2 else "MinQUAL"
        name, values = f"Manta{variant.type}:{number}:0:1:0:0", f"{call.genotype}:{quality}:15,{call.reads}"
        info = "CIPOS=0,2" if call.precise else "IMPRECISE;CIPOS=-120,120"
        if variant.type != "INV":
            alt = "<DUP:TANDEM>" if variant.type == "DUP" else None
            yield vcf_record(population, variant, name, quality, verdict, info, "GT:GQ:PR", values, alt)
            continue
        chrom, start, end = variant.chrom, variant.start, variant.end
        breakends = [(start, f"N]{chrom}:{end}]"), (end, f"N]{chrom}:{start}]")]
        breakends += [(start + 1, f"[{chrom}:{end + 1}[N"), (end + 1, f"[{chrom}:{start + 1}[N")]
        for side, (position, alt) in enumerate(breakends):
            links = f"SVTYPE=BND;MATEID={name}:{side ^ 1};EVENT={name};{info}"
            yield columns(chrom, position, f"{name}:{side}", "N", alt, quality, verdict, links, "GT:GQ:PR", values)


def _cnvnator(_population: Population, _sample: str, calls: list[Call]) -> Iterator[str]:
    for call in calls:
        variant = call.variant
        start, end = (round(position / DEPTH_BIN_BP) * DEPTH_BIN_BP for position in (variant.start, variant.end))
        change = (0.5 if call.genotype == "0/1" else 1) * min(1, 0.4 + call.reads / 12)
        kind, depth = ("deletion", 1 - change) if variant.type == "DEL" else ("duplication", 1 + change)
        e_values = [f"{10.0 ** (power - call.reads):g}" for power in (1, 3, 2, 4)]
        yield columns(kind, f"{variant.chrom}:{start + 1}-{end}", end - start, f"{depth:g}", *e_values, 0)


def _breakdancer(_population: Population, sample: str, calls: list[Call]) -> Iterator[str]:
    yield "#Software: 1.4.5\n"
    yield "#Chr1\tPos1\tOrientation1\tChr2\tPos2\tOrientation2\tType\tSize\tScore\tnum_Reads\tnum_Reads_lib\n"
    for call in calls:
        variant, reads = call.variant, call.reads
        kind, size = ("ITX", variant.size - 400) if variant.type == "DUP" else (variant.type, variant.size)
        ends = variant.chrom, variant.start, f"{reads}+0-", variant.chrom, variant.end, f"0+{reads}-"
        yield columns(*ends, kind, size, min(99, 25 + reads * 8), reads, f"{sample}.bam|{reads}")


def _precision(call: Call) -> str:
    return "PRECISE" if call.precise else "IMPRECISE"


CALLERS = {
    "breakdancer": Caller("breakdancer.txt", _breakdancer, {"DEL": 250, "DUP": 400, "INV": 400}, 0.7, 0.7, 0, 45),
    "cnvnator": Caller("cnvnator.txt", _cnvnator, {"DEL": 900, "DUP": 1500}, 0.8, 0.8, 0, 120),
    "delly": Caller("delly.vcf", _delly, {"DEL": 50, "DUP": 250, "INV": 300, "INS": 50}, 0.72, 0.6, 0.7, 25),
    "lumpy": Caller("lumpy.vcf", _lumpy, {"DEL": 120, "DUP": 250, "INV": 300}, 0.78, 0.35, 0.6, 20),
    "manta": Caller("manta.vcf", _manta, {"DEL": 50, "DUP": 250, "INV": 300, "INS": 50}, 0.75, 0.2, 0.85, 25),
}
