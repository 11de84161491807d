"""The report, from the real commands' outputs, and as Chromium shows it."""

import json
from dataclasses import asdict, replace

import polars as pl
import pytest

from browser import evaluate_in_page, needs_chromium
from call_text import vcf, write_sheet
from commands import refused, sv_weave
from svweave.cohort.table import site_table
from svweave.fusion.folder import read_fused
from svweave.reads.qc import ReadQc
from svweave.report import tables
from svweave.report.contents import EVALUATION, Run, Tally, read_summaries, read_table
from svweave.report.findings import findings
from svweave.report.page import render
from svweave.report.run import run_report
from svweave.simulate.calls import write_calls

SAMPLE, CALLER = "=<!--<script><img src=x> & $a$", "<b>$x$"
QC = ReadQc(SAMPLE, 1000, 0.99, 0.01, 0.98, 4.0, 150, 400, 50, 58.0, 0.004, "male", "male", ["order"], ["Too shallow."])
PROBE = """{
    sections: all("section").map(section => section.id),
    tiles: all(".tiles b").map(tile => tile.innerText),
    findings: all(".findings li").map(item => [item.className, item.innerText]),
    samples: all("#calls tbody tr").map(row => [...row.cells].map(cell => cell.innerText)),
    labels: all("svg text").map(label => label.textContent),
    chartHeights: all("figure svg").map(chart => chart.getBoundingClientRect().height),
    deadLinks: all("a").filter(link => !document.getElementById(link.hash.slice(1))).length,
    fetched: all("[src], link:not([href^='data:'])").length + performance.getEntriesByType("resource").length,
    overflow: document.documentElement.scrollWidth - innerWidth,
    height: document.documentElement.scrollHeight,
    chosen: document.getElementById("variant")?.innerText,
    options: all("[name=sample] option").map(option => option.text),
    settings: document.getElementById("settings").innerText,
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A whole run, with a sample and a caller whose names look like markup."""
    folder = tmp_path_factory.mktemp("run")
    write_calls(folder, samples=3, with_truth=3, contigs={"chr1": 1_500_000}, seed=1)
    sheet, fused, targets = folder / "sheet.csv", folder / "fused", folder / "targets.tsv"
    sheet.write_text(sheet.read_text().replace("sample1,", f"{SAMPLE},").replace(",lumpy,", f",{CALLER},"))
    sv_weave("fuse", sheet, "--outdir", fused)
    sv_weave("cohort", fused, "--out", folder / "cohort.vcf.gz")
    sv_weave("evaluate", sheet, "--fused", fused, "--outdir", folder / "evaluation")
    sv_weave("diagnose", sheet, "--outdir", folder / "diagnosis")
    sv_weave("select", fused, "--budget", 60, "--out", targets)
    filled = pl.read_csv(targets, separator="\t", infer_schema=False).with_columns(result="accepted")
    filled.write_csv(targets, separator="\t")
    sv_weave("estimate", targets, "--calls", fused, "--out", folder / "estimates.tsv")
    (folder / "a.qc.json").write_text(json.dumps(asdict(QC)))
    launch = {"parameters": {"budget": 60}, "failed_callers": [{"sample": "sample2", "caller": "dysgu"}]}
    (folder / "run.json").write_text(json.dumps(launch))
    inputs = "--cohort cohort.vcf.gz --qc . --evaluation evaluation --diagnosis diagnosis/diagnosis.tsv --run run.json"
    lab = "--targets targets.tsv --estimates estimates.tsv"
    sv_weave("report", "fused", "--out", "report.html", "--multiqc", "multiqc", *f"{inputs} {lab}".split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def run(folder):
    """The fused folder alone."""
    vcfs = sorted(folder.glob("fused/*.vcf.gz"))
    return Run(read_summaries(vcfs), Tally.pool(map(Tally.of, vcfs)))


def accepted_by_sample(folder):
    return dict(read_fused(folder / "fused").filter("accepted")["sample"].value_counts().rows())


def titles(run, level):
    return [finding.title for finding in findings(run) if finding.level == level]


@needs_chromium
def test_the_page_in_a_browser(folder, tmp_path):
    page, accepted = evaluate_in_page(folder / "report.html", PROBE, tmp_path), accepted_by_sample(folder)
    assert (
        " ".join(page["sections"])
        == "summary variants truth lab qc records calls agreement cohort model targets settings"
    )
    assert page["tiles"][0] == str(sum(accepted.values()))
    assert page["tiles"][-2:] == [str(len(site_table(folder / "cohort.vcf.gz"))), "60"]
    assert {row[0]: int(row[1]) for row in page["samples"]} == accepted
    warnings = " ".join(text for level, text in page["findings"] if level == "warning")
    assert page["findings"][0][0] == "warning"
    assert "dysgu on sample2" in warnings
    assert f"{SAMPLE}: Too shallow." in warnings
    assert CALLER in page["labels"]
    assert any(label.startswith("=<!--<scrip") for label in page["labels"])
    assert SAMPLE in page["options"]
    assert "accepted" in page["chosen"]
    assert len(page["chartHeights"]) == 9
    assert min(page["chartHeights"]) > 150
    assert (page["deadLinks"], page["fetched"]) == (0, 0)
    assert page["overflow"] <= 0
    assert "budget\t60" in page["settings"]


@needs_chromium
def test_a_thousand_samples_make_a_short_page_that_names_the_odd_one(run, tmp_path):
    samples = run.tally.samples[[0] * 1000].with_columns(sample=pl.format("S{}", pl.int_range(1000)))
    samples[700, "DEL"] = 5000
    (tmp_path / "report.html").write_text(render(replace(run, tally=replace(run.tally, samples=samples))), "utf-8")
    page = evaluate_in_page(tmp_path / "report.html", PROBE, tmp_path)
    assert (len(page["samples"]), page["samples"][0][0]) == (1000, "S700")
    assert "S700 (5,000 DEL" in page["findings"][0][1]
    assert page["height"] < 4000
    assert (tmp_path / "report.html").stat().st_size < 1_000_000


def test_without_a_cohort_the_largest_accepted_calls_are_listed(folder, tmp_path):
    variants = run_report(folder / "fused", tmp_path / "report.html", max_variants=7).variants
    calls = read_fused(folder / "fused").filter("accepted")
    assert variants.total == len(calls)
    sizes = calls["size"].fill_null(0).set(calls["type"] == "TRA", 100_000).sort(descending=True)
    assert [one.site["size"] or 100_000 for one in variants.listed] == sizes.head(7).to_list()
    for variant in variants.listed:
        (person,) = variant.people
        (callers,) = calls.filter(sample=person.sample, id=variant.site["id"])["callers"]
        assert {record[0] for record in person.records} == set(callers)


def test_unmeasured_accuracy_is_said_to_be_so(run):
    assert "Accuracy has not been measured on this data" in titles(run, "note")


def test_accepted_calls_that_the_model_doubts_are_a_warning(run):
    doubted = replace(run.tally, samples=run.tally.samples.with_columns(expected_true=pl.col("with_probability") * 0.4))
    assert "The model expects most accepted calls to be false" in titles(replace(run, tally=doubted), "warning")


def test_samples_fused_with_different_models_are_a_warning(run):
    mixed = replace(run, summaries=[replace(run.summaries[0], model="another"), *run.summaries[1:]])
    assert "The samples were fused with 2 different models" in titles(mixed, "warning")


def test_a_fusion_worse_than_a_caller_is_a_warning(folder, run):
    scores = read_table(folder / "evaluation/evaluation.tsv", EVALUATION)
    poor = (pl.col("kind") == "fusion") & (pl.col("type") == "DEL")
    scores = scores.with_columns(pl.when(poor).then(0.1).otherwise(name).alias(name) for name in ("f1", "precision"))
    warnings = titles(replace(run, evaluation=scores), "warning")
    assert any(title.startswith("A single caller does better than the fusion on DEL") for title in warnings)
    assert "Most accepted DEL calls are not in the truth" in warnings


def test_similarity_is_the_jaccard_index_of_passed_candidates(folder, run):
    passed = read_fused(folder / "fused")["pass_callers"].to_list()
    both, either = (sum(test(name in names for name in ("delly", "manta")) for names in passed) for test in (all, any))
    assert tables.similarity(run)[run.callers.index("delly"), run.callers.index("manta")] == both / either


def test_multiqc_gets_the_same_counts_and_no_markup(folder):
    sections = {path.name.split("_")[2]: json.loads(path.read_text()) for path in folder.glob("multiqc/*_mqc.json")}
    assert sorted(sections) == ["calls", "findings", "general", "lab", "qc", "records", "truth"]
    assert sum(sections["calls"]["data"]["sample2"].values()) == accepted_by_sample(folder)["sample2"]
    assert "<img" not in json.dumps(sections)


def test_a_run_that_found_nothing_says_so(tmp_path):
    sv_weave("fuse", write_sheet(tmp_path, S={"delly": vcf()}), "--outdir", tmp_path / "fused")
    sv_weave("cohort", "fused", "--out", "cohort.vcf.gz", cwd=tmp_path)
    sv_weave("report", "fused", "--cohort", "cohort.vcf.gz", "--out", "report.html", cwd=tmp_path)
    assert "No call was accepted for 1 sample" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_wrong_table_is_refused_by_name(folder):
    message = refused("report", "fused", "--estimates", "targets.tsv", "--out", "wrong.html", cwd=folder)
    assert "targets.tsv: no header row names the columns" in message
    assert not (folder / "wrong.html").exists()
