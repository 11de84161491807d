"""Time `sv-weave cohort` beside SURVIVOR on generated cohorts, and judge both by the generator's IDs.

python benchmarks/cohort.py --shared DIR [--only PART]

Needs 7 GB in the temporary folder.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
from harness import COSTS, measure, print_table, run_parts
from isal import igzip

# SURVIVOR writes 6 GB for 1,000 samples, and its output grows with their square.
MAX_SURVIVOR_SAMPLES = 1000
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
            carriers += [(names[n], site) for n, cell in enumerate(cells) if cell != b"0/0" and n > 8]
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


if __name__ == "__main__":
    run_parts(__doc__, beside_survivor, ten_thousand, piles)
