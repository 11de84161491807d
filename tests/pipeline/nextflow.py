"""Run the real pipeline, and read what it wrote."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pysam

PROJECT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent
NEXTFLOW = os.environ.get("NEXTFLOW", str(TOOLS / "nextflow"))
ENVIRONMENT = {
    "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}",
    "NXF_OFFLINE": "true",
    "NXF_ANSI_LOG": "false",
    # With no plugin, nothing can be sent to AWS.
    "NXF_PLUGINS_DEFAULT": "false",
}
# Command-line values arrive as strings, as they do from Nextflow 26.04 on.
UNTYPED = {"NXF_DISABLE_PARAMS_TYPE_DETECTION": "true"}


def start(folder, *arguments, environment=None):
    return subprocess.Popen(
        [NEXTFLOW, *map(str, arguments)],
        cwd=folder,
        env=os.environ | ENVIRONMENT | (environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def nextflow(folder, *arguments, succeeds=True, environment=None):
    with start(folder, *arguments, environment=environment) as process:
        try:
            output, _ = process.communicate(timeout=900)
        finally:
            process.terminate()
    assert (process.returncode == 0) == succeeds, output
    assert "Traceback" not in output, output
    return output


def run(folder, *arguments, project=PROJECT, **options):
    return nextflow(folder, "run", project, *arguments, **options)


def refusal(folder, *arguments, **options):
    return run(folder, *arguments, succeeds=False, **options)


def copy_project(folder):
    for name in ("assets", "bin", "conf", "containers", "modules", "subworkflows"):
        shutil.copytree(PROJECT / name, folder / name)
    for name in ("main.nf", "nextflow.config", "nextflow_schema.json"):
        shutil.copy(PROJECT / name, folder)
    return folder


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def tasks(results, status="COMPLETED"):
    """Names such as `DELLY (ana)`. Of the latest launch, in which tasks that -resume did not run are CACHED."""
    rows = table(max(results.glob("pipeline_info/execution_trace_*.txt")))
    return sorted(row["name"].split(":")[-1] for row in rows if row["status"] == status and "IMAGE" not in row["name"])


def records(path):
    with pysam.VariantFile(str(path)) as file:
        return list(file)


def accepted(path):
    return [record for record in records(path) if "PASS" in record.filter]


def matches(record, truth, slack_bp=200):
    """Whether two records are one variant. A tandem duplication may be reported as an insertion."""
    kinds = {record.info["SVTYPE"], truth.info["SVTYPE"]}
    if record.chrom != truth.chrom or (len(kinds) > 1 and kinds != {"DUP", "INS"}):
        return False
    starts, ends = abs(record.pos - truth.pos) <= slack_bp, abs(record.stop - truth.stop) <= slack_bp
    return starts and ends if len(kinds) == 1 else starts or ends


def share_found(wanted, among):
    return sum(any(matches(record, other) for other in among) for record in wanted) / len(wanted)
