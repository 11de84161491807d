"""`sv-weave genotype` on simulated and on real reads, beside calling common sites with no reads at all.

It needs bwa, samtools and bcftools. Simulating the reads takes about 25 CPU-minutes, once: the BAMs are kept in the
folder that SV_WEAVE_READS names, or else in the system's temporary folder.
"""

import gzip
import os
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import COSTS, measure, print_table, run_parts, score, sv_weave

FOLDER = Path(os.environ.get("SV_WEAVE_READS", Path(tempfile.gettempdir()) / "sv-weave-reads"))
NEAR_BP = 2500
COMMON_CARRIERS = 0.35
CEPH_DELETION = "chr4_115922319_115938288\t6402\t.\tN\t<DEL>\t.\t.\tEND=9557"


class Reads(NamedTuple):
    name: str
    person: str
    contig: str
    options: tuple = ()
    whole: bool = False  # Or else only the reads near a site, which saves four fifths of BWA's time.
    fraction: float = 1


SETS = {
    "HG002, chr20p": Reads("HG002.chr20", "HG002", "chr20", whole=True),
    "HG002, chr20p, other reads": Reads("again.HG002.chr20", "HG002", "chr20", ("--seed", 1)),
    "HG02818, chr20p": Reads("HG02818.chr20", "HG02818", "chr20", whole=True),
    "HG03009, chr21": Reads("HG03009.chr21", "HG03009", "chr21"),
    "HG02818, 10x": Reads("HG02818.chr20", "HG02818", "chr20", whole=True, fraction=1 / 3),
    "HG03009, 10x": Reads("HG03009.chr21", "HG03009", "chr21", fraction=1 / 3),
    "HG02818, 100 bp": Reads("short.HG02818.chr20", "HG02818", "chr20", ("--read-length", 100, "--insert", 350)),
}


def shell(template, *values):
    """Run in FOLDER, with each value quoted into a {}."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    command = template.format(*(shlex.quote(str(value)) for value in values))
    subprocess.run(["bash", "-o", "pipefail", "-ec", command], cwd=FOLDER, check=True, stderr=subprocess.DEVNULL)


def records(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [line.rstrip("\n").split("\t") for line in lines if line[0] != "#"]


def write_records(name, rows, sample=()):
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", *sample]
    (FOLDER / name).write_text("##fileformat=VCFv4.2\n" + "".join("\t".join(row) + "\n" for row in [columns, *rows]))
    return FOLDER / name


def span(fields):
    end = re.search(r"\bEND=(\d+)", fields[7])
    return int(fields[1]), int(end[1]) if end else int(fields[1]) + len(fields[3])


def prepare(shared, reads):
    """The BAM, the reference, the truth, and the panel without this person."""
    genome, fasta, bam = shared / "data" / "genome", FOLDER / f"{reads.contig}.fa", FOLDER / f"{reads.name}.bam"
    panel = catalog = genome / "panel.vcf.gz"
    person, options = genome / "HG002.vcf.gz", reads.options
    if not fasta.exists():
        unpack = "gzip -dc {0} > all.fa; samtools faidx all.fa {1} > {2}; samtools faidx {2}; bwa index {2}"
        shell(unpack, genome / "reference.fa.gz", reads.contig, fasta)
    if reads.person != "HG002":
        person, catalog, options = FOLDER / "person.vcf.gz", FOLDER / "catalog.vcf.gz", (*options, "--snv-rate", 0.001)
        split = "bcftools view -s {0} {1} -Oz -o {2}; bcftools view -s ^{0} -c1 {1} -Oz -o {3}"
        shell(split, reads.person, panel, person, catalog)
    truth = bam.with_suffix(".truth.vcf")
    if not Path(f"{bam}.bai").exists():
        source = fasta if reads.whole else near_sites(fasta, reads.contig, records(panel) + records(person))
        simulate = [sys.executable, shared / "tools" / "make_reads", source, person, *options, "--truth", truth]
        align = " | bwa mem -p -t {} {} - | samtools sort -o {}; samtools index {}"
        shell("{} " * len(simulate) + align, *simulate, os.cpu_count(), fasta, bam, bam)
    if reads.fraction < 1:
        shell("samtools view -b1 -s {} {} -o fewer.bam; samtools index fewer.bam", f"{1 + reads.fraction:.4f}", bam)
        bam = FOLDER / "fewer.bam"
    return bam, fasta, truth, catalog


def near_sites(fasta, contig, sites):
    """The contig with N wherever no structural variant is near. Reads are still aligned to the whole contig."""
    bases = np.frombuffer(b"".join(fasta.read_bytes().split(b"\n")[1:]), np.uint8)
    near = np.zeros(len(bases), bool)
    for fields in sites:
        if fields[0] == contig and (fields[4][0] == "<" or abs(len(fields[3]) - len(fields[4])) >= 50):
            start, end = span(fields)
            for low, high in [(start, end)] if end - start < 20_000 else [(start, start), (end, end)]:
                near[max(low - NEAR_BP, 0) : high + NEAR_BP] = True
    (FOLDER / "near.fa").write_bytes(b">%s\n%s\n" % (contig.encode(), np.where(near, bases, ord("N")).tobytes()))
    return FOLDER / "near.fa"


def genotype(bam, fasta, catalog, *options):
    out = FOLDER / "out.vcf.gz"
    return out, sv_weave("genotype", bam, "--fasta", fasta, "--catalog", catalog, "--out", out, *options)


def without_reads(catalog, contig):
    sites = [fields for fields in records(catalog) if fields[0] == contig]
    frequencies = ("".join(fields[9:]).count("1") / (2 * len(fields[9:])) for fields in sites)
    common = [site[:8] for site, af in zip(sites, frequencies, strict=True) if 1 - (1 - af) ** 2 >= COMMON_CARRIERS]
    return write_records("common.vcf", common)


def f1(shared, truth, calls, repeats=None):
    """As `DEL / INS`. With `repeats`, both files lose the records that touch one."""
    if repeats is not None:
        kept = (
            [
                row
                for row in records(path)
                if not ((repeats[:, 0] < span(row)[1]) & (repeats[:, 1] >= span(row)[0])).any()
            ]
            for path in (truth, calls)
        )
        truth, calls = map(write_records, ("truth.vcf", "calls.vcf"), kept)
    scores = score(shared, [(truth, calls)])
    return f"{scores['DEL']['f1']:.3f} / {scores['INS']['f1']:.3f}"


def right_genotypes(shared, truth, calls):
    """The fraction of the scorer's matches that have the true number of copies."""
    scorer = runpy.run_path(str(shared / "tools" / "score"))
    copies, right = [Counter(), Counter()], []
    for counts, path in zip(copies, (truth, calls), strict=True):
        for row in records(path):
            if event := row[4][0] != "<" and scorer["event"](row[0], int(row[1]), row[3], row[4], {}):
                counts[event] += row[9].split(":")[0].count("1")
    true, called = (scorer["read"](path) for path in (truth, calls))
    for key in true.keys() & called.keys():
        matches = scorer["matches"](key[0], true[key], called[key]) if key[0] in ("DEL", "INS") else ()
        right += [copies[0][key[0], *one] == copies[1][key[0], *other] for one, other in matches]
    return sum(right) / len(right)


