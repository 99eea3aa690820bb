"""The order in which best-first growth makes the splits of a tree."""

from heapq import heappop, heappush

import numpy as np

from hornbeam.model.tree import Tree

_COMPARED_BITS = 33


def best_first_order(tree: Tree, saved: np.ndarray) -> np.ndarray:
    """The nodes that split, each time taking the open one that has `saved` most.

    As in the builder, savings that differ only by rounding tie, and then the older node wins.
    """
    fraction, exponent = np.frexp(saved)
    keys = np.ldexp(-np.round(fraction * 2.0**_COMPARED_BITS), exponent - _COMPARED_BITS).tolist()
    is_leaf, end = tree.is_leaf.tolist(), tree.subtree_end.tolist()
    order = []
    waiting = [] if is_leaf[0] else [(keys[0], 0, 0)]
    while waiting:
        node = heappop(waiting)[2]
        order.append(node)
        child = node + 1
        while child < end[node]:
            if not is_leaf[child]:
                heappush(waiting, (keys[child], len(order), child))
            child = end[child]
    return np.array(order, dtype=np.intp)
