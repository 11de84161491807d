"""Accuracy of `sv-weave fuse` by the independent scorer, beside the best caller and other ways to merge.

On two cores, each part takes a few minutes; `unseen_callers`, which refits the shipped model once for each caller,
takes about fifteen.
"""

import gzip
import os
import random
import re
import runpy
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_table, run_parts, survivor_command, sv_weave
from public_data import write_sheet
from shipped_model import fit_shipped

from svweave.callsets.samples import Inputs, load_samples
from svweave.core.calls import SIZED_TYPES
from svweave.core.kernels.pairs import claim_neighbours, rank_by
from svweave.core.matching import EXACT_BP, MATCH_OVERLAP, Spans, similar_pairs
from svweave.fusion import models
from svweave.fusion.folder import read_candidates
from svweave.fusion.model_file import SHIPPED, read_model, write_model
from svweave.io.sheet import read_sheet

SCRATCH = tempfile.TemporaryDirectory()
MEASURES = ("precision", "recall", "f1")


def scratch(name):
    return Path(tempfile.mkdtemp(dir=SCRATCH.name)) / name


class Cohort:
    """The test samples of a cohort, and the scorer's own reading of their truth."""

    def __init__(self, shared, name):
        self.sheets = {
            part: write_sheet(shared / "data", name, part, scratch("sheet.csv")) for part in ("train", "test")
        }
        self.scorer = runpy.run_path(str(shared / "tools" / "score"))
        self.read = cache(self.scorer["read"])
        self.files = read_sheet(self.sheets["test"])
        self.callers = sorted({caller for files in self.files for caller in files.callers})
        self.truth = [self.read(files.truth) for files in self.files]

    def load(self, part):
        return list(load_samples(self.sheets[part], Inputs(), "all"))

    def fuse(self, model=SHIPPED, change=lambda callers: callers):
        """The fused VCFs. `change` alters each sample's files, by caller."""
        sheet, out = scratch("sheet.csv"), scratch("fused")
        rows = [
            (files.name, caller, str(path)) for files in self.files for caller, path in change(files.callers).items()
        ]
        pl.DataFrame(rows, ["sample", "caller", "vcf"], orient="row").write_csv(sheet)
        sv_weave("fuse", sheet, "--model", model, "--outdir", out)
        return [out / f"{files.name}.vcf.gz" for files in self.files]

    def score(self, call_sets):
        """A sample whose call set is None is left out."""
        counts = defaultdict(Counter)
        for truth, calls in zip(self.truth, call_sets, strict=True):
            if calls is not None:
                self.scorer["tally"](truth, self.read(calls) if isinstance(calls, Path) else calls, counts)
        return {kind: self.scorer["summary"](counts[kind]) for kind in SIZED_TYPES}

    def score_callers(self):
        return {caller: self.score(files.callers.get(caller) for files in self.files) for caller in self.callers}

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


def as_scored(table):
    """A table's accepted autosomal events, in the scorer's form."""
    events = table.filter("accepted").select("type", pl.col("chrom").str.strip_prefix("chr"), "start", "end", "size")
    groups = events.fill_null(0).filter(pl.col("chrom").str.contains(r"^\d+$")).unique().sort(pl.all())
    return groups.rows_by_key(["type", "chrom"])


def fit(samples, **options):
    write_model(models.fit(samples, workers=os.cpu_count(), **options), path := scratch("model.json"))
    return path


def shipped(shared):
    """The shipped model on test genomes, and its recipe on each cohort that it was then trained without."""
    rows = []
    for name in ("hgsvc2", "modern", "g1kp3", "hgsvc1", "arabidopsis"):
        cohort, trained_on_all = Cohort(shared, name), name in ("hgsvc1", "arabidopsis")
        model = fit_shipped(shared / "data", scratch("model.json"), without=name) if trained_on_all else SHIPPED
        singles = cohort.score_callers()
        for kind, ours in cohort.score(cohort.fuse(model)).items():
            best = max(singles, key=lambda caller: singles[caller][kind]["f1"])
            if ours["truth"]:
                rows.append([name, kind, *map(ours.get, MEASURES), best, *map(singles[best][kind].get, MEASURES)])
    print_table(["Cohort", "Type", "Precision", "Recall", "F1", "Best caller", "Precision", "Recall", "F1"], rows)


