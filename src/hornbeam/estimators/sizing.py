"""The parameters by which a lone tree finds its size."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from hornbeam.data.encode import encode
from hornbeam.data.target import encode_holdout_target, read_weights
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.growing import Growing
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.growth.options import GrowthOptions
from hornbeam.model.tree import Tree
from hornbeam.pruning.curve import Rule
from hornbeam.pruning.folds import hold_out, make_folds
from hornbeam.pruning.losses import Rows
from hornbeam.pruning.sizing import Sized, Sizer


@estimator
class SelfSizing(Growing):
    """A tree that can choose its own size.

    Parameters
    ----------
    pruning : {"cost_complexity", "reduced_error"} or None
        How to cut the grown tree back: along the weakest-link sequence, to the size that
        cross-validation chooses, or to the best subtree on validation rows.
    cv : int, cross-validation splitter or iterable of splits
        The folds of "cost_complexity". A number makes shuffled folds, stratified for classes.
    pruning_rule : {"one_se", "min"}
        Whether "cost_complexity" takes the smallest tree within one standard error of the least
        validation error, or the tree with the least.
    early_stopping : bool
        Grow best first, and stop when the error on validation rows no longer falls.
    n_iter_no_change : int
        How many splits in a row may fail to lower that error. They are then taken back.
    validation_fraction : float
        The share of the rows, stratified for classes, that "reduced_error" and early stopping
        hold out when `fit` is given no `X_val`.

    Attributes
    ----------
    pruning_path_ : dict of ndarray
        With `pruning` or `early_stopping`, the `n_leaves`, `alpha`, `train_error`,
        `validation_error` and `validation_se` of each size that was weighed, smallest first.
    """

    pruning: str | None = None
    cv: Any = 10
    pruning_rule: Rule = "one_se"
    early_stopping: bool = False
    n_iter_no_change: int = 10
    validation_fraction: float = 0.3

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "pruning": [StrOptions({"cost_complexity", "reduced_error"}), None],
        "cv": [Interval(Integral, 2, None, closed="left"), HasMethods("split"), Iterable],
        "pruning_rule": [StrOptions({"one_se", "min"})],
        "early_stopping": ["boolean"],
        "n_iter_no_change": [Interval(Integral, 1, None, closed="left")],
        "validation_fraction": [Interval(Real, 0.0, 1.0, closed="neither")],
    }

    def _check_sizing(self, has_validation: bool, has_groups: bool) -> None:
        chosen = {
            f"pruning={self.pruning!r}": self.pruning,
            "early_stopping=True": self.early_stopping,
            f"ccp_alpha={self.ccp_alpha}": self.ccp_alpha,
        }
        if len(rivals := [name for name, is_set in chosen.items() if is_set]) > 1:
            raise ValueError(f"{' and '.join(rivals)} each set the size of the tree: keep one.")
        holds_out = self.early_stopping or self.pruning in ("cost_complexity", "reduced_error")
        if (has_validation or has_groups) and not holds_out:
            raise ValueError(
                f"{'X_val' if has_validation else 'groups'} would go unused: only "
                "pruning='cost_complexity', pruning='reduced_error' and early_stopping=True "
                "judge a tree on validation rows."
            )
        if has_validation and has_groups:
            raise ValueError("groups would go unused: with X_val no training rows are held out.")

    def _read_validation(self, data: TrainingSet, X: Any, y: Any, weights: Any) -> Rows | None:
        """Encode validation rows under the schema and class weights of the training rows."""
        if X is None and y is None and weights is None:
            return None
        if X is None or y is None:
            raise ValueError("Validation rows need both X_val and y_val.")
        try:
            table = encode(data.schema, X)
            n_outputs = data.target.values.shape[1]
            target = encode_holdout_target(y, data.target.classes, table.n_rows, n_outputs)
            return _rows(data.with_rows(table, target, read_weights(weights, table.n_rows)))
        except ValueError as error:
            raise ValueError(f"In X_val, y_val or sample_weight_val: {error}") from error

    def _grow_to_size(
        self,
        grow: Callable[[GrowthOptions, np.ndarray | None], Tree],
        options: GrowthOptions,
        data: TrainingSet,
        validation: Rows | None,
        groups: np.ndarray | None,
        n_threads: int,
    ) -> Sized:
        def grow_on(options: GrowthOptions, weights: np.ndarray) -> Tree:
            # A limit that is a share of the rows is a share of those that the tree grows on.
            limits = self._row_limits(int(np.count_nonzero(weights)))
            return grow(replace(options, **limits), weights)

        training = _rows(data)
        # As with its splits, a lone tree needs no seed to come out the same each time.
        seed = 0 if self.random_state is None else self._seed()
        if validation is None and (self.early_stopping or self.pruning == "reduced_error"):
            held = hold_out(self.validation_fraction, training, groups, seed)
            validation = training.take(held)
            training = replace(training, weights=training.weights.copy())
            training.weights[held] = 0.0

        sizer = Sizer(grow_on, options, training, n_threads)
        risk = vars(self).get("pruning_risk", "impurity")  # Only classifiers have a choice.
        if self.pruning == "pessimistic":
            return sizer.prune_pessimistically(vars(self)["confidence"])
        if validation is None:
            folds = make_folds(self.cv, training, groups, seed)
            return sizer.cross_validate(folds, risk, self.pruning_rule)
        if self.early_stopping:
            return sizer.stop_early(validation, int(self.n_iter_no_change))
        if self.pruning == "reduced_error":
            return sizer.reduce_error(validation)
        return sizer.validate(validation, risk, self.pruning_rule)


def _rows(data: TrainingSet) -> Rows:
    weights = np.ones(data.table.n_rows) if data.weights is None else data.weights
    return Rows(data.table, data.target, weights)
