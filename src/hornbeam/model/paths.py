"""From the leaves that rows reach to the nodes that they pass through."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam.model.tree import Tree


def path_matrix(trees: Sequence[Tree], leaves: np.ndarray) -> tuple[Any, np.ndarray]:
    """A CSR matrix of the nodes on each row's paths, and where each tree's columns start."""
    from scipy.sparse import csr_matrix

    parents, depths = zip(*((tree.parent, tree.depth) for tree in trees), strict=True)
    sizes = [len(parent) for parent in parents]
    tree_starts = np.cumsum([0, *sizes])
    parent = np.concatenate(parents) + np.repeat(tree_starts[:-1], sizes)
    depth = np.concatenate(depths)

    nodes = (leaves + tree_starts[:-1]).ravel()
    path_starts = np.concatenate([[0], np.cumsum(depth[nodes] + 1)])
    indices = np.empty(path_starts[-1], np.intp)
    places = path_starts[1:] - 1
    while len(nodes):
        indices[places] = nodes
        climbing = depth[nodes] > 0
        nodes, places = parent[nodes[climbing]], places[climbing] - 1
    arrays = np.ones(len(indices), np.intp), indices, path_starts[:: len(sizes)].copy()
    return csr_matrix(arrays, shape=(len(leaves), tree_starts[-1])), tree_starts
