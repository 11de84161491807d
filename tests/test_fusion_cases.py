"""The kinds of input that SV mergers most often get wrong: those that fusion settles.

Rejected candidates stay in the output, so these tests look at events and their callers, and not at PASS.
"""

import csv
import json
from dataclasses import replace
from itertools import permutations

import polars as pl
import pysam
import pytest

from call_text import insertion, load_callers, save, spans, symbolic, vcf, write_sheet
from commands import sv_weave
from svweave.callsets.samples import Inputs, load_samples
from svweave.core.errors import InputError
from svweave.core.matching import assessed, truth_pairs
from svweave.fusion import models
from svweave.fusion.folder import read_fused
from svweave.fusion.model_file import read_model
from svweave.fusion.run import run_trace
from svweave.simulate.calls import write_calls
from vcf_checks import complaints

DELETION = symbolic("DEL", 1000, 2000)
BOTH = ["delly", "manta"]
GENOME = "ACGGTCA" * 3000


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    write_calls(folder, samples=2, with_truth=2, contigs={"chr1": 2_400_000, "chr2": 1_200_000})
    return list(load_samples(folder / "sheet.csv", Inputs(), "all"))


@pytest.fixture(scope="module", params=["shipped", "fitted"])
def model(request, training):
    return read_model(None) if request.param == "shipped" else models.fit(training)


@pytest.fixture
def fuse(tmp_path, model):
    def events(**records):
        texts = {caller: vcf(*own) for caller, own in records.items()}
        sample = load_callers(tmp_path, fields=models.fields_to_fuse(model, texts), **texts).sample
        return models.fuse(sample, model).events.sort("start", "end")

    return events


def breakend(pos, alt):
    return f"1 {pos} . N {alt} 50 PASS SVTYPE=BND GT 0/1"


@pytest.mark.parametrize("mates", [[0], [1], [0, 1]])
def test_05_a_breakend_joins_the_deletion_that_it_describes(fuse, mates):
    junction = breakend(1000, "N[1:2001["), breakend(2001, "]1:1000]N")
    events = fuse(delly=[DELETION], manta=[junction[mate] for mate in mates])
    assert spans(events, "size", "callers") == [("DEL", 1000, 2000, 1000, BOTH)]


def test_08_an_unknown_caller_counts_as_evidence(fuse):
    alone, joined = fuse(delly=[DELETION], newcomer=[]), fuse(delly=[DELETION], newcomer=[DELETION])
    assert spans(joined, "callers") == [("DEL", 1000, 2000, ["delly", "newcomer"])]
    assert joined["probability"].item() > alone["probability"].item()


def test_08_a_fusorsv_model_refuses_an_unknown_caller_by_name(tmp_path, training):
    sample = load_callers(tmp_path, delly=vcf(DELETION), newcomer=vcf(DELETION)).sample
    with pytest.raises(InputError, match="newcomer"):
        models.fuse(sample, models.fit(training, "fusorsv"))


@pytest.mark.parametrize(
    ("first", "second", "callers"),
    [
        (symbolic("DEL", 1000, 1051), symbolic("DEL", 1050, 1110), [["delly"], ["manta"]]),
        (insertion(1000, 600), insertion(1000, 7000), [["delly"], ["manta"]]),
        (symbolic("DEL", 100_000, 600_000), symbolic("DEL", 105_000, 605_000), [BOTH]),
    ],
)
def test_09_closeness_is_judged_against_size(fuse, first, second, callers):
    assert sorted(fuse(delly=[first], manta=[second])["callers"].to_list()) == callers


def test_10_a_tandem_duplication_and_an_insertion_support_each_other(tmp_path, fuse):
    duplication = "1 1000 . N <DUP:TANDEM> 50 PASS SVTYPE=DUP;END=1074 GT 0/1"
    assert fuse(delly=[duplication], manta=[insertion(1000, 80)])["callers"].to_list() == [BOTH]
    sample = load_callers(tmp_path, vcf(insertion(1000, 80)), delly=vcf(duplication)).sample
    assert truth_pairs(sample.calls, sample.truth).first.tolist() == [0]


