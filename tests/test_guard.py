"""No command replaces an input, another output or a lab's results."""

import gzip
import logging
import os
from itertools import permutations

import pytest
import typer

from call_text import save, symbolic, vcf, write_sheet
from commands import sv_weave
from svweave import api
from svweave.cli import app
from svweave.core.errors import InputError
from svweave.io.guard import OUTPUT_ARGUMENTS, guard
from svweave.io.output import staged

ONE_CALL = {"delly": vcf(symbolic("DEL", 1000, 2000))}


def commands(group=None, words=()):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        else:
            yield (*words, name), command


def paths_of(command):
    return [parameter for parameter in command.params if parameter.type.name == "path"]


def arguments_for(command, paths, folder):
    """A command line with these paths, and any value for the other parameters that are required."""
    words = []
    for parameter in command.params:
        if parameter.name in paths or parameter.required:
            plain = (
                folder / parameter.name if parameter.type.name == "path" else getattr(parameter.type, "choices", "1")[0]
            )
            words += [parameter.opts[0]] * (parameter.param_type_name == "option")
            words.append(str(paths.get(parameter.name, plain)))
    return words


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(autouse=True)
def own_logging(monkeypatch):
    """The command line sets these for the whole process."""
    monkeypatch.setattr(logging.getLogger("svweave"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("svweave"), "level", logging.NOTSET)


@pytest.mark.parametrize(
    ("words", "command"), list(commands()), ids=lambda value: " ".join(value) if type(value) is tuple else ""
)
def test_no_input_can_be_an_output(tmp_path, words, command):
    names = [parameter.name for parameter in paths_of(command)]
    save(tmp_path / "file.vcf.gz", "precious")
    save(tmp_path / "folder/file", "precious")
    (tmp_path / "link.vcf.gz").symlink_to("file.vcf.gz")
    os.link(tmp_path / "file.vcf.gz", tmp_path / "hard.vcf.gz")
    before = snapshot(tmp_path)
    clashes = [("file.vcf.gz", name) for name in ("file.vcf.gz", "link.vcf.gz", "hard.vcf.gz", "file.vcf.gz.tbi")]
    for source, output in permutations(names, 2):
        for given, written in [*clashes, ("folder", "folder")] if output in OUTPUT_ARGUMENTS else []:
            line = arguments_for(command, {source: tmp_path / given, output: tmp_path / written}, tmp_path)
            with pytest.raises(InputError, match=r"would be overwritten|two outputs have this name") as refusal:
                command.main(line, standalone_mode=False)
            assert given in str(refusal.value) or written in str(refusal.value)
    assert snapshot(tmp_path) == before


def test_an_output_that_the_guard_does_not_know_cannot_be_written(tmp_path):
    with guard({"new_option": tmp_path / "x"}), pytest.raises(InputError, match="input"), staged(tmp_path / "x"):
        pass


def test_files_that_an_input_names_or_holds_are_inputs(tmp_path):
    sheet = write_sheet(tmp_path, A=ONE_CALL)
    api.fuse(sheet, outdir=tmp_path / "fused")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        api.fit(sheet, out=tmp_path / "A/delly.vcf")
    for path in (tmp_path / "fused").iterdir():
        with pytest.raises(InputError, match="would be overwritten"):
            api.select(tmp_path / "fused", 1, out=path)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.tsv", b"call\tresult\nx\t\ny\tfailed\n"),
        ("t.csv", "Round 1\r\nCall;Result\r\nx;TRUE\r\n".encode("utf-16")),
        ("t.tsv.gz", gzip.compress(b"call\tresult\nx\ttrue\n", mtime=0)),
        ("t.tsv", b'call\tresult\tnotes\nx\ttrue\t"5 bands\n'),
        ("t.xlsx", b"PK"),
    ],
)
def test_a_sheet_with_lab_results_is_never_replaced(tmp_path, name, content):
    calls, sheet = save(tmp_path / "calls.txt", "a\tx\n"), save(tmp_path / name, content)
    with pytest.raises(InputError, match=f"{name}: .*lab results"):
        api.select(calls, 1, out=sheet)
    with pytest.raises(InputError, match=f"{name}: .*lab results"):
        api.estimate(tmp_path / "other.tsv", source=calls, out=sheet)
    assert sheet.read_bytes() == content


def test_outputs_go_through_links_to_streams_and_are_compressed_by_name(tmp_path):
    calls = save(tmp_path / "calls.txt", "a\tx\n")
    for name in ("plain.tsv", "plain.tsv", "packed.tsv.gz"):  # A list without results may be drawn again.
        api.select(calls, 1, out=tmp_path / name)
    expected = (tmp_path / "plain.tsv").read_text()
    assert gzip.decompress((tmp_path / "packed.tsv.gz").read_bytes()).decode() == expected
    (tmp_path / "link.tsv").symlink_to(save(tmp_path / "elsewhere/target.tsv", "stale"))
    api.select(calls, 1, out=tmp_path / "link.tsv")
    assert (tmp_path / "link.tsv").is_symlink()
    assert (tmp_path / "elsewhere/target.tsv").read_text() == expected
    for stream in ("-", "/dev/stdout"):
        done = sv_weave("select", calls, "--budget", 1, "--out", stream, "--quiet")
        assert (done.stdout, done.stderr) == (expected, "")


def test_generated_data_replaces_nothing(tmp_path):
    reference = save(tmp_path / "reference.fa", "precious")
    with pytest.raises(InputError, match="has files"):
        api.simulate("calls", tmp_path)
    assert reference.read_text() == "precious"


def test_a_model_and_a_plain_list_are_compressed_by_name_too(tmp_path):
    api.save_model(api.load_model(), tmp_path / "model.json.gz")
    api.select(save(tmp_path / "calls.txt", "a\tx\n"), 1, out=tmp_path / "list.txt.gz", plain=True)
    assert gzip.decompress((tmp_path / "model.json.gz").read_bytes()).startswith(b"{")
    assert gzip.decompress((tmp_path / "list.txt.gz").read_bytes()) == b"x\n"
    assert api.load_model(tmp_path / "model.json.gz") == api.load_model()