def simulated(shared):
    def row(label, reads):
        bam, fasta, truth, catalog = prepare(shared, reads)
        bed = records(shared / "data" / "genome" / "tandem_repeats.bed.gz")
        repeats = np.array([fields[1:3] for fields in bed if fields[0] == reads.contig], int)
        calls, common = genotype(bam, fasta, catalog, "--threads", 1)[0], without_reads(catalog, reads.contig)
        scores = [f1(shared, truth, file, mask) for mask in (None, repeats) for file in (calls, common)]
        return label, *scores, right_genotypes(shared, truth, calls)

    header = "Simulated reads", "DEL / INS F1", "No reads", "Outside tandem repeats", "No reads", "Genotypes right"
    print_table(header, (row(*item) for item in SETS.items()))


def real(shared):
    """The catalogues hold sites only, so the true genotypes are no prior."""
    loci, ceph = (shared / "data" / "reads" / name for name in ("loci", "ceph"))
    shell(
        "bwa index -p ceph {}; bwa mem ceph {} {} | samtools sort -o NA12889.bam; samtools index NA12889.bam",
        *(ceph / name for name in ("ref.fa", "NA12889_R1.fastq.gz", "NA12889_R2.fastq.gz")),
    )
    truth = records(loci / "truth.vcf")
    out, _ = genotype(loci / "HG002.bam", loci / "ref.fa", write_records("sites.vcf", [row[:8] for row in truth]))
    alleles = [(row[0], row[9].count(str(n))) for row in truth for n in range(1, row[4].count(",") + 2)]
    rows = [
        ("HG002", name, ("0/0", "0/1", "1/1")[copies], *called[9].split(":"))
        for (name, copies), called in zip(alleles, records(out), strict=True)
    ]
    for bam in (ceph / "NA12878.bam", FOLDER / "NA12889.bam", ceph / "NA12890.bam"):
        out, _ = genotype(bam, ceph / "ref.fa", write_records("sites.vcf", [CEPH_DELETION.split("\t")]))
        rows.append((bam.stem, "chr4 deletion", "-", *records(out)[0][9].split(":")))
    print_table(("Real reads", "Site", "Truth", "GT", "GQ", "PL", "DP", "AD", "CN"), rows)


def speed(shared):
    """Peak memory is that of the largest process. Only the whole-genome catalogue's sites on chr20p have reads."""
    bam, fasta, _, catalog = prepare(shared, SETS["HG002, chr20p"])
    pool = "gzip -dc {} | grep -v '^#' | cut -f 1-8 | sort -u -k3,3 | cat header.vcf - > genome.vcf"
    write_records("header.vcf", [])
    paths = sorted((shared / "data" / "hgsvc2").glob("*/truth.vcf.gz"))
    shell(pool.replace("{}", "{} " * len(paths)), *paths)
    sites = (FOLDER / "genome.vcf").read_bytes().count(b"\n") - 2
    rows = [
        ("`samtools fastq`", *measure("samtools", "fastq", bam)),
        ("`genotype --threads 1`", *genotype(bam, fasta, catalog, "--threads", 1)[1]),
        (f"`genotype`, {os.cpu_count()} cores", *genotype(bam, fasta, catalog)[1]),
        (f"`genotype`, catalogue of {sites:,} sites", *genotype(bam, fasta, FOLDER / "genome.vcf")[1]),
    ]
    print_table(("HG002, chr20p, 30x", *COSTS), rows, digits=1)


if __name__ == "__main__":
    run_parts(__doc__, speed, real, simulated)
