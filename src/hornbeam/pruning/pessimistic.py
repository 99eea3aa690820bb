"""C4.5's error-based pruning, without subtree raising."""

import numpy as np

from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import least_on_path

# C4.5 interpolates the normal deviate in this table, so 0.25 gives 0.6925 and not 0.6745.
_CONFIDENCES = (0.0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1.0)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0.0)
# A subtree must save more than this many estimated errors to stay.
_MARGIN = 0.1


def estimated_errors(weight: np.ndarray, errors: np.ndarray, confidence: float) -> np.ndarray:
    """C4.5's upper confidence limit on the errors of leaves with these weights and errors."""
    z = float(np.interp(confidence, _CONFIDENCES, _DEVIATES))

    def limit(errors: np.ndarray) -> np.ndarray:
        corrected = errors + 0.5
        spread = np.sqrt(corrected * np.maximum(1 - corrected / weight, 0) + z**2 / 4)
        normal = weight * (corrected + z**2 / 2 + z * spread) / (weight + z**2)
        return np.where(corrected >= weight, errors + 0.67 * (weight - errors), normal)

    with_none = -weight * np.expm1(np.log(confidence) / weight)
    with_few = with_none + errors * (limit(np.ones_like(errors)) - with_none)
    return np.select([errors < 1e-6, errors < 0.9999], [with_none, with_few], limit(errors))


def surviving_splits(tree: Tree, estimates: np.ndarray) -> np.ndarray:
    """A mask of the splits that stay, given each node's estimated errors as a leaf."""
    as_leaf, parent, stays = estimates.tolist(), tree.parent.tolist(), (~tree.is_leaf).tolist()
    below = [0.0] * (tree.node_count + 1)
    for node in range(tree.node_count - 1, -1, -1):
        stays[node] = stays[node] and as_leaf[node] > below[node] + _MARGIN
        below[parent[node]] += below[node] if stays[node] else as_leaf[node]
    return least_on_path(np.array(stays), tree.parent)
