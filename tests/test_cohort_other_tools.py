"""Other tools take the cohort VCF, and count what it counts."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cohort_files import GRCH38, call, clear_deletion, deletion, merge, sites_of, write_ped, write_samples


def find(tool):
    return shutil.which(tool) or shutil.which(tool, path=Path(sys.executable).parent)


def needs(tool):
    return pytest.mark.skipif(not find(tool), reason=f"needs {tool}")


def run(tool, *arguments):
    return subprocess.run([find(tool), *map(str, arguments)], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    shared = [
        deletion(1000, 2000, genotype="./."),
        call(10_000, "<DUP>", "END=90000;IMPRECISE;CIPOS=-500,500;CIEND=-500,500", genotype="./1"),
        call(200_000, "N" + "ACGT" * 20),
        call(300_000, "<TRA>", "CHR2=chrX;END=100000"),
        deletion(9_000_000, 9_001_000, chrom="chrX", genotype="1/1"),
        deletion(9_000_000, 9_001_000, chrom="chrY"),
    ]
    kid = [*shared, clear_deletion(500_000, 505_000)]
    paths = write_samples(folder, GRCH38, kid=kid, mum=shared, dad=[deletion(1000, 2000, passed="LowScore")])
    merge(folder, paths, ped=write_ped(folder))
    return folder / "cohort.vcf.gz"


def test_each_record_has_what_annotators_and_genotypers_read(cohort):
    sites = {site.id: site for site in sites_of(cohort)}
    assert all({"SVTYPE", "CIPOS", "CIEND"} <= site.info.keys() and site.alt != "<TRA>" for site in sites.values())
    assert [site.info["CIPOS"] for site in sites.values() if "IMPRECISE" in site.info] == ["-500,500"]
    first, second = (site for site in sites.values() if site.info["SVTYPE"] == "BND")
    for site, mate in ((first, second), (second, first)):
        assert [site.info[key] for key in ("MATEID", "CHR2", "END2")] == [mate.id, mate.chrom, str(mate.pos)]


@needs("bcftools")
def test_bcftools_counts_the_same_alleles(cohort, tmp_path):
    run("bcftools", "annotate", "-x", "INFO/AC,INFO/AN", "-o", tmp_path / "bare.vcf", cohort)
    run("bcftools", "view", "-c1", "-o", tmp_path / "counted.vcf", tmp_path / "bare.vcf")
    counted = run("bcftools", "query", "-f", r"%ID %AC %AN\n", tmp_path / "counted.vcf").splitlines()
    assert counted == [f"{site.id} {site.info['AC']} {site.info['AN']}" for site in sites_of(cohort)]


@needs("plink2")
def test_plink2_counts_the_same_alleles(cohort, tmp_path):
    (tmp_path / "sex.psam").write_text("#IID\tSEX\ndad\t1\nkid\t1\nmum\t2\n")
    options = "--split-par hg38 --freq counts --threads 1 --memory 640"
    run("plink2", "--vcf", cohort, "--psam", tmp_path / "sex.psam", *options.split(), "--out", tmp_path / "p")
    titles, *rows = (line.split("\t") for line in (tmp_path / "p.acount").read_text().splitlines())
    counts = [tuple(row[titles.index(name)] for name in ("ID", "ALT_CTS", "OBS_CT")) for row in rows]
    assert counts == [(site.id, site.info["AC"], site.info["AN"]) for site in sites_of(cohort)]


@needs("truvari")
def test_truvari_matches_a_sample_with_itself(cohort, tmp_path):
    options = "--bSample kid --cSample kid --pctseq 0 --sizemax 1000000 --no-ref a"
    run("truvari", "bench", "-b", cohort, "-c", cohort, *options.split(), "-o", tmp_path / "bench")
    summary = json.loads((tmp_path / "bench" / "summary.json").read_text())
    assert summary["TP-base"] >= 6
    assert (summary["FP"], summary["FN"]) == (0, 0)
