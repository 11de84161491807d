"""`annotate`: genes, population frequencies and the spreadsheet table."""

import csv
import random
import shutil
import subprocess

import pysam
import pytest

from call_text import save, tabbed, vcf
from cohort_files import CONTIGS, call, clear_deletion, deletion, merge, sites_of, text_of, write_ped, write_samples
from commands import sv_weave
from svweave.cohort.annotation import run_annotate
from svweave.cohort.run import run_liftover
from svweave.cohort.table import carrier_tables, site_table
from svweave.core.errors import InputError
from svweave.io.vcf_writer import indexed_vcf
from vcf_checks import complaints

# One gene: an untranslated exon, an intron, and an exon that is partly coding.
PARTS = (("exon", 10_001, 11_000), ("exon", 18_001, 20_000), ("CDS", 18_001, 19_000))
GFF = "##gff-version 3\n" + tabbed(
    "1 x gene 10001 20000 . + . ID=gene:G1;Name=A%3BB",
    "1 x mRNA 10001 20000 . + . ID=T1;Parent=gene:G1;Name=A-201",
    *(f"1 x {kind} {start} {end} . + . Parent=T1;Name=E" for kind, start, end in PARTS),
    "##FASTA",
    ">1",
    "ACGT",
)
GTF = "".join(
    f'chr1\tx\t{kind}\t{start}\t{end}\t.\t+\t.\tgene_id "G1"; gene_name "AB";\n' for kind, start, end in PARTS
)
EFFECTS = [
    (deletion(9000, 10_000), None),
    (deletion(20_000, 21_000), None),
    (deletion(10_000, 20_000), "whole_gene"),
    (deletion(12_000, 18_000), "intron"),
    (deletion(17_900, 18_001), "coding_exon"),
    (deletion(19_000, 19_500), "noncoding_exon"),
    (call(15_000, "<DUP>", "END=90000"), "coding_exon&breakpoint"),
    (call(2000, "<INV>", "END=12000"), "noncoding_exon&breakpoint"),
    (call(18_500, "<INS>", "SVLEN=300"), "coding_exon"),
    (call(300, "]chr1:15000]N", chrom="chr2"), "intron&breakpoint"),
]


def annotated(folder, cohort=None, **options):
    run_annotate(cohort or folder / "cohort.vcf.gz", folder / "annotated.vcf.gz", **options)
    return sites_of(folder / "annotated.vcf.gz")


@pytest.mark.parametrize(("text", "name"), [(GFF, "A%3BB"), (GTF, "AB")])
def test_how_each_type_hits_a_gene(tmp_path, text, name):
    merge(tmp_path, write_samples(tmp_path, **{str(n): [record] for n, (record, _) in enumerate(EFFECTS)}))
    for site in annotated(tmp_path, genes=save(tmp_path / "genes.txt", text)):
        (carrier,) = (sample for sample, genotype in site.genotypes.items() if genotype == "0/1")
        effect = EFFECTS[int(carrier)][1]
        assert (site.info.get("GENES"), site.info.get("GENE_EFFECTS")) == (effect and name, effect)
    assert complaints(tmp_path / "annotated.vcf.gz") == ""


@pytest.mark.skipif(not shutil.which("bedtools"), reason="needs bedtools")
def test_the_genes_are_those_that_bedtools_finds(tmp_path):
    draw = random.Random(1)

    def spans(count):
        starts = [(draw.choice(["chr1", "chr2"]), draw.randrange(1, 300) * 100) for _ in range(count)]
        return [(chrom, start, start + draw.choice([100, 500, 9000])) for chrom, start in starts]

    genes = (f"{chrom} x gene {start + 1} {end} . + . ID=G{n}" for n, (chrom, start, end) in enumerate(spans(80)))
    gff = save(tmp_path / "genes.gff3", tabbed(*genes))
    merge(tmp_path, write_samples(tmp_path, A=[deletion(start, end, chrom=chrom) for chrom, start, end in spans(200)]))
    sites = annotated(tmp_path, genes=gff)
    bed = save(tmp_path / "sites.bed", tabbed(*(f"{s.chrom} {s.pos} {s.info['END']} {s.id}" for s in sites)))
    found = subprocess.check_output(["bedtools", "intersect", "-wa", "-wb", "-a", bed, "-b", gff], text=True)
    theirs = {(cells[3], cells[-1].removeprefix("ID=")) for cells in map(str.split, found.splitlines())}
    assert {(s.id, gene) for s in sites if "GENES" in s.info for gene in s.info["GENES"].split(",")} == theirs
    assert len(theirs) > 1000


POPULATION = vcf(
    "1 10100 common N <DEL> . PASS END=12100;AF=0.3",
    "1 10100 rarer N <DEL> . PASS END=12000;AF=0.01",
    "1 30000 smaller N <DEL> . PASS END=30400;AF=0.5",
    "1 30000 gain N <DUP> . PASS END=32000;AF=0.5",
    "1 50020 alu N <INS:ME:ALU> . PASS END=50021;SVLEN=280;AC=5;AN=20",
    "1 70000 two N <DUP>,<DEL> . PASS END=71000;AF=0.1,0.2",
    "2 310 join N <BND> . PASS SVTYPE=BND;CHR2=1;END2=90010;AF=0.001",
    samples=(),
)


