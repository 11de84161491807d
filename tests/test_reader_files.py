"""Files as wholes: compression, pipes, limits, stray quotes and stale indexes."""

import gzip
import os
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pysam
import pysam.bcftools
import pytest

from call_text import load_callers, load_text, save, spans, symbolic, tabbed, vcf
from svweave.callsets import records, vcf_text
from svweave.callsets.run import run_normalize
from svweave.callsets.samples import Inputs, load_file, load_sample
from svweave.core.errors import InputError
from svweave.io import compressed
from svweave.io.reference import Reference
from svweave.io.sheet import SampleFiles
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


def as_bcf(folder, text):
    run_normalize(save(folder / "in.vcf", text), folder / "in.vcf.gz")
    return pysam.bcftools.view("-Ob", str(folder / "in.vcf.gz"))


def test_a_bcf_may_come_through_a_pipe(tmp_path):
    data = as_bcf(tmp_path, vcf(symbolic("DEL", 100, 900)))
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        pool.submit(pipe.write_bytes, data)
        assert spans(load_file(pipe, Inputs(), None, None).sample.calls) == [("DEL", 100, 900)]


def test_the_limit_on_lines_holds_for_bcf(tmp_path, monkeypatch):
    data = as_bcf(tmp_path, vcf(*(symbolic("DEL", pos, pos + 90) for pos in range(100, 300))))
    monkeypatch.setattr(compressed, "MAX_LINES", 150)
    with pytest.raises(InputError, match="limit of 150 lines"):
        load_text(tmp_path, data)


def test_a_long_file_is_checked_before_it_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(compressed, "MAX_UNCHECKED_BYTES", 1 << 20)
    text = (b"A" * 1023 + b"\n") * 1024
    path = save(tmp_path / "long.gz", gzip.compress(text) * 200)
    assert compressed.read_bytes(save(tmp_path / "short.gz", gzip.compress(text) * 2)) == text * 2
    monkeypatch.setattr(compressed, "MAX_FILE_BYTES", 190 << 20)
    tracemalloc.start()
    with pytest.raises(InputError, match="GiB of text"):
        compressed.read_bytes(path)
    assert tracemalloc.get_traced_memory()[1] < 100 << 20
    tracemalloc.stop()


def test_a_genomes_snvs_are_refused(tmp_path):
    text = vcf().encode() + tabbed("1 100 . A G 50 PASS . GT 0/1").encode() * (vcf_text.MAX_SMALL_VARIANTS * 3 // 2)
    with pytest.raises(InputError, match="SNVs and small indels"):
        load_text(tmp_path, text)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1 100 900", "1 1000 2000"], "does not say what its variants are"),
        (["1 100 900 exon1 0 +"], "does not say what its variants are"),
        ([f"1 {pos} {pos + 1} 1 9000 9001 d{pos} 0 + +" for pos in range(9)], "does not say what its variants are"),
        (["1 100 900 DEL", "1 2000 1000 DEL"], "line 2: .* not a whole BED row"),
        (["seqnames start end type", "1 101 900 DEL"], "not BED, BEDPE or a caller's table"),
        (["1 100 1 900 DEL"], "does not say|not BED"),
        (["deletion chr1:1-900 900 high a b c d e"], "line 1: .* not a whole CNVnator row"),
        (["1 dbVar Deletion 101 900 . . . ID=1"], "not BED, BEDPE or a caller's table"),
    ],
)
def test_a_table_that_only_resembles_a_known_one_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, tabbed(*rows))


def test_a_truth_with_no_passing_record_is_blamed_on_its_filter(tmp_path):
    with pytest.raises(InputError, match=r"truth\.vcf: .* FILTER") as refusal:
        load_callers(tmp_path, vcf(symbolic("DEL", 100, 900, verdict="LowQual")), a=vcf(symbolic("DEL", 100, 900)))
    assert "reference" not in str(refusal.value).replace(str(tmp_path), "")


def test_a_joint_file_is_parsed_twice_at_most_and_each_sample_reads_as_alone(tmp_path, monkeypatch):
    rng, names = random.Random(0), [f"S{number}" for number in range(6)]
    genotypes = (" ".join(rng.choices(["0/0", "0/1", "1/2", "./."], k=6)) for _ in range(20))
    lines = (f"1 {at}000 . N <DEL>,<INV> . . END={at}900 GT {text}" for at, text in enumerate(genotypes, 1))
    path = save(tmp_path / "joint.vcf", vcf(*lines, samples=names))
    alone = [load_sample(SampleFiles(name, {"a": path}), Inputs()) for name in names]
    reads, inputs = [], Inputs()
    monkeypatch.setattr(records, "read_text", lambda path: reads.append(path) or path.read_bytes())
    for name, expected in zip(names, alone, strict=True):
        loaded = load_sample(SampleFiles(name, {"a": path}), inputs)
        assert loaded.sample.calls.equals(expected.sample.calls)
        assert loaded.trace.equals(expected.trace)
    assert len(reads) == 2
