"""Target lists, fused folders and estimates as released versions wrote them. They are never remade."""

import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from svweave import api
from svweave.core.errors import InputError
from svweave.simulate.calls import write_calls
from svweave.verify.run import run_estimate
from svweave.verify.updating import run_update

STORED = Path(__file__).with_name("stored")
MODELS = {"a362364": STORED / "evidence-1.json.gz", "8b1899d": STORED / "evidence-2.json.gz"}
CONTIG_BP = {"a362364": 900_000, "8b1899d": 1_500_000}


@pytest.fixture(params=MODELS)
def release(request, tmp_path):
    with tarfile.open(STORED / f"targets-{request.param}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return request.param


def assert_as_stored(folder, rounds):
    run_estimate([folder / f"{name}.tsv" for name in rounds.split("+")], folder / "fused", folder / "now.tsv")
    now, then = (pl.read_csv(folder / name, separator="\t") for name in ("now.tsv", f"{rounds}.estimates.tsv"))
    assert_frame_equal(now, then, abs_tol=2e-6)


@pytest.mark.parametrize("rounds", ["first+second", "short", "bare"])
def test_a_stored_list_gives_the_estimates_that_it_always_gave(release, tmp_path, rounds):
    assert_as_stored(tmp_path, rounds)


def test_it_still_does_after_samples_were_added(release, tmp_path):
    """`short` has targets in only two of its four samples, so the others must be told from the new ones."""
    updating = MODELS[release], [tmp_path / "first.tsv"], tmp_path / "fused"
    before = run_update(tmp_path / "new.json", *updating)
    write_calls(tmp_path, samples=2, with_truth=0, contigs={"chr1": CONTIG_BP[release]}, seed=4)
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(sheet.read_text().replace("sample1,", "added,").replace("sample2,", "sample25,"))
    api.fuse(sheet, model=MODELS[release], outdir=tmp_path / "fused")
    assert len(list(tmp_path.glob("fused/*.vcf.gz"))) == 6
    assert_as_stored(tmp_path, "first+second")
    assert_as_stored(tmp_path, "short")
    assert run_update(tmp_path / "new.json", *updating) == before


def test_it_still_does_after_the_samples_were_fused_again_while_the_earlier_calls_are_kept(release, tmp_path):
    updating = MODELS[release], [tmp_path / "first.tsv"], tmp_path / "fused"
    before = run_update(tmp_path / "new.json", *updating)
    write_calls(tmp_path, samples=4, with_truth=0, contigs={"chr1": 300_000}, seed=5)
    api.fuse(tmp_path / "sheet.csv", outdir=tmp_path / "fused")
    assert_as_stored(tmp_path, "first+second")
    assert run_update(tmp_path / "new.json", *updating) == before
    (tmp_path / "previous").mkdir()
    (tmp_path / "fused/superseded/1").rename(tmp_path / "previous/fused")
    assert_as_stored(tmp_path, "short")
    shutil.rmtree(tmp_path / "previous")
    with pytest.raises(InputError, match="but the input gives"):
        assert_as_stored(tmp_path, "short")
