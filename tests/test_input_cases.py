"""The kinds of input that SV mergers most often get wrong: those that the reader settles.

Cases that need a model are in test_fusion_cases.py.
"""

import gzip
import sys
from dataclasses import replace

import pysam
import pysam.bcftools
import pytest

from call_text import insertion, load_callers, load_text, save, spans, symbolic, vcf, write_sheet
from commands import refused, sv_weave
from svweave.callsets.normalized import write_normalized
from svweave.callsets.samples import Inputs, load_sample
from svweave.core.errors import InputError
from svweave.fusion.model_file import read_model, write_model
from svweave.io.bed import read_bed
from svweave.io.sheet import read_sheet
from vcf_checks import complaints

DELETION = symbolic("DEL", 1000, 2000)
TWO_CALLS = vcf(DELETION, symbolic("DUP", 5000, 9000), contigs={"1": 50_000})


def fasta(folder, **lengths):
    return save(folder / "ref.fa", "".join(f">{name}\n{'ACGT' * (size // 4)}\n" for name, size in lengths.items()))


def normalized(folder, text):
    write_normalized(folder / "out.vcf.gz", load_text(folder, text), None)
    return folder / "out.vcf.gz"


def records_of(path):
    return [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines() if line[0] != "#"]


def test_01_calls_that_the_reference_excludes_stop_the_run(tmp_path):
    calls = save(tmp_path / "calls.vcf", TWO_CALLS)
    message = refused("normalize", calls, "--fasta", fasta(tmp_path, other=100), "--out", tmp_path / "out.vcf.gz")
    assert "calls.vcf" in message
    assert "contig not in the reference: 2" in message
    assert not (tmp_path / "out.vcf.gz").exists()


def test_01_calls_that_the_mask_excludes_stop_the_run(tmp_path):
    with pytest.raises(InputError, match="touches the mask: 2"):
        load_text(tmp_path, TWO_CALLS, mask=save(tmp_path / "mask.bed", "1\t0\t50000\n"))


def test_01_callers_or_masks_that_share_no_contig_stop_the_run(tmp_path):
    accessions = vcf(*(symbolic("DEL", pos, pos + 90, "NC_000001.11") for pos in range(100, 3000, 100)))
    with pytest.raises(InputError, match=r"manta.vcf: its contigs \(such as NC_000001.11\)"):
        load_callers(tmp_path, delly=TWO_CALLS, manta=accessions)
    with pytest.raises(InputError, match=r"mask\.bed: its contigs"):
        load_text(tmp_path, TWO_CALLS, mask=save(tmp_path / "mask.bed", "NC_000001.11\t0\t9\n"))


def test_01_counts_are_always_reported(tmp_path):
    calls = save(tmp_path / "delly.vcf", vcf(DELETION, symbolic("DEL", 5000, 5010)))
    done = sv_weave("normalize", calls, "--out", tmp_path / "out.vcf.gz")
    assert done.stderr == "S delly: read 2, kept 1, dropped 1 (smaller than 50 bp: 1)\n"


@pytest.mark.parametrize("names", [("chr1", "chrUn_KI270742v1"), ("I", "X"), ("NZ_CP020397.1", "plasmid")])
def test_02_any_genome(tmp_path, names):
    out = normalized(tmp_path, vcf(*(symbolic("DEL", 100, 900, name) for name in names)))
    assert [record[0] for record in records_of(out)] == list(names)


def test_02_chromosomes_too_long_for_tabix(tmp_path):
    with pysam.VariantFile(normalized(tmp_path, vcf(symbolic("DEL", 800_000_000, 800_000_900, "3B")))) as file:
        assert [record.pos for record in file.fetch("3B", 799_000_000, 801_000_000)] == [800_000_000]


def test_02_different_builds_are_refused(tmp_path):
    with pytest.raises(InputError, match="different genome builds"):
        load_callers(tmp_path, delly=TWO_CALLS, manta=vcf(DELETION, contigs={"chr1": 60_000}))


