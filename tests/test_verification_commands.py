import csv
import gzip

import polars as pl
import pytest

from commands import refused, sv_weave
from svweave.core.errors import InputError
from svweave.fusion.folder import read_fused
from svweave.simulate.calls import write_calls
from svweave.verify.estimation import estimate
from svweave.verify.run import run_estimate, run_select
from svweave.verify.targets import read_targets
from svweave.verify.valection_text import read_caller_calls
from verification_data import text_rows

AWKWARD = ["chr1\t100\tA\tT", '=HYPERLINK("x")', "-5", "'quoted, too", "é;1", "00123", "1:100", "1e5"]
# As release 0.1.0 wrote it, filled in. Every later release must read it.
STORED_LIST = """\
call	result	target	callers	selection_probability	strategy	seed	round	limits	population	format
w	true	T1	b	0.815075	stratified	0	1	{}	4 calls a2387aa0	sv-weave targets 1
x	false	T2	a	0.592463	stratified	0	1	{}	4 calls a2387aa0	sv-weave targets 1
z	failed	T4	a,b	1.0	stratified	0	1	{}	4 calls a2387aa0	sv-weave targets 1
"""


def read_sheet(path):
    with path.open(newline="", encoding="utf-8") as handle:
        return list(csv.DictReader(handle, delimiter="\t"))


def save_sheet(rows, path, delimiter="\t", encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as handle:
        writer = csv.DictWriter(handle, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def text(tmp_path):
    calls = [*AWKWARD, *(f"snv{number}" for number in range(40))]
    lines = [f"{caller}\t{call}\n" for caller, own in (("a", calls[:30]), ("@b", calls[20:])) for call in own]
    (tmp_path / "calls.txt").write_text("".join(lines), encoding="utf-8")
    return tmp_path / "calls.txt"


def test_plain_output_is_the_calls_as_given(text, tmp_path):
    done = sv_weave("select", text, "--budget", 99, "--strategy", "directed", "--plain", "--out", tmp_path / "out.txt")
    assert (
        set((tmp_path / "out.txt").read_text("utf-8").splitlines())
        == set(read_caller_calls(text)["call"])
        > set(AWKWARD)
    )
    assert "48 targets, all there are" in done.stderr


def test_a_sheet_survives_a_spreadsheet(text, tmp_path):
    run_select(text, 48, tmp_path / "targets.tsv")
    rows = read_sheet(tmp_path / "targets.tsv")
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "-", "@"))]
    rewritten = {"00123": "123", "1:100": "02:40:00", "1e5": "1.00E+05"}
    saved = [
        {"Plate": "p1"}
        | {name.upper(): cell for name, cell in row.items()}
        | {"CALL": rewritten.get(row["call"], row["call"]), "SELECTION_PROBABILITY": "1,0"}
        | {"RESULT": " Yes" if row["callers"] == "a" else "NO"}
        for row in reversed(rows)
    ]
    sheet = save_sheet(saved, tmp_path / "lab.csv", ";", "utf-8-sig")
    sv_weave("estimate", sheet, "--calls", text, "--out", tmp_path / "estimates.tsv")
    found = {
        row["caller"]: (float(row["precision"]), float(row["recall"])) for row in read_sheet(tmp_path / "estimates.tsv")
    }
    assert found == {"'@b": (0, 0), "a": (pytest.approx(20 / 30, abs=1e-6), 1)}


def test_a_call_that_ends_in_a_control_character_comes_back(tmp_path):
    (tmp_path / "calls.txt").write_text("a\tx\x1e\n")
    run_select(tmp_path / "calls.txt", 1, tmp_path / "targets.tsv")
    assert read_targets(tmp_path / "targets.tsv")["call"].to_list() == ["x\x1e"]


def test_known_calls_may_be_in_quotes(tmp_path):
    (tmp_path / "calls.txt").write_text('"a"\t"x"\n"a"\t"y"\n"a"\t"z"\n')
    (tmp_path / "known.txt").write_text('"x"\nz\n')
    run_select(tmp_path / "calls.txt", 3, tmp_path / "targets.tsv", known=tmp_path / "known.txt")
    assert read_targets(tmp_path / "targets.tsv")["call"].to_list() == ["y"]


def test_a_list_stored_by_the_first_release(tmp_path):
    (tmp_path / "old.tsv").write_text(STORED_LIST)
    estimates = estimate(text_rows(a=["x", "y", "z"], b=["z", "w"]), read_targets(tmp_path / "old.tsv"))
    assert estimates.notes[0].startswith("2 of 3 targets have a result, and 1 are true")
    assert len(estimates.notes) == 1  # Its design was read, not guessed.


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("result", "maybe", "line 3: result is 'maybe'. Write true, false or failed"),
        ("result", "F", "line 3: result is 'F'"),
        ("format", "sv-weave targets 3", "line 3: format is 'sv-weave targets 3'"),
        ("selection_probability", "0.00", "line 3: selection_probability is '0.00'"),
        ("selection_probability", "", "line 3: this target lacks some of"),
        ("strategy", "stratified.", "line 3: strategy is 'stratified.'"),
        ("seed", "1", "line 3: no other target of this round has the seed '1'"),
        ("limits", "{", "limits cell '{' is damaged"),
        ("call", "other", "line 3: the call 'other' is not among the calls"),
    ],
)
def test_a_damaged_sheet_is_refused_by_line(text, tmp_path, column, cell, message):
    run_select(text, 10, tmp_path / "targets.tsv")
    rows = [row | {"result": "true"} for row in read_sheet(tmp_path / "targets.tsv")]
    rows[1] |= {column: cell, "target": ""}
    with pytest.raises(InputError, match=message):
        run_estimate([save_sheet(rows, tmp_path / "lab.tsv")], text, tmp_path / "estimates.tsv")
    assert not (tmp_path / "estimates.tsv").exists()


