"""Time the cohort's commands on generated data, `cohort` beside SURVIVOR, and judge both by the generator's IDs.

python benchmarks/cohort.py --shared DIR [--only PART]

Needs 7 GB in the temporary folder.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from harness import COSTS, measure, print_table, run_parts, sv_weave
from isal import igzip

from svweave.cohort.reader import read_sites
from svweave.cohort.table import site_table
from svweave.io.vcf_writer import as_lines, header, indexed_vcf

# SURVIVOR writes 6 GB for 1,000 samples, and its output grows with their square.
MAX_SURVIVOR_SAMPLES = 1000
GENOME_BP = 3 * 10**9
SURVIVOR_SETTINGS = ("1000", "1", "1", "0", "0", "30")
SURVIVOR_PLACES = re.compile(rb"(\w+)_(\d+)-\w+_(\d+)")


def labelled_calls(paths):
    """Each input call, with the `label` of the site that the generator drew it from."""
    tables = []
    for path in paths:
        header = path.read_text().partition("\n#CHROM")[0].count("\n") + 1
        table = pl.read_csv(path, separator="\t", skip_lines=header, infer_schema=False).with_row_index(
            "line", header + 2
        )
        end = pl.col("INFO").str.extract(r";END=(\d+)")
        tables.append(table.select("line", sample=pl.lit(path.stem), chrom="#CHROM", pos="POS", end=end, label="ID"))
    return pl.concat(tables)


def our_sites(calls, vcf, trace):
    """The trace's site for each call, where the VCF too shows that sample as a carrier; and how many it shows."""
    carriers = []
    with igzip.open(vcf) as file:
        names = next(line for line in file if line.startswith(b"#CHROM")).decode().split()
        for line in file:
            cells = line.split()
            site = cells[2].decode()
            carriers += [(names[n], site) for n, cell in enumerate(cells) if n > 8 and b"1" in cell[:3]]
    shown = pl.DataFrame(carriers, ["sample", "site"], orient="row")
    traced = pl.read_csv(trace, separator="\t", schema_overrides={"line": pl.UInt32})
    return calls.join(traced.join(shown, ["sample", "site"]), ["sample", "line"]), len(shown)


def survivor_sites(calls, vcf):
    """SURVIVOR lists the coordinates of a sample's calls in its last FORMAT field."""
    members, carriers = [], 0
    with vcf.open("rb") as file:
        names = next(line for line in file if line.startswith(b"#CHROM")).decode().split()[9:]
        for site, line in enumerate(file):
            for name, cell in zip(names, line.split()[9:], strict=True):
                if not cell.startswith(b"./."):
                    carriers += 1
                    members += [(name, *map(bytes.decode, place), site) for place in SURVIVOR_PLACES.findall(cell)]
    columns = ["sample", "chrom", "pos", "end"]
    return calls.join(pl.DataFrame(members, [*columns, "site"], orient="row"), columns), carriers


def judge(calls, placed, carriers):
    """Generated sites in several records, records that hold several, and calls with no genotype of their own."""
    pairs = placed.select("label", "site").unique()
    split, joined = (pairs.filter(pl.col(name).is_duplicated())[name].n_unique() for name in ("label", "site"))
    return f"{split:,}", f"{joined:,}", f"{len(calls) - carriers:,}"


def text_size_gb(vcf):
    with igzip.open(vcf) as file:
        return sum(map(len, iter(lambda: file.read(1 << 24), b""))) / 1e9


def cohort_command(folder):
    return sys.executable, "-m", "svweave", "cohort", "--list", folder / "list.txt", "--out", folder / "ours.vcf.gz"


