"""Time and profile every command, and time the pipeline, on small and large inputs; time `fuse` beside SURVIVOR.

For `cohort` beside SURVIVOR, see cohort.py. Run this on an otherwise idle machine.
"""

import csv
import gzip
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import COSTS, measure, print_table, run_parts, survivor_command, sv_weave

REPOSITORY = Path(__file__).resolve().parents[1]
REPEATS = 3
SIMULATE = "import sys, pathlib; from svweave.simulate.calls import write_calls as write; "
OWN_FRAME = re.compile(r"([\w.]+?)(?:\.<\S+)? \(svweave/(?:\w+/)*(\w+)\.py")
LARGE_GENOME = {f"chr{number}": 6_000_000 for number in range(1, 5)}


def rows_of(sheet):
    with sheet.open() as file:
        return [(row["sample"], row["caller"], sheet.parent / row["vcf"]) for row in csv.DictReader(file) if row["vcf"]]


def beside_survivor(shared):
    """The median of runs taken in turn. SURVIVOR gets uncompressed PASS records, and runs two samples at once."""
    rows = []
    for cohort in ("g1kp3", "hgsvc2"):
        with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
            folder, data, samples = Path(name), shared / "data" / cohort, {}
            for sample, caller, path in rows_of(data / "test.csv"):
                samples.setdefault(sample, {})[caller] = path
                (folder / sample).mkdir(exist_ok=True)
            commands = [survivor_command(files, folder / sample) for sample, files in samples.items()]
            runs = []
            for run in range(REPEATS):
                started = time.perf_counter()
                list(pool.map(lambda command: measure(*command), commands))
                theirs = time.perf_counter() - started
                runs.append((theirs, *sv_weave("fuse", data / "test.csv", "--outdir", folder / f"fused{run}")))
            rows.append([cohort, len(samples), *map(statistics.median, zip(*runs, strict=True))])
    print_table(["Sheet", "Samples", "SURVIVOR, wall s", *(f"`fuse`, {cost}" for cost in COSTS)], rows, 2)


def simulate(folder, **settings):
    """In a process of its own, whose memory then counts in no later peak."""
    measure(sys.executable, "-c", f"{SIMULATE}write(pathlib.Path(sys.argv[1]), **{settings})", folder)
    return folder / "sheet.csv", folder / "sheet.csv", folder / "reference.fa"


def family(folder):
    sv_weave("simulate", "family", "--outdir", folder)
    return folder / "sheet.csv", folder / "with_reads.csv", folder / "reference.fa"


def steps(folder, train, test, fasta):
    """Each command's arguments, to run in `folder` in this order."""
    files = rows_of(test)
    yield "normalize", max((path for *_, path in files), key=os.path.getsize), "--out", "normalized.vcf.gz"
    yield "fit", train, "--out", "model.json"
    yield "fuse", test, "--model", "model.json", "--outdir", "fused", *(("--fasta", fasta) if fasta else ())
    fused = sorted(folder.glob("fused/*.vcf.gz"))
    yield "trace", fused[0], "--out", "trace.tsv"
    yield "cohort", *fused, "--out", "cohort.vcf.gz"
    sv_weave("cohort", *fused, "--part", "1/1", "--out", "part.vcf.gz", cwd=folder)
    yield "cohort-join", "part.vcf.gz", "--out", "joined.vcf.gz"
    yield "select", "fused", "--budget", 250, "--out", "targets.tsv"
    header, *targets = (line.split("\t") for line in (folder / "targets.tsv").read_text().splitlines())
    filled = [header, *([row[0], row[header.index("accepted")], *row[2:]] for row in targets)]
    (folder / "results.tsv").write_text("".join("\t".join(row) + "\n" for row in filled))
    yield "estimate", "results.tsv", "--calls", "fused", "--out", "estimates.tsv"
    yield "plan", "fused", "--out", "plan.tsv", "--plot", "plan.png"
    yield "update", "model.json", "--results", "results.tsv", "--calls", "fused", "--out", "updated.json"
    yield "evaluate", train, "--model", "model.json", "--outdir", "evaluation"
    yield "diagnose", test, "--model", "model.json", "--outdir", "diagnosis"
    yield "report", "fused", "--cohort", "cohort.vcf.gz", "--evaluation", "evaluation", "--out", "report.html"
    (folder / "old").mkdir()
    for sample, _, path in {row[0]: row for row in files}.values():
        shutil.copy(path, folder / "old" / f"{sample}_S18.vcf")
    yield "import-fusorsv", "old", "--out", "imported.csv"
    if (catalog := test.with_name("catalog.vcf")).exists():
        bam, genes = test.parent / "child/child.bam", test.with_name("genes.gff3")
        yield "genotype", bam, "--fasta", fasta, "--catalog", "cohort.vcf.gz", "--out", "child.vcf.gz"
        yield "add-genotypes", "cohort.vcf.gz", "child.vcf.gz", "--out", "genotyped.vcf.gz"
        yield "annotate", "cohort.vcf.gz", "--genes", genes, "--frequencies", catalog, "--out", "annotated.vcf.gz"
        yield "plot", "chr1:400000-404000", "--bam", bam, "--out", "plot.png"
    if fasta:
        yield "primers", "targets.tsv", "--fasta", fasta, "--out", "assays.tsv"
        (folder / "same.chain").write_text(identity_chain(folder / "cohort.vcf.gz"))
        yield "liftover", "cohort.vcf.gz", "--chain", "same.chain", "--fasta", fasta, "--out", "lifted.vcf.gz"


