"""What holds for any input, on generated files."""

import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from call_text import load_callers, load_text, save, vcf
from svweave.callsets.fields import info_text
from svweave.callsets.normalized import write_normalized
from svweave.callsets.samples import Inputs
from svweave.io.tables import decode_text
from vcf_checks import complaints

SEEDS = range(4)


def random_record(rng):
    """Few places and values, so that repeats, mates and ties are common."""
    chrom, mate = rng.choices(["1", "2", "X"], [4, 1, 1], k=2)
    pos, other = (rng.choice([1000, 1001, 1030, 1200, 1230, 5000]) for _ in range(2))
    bases, kind = "".join(rng.choices("ACGT", k=rng.choice([5, 60]))), rng.choice(["DEL", "DUP", "INV", "CNV", "UNK"])
    ref, alt, info = rng.choice(
        [
            ("N", f"<{kind}>", f"END={other}"),
            ("N", f"<{kind}>", f"SVLEN={other}"),
            ("N", "<INV>", f"END={other};CT={rng.choice(['3to3', '5to5'])}"),
            ("N", "<INS>", rng.choice(["SVLEN=80", "."])),
            ("N", "<TRA>", f"CHR2={mate};END={other}"),
            ("N", "<CN0>,<CN2>", f"END={other}"),
            ("A" + bases, "A", "."),
            ("A", "A" + bases, "."),
            ("A", "A.", "."),
            *(("N", form.format(f"{mate}:{other}"), ".") for form in ("N[{}[", "N]{}]", "[{}[N", "]{}]N")),
        ]
    )
    verdict = f"{rng.choice(['.', 5, 60])} {rng.choice(['PASS', 'PASS', 'LowQual'])}"
    copies = rng.choice(".123") if alt.startswith(("<CN", "<DEL", "<DUP")) else "."
    values = f"{rng.choice(['0/1', '1/1', './.', '0/0', './1', '1', '0/2', '1|2'])}:{copies}"
    return f"{chrom} {pos} id{rng.randrange(9)} {ref} {alt} {verdict} {info};PE={rng.randrange(2)} GT:CN {values}"


def random_records(seed, count=300):
    rng = random.Random(seed)
    return [random_record(rng) for _ in range(count)]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_records_never_matters(tmp_path, seed):
    records = {"a": random_records(seed), "b": random_records(seed + 100), "truth": random_records(seed + 200)}
    results = []
    for _ in range(2):
        results.append(load_callers(tmp_path, fields="all", **{name: vcf(*own) for name, own in records.items()}))
        for own in records.values():
            random.Random(seed).shuffle(own)
    first, second = results
    assert first.sample.calls.equals(second.sample.calls)
    assert first.sample.truth.equals(second.sample.truth)
    assert first.records["id"].equals(second.records["id"])
    assert all(first.sample.fields[name].equals(second.sample.fields[name]) for name in "ab")
    assert (first.sample.contigs, first.counts) == (second.sample.contigs, second.counts)


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_file_is_read_the_same_alone_or_beside_others(tmp_path, seed):
    own, other = vcf(*random_records(seed)), vcf(*random_records(seed + 100))
    alone = load_callers(tmp_path, m=own).sample.calls
    for name in "az":
        together = load_callers(tmp_path, m=own, **{name: other}).sample.calls
        assert together.filter(pl.col("caller") == "m").equals(alone)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_allele_is_kept_or_dropped_for_a_reason(tmp_path, seed):
    records = random_records(seed)
    inputs = Inputs.read(mask=save(tmp_path / "mask.bed", "2\t1100\t1210\n"))
    loaded = load_callers(tmp_path, inputs=inputs, a=vcf(*records, contigs={"1": 5500}))
    alleles = [(line, n + 1) for line, text in enumerate(records, 4) for n in range(text.count(",") + 1)]
    count, trace = loaded.counts["a"], loaded.trace
    assert trace.select("line", "allele").rows() == alleles
    assert len(alleles) == count["read"] == count["kept"] + sum(count["dropped"].values())
    assert (trace["call"].is_null() == trace["dropped"].is_not_null()).all()
    assert dict(trace["dropped"].drop_nulls().value_counts().rows()) == count["dropped"]
    assert set(trace["call"].drop_nulls()) == set(range(len(loaded.sample.calls)))


@pytest.mark.parametrize("seed", SEEDS)
def test_our_own_output_reads_back_as_the_same_calls(tmp_path, seed):
    loaded = load_text(tmp_path, vcf(*random_records(seed)))
    write_normalized(tmp_path / "out.vcf.gz", loaded, None)
    again = load_text(tmp_path, (tmp_path / "out.vcf.gz").read_bytes())
    assert again.counts["caller"]["dropped"] == {}
    assert sorted(again.sample.calls.rows(), key=str) == sorted(loaded.sample.calls.rows(), key=str)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_names_are_never_garbled(name, encoding):
    text = f"sample,caller\n{name},delly\n"
    assert decode_text("sheet.csv", text.encode(encoding)) == text


@pytest.mark.parametrize("alt", ["<TRA>", "N[a;b:70["])
def test_a_semicolon_in_a_partners_name_reads_back(tmp_path, alt):
    text = vcf(f"1 500 . N {alt} . PASS CHR2=a%3Bb;POS2=70 GT 0/1", contigs={"1": 900, "a;b": 900})
    write_normalized(tmp_path / "out.vcf.gz", load_text(tmp_path, text), None)
    assert not complaints(tmp_path / "out.vcf.gz")
    calls = load_text(tmp_path, (tmp_path / "out.vcf.gz").read_bytes()).sample.calls
    assert calls.select("mate_chrom", "mate_pos").rows() == [("a;b", 70)]


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(["END", "CIEND", "é", "E"]), st.text("1é=,🧬", max_size=3)))
def test_an_info_value_is_what_splitting_the_text_gives(items):
    info = pl.DataFrame({"info": ["".join(f";{key}={value}" for key, value in items.items()) + ";"]})
    assert [info.select(info_text(key)).item() for key in ("END", "é")] == [items.get("END"), items.get("é")]
