"""Accuracy on each cohort's test.csv, by the independent scorer, beside other ways to merge.

On two cores, each part takes a few minutes; `unseen_callers`, which refits the shipped model's recipe once for each
caller, takes about ten.
"""

import os
import runpy
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_table, run_parts, survivor_command

from svweave.callsets.samples import Inputs, load_sample
from svweave.core.calls import SIZED_TYPES
from svweave.core.kernels.pairs import claim_neighbours, rank_by
from svweave.core.matching import EXACT_BP, MATCH_OVERLAP, Spans, similar_pairs
from svweave.fusion import models
from svweave.fusion.model_file import read_model
from svweave.io import vcf_writer
from svweave.io.sheet import read_sheet

WORKERS = os.cpu_count()


class Cohort:
    """The test samples of a cohort, and the scorer's own reading of their truth."""

    def __init__(self, shared, name):
        self.folder = shared / "data" / name
        self.scorer = runpy.run_path(str(shared / "tools" / "score"))
        self.files = read_sheet(self.folder / "test.csv")
        self.callers = list(self.files[0].callers)
        self.truth = [self.scorer["read"](self.folder / files.name / "truth.vcf.gz") for files in self.files]

    def load(self, sheet, keep=lambda caller: True):
        rows = read_sheet(self.folder / sheet)
        kept = [replace(row, callers={name: path for name, path in row.callers.items() if keep(name)}) for row in rows]
        return [load_sample(files, Inputs(), "all").sample for files in kept]

    def score(self, call_sets):
        counts = defaultdict(Counter)
        for truth, calls in zip(self.truth, call_sets, strict=True):
            self.scorer["tally"](truth, calls, counts)
        return {kind: self.scorer["summary"](counts[kind]) for kind in SIZED_TYPES}

    def score_caller(self, caller):
        return self.score(self.scorer["read"](files.callers[caller]) for files in self.files)

    def score_events(self, tables):
        return self.score(self.read_table(table.filter("accepted")) for table in tables)

    def read_table(self, table):
        """As the scorer reads the VCF records that we write for it."""
        sites = vcf_writer.with_site_columns(table, None).with_columns(ID=None, QUAL=None, FILTER=None)
        with tempfile.NamedTemporaryFile() as file:
            file.write(vcf_writer.as_lines(sites.select(vcf_writer.SITE_COLUMNS)))
            file.flush()
            return self.scorer["read"](file.name)

    def calibration_error(self, tables):
        """In ten bins of probability, over the scored candidates of types that the truth has."""
        chances, real = [], []
        for truth, table in zip(self.truth, tables, strict=True):
            for (kind, chrom), rows in table.drop_nulls("probability").group_by("type", "chrom"):
                if not any(key[0] == kind for key in truth) or not chrom.removeprefix("chr").isdigit():
                    continue
                calls = rows.select("start", "end", pl.col("size").fill_null(0)).rows()
                true = truth.get((kind, chrom.removeprefix("chr")), [])
                matched = {call for _, call in self.scorer["matches"](kind, true, calls)}
                chances += rows["probability"].to_list()
                real += [call in matched for call in calls]
        bins = np.minimum(np.array(chances) * 10, 9).astype(int)
        gaps, counts = np.abs(np.bincount(bins, np.subtract(chances, real))), np.bincount(bins)
        return f"{gaps.sum() / counts.sum():.3f} / {gaps[1:].sum() / counts[1:].sum():.3f}"


def fuse(samples, model):
    return [models.fuse(sample, model).events for sample in samples]


def vote(sample):
    """PASS calls that two callers make, by the scorer's matching rule, with a precise call's ends if there is one."""
    calls = sample.calls.filter("passed", pl.col("type") != "TRA")
    pairs = similar_pairs(Spans.of(calls), MATCH_OVERLAP)
    leaders = claim_neighbours(rank_by(~calls["precise"].to_numpy()), pairs.first, pairs.second)
    supported = pl.col("caller").n_unique().over("leader") >= 2
    return calls.with_columns(leader=leaders).with_columns(
        accepted=supported & (pl.int_range(pl.len()) == pl.col("leader"))
    )


def survivor(cohort):
    for files in cohort.files:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(survivor_command(files.callers, Path(folder)), check=True, stdout=subprocess.DEVNULL)
            yield cohort.scorer["read"](Path(folder) / "merged.vcf")


def fuse_other_chromosomes(training, test):
    """Odd chromosomes from a model that trained on the even ones, and the reverse."""
    parity = pl.col("chrom").str.strip_prefix("chr").cast(pl.Int8, strict=False) % 2
    halves = []
    for side in (0, 1):
        model = models.fit(
            [replace(item, truth=item.truth.filter(parity == side)) for item in training], workers=WORKERS
        )
        halves.append([table.filter(parity != side) for table in fuse(test, model)])
    return map(pl.concat, zip(*halves, strict=True))