def compare(shared, samples, folder):
    truth = sorted(shared.glob("data/g1kp3/*/truth.vcf.gz"))
    subprocess.run([sys.executable, shared / "tools/make_cohort", str(samples), folder, *truth], check=True)
    paths = sorted(folder.glob("*.vcf"))
    ours, theirs, trace = folder / "ours.vcf.gz", folder / "survivor.out", folder / "trace.tsv"
    cohort = cohort_command(folder)
    rows = {"sv-weave": [*measure(*cohort), text_size_gb(ours)]}
    verdicts = {}
    if samples <= MAX_SURVIVOR_SAMPLES:
        if shutil.which("SURVIVOR"):
            cost = measure("SURVIVOR", "merge", folder / "list.txt", *SURVIVOR_SETTINGS, theirs)
            rows["SURVIVOR"] = [*cost, theirs.stat().st_size / 1e9]
        measure(*cohort, "--trace", trace)
        calls = labelled_calls(paths)
        verdicts["sv-weave"] = judge(calls, *our_sites(calls, ours, trace))
        if "SURVIVOR" in rows:
            verdicts["SURVIVOR"] = judge(calls, *survivor_sites(calls, theirs))
    read_gb = sum(path.stat().st_size for path in paths) / 1e9
    return [(f"{samples:,}", tool, *costs, read_gb, *verdicts.get(tool, "---")) for tool, costs in rows.items()]


def print_comparison(shared, cohort_sizes):
    rows = []
    for samples in cohort_sizes:
        # A fresh process each time keeps the last verdict's tables out of the next peak.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as fresh:
            rows += fresh.submit(compare, shared, samples, Path(folder)).result()
    print_table(("Samples", "Tool", *COSTS, "GB of text out", "GB in", "Split", "Joined", "Calls lost"), rows, 2)


def beside_survivor(shared):
    print_comparison(shared, (100, 1000))


def ten_thousand(shared):
    print_comparison(shared, (10_000,))


def piles(_shared):
    """Overlapping deletions that all differ, which a search for pairs would make quadratic."""
    rows = []
    for samples, calls in ((100, 100_000), (100, 400_000), (1, 100_000), (1, 400_000)):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for sample in range(samples):
                records = (
                    f"1\t{n + 1}\t.\tN\t<DEL>\t.\t.\tEND={n + 5_000_000}\n" for n in range(sample, calls, samples)
                )
                (folder / f"{sample}.vcf").write_text(
                    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + "".join(records)
                )
            (folder / "list.txt").write_text("".join(f"{sample}.vcf\n" for sample in range(samples)))
            rows.append((f"{calls:,}", samples, *measure(*cohort_command(folder))))
    print_table(("Calls in the pile", "Samples", *COSTS), rows, 1)


