"""The demo's data: unrelated samples with truth, and a trio with reads, in which the child has a de novo deletion."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from svweave.simulate.alignments import write_bam
from svweave.simulate.calls import write_callers
from svweave.simulate.population import Population, Variant, columns, make_population, vcf_header, vcf_record

CONTIGS = {"chr1": 800_000, "chr2": 500_000}
UNRELATED = [f"sample{number}" for number in range(1, 6)]
SEXES = {"mother": "female", "father": "male", "child": "female"}
PANEL = [f"panel{number}" for number in range(1, 13)]
DEPTH = 24
DE_NOVO_BP = 4000
GENE_SPACING_BP, GENE_BP, EXON_BP, EXONS = 50_000, 16_000, 200, 6


def write_family(folder: Path, contigs: Mapping[str, int] = CONTIGS, seed: int = 1) -> Variant:
    """Write two sheets and their files, a reference, a pedigree, genes and a catalogue. Return the de novo event."""
    rng = np.random.default_rng(seed)
    population = make_population(rng, contigs, [*UNRELATED, *SEXES, *PANEL], spacing_bp=12_000)
    de_novo = _have_child(rng, population)
    rows = write_callers(rng, population, [*UNRELATED, *SEXES], len(UNRELATED), folder)
    with_reads = [f"{row},," for row in rows]
    for sample, sex in SEXES.items():
        write_bam(rng, population, sample, folder / sample / f"{sample}.bam", DEPTH)
        with_reads.append(f"{sample},,,{sample}/{sample}.bam,{sex}")
    pedigree = [("mother", 0, 0, 2, 1), ("father", 0, 0, 1, 1), ("child", "father", "mother", 2, 2)]
    texts = {
        "sheet.csv": "\n".join(["sample,caller,vcf", *rows, ""]),
        "with_reads.csv": "\n".join(["sample,caller,vcf,bam,sex", *with_reads, ""]),
        "family.ped": "".join(columns("family", *person) for person in pedigree),
        "genes.gff3": "".join(_genes(contigs, de_novo)),
        "catalog.vcf": "".join(_catalog(population)),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    return de_novo


def _have_child(rng: Generator, population: Population) -> Variant:
    """Give the child one haplotype of each parent, and turn one site into a deletion that only she has."""
    haplotypes, site = population.haplotypes, len(population.variants) // 3
    haplotypes["child"] = np.array([haplotypes[parent][rng.integers(2)] for parent in ("mother", "father")])
    population.variants[site] = replace(population.variants[site], type="DEL", size=DE_NOVO_BP, sequence="")
    for sample, present in haplotypes.items():
        present[:, site] = sample == "child", False
    return population.variants[site]


def _genes(contigs: Mapping[str, int], hit: Variant) -> Iterator[str]:
    """Evenly spaced, and so that `hit` lies in the middle of one."""
    yield "##gff-version 3\n"
    first = (hit.start + (hit.size - GENE_BP) // 2) % GENE_SPACING_BP
    places = [(name, at) for name, length in contigs.items() for at in range(first, length - GENE_BP, GENE_SPACING_BP)]
    for number, (chrom, start) in enumerate(places, 1):
        gene, end = f"GENE{number}", start + GENE_BP
        features = [("gene", start, end, f"ID={gene};Name={gene}"), ("mRNA", start, end, f"ID={gene}.1;Parent={gene}")]
        for exon in np.linspace(start, end - EXON_BP, EXONS, dtype=int):
            features += [(kind, exon, exon + EXON_BP, f"Parent={gene}.1") for kind in ("exon", "CDS")]
        for kind, low, high, attributes in features:
            yield columns(chrom, "simulation", kind, low + 1, high, ".", "+", 0 if kind == "CDS" else ".", attributes)


def _catalog(population: Population) -> Iterator[str]:
    """The phased variants of people who are not in the sheet, with their allele frequencies."""
    frequency = '##INFO=<ID=AF,Number=A,Type=Float,Description="Allele frequency">\n'
    yield vcf_header(population, "\t".join(PANEL), "simulation").replace("#CHROM", f"{frequency}#CHROM")
    panel = np.array([population.haplotypes[name] for name in PANEL], int)
    for site, variant in enumerate(population.variants):
        if (alleles := panel[:, :, site]).any():
            genotypes = "\t".join(f"{first}|{second}" for first, second in alleles)
            yield vcf_record(
                population, variant, f"site{site}", ".", "PASS", f"AF={alleles.mean():.3f}", "GT", genotypes
            )
