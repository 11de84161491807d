"""The pipeline from callers' files, which needs no container."""

import csv
import json

import pysam
import pytest
from nextflow import UNTYPED, accepted, copy_project, records, refusal, run, share_found, table, tasks

from commands import sv_weave
from svweave.simulate.calls import CALLERS, write_calls
from vcf_checks import complaints

# By the simulation's name. The last has no truth.
NAMES = {"sample1": "007", "sample2": 'it\'s "B"', "sample3": "=C:1", "sample4": "$(touch owned) `é`"}
DATA = "the lab's (data)"


def write_sheet(path, names, truth=()):
    """As a spreadsheet saves it, in no particular order. Every sample's files have the same names."""
    files = {caller: details.file for caller, details in CALLERS.items()}
    rows = [
        (name, caller.upper(), f"{folder}/{file}")
        for folder, name in names.items()
        for caller, file in (files | ({"truth": "truth.vcf"} if folder in truth else {})).items()
    ]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Our cohort"], ["Sample", " Caller", "VCF"], [], *rows[::-1]])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write_calls(folder / DATA, samples=4, contigs={"chr1": 1_500_000, "chr2": 900_000})
    write_sheet(folder / DATA / "sheet.csv", NAMES, truth=list(NAMES)[:3])
    before = sorted((folder / DATA).rglob("*"))
    run(
        folder,
        *("--input", f"{DATA}/sheet.csv", "--fasta", f"{DATA}/reference.fa", "--budget", 20),
        *("--batch_size", 3, "--cohort_part_size", 2, "--evaluation_rounds", 1, "--skip_primers", "false"),
        environment=UNTYPED,
    )
    assert sorted((folder / DATA).rglob("*")) == before
    return folder


def test_a_sample_without_truth_is_fused_accurately(trained):
    calls = accepted(trained / f"results/fused/{NAMES['sample4']}.vcf.gz")
    truth = records(trained / DATA / "sample4/truth.vcf")
    assert share_found(calls, truth) > 0.8
    assert share_found(truth, calls) > 0.75


def test_no_label_is_swapped_and_names_stay_text(trained):
    cohort = records(trained / "results/cohort.vcf.gz")
    assert list(cohort[0].samples) == sorted(NAMES.values())
    for folder, name in NAMES.items():
        carried = [record for record in cohort if 1 in record.samples[name]["GT"]]
        shares = {other: share_found(carried, records(trained / DATA / other / "truth.vcf")) for other in NAMES}
        assert max(shares, key=shares.get) == folder
    assert not list(trained.rglob("owned"))


def test_batches_and_parts_give_the_cohort_of_one_command(trained, tmp_path):
    ran = [name.split()[0] for name in tasks(trained / "results")]
    assert (ran.count("FUSE"), ran.count("COHORT_PART")) == (2, 2)
    fasta, sheet = trained / DATA / "reference.fa", trained / DATA / "sheet.csv"
    sv_weave("fuse", sheet, "--model", trained / "results/model.json", "--fasta", fasta, "--outdir", tmp_path / "fused")
    sv_weave("cohort", tmp_path / "fused", "--fasta", fasta, "--out", tmp_path / "cohort.vcf.gz")
    ours, direct = (list(map(str, records(folder / "cohort.vcf.gz"))) for folder in (trained / "results", tmp_path))
    assert ours == direct


def test_the_lab_gets_targets_and_primers(trained):
    targets = {row["call"] for row in table(trained / "results/targets.tsv")}
    assert len(targets) == 20
    assert {row["call"] for row in table(trained / "results/assays.tsv")} == targets


def test_the_run_is_evaluated_diagnosed_and_reported(trained):
    results = trained / "results"
    assert {row["name"] for row in table(results / "evaluation/evaluation.tsv")} == {*CALLERS, "fusion"}
    assert table(results / "diagnosis/diagnosis.tsv")[0]["samples"] == "4"
    assert json.loads((results / "pipeline_info/run.json").read_text())["parameters"]["budget"] == 20
    assert "breakdancer" in (results / "report.html").read_text()
    assert list((results / "multiqc").glob("*_mqc.json"))


def test_bcftools_reads_every_vcf_without_a_warning(trained):
    assert [complaints(vcf) for vcf in (trained / "results").rglob("*.vcf.gz")] == [""] * 5


def test_a_given_model_is_used_and_scored(trained, tmp_path):
    model = trained / "results/model.json"
    run(tmp_path, "--input", trained / DATA / "sheet.csv", "--model", model)
    assert "FIT" not in tasks(tmp_path / "results")
    assert table(tmp_path / "results/evaluation/evaluation.tsv")[0]["samples"] == "3"
    ours, theirs = (accepted(folder / "results/fused/007.vcf.gz") for folder in (tmp_path, trained))
    assert [(call.pos, call.info["PROB"]) for call in ours] == [(call.pos, call.info["PROB"]) for call in theirs]


def test_a_rerun_never_replaces_its_own_input(trained):
    message = refusal(trained, "--input", f"{DATA}/sheet.csv", "--model", "results/model.json", "-with-trace", "trace")
    assert "model.json is an input" in message
    assert (trained / "results/model.json").exists()


def test_reruns_with_the_shipped_model(tmp_path):
    project, results, sheet = copy_project(tmp_path / "project"), tmp_path / "results", tmp_path / "sheet.csv"
    write_calls(tmp_path, samples=2, contigs={"chr1": 900_000})

    def rerun():
        run(tmp_path, "--input", sheet, "-resume", project=project)
        return {path.name: list(map(str, records(path))) for path in (results / "fused").glob("*.vcf.gz")}

    write_sheet(sheet, {"sample1": "a", "sample2": "b"})
    first = rerun()
    assert not (results / "model.json").exists()
    # The generated callers err unlike real ones, so the shipped model is less precise here than a fitted one.
    called, truth = accepted(results / "fused/a.vcf.gz"), records(tmp_path / "sample1/truth.vcf")
    assert min(share_found(called, truth), share_found(truth, called)) > 0.5
    everything = tasks(results)

    assert rerun() == first
    assert tasks(results) == []

    with (project / "bin/svweave/core/calls.py").open("a") as source:
        source.write("open('edited', 'w')\n")
    assert rerun() == first
    assert list(tmp_path.glob("work/*/*/edited"))
    assert tasks(results) == everything

    write_sheet(sheet, {"sample1": "b", "sample2": "a"})
    assert len(rerun()["a.vcf.gz"]) == len(first["b.vcf.gz"]) != len(first["a.vcf.gz"])

    write_sheet(sheet, {"sample1": "a"})
    assert rerun().keys() == {"a.vcf.gz"}
    assert list(pysam.VariantFile(str(results / "cohort.vcf.gz")).header.samples) == ["a"]

    with (results / "targets.tsv").open("a") as targets:
        targets.write("The lab's notes\n")
    assert "targets.tsv has been edited" in refusal(tmp_path, "--input", sheet, project=project)
