"""The pipeline from reads, with the real aligner and callers in Docker."""

import gzip
import json
import shutil

import pysam
import pytest
from nextflow import PROJECT, accepted, matches, records, refusal, run, share_found, start, table, tasks

from svweave.simulate.reads import write_reads
from vcf_checks import complaints

pytestmark = pytest.mark.docker

CALLERS = ("cnvpytor", "delly", "dysgu", "lumpy", "tiddit")
ODD_NAME = "it's $HOME"


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """The test profile's results, and the data that it generated."""
    folder = tmp_path_factory.mktemp("simulated")
    run(folder, "-profile", "test,docker", "--save_alignments")
    return folder / "results", next(folder.glob("work/*/*/data"))


@pytest.mark.parametrize("caller", CALLERS)
def test_each_caller_finds_the_large_deletions(simulated, caller):
    results, data = simulated
    large = [truth for truth in records(data / "ana/truth.vcf") if truth.info["SVLEN"][0] < -3000]
    found = [call for call in records(results / "fused/ana.vcf.gz") if caller in call.info["CALLERS"]]
    assert share_found(large, found) == 1


@pytest.mark.parametrize("sample", ["ana", "ben"])
def test_the_implanted_variants_pass(simulated, sample):
    results, data = simulated
    calls, truth = accepted(results / f"fused/{sample}.vcf.gz"), records(data / sample / "truth.vcf")
    assert share_found(calls, truth) >= 0.9
    assert share_found(truth, records(results / f"fused/{sample}.vcf.gz")) >= 0.9
    assert share_found([record for record in truth if record.info["SVTYPE"] in ("DEL", "DUP")], calls) >= 0.9


def test_reads_genotype_the_cohort(simulated):
    results, data = simulated
    assert complaints(results / "cohort.vcf.gz") == ""
    pairs = []
    for sample in ("ana", "ben"):
        truth = records(data / sample / "truth.vcf")
        for site in records(results / "cohort.vcf.gz"):
            expected = next((record.samples[0]["GT"] for record in truth if matches(site, record)), (0, 0))
            if site.info["SVTYPE"] == "DEL":
                pairs.append((site.samples[sample]["GT"], expected))
                assert expected != (0, 0) or site.samples[sample]["RGT"] == "0/0"
    assert {expected for _, expected in pairs} == {(0, 0), (0, 1), (1, 1)}
    assert sum(ours == expected for ours, expected in pairs) >= 0.9 * len(pairs)


def test_lanes_are_merged_and_measured(simulated):
    results, _ = simulated
    qc = json.loads((results / "qc/ana.qc.json").read_text())
    assert qc["depth"] == pytest.approx(26, abs=2)
    assert qc["insert_size_bp"] == pytest.approx(450, abs=10)
    assert qc["duplicate_share"] == pytest.approx(0.02, abs=0.01)
    assert len(pysam.AlignmentFile(str(results / "alignments/ana.bam")).header["RG"]) == 2
    assert len(table(results / "targets.tsv")) == len({row["call"] for row in table(results / "assays.tsv")}) == 24


@pytest.fixture(scope="module")
def mixed(simulated, tmp_path_factory):
    """Part of the same genomes as a CRAM, and as a BAM that lacks an order, an index, read groups and a contig."""
    results, data = simulated
    folder = tmp_path_factory.mktemp("mixed")
    (folder / "ref.fa.gz").write_bytes(gzip.compress((data / "reference.fa").read_bytes(), 1))
    ana, ben = (str(results / f"alignments/{sample}.bam") for sample in ("ana", "ben"))
    pysam.view(
        "-C",
        "-T",
        str(shutil.copy(data / "reference.fa", data.parent)),
        "-o",
        str(folder / "a.cram"),
        ana,
        "chr1:1-100000",
        "chr2",
        catch_stdout=False,
    )
    with pysam.AlignmentFile(ben) as source:
        reads = sorted(source.fetch("chr2"), key=lambda read: read.query_name)
        with pysam.AlignmentFile(str(folder / "b (1).bam"), "wb", header={"SQ": source.header["SQ"][1:]}) as bare:
            for read in (read for read in reads if read.next_reference_name == "chr2"):
                read.reference_id = read.next_reference_id = 0
                read.set_tags([*(tag for tag in read.get_tags() if tag[0] != "RG")])
                if read.has_tag("SA"):
                    read.set_tag("SA", f"{read.get_tag('SA')}decoy,5,+,70M80S,60,0;")
                bare.write(read)
    shutil.copy(results / "calls/ana/delly.vcf.gz", folder)
    (folder / "skip.bed").write_text("2\t0\t60000\r\n")
    return folder


def arguments(data, folder, rows):
    (folder / "sheet.csv").write_text("\n".join(["sample,bam,caller,vcf,fastq_1,fastq_2", *rows]))
    return [
        *("-profile", "docker,tiny", "-resume", "--input", "sheet.csv", "--fasta", data / "ref.fa.gz"),
        *("--exclude_bed", data / "skip.bed", "--callers", "delly,lumpy,tiddit", "--skip_primers"),
    ]


