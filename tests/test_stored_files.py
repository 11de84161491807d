"""Files as released versions wrote them. They are never remade: every later release must read them."""

import gzip
import json
from pathlib import Path

import pytest

from call_text import load_callers, symbolic, vcf
from svweave.core.calls import SIZED_TYPES
from svweave.fusion import models
from svweave.fusion.model_file import read_model, read_model_and_checksum, write_model

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("evidence-1.json.gz", "probability", [0.0119, 0.0389, 0.9978]),
        ("evidence-2.json.gz", "probability", [0.3985, 0.2272, 0.9244]),
        ("evidence-3.json.gz", "probability", [0.1685, 0.7053, 0.8508]),
        ("fusorsv-1.json.gz", "expectation", [0.4999, 0.5161, 0.6557]),
    ],
)
def test_a_stored_model_gives_the_results_that_it_always_gave(tmp_path, name, column, expected):
    delly = vcf(
        *(symbolic("DEL", 10_000 * pairs, 10_000 * pairs + 900, "chr1", info=f"PE={pairs}") for pairs in (2, 20))
    )
    lumpy = vcf(
        symbolic("DEL", 200_010, 200_900, "chr1", info="SU=20"), symbolic("DUP", 5000, 7000, "chr1", info="SU=4")
    )
    sample = load_callers(tmp_path, fields="all", delly=delly, lumpy=lumpy).sample
    events = models.fuse(sample, read_model(STORED / name)).events.sort("start")
    assert events[column].to_list() == pytest.approx(expected, abs=1e-3)


def test_a_migrated_model_keeps_its_memory_and_the_checksum_that_fused_folders_know_it_by(tmp_path):
    stored = json.loads(gzip.decompress((STORED / "evidence-1.json.gz").read_bytes()))
    model, checksum = read_model_and_checksum(STORED / "evidence-1.json.gz")
    assert checksum == stored["sha256"]
    memories = [part["memory"]["keys"] for part in stored["model"]["caller_models"]]
    assert [
        sorted(
            4 * size + SIZED_TYPES.index(name[:3]) for name, table in part.scorer.sizes.items() for size in table.sizes
        )
        for part in model.caller_models
    ] == memories
    write_model(model, tmp_path / "again.json")
    assert read_model(tmp_path / "again.json") == model
