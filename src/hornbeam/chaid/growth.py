"""Growing a CHAID tree, one depth at a time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hornbeam.chaid.drafts import Branch, Draft, assemble_tree
from hornbeam.chaid.merging import CountTable, Grouping, count_table, merge_categories
from hornbeam.chaid.options import ChaidOptions
from hornbeam.chaid.predictors import Predictor, make_predictor
from hornbeam.chaid.responses import Response
from hornbeam.chaid.tails import first_largest, reaches
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table
from hornbeam.model.tree import Tree

_TABLES_AT_ONCE = 2**13

# A node that may yet split, its rows, and their target.
_Open = tuple[Draft, np.ndarray, Response]


def grow_chaid_tree(
    schema: Schema,
    table: Table,
    response: Response,
    classes: tuple[np.ndarray, ...] | None,
    options: ChaidOptions,
) -> Tree:
    """Weights are frequencies, and rows with none are absent."""
    if response.weights is not None and not response.weights.all():
        rows = np.flatnonzero(response.weights)
        table, response = table.take(rows), response.take(rows)
    root = _Grower(schema, table.by_columns(), response, options).grow()
    return assemble_tree(root, schema, classes)


class _Grower:
    def __init__(
        self, schema: Schema, table: Table, response: Response, options: ChaidOptions
    ) -> None:
        self._table = table
        self._response = response
        self._options = options
        self._n_columns = len(schema.columns)
        self._predictors = {
            feature: make_predictor(column, table.column(feature), response.weights, options.n_bins)
            for feature, column in enumerate(schema.columns)
            if column.kind != "ignored"
        }

    def grow(self) -> Draft:
        n_rows = self._table.n_rows
        root = Draft(Branch(), n_rows, *self._response.describe())
        level: list[_Open] = [(root, np.arange(n_rows), self._response)]
        batch_size = max(1, _TABLES_AT_ONCE // self._n_columns)
        depth = 0
        while level and depth != self._options.max_depth:
            nodes = [node for node in level if self._may_split(node)]
            forced = self._options.root_feature if depth == 0 else None
            level = []
            for start in range(0, len(nodes), batch_size):
                level += self._split_nodes(nodes[start : start + batch_size], forced)
            depth += 1
        return root

    def _may_split(self, node: _Open) -> bool:
        draft, _, response = node
        needed = max(self._options.min_samples_split, 2 * self._options.min_samples_leaf)
        return bool(reaches(draft.weight, needed)) and not response.is_constant

    def _split_nodes(self, nodes: Sequence[_Open], forced: int | None) -> Iterator[_Open]:
        """Split each node on its most significant column, if any will do; yield the children."""
        tables = [
            count_table(predictor, rows, response)
            for _, rows, response in nodes
            for predictor in self._predictors.values()
        ]
        groupings = merge_categories(tables, self._response, self._options)
        results = zip(tables, groupings, strict=True)
        for node in nodes:
            candidates = {
                feature: (table, grouping)
                for feature, (table, grouping) in zip(self._predictors, results, strict=False)
                if grouping is not None
            }
            log_p = np.array([grouping.log_p for _, grouping in candidates.values()])
            feature = self._choose(list(candidates), log_p) if forced is None else forced
            if feature is not None and feature in candidates:
                column_log_p = np.full(self._n_columns, np.nan)
                column_log_p[list(candidates)] = log_p
                node[0].record_split(feature, candidates[feature][1], column_log_p)
                yield from self._make_children(node, *candidates[feature])

    def _choose(self, features: list[int], log_p: np.ndarray) -> int | None:
        if features and min(log_p.min(), 0.0) <= math.log(self._options.alpha_split):
            return features[first_largest(-log_p)]
        return None

    def _make_children(self, node: _Open, table: CountTable, grouping: Grouping) -> Iterator[_Open]:
        draft, rows, response = node
        predictor = self._predictors[draft.feature]
        child_of_category = np.zeros(predictor.n_categories, dtype=predictor.codes.dtype)
        child_of_category[table.categories] = np.unique(grouping.labels, return_inverse=True)[1]
        child_of_row = child_of_category.take(predictor.codes.take(rows))
        # A stable sort of small integers is a radix sort, so this is linear in the rows.
        order = child_of_row.argsort(kind="stable")
        parts = np.split(order, np.bincount(child_of_row).cumsum()[:-1])

        child_rows = [rows.take(part) for part in parts]
        members = [
            table.categories[child_of_category[table.categories] == child]
            for child in range(len(parts))
        ]
        branches = _branches(predictor, members, self._table.column(draft.feature), child_rows)
        for branch, part, own_rows in zip(branches, parts, child_rows, strict=True):
            own_response = response.take(part)
            draft.children.append(Draft(branch, len(part), *own_response.describe()))
            yield draft.children[-1], own_rows, own_response


def _branches(
    predictor: Predictor, members: list[np.ndarray], values: np.ndarray, rows: list[np.ndarray]
) -> Iterator[Branch]:
    """The branch to each child, from the categories and the rows that it takes."""
    missing = predictor.n_categories - 1
    n_with_values = sum(categories[0] != missing for categories in members)
    for child, categories in enumerate(members):
        known, met_missing = categories[categories != missing], categories[-1] == missing
        if predictor.tops is None:
            yield Branch(met_missing, levels=tuple(known))
        elif child + 1 < n_with_values:
            # As in SPSS, bins that are empty in this node go to the upper child.
            low, high = np.nanmax(values[rows[child]]), values[rows[child + 1]]
            high = high[predictor.codes[rows[child + 1]] != missing].min()
            yield Branch(met_missing, predictor.tops[known[-1]], low, high)
        else:
            yield Branch(met_missing, np.inf if known.size else np.nan)
