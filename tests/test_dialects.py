"""Each caller's dialect is read as its authors meant it, and survives `normalize`."""

import gzip
import re

import pysam
import pytest

from call_text import load_text, vcf
from dialects import DIALECTS, describe
from svweave.callsets.normalized import write_normalized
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


@pytest.mark.parametrize("name", DIALECTS)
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
