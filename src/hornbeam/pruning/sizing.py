"""Growing a tree to the size that generalises, by each of the standard methods."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hornbeam.growth.options import GrowthOptions
from hornbeam.model.tree import Tree
from hornbeam.pruning.best_first import best_first_order
from hornbeam.pruning.cost_complexity import Risk, WeakestLinks, node_risks
from hornbeam.pruning.curve import ErrorCurve, Rule, choose, stopping_point
from hornbeam.pruning.folds import Split
from hornbeam.pruning.losses import Rows, node_losses
from hornbeam.pruning.pessimistic import estimated_errors, surviving_splits
from hornbeam.pruning.subtrees import Subtrees

# Early stopping grows this many leaves, and starts again with so many times more if it needs them.
_FIRST_BUDGET = 64
_BUDGET_FACTOR = 8


class Sized(NamedTuple):
    """The chosen tree, and the `pruning_path_` that it was chosen from."""

    tree: Tree
    path: dict[str, np.ndarray]


@dataclass(frozen=True)
class Sizer:
    """Chooses the size of a tree on `training`.

    `grow(options, weights)` grows a tree on those rows, of which any of weight zero are absent.
    """

    grow: Callable[[GrowthOptions, np.ndarray], Tree]
    options: GrowthOptions
    training: Rows
    n_threads: int

    def cross_validate(self, folds: Iterable[Split], risk: Risk, rule: Rule) -> Sized:
        """Cost-complexity pruning, judged on folds of the training rows."""
        weights = self.training.weights
        links = self._grow_links(weights, risk)
        alpha = links.breakpoints()
        # A size is stood for by the geometric middle of the penalties that give it.
        typical = np.append(np.inf, np.sqrt(alpha[1:]) * np.sqrt(alpha[:-1]))
        curve, n_folds = self._curve(self.training), 0
        for train, test in folds:
            fold_weights = weights * np.bincount(train, minlength=len(weights))
            if fold_weights.any() and weights[test].any():
                fold = self._grow_links(fold_weights, risk)
                curve.add(fold.subtrees_at(typical), curve.judge(fold.tree, test))
                n_folds += 1
        if not n_folds:
            raise ValueError(
                "cv gave no fold with rows both to grow on and to judge on, from "
                f"n_samples={np.count_nonzero(weights)}."
            )
        return self._sized(links.subtrees_at(alpha), *curve.errors(), rule, alpha)

    def validate(self, validation: Rows, risk: Risk, rule: Rule) -> Sized:
        """Cost-complexity pruning, judged on validation rows."""
        links = self._grow_links(self.training.weights, risk)
        alpha = links.breakpoints()
        subtrees = links.subtrees_at(alpha)
        return self._sized(subtrees, *self._errors(subtrees, validation), rule, alpha)

    def reduce_error(self, validation: Rows) -> Sized:
        """The smallest subtree of least validation error.

        That is the weakest-link subtree at no penalty when the risk is the validation loss, and
        the rest of that sequence is the best subtree of each of its sizes.
        """
        tree = self.grow(self.options, self.training.weights)
        curve = self._curve(validation)
        losses = curve.judge(tree)
        links = WeakestLinks.of(tree, losses[0])
        subtrees = links.all_subtrees()
        curve.add(subtrees, losses)
        return self._sized(subtrees, *curve.errors(), len(links.breakpoints()) - 1)

    def stop_early(self, validation: Rows, patience: int) -> Sized:
        """Grow best first until `patience` splits in a row bring nothing, and take those back."""
        most = self.options.max_leaf_nodes or self.training.table.n_rows + 1
        # A wide split may not fit a budget, and then a smaller tree is no prefix of a larger.
        budget = most if self.options.multiway else min(_FIRST_BUDGET + patience, most)
        while True:
            tree = self.grow(replace(self.options, max_leaf_nodes=budget), self.training.weights)
            subtrees = Subtrees.in_order(tree, best_first_order(tree, tree.weight * tree.gain))
            error, spread = self._errors(subtrees, validation)
            last = stopping_point(error, patience)
            if last is not None or tree.n_leaves < budget or budget == most:
                count = subtrees.count if last is None else last + 1
                return self._sized(subtrees.first(count), error[:count], spread[:count], "min")
            budget = min(budget * _BUDGET_FACTOR, most)

    def prune_pessimistically(self, confidence: float) -> Sized:
        """C4.5's pruning. Its estimate of the error on new rows stands in for validation."""
        tree = self.grow(self.options, self.training.weights)
        errors = self._training_errors(tree, self.training.weights) * tree.weight[0]
        estimates = estimated_errors(tree.weight, errors, confidence)
        alpha = WeakestLinks.of(tree, estimates).alpha
        # C4.5 allows itself a margin, so the sequence is bent to pass through its choice.
        stays = surviving_splits(tree, estimates)
        links = WeakestLinks(tree, np.where(stays, np.maximum(alpha, 0) + 1, np.minimum(alpha, 0)))
        subtrees = links.all_subtrees()
        error = subtrees.leaf_totals(estimates) / tree.weight[0]
        return self._sized(subtrees, error, np.zeros_like(error), len(links.breakpoints()) - 1)

    def _grow_links(self, weights: np.ndarray, risk: Risk) -> WeakestLinks:
        tree = self.grow(self.options, weights)
        risks = node_risks(tree) if risk == "impurity" else self._training_errors(tree, weights)
        return WeakestLinks.of(tree, risks)

    def _curve(self, rows: Rows) -> ErrorCurve:
        return ErrorCurve(rows, self.options.criterion, self.n_threads)

    def _errors(self, subtrees: Subtrees, validation: Rows) -> tuple[np.ndarray, np.ndarray]:
        curve = self._curve(validation)
        curve.add(subtrees, curve.judge(subtrees.tree))
        return curve.errors()

    def _training_errors(self, tree: Tree, weights: np.ndarray) -> np.ndarray:
        """Each node's wrong or squared errors as a leaf, a unit of the whole tree's weight."""
        criterion = self.options.criterion
        if self.options.monotonic is None and criterion not in ("poisson", "absolute_error"):
            return node_risks(tree, "impurity" if tree.classes is None else "misclassification")
        # The nodes record another loss, or that of a prediction which a constraint overrode.
        rows = replace(self.training, weights=weights).take(np.flatnonzero(weights))
        return node_losses(tree, criterion, rows, self.n_threads)[0] / tree.weight[0]

    def _sized(
        self,
        subtrees: Subtrees,
        error: np.ndarray,
        spread: np.ndarray,
        choice: Rule | int,
        alpha: np.ndarray | None = None,
    ) -> Sized:
        tree = subtrees.tree
        if alpha is None:
            saved = -np.diff(subtrees.leaf_totals(node_risks(tree))) / np.diff(subtrees.n_leaves)
            alpha = np.append(np.maximum(saved, 0.0), 0.0)
        path = {
            "n_leaves": subtrees.n_leaves,
            "alpha": np.ascontiguousarray(alpha),
            "train_error": subtrees.leaf_totals(self._training_errors(tree, self.training.weights)),
            "validation_error": error,
            "validation_se": spread,
        }
        index = choice if isinstance(choice, int) else choose(error, spread, choice)
        return Sized(subtrees[index], path)