def test_a_mixed_sheet_survives_a_kill_and_takes_another_sample(simulated, mixed, tmp_path):
    (first, data), results = simulated, tmp_path / "results"
    rows = [f"ana,{mixed}/a.cram", f"{ODD_NAME},{mixed}/b (1).bam", f"calls,,delly,{mixed}/delly.vcf.gz"]
    given = sorted(mixed.iterdir())

    with start(tmp_path, "run", PROJECT, *arguments(mixed, tmp_path, rows)) as process:
        assert any("CALL:TIDDIT" in line for line in process.stdout)
        process.kill()
    run(tmp_path, *arguments(mixed, tmp_path, rows))

    assert "REPAIR_ALIGNMENT (ana)" in tasks(results, "CACHED")
    (undisturbed := tmp_path / "undisturbed").mkdir()
    run(undisturbed, *arguments(mixed, undisturbed, rows[::-1]))
    for name in ("cohort.vcf.gz", "fused/ana.vcf.gz", f"fused/{ODD_NAME}.vcf.gz"):
        assert list(map(str, records(results / name))) == list(map(str, records(undisturbed / "results" / name)))

    assert sorted(mixed.iterdir()) == given
    qc = {qc["sample"]: qc for qc in (json.loads(path.read_text()) for path in results.glob("qc/*.json"))}
    assert (qc["ana"]["repairs"], qc[ODD_NAME]["repairs"]) == (["format"], ["read_groups", "split_reads", "order"])
    assert list(records(results / "cohort.vcf.gz")[0].samples) == ["ana", "calls", ODD_NAME]
    uncovered = [site for site in records(results / "cohort.vcf.gz") if site.chrom == "chr1"]
    assert {site.samples[ODD_NAME]["GT"] for site in uncovered if site.stop < 90_000} == {(None, None)}
    truth = [record for record in records(data / "ben/truth.vcf") if record.chrom == "chr2" and record.pos > 60_000]
    deletions = [record for record in truth if record.info["SVTYPE"] == "DEL"]
    assert share_found(deletions, accepted(results / f"fused/{ODD_NAME}.vcf.gz")) >= 0.75

    def delly(folder):
        calls = records(folder / "calls/ana/delly.vcf.gz")
        return [(call.pos, call.stop) for call in calls if call.chrom == "chr2" and "PASS" in call.filter]

    assert delly(results) == [call for call in delly(first) if call[0] > 60_000] != delly(first)

    run(tmp_path, *arguments(mixed, tmp_path, [*rows, f"new,,,,{data}/ana/L1_R1.fastq.gz,{data}/ana/L1_R2.fastq.gz"]))
    called = [task for task in tasks(results) if task.split()[0].lower() in CALLERS]
    assert called == ["DELLY (new)", "LUMPY (new)", "TIDDIT (new)"]


def test_a_failed_caller_stops_the_run_or_counts_as_not_run(mixed, tmp_path):
    options = arguments(mixed, tmp_path, [f"ana,{mixed}/a.cram"])
    # With this setting TIDDIT writes nothing, and exits 0.
    (tmp_path / "nextflow.config").write_text("process { withName: TIDDIT { ext.args = '-l 1' } }")
    output = refusal(tmp_path, *options)
    assert "Error executing process > 'SV_WEAVE:CALL:TIDDIT (ana)'" in output
    assert output.count("ERROR ~") == 1

    assert "tiddit failed on ana" in run(tmp_path, *options, "--skip_failed_callers", "--skip_genotyping")
    summary = json.loads((tmp_path / "results/fused/ana.summary.json").read_text())
    assert list(summary["callers"]) == ["delly", "lumpy"]


def test_an_empty_bam_is_refused_before_any_caller_starts(simulated, mixed, tmp_path):
    with pysam.AlignmentFile(str(simulated[0] / "alignments/ana.bam")) as template:
        pysam.AlignmentFile(str(tmp_path / "empty.bam"), "wb", template=template).close()
    output = refusal(tmp_path, *arguments(mixed, tmp_path, [f"ana,{mixed}/a.cram", "nobody,empty.bam"]))
    assert "Sample 'nobody': the alignment file holds no reads" in output
    assert "CALL:" not in output


def test_unequal_fastq_files_are_refused(mixed, tmp_path):
    write_reads(tmp_path, lanes={"ana": 2}, contigs={"chr1": 20_000}, depth=2)
    lines = gzip.decompress((tmp_path / "ana/L1_R2.fastq.gz").read_bytes()).splitlines(keepends=True)
    (tmp_path / "short.fq").write_bytes(b"".join(lines[:-4]))
    output = refusal(tmp_path, *arguments(mixed, tmp_path, ["ana,,,,ana/L1_R1.fastq.gz,short.fq"]))
    assert "Error: ana, lane 1: the FASTQ files" in output.partition("Command error")[2]
