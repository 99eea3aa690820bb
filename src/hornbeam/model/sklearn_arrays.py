"""A binary `Tree` under the names that scikit-learn gives to its arrays."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

if TYPE_CHECKING:
    from hornbeam.model.tree import Tree

_NO_CHILD = -1
_NO_THRESHOLD = -2.0


class SklearnArrays:
    """The names of scikit-learn's `Tree` that ours does not share already. All are read-only."""

    @cached_property
    def children_left(self) -> np.ndarray:
        """The first child of each node; -1 at a leaf."""
        tree = self._binary_tree()
        return _frozen(np.where(tree.is_leaf, _NO_CHILD, np.arange(1, tree.node_count + 1)))

    @cached_property
    def children_right(self) -> np.ndarray:
        """The second child of each node; -1 at a leaf."""
        return self._of_left_child(self._tree.subtree_end, _NO_CHILD)

    @cached_property
    def threshold(self) -> np.ndarray:
        """Values, or ordinal codes, up to this go left; -2 at a leaf and NaN at a nominal split."""
        return self._of_left_child(self._tree.upper, _NO_THRESHOLD)

    @cached_property
    def missing_go_to_left(self) -> np.ndarray:
        """1 where missing values follow the first child."""
        return self._of_left_child(self._tree.takes_missing.view(np.uint8), 0)

    @property
    def weighted_n_node_samples(self) -> np.ndarray:
        return self._tree.weight

    @property
    def capacity(self) -> int:
        return self._tree.node_count

    @property
    def n_features(self) -> int:
        return len(self._tree.schema.columns)

    @property
    def n_outputs(self) -> int:
        return self._tree.value.shape[1]

    @property
    def n_classes(self) -> np.ndarray:
        """The number of classes of each output; 1 in regression."""
        classes = self._tree.classes
        counts = [1] * self.n_outputs if classes is None else list(map(len, classes))
        return _frozen(np.array(counts, dtype=np.intp))

    @property
    def max_n_classes(self) -> int:
        return self._tree.value.shape[2]

    def compute_feature_importances(self, normalize: bool = True) -> np.ndarray:
        """The fall in impurity due to each column: as shares, or else for a total weight of 1."""
        tree = self._tree
        splits = ~tree.is_leaf
        falls = (tree.gain * tree.weight / tree.weight[0])[splits]
        by_column = np.bincount(tree.feature[splits], falls, self.n_features).astype(np.float64)
        return by_column / by_column.sum() if normalize and by_column.any() else by_column

    @property
    def _tree(self) -> Tree:
        return cast("Tree", self)

    def _binary_tree(self) -> Tree:
        tree = self._tree
        if tree.node_count != 2 * tree.n_leaves - 1:
            raise AttributeError(
                "This tree has nodes with more than two children, which scikit-learn's arrays "
                "cannot describe. Walk it through tree.root and node.children."
            )
        return tree

    def _of_left_child(self, values: np.ndarray, at_leaf: float) -> np.ndarray:
        left = self.children_left
        return _frozen(np.where(left == _NO_CHILD, at_leaf, values[left]))


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