def test_15_an_inversion_is_one_vote_however_it_is_written(tmp_path, fuse):
    four = [(1000, "N]1:5000]"), (5000, "N]1:1000]"), (1001, "[1:5001[N"), (5001, "[1:1001[N")]
    records = {
        "delly": [symbolic("INV", 1000, 5000, info="CT=3to3"), symbolic("INV", 1020, 5030, info="CT=5to5")],
        "lumpy": [symbolic("INV", 1000, 5000)],
        "manta": [breakend(*record) for record in four],
    }
    calls = load_callers(tmp_path, **{caller: vcf(*own) for caller, own in records.items()}).sample.calls
    assert calls["caller"].to_list() == list(records)
    assert spans(fuse(**records), "callers") == [("INV", 1000, 5000, list(records))]


def test_16_a_deletion_and_an_insertion_stay_apart(fuse):
    events = fuse(delly=[symbolic("DEL", 1000, 1300)], manta=[insertion(1002, 300)])
    assert spans(events, "callers") == [("DEL", 1000, 1300, ["delly"]), ("INS", 1002, 1002, ["manta"])]


def test_19_repeats_are_one_vote_and_neighbours_are_two_calls(fuse):
    assert fuse(delly=[DELETION, DELETION], manta=[]).equals(fuse(delly=[DELETION], manta=[]))
    events = fuse(delly=[symbolic("DEL", 1000, 1051), symbolic("DEL", 1075, 1126)], manta=[])
    assert spans(events) == [("DEL", 1000, 1051), ("DEL", 1075, 1126)]


def test_22_an_insertion_has_its_sequences_length_or_none(fuse):
    bases = GENOME[:90]
    unknown = [symbolic("INS", 1000, 1000), symbolic("INS", 9000, 9012)]
    events = fuse(delly=unknown, manta=[f"1 1000 . A A{bases} 50 PASS . GT 0/1"])
    assert events.select("size", "sequence", "callers").rows() == [(90, bases, BOTH), (None, None, ["delly"])]


def test_24_two_callers_genotype_outweighs_one_in_any_order(fuse):
    for order in sorted(set(permutations(("0/1", "1/1", "1/1")))):
        records = ([symbolic("DEL", 1000, 2000, gt=genotype)] for genotype in order)
        assert fuse(**dict(zip([*BOTH, "lumpy"], records, strict=True)))["genotype"].to_list() == ["1/1"]


def test_26_a_huge_deletion_leaves_the_small_calls_under_it_alone(fuse):
    small = [symbolic("DEL", pos, pos + 300) for pos in range(1_000_000, 140_000_000, 50_000)]
    before = fuse(delly=small, manta=small[::2])
    after = fuse(delly=[symbolic("DEL", 1000, 140_001_000), *small], manta=small[::2])
    assert len(before) == len(small)
    assert after[1:].equals(before)


def test_29_a_header_alone_is_a_caller_that_saw_nothing(tmp_path, fuse):
    assert load_callers(tmp_path, delly=vcf(DELETION), manta=vcf()).sample.callers == tuple(BOTH)
    assert spans(fuse(delly=[DELETION], manta=[]), "callers") == [("DEL", 1000, 2000, ["delly"])]
    assert fuse(delly=[], manta=[]).is_empty()


def test_31_what_the_truth_lacks_is_unassessed(tmp_path):
    calls = DELETION, symbolic("INV", 3000, 4000), symbolic("DEL", 50_000, 51_000), symbolic("DEL", 1000, 2000, "2")
    inputs = Inputs.read(confident=save(tmp_path / "confident.bed", "1\t0\t9000\n2\t0\t9000\n"))
    sample = load_callers(tmp_path, vcf(DELETION), inputs, delly=vcf(*calls)).sample
    assert assessed(sample.calls, sample).tolist() == [True, False, False, False]


def test_31_a_type_that_the_truth_lacks_is_unscored_and_not_rejected(tmp_path, training):
    model = models.fit(replace(one, truth=one.truth.filter(pl.col("type") != "INV")) for one in training)
    inversion = vcf(symbolic("INV", 3000, 4000))
    events = models.fuse(load_callers(tmp_path, fields="all", delly=inversion, manta=inversion).sample, model).events
    assert events.select("probability", "accepted").rows() == [(None, True)]


@pytest.mark.parametrize("method", ["evidence", "fusorsv"])
def test_31_an_unrelated_truth_stops_training(training, method):
    elsewhere = training[0].truth.with_columns(pl.col("start", "end") + 6000)
    with pytest.raises(InputError, match=r"'sample1'.*hardly agree"):
        models.fit([replace(training[0], truth=elsewhere), training[1]], method)


