"""The pipeline from callers' files, which needs no container."""

import csv
import json
import shutil
from importlib.metadata import version

import pytest
from nextflow import UNTYPED, accepted, records, run, share_found, table, tasks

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
        *("-profile", "tiny", "--known_sites", "--min_precision", 0.9),
        *("--batch_size", 3, "--cohort_part_size", 2, "--evaluation_rounds", 1, "--skip_primers", "false"),
        environment=UNTYPED | {"LC_ALL": "C", "PYTHONUTF8": "1"},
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
    model = ("--model", trained / "results/model.json", "--min-precision", 0.9)
    sv_weave("fuse", sheet, *model, "--fasta", fasta, "--outdir", tmp_path / "fused")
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
    assert len(table(results / "cohort.tsv")) > 10


def test_nextflows_own_reports_and_the_versions_are_kept(trained):
    info = trained / "results/pipeline_info"
    assert f'pysam: "{version("pysam")}"' in (info / "sv_weave_software_mqc_versions.yml").read_text()
    assert sorted(path.name.split("_")[1] for path in info.glob("execution_*")) == ["report", "timeline", "trace"]
    assert table(info / "trace.tsv")[-1]["name"].endswith("REPORT")


def test_bcftools_reads_every_vcf_without_a_warning(trained):
    assert [complaints(vcf) for vcf in (trained / "results").rglob("*.vcf.gz")] == [""] * 5


def test_the_evaluation_scores_the_settings_that_were_used(trained):
    (command,) = (text for path in trained.glob("work/*/*/.command.sh") if " evaluate " in (text := path.read_text()))
    assert "--known-sites" in command
    assert "--min-precision '0.9'" in command


def test_a_given_model_is_used_scored_and_kept(trained, tmp_path):
    shutil.copytree(trained / "results", tmp_path / "results")
    options = ("--model", "results/model.json", "--min_precision", 0.9)
    run(tmp_path, "-profile", "tiny", "--input", trained / DATA / "sheet.csv", *options)
    assert "FIT" not in tasks(tmp_path / "results")
    assert table(tmp_path / "results/evaluation/evaluation.tsv")[0]["samples"] == "3"
    ours, theirs = (accepted(folder / "results/fused/007.vcf.gz") for folder in (tmp_path, trained))
    assert [(call.pos, call.info["PROB"]) for call in ours] == [(call.pos, call.info["PROB"]) for call in theirs]
    assert (tmp_path / "results/model.json").exists()
    assert not (tmp_path / "results/assays.tsv").exists()
