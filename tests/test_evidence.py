"""The evidence model, on generated callers whose truth is known."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pysam
import pytest

from call_text import insertion, load_callers, symbolic, vcf
from commands import refused, sv_weave
from svweave.callsets.samples import Inputs, load_samples
from svweave.core.errors import InputError
from svweave.evaluation import accuracy as evaluation
from svweave.fusion import models
from svweave.fusion.folder import read_fused
from svweave.fusion.model_file import read_model, write_model
from svweave.simulate.calls import write_calls


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    write_calls(folder, samples=7, with_truth=7, contigs={"chr1": 3_000_000, "chr2": 2_000_000}, seed=5)
    return folder


@pytest.fixture(scope="module")
def samples(folder):
    return list(load_samples(folder / "sheet.csv", Inputs(), "all"))


@pytest.fixture(scope="module")
def model(samples):
    return models.fit(samples[:5])


@pytest.fixture(scope="module")
def with_sites(samples):
    return models.fit(samples[:5], known_sites=True)


def tallies(samples, model):
    return [evaluation.tally(sample, models.fuse(sample, model).events) for sample in samples]


def totals(samples, model, kind="DEL"):
    return evaluation.scores(tallies(samples, model)).filter(type=kind, size_bin="all")


def fusion_score(samples, model, measure):
    return totals(samples, model).filter(kind="fusion")[measure].item()


def test_fusion_beats_every_caller_on_new_samples(samples, model):
    scores = totals(samples[5:], model)
    assert scores.filter(kind="fusion")["f1"].item() > scores.filter(kind="caller")["f1"].max()


def test_probabilities_are_calibrated_on_new_samples(samples, model):
    bins = evaluation.calibration(tallies(samples[5:], model)).filter(type="all")
    assert np.average((bins["mean_probability"] - bins["share_true"]).abs(), weights=bins["calls"]) < 0.05


def test_the_same_seed_gives_the_same_model_on_any_number_of_threads(samples, model):
    assert models.fit(samples[:5], workers=3) == model


def test_the_threshold_moves_to_a_precision_or_a_recall(samples, model):
    strict, loose = (models.with_thresholds(model, *asked) for asked in ((0.995, None), (None, 1.0)))
    assert fusion_score(samples[5:], strict, "precision") >= fusion_score(samples[5:], model, "precision")
    assert fusion_score(samples[5:], strict, "calls") < fusion_score(samples[5:], model, "calls")
    assert fusion_score(samples[5:], loose, "recall") >= fusion_score(samples[5:], model, "recall")
    assert fusion_score(samples[5:], loose, "calls") > fusion_score(samples[5:], model, "calls")


def test_a_model_keeps_only_fields_that_are_no_position(tmp_path):
    def sample(seed):
        random = np.random.default_rng(seed)
        starts, real = np.arange(1, 301) * 10_000, np.arange(300) < 150
        depths = np.where(real, 20, 10) + random.normal(0, 4, 300)
        calls = [
            symbolic("DEL", start, start + 500, info=f"WHERE={start + 3};MYDEPTH={depth:.1f}")
            for start, depth in zip(starts, depths, strict=True)
        ]
        return load_callers(tmp_path, vcf(*calls[:150]), fields="all", mine=vcf(*calls)).sample

    assert models.fit([sample(1)]).caller_models[0].fields == ["INFO/MYDEPTH/0"]


def test_a_caller_that_did_not_run_counts_less_against_a_call_than_one_that_saw_nothing(tmp_path):
    def probability(**others):
        sample = load_callers(tmp_path, fields="all", lumpy=vcf(symbolic("DEL", 5000, 5400)), **others).sample
        return models.fuse(sample, read_model(None)).events["probability"].item()

    assert probability() > probability(manta=vcf(), gridss=vcf())


def test_calls_outside_the_confident_regions_teach_nothing(samples):
    regions = pl.DataFrame({"chrom": ["chr1", "chr2"], "start": [0, 0], "end": [1_000_000, 1_000_000]})
    partial = [replace(item, truth=item.truth.filter(pl.col("end") < 1_000_000)) for item in samples[:5]]
    told, untold = models.fit(replace(item, confident=regions) for item in partial), models.fit(partial)
    means = [models.fuse(samples[5], model).events.filter("accepted")["probability"].mean() for model in (told, untold)]
    assert means[0] > 0.85 > means[1]


def test_truth_that_holds_duplications_as_insertions_teaches_that(tmp_path):
    starts = range(10_000, 400_000, 10_000)
    truth = vcf(*(insertion(start, 80) for start in starts))
    calls = vcf(*(symbolic("DUP", start, start + 74) for start in starts))
    sample = load_callers(tmp_path, truth, fields="all", a=calls, b=calls).sample
    events = models.fuse(sample, models.fit([sample])).events
    assert events.select("type", "size", "accepted").unique().rows() == [("INS", 74, True)]


def test_known_sites_raise_calls_and_never_lower_one(samples, model, with_sites):
    before, after = (models.fuse(samples[5], item).events for item in (model, with_sites))
    change = (after["probability"] - before["probability"]).drop_nulls()
    assert change.min() >= 0
    assert change.max() > 0.1
    assert (after["accepted"] | ~before["accepted"]).all()


def test_known_sites_sharpen_imprecise_breakpoints(samples, with_sites, tmp_path):
    site = samples[0].truth.filter(pl.col("size") > 2000, type="DEL").row(0, named=True)
    call = symbolic("DEL", site["start"] - 60, site["end"] + 70, site["chrom"], info="IMPRECISE")
    events = models.fuse(load_callers(tmp_path, fields="all", delly=vcf(call)).sample, with_sites).events
    assert events.select("start", "end").row(0) == (site["start"], site["end"])


def test_known_sites_refuse_another_build(samples, with_sites):
    with pytest.raises(InputError, match="another genome build"):
        models.fuse(replace(samples[5], contigs={"chr1": 3_100_000, "chr2": 2_000_000}), with_sites)


def test_the_shipped_model_is_small_and_holds_no_sites(tmp_path):
    shipped = read_model(None)
    write_model(shipped, tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 5_000_000
    assert shipped.known_sites is None


def test_the_shipped_model_serves_callers_it_never_saw(samples):
    def disguised(sample):
        calls = sample.calls.with_columns(caller="new-" + pl.col("caller"))
        fields = {f"new-{name}": table for name, table in sample.fields.items()}
        return replace(sample, callers=tuple(fields), calls=calls, fields=fields)

    scores = totals([disguised(sample) for sample in samples[5:]], read_model(None))
    assert scores.filter(kind="fusion")["f1"].item() > scores.filter(kind="caller")["f1"].median()


def test_a_known_name_without_its_fields_is_scored_like_an_unknown_caller(tmp_path):
    model, probabilities = read_model(None), []
    text = vcf(*(symbolic("DEL", 9000 * reads, 9000 * reads + 700, info=f"SUPPORT={reads}") for reads in (1, 30)))
    for caller in ("manta", "unknown"):
        sample = load_callers(tmp_path, fields=models.fields_to_fuse(model, [caller]), **{caller: text}).sample
        probabilities.append(models.fuse(sample, model).events["probability"].to_list())
    assert probabilities[0] == probabilities[1]
    assert probabilities[0][0] < probabilities[0][1]


def test_the_command_writes_probability_as_phred_quality(folder, tmp_path):
    sv_weave("fit", folder / "sheet.csv", "--out", tmp_path / "model.json")
    sv_weave("fuse", folder / "sheet.csv", "--model", tmp_path / "model.json", "--outdir", tmp_path / "fused")
    with pysam.VariantFile(next((tmp_path / "fused").glob("*.vcf.gz"))) as file:
        scored = [(record.qual, record.info["PROB"]) for record in file if "PROB" in record.info]
    assert [1 - 10 ** (-qual / 10) for qual, _ in scored] == pytest.approx([chance for _, chance in scored], abs=2e-3)
    assert set(read_fused(tmp_path / "fused")["accepted"]) == {True, False}


def test_a_model_file_reads_back_whole(with_sites, tmp_path):
    path = tmp_path / "model.json"
    write_model(with_sites, path)
    assert read_model(path) == with_sites


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data.replace(b'"seed":0', b'"seed":1'), "checksum"),
        (lambda data: json.dumps({"format": "sv-weave model", "version": 99}).encode(), "newer sv-weave"),
        (lambda data: data.replace(b'"version":3', b'"version":2'), "shape of format 2"),
        (lambda data: b"\x80\x04cos\nsystem\n(S'echo'\ntR.", "not an sv-weave model"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(folder, model, tmp_path, damage, message):
    path = tmp_path / "mine.json"
    write_model(model, path)
    path.write_bytes(damage(path.read_bytes()))
    error = refused("fuse", folder / "sheet.csv", "--model", path, "--outdir", tmp_path / "fused")
    assert message in error
    assert "mine.json" in error
    assert not (tmp_path / "fused").exists()
