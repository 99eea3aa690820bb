"""A tidy layout for a tree of boxes, after Reingold and Tilford."""

from collections.abc import Mapping

import numpy as np


def tidy_positions(
    children: Mapping[int, list[int]], widths: Mapping[int, float]
) -> dict[int, float]:
    """The x of each node's centre, with the root's at 0. `children` lists nodes in preorder.

    Subtrees sit as close as they can without overlap on any level, and parents are centred.
    """
    offsets: dict[int, float] = {}
    # The left and right edges of each level of a subtree, from the centre of its root.
    edges: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    for node in reversed(list(children)):
        left = right = np.empty(0)
        shifts = []
        for child in children[node]:
            child_left, child_right = edges.pop(child)
            shared = min(len(right), len(child_left))
            shifts.append((right[:shared] - child_left[:shared]).max() if shared else 0.0)
            left = np.concatenate([left, child_left[shared:] + shifts[-1]])
            right = np.concatenate([child_right + shifts[-1], right[shared:]])
        middle = shifts[-1] / 2 if shifts else 0.0
        offsets.update(zip(children[node], (shift - middle for shift in shifts), strict=True))
        half = widths[node] / 2
        edges[node] = np.append(-half, left - middle), np.append(half, right - middle)

    positions = {0: 0.0}
    for node, below in children.items():
        positions.update({child: positions[node] + offsets[child] for child in below})
    return positions
