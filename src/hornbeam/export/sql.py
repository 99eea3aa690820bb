"""A model as one SQL query."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam.export.engine_inputs import free_name, used_features
from hornbeam.export.sql_cases import SqlColumn, TreeCases
from hornbeam.export.sql_dialects import DIALECTS, Dialect
from hornbeam.model.model import Model, as_model

_INDENT = "  "

Selection = dict[str, str]  # each name of a SELECT, and its expression


def export_sql(
    m: Any,
    dialect: str = "duckdb",
    table: str | Sequence[str] = "data",
    *,
    keep: str | Sequence[str] = (),
) -> str:
    """Write a tree or a forest as a SELECT that scores every row of a table.

    Parameters
    ----------
    m : fitted estimator or Model
    dialect : {"duckdb", "sqlite", "postgres"}
    table : str or sequence of str
        The table or view that holds the model's columns. Dots separate the parts of a qualified
        name; give the parts as a tuple if one holds a dot itself.
    keep : str or sequence of str
        Columns of the table to pass through, such as its key.

    Returns
    -------
    str
        A query whose columns are those of `keep`, `prediction`, `probability_<label>` for each
        class, and for one tree `leaf`, the id of the node. With several outputs the names are
        `prediction_0`, `probability_0_<label>` and so on.

    Raises
    ------
    ValueError
        If the model is beyond a limit of the engine.
    """
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}; got {dialect!r}.")
    parts = table.split(".") if isinstance(table, str) else table
    kept = [keep] if isinstance(keep, str) else list(keep)
    return _QueryWriter(as_model(m), DIALECTS[dialect], kept).query(parts)


class _QueryWriter:
    def __init__(self, model: Model, dialect: Dialect, keep: list[str]) -> None:
        self.model, self.dialect, self.keep = model, dialect, keep
        self.trees = list(model.trees)
        self.n_outputs = self.trees[0].value.shape[1]
        self.columns = {
            feature: SqlColumn(model.schema.columns[feature], dialect)
            for feature in used_features(self.trees)
        }
        self.cases = [TreeCases(tree, self.columns, dialect) for tree in self.trees]

    def query(self, table: Sequence[str]) -> str:
        dialect = self.dialect
        inputs = self._inputs()
        # A kept column may also be an input, so it travels under a name of its own.
        taken = {name.lower() for name in inputs}
        aliases = {name: free_name(f"kept_{i}", taken) for i, name in enumerate(self.keep)}
        inputs |= {alias: self._qualified(name) for name, alias in aliases.items()}
        source = ".".join(map(dialect.identifier, table))
        if inputs:
            source = f"(\n{self._select(inputs, f'{source} AS source')}\n) AS inputs"

        results = self._results()
        if self.model.classes is not None and len(self.trees) > 1:
            scores = self._select({alias: alias for alias in aliases.values()} | results, source)
            source = f"(\n{scores}\n{dialect.fence}) AS scores"
            results = self._votes()
        self._check_apart([*self.keep, *results])
        query = self._select(aliases | results, source)
        if len(query.encode()) > dialect.max_query_bytes:
            raise ValueError(
                f"The query is beyond the limit of {dialect.max_query_bytes:,} bytes in "
                f"{dialect.name}. Use fewer or smaller trees."
            )
        return query

    def _inputs(self) -> Selection:
        names = self.model.schema.names
        self._check_apart([names[feature] for feature in self.columns])
        return {
            names[feature]: self.dialect.read(self._qualified(names[feature]), column.form)
            for feature, column in self.columns.items()
        }

    def _qualified(self, name: str) -> str:
        # SQLite would take the bare name of an absent column for a string.
        return f"source.{self.dialect.identifier(name)}"

    def _results(self) -> Selection:
        """All that the trees give directly: everything but the vote of a forest."""
        results = {}
        for output in range(self.n_outputs):
            prediction = self._name("prediction", output)
            if self.model.classes is None:
                results[prediction] = self._mean(output, 0)
                continue
            if len(self.trees) == 1:
                best = self.trees[0].value[:, output].argmax(axis=1)
                label = self._labels(output).__getitem__
                results[prediction] = self.cases[0].case(best, label, _INDENT)
            for code, name in enumerate(self._probability_names(output)):
                results[name] = self._mean(output, code)
        if not self.model.is_ensemble:
            results["leaf"] = self.cases[0].case(np.arange(self.trees[0].node_count), str, _INDENT)
        return results

    def _mean(self, output: int, code: int) -> str:
        terms = [
            cases.case(tree.value[:, output, code], self.dialect.number, _INDENT)
            for tree, cases in zip(self.trees, self.cases, strict=True)
        ]
        if len(terms) == 1:
            return terms[0]
        return f"{self.dialect.total(terms)} / {len(terms)}"

    def _votes(self) -> Selection:
        """The first most probable class of each output, beside the probabilities."""
        results = {}
        for output in range(self.n_outputs):
            names = {
                name: self.dialect.identifier(name) for name in self._probability_names(output)
            }
            best = self.dialect.largest(list(names.values()))
            whens = "".join(
                f"\n{_INDENT * 2}WHEN {probability} THEN {label}"
                for probability, label in zip(names.values(), self._labels(output), strict=True)
            )
            results[self._name("prediction", output)] = f"CASE {best}{whens}\n{_INDENT}END"
            results |= names
        return results

    def _name(self, stem: str, output: int) -> str:
        return stem if self.n_outputs == 1 else f"{stem}_{output}"

    def _classes(self, output: int) -> np.ndarray:
        assert self.model.classes is not None
        return self.model.classes[output]

    def _probability_names(self, output: int) -> list[str]:
        stem, classes = self._name("probability", output), self._classes(output)
        names = [f"{stem}_{label!s}" for label in classes]
        if len(set(map(self.dialect.identity, names))) < len(names):
            return [f"{stem}_{code}" for code in range(len(classes))]
        return names

    def _labels(self, output: int) -> list[str]:
        return [self._label(label) for label in self._classes(output)]

    def _label(self, label: Any) -> str:
        if isinstance(label, bool | np.bool_):
            return "TRUE" if label else "FALSE"
        if isinstance(label, float | np.floating):
            return self.dialect.number(float(label))
        if isinstance(label, int | np.integer) and not isinstance(label, np.timedelta64):
            return str(int(label))
        return self.dialect.text(str(label))

    def _select(self, selection: Selection, source: str) -> str:
        if len(selection) > self.dialect.max_columns:
            raise ValueError(
                f"The query needs {len(selection):,} columns, beyond the limit of "
                f"{self.dialect.max_columns:,} in {self.dialect.name}."
            )
        quoted = {self.dialect.identifier(name): sql for name, sql in selection.items()}
        items = [name if sql == name else f"{sql} AS {name}" for name, sql in quoted.items()]
        return f"SELECT\n{_INDENT}" + f",\n{_INDENT}".join(items) + f"\nFROM {source}"

    def _check_apart(self, names: list[str]) -> None:
        seen: dict[bytes, str] = {}
        for name in names:
            identity = self.dialect.identity(name)
            if identity in seen:
                raise ValueError(
                    f"{self.dialect.name} cannot tell the columns {seen[identity]!r} and {name!r} "
                    "apart. Rename one."
                )
            seen[identity] = name