def identity_chain(vcf):
    with gzip.open(vcf, "rt") as lines:
        contigs = [line[13:-2].split(",length=") for line in lines if line.startswith("##contig")]
    side = "{0} {1} + 0 {1}"
    return "".join(f"chain 1 {side} {side} {n}\n{{1}}\n\n".format(*contig) for n, contig in enumerate(contigs, 1))


def pipeline(folder, train, test, fasta):
    rows = dict.fromkeys(",".join(map(str, row)) for sheet in (train, test) for row in rows_of(sheet))
    (folder / "all.csv").write_text("\n".join(["sample,caller,vcf", *rows]))
    reference = ("--fasta", fasta) if fasta else ()
    nextflow = Path(sys.executable).with_name("nextflow")
    return measure(nextflow, "run", REPOSITORY, "--input", "all.csv", *reference, "--outdir", "run", cwd=folder)


def commands(shared):
    data = shared.resolve() / "data/g1kp3"
    inputs = {
        "Demo": family,
        "60 generated samples, 24 Mb": lambda folder: simulate(folder, samples=60, contigs=LARGE_GENOME),
        "g1kp3": lambda _: (data / "train.csv", data / "test.csv", None),
    }
    cells = {}
    for label, make in inputs.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            sheets = make(folder / "data")
            costs = {step[0]: sv_weave(*step, cwd=folder) for step in steps(folder, *sheets)}
            costs |= {"--help": sv_weave("--help"), "pipeline": pipeline(folder, *sheets)}
        for command, (wall_s, _, peak_mb) in costs.items():
            cells.setdefault(command, dict.fromkeys(inputs, "-"))[label] = f"{wall_s:.2f} s, {peak_mb} MB"
    print_table(["Command", *inputs], ([f"`{command}`", *row.values()] for command, row in cells.items()))


def profiles(shared):
    """For each command on the large generated input, the functions of ours in which py-spy finds it most often."""
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spy = (Path(sys.executable).with_name("py-spy"), "record", "--format", "raw", "--nonblocking", "-o", "stacks")
        for step in steps(folder, *simulate(folder / "data", samples=60, contigs=LARGE_GENOME)):
            # py-spy's exit status says nothing of the command's, so the command also runs on its own.
            sv_weave(*step, cwd=folder)
            subprocess.run(
                [*spy, "--", sys.executable, "-m", "svweave", *map(str, step)], cwd=folder, capture_output=True
            )
            counts = Counter()
            for line in (folder / "stacks").read_text().splitlines():
                own = OWN_FRAME.findall(line)
                place = "imports" if "importlib._bootstrap" in line or not own else "`{1}.{0}`".format(*own[-1])
                counts[place] += int(line.rpartition(" ")[2])
            shares = (f"{place} {count / counts.total():.0%}" for place, count in counts.most_common(3))
            rows.append([f"`{step[0]}`", ", ".join(shares)])
    print_table(["Command", "Most time in"], rows)


if __name__ == "__main__":
    run_parts(__doc__, beside_survivor, commands, profiles)
