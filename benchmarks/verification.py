"""Verification: the Valection experiment on real genomes, selection at the paper's largest scale, and primers.

python benchmarks/verification.py --shared DIR [--only replay|scale|thousand|assays]
"""

import gzip
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pybwa
import pysam
from harness import COSTS, print_table, run_parts, sv_weave

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from in_silico import as_stated
from svweave.callsets.samples import Inputs, load_sample
from svweave.fusion.folder import CANDIDATES, SUMMARY, TRACE, VCF, fused_vcfs, read_fused
from svweave.io.sheet import read_sheet
from svweave.verify import planning, valection
from svweave.verify.accuracy import MEASURES
from svweave.verify.selection import STRATEGIES
from svweave.verify.source import EVENT_NAME

REPLICATES = 200
COMPARED_BUDGET = 250
CALLS, CALLERS = 2_051_714, 261
GENOME_BP, REPEAT_BP, VARIANTS_PER_TYPE = 10_000_000, 300, 25


def replay(shared):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        sv_weave("fit", shared / "data/g1kp3/train.csv", "--out", model)
        for cohort, source in (("g1kp3", "own model"), ("g1kp3", "shipped model"), ("hgsvc2", "shipped model")):
            data, fused = shared / "data" / cohort, Path(folder, cohort + source)
            sv_weave("fuse", data / "test.csv", "--outdir", fused, *(["--model", model] * (source == "own model")))
            events, truth = labelled(fused, data)
            rows.append(replayed(f"{cohort}, {source}", events, truth))
            if source == "shipped model":
                rows.append(replayed(f"{cohort}, text", as_text(events), truth))
                rows.append(replayed(f"{cohort}, text, DEL only", as_text(events.filter(type="DEL")), truth))
    print_replays(rows)


def labelled(fused, data):
    sheet = [replace(files, truth=data / files.name / "truth.vcf.gz") for files in read_sheet(data / "test.csv")]
    events = read_fused(fused).filter(pl.col("type") != "TRA")
    return events, planning.label_events(events, (load_sample(files, Inputs()).sample for files in sheet))


def as_text(events):
    return events.select(EVENT_NAME, caller="pass_callers").explode("caller").drop_nulls()


def replayed(name, calls, truth):
    ours = planning.replay(calls, truth, ["stratified"], planning.BUDGETS, REPLICATES, seed=0)
    theirs = planning.replay(calls, truth, list(valection.STRATEGIES), [COMPARED_BUDGET], REPLICATES, seed=0)
    return name, planning.summarize(ours), planning.summarize(theirs)


def print_replays(replays):
    def errors(name, ours, theirs):
        own = ours.filter(budget=COMPARED_BUDGET)["f1_rmse"].pow(2).mean()
        squares = theirs.group_by("strategy").agg(pl.col("^.*_rmse$").pow(2).mean())
        published = squares.select("strategy", error=pl.min_horizontal("valection_f1_rmse", "weighted_f1_rmse"))
        strategy, error = published.sort("error").row(0)
        return name, own**0.5, error**0.5, strategy, own / error, own / squares["f1_rmse"].min()

    def coverage(name, ours, _):
        by_budget = ours.group_by("budget").agg(pl.col(f"{measure}_coverage").mean() for measure in MEASURES)
        cells = [" / ".join(f"{100 * share:.1f}" for share in row[1:]) for row in by_budget.sort("budget").rows()]
        return name, *cells, f"{100 * ours['f1_coverage'].min():.1f}-{100 * ours['f1_coverage'].max():.1f}"

    header = ("Input", "F1 RMSE, stratified", "Valection's best", "Which", "MSE ratio", "With our estimator for all")
    print_table(header, (errors(*row) for row in replays))
    header = ("Coverage, %: precision / recall / F1", *map(str, planning.BUDGETS), "F1, any one caller and budget")
    print_table(header, (coverage(*row) for row in replays))


def scale(_):
    """Most calls have one or two callers, and one in a hundred has most of them."""
    rng = np.random.default_rng(0)
    overlaps = np.where(rng.random(CALLS) < 0.01, rng.integers(100, CALLERS, CALLS), rng.geometric(0.6, CALLS))
    shares = rng.lognormal(0, 1.2, CALLERS)
    lines = (
        pl.DataFrame(
            {
                "caller": rng.choice(CALLERS, overlaps.sum(), p=shares / shares.sum()),
                "site": np.repeat(np.arange(CALLS), overlaps),
            }
        )
        .unique()
        .sort("caller", "site")
    )
    site = pl.col("site")

    with tempfile.TemporaryDirectory() as folder:
        text, targets, estimates = (Path(folder, name) for name in ("calls.txt", "targets.tsv", "estimates.tsv"))
        lines.select(pl.format("caller{}\tchr{}\t{}\tA\tT", "caller", site % 22 + 1, site * 97)).write_csv(
            text, include_header=False, quote_style="never"
        )
        rows = [
            (f"select {name}", *sv_weave("select", text, "--budget", 2_500, "--strategy", name, "--out", targets))
            for name in STRATEGIES
        ]
        drawn = pl.read_csv(targets, separator="\t")
        drawn.with_columns(
            result=pl.col("callers").str.count_matches(",") > rng.geometric(0.3, len(drawn)) - 2
        ).write_csv(targets, separator="\t")
        rows.append(("estimate", *sv_weave("estimate", targets, "--calls", text, "--out", estimates)))
    print_table((f"{CALLS:,} calls, {CALLERS} callers, {len(lines):,} lines", *COSTS), rows, 1)


