from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from svweave.callsets.samples import Inputs, load_samples
from svweave.core.calls import SvType
from svweave.core.errors import InputError
from svweave.fusion import models
from svweave.fusion.evidence.recalibration import recalibrate
from svweave.simulate.calls import write_calls


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    write_calls(folder, samples=4, with_truth=3, contigs={"chr1": 3_000_000})
    return list(load_samples(folder / "sheet.csv", Inputs(), "all"))


@pytest.fixture(scope="module")
def with_sites(samples):
    return models.fit(samples, known_sites=True)


@pytest.fixture(scope="module")
def model(with_sites):
    return replace(with_sites, known_sites=None)


def assays(kind, count, shift, slope=1.0, weight=1.0):
    generator = np.random.default_rng(count)
    stated = generator.uniform(0.02, 0.98, count)
    results = generator.random(count) < expit(shift + slope * logit(stated))
    table = pl.DataFrame({"probability": stated, "result": results})
    return table.with_columns(type=pl.lit(kind, SvType), weight=pl.lit(weight))


def becomes(old, new, kind, probability):
    return np.interp(probability, *(model.types[kind].calibration.probabilities for model in (old, new)))


@pytest.mark.parametrize(("shift", "slope"), [(0, 1), (-1.5, 1), (1, 0.5)])
def test_the_curve_moves_to_what_the_lab_found(model, shift, slope):
    new = recalibrate(model, assays("DEL", 3000, shift, slope))
    stated = np.array([0.2, 0.5, 0.8])
    assert becomes(model, new, "DEL", stated) == pytest.approx(expit(shift + slope * logit(stated)), abs=0.04)
    assert new.types["DEL"].real == model.types["DEL"].real


def test_each_type_follows_its_own_assays_and_one_without_any_borrows(model):
    new = recalibrate(model, pl.concat([assays("DEL", 1000, -3), assays("INV", 1001, 0)]))
    deletion, duplication, inversion = (becomes(model, new, kind, 0.5) for kind in ("DEL", "DUP", "INV"))
    assert deletion < 0.1 < duplication < 0.4 < inversion < 0.6


def test_calls_that_were_likely_to_be_chosen_count_less(model):
    new = recalibrate(model, pl.concat([assays("DEL", 1000, 0), assays("DEL", 1001, -4, weight=0.01)]))
    assert becomes(model, new, "DEL", 0.5) == pytest.approx(0.5, abs=0.05)


def test_known_sites_move_with_the_curve(samples, with_sites):
    new = recalibrate(with_sites, assays("DEL", 3000, -2))
    before, after = (models.fuse(samples[-1], item).events["probability"].drop_nulls() for item in (with_sites, new))
    assert np.abs(after.to_numpy() - expit(logit(before.to_numpy()) - 2)).max() < 0.06


def test_too_few_assays_are_refused(model):
    with pytest.raises(InputError, match="Only 5 of"):
        recalibrate(model, assays("DEL", 5, 0))