def rewritten(path, change):
    """A copy of a VCF in which `change` turns each record, as a list of columns, into any number of them."""
    with gzip.open(path, "rt") as lines, (out := scratch("calls.vcf")).open("w") as file:
        for line in lines:
            records = [[line[:-1]]] if line[0] == "#" else change(line[:-1].split("\t"))
            file.writelines("\t".join(record) + "\n" for record in records)
    return out


def with_random_calls(path, keep):
    """Each record that is no breakend, moved to a random earlier place; with `keep`, beside the real ones."""
    generator = random.Random(0)

    def change(record):
        shift = generator.randrange(int(record[1]))
        info = re.sub(r"\bEND=(\d+)", lambda found: f"END={int(found[1]) - shift}", record[7])
        moved = [record[0], str(int(record[1]) - shift), ".", *record[3:7], info, *record[8:]]
        return [record] * keep + [moved] * ("SVTYPE=BND" not in info and "SVTYPE=TRA" not in info)

    return rewritten(path, change)


def without_likelihoods(record):
    kept = [pair for pair in zip(record[8].split(":"), record[9].split(":"), strict=True) if pair[0] != "GL"]
    return [[*record[:8], *map(":".join, zip(*kept, strict=True))]]


def damaged_input(shared):
    """The shipped model when a caller makes random calls, lacks a field, or has a name that the model does not know."""

    def added(name, source):
        return lambda files: files | {name: with_random_calls(files[source], keep=name == source)}

    def unknown(caller):
        return lambda files: {"unknown" if name == caller else name: path for name, path in files.items()}

    changes = {
        "hgsvc2": {
            "Random calls as an unknown caller": added("unknown", "manta"),
            "Random calls as DRAGEN": added("dragen", "manta"),
            "Random calls as smoove": added("smoove", "lumpy"),
            **{f"Random calls doubling {name}": added(name, name) for name in ("breakdancer", "lumpy", "manta")},
        },
        "modern": {
            "Random calls as an unknown caller": added("unknown", "dragen"),
            "Random calls as LUMPY": added("lumpy", "smoove"),
            "DRAGEN under an unknown name": unknown("dragen"),
            "DELLY and smoove": lambda files: {name: files[name] for name in ("delly", "smoove")},
            "The same, DELLY without GL": lambda files: {
                "delly": rewritten(files["delly"], without_likelihoods),
                "smoove": files["smoove"],
            },
        },
    }
    rows = []
    for name, own in changes.items():
        cohort = Cohort(shared, name)
        for label, change in ({"Unchanged": dict} | own).items():
            scores = cohort.score(cohort.fuse(change=change))
            rows.append([name, label, *(scores[kind]["f1"] for kind in ("DEL", "INS", "INV"))])
    print_table(["Cohort", "Input", "DEL", "INS", "INV"], rows)


def vote(sample):
    """PASS calls that two callers make, by the scorer's matching rule, with precise breakpoints if there are any."""
    calls = sample.calls.filter("passed", pl.col("type") != "TRA")
    pairs = similar_pairs(Spans.of(calls), MATCH_OVERLAP)
    leaders = claim_neighbours(rank_by(~calls["precise"].to_numpy()), pairs.first, pairs.second)
    supported = pl.col("caller").n_unique().over("leader") >= 2
    return calls.with_columns(leader=leaders).with_columns(
        accepted=supported & (pl.int_range(pl.len()) == pl.col("leader"))
    )


def survivor(cohort):
    for files in cohort.files:
        merged = scratch("merged.vcf")
        subprocess.run(survivor_command(files.callers, merged.parent), check=True, stdout=subprocess.DEVNULL)
        yield merged


def fuse_other_chromosomes(cohort, training):
    """Odd chromosomes from a model that trained on the even ones, and the reverse."""
    parity = pl.col("chrom").str.strip_prefix("chr").cast(pl.Int8, strict=False) % 2
    halves = []
    for side in (0, 1):
        model = fit([replace(item, truth=item.truth.filter(parity == side)) for item in training])
        halves.append([read_candidates(vcf).filter(parity != side) for vcf in cohort.fuse(model)])
    return list(map(pl.concat, zip(*halves, strict=True)))


def trained(shared):
    """Models fitted on each cohort's training genomes."""
    for name in ("g1kp3", "hgsvc2"):
        print_table([name, *SIZED_TYPES, "DEL exact", "ECE, all / PROB from 0.1"], trained_rows(Cohort(shared, name)))


