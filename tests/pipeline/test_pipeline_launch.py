"""What the pipeline checks before any real work, and its wiring for callers that cannot run in a test."""

import json
import re

import pytest
from nextflow import PROJECT, UNTYPED, nextflow, refusal, run, tasks

from svweave import __version__

SCHEMA = json.loads((PROJECT / "nextflow_schema.json").read_text())
RULES = {name: rule for group in SCHEMA["$defs"].values() for name, rule in group["properties"].items()}
REGISTRY = "registry.example.org/lab"


@pytest.fixture
def folder(tmp_path):
    for name in ("a.vcf", "$a.vcf", "a.bam", "ref.fa", "library.gff", "skip.bed"):
        (tmp_path / name).write_text("x")
    (tmp_path / "sheet.csv").write_text("sample,caller,vcf\nA,delly,a.vcf\n")
    return tmp_path


def test_help_lists_every_parameter_and_caller(tmp_path):
    text = run(tmp_path, "--help")
    assert set(re.findall(r"^  --(\w+)", text, re.MULTILINE)) == RULES.keys() - {"simulate"}
    assert all(module.stem in text for module in (PROJECT / "modules/callers").iterdir())
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["--budgte", "5"], {}, "no parameter --budgte. Did you mean --budget?"),
        (["--budget", "0"], {}, "--budget is '0'. Give a whole number of 1 or more."),
        (["--realign", "flase"], UNTYPED, "--realign is 'flase'. Give true or false."),
        (["--callers", "DELLY, lumpi"], UNTYPED, "--callers names 'lumpi'"),
        (["-profile", "apptainer"], {}, "then give --registry"),
        (["-profile", "awsbatch"], {}, "needs --queue, --aws_region, --registry, -work-dir s3://BUCKET/FOLDER."),
        (
            ["-profile", "awsbatch", "--queue", "q", "--aws_region", "eu-west-1", "--registry", REGISTRY],
            {},
            "awsbatch needs -work-dir s3://",
        ),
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
        ("sample,caller,vcf\nA,delly,a.vcf\n", r"A/delly/a.vcf: no #CHROM line"),
    ],
)
def test_a_bad_sheet_is_refused_by_place(folder, sheet, message):
    (folder / "sheet.csv").write_text(sheet)
    assert re.search(message, refusal(folder, "--input", "sheet.csv"))
    assert not (folder / "results/fused").exists()


def test_the_users_own_files_are_not_replaced(folder):
    (folder / "calls").mkdir()
    assert "calls is not from this pipeline" in refusal(folder, "--input", "sheet.csv", "--outdir", ".")


def test_awsbatch_settings_and_defaults(tmp_path):
    config = json.loads(nextflow(tmp_path, "config", "-profile", "awsbatch", "-o", "json", PROJECT))
    assert config["process"]["executor"] == "awsbatch"
    assert config["aws"]["batch"]["maxSpotAttempts"] > 0
    assert config["manifest"]["version"] == __version__
    defaults = {name: rule.get("default", False if rule["type"] == "boolean" else None) for name, rule in RULES.items()}
    assert config["params"] == defaults


def test_every_caller_is_wired_and_retried_when_killed_for_memory(folder):
    (folder / "nextflow.config").write_text(
        "process { withName: DELLY { beforeScript = { task.attempt == 1 ? 'exit 137' : 'true' } } }"
    )
    callers = sorted(module.stem for module in (PROJECT / "modules/callers").iterdir())
    (folder / "sheet.csv").write_text("sample,bam,caller,vcf\nA,a.bam,,\nA,,lumpy,a.vcf\n")
    run(
        folder,
        *("-stub-run", "--input", "sheet.csv", "--fasta", "ref.fa", "--callers", ",".join(callers), "--realign"),
        *("--breakseq_library", "library.gff", "--exclude_bed", "skip.bed"),
    )
    ran = tasks(folder / "results")
    assert {"BAM_TO_FASTQ (A)", "PREPARE_EXCLUSION", "REPORT"} <= set(ran)
    assert [caller for caller in callers if f"{caller.upper()} (A)" not in ran] == ["lumpy"]
    assert tasks(folder / "results", "FAILED") == ["DELLY (A)"]