@pytest.mark.parametrize("indexed", [False, True])
def test_frequencies_are_matched_by_type_size_and_place(tmp_path, indexed):
    calls = [deletion(10_000, 12_000), deletion(30_000, 32_000), call(50_000, "<INS>", "SVLEN=300")]
    merge(tmp_path, write_samples(tmp_path, A=[*calls, deletion(70_000, 71_000), call(90_000, "N[chr2:300[")]))
    path = save(tmp_path / "population.vcf", POPULATION)
    if indexed:
        path = tmp_path / pysam.tabix_index(str(path), preset="vcf")
    assert [(site.info.get("POP_AF"), site.info.get("POP_ID")) for site in annotated(tmp_path, frequencies=path)] == [
        ("0.3", "common"),
        (None, None),
        ("0.25", "alu"),
        ("0.2", "two"),
        ("0.001", "join"),
        ("0.001", "join"),
    ]


def test_a_panel_gives_frequencies_from_its_genotypes_and_a_rerun_replaces_them(tmp_path):
    plain = save(tmp_path / "any.vcf", vcf("chr1 100 . N <DEL> . . END=900", "chr1 200 . A C . . .", samples=()))
    panel = save(tmp_path / "panel.vcf", vcf("chr1 100 . N <DEL> . . END=900 GT:GQ 0|1:11 0/0:1 ./.:1", samples="abc"))
    assert [site.info.get("POP_AF") for site in annotated(tmp_path, plain, frequencies=panel)] == ["0.25", None]
    first = (tmp_path / "annotated.vcf.gz").rename(tmp_path / "first.vcf.gz")
    annotated(tmp_path, first, frequencies=panel)
    assert text_of(tmp_path / "annotated.vcf.gz") == text_of(first)


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("genes", GTF.replace("chr1", "NC_000001.11"), "are none of the VCF's"),
        ("genes", GTF.replace("\t1", "\t91").replace("\t2", "\t92").replace("\t9", "\t99"), "another genome build"),
        ("genes", "chr1\t100\t200\tgene\n", "line 1: expected GFF3 or GTF"),
        ("genes", "", "has no gene"),
        ("frequencies", vcf("NC_1 1000 . N <DEL> . . END=2000;AF=1", samples=()), "are none of those in"),
        ("frequencies", vcf(contigs={"1": 999}), "different genome builds"),
        ("frequencies", vcf("chr1 1000 . N <DEL> . . END=2000", samples=()), "no INFO/AF"),
    ],
)
def test_files_that_do_not_fit_are_refused(tmp_path, option, text, message):
    (sample,) = write_samples(tmp_path, A=[deletion(1000, 2000)])
    with pytest.raises(InputError, match=message):
        annotated(tmp_path, sample, **{option: save(tmp_path / "input.txt", text)})


def test_the_table_is_safe_in_a_spreadsheet(tmp_path):
    calls = {"=kid": [clear_deletion(10_000, 20_000), call(7000, "N[chr2:300[", genotype="1/1")], "mum": []}
    paths = write_samples(tmp_path, **calls, dad=[call(7000, "N[chr2:300[", passed="LowQual")])
    merge(tmp_path, paths, ped=write_ped(tmp_path, "F =kid dad mum 1"))
    genes, table = save(tmp_path / "genes.gff3", GFF), tmp_path / "table.csv"
    sv_weave("annotate", tmp_path / "cohort.vcf.gz", "--genes", genes, "--table", table)
    join, loss = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [join[key] for key in ("type", "mate_pos", "copies:=kid", "copies:dad", "copies:mum")] == [
        "TRA",
        "300",
        "2",
        "",
        "0",
    ]
    assert [loss[key] for key in ("gene_effects", "denovo", "inheritance:=kid", "probability")] == [
        "A;B:whole_gene",
        "'=kid",
        "denovo",
        "0.99",
    ]


def test_a_cohort_of_the_first_release_is_still_read(tmp_path):
    records = (
        "chr1 1000 DEL_1 N <DEL> . PASS SVTYPE=DEL;END=1500;AC=1;AN=3;CARRIERS=2 GT:NC:PR ./.:2:0.9 ./1:1 0/0",
        "chr1 7000 TRA_2 N <TRA> . PASS SVTYPE=BND;CHR2=chr2;POS2=300;CARRIERS=1 GT:NC:PR 0/0 ./. 0/1:1",
    )
    with indexed_vcf(old := tmp_path / "old.vcf.gz", 0) as write:
        write(vcf(*records, samples="abc", contigs=CONTIGS, meta=["##source=sv-weave 0.1.0"]).encode())
    assert site_table(old).select("type", "carriers", "genes").rows() == [("DEL", 2, []), ("TRA", 1, [])]
    (carriers,) = carrier_tables(old)
    assert carriers.select("record", "sample", "genotype").rows() == [(0, "a", "0/1"), (0, "b", "0/1"), (1, "c", "0/1")]
    assert len(annotated(tmp_path, old, genes=save(tmp_path / "genes.gtf", GTF), table=tmp_path / "table.tsv")) == 2
    chain = "".join(
        f"chain 1 {name} {size} + 0 {size} {name} {size} + 0 {size} 1\n{size}\n\n" for name, size in CONTIGS.items()
    )
    fasta = save(tmp_path / "new.fa", "".join(f">{name}\n{'A' * size}\n" for name, size in CONTIGS.items()))
    run_liftover(old, save(tmp_path / "same.chain", chain), fasta, tmp_path / "lifted.vcf.gz")
    assert [site.alt for site in sites_of(tmp_path / "lifted.vcf.gz")] == ["<DEL>", "<BND>", "<BND>"]
