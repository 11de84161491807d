"""A reference with what makes GRCh38 hard, and one sample's reads: ALT copies, decoys, HLA names, a gap, a pile-up."""

from dataclasses import replace

import numpy as np

from svweave.simulate import reads
from svweave.simulate.population import Population, Variant, random_bases, random_variant, write_reference, write_truth

# On chr1. The variants elsewhere are random.
COPIED = 10_000, 50_000  # The ALT contig repeats this.
UNDER_ALT = Variant("chr1", 28_000, "DEL", 3000)
COPIED_BY_HLA = 54_000, 57_500
GAP = 60_000, 65_000
PILEUP = 72_000, 73_000
ALT_CONTIG = "chr1_KI270762v1_alt"


def write_references(folder, chromosomes, decoys=3000, hla=300, pileup_depth=2000, depth=30):
    """Write the folders plain/ and hard/, each with ref.fa, truth.vcf, FASTQ files and sheet.csv.

    Both have the same reads from the chromosomes. The hard one also has those of the pile-up and of some decoys.
    """
    rng = np.random.default_rng(1)
    first = chromosomes["chr1"]
    plain = chromosomes | {"chr1": first[: GAP[0]] + b"N" * (GAP[1] - GAP[0]) + first[GAP[1] :]}
    variants = [UNDER_ALT] + [
        random_variant(rng, name, start)
        for name, bases in plain.items()
        for start in range(80_000 if name == "chr1" else 10_000, len(bases) - 15_000, 15_000)
    ]
    present = np.array([[True] * len(variants), [False, *(rng.random(len(variants) - 1) < 0.3)]])
    population = Population(plain, variants, {"ana": present})
    molecules = [reads.haplotype(population, name, haplotype) for haplotype in present for name in plain]
    fragments = [piece for parts in molecules for piece in reads._fragments(rng, parts, depth / 2) if b"N" not in piece]
    _write(rng, folder / "plain", population, fragments)

    extra = {ALT_CONTIG: _mutated(rng, first[slice(*COPIED)], 0.0005)}
    sizes = 1000 + rng.exponential(500, decoys).astype(int)
    extra |= {f"chrUn_JTFH{n:08}v1_decoy": random_bases(rng, size).tobytes() for n, size in enumerate(sizes)}
    extra |= {f"HLA-A*01:01:{n:02}": _mutated(rng, first[slice(*COPIED_BY_HLA)], 0.02) for n in range(hla)}
    # A satellite that the assembly holds once: its copies differ, and are joined in any order and direction.
    units = [_mutated(rng, first[slice(*PILEUP)], 0.01)[rng.integers(200) :] for _ in range(pileup_depth // depth)]
    satellite = b"".join(reads.reverse_complement(unit) if rng.random() < 0.2 else unit for unit in units)
    for bases in [satellite, *(bases for name, bases in list(extra.items())[1::300] if name.endswith("decoy"))]:
        fragments += reads._fragments(rng, [reads.Segment(bases, None)], depth)
    _write(rng, folder / "hard", replace(population, reference=plain | extra), fragments)


def _mutated(rng, bases, rate):
    changed = rng.random(len(bases)) < rate
    return np.where(changed, random_bases(rng, len(bases)), np.frombuffer(bases, np.uint8)).tobytes()


def _write(rng, folder, population, fragments):
    folder.mkdir(parents=True)
    write_reference(population, folder / "ref.fa")
    write_truth(population, "ana", folder / "truth.vcf")
    shuffled = [fragments[index] for index in rng.permutation(len(fragments))]
    for mate, strands in enumerate((shuffled, map(reads.reverse_complement, shuffled)), 1):
        reads._write_fastq(rng, folder / f"R{mate}.fastq.gz", "ana", [strand[: reads.READ_BP] for strand in strands])
    (folder / "sheet.csv").write_text("sample,fastq_1,fastq_2\nana,R1.fastq.gz,R2.fastq.gz\n")
