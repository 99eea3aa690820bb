"""Cutting a fitted tree back by hand."""

from collections.abc import Iterable
from copy import copy
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from scipy.special import kl_div

from hornbeam.model.model import Model, as_model, as_tree
from hornbeam.model.node import Node
from hornbeam.model.tree import Tree
from hornbeam.pruning.best_first import best_first_order
from hornbeam.pruning.cost_complexity import Risk, WeakestLinks, node_risks, prune_at
from hornbeam.pruning.subtrees import Subtrees, sum_over_children


def prune(
    m: Any,
    nodes: Iterable[int | Node] | int | Node | None = None,
    *,
    n_leaves: int | None = None,
    alpha: float | None = None,
    risk: Risk | None = None,
) -> Any:
    """Make a smaller copy of a fitted tree, without refitting.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree. It is left as it is.
    nodes : int, Node, or several of them, optional
        The nodes that become leaves. A mask over all the nodes works too.
    n_leaves : int, optional
        Cut the weakest links until this many leaves are left; fewer, where a multiway split does
        not fit.
    alpha : float, optional
        Prune as `ccp_alpha` does.
    risk : {"impurity", "misclassification"}, optional
        What `n_leaves` and `alpha` weigh against size. It is impurity, unless `m` is an estimator
        whose `pruning_path_` is on misclassification.

    Returns
    -------
    estimator, Model or Tree
        Of the same kind as `m`, with its nodes renumbered.

    Examples
    --------
    >>> import hornbeam as hb
    >>> full = hb.DecisionTreeRegressor().fit([[1], [2], [8], [9]], [1, 2, 6, 7])
    >>> hb.prune(full, n_leaves=2).predict([[1]]).tolist()
    [1.5]
    """
    if sum(choice is not None for choice in (nodes, n_leaves, alpha)) != 1:
        raise ValueError("prune takes exactly one of nodes, n_leaves and alpha.")
    model = as_model(m)
    tree = as_tree(model)
    if nodes is not None:
        tree = tree.collapse(_node_numbers(tree, nodes))
    elif n_leaves is not None:
        _check_number("n_leaves", n_leaves, Integral, 1)
        tree = _with_leaves(tree, n_leaves, _risks(m, model, risk))
    elif alpha is not None:
        _check_number("alpha", alpha, Real, 0)
        tree = prune_at(tree, alpha, _risks(m, model, risk))

    if isinstance(m, Tree):
        return tree
    pruned = Model.from_trees([tree], model.criterion)
    if isinstance(m, Model):
        return pruned
    estimator = copy(m)
    estimator.model_ = pruned
    return estimator


def _with_leaves(tree: Tree, n_leaves: int, risks: np.ndarray) -> Tree:
    """The weakest-link subtree of at most this size, topped up from the next one, best first."""
    order = best_first_order(tree, risks - sum_over_children(tree, risks))
    order = order[np.argsort(-WeakestLinks.of(tree, risks).alpha[order], kind="stable")]
    subtrees = Subtrees.in_order(tree, order)
    return subtrees[int(np.count_nonzero(subtrees.n_leaves <= n_leaves)) - 1]


def _node_numbers(tree: Tree, nodes: Any) -> np.ndarray:
    given = list(nodes) if isinstance(nodes, Iterable) else [nodes]
    if len(given) == tree.node_count and all(isinstance(node, bool | np.bool_) for node in given):
        return np.flatnonzero(given)
    numbers = [node.id if isinstance(node, Node) else node for node in given]
    for number in numbers:
        _check_number("Each of nodes", number, Integral, 0)
        if number >= tree.node_count:
            raise ValueError(f"There is no node {number}: the last is {tree.node_count - 1}.")
    return np.array(numbers, dtype=np.intp)


def _risks(m: Any, model: Model, risk: Risk | None) -> np.ndarray:
    tree = as_tree(model)
    if risk is None:
        has_own = getattr(m, "pruning", None) == "cost_complexity"
        risk = getattr(m, "pruning_risk", "impurity") if has_own else "impurity"
    if risk not in get_args(Risk):
        raise ValueError(f"risk must be 'impurity' or 'misclassification'; got {risk!r}.")
    if risk == "misclassification" and tree.classes is None:
        raise ValueError("risk='misclassification' needs a classification tree.")
    if np.isnan(tree.impurity[0]):
        return _excess_risks(tree, model.criterion)
    return node_risks(tree, risk)


def _excess_risks(tree: Tree, criterion: str) -> np.ndarray:
    """Each node's risk above that of its leaves, from the means alone.

    That is all that pruning needs, and a regression forest keeps no impurities.
    """
    child, parent = tree.value[1:, :, 0], tree.value[tree.parent[1:], :, 0]
    loss = kl_div(child, parent) if criterion == "poisson" else np.square(child - parent)
    saved = np.append(0.0, tree.weight[1:] * loss.mean(axis=1)).cumsum() / tree.weight[0]
    return saved[tree.subtree_end - 1] - saved


def _check_number(name: str, value: Any, kind: type, least: int) -> None:
    wanted = f"{name} must be {'an integer' if kind is Integral else 'a number'} of {least} or more"
    if isinstance(value, bool) or not isinstance(value, kind):
        raise TypeError(f"{wanted}; got {value!r}.")
    if not value >= least:  # type: ignore[operator]
        raise ValueError(f"{wanted}; got {value!r}.")