SAMPLE, CALLER = "=1+1 $(touch x) 'a' \"b\":c", '=my "caller"; $2,x'


@pytest.fixture(scope="module")
def fused(tmp_path_factory):
    """The output folder of one real run, whose names and paths are as awkward as the sheet allows."""
    folder = tmp_path_factory.mktemp("run") / "a b $HOME 'c'"
    first = vcf(
        symbolic("DEL", 1000, 2000, name="=A1"),
        symbolic("DEL", 1000, 2000, name="=A1"),
        symbolic("DEL", 3000, 3010),
        f"1 5000 . {GENOME[4999:5100]} {GENOME[4999]}TT 50 PASS . GT 1/1",
        f"1 9003 . N N{'T' * 80} 50 PASS . GT 0/1",
    )
    second = vcf(symbolic("DEL", 1030, 1990), symbolic("DEL", 5006, 5090), insertion(9010, 85), breakend(9, "N."))
    rows = [(SAMPLE, "manta", save(folder / "=m.vcf", first).name), (SAMPLE, CALLER, save(folder / "-d", second).name)]
    with (folder / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("sample", "caller", "vcf"), *rows, ("nothing", "manta", "empty.vcf")])
    save(folder / "empty.vcf", vcf())
    save(folder / "ref.fa", f">chr1\n{GENOME}\n")
    sv_weave("fuse", "sheet.csv", "--outdir", "out", "--fasta", "ref.fa", cwd=folder)
    return folder / "out"


def trace_of(fused):
    run_trace(fused / f"{SAMPLE}.vcf.gz", fused.parent / "trace.tsv")
    return pl.read_csv(fused.parent / "trace.tsv", separator="\t", quote_char=None)


@pytest.mark.parametrize("sample", [SAMPLE, "nothing"])
def test_06_and_29_fused_files_convert_to_bcf_without_a_word(fused, capfd, sample):
    assert complaints(fused / f"{sample}.vcf.gz") + capfd.readouterr().err == ""


def test_07_every_record_is_traced_to_a_call_or_a_reason(fused):
    trace = trace_of(fused)
    assert trace.select("line", pl.when(pl.col("dropped") == ".").then("output_id").otherwise("dropped")).rows() == [
        *enumerate(["DEL_1", "DEL_2", "INS_3", "single breakend"], 3),
        *enumerate(["DEL_1", "DEL_1", "smaller than 50 bp", "DEL_2", "INS_3"], 3),
    ]
    assert read_fused(fused)["id"].to_list() == ["DEL_1", "DEL_2", "INS_3"]


def test_21_a_fused_record_agrees_with_itself_and_the_genome(fused):
    with pysam.VariantFile(fused / f"{SAMPLE}.vcf.gz") as file:
        records = list(file)
    assert [record.ref for record in records] == [GENOME[record.pos - 1] for record in records]
    assert [record.stop - record.pos for record in records[:2]] == [-record.info["SVLEN"] for record in records[:2]]
    assert (records[2].alts, records[2].info["SVLEN"]) == ((records[2].ref + "T" * 80,), 80)


def test_08_and_28_names_stay_text(fused):
    events = read_fused(fused)
    assert events.select("sample", "callers").unique().rows() == [(SAMPLE, [CALLER, "manta"])]
    assert CALLER in json.loads((fused / f"{SAMPLE}.summary.json").read_text())["unknown_callers"]
    assert set(trace_of(fused)["caller"]) == {"'" + CALLER, "manta"}
    assert set(trace_of(fused)["id"]) == {"'=A1", "."}
    assert not list(fused.parent.rglob("x"))


def test_27_shuffled_rows_and_a_second_run_give_the_same_bytes(tmp_path):
    texts = {"delly": vcf(DELETION, insertion(5000, 70)), "manta": vcf(symbolic("DEL", 1010, 2000, gt="1/1"))}
    results = []
    for order in (texts, dict(reversed(texts.items()))):
        sv_weave("fuse", write_sheet(tmp_path, S=order), "--outdir", tmp_path / "out")
        results.append({path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()})
    assert len(results[0]) == 5
    assert results[0] == results[1]