def trained_rows(cohort):
    def row(label, scores, error=""):
        f1 = [scores[kind]["f1"] if scores[kind]["truth"] else "-" for kind in SIZED_TYPES]
        return [label, *f1, scores["DEL"]["exact"], error]

    def evidence_row(label, model):
        vcfs = cohort.fuse(model)
        return row(label, cohort.score(vcfs), cohort.calibration_error(map(read_candidates, vcfs)))

    singles = cohort.score_callers().values()
    yield row(
        "Best single caller", {kind: max((s[kind] for s in singles), key=lambda s: s["f1"]) for kind in SIZED_TYPES}
    )
    yield row("Two-caller vote", cohort.score(as_scored(vote(sample)) for sample in cohort.load("test")))
    yield row("SURVIVOR", cohort.score(survivor(cohort)))
    training = cohort.load("train")
    yield row("`--method fusorsv`", cohort.score(cohort.fuse(fit(training, method="fusorsv"))))
    with_sites = fit(training, known_sites=True)
    write_model(replace(read_model(with_sites), known_sites=None), plain := scratch("model.json"))
    yield evidence_row("Evidence", plain)
    tables = fuse_other_chromosomes(cohort, training)
    yield row(
        "Evidence, chromosomes held out too", cohort.score(map(as_scored, tables)), cohort.calibration_error(tables)
    )
    yield evidence_row("Evidence, `--known-sites`", with_sites)
    yield evidence_row("Shipped model", SHIPPED)


def best_breakpoints(shared):
    """DEL `exact` if the truth chose each accepted event's breakpoints among its calls: a bound on any such choice."""
    rows = []
    for name in ("g1kp3", "hgsvc2"):
        cohort = Cohort(shared, name)
        model, distances = read_model(fit(cohort.load("train"))), []
        for sample, truth in zip(cohort.load("test"), cohort.truth, strict=True):
            distances += breakpoint_distances(cohort, sample, models.fuse(sample, model), truth)
        rows.append([name, *np.mean(np.array(distances) <= EXACT_BP, axis=0)])
    print_table(["DEL exact", "The model's choice", "The best call", "The best call for each breakpoint"], rows)


def breakpoint_distances(cohort, sample, fusion, truth):
    """For each match: how far from the truth are the event, its nearest call, and its calls' nearest breakpoints."""
    spans = sample.calls.select(spans=pl.concat_list("start", "end"))[fusion.members["call"]]
    members = fusion.members.hstack(spans).group_by("event").agg("spans")
    events = fusion.events.with_row_index("event").filter("accepted", type="DEL").join(members, "event")
    for (chrom,), rows in events.group_by("chrom"):
        choices = {tuple(row[:3]): row[3] for row in rows.select("start", "end", "size", "spans").rows()}
        true_calls = truth.get(("DEL", chrom.removeprefix("chr")), [])
        for true, call in cohort.scorer["matches"]("DEL", true_calls, sorted(choices)):
            own, gaps = (np.abs(np.subtract(pairs, true[:2])) for pairs in (call[:2], choices[call]))
            yield own.max(), gaps.max(axis=1).min(), gaps.min(axis=0).max()


def subsets(shared):
    """DEL F1 from each group of two or three callers, against the best of that group; hgsvc1 as a new cohort."""
    compare_subsets(Cohort(shared, "hgsvc2"), SHIPPED)
    compare_subsets(Cohort(shared, "hgsvc1"), fit_shipped(shared / "data", scratch("model.json"), without="hgsvc1"))


def compare_subsets(cohort, model):
    rows = []
    alone = cohort.score_callers()
    for group in (group for size in (2, 3) for group in combinations(cohort.callers, size)):
        vcfs = cohort.fuse(model, lambda files, group=group: {name: files[name] for name in group})
        fused, best = cohort.score(vcfs)["DEL"]["f1"], max(alone[caller]["DEL"]["f1"] for caller in group)
        rows.append([", ".join(group), fused, best, fused - best])
    print_table(["Callers", "Fused", "Best alone", "Gain"], sorted(rows, key=lambda row: row[-1]))


def unseen_callers(shared):
    """The shipped model's recipe without one caller, then given every caller."""
    cohort = Cohort(shared, "hgsvc2")
    best = max(scores["DEL"]["f1"] for scores in cohort.score_callers().values())

    def row(caller):
        model = fit_shipped(shared / "data", scratch("model.json"), without=caller)
        return [caller, cohort.score(cohort.fuse(model))["DEL"]["f1"], best]

    print_table(["Left out of training", "DEL F1", "Best single caller"], map(row, cohort.callers))


if __name__ == "__main__":
    run_parts(__doc__, shipped, damaged_input, trained, best_breakpoints, subsets, unseen_callers)
