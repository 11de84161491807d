"""FusorSV: accuracy and cost on real genomes, the published rules against ours, and awkward inputs.

python benchmarks/fusorsv.py --shared DIR [--only accuracy|rules|scaling]
"""

import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from harness import print_table, run_parts, score, sv_weave

from svweave.callsets.samples import Inputs, load_samples
from svweave.core.calls import CALL_COLUMNS, SIZED_TYPES, Sample
from svweave.core.kernels.pieces import shared_and_union
from svweave.core.matching import EXACT_BP, assessed, match
from svweave.evaluation.accuracy import scores, tally
from svweave.fusion import fusorsv
from svweave.fusion.fusorsv import expectation, projection, training
from svweave.io.sheet import read_sheet

COHORTS = ("g1kp3", "hgsvc2")
FOLDS = 3


def accuracy(shared):
    def measure(cohort):
        data = shared / "data" / cohort
        names = [files.name for files in read_sheet(data / "test.csv")]
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.json")
            _, fit_s, peak_mb = sv_weave("fit", data / "train.csv", "--method", "fusorsv", "--out", model)
            _, fuse_s, _ = sv_weave("fuse", data / "test.csv", "--model", model, "--outdir", folder)
            found = score(shared, [(data / name / "truth.vcf.gz", Path(folder, f"{name}.vcf.gz")) for name in names])
        f1 = [found[kind]["f1"] if found[kind]["truth"] else "-" for kind in SIZED_TYPES]
        costs = f"{fit_s / len(read_sheet(data / 'train.csv')):.2f}", peak_mb, f"{fuse_s / len(names):.2f}"
        return cohort, *f1, found["DEL"]["exact"], found["DEL"]["jaccard"], *costs

    header = ("Cohort", *SIZED_TYPES, "DEL exact", "DEL Jaccard", "Fit, CPU s a sample", "MB", "Fuse, CPU s a sample")
    print_table(header, map(measure, COHORTS))


def mean_distances(*arguments):
    """Give every sample the same union, so that pooling takes the mean of their distances."""
    shared, union = shared_and_union(*arguments)
    return 1e6 * shared / np.maximum(union, 1), 1e6 * (union > 0)


def with_best_at_one(novelties, quality, members):
    novelties[np.arange(len(members)), np.where(members, quality, -1).argmax(axis=1)] = 1
    return novelties


def farthest_member(between, quality, members):
    return with_best_at_one(np.stack([np.where(members, row, 0).max(axis=1) for row in between], 1), quality, members)


def nearest_caller(between, quality, members):
    nearest = (between + np.eye(len(between))).min(axis=1)
    return with_best_at_one(np.tile(nearest, (len(members), 1)), quality, members)


def plain_product(probabilities, members):
    return np.prod(probabilities, axis=1, where=members)


RULES = {
    "Ours": nullcontext(),
    "Mean of the samples' distances (paper)": patch.object(training, "shared_and_union", mean_distances),
    "c is the farthest member (paper)": patch.object(expectation, "_novelties", farthest_member),
    "c is the nearest of all callers (code)": patch.object(expectation, "_novelties", nearest_caller),
    "Plain product in Eq. 1 (paper)": patch.object(expectation, "_coproduct", plain_product),
    "Breakpoints weighted by 1 / error": patch.object(projection, "ERROR_POWER", 1),
    "No smoothing": patch.object(projection, "MIN_VOTER_JACCARD", 2),
}


def cross_validate(samples):
    tallies, exact = [], []
    for fold in range(FOLDS):
        model = fusorsv.fit(sample for number, sample in enumerate(samples) if number % FOLDS != fold)
        for sample in samples[fold::FOLDS]:
            events = fusorsv.fuse(sample, model).events.filter("accepted")
            tallies.append(tally(sample, events))
            deletions = events.filter(assessed(events, sample), type="DEL")
            rows, true_rows = match(deletions, sample.truth)
            errors = deletions[rows, ["start", "end"]].to_numpy() - sample.truth[true_rows, ["start", "end"]].to_numpy()
            exact += (np.abs(errors).max(axis=1) <= EXACT_BP).tolist()
    totals = scores(tallies).filter(kind="fusion", size_bin="all")
    f1 = dict(totals.select("type", "f1").rows())
    return *(f1.get(kind, "-") for kind in SIZED_TYPES), float(np.mean(exact)), totals.filter(type="DEL")["jaccard"][0]


def rules(shared):
    def rows():
        for cohort in COHORTS:
            samples = list(load_samples(shared / "data" / cohort / "train.csv", Inputs()))
            for name, rule in RULES.items():
                with rule:
                    yield cohort, name, *cross_validate(samples)

    print_table(("Cohort", "Rule", *SIZED_TYPES, "DEL exact", "DEL Jaccard"), rows())


def generated(generator, starts, sizes, callers):
    """Each caller sees a third of the deletions, a few bases off. Every other deletion is true."""

    def table(name, rows):
        start = starts[rows] + generator.integers(0, 20, len(rows))
        calls = pl.DataFrame({"start": start, "end": start + sizes[rows], "size": sizes[rows]}).sort("start")
        calls = calls.with_columns(caller=pl.lit(name), chrom=pl.lit("1"), type=pl.lit("DEL"), passed=True)
        return pl.concat([CALL_COLUMNS.to_frame(), calls], how="diagonal_relaxed").cast(CALL_COLUMNS)

    names = tuple(f"c{number:02}" for number in range(callers))
    calls = pl.concat(table(name, np.flatnonzero(generator.random(len(starts)) < 1 / 3)) for name in names)
    return Sample("s", names, calls, {"1": None}, table("truth", np.arange(0, len(starts), 2)))


def scaling(_):
    generator = np.random.default_rng(0)

    def measure(name, starts, sizes, callers):
        sample = generated(generator, starts, sizes, callers)
        began = time.process_time()
        model = fusorsv.fit([sample])
        fitted = time.process_time()
        fusorsv.fuse(sample, model)
        return name, callers, f"{len(sample.calls):,}", f"{fitted - began:.2f}", f"{time.process_time() - fitted:.2f}"

    def rows():
        for count in (10_000, 100_000):
            spread, sizes = np.arange(count) * 2000, generator.integers(50, 1500, count)
            yield measure("Spread out", spread, sizes, 3)
            yield measure("One pile", generator.integers(0, 1000, count), sizes + 1000, 3)
            huge = np.arange(count) % 3 == 0
            yield measure("A third are 140 Mb long", spread, np.where(huge, 140_000_000, sizes), 3)
        for callers in (20, 62):
            yield measure("Spread out", np.arange(15_000) * 2000, generator.integers(50, 1500, 15_000), callers)

    print_table(("Deletions", "Callers", "Calls", "Fit, CPU s", "Fuse, CPU s"), rows())


if __name__ == "__main__":
    run_parts(__doc__, accuracy, rules, scaling)
