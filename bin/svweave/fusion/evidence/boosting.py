"""Train trees with LightGBM, and keep them as a Forest, so that using a model needs no LightGBM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from svweave.core.kernels.forest import Floats, Forest


@dataclass(frozen=True)
class Capacity:
    trees: int
    leaves: int
    learning_rate: float
    bins: int = 255


def train_forest(
    features: Floats,
    labels: np.ndarray,
    capacity: Capacity,
    seed: int,
    trends: Sequence[int] | None = None,
    weights: np.ndarray | None = None,
) -> Forest:
    """A forest of log-odds. A trend of 1 or -1 makes them only rise, or only fall, with that feature."""
    width, count = features.shape
    positives = int(labels.sum())
    if min(positives, count - positives) < 2:
        return forest_of(width, [{"leaf_value": float(np.log((positives + 0.5) / (count - positives + 0.5)))}])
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
        "monotone_constraints": list(trends or []),
        "use_missing": False,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,  # Forests are trained side by side, which also makes them the same on any machine.
        "verbosity": -1,
    }
    data = lightgbm.Dataset(features.T, labels.astype(np.float32), weight=weights, params=settings)
    booster = lightgbm.train(settings, data, capacity.trees)
    return forest_of(width, [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]])


def forest_of(width: int, roots: list[dict[str, Any]]) -> Forest:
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
    return Forest(width, leaves, tree, feature, threshold, first_leaf, leaf_count)  # type: ignore[arg-type]
