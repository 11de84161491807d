"""One results folder through a series of runs: what each replaces, and what it must leave."""

import csv
import hashlib
import time
from dataclasses import dataclass
from signal import SIGSTOP

import pytest
from nextflow import accepted, copy_project, records, run, share_found, start, table, tasks

from commands import sv_weave
from svweave.simulate.calls import CALLERS, write_calls

USERS_FILES = {"alignments/ana.bam": "my reads", "fused/notes.txt": "my notes"}
OLD_RELEASE = {
    "pipeline_info/sv-weave": "marker",
    "pipeline_info/targets.md5": hashlib.md5(b"old targets").hexdigest(),
    "targets.tsv": "old targets",
    "report.html": "old report",
    "fused/a.vcf.gz": "old a",
    "fused/gone.vcf.gz": "old gone",
}


@dataclass
class Step:
    output: str
    files: dict[str, bytes]  # All but each launch's own reports.
    tasks: list[str]
    calls: dict[str, list]


class History(dict):
    def __init__(self, folder):
        self.folder, self.results, self.project = folder, folder / "results", copy_project(folder / "project")
        self.arguments = ("-profile", "tiny", "--input", "sheet.csv", "--batch_size", 2, "--budget", 12)

    def write_sheet(self, **folders):
        rows = [
            f"{name},{caller},{folder}/{details.file}"
            for name, folder in folders.items()
            for caller, details in CALLERS.items()
        ]
        (self.folder / "sheet.csv").write_text("\n".join(["sample,caller,vcf", *rows]))

    def run(self, name, *arguments, **options):
        self.record(name, run(self.folder, *self.arguments, *arguments, project=self.project, **options))

    def start(self, folder):
        """A run that has taken the lock."""
        folder.mkdir(exist_ok=True)
        locks = set(self.results.glob("pipeline_info/running/*"))
        paths = ("--input", self.folder / "sheet.csv", "--outdir", self.results)
        process = start(folder, "run", self.project, *self.arguments[:2], *paths, *self.arguments[4:])
        while process.poll() is None and not set(self.results.glob("pipeline_info/running/*")) - locks:
            time.sleep(0.05)
        return process

    def record(self, name, output):
        paths = [path for path in self.results.rglob("*") if path.is_file() and "execution_" not in path.name]
        files = {str(path.relative_to(self.results)): path.read_bytes() for path in paths}
        vcfs = [*self.results.glob("fused/*.vcf.gz"), self.results / "cohort.vcf.gz"]
        calls = {path.name.removesuffix(".vcf.gz"): accepted(path) for path in vcfs}
        self[name] = Step(output, files, tasks(self.results), calls)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("reruns"))
    folder, results = history.folder, history.results
    write_calls(folder, samples=3, contigs={"chr1": 900_000})
    for name, text in (USERS_FILES | OLD_RELEASE).items():
        (results / name).parent.mkdir(parents=True, exist_ok=True)
        (results / name).write_text(text)
    history.write_sheet(a="sample1", b="sample2")

    with history.start(folder / "elsewhere") as other:
        other.send_signal(SIGSTOP)
        try:
            history.second_run = run(folder, *history.arguments, project=history.project, succeeds=False)
        finally:
            other.kill()
    history.run("first")
    history.run("resumed", "-resume")

    with (results / "targets.tsv").open("w", newline="") as file:
        rows = list(csv.DictReader(history["first"].files["targets.tsv"].decode().splitlines(), delimiter="\t"))
        writer = csv.DictWriter(file, rows[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(row | {"result": row["accepted"]} for row in rows)
    history.record("filled in", "")
    sv_weave("estimate", results / "targets.tsv", "--calls", results / "fused", "--out", folder / "before.tsv")
    history.write_sheet(a="sample2", b="sample1", c="sample3")
    history.run("swapped and added", "-resume")
    sv_weave("estimate", results / "targets.tsv", "--calls", results / "fused", "--out", folder / "after.tsv")

    with (history.project / "bin/svweave/core/calls.py").open("a") as source:
        source.write("open('edited', 'w')\n")
    history.write_sheet(a="sample2", b="sample1")
    history.run("code edited and sample dropped", "-resume")

    history.run("stub", "-stub-run")
    (folder / "sample1/delly.vcf").write_text("x")
    history.run("failed", succeeds=False)
    return history


def test_the_shipped_model_is_used_without_truth(history):
    called, truth = history["first"].calls["a"], records(history.folder / "sample1/truth.vcf")
    # The generated callers' errors are unlike real ones, so the shipped model is less precise here than a trained one.
    assert min(share_found(called, truth), share_found(truth, called)) > 0.5
    assert "model.json" not in history["first"].files


def test_a_second_run_is_refused_until_the_first_is_killed(history):
    assert "Another run is writing to" in history.second_run
    assert "Submitted" not in history.second_run
    assert not [name for name in history["first"].files if "running" in name]


def test_the_results_of_a_release_with_no_manifest_are_moved_aside(history):
    for step in history.values():
        assert {name: step.files[f"previous/{name}"].decode() for name in OLD_RELEASE} == OLD_RELEASE
    assert history["first"].calls.keys() == {"a", "b", "cohort"}


def test_the_users_files_stay(history):
    for step in history.values():
        assert {name: step.files[name].decode() for name in USERS_FILES} == USERS_FILES


def test_resume_runs_nothing_again(history):
    assert history["resumed"].tasks == []
    assert history["resumed"].files["cohort.vcf.gz"] == history["first"].files["cohort.vcf.gz"]


def test_resume_sees_swapped_files(history):
    before, after = history["first"].calls, history["swapped and added"].calls
    assert len(after["a"]) == len(before["b"]) != len(before["a"])


def test_resume_sees_edited_code(history):
    assert "FUSE (a)" in history["code edited and sample dropped"].tasks
    assert list(history.folder.glob("work/*/*/edited"))


def test_sites_keep_their_ids_when_a_sample_is_added(history):
    before, after = ({site.id for site in history[name].calls["cohort"]} for name in ("first", "swapped and added"))
    assert before < after


def test_a_dropped_samples_results_are_removed(history):
    step = history["code edited and sample dropped"]
    assert not [name for name in step.files if name.startswith("fused/c.")]
    assert list(step.calls["cohort"][0].samples) == ["a", "b"]


def test_lab_results_are_kept_and_stay_usable(history):
    assert (history.results / "targets.tsv").read_bytes() == history["filled in"].files["targets.tsv"]
    assert "The new list is targets.2.tsv" in history["swapped and added"].output
    assert len(table(history.results / "targets.2.tsv")) == 12
    assert table(history.folder / "after.tsv") == table(history.folder / "before.tsv")


@pytest.mark.parametrize("name", ["stub", "failed"])
def test_a_run_without_results_changes_none(history, name):
    assert history[name].files == history["code edited and sample dropped"].files


def test_a_bad_file_is_named_by_sample_and_caller(history):
    assert "b/delly/delly.vcf" in history["failed"].output
