import numpy as np
import pytest

from hand_made import calls_at, sample_of
from svweave.evaluation.diagnosis import diagnose
from svweave.fusion.profile import measure_profile, pool_profiles

DEEP = {"a": 0.95, "b": 0.85, "c": 0.7, "d": 0.5, "e": 0.3}
SHALLOW = {name: sensitivity / 3 for name, sensitivity in DEEP.items()}


def profile_of(sensitivities, seed, samples=1, variants=400):
    generator = np.random.default_rng(seed)
    draws = [
        {name: calls_at(np.flatnonzero(generator.random(variants) < share)) for name, share in sensitivities.items()}
        for _ in range(samples)
    ]
    return measure_profile(sample_of(**callers) for callers in draws)


@pytest.fixture(scope="module")
def deep():
    return profile_of(DEEP, 1, samples=4)


def judge(data, model):
    return diagnose({"s": data}, {"m": model}, np.random.default_rng(0))[0].row(0, named=True)


def test_a_profile_holds_the_mean_and_spread_of_each_distance():
    alike, apart = sample_of(a=calls_at([0]), b=calls_at([0])), sample_of(a=calls_at([0]), b=calls_at([1]))
    (cell,) = measure_profile([alike, apart, sample_of(a=calls_at([0]))]).distances
    assert (cell.samples, cell.distance, cell.spread) == (2, 0.5, 0.5)
    assert pool_profiles([measure_profile([alike]), measure_profile([apart])], [3, 1]).distances[0].distance == 0.25


def test_models_are_ranked_by_nearness(deep):
    models = {"a stranger": profile_of({"x": 1, "y": 1}, 2), "shallow": profile_of(SHALLOW, 3, 4), "deep": deep}
    ranking, _ = diagnose({"s": profile_of(DEEP, 4)}, models, np.random.default_rng(0))
    assert ranking.select("rank", "model", "verdict").rows() == [
        (1, "deep", "similar"),
        (2, "shallow", "different"),
        (3, "a stranger", "unknown"),
    ]
    assert ranking["mantel_r"][0] > 0.95
    assert ranking["mantel_p"][0] < 0.05


def test_the_odd_sample_is_found(deep):
    samples = {"usual": profile_of(DEEP, 5), "odd": profile_of(SHALLOW, 6)}
    _, by_sample = diagnose(samples, {"m": deep}, np.random.default_rng(0))
    assert by_sample.select("sample", "verdict").rows() == [("usual", "similar"), ("odd", "different")]


def test_swapped_labels_fail_the_mantel_test(deep):
    found = judge(profile_of(DEEP | {"a": DEEP["e"], "e": DEEP["a"]}, 7), deep)
    assert found["verdict"] == "different"
    assert found["mantel_p"] > 0.05


def test_a_caller_that_fell_silent_is_named(deep):
    found = judge(profile_of(DEEP | {"b": 0}, 8), deep)
    assert found["verdict"] == "different"
    assert "a and b on DEL" in found["reason"]


def test_two_shared_callers_get_a_verdict_but_no_mantel_test(deep):
    found = judge(profile_of({"a": 0.95, "b": 0.85, "new": 0.5}, 9), deep)
    assert (found["verdict"], found["mantel_p"], found["unseen_callers"]) == ("similar", None, "new")
    assert "needs 4 shared callers" in found["reason"]


@pytest.mark.parametrize(
    ("sensitivities", "variants", "cause"),
    [({"a": 1, "new": 1}, 400, "share only a"), ({"new": 1}, 400, "no caller"), (DEEP, 5, "too few"), (DEEP, 0, "few")],
)
def test_too_little_to_compare_is_said_plainly(deep, sensitivities, variants, cause):
    found = judge(profile_of(sensitivities, 10, variants=variants), deep)
    assert (found["verdict"], found["distance"]) == ("unknown", None)
    assert cause in found["reason"]
