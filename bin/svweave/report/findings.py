"""Whether to trust the calls, in a few sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from svweave.core.calls import TYPES
from svweave.report import tables
from svweave.report.contents import Run

Level = Literal["warning", "good", "note"]
LEVELS = ("warning", "good", "note")
MAX_NAMES = 4
MIN_GOOD_PRECISION = 0.7
POOR_PRECISION = 0.5  # Lower than for the lab, since a truth set is never complete.
MIN_TRUE_VARIANTS = 20  # With fewer, which of two call sets scores higher is mostly chance.
F1_MARGIN = 0.02


@dataclass(frozen=True)
class Finding:
    level: Level
    title: str
    detail: str
    section: str  # The anchor of the section with the evidence.


def findings(run: Run) -> list[Finding]:
    found = [
        finding
        for check in (_lab, _truth, _model, _training, _callers, _samples, _families, _reads, _scores)
        for finding in check(run)
    ]
    return sorted(found, key=lambda finding: LEVELS.index(finding.level))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMES
    return ", ".join(names[:MAX_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def _lab(run: Run) -> Iterator[Finding]:
    if run.estimates is not None:
        measured = run.estimates.filter(caller="fusion").drop_nulls(["precision", "precision_low", "precision_high"])
        for row in measured.iter_rows(named=True):
            level: Level = "good" if row["precision"] >= MIN_GOOD_PRECISION else "warning"
            interval = f"The 95% interval is {row['precision_low']:.0%} to {row['precision_high']:.0%}."
            yield Finding(
                level, f"By the lab's results, {row['precision']:.0%} of accepted calls are real", interval, "lab"
            )
    elif run.evaluation is None:
        advice = "With no truth set and no lab results, any probability here is the model's own estimate."
        yield Finding(
            "note",
            "Accuracy has not been measured on this data",
            advice,
            "targets" if run.targets is not None else "calls",
        )


def _truth(run: Run) -> Iterator[Finding]:
    if run.evaluation is None:
        return
    f1, is_fusion = pl.col("f1").fill_null(0), pl.col("kind") == "fusion"
    scores = (
        tables.overall_scores(run.evaluation)
        .group_by("type", maintain_order=True)
        .agg(pl.max("truth"), fusion=f1.filter(is_fusion).max(), best=f1.filter(~is_fusion).max())
        .filter(pl.col("truth") >= MIN_TRUE_VARIANTS)
        .drop_nulls()
    )
    if scores.is_empty():
        yield Finding(
            "note", "The truth is too small to judge by", f"No type has {MIN_TRUE_VARIANTS} variants.", "truth"
        )
        return
    pairs = ", ".join(f"{kind} {fusion:.2f} ({best:.2f})" for kind, _, fusion, best in scores.iter_rows())
    detail = f"F1 against truth, with the best single caller's in brackets: {pairs}."
    if behind := scores.filter(pl.col("fusion") < pl.col("best") - F1_MARGIN)["type"].to_list():
        yield Finding("warning", f"A single caller does better than the fusion on {', '.join(behind)}", detail, "truth")
    else:
        verb = "beats" if (scores["fusion"] > scores["best"]).all() else "keeps up with or beats"
        yield Finding("good", f"The fusion {verb} every single caller", detail, "truth")
    judged = tables.overall_scores(run.evaluation).filter(is_fusion, pl.col("type").is_in(scores["type"].to_list()))
    if poor := dict(judged.filter(pl.col("precision") < POOR_PRECISION)["type", "precision"].rows()):
        values = ", ".join(f"{value:.0%} for {kind}" for kind, value in poor.items())
        detail = f"Precision is {values}. The rest are false, or missing from the truth."
        yield Finding("warning", f"Most accepted {', '.join(poor)} calls are not in the truth", detail, "truth")


def _model(run: Run) -> Iterator[Finding]:
    if run.diagnosis is None or run.diagnosis.is_empty():
        return
    nearest = run.diagnosis.row(0, named=True)
    subject = "the model" if len(run.diagnosis) == 1 else f"the nearest model, {nearest['model']},"
    verdicts: dict[str, tuple[Level, str]] = {
        "similar": ("good", f"The data resembles what {subject} learned from"),
        "different": ("warning", f"The data is unlike what {subject} learned from"),
    }
    level, title = verdicts.get(nearest["verdict"], ("note", "Whether the model suits this data is not known"))
    yield Finding(level, title, nearest["reason"], "model")
    if level == "good" and run.sample_diagnosis is not None:
        odd = run.sample_diagnosis.filter(model=nearest["model"], verdict="different")["sample"].to_list()
        if odd:
            yield Finding("warning", f"The model may not suit {counted(len(odd), 'sample')}", _listed(odd), "model")


def _training(run: Run) -> Iterator[Finding]:
    if (models := len({summary.model for summary in run.summaries})) > 1:
        detail = "Their calls are not comparable. Fuse them again with one model."
        yield Finding("warning", f"The samples were fused with {models} different models", detail, "settings")
    if unknown := sorted({name for summary in run.summaries for name in summary.unknown_callers}):
        detail = "A model fitted with them, on your own truth, would judge their calls better."
        yield Finding("note", f"The model was not trained on {_listed(unknown)}", detail, "records")


def _callers(run: Run) -> Iterator[Finding]:
    callers = run.callers
    failed = {(item.caller, item.sample) for item in run.launch.failed_callers}
    absent = {(name, one.sample) for one in run.summaries for name in callers if name not in one.callers} - failed
    silent = {(name, one.sample) for one in run.summaries for name, counts in one.callers.items() if not counts.kept}
    cases: list[tuple[Level, str, set[tuple[str, str]]]] = [
        ("warning", "A caller failed on", failed),
        ("warning", "A caller gave no usable call for", silent),
        ("note", "Not every caller ran on", absent),
    ]
    for level, words, pairs in cases:
        if pairs:
            title = f"{words} {counted(len({sample for _, sample in pairs}), 'sample')}"
            yield Finding(level, title, _listed([" on ".join(pair) for pair in sorted(pairs)]), "records")
    if not (failed or absent or silent):
        yield Finding("good", "Every caller gave calls for every sample", ", ".join(callers), "records")


def _samples(run: Run) -> Iterator[Finding]:
    samples = tables.sample_table(run)
    if empty := samples.filter(accepted=0)["sample"].to_list():
        yield Finding("warning", f"No call was accepted for {counted(len(empty), 'sample')}", _listed(empty), "calls")
    if unusual := samples.filter(pl.col("accepted") > 0).drop_nulls("unusual").to_dicts():
        medians = samples.select(pl.median(*TYPES)).row(0, named=True)
        names = [
            f"{row['sample']} ({row[kind]:,} {kind}; median {medians[kind]:,.0f})"
            for row in unusual
            for kind in [row["unusual"]]
        ]
        title = f"Unusually many or few calls in {counted(len(unusual), 'sample')}"
        yield Finding("warning", title, _listed(names), "calls")
    elif not empty and len(samples) >= tables.MIN_SAMPLES_FOR_OUTLIERS:
        detail = f"From {min(samples['accepted']):,} to {max(samples['accepted']):,} accepted calls a sample."
        yield Finding("good", "No sample stands out", detail, "calls")


def _families(run: Run) -> Iterator[Finding]:
    if run.cohort is None:
        return
    if problems := run.cohort.families["problem"].drop_nulls().to_list():
        title = f"The genotypes contradict the pedigree of {counted(len(problems), 'child', 'children')}"
        yield Finding("warning", title, problems[0], "cohort")
    if sexes := run.cohort.contradicted_sexes:
        names = [f"{name} (given as {sex.given}, looks {sex.inferred})" for name, sex in sexes.items()]
        title = f"The calls contradict the sex of {counted(len(sexes), 'sample')}"
        yield Finding("warning", title, _listed(names), "cohort")


def _scores(run: Run) -> Iterator[Finding]:
    expected, scored = run.tally.samples.select(pl.sum("expected_true", "with_probability")).row(0)
    if expected < POOR_PRECISION * scored:
        detail = f"Their mean probability is {expected / scored:.0%}. Fuse with --min-precision to accept fewer."
        yield Finding("warning", "The model expects most accepted calls to be false", detail, "calls")
    if count := int(run.tally.samples["unscored"].sum()):
        detail = "The model's truth had none of their kind, as with translocations, so rules decided."
        yield Finding("note", f"The model did not score {counted(count, 'accepted call')}", detail, "calls")


def _reads(run: Run) -> Iterator[Finding]:
    if warned := [qc for qc in run.qc if qc.warnings]:
        first, others = warned[0], [qc.sample for qc in warned[1:]]
        detail = f"{first.sample}: {' '.join(first.warnings)}" + (f" See also {_listed(others)}." if others else "")
        yield Finding("warning", f"Read QC has warnings for {counted(len(warned), 'sample')}", detail, "qc")
    elif run.qc:
        depths = [qc.depth for qc in run.qc]
        yield Finding("good", "The reads passed QC", f"Depth is {min(depths):.0f}x to {max(depths):.0f}x.", "qc")
