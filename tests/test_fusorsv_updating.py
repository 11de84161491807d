import numpy as np
import polars as pl
import pytest

from hand_made import accepted, call, calls_at, sample_of
from svweave.core.errors import InputError
from svweave.fusion.fusorsv import fit, fuse
from svweave.fusion.fusorsv.expectation import distances
from svweave.fusion.fusorsv.model import combine
from svweave.fusion.fusorsv.updating import add_results, add_samples

TRUE = calls_at(range(4))
TRAINING = sample_of("old", truth=TRUE, a=TRUE, b=calls_at([0, 10, 11]))


def assays(calls, result, weight=1.0):
    return sample_of(any=calls).calls.with_columns(result=pl.lit(result), weight=pl.lit(weight))


def distances_of(model):
    return distances(model.partitions[0])


def test_confirmed_calls_of_a_distrusted_caller_turn_the_model():
    model, new = fit([TRAINING]), sample_of("new", a=[], b=calls_at(range(20, 30)))
    updated = add_results(model, [(new, assays(calls_at(range(20, 25)), True))], weight=1)
    assert accepted(fuse(new, model)) == []
    assert len(accepted(fuse(new, updated))) == 10
    assert (updated.profile, updated.partitions[0].breakpoints) == (model.profile, model.partitions[0].breakpoints)


def test_only_the_assayed_regions_count_each_by_its_weight():
    new = sample_of("new", a=calls_at(range(20, 30)))
    results = pl.concat([assays(calls_at([20]), True, 0.5), assays(calls_at([21]), False, 1.5)])
    updated = add_results(fit([TRAINING]), [(new, results)], weight=2)
    assert distances_of(updated)[0, -1] == pytest.approx(1 - (4 + 1) / (4 + 1 + 3))
    assert distances_of(updated)[1, -1] == distances_of(fit([TRAINING]))[1, -1]


def test_calls_are_clipped_to_the_flanks_of_an_assay():
    target = call(50_000, 70_000)
    model = fit([sample_of(truth=[target], a=[target])])
    updated = add_results(model, [(sample_of("new", a=[call(40_000, 90_000)]), assays([target], True))], weight=1)
    assert updated.partitions[0].union_bases[0][-1] == 20_000 + 21_000


def test_a_refuted_call_leaves_the_training_truth():
    updated = add_results(fit([TRAINING], {"old": 3}), [(TRAINING, assays(TRUE[:1], False))], weight=1e-9)
    refitted = fit([sample_of("old", truth=TRUE[1:], a=TRUE, b=calls_at([0, 10, 11]))], {"old": 3})
    assert np.allclose(distances_of(updated), distances_of(refitted))
    assert updated.samples == refitted.samples


def test_new_samples_move_the_distances_between_callers_and_not_those_to_truth():
    model = fit([TRAINING])
    updated = add_samples(model, [sample_of("new", a=calls_at([7]), b=calls_at([7]))], weight=4)
    assert distances_of(model)[0, 1] == pytest.approx(1 - 1 / 6)
    assert distances_of(updated)[0, 1] == pytest.approx(1 - (1 + 4) / (6 + 4))
    assert distances_of(updated)[:, -1].tolist() == distances_of(model)[:, -1].tolist()
    assert updated.profile.samples == 5
    with pytest.raises(InputError, match="never saw c"):
        add_samples(model, [sample_of(c=[])], weight=1)


def test_mixing_equals_fitting_on_both_sets_with_weights():
    other = sample_of("other", truth=TRUE, b=TRUE[:2], also=calls_at([1, 2, 9]))
    assert combine([fit([TRAINING]), fit([other])], [1, 2.5]) == fit([TRAINING, other], {"other": 2.5})