def mergers(shared):
    for name in ("g1kp3", "hgsvc2"):
        cohort = Cohort(shared, name)
        print_table([name, *SIZED_TYPES, "DEL exact", "ECE, all / PROB from 0.1"], merger_rows(cohort))


def merger_rows(cohort):
    def row(label, scores, error=""):
        f1 = [scores[kind]["f1"] if scores[kind]["truth"] else "-" for kind in SIZED_TYPES]
        return [label, *f1, scores["DEL"]["exact"], error]

    def evidence_row(label, tables):
        return row(label, cohort.score_events(tables), cohort.calibration_error(tables))

    singles = [cohort.score_caller(caller) for caller in cohort.callers]
    yield row(
        "Best single caller", {kind: max((s[kind] for s in singles), key=lambda s: s["f1"]) for kind in SIZED_TYPES}
    )
    training, test = cohort.load("train.csv"), cohort.load("test.csv")
    yield row("Two-caller vote", cohort.score_events(map(vote, test)))
    yield row("SURVIVOR", cohort.score(survivor(cohort)))
    yield row("`--method fusorsv`", cohort.score_events(fuse(test, models.fit(training, "fusorsv"))))
    model = models.fit(training, known_sites=True, workers=WORKERS)
    yield evidence_row("Evidence", fuse(test, replace(model, known_sites=None)))
    yield evidence_row("Evidence, chromosomes held out too", list(fuse_other_chromosomes(training, test)))
    yield evidence_row("Evidence, `--known-sites`", fuse(test, model))
    yield evidence_row("Shipped model", fuse(test, read_model(None)))


def best_ends(shared):
    """DEL `exact` if the truth chose the ends of each accepted event among its calls: a bound on any such choice."""
    rows = []
    for name in ("g1kp3", "hgsvc2"):
        cohort = Cohort(shared, name)
        model, distances = models.fit(cohort.load("train.csv"), workers=WORKERS), []
        for sample, truth in zip(cohort.load("test.csv"), cohort.truth, strict=True):
            distances += end_distances(cohort, sample, models.fuse(sample, model), truth)
        rows.append([name, *np.mean(np.array(distances) <= EXACT_BP, axis=0)])
    print_table(["DEL exact", "The model's choice", "The best call", "The best call for each end"], rows)


def end_distances(cohort, sample, fusion, truth):
    """For each match: how far from the true ends are the event's, its nearest call's, and its calls' nearest."""
    ends = sample.calls.select(ends=pl.concat_list("start", "end"))[fusion.members["call"]]
    members = fusion.members.hstack(ends).group_by("event").agg("ends")
    events = fusion.events.with_row_index("event").filter("accepted", type="DEL").join(members, "event")
    for (chrom,), rows in events.group_by("chrom"):
        choices = {tuple(row[:3]): row[3] for row in rows.select("start", "end", "size", "ends").rows()}
        true_calls = truth.get(("DEL", chrom.removeprefix("chr")), [])
        for true, call in cohort.scorer["matches"]("DEL", true_calls, sorted(choices)):
            own, gaps = (np.abs(np.subtract(pairs, true[:2])) for pairs in (call[:2], choices[call]))
            yield own.max(), gaps.max(axis=1).min(), gaps.min(axis=0).max()


def subsets(shared):
    """The shipped model's DEL F1 from each group of two or three callers, against the best of that group."""
    cohort, model = Cohort(shared, "hgsvc2"), read_model(None)
    alone = {caller: cohort.score_caller(caller)["DEL"]["f1"] for caller in cohort.callers}
    rows = []
    for group in (group for size in (2, 3) for group in combinations(cohort.callers, size)):
        fused = cohort.score_events(fuse(cohort.load("test.csv", group.__contains__), model))["DEL"]["f1"]
        best = max(alone[caller] for caller in group)
        rows.append([", ".join(group), fused, best, fused - best])
    print_table(["Callers", "Fused", "Best alone", "Gain"], sorted(rows, key=lambda row: row[-1]))


def unseen_callers(shared):
    """The shipped model's recipe without one caller, then given every caller."""
    cohort = Cohort(shared, "hgsvc2")
    test, best = cohort.load("test.csv"), max(cohort.score_caller(caller)["DEL"]["f1"] for caller in cohort.callers)

    def row(left_out):
        model = models.fit(cohort.load("train_with_delly.csv", left_out.__ne__), portable=True, workers=WORKERS)
        return [left_out, cohort.score_events(fuse(test, model))["DEL"]["f1"], best]

    print_table(["Left out of training", "DEL F1", "Best single caller"], map(row, cohort.callers))


if __name__ == "__main__":
    run_parts(__doc__, mergers, best_ends, subsets, unseen_callers)