def test_a_filled_in_sheet_is_never_the_output(text, tmp_path):
    sheet = save_sheet([{"call": "snv1", "result": "true"}], tmp_path / "lab.tsv")
    assert "would be overwritten" in refused("select", text, "--budget", 5, "--exclude", sheet, "--out", sheet)


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbfa\tx\ty\r\n\r\nb \t z\t\r\n",
        b"Caller\tCall\na\tx\ty\nb\tz",
        b"Variant caller\tChrom\tPos\na\tx\ty\nb\tz",
        b"caller\tchrom\tpos\na\tx\ty\ncaller\tchrom\tpos\nb\tz",
        b"a\tx\ty\rb\tz\r",
        b'"a"\t"x"\t"y"\r\n"b"\t"z"\r\n',
        "a\tx\ty\nb\tz\n".encode("utf-16"),
        gzip.compress(b"a\tx\ty\nb\tz\n", mtime=0),
    ],
)
def test_text_as_people_save_it(tmp_path, data):
    (tmp_path / "calls[1].txt").write_bytes(data)
    assert read_caller_calls(tmp_path / "calls[1].txt").rows() == [("a", "x\ty"), ("b", "z")]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("caller\tcall\tnote\na\tx\tsure\nb\tx\n", [("a", "x"), ("b", "x")]),
        ("caller\tcall\tqual2\na\tx\t9\n", [("a", "x")]),
        ("tool\t1:5\nb\ty\n", [("tool", "1:5"), ("b", "y")]),
        ("tool\tx\ntool\ty\n", [("tool", "x"), ("tool", "y")]),
        ("e\u0301\tx\n\u00e9\ty\n", [("\u00e9", "x"), ("\u00e9", "y")]),
    ],
)
def test_headers_and_names_are_told_from_calls(tmp_path, text, rows):
    (tmp_path / "calls.txt").write_text(text, encoding="utf-8")
    assert read_caller_calls(tmp_path / "calls.txt").rows() == rows


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\tx\n\na y\n", "line 3: expected a caller, a tab and a call"),
        (b"\tx\n", "line 1: expected a caller"),
        (b"a\tx\0\n", "not a text file"),
        (b"", "holds no calls"),
        (b"call\tcaller\nx\ta\n", "line 1: the header has the call first"),
        (b"caller\tchrom1\tpos1\na\tx\t5\n", "line 1: this may be a header"),
        (b"manta\tx\nManta\ty\n", "line 2: the caller 'Manta' is also spelt 'manta'"),
        (b'"a"\t5\n', "is in quotes"),
        (b"".join(b"snv%d\tmanta\n" % number for number in range(30)), "caller comes first"),
    ],
)
def test_other_text_is_refused(tmp_path, data, message):
    (tmp_path / "calls.txt").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_caller_calls(tmp_path / "calls.txt")


def test_from_fused_calls_to_the_lab_and_back(tmp_path):
    write_calls(tmp_path, samples=2, with_truth=2, contigs={"chr1": 900_000})
    fused, first, second, out = (tmp_path / name for name in ("fused", "first.tsv", "second.tsv", "out.tsv"))
    sv_weave("fuse", tmp_path / "sheet.csv", "--outdir", fused)
    known = tmp_path / "sample1" / "truth.vcf"
    run_select(fused, 20, first, types=["del"], known=known)
    run_select(fused, 999, second, types=["del"], known=known, exclude=[first])
    targets = pl.concat(map(read_targets, (first, second)))
    assert 20 < targets["call"].n_unique() == len(targets) < len(read_fused(fused).filter(type="DEL"))
    assert set(targets["accepted"]) == {True, False}
    for path in (first, second):
        save_sheet([row | {"result": row["accepted"]} for row in read_sheet(path)], path)
    run_estimate([second, first], fused, out)
    fusion = read_sheet(out)[-1]
    assert (fusion["caller"], int(fusion["calls"]), fusion["f1_low"]) == ("fusion", targets["accepted"].sum(), "1.0")

    options = "--truth sheet.csv --budget 30 --budget 9999 --replicates 2 --out plan.tsv --plot plan.svg"
    sv_weave("plan", fused, *options.split(), cwd=tmp_path)
    plan = pl.read_csv(tmp_path / "plan.tsv", separator="\t")
    assert plan["strategy"].n_unique() == 7
    assert plan.filter(pl.col("budget") > 30)["f1_rmse"].max() == 0 < plan.filter(budget=30)["f1_rmse"].mean()
    assert plan.filter(caller="fusion")["true_f1"].min() > 0.6
    assert "equal-per-caller" in (tmp_path / "plan.svg").read_text()
