"""What the builder is told: the target, how to grow a tree, and how to draw its rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Criterion = Literal["gini", "entropy", "gain_ratio", "squared_error", "poisson", "absolute_error"]


@dataclass(frozen=True, slots=True)
class GrowthOptions:
    """How one tree grows. Sizes are absolute: fractions and rules such as "sqrt" are resolved.

    `in_ensemble`, ties between columns fall at random, and each tree puts the levels of a nominal
    column in one order and cuts that. Otherwise the first column wins, and the best subset.
    `monotonic` holds -1, 0 or 1 for each column: the direction of the prediction or, with two
    classes, of the probability of the second. Every `search_method` finds the same splits.
    """

    criterion: Criterion
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    max_features: int | None = None
    random_thresholds: bool = False
    in_ensemble: bool = False
    multiway: bool = False
    root_feature: int | None = None
    monotonic: np.ndarray | None = None
    search_method: Literal["fastest", "network", "buckets", "sorted"] = "fastest"


@dataclass(frozen=True, slots=True)
class Sampling:
    """How each tree of an ensemble draws its rows. Tree i's draw depends only on `seed` and i.

    With `n_draws=None` each tree takes every row, at its weight. Otherwise it draws that many
    units with replacement, with the weights as chances, and a row weighs as often as it is drawn.
    A unit is a row or, with `groups` (a code from 0 for each row), a whole group: then all groups
    with any weight have the same chance, and their rows keep their weights.

    `balanced` shares the draws equally among the classes (with groups, a group counts for the
    rarest class that it holds). `balance_weights` reweighs each sample so that its classes weigh
    the same.
    """

    seed: int
    n_draws: int | None = None
    groups: np.ndarray | None = None
    balanced: bool = False
    balance_weights: bool = False
