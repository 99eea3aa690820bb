"""A fitted tree or forest, ready to score."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._buffers import ForestBuffers, TableBuffers
from hornbeam._threads import thread_count
from hornbeam.data.encode import encode, encode_record
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.model.importances import impurity_importances
from hornbeam.model.paths import path_matrix
from hornbeam.model.tree import Tree


class Model:
    """All that scoring needs of a fitted tree or forest. It never changes, so threads may share it.

    Get one from an estimator's `model_`, from `load` or from `from_sklearn`.

    Parameters
    ----------
    schema : Schema
        The input columns.
    classes : tuple of ndarray, or None
        The labels of each output; None in regression.
    criterion : str
        What the splits were chosen by. Impurities and importances are derived under it.
    packed : sequence of buffers
        One packed tree each. They are borrowed, and must not change. Call `validate` before
        scoring any that this library did not just make.
    trees : sequence of Tree, optional
        The same trees in full. Without them, `trees` unpacks what can be derived.
    is_ensemble : bool, optional
        Whether `apply` and `decision_path` answer as a forest's do. By default, whether there is
        more than one tree.

    Attributes
    ----------
    classes_, feature_importances_, feature_names_in_, n_features_in_
        As on the estimator, so that a loaded model can take its place.
    """

    def __init__(
        self,
        schema: Schema,
        classes: Sequence[np.ndarray] | None,
        criterion: str,
        packed: Sequence[Any],
        trees: Sequence[Tree] | None = None,
        *,
        is_ensemble: bool | None = None,
    ) -> None:
        self.schema = schema
        self.classes = None if classes is None else tuple(classes)
        self.criterion = criterion
        self.packed = tuple(packed)
        self.full_trees = None if trees is None else tuple(trees)
        self.is_ensemble = self.n_trees > 1 if is_ensemble is None else is_ensemble
        if self.n_trees != 1 and not (self.n_trees and self.is_ensemble):
            raise ValueError(f"A model is one tree or an ensemble; got {self.n_trees} trees.")
        if self.full_trees is not None and len(self.full_trees) != self.n_trees:
            raise ValueError("The packed trees and the full trees differ in number.")
        self._forest = ForestBuffers(schema, self.classes, self.packed)
        self.n_outputs = self._forest.n_outputs

    @classmethod
    def from_trees(
        cls, trees: Sequence[Tree], criterion: str, *, is_ensemble: bool | None = None
    ) -> Model:
        """Pack trees that share their columns and classes, and keep them in full too."""
        trees = tuple(trees)
        if not trees:
            raise ValueError("A model needs at least one tree.")
        schema, classes = trees[0].schema, trees[0].classes
        n_classes = 0 if classes is None else max(map(len, classes))
        packed = [_core.pack_tree(tree, tree.value.shape[1], n_classes) for tree in trees]
        return cls(schema, classes, criterion, packed, trees, is_ensemble=is_ensemble)

    def __repr__(self) -> str:
        task = "regression" if self.classes is None else "classification"
        trees = "1 tree" if self.n_trees == 1 else f"{self.n_trees} trees"
        return f"<Model for {task}: {trees}, {len(self.schema.columns)} columns>"

    def __reduce__(self) -> tuple[Any, ...]:
        from hornbeam.model.storage import from_bytes, to_bytes

        return from_bytes, (to_bytes(self), self.schema.library)

    @property
    def n_trees(self) -> int:
        return len(self.packed)

    @property
    def classes_(self) -> Any:
        if self.classes is None:
            raise AttributeError("A regression model has no classes_.")
        return self.classes[0] if len(self.classes) == 1 else list(self.classes)

    @property
    def feature_importances_(self) -> np.ndarray:
        return self.feature_importances()

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.schema.named:
            raise AttributeError("The training columns had no names, so no feature_names_in_.")
        return np.array(self.schema.names, dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema.columns)

    @cached_property
    def trees(self) -> Sequence[Tree]:
        """Each `Tree`. Those that are not kept in full are unpacked when they are asked for."""
        return self.full_trees or _UnpackedTrees(self)

    def select(self, indices: Iterable[int]) -> Model:
        """The model of the trees at these positions, sharing their memory."""
        chosen = list(indices)
        return self._subset(chosen, self.is_ensemble or len(chosen) > 1)

    def tree_model(self, index: int) -> Model:
        """One of the trees as a model of its own."""
        return self._subset([index], is_ensemble=False)

    def validate(self) -> None:
        """Raise a ValueError unless the packed trees are sound, and so safe to score."""
        _core.validate_forest(self._forest)

    def predict(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The most probable class, or the predicted value, of each row.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            Rows with the columns of training.
        n_jobs : int, optional
            Threads for a large batch; by default, every core allowed.

        Returns
        -------
        ndarray of shape (rows,), or (rows, outputs) if there are several
        """
        return self._predictions(self._score(X, n_jobs, self.classes is not None))

    def predict_one(self, record: Mapping[Any, Any]) -> Any:
        """The prediction for one row, given as raw values by column name.

        It is a plain Python value, or a list of them if there are several outputs.
        """
        row = encode_record(self.schema, record)
        predictions = self._predictions(self._forest.score(row, self.classes is not None))
        # NumPy would turn a time in nanoseconds into an integer.
        return predictions[0] if predictions.dtype.kind in "mM" else predictions.tolist()[0]

    def predict_proba(self, X: Any, n_jobs: int | None = None) -> Any:
        """The probability of each class, in the order of `classes`. Takes what `predict` takes.

        Returns
        -------
        ndarray of shape (rows, classes), or a list of them if there are several outputs
        """
        if self.classes is None:
            raise ValueError("A regression model has no class probabilities: use predict.")
        shares = self._score(X, n_jobs, False)
        if self.n_outputs == 1:
            return shares
        blocks = zip(np.hsplit(shares, self.n_outputs), self.classes, strict=True)
        return [block[:, : len(labels)].copy() for block, labels in blocks]

    def apply(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The id of the leaf that each row reaches. Takes what `predict` takes.

        Returns
        -------
        ndarray of shape (rows,), or (rows, trees) for an ensemble
        """
        leaves = self.leaves(encode(self.schema, X), thread_count(n_jobs))
        return leaves if self.is_ensemble else leaves.ravel()

    def decision_path(self, X: Any, n_jobs: int | None = None) -> Any:
        """The nodes that each row passes through. Takes what `predict` takes.

        Returns
        -------
        indicator : CSR matrix of shape (rows, nodes)
        tree_starts : ndarray of shape (trees + 1,)
            For an ensemble only: the column at which the nodes of each tree start.
        """
        leaves = self.leaves(encode(self.schema, X), thread_count(n_jobs))
        indicator, tree_starts = path_matrix(self.trees, leaves)
        return (indicator, tree_starts) if self.is_ensemble else indicator

    def feature_importances(self) -> np.ndarray:
        """Each column's share of a tree's fall in impurity, averaged over the trees that split."""
        return impurity_importances(self)

    def mean_values(
        self, table: Table, n_threads: int, *, in_bag: np.ndarray | None = None
    ) -> np.ndarray:
        """The mean leaf value of each encoded row: (rows, outputs, classes or 1).

        `in_bag` has a row of little-endian bits for each tree. A tree is left out for the rows
        whose bit is set, and a row with no tree left gets NaN.
        """
        means = _core.mean_values(self._forest, TableBuffers(_by_rows(table)), n_threads, in_bag)
        return means.reshape(table.n_rows, self.n_outputs, means.shape[1] // self.n_outputs)

    def leaves(self, table: Table, n_threads: int) -> np.ndarray:
        """The leaf of each tree that each encoded row reaches: (rows, trees)."""
        rows = TableBuffers(_by_rows(table))
        return _core.leaves(self._forest, rows, n_threads, self._leaf_numbers)

    def _buffers(self, *tables: Table) -> tuple[Any, ...]:
        """The forest and then each table, as the functions of `_core` take them."""
        return self._forest, *(TableBuffers(_by_rows(table)) for table in tables)

    @cached_property
    def _leaf_numbers(self) -> list[np.ndarray]:
        """For each tree, the ids of its leaves by their packed position."""
        if self.full_trees is None:
            return [_core.leaf_numbers(self._forest, i, None) for i in range(self.n_trees)]
        leaf_ids = (np.flatnonzero(tree.is_leaf) for tree in self.full_trees)
        return [_core.leaf_numbers(self._forest, i, ids) for i, ids in enumerate(leaf_ids)]

    def _subset(self, indices: list[int], is_ensemble: bool) -> Model:
        packed = [self.packed[i] for i in indices]
        trees = self.full_trees and [self.full_trees[i] for i in indices]
        return Model(
            self.schema, self.classes, self.criterion, packed, trees, is_ensemble=is_ensemble
        )

    def _score(self, X: Any, n_jobs: int | None, as_classes: bool) -> np.ndarray:
        if n_jobs == 0:
            thread_count(n_jobs)  # raises, though a small batch would not use it
        if self._forest.is_ready(X):
            return self._forest.score(X, as_classes)
        table = _by_rows(encode(self.schema, X))
        if table.n_rows <= self._forest.brief_rows:
            return self._forest.score(table, as_classes)
        rows, n_threads = TableBuffers(table), thread_count(n_jobs)
        if as_classes:
            return _core.best_classes(self._forest, rows, n_threads)
        return _core.mean_values(self._forest, rows, n_threads, None)

    def _predictions(self, scores: np.ndarray) -> np.ndarray:
        classes = self.classes
        if self.n_outputs == 1:
            return scores.ravel() if classes is None else classes[0][scores.ravel()]
        if classes is None:
            return scores
        is_mixed = len({labels.dtype.kind for labels in classes}) > 1
        columns = [labels[codes] for labels, codes in zip(classes, scores.T, strict=True)]
        return np.stack(columns, axis=1, dtype=object if is_mixed else None)


class _UnpackedTrees(Sequence[Tree]):
    """Unpacks trees on demand. It keeps only the latest, so that a forest stays small."""

    def __init__(self, model: Model) -> None:
        # Holding the model itself would make a cycle, which keeps a replaced forest in memory.
        self._forest, self._ids = model._forest, range(model.n_trees)
        self._schema, self._classes, self._criterion = model.schema, model.classes, model.criterion
        self._latest: dict[int, Tree] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in self._ids[index]]
        index = self._ids[index]
        if (tree := self._latest.get(index)) is None:
            arrays = _core.unpack_tree(self._forest, index, self._criterion)
            shape = len(arrays["parent"]), self._forest.n_outputs, -1
            arrays["value"] = arrays["value"].reshape(shape)
            tree = Tree(self._schema, self._classes, **arrays)
            self._latest = {index: tree}
        return tree


def as_model(m: Any) -> Model:
    """The `Model` of a fitted estimator or a `Tree`, or the model itself."""
    if isinstance(m, Tree):
        return Model.from_trees([m], "")  # A bare tree does not record its criterion.
    model = m if isinstance(m, Model) else getattr(m, "model_", None)
    if isinstance(model, Model):
        return model
    name = type(m).__name__
    if not isinstance(m, type) and hasattr(m, "fit") and "model_" in dir(type(m)):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {name} is not fitted yet. Call fit first.")
    hint = " Convert a scikit-learn tree or forest with from_sklearn." if hasattr(m, "fit") else ""
    if hasattr(getattr(m, "tree_", None), "model_"):
        hint = " Pass its tree_."
    elif hasattr(m, "best_estimator_"):
        hint = " Pass its best_estimator_."
    elif hasattr(m, "steps"):
        hint = " Pass its last step, which reads the columns that the earlier ones give."
    raise TypeError(f"Expected a fitted Hornbeam tree or forest, or a Model; got {name}.{hint}")


def as_tree(m: Any) -> Tree:
    """The one `Tree` of a fitted estimator or a `Model`, or the tree itself."""
    if isinstance(m, Tree):
        return m
    model = as_model(m)
    if model.n_trees > 1:
        raise ValueError(
            f"This needs a single tree, but the model is a forest of {model.n_trees}. "
            "Pass one of its trees: forest.estimators_[i], or model.tree_model(i)."
        )
    return model.trees[0]


def _by_rows(table: Table) -> Table:
    return Table(table.n_rows, table.columns.tocsr()) if table.is_sparse else table