def test_02_an_unknown_contig_length_is_declared_and_stays_unknown(tmp_path):
    written = normalized(tmp_path, vcf(DELETION)).read_bytes()
    assert b"##contig=<ID=1,length=2147483646>" in gzip.decompress(written)
    assert load_callers(tmp_path, delly=written, manta=TWO_CALLS).sample.contigs == {"1": 50_000}


def test_03_a_missing_or_empty_file_is_not_a_caller_that_saw_nothing(tmp_path):
    sheet = write_sheet(tmp_path, NA1={"delly": TWO_CALLS, "manta": ""})
    with pytest.raises(InputError, match=r"caller 'manta' of sample 'NA1'"):
        load_sample(read_sheet(sheet)[0], Inputs())
    (tmp_path / "NA1/manta.vcf").unlink()
    with pytest.raises(InputError, match=r"line 3: no file at .* caller 'manta' of sample 'NA1'"):
        read_sheet(sheet)


def test_06_undeclared_keys_are_read_and_declared(tmp_path, capfd):
    meta = ['##INFO=<ID=END,Number=1,Type=String,Description="">']
    records = "1 100 . N <DEL> . odd;q<5 END=900;NEW=3;DP;H2=7 GT:XX:MQ 0/1:NaN:9.5", symbolic("DEL", 9e7, 9.1e7, "un")
    out = normalized(tmp_path, vcf(*records, meta=meta, contigs={"1": 1000}))
    assert [record[6] for record in records_of(out)] == ["odd;q_5", "PASS"]
    assert complaints(out) + capfd.readouterr().err == ""


def test_12_the_column_is_taken_by_name(tmp_path):
    text = vcf(f"{DELETION} 0/0", symbolic("DUP", 5000, 9000, gt="./. 1/1"), samples=("A", "B"))
    assert spans(load_text(tmp_path, text, "A").sample.calls, "genotype") == [("DEL", 1000, 2000, "0/1")]
    assert spans(load_text(tmp_path, text, "B").sample.calls, "genotype") == [("DUP", 5000, 9000, "1/1")]


@pytest.mark.parametrize(("columns", "wanted"), [(("A", "B"), None), (("A", "B"), "C"), (("1:A", "2:A"), "A")])
def test_12_different_samples_are_never_guessed_among(tmp_path, columns, wanted):
    with pytest.raises(InputError, match="holds several samples"):
        load_text(tmp_path, vcf(f"{DELETION} 0/0", samples=columns), wanted)


def packed(folder, kind):
    plain = normalized(folder, TWO_CALLS)
    return pysam.bcftools.view(f"-O{kind}", str(plain))


ENCODINGS = {
    "gzip": lambda folder: gzip.compress(TWO_CALLS.encode()),
    "bgzip": lambda folder: normalized(folder, TWO_CALLS).read_bytes(),
    "bcf": lambda folder: packed(folder, "b"),
    "plain bcf": lambda folder: gzip.decompress(packed(folder, "b")),
    "crlf": lambda _: TWO_CALLS.replace("\n", "\r\n"),
    "bom": lambda _: "\ufeff" + TWO_CALLS,
    "no final newline": lambda _: TWO_CALLS.rstrip(),
    "blank lines": lambda _: TWO_CALLS.replace("\n", "\n\n \r\n"),
    "unsorted": lambda _: vcf(symbolic("DUP", 5000, 9000), DELETION),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_13_every_encoding_gives_the_same_calls(tmp_path, encoding):
    calls = load_text(tmp_path, ENCODINGS[encoding](tmp_path)).sample.calls
    assert spans(calls, "genotype") == [("DEL", 1000, 2000, "0/1"), ("DUP", 5000, 9000, "0/1")]


@pytest.mark.parametrize("encoding", ["gzip", "bgzip", "bcf", "plain bcf", "crlf"])
@pytest.mark.parametrize("lost_bytes", [9, 28])
def test_13_a_truncated_file_is_an_error(tmp_path, encoding, lost_bytes):
    with pytest.raises(InputError, match="truncated"):
        load_text(tmp_path, ENCODINGS[encoding](tmp_path)[:-lost_bytes])


def test_13_a_file_cut_in_another_samples_column_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"line 4: .* truncated"):
        load_text(tmp_path, vcf(f"{DELETION} 0/0", DELETION, samples="AB").rstrip(), "A")


