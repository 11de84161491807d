"""A trio with reads, as in the demo: the catalogue, genotypes, inheritance, genes and plots, with no container."""

import pytest
from nextflow import accepted, records, run, table, tasks

from svweave.simulate.family import write_family


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    """The father has only reads, and only the pedigree gives the sexes."""
    folder = tmp_path_factory.mktemp("family")
    de_novo = write_family(folder, {"chr1": 400_000})
    calls = [
        f"{row}," for row in (folder / "sheet.csv").read_text().splitlines() if row.startswith(("child", "mother"))
    ]
    reads = [f"{name},,,{name}/{name}.bam" for name in ("child", "father", "mother")]
    (folder / "trio.csv").write_text("\n".join(["sample,caller,vcf,bam", *calls, *reads]))
    run(
        folder,
        *("-profile", "tiny", "--input", "trio.csv", "--fasta", "reference.fa", "--callers", "none", "--skip_primers"),
        *("--catalog", "catalog.vcf", "--frequencies", "catalog.vcf", "--ped", "family.ped", "--genes", "genes.gff3"),
    )
    return folder, de_novo


def test_the_catalogue_is_a_caller_and_may_be_the_only_one(family):
    results = family[0] / "results"
    assert {call.info["CALLERS"] for call in accepted(results / "fused/father.vcf.gz")} == {("catalog",)}
    child = [call.info["CALLERS"] for call in accepted(results / "fused/child.vcf.gz")]
    assert any({"catalog", "manta"} <= set(callers) for callers in child)
    assert (results / "calls/child/catalog.vcf.gz").exists()
    assert not [name for name in tasks(results) if name.startswith(("PREPARE_REFERENCE", "REPAIR"))]


def test_the_de_novo_deletion_has_its_gene_and_the_parents_reads(family):
    folder, de_novo = family
    (site,) = (site for site in records(folder / "results/cohort.vcf.gz") if "DENOVO" in site.info)
    assert abs(site.pos - de_novo.start) < 50
    assert site.info["GENE_EFFECTS"] == ("coding_exon",)
    assert [sample["RGT"] for sample in site.samples.values()] == ["0/1", "0/0", "0/0"]
    assert "ID=father,Sex=male" in str(site.header)


def test_the_tables_and_plots_are_made(family):
    results = family[0] / "results"
    assert any(row["pop_af"] for row in table(results / "cohort.tsv"))
    assert table(results / "cohort.families.tsv")[0]["denovo"] == "1"
    assert sum(name.startswith("PLOT_READS") for name in tasks(results)) == 3


def test_a_later_sample_is_genotyped_at_the_cohorts_sites(family):
    folder, _ = family
    (folder / "later.csv").write_text("sample,bam\ntwin,child/child.bam\n")
    cohort = ("--add_to_cohort", "results/cohort.vcf.gz")
    run(folder, "--input", "later.csv", "--fasta", "reference.fa", *cohort, "--outdir", "added")
    before, after = (records(folder / name / "cohort.vcf.gz") for name in ("results", "added"))
    assert [site.id for site in after] == [site.id for site in before]
    assert list(after[0].samples) == ["child", "father", "mother", "twin"]
    agree = [site.samples["twin"]["GT"] == site.samples["child"]["GT"] for site in after]
    assert sum(agree) > 0.8 * len(agree)
    assert not [name for name in tasks(folder / "added") if name.startswith(("FUSE", "COHORT"))]
