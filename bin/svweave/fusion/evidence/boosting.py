"""Train trees with LightGBM, and keep them as plain numbers, so that using a model needs no LightGBM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from svweave.core.kernels.trees import BoostedTrees, Columns


@dataclass(frozen=True)
class Capacity:
    trees: int
    leaves: int
    learning_rate: float
    bins: int = 255


def take(columns: Columns, rows: np.ndarray) -> dict[str, np.ndarray]:
    return {name: values[rows] for name, values in columns.items()}


def concatenate(tables: Sequence[Columns]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def train_trees(
    columns: Columns,
    labels: np.ndarray,
    capacity: Capacity,
    seed: int,
    constraints: Mapping[str, int] | None = None,
    weights: np.ndarray | None = None,
    offsets: np.ndarray | None = None,
) -> BoostedTrees:
    """Trees that sum to log-odds. A constraint of 1 or -1 makes those only rise, or only fall, with that feature.

    With `offsets`, the trees learn what to add to them.
    """
    names, count = list(columns), len(labels)
    positives = int(labels.sum())
    if min(positives, count - positives) < 2:
        return from_lightgbm(names, [{"leaf_value": float(np.log((positives + 0.5) / (count - positives + 0.5)))}])
    settings = {
        "objective": "binary",
        "num_leaves": capacity.leaves,
        "learning_rate": capacity.learning_rate,
        "max_bin": capacity.bins,
        "min_data_in_leaf": int(np.clip(count // 30, 2, 20)),
        "min_data_in_bin": 1,
        # Every sample repeats the common sites, so more samples must not let a leaf rest on one or two of them.
        "lambda_l2": float(np.clip(count / 1000, 1, 100)),
        "min_sum_hessian_in_leaf": min(count / 5000, 20),
        "max_delta_step": 4,
        "feature_fraction_bynode": 0.4,
        "monotone_constraints": [constraints.get(name, 0) for name in names] if constraints else [],
        "use_missing": False,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,  # Models are trained side by side, which also makes them the same on any machine.
        "verbosity": -1,
    }
    data = lightgbm.Dataset(
        np.array(list(columns.values()), np.float32).T,
        labels.astype(np.float32),
        weight=weights,
        init_score=offsets,
        params=settings,
    )
    booster = lightgbm.train(settings, data, capacity.trees)
    return from_lightgbm(names, [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]])


def from_lightgbm(names: list[str], roots: list[dict[str, Any]]) -> BoostedTrees:
    """From the trees of a LightGBM dump."""
    leaves: list[list[float]] = []
    splits: list[tuple[int, int, float, int, int]] = []

    def visit(node: dict[str, Any]) -> None:
        if "leaf_value" in node:
            leaves[-1].append(round(node["leaf_value"], 4))
            return
        first = len(leaves[-1])
        visit(node["left_child"])
        threshold = float(str(np.float32(node["threshold"])))  # The shortest text that reads back the same.
        splits.append((len(leaves) - 1, node["split_feature"], threshold, first, len(leaves[-1]) - first))
        visit(node["right_child"])

    for root in roots:
        leaves.append([])
        visit(root)
    tree, feature, threshold, first_leaf, leaf_count = ([split[index] for split in splits] for index in range(5))
    return BoostedTrees(names, leaves, tree, feature, threshold, first_leaf, leaf_count)  # type: ignore[arg-type]