@pytest.mark.parametrize("kind", ["TRA", "BND", "DEL", "INV"])
def test_14_end_on_another_contig_is_a_translocation(tmp_path, kind):
    (record,) = records_of(normalized(tmp_path, vcf(symbolic(kind, 31760131, 16854370, info="CHR2=5"))))
    assert record[1] == "31760131"
    assert record[7].startswith("SVTYPE=BND;CHR2=5;POS2=16854370;")
    assert "END=" not in record[7]


def test_17_copy_number_records_are_typed(tmp_path):
    text = vcf(
        "1 100 . N <DUP> . . SVTYPE=CNV;END=900 GT ./1",
        "1 1000 . N <CNV> . . END=2000 CN 0",
        "1 3000 . N <CNV> . . END=4000 CN 3.2",
        "1 5000 . N <CN0>,<CN2> . . SVTYPE=CNV;END=6000 GT 0/2",
    )
    assert spans(load_text(tmp_path, text).sample.calls, "genotype") == [
        ("DUP", 100, 900, "./1"),
        ("DEL", 1000, 2000, "1/1"),
        ("DUP", 3000, 4000, "0/1"),
        ("DUP", 5000, 6000, "0/1"),
    ]


def test_20_pass_with_a_reference_genotype_is_kept_as_not_pass_and_counted(tmp_path):
    loaded = load_text(tmp_path, vcf(symbolic("DEL", 100, 900, gt="0/0"), DELETION))
    assert loaded.sample.calls["passed"].to_list() == [False, True]
    assert loaded.counts["caller"]["reference_genotype"] == 1


def test_23_contig_spellings_are_matched_and_the_reference_decides(tmp_path):
    inputs = Inputs.read(
        mask=save(tmp_path / "mask.bed", "2\t5000\t5001\n"), fasta=fasta(tmp_path, chr2=10_000, chr1=10_000)
    )
    delly = vcf(symbolic("DEL", 1000, 2000, "chr1"), symbolic("DEL", 4000, 6000, "chr2"), symbolic("DEL", 9, 99, "2"))
    manta = vcf("chr1 1000 . N N[1:2001[ . . . GT 0/1", "1 70 . N N[2:80[ . . . GT 0/1")
    sample = load_callers(tmp_path, vcf(DELETION), inputs, delly=delly, manta=manta).sample
    assert list(sample.contigs) == ["chr2", "chr1"]
    assert spans(sample.calls, "chrom", "mate_chrom") == [
        ("DEL", 9, 99, "chr2", None),
        ("DEL", 1000, 2000, "chr1", None),
        ("TRA", 80, 80, "chr2", "chr1"),
        ("DEL", 1000, 2000, "chr1", None),
    ]
    assert sample.truth["chrom"].to_list() == ["chr1"]
    assert not list(tmp_path.glob("ref.fa.*"))


@pytest.mark.parametrize("packing", ["gzip", "bgzip", "indexed bgzip"])
def test_23_a_compressed_reference_gives_its_bases(tmp_path, packing):
    plain, path = fasta(tmp_path, chr1=400), tmp_path / "ref.fa.gz"
    if packing == "gzip":
        save(path, gzip.compress(plain.read_bytes()))
    else:
        pysam.tabix_compress(str(plain), str(path))
    if packing == "indexed bgzip":
        pysam.faidx(str(path))
    before = set(tmp_path.iterdir())
    assert Inputs.read(fasta=path).reference.bases([("chr1", 1), ("chr1", 400)]) == ["A", "T"]
    assert set(tmp_path.iterdir()) == before


