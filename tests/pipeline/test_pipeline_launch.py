"""What the pipeline checks before any real work, and its wiring for callers that cannot run in a test."""

import json
import re

import pytest
from nextflow import PROJECT, UNTYPED, nextflow, refusal, run, tasks

from svweave import __version__

SCHEMA = json.loads((PROJECT / "nextflow_schema.json").read_text())
RULES = {name: rule for group in SCHEMA["$defs"].values() for name, rule in group["properties"].items()}
CALLERS = sorted(module.stem for module in (PROJECT / "modules/callers").iterdir())


@pytest.fixture
def folder(tmp_path):
    for name in ("a.vcf", "$a.vcf", "a.bam"):
        (tmp_path / name).write_text("x")
    (tmp_path / "sheet.csv").write_text("sample,caller,vcf\nA,delly,a.vcf\n")
    return tmp_path


def test_help_lists_every_parameter_and_caller(tmp_path):
    text = run(tmp_path, "--help")
    assert set(re.findall(r"^  --(\w+)", text, re.MULTILINE)) == {name for name in RULES if "hidden" not in RULES[name]}
    assert all(caller in text for caller in CALLERS)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["--budgte", "5"], {}, "no parameter --budgte. Did you mean --budget?"),
        (["--budget", "0"], {}, "--budget is '0'. Give a whole number of 1 or more."),
        (["--realign", "flase"], UNTYPED, "--realign is 'flase'. Give true or false."),
        (["--callers", "DELLY, lumpi"], UNTYPED, "--callers names 'lumpi'"),
        (["-profile", "apptainer"], {}, "then give --registry"),
        (["-profile", "awsbatch", "--queue", "q"], {}, "needs --aws_region, --registry, -work-dir s3://BUCKET/FOLDER."),
    ],
)
def test_bad_parameters_stop_the_launch(folder, arguments, environment, message):
    output = refusal(folder, "--input", "sheet.csv", *arguments, environment=environment)
    assert message in output
    assert "Submitted" not in output


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("sample,caller,vcf\nA,delly,a.vcf\nA,lumpy,gone.vcf\n", r"sheet.csv, line 3: there is no file .*gone.vcf"),
        ("sample,caller,vcf\nA,delly,$a.vcf\n", r"line 2: Nextflow cannot use .*\$a.vcf"),
        ("sample,bam\nA,a.bam\n", "A has reads in the sheet, which need a reference"),
    ],
)
def test_a_bad_sheet_is_refused_by_place(folder, sheet, message):
    (folder / "sheet.csv").write_text(sheet)
    assert re.search(message, refusal(folder, "--input", "sheet.csv"))
    assert not (folder / "results/fused").exists()


def test_the_users_own_files_are_not_replaced(folder):
    (folder / "report.html").write_text("mine")
    output = refusal(folder, "--input", "sheet.csv", "--outdir", ".")
    assert "report.html was edited, or not written by this pipeline" in output
    assert "FUSE" not in output
    assert (folder / "report.html").read_text() == "mine"


def test_cluster_settings_and_defaults(tmp_path):
    config = json.loads(nextflow(tmp_path, "config", "-profile", "awsbatch", "-o", "json", PROJECT))
    assert config["process"]["executor"] == "awsbatch"
    assert config["aws"]["batch"]["maxSpotAttempts"] > 0
    assert config["manifest"]["version"] == __version__
    defaults = {name: rule.get("default", False if rule["type"] == "boolean" else None) for name, rule in RULES.items()}
    assert config["params"] | {"trace_report_suffix": None} == defaults
    assert "defaultBranch" not in config["manifest"]
    slurm = json.loads(nextflow(tmp_path, "config", "-profile", "slurm", "-o", "json", PROJECT))
    assert slurm["process"]["resourceLimits"].keys() == {"cpus", "memory", "time"}


@pytest.fixture(scope="module")
def stubbed(tmp_path_factory):
    """A stub run of every caller, from a sheet of sarek's, under an institution's config."""
    folder = tmp_path_factory.mktemp("stubbed")
    for name in ("a.vcf", "a.cram", "b1.bam", "b2.bam", "ref.fa", "library.gff", "skip.bed"):
        (folder / name).write_text("x")
    (folder / "nextflow.config").write_text(
        "params { config_profile_description = 'Our cluster'; max_cpus = 64 }\n"
        "process { withName: DELLY { beforeScript = { meta.id == 'A' && task.attempt == 1 ? 'exit 137' : 'true' } } }"
    )
    (folder / "csv").mkdir()
    (folder / "csv/sheet.csv").write_text(
        "patient,sex,status,sample,lane,bam,cram,crai,variantcaller,vcf\n"
        "P1,XX,0,A,,,a.cram,a.cram.crai,,\nP1,XX,0,A,,,,,lumpy,a.vcf\nP2,XY,0,B,1,b1.bam,,,,\nP2,XY,0,B,2,b2.bam,,,,\n"
    )
    run(
        folder,
        *("-stub-run", "--input", "csv/sheet.csv", "--fasta", "ref.fa", "--callers", ",".join(CALLERS), "--realign"),
        *("-profile", "tiny", "--breakseq_library", "library.gff", "--exclude_bed", "skip.bed", "--catalog", "a.vcf"),
    )
    return folder / "results"


def test_every_caller_is_wired_unless_the_sheet_has_its_file(stubbed):
    ran = tasks(stubbed)
    assert [caller for caller in CALLERS if f"{caller.upper()} (A)" not in ran] == ["lumpy"]
    assert {"GENOTYPE_CATALOG (A)", "GENOTYPE_SITES (B)", "REPORT"} <= set(ran)


def test_each_of_sareks_bam_lanes_is_aligned(stubbed):
    assert sum(name.startswith("BAM_TO_FASTQ") for name in tasks(stubbed)) == 3


def test_no_local_task_has_a_time_limit(stubbed):
    [report] = stubbed.glob("pipeline_info/execution_report*.html")
    assert set(re.findall(r'"time":"([^"]*)"', report.read_text())) == {"-"}


def test_a_task_that_is_killed_for_memory_is_retried(stubbed):
    assert tasks(stubbed, "FAILED") == ["DELLY (A)"]