def thousand(shared):
    """Six real genomes, copied under other names."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sv_weave("fuse", shared / "data/hgsvc2/test.csv", "--outdir", folder / "six")
        rows = [("plan", 6, *sv_weave("plan", "six", "--out", "plan.tsv", cwd=folder))]
        for count in (100, 1_000):
            copy_samples(folder / "six", folder / str(count) / "fused", count)
            rows += [(command, count, *costs) for command, costs in thousand_commands(folder / str(count))]
    print_table(("Command", "Samples", *COSTS), rows, 1)


def thousand_commands(folder):
    yield "select", sv_weave("select", "fused", "--budget", 250, "--out", "targets.tsv", cwd=folder)
    targets = pl.read_csv(folder / "targets.tsv", separator="\t").with_columns(result="accepted")
    targets.write_csv(folder / "whole.csv")
    targets.drop("counts").write_csv(folder / "cut.csv")
    estimate = "--calls", "fused", "--out", "estimates.tsv"
    yield "estimate", sv_weave("estimate", "whole.csv", *estimate, cwd=folder)
    yield "estimate, without the counts column", sv_weave("estimate", "cut.csv", *estimate, cwd=folder)
    sv_weave("cohort", "fused", "--out", "cohort.vcf.gz", cwd=folder)
    yield "report", sv_weave("report", "fused", "--cohort", "cohort.vcf.gz", "--out", "report.html", cwd=folder)


def copy_samples(fused, folder, count):
    folder.mkdir(parents=True)
    vcfs = fused_vcfs(fused)
    for first, vcf in enumerate(vcfs):
        old = vcf.name.removesuffix(VCF)
        header, body = gzip.decompress(vcf.read_bytes()).split(f"FORMAT\t{old}\n".encode())
        body, summary = bgzipped(body, folder), json.loads((fused / (old + SUMMARY)).read_text())
        for name in (f"S{number:04}" for number in range(first, count, len(vcfs))):
            (folder / (name + VCF)).write_bytes(bgzipped(header + f"FORMAT\t{name}\n".encode(), folder)[:-28] + body)
            (folder / (name + SUMMARY)).write_text(json.dumps(summary | {"sample": name}))
            for suffix in (CANDIDATES, TRACE):
                (folder / (name + suffix)).hardlink_to(fused / (old + suffix))


def bgzipped(text, folder):
    """The last 28 bytes mark the end of the file."""
    with tempfile.NamedTemporaryFile(dir=folder) as packed:
        with pysam.BGZFile(packed.name, "wb") as file:
            file.write(text)
        return packed.read()


def assays(shared):
    """Every reaction is checked by a search of the reference and of the variant allele."""
    ceph = shared / "data/reads/ceph"
    events = pl.read_csv(ceph / "truth_NA12878.tsv", separator="\t").select("start", "end", "type", chrom="#contig")
    with tempfile.TemporaryDirectory() as folder:
        fasta, variants = generated_genome(Path(folder))
        rows = [
            checked("NA12878's two events", ceph / "ref.fa", events.with_columns(size=None), Path(folder)),
            *(
                checked(f"Generated {kind}", fasta, own, Path(folder))
                for (kind,), own in variants.group_by("type", maintain_order=True)
            ),
        ]
    print_table(("Targets", "Count", "With an assay", "Reactions", "As stated", "CPU, s", "Peak, MB"), rows)


def generated_genome(folder):
    """Random bases, a third of them overwritten by copies of one repeat that differ by a tenth."""
    rng = np.random.default_rng(0)
    bases, repeat = rng.integers(4, size=GENOME_BP, dtype=np.uint8), rng.integers(4, size=REPEAT_BP)
    for start in rng.integers(GENOME_BP - REPEAT_BP, size=GENOME_BP // (3 * REPEAT_BP)):
        bases[start : start + REPEAT_BP] = np.where(
            rng.random(REPEAT_BP) < 0.1, rng.integers(4, size=REPEAT_BP), repeat
        )
    fasta = folder / "genome.fa"
    fasta.write_bytes(b">chr1\n" + np.frombuffer(b"ACGT", np.uint8)[bases].tobytes() + b"\n")
    pybwa.set_bwa_verbosity(pybwa.BwaVerbosity.QUIET)
    pybwa.BwaIndex.index(fasta)
    types = np.repeat(["DEL", "INS", "DUP", "INV"], VARIANTS_PER_TYPE)
    starts, sizes = (
        rng.integers(1_000, GENOME_BP - 60_000, len(types)),
        (10 ** rng.uniform(2, 4.7, len(types))).astype(int),
    )
    return fasta, pl.DataFrame(
        {"chrom": "chr1", "start": starts, "end": starts + sizes * (types != "INS"), "type": types, "size": sizes}
    )


def checked(name, fasta, variants, folder):
    variants.with_row_index("call").write_csv(folder / "targets.csv")
    _, cpu_s, peak_mb = sv_weave("primers", folder / "targets.csv", "--fasta", fasta, "--out", folder / "assays.tsv")
    reactions = pl.read_csv(folder / "assays.tsv", separator="\t").drop_nulls("assay")
    with pysam.FastxFile(str(fasta)) as records:
        contigs = {record.name: record.sequence.upper() for record in records}
    good = sum(as_stated(row, contigs[row["chrom"]], variants["size"][row["call"]]) for row in reactions.to_dicts())
    return name, len(variants), reactions["call"].n_unique(), len(reactions), good, f"{cpu_s:.1f}", peak_mb


if __name__ == "__main__":
    run_parts(__doc__, replay, scale, thousand, assays)
