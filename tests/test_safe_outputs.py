"""Outputs appear whole or not at all, and input past a limit is refused."""

import gzip
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

from call_text import insertion, load_callers, load_text, save, symbolic, vcf, write_sheet
from commands import refused, sv_weave
from svweave.callsets.records import MAX_ALLELES
from svweave.core.calls import MAX_CALLERS
from svweave.core.errors import InputError
from svweave.fusion import models
from svweave.fusion.folder import read_fused
from svweave.fusion.model_file import read_model, write_model
from svweave.fusion.run import run_fuse
from svweave.io import compressed
from svweave.io.sheet import read_sheet

ONE_CALL = {"delly": vcf(symbolic("DEL", 1000, 2000))}
MANY_CALLS = {"delly": vcf(*(symbolic("DEL", pos, pos + 50 + pos % 997) for pos in range(1, 90_000_000, 45_007)))}
COMMAND = [sys.executable, "-m", "svweave"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.fixture(scope="module")
def earlier_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    sv_weave("fuse", write_sheet(folder, A=ONE_CALL, old=ONE_CALL), "--outdir", folder / "out")
    return contents(folder / "out")


@pytest.fixture
def out(tmp_path, earlier_files):
    """An output folder that holds an earlier run."""
    for name, content in earlier_files.items():
        save(tmp_path / "out" / name, content)
    return tmp_path / "out"


def test_a_second_run_is_refused_and_a_kill_leaves_the_earlier_run_as_it_was(tmp_path, out, earlier_files):
    sheet = write_sheet(tmp_path, A=MANY_CALLS, B=ONE_CALL)
    pipe = tmp_path / "B/delly.vcf"
    pipe.unlink()
    os.mkfifo(pipe)  # Nothing writes to it, so the run waits with A written and unpublished.
    command = [*COMMAND, "fuse", sheet, "--outdir", out, "--threads", "1"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(out.glob(".partial-*/A.summary.json")):
            time.sleep(0.02)
        assert "another `sv-weave fuse`" in refused(
            "fuse", write_sheet(tmp_path / "second", C=ONE_CALL), "--outdir", out
        )
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert contents(out) == earlier_files
    run_fuse(write_sheet(tmp_path, A=ONE_CALL), out)  # The killed run holds no lock.


@pytest.mark.parametrize("command", ["fuse", "normalize"])
@pytest.mark.parametrize("room_bytes", [0, 12_000])
def test_a_full_disk_is_one_message_and_no_output(tmp_path, out, earlier_files, command, room_bytes):
    sheet = write_sheet(tmp_path, A=MANY_CALLS)
    arguments = [sheet, "--outdir", out] if command == "fuse" else [tmp_path / "A/delly.vcf", "--out", out / "A.vcf.gz"]
    done = subprocess.run(
        [*COMMAND, command, *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Error: A.vcf.gz: cannot be written")
    assert done.stderr.count("\n") == 1
    assert contents(out) == earlier_files
    assert not list(out.glob(".*"))


def test_one_workers_failure_fails_the_command(tmp_path, out, earlier_files):
    sheet = write_sheet(tmp_path, A=MANY_CALLS, B={"delly": ONE_CALL["delly"][:-20]}, C=ONE_CALL)
    assert "B/delly.vcf, line 3" in refused("fuse", sheet, "--outdir", out, "--threads", 2)
    assert contents(out) == earlier_files


@pytest.mark.parametrize("moves", range(5))
def test_a_stop_among_the_last_moves_mixes_nothing_and_is_noticed(tmp_path, out, earlier_files, monkeypatch, moves):
    sheet, move, left = write_sheet(tmp_path, A=MANY_CALLS), shutil.move, iter(range(moves))

    def move_until_stopped(path, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return move(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "move", move_until_stopped)
        run_fuse(sheet, out)
    assert len({path.read_bytes() == earlier_files[path.name] for path in out.glob("A.*")}) == 1
    with pytest.raises(InputError, match="was stopped"):
        read_fused(out)
    with pytest.raises(InputError, match="same sheet"):
        run_fuse(write_sheet(tmp_path / "other", B=ONE_CALL), out)
    run_fuse(sheet, out)
    assert len(read_fused(out)) > 1000


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-50], "damaged"),
        (lambda text: text.replace("0.1", "0.2", 1), "checksum"),
        (lambda text: json.dumps(json.loads(text) | {"version": 99}), "from a newer sv-weave"),
        (lambda _: "cos\nsystem\n(S'true'\ntR.", "not an sv-weave model"),
    ],
)
def test_a_damaged_or_newer_model_is_refused_by_name(tmp_path, damage, message):
    write_model(read_model(None), path := tmp_path / "model.json")
    with pytest.raises(InputError, match=f"model.json: .*{message}"):
        read_model(save(path, damage(path.read_text())))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"A" * 1001 + b"\n", "a line is over"), (b"\n" * 501, "500 lines"), ((b"A" * 99 + b"\n") * 101, "GiB of text")],
)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, content, message):
    for name, limit in {"MAX_LINE_BYTES": 1000, "MAX_LINES": 500, "MAX_FILE_BYTES": 10_000}.items():
        monkeypatch.setattr(compressed, name, limit)
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, gzip.compress(content))


def test_too_many_alleles_or_callers_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 3: over the limit .* ALT alleles"):
        load_text(tmp_path, vcf(f"1 5 . N {','.join(['<DEL>'] * (MAX_ALLELES + 1))} . . END=90 GT 0/1"))
    with pytest.raises(InputError, match=f"limit of {MAX_CALLERS} callers"):
        read_sheet(write_sheet(tmp_path, S={f"c{number}": "" for number in range(MAX_CALLERS + 1)}))


def test_the_most_callers_allowed_all_count(tmp_path):
    texts = {f"c{number:02}": ONE_CALL["delly"] for number in range(MAX_CALLERS)}
    events = models.fuse(load_callers(tmp_path, fields={}, **texts).sample, read_model(None)).events
    assert events["callers"].to_list() == [list(texts)]


def test_a_pile_of_100_000_calls_is_fused(tmp_path):
    """All pairs would need hundreds of gigabytes."""
    places = [(100_000 + number % 200, number // 200) for number in range(12_500)]
    pile = [symbolic(kind, pos, 150_000 + step) for kind in ("DEL", "DUP", "INV") for pos, step in places]
    text = vcf(*pile, *(insertion(pos, 300 + step) for pos, step in places))
    loaded = load_callers(tmp_path, fields={}, a=text, b=text)
    fusion = models.fuse(loaded.sample, read_model(None))
    assert sum(count["kept"] for count in loaded.counts.values()) == 100_000
    assert fusion.members["call"].n_unique() == len(loaded.sample.calls)
    assert set(fusion.events["type"]) == {"DEL", "DUP", "INV", "INS"}
