"""The Python steps around the callers: the sheet, exclusions, callers' outputs and genotypes from reads."""

import json

import pysam
import pytest
from nextflow import records

from commands import refused, sv_weave
from svweave.cohort.read_genotypes import write_genotyped, write_sites
from svweave.core.errors import InputError
from svweave.io.pipeline_sheet import link_sheet, read_pipeline_sheet
from svweave.io.reference import Reference
from svweave.io.sheet import read_sheet
from svweave.io.vcf_writer import declare, header
from vcf_checks import complaints

HEADER = "sample,caller,vcf,fastq_1,fastq_2,bam,sex"
ROWS = ["A,,,2_1.fq,2_2.fq,,F", "A,,,1_1.fq,1_2.fq,,", "A,Truth,s3://bucket/a//t.vcf,,,,", "b c,,,,,b.cram,male"]
BASES = "A" * 200 + "C" * 300 + "G" * 300


def samples_of(folder, *rows):
    (folder / "sheet.csv").write_text("\n".join([HEADER, *rows]))
    return read_pipeline_sheet(folder / "sheet.csv")


@pytest.fixture
def reference(tmp_path):
    (tmp_path / "ref.fa").write_text(f">chr1\n{BASES}\n")
    return Reference(tmp_path / "ref.fa")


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


def test_a_tasks_sheet_keeps_files_of_one_name_apart(tmp_path):
    rows = [["=A", "delly", "s3://bucket/a/x.vcf"], ['b, "c"', "delly", "/b/x.vcf"]]
    for number, row in enumerate(rows):
        (tmp_path / f"input{number}").write_text(row[0])
    link_sheet(rows, [tmp_path / "input0", tmp_path / "input1"], tmp_path / "samples/sheet.csv")
    files = {sample.name: sample.callers["delly"] for sample in read_sheet(tmp_path / "samples/sheet.csv")}
    assert [(name, path.name, path.read_text()) for name, path in files.items()] == [
        (row[0], "x.vcf", row[0]) for row in rows
    ]


def test_an_empty_output_is_a_failure_and_an_empty_vcf_is_not(tmp_path):
    (tmp_path / "delly.vcf").write_text(header({}, [], ["s"]))
    (tmp_path / "lumpy.vcf").touch()
    command = "pipeline", "check-calls", "delly.vcf", "lumpy.vcf", "--sample", "my sample"
    assert "lumpy failed on sample 'my sample'" in refused(*command, cwd=tmp_path)
    assert sv_weave(*command, "--skip-failed", cwd=tmp_path).stdout.split() == ["lumpy.vcf"]


def write_cohort(folder, sites):
    lines = [
        declare("INFO", key, "A" if key != "AN" else "1", "Float" if key == "AF" else "Integer", key)
        for key in ("AC", "AN", "AF")
    ]
    text = header(
        {"chr1": len(BASES)}, [*lines, declare("FORMAT", "NC", "1", "Integer", "NC")], ["a", "b", "c", "no reads"]
    )
    for kind, alt, end, cells in sites:
        text += (
            f"chr1\t200\t.\tA\t{alt}\t.\tPASS\tSVTYPE={kind};END={end};AC=0;AN=0;AF=0\tGT:NC\t"
            + "\t".join(cells.split())
            + "\n"
        )
    (folder / "merged.vcf").write_text(text)
    pysam.tabix_compress(str(folder / "merged.vcf"), str(folder / "merged.vcf.gz"))
    return folder / "merged.vcf.gz"


def test_sites_carry_each_variants_junction(tmp_path, reference):
    cells = "0/1:1 0/0 0/0 0/0"
    sites = [(kind, f"<{kind}>", 500, cells) for kind in ("DEL", "DUP", "INV")]
    sites += [("INS", "ATTT", 200, cells), ("INS", "<INS>", 200, cells), ("DEL", "<DEL>", 790, cells)]
    write_sites(write_cohort(tmp_path, sites), reference, tmp_path / "sites.vcf")
    tests = {record.info["PE"]: record.info.get("CONSENSUS") for record in records(tmp_path / "sites.vcf")}
    a, c, g = (base * 100 for base in "ACG")
    assert tests == {1: a + g, 2: None, 3: c + c, 4: None, 5: a + g, 6: None, 7: f"{a}TTT{c}", 12: None}


@pytest.mark.parametrize(
    ("before", "junction", "pairs", "after"),
    [
        # Reads confirm reference, find a missed carrier, and supply a genotype that no caller gave.
        ("./.:1 0/0 0/0 0/0", "1/1 0/1 0/0", "1/1 0/0 0/0", "1/1 0/1 0/0 0/0"),
        # The breakpoints are inexact, so only read pairs see the variant. Weak evidence is unknown.
        ("0/1:1 0/0 0/0 ./.", "0/0 0/0 0/0", "0/1 1/1 weak", "0/1 1/1 ./. ./."),
        # Neither test sees the known carrier's variant, so their 0/0 means nothing.
        ("0/1:1 0/0 0/0 0/0", "0/0 0/0 0/0", "0/0 0/0 0/0", "0/1 ./. ./. 0/0"),
        # Reads correct a call's genotype, but never remove the call.
        ("0/1:1 0/1:1 ./1:1 0/0", "1/1 0/0 0/0", "weak weak weak", "1/1 0/1 ./1 0/0"),
        # Only a sample without reads has the call.
        ("0/0 0/0 0/0 1/1:1", "0/0 0/1 0/0", "weak weak weak", "0/0 0/1 0/0 1/1"),
    ],
)
def test_genotypes_from_reads(tmp_path, before, junction, pairs, after):
    tables = {sample: tmp_path / f"{sample}.tsv" for sample in "abc"}
    for path, *genotypes in zip(tables.values(), junction.split(), pairs.split(), strict=True):
        rows = ["0/0\t9" if genotype == "weak" else f"{genotype}\t60" for genotype in genotypes]
        path.write_text(f"2\t{rows[1]}\n1\t{rows[0]}\n")
    write_genotyped(write_cohort(tmp_path, [("DEL", "<DEL>", 500, before)]), tables, tmp_path / "cohort.vcf.gz")
    (record,) = records(tmp_path / "cohort.vcf.gz")
    assert [cell.partition(":")[0] for cell in str(record).split()[9:]] == after.split()
    assert (record.info["AC"][0], record.info["AN"]) == (after.count("1"), after.count("1") + after.count("0"))
    assert complaints(tmp_path / "cohort.vcf.gz") == ""


def test_a_duplication_keeps_its_callers_genotype(tmp_path):
    (tmp_path / "table.tsv").write_text("1\t0/1\t60\n")
    merged = write_cohort(tmp_path, [("DUP", "<DUP>", 500, "1/1:1 ./.:1 0/0 0/0")])
    write_genotyped(merged, dict.fromkeys("ab", tmp_path / "table.tsv"), tmp_path / "cohort.vcf.gz")
    assert str(records(tmp_path / "cohort.vcf.gz")[0]).split()[9:11] == ["1/1:1:0/1:60", "0/1:1:0/1:60"]


def test_the_sheet_reaches_nextflow_as_json(tmp_path):
    samples_of(tmp_path, ROWS[3])
    sv_weave("pipeline", "read-sheet", "sheet.csv", "--out", "samples.json", cwd=tmp_path)
    assert json.loads((tmp_path / "samples.json").read_text())[0]["bam"] == {"path": "b.cram", "line": 2}
