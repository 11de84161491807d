import numpy as np
import polars as pl
import primer3
import pybwa
import pysam
import pytest

from commands import refused, sv_weave
from in_silico import as_stated, products, reverse_complement
from svweave.core.errors import InputError
from svweave.io.reference import Reference
from svweave.verify.genome import IndexedGenome, SnpFile
from svweave.verify.oligos import Binding, Oligo, can_pair
from svweave.verify.run import run_primers

TARGETS = {
    "deletion": ("DEL", 2_000, 3_200, None),
    "insertion": ("INS", 5_000, 5_000, 300),
    "inversion": ("INV", 7_000, 9_000, None),
    "small inversion": ("INV", 11_000, 11_300, None),
    "duplication": ("DUP", 13_000, 16_000, None),
    "repeat in the middle": ("DUP", 18_000, 21_000, None),
    "repeat in the near flank": ("DEL", 23_000, 23_400, None),
    "snps in the near flank": ("DEL", 26_000, 26_100, None),
    "same deletion": ("DEL", 2_000, 3_200, None),
    "unknown length": ("INS", 28_000, 28_000, None),
    "repeat in the whole flank": ("DEL", 30_000, 30_400, None),
    "contig start": ("DEL", 100, 900, None),
    "tiny duplication": ("DUP", 33_000, 33_055, None),
    "translocation": ("TRA", 34_000, 34_000, None),
}
WITHOUT_ASSAY = {
    "repeat in the whole flank": "unique in the genome",
    "contig start": "contig end",
    "translocation": "translocations",
}
SNPS = range(25_500, 25_800, 15)
CHR1 = "".join(np.random.default_rng(0).choice(list("ACGT"), 36_000))
CHR2 = CHR1[19_000:20_000] + reverse_complement(CHR1[22_480:22_820]) + CHR1[29_200:29_850]


