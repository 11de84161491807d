from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svweave.core.kernels.trees import ROWS_PER_SEARCH, ROWS_PER_SUM
from svweave.fusion.evidence.boosting import from_lightgbm

NAMES = ["a", "b", "c"]
WIDTH = len(NAMES)
VALUES = st.integers(-3, 3).map(float)
TREES = st.recursive(
    st.fixed_dictionaries({"leaf_value": VALUES}),
    lambda branch: st.fixed_dictionaries(
        {"split_feature": st.integers(0, WIDTH - 1), "threshold": VALUES, "left_child": branch, "right_child": branch}
    ),
    max_leaves=32,
)


def walk(node, row):
    while "leaf_value" not in node:
        node = node["left_child" if row[node["split_feature"]] <= node["threshold"] else "right_child"]
    return node["leaf_value"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(TREES, min_size=1, max_size=4), st.lists(st.lists(VALUES, min_size=WIDTH, max_size=WIDTH), max_size=9))
def test_trees_add_up_what_walking_each_tree_gives(trees, rows):
    features = dict(zip(NAMES, np.array(rows, np.float32).reshape(-1, WIDTH).T, strict=True))
    assert from_lightgbm(NAMES, trees).predict(features).tolist() == [
        sum(walk(tree, row) for tree in trees) for row in rows
    ]


@pytest.mark.parametrize("rows", [1, ROWS_PER_SUM + 1, ROWS_PER_SEARCH, ROWS_PER_SEARCH + ROWS_PER_SUM + 3])
def test_rows_keep_their_places_from_block_to_block(rows):
    steps = {"split_feature": 0, "left_child": {"leaf_value": 0}, "right_child": {"leaf_value": 1}}
    trees = from_lightgbm(["a"], [steps | {"threshold": step} for step in range(300)])
    values = np.random.default_rng(0).integers(301, size=rows).astype(np.float32)
    assert trees.predict({"a": values}).tolist() == values.tolist()


@pytest.fixture(scope="module")
def trained():
    rows = np.random.default_rng(0).normal(size=(3000, WIDTH)).astype(np.float32)
    data = lightgbm.Dataset(rows, rows[:, 0] * rows[:, 1] > np.sin(3 * rows[:, 2]))
    booster = lightgbm.train({"objective": "binary", "num_leaves": 32, "verbosity": -1, "num_threads": 1}, data, 20)
    return rows, booster, from_lightgbm(NAMES, [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]])


def test_trees_predict_as_lightgbm_does(trained):
    rows, booster, trees = trained
    assert trees.predict(dict(zip(NAMES, rows.T, strict=True))) == pytest.approx(
        booster.predict(rows, raw_score=True), abs=2e-3
    )


@pytest.mark.parametrize("field", ["tree", "feature", "first_leaf", "leaf_count"])
@pytest.mark.parametrize("value", [-1, 99])
def test_a_split_that_points_outside_its_trees_is_refused(trained, field, value):
    trees = trained[2]
    with pytest.raises(ValueError, match="out of range"):
        replace(trees, **{field: [value, *getattr(trees, field)[1:]]})


def test_a_tree_with_more_splits_than_leaves_is_refused(trained):
    trees = trained[2]
    lists = ("tree", "feature", "threshold", "first_leaf", "leaf_count")
    with pytest.raises(ValueError, match="more splits"):
        replace(trees, **{name: getattr(trees, name) * 2 for name in lists})
