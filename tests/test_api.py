import pandas as pd
import pytest
import typer

from call_text import vcf, write_sheet
from commands import sv_weave
from svweave import api
from svweave.cli import app
from svweave.fusion.folder import read_fused
from svweave.simulate.calls import write_calls


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    write_calls(folder, samples=4, with_truth=4, contigs={"chr1": 1_500_000, "chr2": 900_000}, seed=3)
    return folder / "sheet.csv"


@pytest.fixture(scope="module")
def calls(sheet):
    return api.read(sheet)


@pytest.mark.parametrize("method", ["evidence", "fusorsv"])
def test_a_notebook_goes_from_calls_to_targets(calls, tmp_path, method):
    held_out = calls["sample"] == calls["sample"].max()
    api.save_model(api.fit(calls[~held_out], method), tmp_path / "model.json")
    events = api.fuse(calls[held_out], api.load_model(tmp_path / "model.json"))
    scores = api.evaluate(calls, events).query("type == 'DEL' and size_bin == 'all'").set_index("name")["f1"]
    assert scores["fusion"] > scores.drop("fusion").median()
    targets = api.select(events, 12, seed=1)
    assert len(targets) == targets["call"].nunique() == 12


def test_a_sheet_its_table_and_its_calls_all_fuse_as_the_command_does(sheet, calls, tmp_path):
    sv_weave("fuse", sheet, "--outdir", tmp_path)
    written = read_fused(tmp_path)
    rows = pd.read_csv(sheet).assign(vcf=lambda table: [sheet.parent / name for name in table["vcf"]])
    for source in (sheet, rows, calls):
        events = api.fuse(source)
        for column in ("sample", "id", "start", "accepted", "callers"):
            assert events[column].tolist() == written[column].to_list()


def test_one_file_keeps_its_numeric_fields(sheet):
    table = api.read_file(next(sheet.parent.glob("*/lumpy.vcf")))
    assert set(table["caller"]) == {"lumpy"}
    assert (table.query("type == 'DEL'")["INFO/SU/0"] > 0).all()


def test_valection_calls_are_selected_from_a_table():
    table = pd.DataFrame({"caller": ["a", "a", "b"], "call": ["x", "y", "x"]})
    assert sorted(api.select(table, 5, "random")["call"]) == ["x", "y"]


def test_a_table_that_lacks_a_column_is_refused(calls):
    with pytest.raises(api.InputError, match="no column 'start'"):
        api.fuse(calls.drop(columns="start"))


def test_every_command_is_a_function():
    names = set(typer.main.get_command(app).commands) - {"pipeline"}
    assert {name for name in names if not callable(getattr(api, name.replace("-", "_"), None))} == set()


def test_commands_take_text_for_paths_and_return_pandas(sheet, tmp_path):
    api.fuse(str(sheet), outdir=str(tmp_path / "fused"))
    api.cohort(str(tmp_path / "fused"), out=str(tmp_path / "cohort.vcf.gz"))
    targets = api.select(str(tmp_path / "fused"), budget=5, out=str(tmp_path / "targets.tsv"))
    events, sites = api.read_events(tmp_path / "fused"), api.read_sites(tmp_path / "cohort.vcf.gz")
    assert targets["call"].tolist() == pd.read_csv(tmp_path / "targets.tsv", sep="\t")["call"].tolist()
    assert 0 < len(sites) < events["accepted"].sum()


def test_a_translocation_is_a_bnd_as_in_the_vcf(tmp_path):
    calls = api.read(write_sheet(tmp_path, A={"manta": vcf("1 500 x N N[2:9000[ . PASS SVTYPE=BND GT 0/1")}))
    assert calls["type"].tolist() == api.fuse(calls)["type"].tolist() == ["BND"]