def write_snps(path, contig="1"):
    records = "".join(f"{contig}\t{position + 1}\t.\t{CHR1[position]}\tN\t.\t.\t.\n" for position in SNPS)
    path.write_text("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + records)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("primers")
    (folder / "genome").mkdir()
    (folder / "genome/ref.fa").write_text(f">chr1\n{CHR1[:9_000]}{CHR1[9_000:].lower()}\n>chr2 copies\n{CHR2}\n")
    rows = [(call, "1", *site) for call, site in TARGETS.items()]
    pl.DataFrame(rows, ["call", "chrom", "type", "start", "end", "size"], orient="row").write_csv(folder / "t.csv")
    write_snps(folder / "snps.vcf")
    options = "--fasta genome/ref.fa --snps snps.vcf --out assays.tsv --order order.csv"
    sv_weave("primers", "t.csv", *options.split(), cwd=folder)
    return folder


def reactions(folder, call):
    return pl.read_csv(folder / "assays.tsv", separator="\t").filter(call=call).to_dicts()


@pytest.mark.parametrize("call", [call for call in TARGETS if call not in (*WITHOUT_ASSAY, "unknown length")])
def test_both_alleles_give_the_stated_products(folder, call):
    rows = reactions(folder, call)
    assert [row["reaction"] for row in rows] == (["A/B", "C/D", "A/C", "B/D"] if "inversion" in call else ["F/R"])
    assert all(as_stated(row, CHR1, TARGETS[call][3]) for row in rows)
    assert all(row["reference_product_bp"] or row["variant_product_bp"] for row in rows)


@pytest.mark.parametrize(("call", "reason"), WITHOUT_ASSAY.items())
def test_a_target_without_an_assay_says_why(folder, call, reason):
    (row,) = reactions(folder, call)
    assert row["primer_1"] is None
    assert reason in row["note"]


@pytest.mark.parametrize("strands", ["+-", "-+", "++", "--"])
def test_a_translocation_gets_a_product_across_its_junction(folder, strands):
    other = "".join(np.random.default_rng(1).choice(list("ACGT"), 3_000))
    (folder / "two.fa").write_text(f">a\n{CHR1[:3_000]}\n>b\n{other}\n")
    site = f"x,a,1500,1500,TRA,b,1200,{strands}"
    (folder / "tra.csv").write_text(f"call,chrom,start,end,type,mate_chrom,mate_pos,strands\n{site}\n")
    (row,) = run_primers(folder / "tra.csv", folder / "two.fa", folder / "tra.tsv").to_dicts()
    left = CHR1[:1_500] if strands[0] == "+" else reverse_complement(CHR1[1_499:3_000])
    right = other[1_199:] if strands[1] == "-" else reverse_complement(other[:1_200])
    assert list(map(len, products(left + right, (row["primer_1"], row["primer_2"])))) == [row["variant_product_bp"]]


def test_a_copy_on_an_alt_contig_is_no_second_place(tmp_path):
    (tmp_path / "ref.fa").write_text(f">chr1\n{CHR1[:4_000]}\n>chr1_KI270762v1_alt\n{CHR1[500:3_900]}\n")
    (tmp_path / "t.csv").write_text("call,chrom,start,end,type\nx,chr1,2000,2600,DEL\n")
    assert run_primers(tmp_path / "t.csv", tmp_path / "ref.fa", tmp_path / "a.tsv")["assay"].to_list() == ["PCR"]


def test_an_insertion_of_unknown_length_has_no_stated_variant_product(folder):
    (row,) = reactions(folder, "unknown length")
    assert (row["variant_product_bp"], "unknown" in row["note"]) == (None, True)


def test_primers_keep_200_bp_from_the_breakpoints_and_within_500(folder):
    (row,) = reactions(folder, "deletion")
    assert 1_500 <= row["primer_1_start"] <= 1_800 - len(row["primer_1"])
    assert 3_400 <= row["primer_2_start"] <= 3_700 - len(row["primer_2"])


@pytest.mark.parametrize("call", ["repeat in the near flank", "snps in the near flank"])
def test_a_blocked_flank_is_widened(folder, call):
    (row,) = reactions(folder, call)
    assert 500 < row["start"] - row["primer_1_start"] <= 750
    assert not set(range(row["primer_1_start"], row["primer_1_start"] + len(row["primer_1"]))) & set(SNPS)


@pytest.mark.parametrize(("call", "window"), [("duplication", 14_000), ("repeat in the middle", 20_000)])
def test_droplet_assays_follow_the_paper(folder, call, window):
    (row,) = reactions(folder, call)
    assert window <= row["primer_1_start"] <= window + 1_000 - row["reference_product_bp"]
    assert 60 <= row["reference_product_bp"] <= 100
    assert not row["probe"].startswith("G")
    assert all(
        3 <= primer3.calc_tm(row["probe"]) - primer3.calc_tm(row[name]) <= 10 for name in ("primer_1", "primer_2")
    )


def test_the_order_has_each_oligo_once(folder):
    assays, order = pl.read_csv(folder / "assays.tsv", separator="\t"), pl.read_csv(folder / "order.csv")
    used = {
        row for role in ("primer_1", "primer_2", "probe") for row in assays[f"{role}_name", role].drop_nulls().rows()
    }
    assert sorted(order["name", "sequence"].rows()) == sorted(used)
    assert order["sequence"].is_unique().all()


def test_nothing_is_written_beside_the_reference(folder):
    assert [path.name for path in (folder / "genome").iterdir()] == ["ref.fa"]


def test_an_existing_index_finds_what_a_scan_finds_and_another_genomes_is_refused(folder, tmp_path):
    pybwa.BwaIndex.index(folder / "genome/ref.fa", prefix=tmp_path / "given")
    (tmp_path / "given.dict").unlink()
    genome = IndexedGenome(Reference(folder / "genome/ref.fa"), tmp_path / "given", None, threads=1)
    for exact in (CHR1[100:120], CHR1[19_100:19_122], CHR1[22_500:22_522], reverse_complement(CHR1[29_300:29_320])):
        query = exact[:5] + reverse_complement(exact[5]) + exact[6:]
        expected = []
        for chrom, bases in (("chr1", CHR1), ("chr2", CHR2)):
            windows = np.lib.stride_tricks.sliding_window_view(np.array(list(bases)), len(query))
            for forward, strand in ((True, query), (False, reverse_complement(query))):
                misses = (windows != list(strand)).sum(1)
                expected += [(chrom, start, forward, misses[start]) for start in np.flatnonzero(misses <= 2)]
        assert sorted(genome.bindings([query])[query]) == sorted(expected)
    (tmp_path / "other.fa").write_text(f">chr1\n{CHR2}\n")
    with pytest.raises(InputError, match="index is not of"):
        IndexedGenome(Reference(tmp_path / "other.fa"), tmp_path / "given", None, 1).bindings([query])


def test_unique_primers_that_also_amplify_a_diverged_copy_are_not_paired(folder):
    (row,) = reactions(folder, "deletion")
    left, right = Oligo(row["primer_1"], 0, 22, True, 60, 0), Oligo(row["primer_2"], 600, 622, False, 60, 0)
    for apart_bp, allowed in ((900, False), (90_000, True)):
        bindings = {
            left.sequence: [Binding("1", 0, True, 0), Binding("2", 100, True, 2)],
            right.sequence: [Binding("1", 600, False, 0), Binding("2", 100 + apart_bp, False, 2)],
        }
        assert can_pair(left, right, bindings) == allowed


def test_snps_are_the_same_with_an_index_and_must_share_a_contig(folder, tmp_path):
    reference, plain = Reference(folder / "genome/ref.fa"), write_snps(tmp_path / "snps.vcf")
    packed = tmp_path / pysam.tabix_index(str(plain), preset="vcf", keep_original=True)
    for path in (plain, packed):
        assert SnpFile(path, reference).positions("chr1", 25_515, 25_545) == [25_515, 25_530]
        assert SnpFile(path, reference).positions("chr2", 0, 1_000) == []
    with pytest.raises(InputError, match="none of its contigs"):
        SnpFile(write_snps(tmp_path / "worm.vcf", "II"), reference)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,chr2,5000,6000,DEL", "line 2: chr2:5000-6000 is not in the reference"),
        ("x,1,2e+03,3000,DEL", "plain digits"),
    ],
)
def test_targets_that_do_not_fit_the_reference_are_refused(folder, tmp_path, row, message):
    (tmp_path / "t.csv").write_text(f"call,chrom,start,end,type\n{row}\n")
    assert message in refused("primers", "t.csv", "--fasta", folder / "genome/ref.fa", "--out", "a.tsv", cwd=tmp_path)
    assert not (tmp_path / "a.tsv").exists()
