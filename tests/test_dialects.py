"""Each caller's dialect is read as its authors meant it, and survives `normalize`."""

import gzip
import re

import pysam
import pytest

from call_text import load_callers, load_text, vcf
from dialects import DIALECTS, describe
from svweave.callsets.normalized import write_normalized
from svweave.core.calls import MEASURE_COLUMNS
from svweave.core.matching import translocation_pairs
from vcf_checks import complaints


def normalize(folder, text, sample=None):
    loaded = load_text(folder, text, sample)
    write_normalized(folder / "out.vcf.gz", loaded, None)
    return loaded, folder / "out.vcf.gz"


@pytest.mark.parametrize("name", DIALECTS)
def test_dialect_is_read(tmp_path, name):
    dialect = DIALECTS[name]
    loaded = load_text(tmp_path, dialect.text, dialect.sample)
    assert sorted(map(describe, loaded.sample.calls.iter_rows(named=True))) == sorted(dialect.calls)
    assert loaded.counts["caller"]["dropped"] == dialect.dropped


@pytest.mark.parametrize("name", DIALECTS)
def test_normalized_dialect_is_valid_and_reads_back_the_same(tmp_path, capfd, name):
    loaded, out = normalize(tmp_path, DIALECTS[name].text, DIALECTS[name].sample)
    assert complaints(out) + capfd.readouterr().err == ""
    again = load_text(tmp_path, out.read_bytes())
    assert again.sample.calls.drop("filter").rows() == loaded.sample.calls.drop("filter").rows()


def assert_same_output(folder, dialect, text):
    clean, changed = (normalize(folder, form, dialect.sample)[1].read_bytes() for form in (dialect.text, text))
    assert gzip.decompress(changed) == gzip.decompress(clean)


@pytest.mark.parametrize("name", [name for name in DIALECTS if name.endswith(("table", "converted", "merge", "manta"))])
def test_spaces_at_the_ends_of_lines_change_nothing(tmp_path, name):
    assert_same_output(tmp_path, DIALECTS[name], DIALECTS[name].text.replace("\n", "  \r\n"))


@pytest.mark.parametrize("name", [name for name in DIALECTS if name.endswith(" table")])
def test_a_table_with_old_mac_line_ends_loses_no_call(tmp_path, name):
    assert_same_output(tmp_path, DIALECTS[name], DIALECTS[name].text.replace("\n", "\r"))


@pytest.mark.parametrize("name", ["cnvnator table", "cn.mops table"])
def test_a_table_may_have_decimal_commas(tmp_path, name):
    assert_same_output(tmp_path, DIALECTS[name], re.sub(r"\.(?=[0-9])", ",", DIALECTS[name].text))


def test_normalize_keeps_filter_quality_and_numeric_fields(tmp_path):
    text = vcf("1 100 x N <DEL> 12.5 LowQual END=900;PE=6;SB=0.25;SOMATIC;TOOL=text GT:GQ:PR 0/1:10.8:3,4")
    with pysam.VariantFile(normalize(tmp_path, text)[1]) as file:
        (record,) = file
    assert (record.id, record.qual, list(record.filter)) == ("x", 12.5, ["LowQual"])
    assert (record.info["PE"], record.info["SB_"], record.info["SOMATIC"]) == ((6,), (0.25,), True)
    assert dict(record.samples["S"]) == {"GT": (0, 1), "GQ": 11, "PR": (3, 4)}


def test_a_flag_under_the_name_of_a_reserved_number_is_renamed(tmp_path):
    with pysam.VariantFile(normalize(tmp_path, vcf("1 100 . N <DEL> . . END=900;MQ;BQ GT 0/1"))[1]) as file:
        assert {"MQ", "BQ", "MQ_", "BQ_"} & set(file.header.info) == {"MQ_", "BQ_"}


@pytest.mark.parametrize(
    ("text", "pairs", "splits"),
    [
        (vcf("1 100 . N N[1:901[ . . . GT:AD:DP:SR:DR 0/1:19:40:12:7"), 7, 12),
        (vcf("1 100 . N <DEL> . . END=900 GT:PR:SR 0/1:30,7:20,12"), 7, 12),
        (vcf("1 100 . N <DEL> . . END=900;PE=10;SR=20 GT:PE:SR ./.:7:12 ./.:3:8", samples="ST"), 7, 12),
    ],
    ids=["svaba", "manta", "joint lumpy"],
)
def test_supporting_reads_are_found_whatever_their_shape(tmp_path, text, pairs, splits):
    fields = load_callers(tmp_path, fields="all", a=text).sample.fields["a"]
    assert fields.select("pairs", "splits").rows() == [(pairs, splits)]


@pytest.mark.parametrize(
    ("record", "measures"),
    [
        (
            "END=2000;pytorRD=0.5;pytorQ0=-1;pytorPN=0.25 GT:CN 0/1:1",
            {
                "by_depth": True,
                "read_depth_ratio": 0.5,
                "total_copy_number": 1,
                "ambiguous_fraction": 0,
                "gap_fraction": 0.25,
            },
        ),
        ("END=2000 REFCN:CN 2:1", {"by_depth": True, "read_depth_ratio": 0.5, "total_copy_number": 1}),
        (
            "END=20000;CT=3to5;IMPRECISE;CIPOS=-9,30;CIEND=-50,2 GT:GQ:RCL:RC:RCR:RDCN:DV 0/1:40:90:50:110:1:9",
            {
                "read_depth_ratio": 0.25,
                "total_copy_number": 1,
                "genotype_quality": 40,
                "start_margin_bp": 30,
                "end_margin_bp": 50,
            },
        ),
        ("END=20000;LTE=3,4 GT:CN:COV:DV 0/1:1:30,16,34:3", {"read_depth_ratio": 0.5, "total_copy_number": 1}),
        ("END=20000 GT:DHFFC:DHBFC 0/1:0.5:0.75", {"read_depth_ratio": 0.5}),
    ],
    ids=["cnvpytor", "erds", "delly", "tiddit", "duphold"],
)
def test_depth_genotype_quality_and_margins_are_read(tmp_path, record, measures):
    (call,) = load_text(tmp_path, vcf(f"1 100 . N <DEL> . . {record}")).sample.calls[MEASURE_COLUMNS.names()].to_dicts()
    assert {name: value for name, value in call.items() if value is not None} == {"by_depth": False, **measures}


def test_an_inversion_keeps_how_far_its_junctions_overlap(tmp_path):
    text = vcf("1 1300 . N <INV> . . END=9010;INV3 GT 0/1", "1 1000 . N <INV> . . END=9000;INV5 GT 0/1")
    assert load_text(tmp_path, text).sample.calls.select("strands", "junction_overlap_bp").rows() == [(None, 300)]


def test_tiddit_and_delly_agree_on_an_inverted_translocation(tmp_path):
    delly, tiddit = (vcf(f"1 500 . N {alt} . PASS SVTYPE=BND GT 0/1") for alt in ("N]2:900]", "N[2:900["))
    first, second = translocation_pairs(load_callers(tmp_path, delly=delly, tiddit=tiddit).sample.calls)
    assert sorted([*first, *second]) == [0, 1]