def random_sites(count, contigs, seed):
    """Sorted deletions and duplications of 50 bp to 100 kb, with the first eight columns of a VCF as `text`."""
    draw, length = np.random.default_rng(seed), GENOME_BP // contigs
    sizes = np.minimum(50 * 2000 ** draw.random(count) ** 2, length // 4).astype(int)
    table = pl.DataFrame({"contig": draw.integers(contigs, size=count), "start": draw.integers(1, length - sizes)})
    table = table.with_columns(end=pl.col("start") + sizes, type=draw.choice(["DEL", "DEL", "DUP"], count))
    return with_text(table.with_row_index("id"))


def with_text(sites):
    text = pl.format("c{}\t{}\tv{}\tN\t<{}>\t.\tPASS\tSVTYPE={};END={}", "contig", "start", "id", "type", "type", "end")
    return sites.sort("contig", "start").with_columns(text=text)


def write_vcf(path, lines, contigs, samples=()):
    text = header({f"c{n}": GENOME_BP // contigs for n in range(contigs)}, [], samples)
    with indexed_vcf(path, 0) as write:
        write((text if samples else text.replace("\tFORMAT\n", "\n")).encode() + as_lines(lines.to_frame()))
    return path


def merge_generated(folder, sites, contigs, samples, calls):
    """Each sample carries `calls` of the sites."""
    paths = [
        write_vcf(
            folder / f"{n}.vcf.gz", with_text(sites.sample(calls, seed=n))["text"] + "\tGT\t0/1", contigs, [f"S{n}"]
        )
        for n in range(samples)
    ]
    return sv_weave("cohort", *paths, "--out", folder / "cohort.vcf.gz")


def scaffolds(_shared):
    rows = []
    for contigs in (24, 50_000):
        with tempfile.TemporaryDirectory() as name:
            rows.append(
                (f"{contigs:,}", *merge_generated(Path(name), random_sites(50_000, contigs, 1), contigs, 100, 5000))
            )
    print_table(("Contigs, in 100 samples of 5,000 calls", *COSTS), rows, 1)


def genotypes(_shared):
    """`add-genotypes`, for samples that are all new to a cohort of 20,000 sites."""
    rows = []
    with tempfile.TemporaryDirectory() as name:
        merge_generated(folder := Path(name), random_sites(20_000, 24, 1), 24, 1, 20_000)
        sites, draw = read_sites(folder / "cohort.vcf.gz").table["text"], np.random.default_rng(1)
        cells = pl.Series(
            [f"\tGT:GQ:AD\t{gt}:{20 + n}:{n},{alt}" for gt, alt in [("0/0", 0)] * 9 + [("0/1", 12)] for n in range(40)]
        )
        paths = [
            write_vcf(folder / f"g{n}.vcf.gz", sites + cells[draw.integers(len(cells), size=len(sites))], 24, [f"G{n}"])
            for n in range(1000)
        ]
        for samples in (100, 1000):
            costs = sv_weave(
                "add-genotypes", folder / "cohort.vcf.gz", *paths[:samples], "--out", folder / "out.vcf.gz"
            )
            rows.append((f"{samples:,}", *costs))
    print_table(("Samples, at 20,000 sites", *COSTS), rows, 1)


def write_genes(path, count):
    """A GTF of 2.4 million lines for 60,000 genes: three transcripts each, of six coding exons."""
    draw = np.random.default_rng(2)
    genes = random_sites(count, 24, 2).with_columns(step=(200 * 100 ** draw.random(count)).astype(int))
    parts = [("gene", 0, 0, 5)]
    for transcript in range(3):
        parts += [
            ("transcript", transcript, 0, 5),
            *((kind, transcript, n, n) for n in range(6) for kind in ("exon", "CDS")),
        ]
    table = genes.join(pl.DataFrame(parts, ["kind", "transcript", "first", "last"], orient="row"), how="cross")
    start, end = (pl.col("start") + pl.col(name) * pl.col("step") for name in ("first", "last"))
    attributes = (
        'gene_id "G{}"; transcript_id "T{}.{}"; gene_type "protein_coding"; gene_name "N{}"; ' + 'tag "basic"; ' * 10
    )
    line = pl.format(
        "c{}\tx\t{}\t{}\t{}\t.\t+\t.\t" + attributes, "contig", "kind", start, end + 150, "id", "id", "transcript", "id"
    )
    with igzip.open(path, "wb", 1) as file:
        for rows in table.iter_slices(100_000):
            file.write(as_lines(rows.select(line)))
    return table.filter(kind="gene").select(
        pl.format("c{}", "contig"), start - 1, (end + 150).alias("end"), pl.format("N{}", "id")
    )


def write_annotation_inputs(folder):
    sites = random_sites(100_000, 24, 1)
    merge_generated(folder, sites, 24, 1, len(sites))
    population = with_text(pl.concat([sites.sample(30_000, seed=1), random_sites(1_970_000, 24, 3)]))
    others = "".join(f";AF_group{n}=0.0123" for n in range(10))
    write_vcf(folder / "population.vcf.gz", population["text"] + f";AC=20;AN=2000;AF=0.01{others}", 24)
    (folder / "genes.bed").write_bytes(as_lines(write_genes(folder / "genes.gtf.gz", 60_000)))


def annotation(_shared):
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            fresh.submit(write_annotation_inputs, folder := Path(name)).result()
        options = "--genes genes.gtf.gz --frequencies population.vcf.gz --table table.tsv --out annotated.vcf.gz"
        costs = sv_weave("annotate", "cohort.vcf.gz", *options.split(), cwd=folder)
        sites = site_table(folder / "annotated.vcf.gz")
        (folder / "sites.bed").write_bytes(as_lines(sites.select("chrom", "start", "end", "id")))
        command = ["bedtools", "intersect", "-wa", "-wb", "-a", "sites.bed", "-b", "genes.bed"]
        theirs = {
            (cells[3], cells[7])
            for cells in map(str.split, subprocess.check_output(command, cwd=folder, text=True).splitlines())
        }
    ours = {(site, gene) for site, genes in sites.select("id", "genes").rows() for gene in genes}
    row = (len(sites), *costs, sites["pop_af"].count(), len(ours), len(ours ^ theirs))
    print_table(("Sites", *COSTS, "With POP_AF", "Site and gene pairs", "Unlike bedtools"), [row], 1)


if __name__ == "__main__":
    run_parts(__doc__, beside_survivor, ten_thousand, piles, scaffolds, genotypes, annotation)
