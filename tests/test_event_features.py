"""What the second stage sees and remembers, against slow and obvious versions."""

import numpy as np
import pytest
from scipy.optimize import minimize

from call_text import load_callers, symbolic, vcf
from svweave.core.kernels.logistic import expit
from svweave.fusion.evidence.event_features import EventFeatures, ScoredCalls
from svweave.fusion.evidence.features import MISSING, CallFeatures, SampleFeatures
from svweave.fusion.evidence.size_memory import MIN_ADJUSTMENT, MIN_SIZE_BP, PRIOR_PRECISION, remember_sizes


def features_of(tmp_path, texts, known=()):
    calls = SampleFeatures.of(load_callers(tmp_path, fields="all", **texts).sample, [2**31] * 4)
    scores = np.random.default_rng(0).normal(size=len(calls.rows)).astype(np.float32)
    scored = ScoredCalls(calls, scores, {name: CallFeatures(calls, name) for name in known})
    return EventFeatures(scored, np.arange(len(scores)))


@pytest.mark.parametrize(("name", "reach"), [("near_score", 30_000), ("far_score", 1_000_000)])
def test_a_region_is_the_mean_probability_of_the_calls_in_it(tmp_path, name, reach):
    positions = np.random.default_rng(reach).integers(1, 4_000_000, (2, 150))
    texts = [vcf(*(symbolic("DEL", start, start + 300) for start in row)) for row in positions]
    features = features_of(tmp_path, dict(zip("ab", texts, strict=True)))
    starts, probabilities = features.spans.starts, expit(features["score"])
    means = [probabilities[(start - reach <= starts) & (starts < start + reach)].mean() for start in starts]
    assert features[name] == pytest.approx(means, abs=1e-5)


def test_each_known_caller_that_ran_gives_the_size_of_its_call(tmp_path):
    texts = {name: vcf(symbolic("DEL", 5000, 5000 + size)) for name, size in {"a": 1000, "c": 1200, "d": 1300}.items()}
    features = features_of(tmp_path, texts, known="ad")
    assert [features[f"{name}/size"].tolist() for name in "abd"] == [[1000] * 3, [MISSING] * 3, [1300] * 3]


def test_an_event_has_the_most_reads_and_copies_of_its_calls_and_counts_the_whole_ones(tmp_path):
    def inversion(start, gt, info):
        return symbolic("INV", start, start + 1000, gt=gt, info=info)

    texts = {
        "a": vcf(inversion(5000, "0/1", "PE=5;CT=3to3"), inversion(90_000, "0/1", "PE=10")),
        "b": vcf(inversion(5000, "1/1", "PE=40")),
    }
    features = features_of(tmp_path, texts)
    own = [reads for name in texts for reads in CallFeatures(features.calls, name)["relative/reads"]]
    assert features["most_reads"].tolist() == [own[2], own[1], own[2]]
    assert features["most_copies"].tolist() == [3, 2, 3]
    assert features["whole_calls"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_remembered_sizes_are_the_most_probable_ones(seed):
    random = np.random.default_rng(seed)
    sizes = {name: random.choice([MISSING, 600, 700, 800], 80).astype(np.float32) for name in "ab"}
    scores, real, weights = random.normal(size=80), random.random(80) < 0.8, random.uniform(0.2, 1, 80)
    has = np.array([values == size for values in sizes.values() for size in (600, 700, 800)]).T

    def loss(adjustments):
        log_odds = scores + has @ adjustments
        return weights @ (np.logaddexp(0, log_odds) - real * log_odds) + PRIOR_PRECISION * adjustments @ adjustments / 2

    best = minimize(loss, np.zeros(6)).x
    recalled = sum(table.recall(sizes[name]) for name, table in remember_sizes(sizes, scores, real, weights).items())
    assert recalled == pytest.approx(has @ (best * (np.abs(best) >= MIN_ADJUSTMENT)), abs=0.03)


def test_a_short_or_novel_size_inherits_nothing():
    seen = {"size": np.array([MIN_SIZE_BP - 1, MIN_SIZE_BP] * 10, np.float32)}
    memory = remember_sizes(seen, np.zeros(20), np.ones(20, bool), np.ones(20))["size"]
    short, known, novel = memory.recall(np.array([MIN_SIZE_BP - 1, MIN_SIZE_BP, MIN_SIZE_BP + 1]))
    assert (short, novel) == (0, 0)
    assert known > 1
