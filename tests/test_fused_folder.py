"""The folder that `fuse` writes: what each file holds, and how samples accumulate."""

import gzip
import shutil
from pathlib import Path

import polars as pl
import pysam
import pytest

from call_text import save, symbolic, vcf, write_sheet
from svweave import api
from svweave.core.errors import InputError
from svweave.fusion.folder import fused_vcfs, read_candidates, read_fused, read_trace
from svweave.fusion.run import run_fuse
from svweave.simulate.calls import write_calls

STORED = Path(__file__).with_name("stored")
ONE_CALL = {"delly": vcf(symbolic("DEL", 1000, 2000))}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def records(path):
    with pysam.VariantFile(path) as file:
        return list(file)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    write_calls(folder, samples=1, with_truth=0, contigs={"chr1": 3_000_000})
    return folder / "sheet.csv"


@pytest.fixture
def out(tmp_path):
    run_fuse(write_sheet(tmp_path, A=ONE_CALL), tmp_path / "out")
    return tmp_path / "out"


def test_the_vcf_leaves_out_only_what_is_clearly_rejected(sheet, tmp_path):
    run_fuse(sheet, tmp_path / "short")
    run_fuse(sheet, tmp_path / "all", all_candidates=True)
    candidates = read_fused(tmp_path / "short")
    short, everything = (
        {r.id: str(r) for r in records(tmp_path / name / "sample1.vcf.gz")} for name in ("short", "all")
    )
    assert list(everything) == candidates["id"].to_list()
    assert short.items() < everything.items()
    left_out = candidates.filter(~pl.col("id").is_in(list(short)))
    assert not left_out["accepted"].any()
    assert left_out["probability"].max() <= 0.1


def test_a_vcf_without_its_candidates_is_never_taken_for_all_of_them(sheet, tmp_path):
    for name in ("short", "all"):
        run_fuse(sheet, tmp_path / name, all_candidates=name == "all")
        whole = read_fused(tmp_path / name)
        (tmp_path / name / "sample1.candidates.parquet").unlink()
    columns = ["sample", "id", "start", "end", "type", "accepted", "probability", "callers", "pass_callers"]
    assert read_fused(tmp_path / "all")[columns].equals(whole[columns])
    with pytest.raises(InputError, match=r"sample1\.candidates\.parquet: not there"):
        read_fused(tmp_path / "short")
    assert read_candidates(tmp_path / "short/sample1.vcf.gz", partial=True)["accepted"].sum() == whole["accepted"].sum()


def test_the_trace_gives_each_record_and_its_fate(tmp_path):
    calls = {"delly": vcf(symbolic("DEL", 1000, 2000), symbolic("DEL", 5000, 5020))}
    run_fuse(write_sheet(tmp_path, A=calls), tmp_path / "out")
    trace = read_trace(tmp_path / "out/A.vcf.gz")
    assert trace.select("output_id", "start", "dropped").rows() == [
        ("DEL_1", 1000, None),
        (None, None, "smaller than 50 bp"),
    ]
    api.trace(tmp_path / "out/A.vcf.gz", tmp_path / "trace.tsv.gz")
    lines = gzip.decompress((tmp_path / "trace.tsv.gz").read_bytes()).decode().splitlines()
    assert lines[0] == "caller\tline\tallele\tid\toutput_id\toutput_filter\tdropped"
    assert lines[2].endswith("\t.\t.\tsmaller than 50 bp")


@pytest.mark.parametrize(
    ("alt", "info", "expected"),
    [("N[2:9000[", "", ["N[2:9000[", "]1:500]N"]), ("<TRA>", ";CHR2=2;END=9000", ["<BND>", "<BND>"])],
)
def test_a_translocation_is_two_breakends_that_name_each_other(tmp_path, alt, info, expected):
    calls = {"a": vcf(f"1 500 x N {alt} . PASS SVTYPE=BND{info} GT 0/1")}
    run_fuse(write_sheet(tmp_path, A=calls), tmp_path / "out", all_candidates=True)
    first, second = records(tmp_path / "out/A.vcf.gz")
    assert [first.alts[0], second.alts[0]] == expected
    assert (first.info["MATEID"], second.info["MATEID"]) == ((second.id,), (first.id,))
    assert (first.info["CHR2"], first.info["END2"], second.info["END2"]) == (second.chrom, second.pos, first.pos)
    assert {"CIPOS", "CIEND"} <= set(first.info)
    (tmp_path / "out/A.candidates.parquet").unlink()
    assert read_fused(tmp_path / "out")["id"].to_list() == [first.id]


