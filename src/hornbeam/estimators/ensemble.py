"""What all forests share: sampling, warm starts and out-of-bag estimates."""

import warnings
from collections.abc import Callable
from dataclasses import field, fields, replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions
from sklearn.utils.validation import check_is_fitted

from hornbeam._limits import MAX_ROWS, check_limit
from hornbeam._threads import thread_count
from hornbeam.data.encode import encode
from hornbeam.data.table import Table
from hornbeam.data.target import Target, encode_target, read_weights
from hornbeam.estimators import draws
from hornbeam.estimators.declaration import estimator
from hornbeam.estimators.fingerprint import fingerprint
from hornbeam.estimators.growing import Growing, GrowingClassifier, GrowingRegressor
from hornbeam.estimators.out_of_bag import Metric, out_of_bag_attributes
from hornbeam.estimators.plan import ForestPlan, join_forests
from hornbeam.estimators.training_set import TrainingSet
from hornbeam.estimators.trees import DecisionTree, DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.growth.options import Sampling
from hornbeam.model.model import Model

Grower = Callable[[ForestPlan, range], Model]


@estimator
class Forest(Growing):
    """Trees that each see their own sample of the rows, and whose predictions are averaged.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    bootstrap : bool
        Whether each tree draws its rows with replacement, with the weights as chances. Otherwise
        it takes them all.
    max_samples : int, float or None
        How many rows each tree draws: a count, a share of the rows, or as many as there
        are. With `groups` it counts groups.
    oob_score : bool or callable
        Whether to score each row by the trees that did not draw it. The measure is accuracy or R²,
        or a given ``metric(y_true, y_pred)``.
    warm_start : bool
        Keep the trees of the last fit, and add to them up to `n_estimators`.
    verbose : int or bool
        Show a progress bar while fitting.

    Attributes
    ----------
    estimator_ : DecisionTreeClassifier or DecisionTreeRegressor
        An unfitted tree with the forest's settings.
    estimators_ : list of DecisionTreeClassifier or DecisionTreeRegressor
        The trees, as fitted estimators.
    estimators_samples_ : list of ndarray
        The rows that each tree drew, in ascending order and with repeats.
    oob_score_ : float
        With `oob_score`, the score of the rows that were out of bag at least once.
    """

    n_estimators: int = field(default=100, kw_only=False)
    bootstrap: bool = True
    max_samples: int | float | None = None
    oob_score: bool | Metric = False
    warm_start: bool = False
    verbose: int | bool = 0

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "bootstrap": ["boolean"],
        "max_samples": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0.0, None, closed="neither"),
            None,
        ],
        "oob_score": ["boolean", callable],
        "warm_start": ["boolean"],
        "verbose": ["verbose"],
    }
    # Under metadata routing, groups that are meant for a splitter must not need our consent.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    _tree_class: ClassVar[type[DecisionTree]]
    _splitter: ClassVar[str] = "best"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the forest.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Raw rows: text, categories, dates and missing values need no preparation.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
        sample_weight : array-like of shape (n_samples,), optional
            With a bootstrap, the rows' chances of being drawn; otherwise their weights.
        groups : array-like of shape (n_samples,), optional
            A label for each row, such as the patient that it measures. Trees then draw whole
            groups, so that no row is scored out of bag by a tree that saw its group.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, groups, self._grow_here)

    @property
    def estimator_(self) -> DecisionTree:
        check_is_fitted(self)
        return self._new_tree()

    @property
    def estimators_(self) -> list[DecisionTree]:
        return list(self._cached("estimators", self._make_estimators))

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        return [
            np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            for counts in draws.redraw_counts(self._draw_records())
        ]

    def __len__(self) -> int:
        return self.model_.n_trees

    def __getitem__(self, index: Any) -> Any:
        return self._cached("estimators", self._make_estimators)[index]

    def __bool__(self) -> bool:
        return True  # Not `len`, which fails before a fit.

    def _training_rows(self, X: Any, y: Any) -> tuple[Table, Target]:
        """Encode `X` and `y`, and make sure that they are the rows of the fit, in their order."""
        table = encode(self.model_.schema, X)
        target = encode_target(y, self.model_.classes, table.n_rows)
        found = (
            table.n_rows,
            fingerprint(self.model_.schema, table, target, thread_count(self.n_jobs)),
        )
        if any((run["n_rows"], run["fingerprint"]) != found for run in self._draw_records()):
            raise ValueError(
                "Out-of-bag estimates need the very rows that the forest was fitted on, in the "
                "same order, and these are not they."
            )
        return table, target

    def _in_bag_bits(self) -> np.ndarray:
        """Whether each tree drew each training row, as `Model.mean_values` takes it."""
        return draws.redraw_bits(self._draw_records(), thread_count(self.n_jobs))

    def _draw_records(self) -> list[draws.DrawRecord]:
        if sum(run["n_trees"] for run in vars(self).get("_draws_", [])) != self.model_.n_trees:
            raise AttributeError("This forest was grown on partitions, and keeps no samples.")
        return vars(self)["_draws_"]

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any, grow: Grower) -> Self:
        """Fit, leaving the growth of the trees to `grow`."""
        is_warm = self.warm_start and hasattr(self, "model_")
        data = self._read_more(X, y, sample_weight) if is_warm else self._read(X, y, sample_weight)
        records = self._draw_records() if is_warm else []
        plan = self._plan(data, groups, records[0]["seed"] if is_warm else self._seed())
        if is_warm:
            self._check_warm_start(plan)

        trees = range(self.model_.n_trees if is_warm else 0, self.n_estimators)
        if trees:
            records = draws.record_draws(
                records, data, plan.sampling, len(trees), thread_count(self.n_jobs)
            )
        if self.oob_score and is_warm:
            self._training_rows(X, y)
        if is_warm:
            model = join_forests([self.model_, grow(plan, trees)]) if trees else self.model_
        else:
            model = grow(plan, trees)
        attributes = self._attributes(model, data, records)
        return self._set_fitted(
            model, max_features_=plan.options.max_features, _draws_=records, **attributes
        )

    def _attributes(
        self, model: Model, data: TrainingSet, records: list[draws.DrawRecord]
    ) -> dict[str, Any]:
        """The fitted attributes that are worked out from the grown trees."""
        if not self.oob_score:
            return {}
        n_threads = thread_count(self.n_jobs)
        means = model.mean_values(
            data.table, n_threads, in_bag=draws.redraw_bits(records, n_threads)
        )
        metric = self.oob_score if callable(self.oob_score) else None
        return out_of_bag_attributes(means, data, metric)

    def _plan(self, data: TrainingSet, groups: Any, seed: int) -> ForestPlan:
        options = self._growth_options(
            data, random_thresholds=self._splitter == "random", in_ensemble=True
        )
        codes = None if groups is None else draws.read_groups(groups, data.table.n_rows)
        sampling = self._sampling(data, Sampling(seed, groups=codes))
        return ForestPlan(data, options, sampling, self.ccp_alpha)

    def _sampling(self, data: TrainingSet, scheme: Sampling) -> Sampling:
        """Complete `scheme` with the number of draws."""
        if self.bootstrap:
            n_draws = draws.count_draws(self.max_samples, data, scheme.groups, scheme.balanced)
            check_limit(n_draws, MAX_ROWS, "rows for a tree to draw (max_samples)")
            return replace(scheme, n_draws=n_draws)
        needs_bootstrap = {
            "max_samples": self.max_samples is not None,
            "oob_score": self.oob_score,
            "groups": scheme.groups is not None,
            "sampling='balanced'": scheme.balanced,
        }
        for option, is_used in needs_bootstrap.items():
            if is_used:
                raise ValueError(f"{option} is only available with bootstrap=True.")
        return scheme

    def _grow_here(self, plan: ForestPlan, trees: range) -> Model:
        n_threads = thread_count(self.n_jobs)
        if not self.verbose:
            return plan.grow(trees, n_threads)
        from tqdm import tqdm

        with tqdm(total=len(trees), desc=type(self).__name__, unit="tree") as bar:
            model = plan.grow(trees, n_threads, lambda n_done: bar.update(n_done - bar.n))
            bar.update(len(trees) - bar.n)
        return model

    def _read_more(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Encode the rows of a warm start as those of the first fit were."""
        self._validate_params()
        schema = self.model_.schema
        table = encode(schema, X)
        target = encode_target(y, self.model_.classes, table.n_rows)
        if target.values.shape[1] != self.n_outputs_:
            raise ValueError(f"A warm start needs {self.n_outputs_} outputs, as in the first fit.")
        if target.classes is not None and target.values.min() < 0:
            raise ValueError("A warm start cannot add classes to those of the first fit.")
        weights = read_weights(sample_weight, table.n_rows)
        present = slice(None) if weights is None else weights > 0
        for index, column in enumerate(schema.columns):
            if column.has_levels and np.any(table.column(index)[present] >= len(column.levels)):
                raise ValueError(f"A warm start cannot add levels to column {column.name!r}.")
        return self._weigh(schema, table, target, weights)

    def _check_warm_start(self, plan: ForestPlan) -> None:
        n_trees, criterion = self.model_.n_trees, self.model_.criterion
        if self.n_estimators < n_trees:
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={n_trees} when warm_start=True."
            )
        if plan.options.criterion != criterion:
            raise ValueError(f"A warm start must keep the criterion, which was {criterion!r}.")
        if self.n_estimators == n_trees:
            warnings.warn(
                "Warm-start fitting without increasing n_estimators does not fit new trees.",
                stacklevel=4,
            )

    def _new_tree(self) -> DecisionTree:
        shared = {parameter.name: getattr(self, parameter.name) for parameter in fields(Growing)}
        return self._tree_class(**shared, splitter=self._splitter)

    def _make_estimators(self) -> list[DecisionTree]:
        return [
            self._new_tree()._set_fitted(
                self.model_.tree_model(index), max_features_=self.max_features_
            )
            for index in range(self.model_.n_trees)
        ]


@estimator
class ForestClassifier(GrowingClassifier, Forest):
    """A forest for classes.

    Parameters
    ----------
    class_weight : dict, list of dict, {"balanced", "balanced_subsample"} or None
        A weight for each label, which multiplies `sample_weight`; a list has one dict an output.
        "balanced" makes all classes weigh the same, and "balanced_subsample" does so within the
        sample of each tree.
    sampling : {"uniform", "balanced"}
        With "balanced" each tree draws equally from each class: as many rows as the rarest has,
        unless `max_samples` gives a total or a share of that.

    Attributes
    ----------
    oob_decision_function_ : ndarray of shape (n_samples, n_classes[, n_outputs])
        With `oob_score`, the out-of-bag probabilities; NaN for a row that every tree drew.
    """

    sampling: str = "uniform"

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "class_weight": [dict, list, StrOptions({"balanced", "balanced_subsample"}), None],
        "sampling": [StrOptions({"uniform", "balanced"})],
    }
    _tree_class = DecisionTreeClassifier

    @property
    def _balances_samples(self) -> bool:
        return bool(self.bootstrap) and self.class_weight == "balanced_subsample"

    def _class_weights(self, target: Target, weights: np.ndarray | None) -> list[np.ndarray] | None:
        return None if self._balances_samples else super()._class_weights(target, weights)

    def _sampling(self, data: TrainingSet, scheme: Sampling) -> Sampling:
        balanced = self.sampling == "balanced"
        if balanced and data.target.values.shape[1] > 1:
            raise ValueError("sampling='balanced' needs a target with one output.")
        scheme = replace(scheme, balanced=balanced, balance_weights=self._balances_samples)
        return super()._sampling(data, scheme)


@estimator
class ForestRegressor(GrowingRegressor, Forest):
    """A forest for numbers.

    Attributes
    ----------
    oob_prediction_ : ndarray of shape (n_samples[, n_outputs])
        With `oob_score`, the out-of-bag predictions; NaN for a row that every tree drew.
    """

    _tree_class = DecisionTreeRegressor