def test_25_a_mate_is_split_at_its_last_colon(tmp_path):
    calls = load_text(tmp_path, vcf("6 100 . N N[HLA-A*01:01:01:01:500[ . . . GT 0/1")).sample.calls
    assert spans(calls, "mate_chrom", "mate_pos") == [("TRA", 100, 100, "HLA-A*01:01:01:01", 500)]


def test_27_labels_follow_rows_and_not_file_names_or_order(tmp_path):
    save(tmp_path / "a/x.vcf", vcf(DELETION))
    save(tmp_path / "b/x.vcf", vcf(insertion(7000, 90)))
    rows = ["S,manta,a/x.vcf\n", "S,delly,b/x.vcf\n"]
    for order in (rows, rows[::-1], rows + rows):
        (files,) = read_sheet(save(tmp_path / "sheet.csv", "sample,caller,vcf\n" + "".join(order)))
        calls = load_sample(files, Inputs()).sample.calls
        assert calls.select("caller", "type").rows() == [("delly", "INS"), ("manta", "DEL")]
    with pytest.raises(InputError, match="line 3: sample 'S' already has a file for 'manta'"):
        read_sheet(save(tmp_path / "sheet.csv", "sample,caller,vcf\nS,manta,a/x.vcf\nS,Manta,b/x.vcf\n"))


@pytest.mark.parametrize("name", [".", "same", "a:b", '"quoted', "$HOME"])
def test_28_nothing_keys_on_id(tmp_path, name):
    text = vcf(symbolic("DEL", 100, 900, name=name), symbolic("DEL", 5000, 9000, name=name))
    assert [record[1:3] for record in records_of(normalized(tmp_path, text))] == [["100", name], ["5000", name]]


@pytest.mark.parametrize("name", ["../up", ".hidden", "a\u200bb", "x" * 300, "#S1"])
def test_28_names_that_cannot_stay_text_are_refused(tmp_path, name):
    save(tmp_path / "x.vcf", TWO_CALLS)
    with pytest.raises(InputError, match="line 2: the sample"):
        read_sheet(save(tmp_path / "sheet.csv", f"sample,caller,vcf\n{name},delly,x.vcf\n"))


def test_30_single_breakends_several_alleles_and_exponents(tmp_path):
    text = vcf(
        "1 50 . A A. . . SVTYPE=BND GT 0/1",
        "1 60 . ACGT ,A . . . GT 1/2",
        f"1 100 . A{'C' * 70} A,A{'C' * 70}{'G' * 90} . . . GT 1/2",
        "1 1e+05 . N <DEL> . . END=2e+05 GT 0/1",
    )
    loaded = load_text(tmp_path, text)
    assert spans(loaded.sample.calls, "size") == [
        ("DEL", 100, 170, 70),
        ("INS", 170, 170, 90),
        ("DEL", 100_000, 200_000, 100_000),
    ]
    dropped = {"single breakend": 1, "smaller than 50 bp": 1, "unknown type": 1}
    assert (loaded.counts["caller"]["read"], loaded.counts["caller"]["dropped"]) == (6, dropped)


SHEET = "sample,caller,vcf\nMüller 1,delly,x.vcf\n007,manta,x.vcf\n"
SHEETS = {
    "bom": SHEET.encode("utf-8-sig"),
    "windows": SHEET.replace("\n", "\r\n").encode("cp1252"),
    "unicode text": SHEET.replace(",", "\t").encode("utf-16"),
    "old mac": SHEET.replace("\n", "\r"),
    "semicolons": "sep=;\n" + SHEET.replace(",", ";"),
    "letter case": SHEET.replace("sample,caller,vcf", "Sample,CALLER,Vcf").replace("delly", "DELLY"),
    "spaces": SHEET.replace(",", " , ").replace("\n", " \n"),
    "empty rows and columns": SHEET.replace("\n", ",,\n,,,,\n\n"),
    "title": "Batch 7,,\n\n" + SHEET,
    "other columns": 'vcf,note,caller,sample\nx.vcf,"a, b",delly,"Müller 1"\nx.vcf,,manta,007\n',
}


