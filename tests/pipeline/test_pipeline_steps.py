"""The Python steps around the callers: the sheets, and callers' outputs."""

import json

import pytest

from commands import refused, sv_weave
from svweave.core.errors import InputError
from svweave.io.pipeline_sheet import read_pipeline_sheet
from svweave.io.sheet import read_sheet
from svweave.io.task_sheet import link_sheet
from svweave.io.vcf_writer import header

HEADER = "sample,caller,vcf,fastq_1,fastq_2,bam,sex"
ROWS = ["A,,,2_1.fq,2_2.fq,,F", "A,,,1_1.fq,1_2.fq,,", "A,Truth,s3://bucket/a//t.vcf,,,,", "b c,,,,,b.cram,male"]


def samples_of(folder, *rows):
    (folder / "sheet.csv").write_text("\n".join([HEADER, *rows]))
    return read_pipeline_sheet(folder / "sheet.csv")


def test_a_sheet_mixes_reads_and_calls_in_any_order(tmp_path):
    for rows in (ROWS, ROWS[::-1]):
        first, second = samples_of(tmp_path, *rows)
        assert [[entry.path for entry in lane] for lane in first.lanes] == [["1_1.fq", "1_2.fq"], ["2_1.fq", "2_2.fq"]]
        assert (first.id, first.sex, first.files["truth"].path) == ("A", "female", "s3://bucket/a//t.vcf")
        assert (second.name, second.sex, second.bam.path) == ("b c", "male", "b.cram")


def test_odd_names_get_distinct_plain_ids(tmp_path):
    names = ["a b", "a$b", "a'b", "é", "-a", "a-b"]
    ids = [sample.id for sample in samples_of(tmp_path, *(f"{name},delly,x.vcf" for name in names))]
    assert len(set(ids)) == len(names)
    assert all(text.isascii() and text[0].isalnum() and text.replace("-", "").isalnum() for text in ids)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",delly,x.vcf", "'sample' is empty"),
        ("a,delly,x.vcf", "differ only in case"),
        ("#B,delly,x.vcf", "looks like a comment"),
        ("../x,delly,x.vcf", "cannot name a file"),
        ("C,delly", "'delly' needs both of the columns caller and vcf"),
        ("C,,,only.fq", "'only.fq' needs both of the columns fastq_1 and fastq_2"),
        ("C", "no file"),
        ("C,truth,t.vcf", "has only a truth set"),
        ("C,,,,,b.cram", "already on line 5"),
        ("C,,,same.fq,same.fq", "already on line 6"),
        ("A,,,,,a.bam", "already has reads"),
        ("b c,,,,,other.bam", "already has reads"),
        ("A,truth,other.vcf", "already has a file for 'truth'"),
        ("A,delly,x.vcf,,,,male", "male here and female above"),
        ("C,delly,x.vcf,,,,yes", "the sex 'yes'"),
    ],
)
def test_a_bad_row_is_refused_by_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"sheet.csv, line 6: .*{message}"):
        samples_of(tmp_path, *ROWS, row)


def test_a_sheet_of_sareks_is_read_as_it_is(tmp_path):
    rows = [
        "patient,sex,status,sample,lane,fastq_1,fastq_2,bam,cram,crai,variantcaller,vcf",
        "p1,XX,0,normal,lane_1,1.fq.gz,2.fq.gz,,,,,",
        "p1,XX,0,normal,lane_2,,,unaligned.bam,,,,",
        "p2,XY,0,other,,,,,o.cram,o.cram.crai,,",
        "p2,NA,0,other,,,,,,,manta,o.vcf.gz",
    ]
    (tmp_path / "sheet.csv").write_text("\n".join(rows))
    normal, other = read_pipeline_sheet(tmp_path / "sheet.csv")
    assert [[entry.path for entry in lane] for lane in normal.lanes] == [["1.fq.gz", "2.fq.gz"], ["unaligned.bam"]]
    assert (normal.sex, other.sex, other.bam.path, list(other.files)) == ("female", "male", "o.cram", ["manta"])

    (tmp_path / "sheet.csv").write_text("\n".join([*rows, "p3,XX,0,normal,lane_1,3.fq.gz,4.fq.gz"]))
    with pytest.raises(InputError, match="line 6: sample 'normal' is of patient 'p3' here and 'p1' above"):
        read_pipeline_sheet(tmp_path / "sheet.csv")


def test_a_tasks_sheet_keeps_files_of_one_name_apart(tmp_path):
    samples = [
        {"name": "'=A", "sex": "male", "files": {"delly": "s3://bucket/a/x.vcf"}, "reads": ["a.bam", "a.bai"]},
        {"name": 'b, "c"', "sex": "", "files": {"delly": "/b/x.vcf"}, "reads": []},
    ]
    for number in range(1, 5):
        (tmp_path / f"input{number}").write_text(str(number))
    link_sheet(samples, tmp_path, tmp_path / "samples/sheet.csv")
    first, second = read_sheet(tmp_path / "samples/sheet.csv")
    assert (first.name, first.sex, second.name, second.bam) == ("'=A", "male", 'b, "c"', None)
    files = [first.callers["delly"], first.bam, first.bam.with_suffix(".bam.bai"), second.callers["delly"]]
    assert [path.read_text() for path in files] == ["1", "2", "3", "4"]
    assert files[0].name == files[3].name == "x.vcf"


def test_an_empty_output_is_a_failure_and_an_empty_vcf_is_not(tmp_path):
    (tmp_path / "delly.vcf").write_text(header({}, [], ["s"]))
    (tmp_path / "lumpy.vcf").touch()
    command = "pipeline", "check-calls", "delly.vcf", "lumpy.vcf", "--sample", "my sample"
    assert "lumpy failed on sample 'my sample'" in refused(*command, cwd=tmp_path)
    assert sv_weave(*command, "--skip-failed", cwd=tmp_path).stdout.split() == ["lumpy.vcf"]


def test_the_sheet_reaches_nextflow_as_json(tmp_path):
    samples_of(tmp_path, ROWS[3])
    sv_weave("pipeline", "read-sheet", "sheet.csv", "--out", "samples.json", cwd=tmp_path)
    assert json.loads((tmp_path / "samples.json").read_text())["samples"][0]["bam"] == {"path": "b.cram", "line": 2}
