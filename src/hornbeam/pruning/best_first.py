"""The order in which best-first growth makes the splits of a tree."""

from heapq import heappop, heappush

import numpy as np

from hornbeam.model.tree import Tree


def best_first_order(tree: Tree, saved: np.ndarray) -> np.ndarray:
    """The nodes that split, each time taking the open one that has `saved` most."""
    keys, is_leaf, end = (-saved).tolist(), tree.is_leaf.tolist(), tree.subtree_end.tolist()
    order = []
    waiting = [] if is_leaf[0] else [(keys[0], 0)]
    while waiting:
        node = heappop(waiting)[1]
        order.append(node)
        child = node + 1
        while child < end[node]:
            if not is_leaf[child]:
                heappush(waiting, (keys[child], child))
            child = end[child]
    return np.array(order, dtype=np.intp)
