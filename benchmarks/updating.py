"""What `update` gains from simulated assays, and what `diagnose` makes of three cohorts.

python benchmarks/updating.py --shared DIR [--only recalibration|equation_2|diagnosis]
"""

from dataclasses import replace

import numpy as np
import polars as pl
from harness import print_table, run_parts

from svweave.callsets.samples import Inputs, load_sample, load_samples
from svweave.core.calls import SIZED_TYPES
from svweave.core.matching import assessed, match
from svweave.evaluation.accuracy import scores, tally
from svweave.evaluation.diagnosis import diagnose
from svweave.fusion import models
from svweave.fusion.evidence.recalibration import recalibrate
from svweave.fusion.fusorsv.updating import add_results
from svweave.fusion.profile import measure_profile
from svweave.io.sheet import read_sheet
from svweave.verify.selection import select
from svweave.verify.source import EVENT_NAME
from svweave.verify.updating import assays_of

ASSAYS = 500
DRAWS = 5


def load(shared, cohort, sheet, fields=None):
    """With truth, which a test sheet leaves out."""
    folder = shared / "data" / cohort
    rows = [replace(files, truth=folder / files.name / "truth.vcf.gz") for files in read_sheet(folder / sheet)]
    return [load_sample(files, Inputs(), fields).sample for files in rows]


def labelled_events(samples, model):
    """The events that the truth can judge, with the `result` that a perfect assay would give."""
    tables = []
    for sample in samples:
        events = models.fuse(sample, model).events
        events = events.filter(assessed(events, sample)).with_columns(sample=pl.lit(sample.name), id=pl.row_index())
        tables.append(events.with_columns(result=pl.col("id").is_in(match(events, sample.truth)[0].tolist())))
    return pl.concat(tables).with_columns(pl.col("id").cast(pl.String)).with_columns(EVENT_NAME)


def simulate_lab(events, seed):
    targets = select(events, ASSAYS, seed=seed).drop("result", strict=False)
    return assays_of(events, targets.join(events.select("call", "result"), "call"))


def calibration_error(events):
    gaps = events.group_by((pl.col("probability") * 10).floor().clip(0, 9).alias("tenth")).agg(
        gap=(pl.col("probability") - pl.col("result")).sum().abs()
    )
    return gaps["gap"].sum() / len(events)


def recalibration(shared):
    model = models.fit(load(shared, "hgsvc2", "train.csv", "all"), workers=2)
    samples = load(shared, "g1kp3", "test.csv", "all")
    before = labelled_events(samples, model)

    def measure(seed):
        assays = simulate_lab(before, seed)
        unverified = ~before["call"].is_in(assays["call"].implode()) & before["probability"].is_not_null()
        pair = before, labelled_events(samples, recalibrate(model, assays))
        subsets = unverified, unverified & before["accepted"]
        return seed, *(calibration_error(events.filter(subset)) for subset in subsets for events in pair)

    header = ("Draw", "Error before", "Error after", "Before, calls that were PASS", "After")
    print_table(header, map(measure, range(DRAWS)))


def with_callers_of(other, samples):
    callers = tuple(name for name in samples[0].callers if name in other.callers)
    return [
        replace(item, callers=callers, calls=item.calls.filter(pl.col("caller").is_in(callers))) for item in samples
    ]


def equation_2(shared):
    """Assays come from two samples, and two others are scored. Only the callers that both sides share are used."""
    g1kp3, hgsvc2 = (load(shared, cohort, "train.csv") for cohort in ("g1kp3", "hgsvc2"))

    def f1_by_type(model, samples):
        table = scores(tally(sample, models.fuse(sample, model).events) for sample in samples)
        found = dict(table.filter(kind="fusion", size_bin="all").select("type", "f1").rows())
        return (found.get(kind, "-") for kind in SIZED_TYPES)

    def rows():
        for name, old, new in (
            ("hgsvc2 to g1kp3", hgsvc2, g1kp3[:4]),
            ("g1kp3 to hgsvc2", g1kp3, hgsvc2[:4]),
            ("g1kp3 to g1kp3", g1kp3[4:], g1kp3[:4]),
        ):
            model, samples = models.fit(with_callers_of(new[0], old), "fusorsv"), with_callers_of(old[0], new)
            assays = simulate_lab(labelled_events(samples[:2], model), 0)
            assayed = [(sample, assays.filter(sample=sample.name)) for sample in samples[:2]]
            yield name, "no update", *f1_by_type(model, samples[2:])
            for weight in (1, 10, 100):
                yield name, weight, *f1_by_type(add_results(model, assayed, weight), samples[2:])

    print_table(("Model and data", "Weight", *SIZED_TYPES), rows())


def diagnosis(shared):
    def samples(cohort, sheet):
        return load_samples(shared / "data" / cohort / sheet, Inputs())

    profiles = {cohort: measure_profile(samples(cohort, "train.csv")) for cohort in ("g1kp3", "hgsvc2")}

    def rows():
        for cohort, sheet in (("g1kp3", "test.csv"), ("hgsvc2", "test.csv"), ("low_coverage", "all.csv")):
            own = {sample.name: measure_profile([sample]) for sample in samples(cohort, sheet)}
            ranking, by_sample = diagnose(own, profiles, np.random.default_rng(0))
            for row in ranking.select("model", "verdict", "distance", "departure", "mantel_r", "mantel_p").rows():
                alone = by_sample.filter(model=row[0])["departure"]
                yield (
                    cohort,
                    *("-" if cell is None else cell for cell in row),
                    f"{alone.min():.1f} to {alone.max():.1f}",
                )

    header = ("Data", "Model", "Verdict", "Distance", "Departure", "Mantel r", "p", "Departure of single samples")
    print_table(header, rows())


if __name__ == "__main__":
    run_parts(__doc__, recalibration, equation_2, diagnosis)
