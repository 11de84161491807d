"""What the second stage sees and remembers, against slow and obvious versions."""

import numpy as np
import pytest
from scipy.optimize import minimize

from call_text import load_callers, symbolic, vcf
from svweave.core.kernels.logistic import expit
from svweave.fusion.evidence import event_features as events
from svweave.fusion.evidence.features import MISSING, Scene
from svweave.fusion.evidence.size_memory import MIN_ADJUSTMENT, MIN_SIZE_BP, PRIOR_PRECISION, remember_sizes, size_keys

SLOTS = 3


def features_of(scene, running, slots, scores):
    view = events.View(np.array(running), np.array(slots), SLOTS, scores, np.tile(scores, (events.TELLING_VALUES, 1)))
    chosen = np.flatnonzero(view.running[scene.callers])
    return chosen, events.event_features(scene, view, chosen)


@pytest.mark.parametrize("seed", range(3))
def test_a_region_is_the_mean_chance_of_the_calls_in_it_from_callers_that_ran(tmp_path, seed):
    random = np.random.default_rng(seed)
    texts = {
        name: vcf(*(symbolic("DEL", start, start + 300) for start in random.integers(1, 4_000_000, 150)))
        for name in "abc"
    }
    scene = Scene.of(load_callers(tmp_path, fields="all", **texts).sample, [2**31] * 4)
    scores = random.normal(size=len(scene.rows)).astype(np.float32)
    chosen, features = features_of(scene, [True, False, True], [0, 1, 2], scores)
    starts, first = scene.spans.starts[chosen], len(events.EVENT_FEATURES) + len(events.SLOT_FEATURES) * SLOTS
    for row, reach in enumerate(events.REGIONS_BP, first):
        means = [expit(scores[chosen][(start - reach <= starts) & (starts < start + reach)]).mean() for start in starts]
        assert features[row] == pytest.approx(means, abs=1e-5)


def test_each_known_caller_that_ran_gives_the_size_of_its_call(tmp_path):
    sizes = {"a": 1000, "b": 1100, "c": 1200, "d": 1300}
    texts = {name: vcf(symbolic("DEL", 5000, 5000 + size)) for name, size in sizes.items()}
    scene = Scene.of(load_callers(tmp_path, fields="all", **texts).sample, [2**31] * 4)
    _, features = features_of(scene, [True, False, True, True], [2, 1, -1, 0], np.zeros(4, np.float32))
    assert len(features) == len(events.feature_trends(SLOTS))
    assert events.slot_sizes(features).T.tolist() == [[1300, MISSING, 1000]] * 3


@pytest.mark.parametrize("seed", range(3))
def test_remembered_sizes_are_the_most_probable_ones(seed):
    random = np.random.default_rng(seed)
    keys = size_keys(random.choice([MISSING, 600, 700, 800], (2, 80)).astype(np.float32))
    scores, real, weights = random.normal(size=80), random.random(80) < 0.8, random.uniform(0.2, 1, 80)
    distinct = np.unique(keys[keys >= 0])
    has = (keys[..., None] == distinct).any(axis=0)

    def loss(adjustments):
        log_odds = scores + has @ adjustments
        return weights @ (np.logaddexp(0, log_odds) - real * log_odds) + PRIOR_PRECISION * adjustments @ adjustments / 2

    best = minimize(loss, np.zeros(len(distinct))).x
    recalled = remember_sizes(keys, scores, real, weights).recall(keys)
    assert recalled == pytest.approx(has @ (best * (np.abs(best) >= MIN_ADJUSTMENT)), abs=0.03)


def test_a_short_or_novel_size_inherits_nothing():
    seen = size_keys(np.array([[MIN_SIZE_BP - 1, MIN_SIZE_BP] * 10], np.float32))
    memory = remember_sizes(seen, np.zeros(20), np.ones(20, bool), np.ones(20))
    short, known, novel = memory.recall(size_keys(np.array([[MIN_SIZE_BP - 1, MIN_SIZE_BP, MIN_SIZE_BP + 1]])))
    assert (short, novel) == (0, 0)
    assert known > 1
