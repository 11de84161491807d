"""Files as wholes: compression, pipes, limits, stray quotes and stale indexes."""

import gzip
import random

import pysam
import pytest

from call_text import save
from svweave.core.errors import InputError
from svweave.io.reference import Reference
from svweave.io.tables import has_columns, read_rows


@pytest.mark.parametrize("delimiter", ",\t;")
@pytest.mark.parametrize(
    "rows",
    [
        ["call,result,note", 'a,true,"', "b,false,", 'c,true,"'],
        ["call,result,note", 'a,true,"faint', 'b,false,band 5"'],
        ["note,call,result", '",a,true', '",b,false'],
        ["call,note,result,gel", 'a,,true,"', 'b,",false'],
        ["call,result,note", 'a,true,"', "b,false,"],
        ["call,result,note", 'a,true,"', 'b,false,"weak" band'],
    ],
)
def test_a_stray_quote_is_named_and_swallows_no_row(tmp_path, rows, delimiter):
    with pytest.raises(InputError, match=r"t\.csv, line 2: .*[Qq]uote"):
        read_rows(save(tmp_path / "t.csv", "\n".join(rows).replace(",", delimiter)), ["call", "result"])


def test_a_note_may_hold_line_ends_and_inch_marks(tmp_path):
    text = 'call,result,note\na,true,"faint, weak\nrun again"\nb,false,5" gel\nc,true,7" gel\n'
    rows = read_rows(save(tmp_path / "t.csv", text), ["call", "result"])
    assert [(row.line, row.cells["call"]) for row in rows] == [(2, "a"), (4, "b"), (5, "c")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_table_may_be_gzipped(tmp_path, encoding, pack):
    path = save(tmp_path / "t.tsv.gz", pack("call\tresult\tné\na\ttrue\n".encode(encoding)))
    assert has_columns(path, ["call", "result"])
    assert not has_columns(path, ["call", "sample"])
    assert read_rows(path, ["call"])[0].cells["result"] == "true"


def test_columns_are_found_whatever_follows_them(tmp_path):
    noise = random.Random(0).randbytes(1 << 20)
    assert has_columns(save(tmp_path / "t.gz", gzip.compress(b"call,result\n" + noise)[:-100]), ["call", "result"])
    assert not has_columns(save(tmp_path / "noise", noise), ["call", "result"])


def fasta_text(contigs, width=60, line_end="\n"):
    lines = [
        line
        for title, bases in contigs.items()
        for line in (f">{title}", *(bases[start : start + width] for start in range(0, len(bases), width)))
    ]
    return line_end.join(lines) + line_end


ONE, TWO = ("".join(random.Random(seed).choices("ACGT", k=70_001)) for seed in (1, 2))
EDITS = {
    "none": {"a": ONE, "b": TWO},
    "longer titles": {"a first": ONE, "b second": TWO},
    "renamed": {"x": ONE, "y": TWO},
    "swapped": {"b": TWO, "a": ONE},
    "added contig": {"a": ONE, "b": TWO, "c": ONE},
    "removed contig": {"a": ONE},
    "longer contig": {"a": ONE, "b": TWO + "A"},
    "shorter contig": {"a": ONE, "b": TWO[:-1]},
    "other width": {"a": ONE, "b": TWO},
    "windows": {"a": ONE, "b": TWO},
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("packed", [False, True])
def test_an_index_that_does_not_fit_its_fasta_is_not_used(tmp_path, caplog, edit, packed):
    path = tmp_path / "ref.fa.gz"

    def write(text):
        with pysam.BGZFile(str(path), "wb") if packed else path.open("wb") as file:
            file.write(text.encode())

    write(fasta_text(EDITS["none"]))
    pysam.faidx(str(path))
    write(fasta_text(EDITS[edit], 70 if edit == "other width" else 60, "\r\n" if edit == "windows" else "\n"))
    with Reference(path).open() as fasta:
        assert {name: fasta.fetch(name) for name in fasta.references} == {t[0]: b for t, b in EDITS[edit].items()}
    assert ("does not fit" in caplog.text) == (edit != "none")
