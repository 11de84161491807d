"""`evaluate`, `diagnose` and `update` through the command line, on simulated callers."""

import shutil
from functools import partial

import polars as pl
import pytest

from commands import refused, sv_weave
from svweave.callsets.samples import Inputs, load_samples
from svweave.core.errors import InputError
from svweave.core.matching import is_true
from svweave.fusion import models
from svweave.fusion.model_file import read_model, write_model
from svweave.simulate.calls import write_calls
from svweave.verify.selection import select
from svweave.verify.targets import read_targets, write_targets
from svweave.verify.updating import assays_of, run_update


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Both kinds of model, each with the folder that it fused and a target list in which every call was false."""
    folder = tmp_path_factory.mktemp("run")
    write_calls(folder, samples=4, with_truth=3, contigs={"chr1": 2_400_000, "chr2": 2_400_000})
    samples = list(load_samples(folder / "sheet.csv", Inputs(), "all"))
    for method in ("fusorsv", "evidence"):
        write_model(models.fit(samples, method), folder / f"{method}.json")
        sv_weave("fuse", "sheet.csv", "--model", f"{method}.json", "--outdir", method, cwd=folder)
        write_targets(select(folder / method, 100).with_columns(result=False), folder / f"{method}.tsv")
    return folder


def table(path):
    return pl.read_csv(path, separator="\t")


def deletions(folder):
    return table(folder / "evaluation.tsv").filter(type="DEL", size_bin="all")


@pytest.mark.parametrize(("method", "rounds"), [("fusorsv", 2), ("evidence", 1)])
def test_on_held_out_samples_the_fusion_beats_the_median_caller(run, tmp_path, method, rounds):
    done = sv_weave("evaluate", run / "sheet.csv", "--method", method, "--rounds", rounds, "--outdir", tmp_path)
    fusion, callers = deletions(tmp_path).partition_by("kind")
    assert fusion["rounds"].item() == rounds
    assert fusion["f1"].item() > callers["f1"].median()
    assert "fusion" in done.stdout
    assert table(tmp_path / "calibration.tsv").is_empty() == (method == "fusorsv")


def test_a_fused_folder_scores_as_its_model_does(run, tmp_path):
    sv_weave("evaluate", "sheet.csv", "--fused", "evidence", "--outdir", tmp_path / "folder", cwd=run)
    sv_weave("evaluate", "sheet.csv", "--model", "evidence.json", "--outdir", tmp_path / "model", cwd=run)
    assert deletions(tmp_path / "folder").equals(deletions(tmp_path / "model"))
    assert deletions(tmp_path / "folder")["samples"].to_list() == [3] * 6


def test_a_folder_that_fuse_left_in_part_is_not_scored(run, tmp_path):
    shutil.copytree(run / "evidence", tmp_path / "fused")
    (tmp_path / "fused" / "UNFINISHED").touch()
    assert "was stopped" in refused("evaluate", run / "sheet.csv", "--fused", tmp_path / "fused", "--outdir", tmp_path)


def test_diagnose_finds_the_training_data_similar(run, tmp_path):
    both = ("--model", "fusorsv.json", "--model", "evidence.json")
    done = sv_weave("diagnose", "sheet.csv", *both, "--max-samples", 3, "--outdir", tmp_path, cwd=run)
    assert table(tmp_path / "diagnosis.tsv").select("verdict", "samples").rows() == [("similar", 3)] * 2
    assert len(table(tmp_path / "diagnosis_samples.tsv")) == 6
    assert "fusorsv.json: similar." in done.stdout


def test_lab_results_lower_an_evidence_model_once(run, tmp_path):
    results = ("--results", "evidence.tsv", "--calls", "evidence")
    sv_weave("update", "evidence.json", *results, "--out", tmp_path / "new.json", cwd=run)
    old, new = (read_model(path).types["DEL"].calibration for path in (run / "evidence.json", tmp_path / "new.json"))
    assert new.probability(0) < old.probability(0) / 2
    assert "another model" in refused("update", tmp_path / "new.json", *results, "--out", tmp_path / "x", cwd=run)


@pytest.mark.parametrize(
    ("source", "samples", "gains_false_bases"),
    [
        (("--results", "fusorsv.tsv", "--calls", "fusorsv", "--sheet", "sheet.csv"), 3, True),
        (("--sheet", "sheet.csv", "--weight", 0.5), 5, False),
        (("--mix", "fusorsv.json", "--weight", 2), 9, True),
    ],
)
def test_a_fusorsv_model_is_updated_into_a_new_file(run, tmp_path, source, samples, gains_false_bases):
    sv_weave("update", "fusorsv.json", *source, "--out", tmp_path / "new.json", cwd=run)
    old, new = read_model(run / "fusorsv.json"), read_model(tmp_path / "new.json")
    before, after = (sum(sum(part.false_bases) for part in model.partitions) for model in (old, new))
    assert (new.profile.samples, after > before) == (samples, gains_false_bases)


@pytest.mark.parametrize(("method", "other"), [("evidence", "fusorsv"), ("fusorsv", "evidence")])
def test_a_list_alone_updates_a_model_as_its_folder_does(run, tmp_path, method, other):
    sheet = run / "sheet.csv" if method == "fusorsv" else None
    update = partial(run_update, tmp_path / "new.json", run / f"{method}.json", [run / f"{method}.tsv"], sheet=sheet)
    assert update() == update(calls=run / method) != read_model(run / f"{method}.json")
    if method == "evidence":
        assert update(calls=run / other) == update()


def test_a_list_alone_with_a_spoilt_probability_is_refused(run, tmp_path):
    table(run / "evidence.tsv").with_columns(probability=pl.lit("#VALUE!")).write_csv(tmp_path / "lab.csv")
    with pytest.raises(InputError, match=r"line 2: cannot read .* Add --calls"):
        assays_of(None, read_targets(tmp_path / "lab.csv"))


def test_results_are_matched_by_position_to_calls_that_another_model_fused(run):
    targets = read_targets(run / "fusorsv.tsv").filter(type="DEL")
    assays = assays_of(run / "evidence", targets)
    assert len(assays) > 0.8 * len(targets)
    assert is_true(assays, targets).all()
    assert not assays["probability"].has_nulls()


def test_targets_from_another_run_are_refused(run, tmp_path):
    table(run / "fusorsv.tsv").with_columns(pl.col("start", "end") + 9_000_000).write_csv(tmp_path / "moved.csv")
    arguments = ("--results", tmp_path / "moved.csv", "--calls", "fusorsv", "--sheet", "sheet.csv")
    assert "is not among the calls" in refused("update", "fusorsv.json", *arguments, "--out", tmp_path / "x", cwd=run)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("update fusorsv.json --sheet sheet.csv --out fusorsv.json", "would be overwritten"),
        ("update fusorsv.json --out x", "Say what to learn from"),
        ("update fusorsv.json --calls fusorsv --out x", "Add --results"),
        ("update fusorsv.json --results fusorsv.tsv --calls fusorsv --out x", "Add --sheet"),
        ("update fusorsv.json --mix evidence.json --out x", "evidence.json: an evidence model"),
        ("update fusorsv.json --mix fusorsv.json --weight nan --out x", "above 0"),
        ("evaluate sheet.csv --model fusorsv.json --rounds 3 --outdir x", "--rounds would do nothing"),
        ("evaluate sheet.csv --fused sample1 --outdir x", "sample1.vcf.gz: not there"),
    ],
)
def test_a_mistaken_command_says_why_and_writes_nothing(run, command, cause):
    assert cause in refused(*command.split(), cwd=run)
    assert not (run / "x").exists()
