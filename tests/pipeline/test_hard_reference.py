"""The pipeline from FASTQ on a reference with GRCh38's difficulties, and with its tools killed midway."""

import json

import numpy as np
import pysam
import pytest
from hard_reference import ALT_CONTIG, GAP, PILEUP, UNDER_ALT, write_references
from nextflow import accepted, records, run, table, tasks

from svweave.simulate.population import random_bases

pytestmark = pytest.mark.docker

# Each runs in the background of a first attempt, and kills one process of that task: BWA once it has written
# some alignments, and one of CNVpytor's workers.
KILLS = r"""
process {
    withName: BWA_MEM {
        ext.args = { task.attempt > 1 || chunk != 2 ? '' : '''-K 100000 $({
            until pid=$(pgrep -P $$ -x bwa) && grep -qE 'wchar: [0-9]{7}' /proc/$pid/io; do sleep 0.01; done
            kill -KILL $pid; } > /dev/null 2>&1 &)''' }
    }
    withName: CNVPYTOR {
        resourceLimits = [cpus: 2, memory: 3.GB]
        ext.args = { task.attempt > 1 ? '' : '''$({
            until pid=$(pgrep -n -P "$(pgrep -P $$ -f run-cnvpytor)" -f run-cnvpytor); do sleep 0.01; done
            kill -KILL $pid; } > /dev/null 2>&1 &)''' }
    }
}
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(2)
    write_references(
        folder, {"chr1": random_bases(rng, 140_000).tobytes(), "chr2": random_bases(rng, 60_000).tobytes()}
    )
    return folder / "hard"


def run_on(data, folder, *arguments, config=""):
    (folder / "nextflow.config").write_text(config)
    run(
        folder,
        *("-profile", "docker,tiny", "--input", data / "sheet.csv", "--fasta", data / "ref.fa", "--outdir", "results"),
        *("--chunk_pairs", 15_000, "--save_alignments", *arguments),
    )
    return folder / "results"


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    return run_on(data, tmp_path_factory.mktemp("undisturbed"))


def test_a_deletion_under_an_alt_contig_passes_and_gets_primers(results):
    (call,) = [call for call in accepted(results / "fused/ana.vcf.gz") if call.chrom == "chr1" and call.pos < GAP[0]]
    assert (call.pos, call.stop) == pytest.approx((UNDER_ALT.start, UNDER_ALT.end), abs=10)
    assert {"delly", "dysgu", "lumpy", "tiddit"} <= set(call.info["CALLERS"])
    assays = [row for row in table(results / "assays.tsv") if (row["chrom"], row["start"]) == ("chr1", str(call.pos))]
    assert assays
    assert all(row["primer_1"] and row["primer_2"] for row in assays)


def test_the_hard_regions_are_listed_and_not_called(results):
    rows = [line.split("\t") for line in (results / "qc/ana.excluded.bed").read_text().splitlines()]
    assert {name: reason for name, _, _, reason in rows}[ALT_CONTIG] == "alt"
    assert len({name for name, *_ in rows}) == 3302
    gap, pileup = [(int(start), int(end), reason) for name, start, end, reason in rows if name == "chr1"]
    assert gap == (*GAP, "gap")
    assert pileup == (pytest.approx(PILEUP[0] - 500, abs=500), pytest.approx(PILEUP[1] + 500, abs=500), "pileup")
    for caller in ("delly", "dysgu", "lumpy", "tiddit"):
        with pysam.BGZFile(str(results / f"calls/ana/{caller}.vcf.gz")) as lines:
            places = [line.decode().split("\t")[:2] for line in lines if not line.startswith(b"#")]
        assert {name for name, _ in places} == {"chr1", "chr2"}, caller
        assert not [at for name, at in places if name == "chr1" and PILEUP[0] <= int(at) <= PILEUP[1]], caller


def test_each_tool_reports_its_version(results):
    versions = json.loads((results / "pipeline_info/run.json").read_text())["versions"]
    expected = {"bwa": "0.7.18", "samtools": "1.21", "delly": "1.1.8", "lumpy": "0.3.1", "tiddit": "3.6.1"}
    assert versions.items() >= (expected | {"dysgu": "1.9.0", "cnvpytor": "1.3.2"}).items()


def test_a_killed_aligner_and_a_killed_worker_are_retried_with_the_same_records(data, results, tmp_path):
    again = run_on(data, tmp_path, "--callers", "cnvpytor", "--skip_primers", "--skip_genotyping", config=KILLS)
    assert tasks(again, "FAILED") == ["BWA_MEM (ana lane 1 chunk 2)", "CNVPYTOR (ana)"]
    assert {
        row["exit"] for row in table(next(again.glob("pipeline_info/execution_trace_*"))) if row["status"] == "FAILED"
    } == {"137"}
    assert pysam.view(str(again / "alignments/ana.bam")) == pysam.view(str(results / "alignments/ana.bam"))
    assert (again / "calls/ana/cnvpytor.tsv").read_text() == (results / "calls/ana/cnvpytor.tsv").read_text()
    assert records(again / "fused/ana.vcf.gz")