@pytest.mark.parametrize("form", SHEETS)
def test_32_a_sheet_as_a_spreadsheet_saves_it(tmp_path, form):
    calls = save(tmp_path / "x.vcf", TWO_CALLS)
    samples = read_sheet(save(tmp_path / "sheet.csv", SHEETS[form]))
    assert [(files.name, files.callers) for files in samples] == [
        ("007", {"manta": calls}),
        ("Müller 1", {"delly": calls}),
    ]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("sample,tool,vcf\nS,delly,x.vcf\n", "no header row names the columns sample, caller, vcf"),
        ("sample,caller,vcf\nS,delly,x.vcf\n,manta,x.vcf\n", "line 3: 'sample' is empty"),
        ("sample,caller,vcf\nS,1,delly,x.vcf\n", "line 2: more cells than the header"),
        ("sample,caller,vcf\nS,delly,x.vcf\ns,manta,x.vcf\n", "line 3: samples 's' and 'S' differ only in case"),
        ('sample,caller,vcf\n"S,delly,x.vcf\n', "every quote is closed"),
        (b"PK\3\4\x14\0\6\0\x08\0\0\0!\0", "Save it as CSV"),
    ],
)
def test_32_a_faulty_sheet_names_the_row_and_cause(tmp_path, sheet, message):
    save(tmp_path / "x.vcf", TWO_CALLS)
    with pytest.raises(InputError, match=message):
        read_sheet(save(tmp_path / "sheet.csv", sheet))


@pytest.mark.parametrize(
    "text",
    ["1\t100000\t200000\n", "track name=x\r\n1 1e+05 200000.0 gap\r\n", "\ufeffchrom\tstart\tend\n1\t100000\t2e+05"],
)
def test_32_a_bed_file_as_people_save_it(tmp_path, text):
    assert read_bed(save(tmp_path / "x.bed", text)).rows() == [("1", 100_000, 200_000)]


@pytest.mark.parametrize(
    "line", ["1\t100.000\t200.000", "1\t1,000\t2,000", "1\t5\t1.23E+08", "1\t1 200\t1 900", "1\t9\t5", "1:5-9"]
)
def test_32_an_ambiguous_bed_line_is_refused(tmp_path, line):
    with pytest.raises(InputError, match=r"x\.bed, line 2"):
        read_bed(save(tmp_path / "x.bed", f"1\t0\t5\n{line}\n"))


def test_an_accent_names_one_caller_however_it_is_stored(tmp_path):
    texts = {"e\u0301": vcf(symbolic("DEL", 1000, 2000))}
    assert list(read_sheet(write_sheet(tmp_path, S=texts))[0].callers) == ["\u00e9"]
    shipped = read_model(None)
    first, *others = shipped.caller_models
    write_model(
        replace(shipped, caller_models=[replace(first, name="e\u0301"), *others], types={}), tmp_path / "model.json"
    )
    assert read_model(tmp_path / "model.json").callers[0] == "\u00e9"
    with pytest.raises(InputError, match="how an accent is stored"):
        read_sheet(write_sheet(tmp_path, **dict.fromkeys(["e\u0301", "\u00e9"], texts)))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_a_name_that_the_locale_cannot_spell_is_refused(tmp_path, monkeypatch):
    sheet = write_sheet(tmp_path, Müller={"delly": vcf(symbolic("DEL", 1000, 2000))})
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert "PYTHONUTF8=1" in refused("fuse", sheet, "--outdir", tmp_path / "out")


def test_a_total_row_is_no_region(tmp_path):
    assert read_bed(save(tmp_path / "mask.bed", "1\t5\t9\nTotal\t5\t9\n")).rows() == [("1", 5, 9)]


def test_a_deletion_too_long_for_bcf_is_dropped_with_a_reason(tmp_path):
    loaded = load_text(tmp_path, vcf(symbolic("DEL", 1, 2**31 - 7), symbolic("DEL", 1, 2**31 - 6)))
    assert loaded.trace["dropped"].to_list() == [None, "position past the limit"]