def test_a_new_sample_is_added(tmp_path, out):
    before = contents(out)
    run_fuse(write_sheet(tmp_path, B=ONE_CALL), out)
    assert read_fused(out)["sample"].to_list() == ["A", "B"]
    assert before.items() < contents(out).items()


@pytest.mark.parametrize("option", ["model", "min_precision", "mask", "fasta"])
def test_a_sample_fused_in_another_way_is_refused(tmp_path, out, sheet, option):
    before = contents(out)
    value = {
        "model": STORED / "evidence-2.json.gz",
        "min_precision": 0.5,
        "mask": save(tmp_path / "mask.bed", "1\t5\t10\n"),
        "fasta": sheet.parent / "reference.fa",
    }[option]
    with pytest.raises(InputError, match=f"'A' was fused there with another --{option.replace('_', '-')}"):
        run_fuse(write_sheet(tmp_path, B=ONE_CALL), out, **{option: value})
    assert contents(out) == before


def test_fusing_every_sample_in_another_way_keeps_the_earlier_run(tmp_path, out):
    before = contents(out)
    run_fuse(write_sheet(tmp_path, A=ONE_CALL), out, min_precision=0.5)
    assert contents(out / "superseded/1") == before != contents(out)


@pytest.mark.parametrize("name", ["B.vcf.gz", "B.summary.json"])
def test_a_users_own_file_is_never_replaced(tmp_path, out, name):
    save(out / name, gzip.compress(ONE_CALL["delly"].encode()))
    before = contents(out)
    with pytest.raises(InputError, match=f"{name}: `sv-weave fuse` did not write this file"):
        run_fuse(write_sheet(tmp_path, B=ONE_CALL), out)
    assert contents(out) == before


def test_other_files_in_the_folder_are_not_samples(out):
    api.cohort(out, out / "cohort.vcf.gz")
    shutil.copy(out / "A.vcf.gz", out / "A.filtered.vcf.gz")
    save(out / "notes.vcf.gz", "not a VCF")
    assert fused_vcfs(out) == [out / "A.vcf.gz"]


def test_a_file_far_shorter_than_in_other_samples_is_named(tmp_path, caplog):
    def calls(count):
        return {"melt": vcf(*(symbolic("DEL", 5000 * n, 5000 * n + 300) for n in range(1, count)))}

    run_fuse(write_sheet(tmp_path, A=calls(200), B=calls(170)), tmp_path / "out")
    assert "far fewer" not in caplog.text
    run_fuse(write_sheet(tmp_path, C=calls(31)), tmp_path / "out")
    assert "C/melt.vcf: melt has 30 records for C, far fewer" in caplog.text


def test_the_sheet_gives_a_sample_its_sex_and_needs_a_reference_for_its_reads(tmp_path):
    save(tmp_path / "a.vcf", ONE_CALL["delly"])
    run_fuse(save(tmp_path / "s.csv", "sample,caller,vcf,sex\nA,delly,a.vcf,\nA,,,XY\n"), tmp_path / "out")
    assert b"##SAMPLE=<ID=A,Sex=male>" in gzip.decompress((tmp_path / "out/A.vcf.gz").read_bytes())
    with pytest.raises(InputError, match="line 3: sample 'A' is female here and male above"):
        run_fuse(save(tmp_path / "s.csv", "sample,caller,vcf,sex\nA,delly,a.vcf,M\nA,,,F\n"), tmp_path / "out")
    save(tmp_path / "a.bam", "")
    with pytest.raises(InputError, match="Give --fasta"):
        run_fuse(save(tmp_path / "s.csv", "sample,caller,vcf,bam\nA,delly,a.vcf,a.bam\n"), tmp_path / "out")


def test_a_field_that_the_model_uses_and_the_files_lack_is_named_once(tmp_path, caplog):
    calls = {"delly": vcf(*(symbolic("DEL", 5000 * n, 5000 * n + 300, info=f"PE={n}") for n in range(1, 30)))}
    run_fuse(write_sheet(tmp_path, A=calls, B=calls), tmp_path / "out")
    assert caplog.text.count("FORMAT/GL") == 1
    assert "A and 1 more: delly wrote no" in caplog.text
