"""Groups of categories, in many count tables at once.

Merging is a long chain of small steps. Taking each step in all the tables of one depth together
leaves the time to NumPy rather than to the interpreter.
"""

from collections.abc import Iterator

import numpy as np

from hornbeam.chaid.responses import Response
from hornbeam.chaid.significance import Outcome
from hornbeam.chaid.tails import first_largest, reaches

ABSENT = -1
_BARRED = -np.inf  # The likeness of two groups that may not be joined...
_LEAST_LIKENESS = -1e300  # ...which must lie below that of a pair with p = 0.
_CELLS_AT_ONCE = 2**15
_ROW_ENTRIES_AT_ONCE = 2**19


class Groups:
    """The current groups of each table, and how alike each pair of them is.

    `categories` has shape (cell, tables, slots). A group is known by the slot of its first
    category, and `labels` gives that slot for every category. Likeness is the log p-value of the
    pair test. If `ordered`, only neighbours may be joined, but for the missing category, which
    `floating` marks: on its own, it may join any group. `tables` is always an array of positions.
    """

    def __init__(
        self, response: Response, categories: np.ndarray, ordered: bool, floating: np.ndarray
    ) -> None:
        self.response = response
        self.categories = categories
        self.ordered = ordered
        self.floating = floating
        n_tables, n_slots = floating.shape
        self.labels = np.empty((n_tables, n_slots), dtype=np.intp)
        self._slots = np.arange(n_slots)
        self._cells = np.empty_like(categories)
        self._likeness = np.empty((n_tables, n_slots, n_slots))
        self._greatest_likeness = np.empty((n_tables, n_slots))

    def count(self, tables: np.ndarray) -> np.ndarray:
        return self._is_group(tables).sum(axis=1)

    def test(self, tables: np.ndarray) -> Outcome:
        """The test across all the groups of each table."""
        return self.response.test(self._cells[:, tables].transpose(0, 2, 1))

    def lightest(self, tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lightest group of each table, and its weight."""
        weight = self.response.weight(self._cells[:, tables])
        weight = np.where(self._is_group(tables), weight, np.inf)
        return first_largest(-weight), weight.min(axis=1)

    def most_alike(self, tables: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first of the most alike pairs in each table, and its likeness."""
        greatest = self._greatest_likeness[tables]
        first, likeness = first_largest(greatest), greatest.max(axis=1)
        second = reaches(self._likeness[tables, first], likeness[:, None]).argmax(axis=1)
        return first, second, likeness

    def best_partner(self, tables: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return first_largest(self._likeness[tables, groups])

    def assign(self, tables: np.ndarray, labels: np.ndarray) -> None:
        """Start these tables afresh from the given labels."""
        self.labels[tables] = labels
        is_group = self._is_group(tables)
        self._cells[:, tables] = self.categories[:, tables] * is_group
        at, joined = np.nonzero((labels != ABSENT) & ~is_group)
        is_pooled = np.zeros_like(is_group)
        is_pooled[at, labels[at, joined]] = True
        for block in self._blocks(tables, is_pooled):
            self._pool(*block)

        self._likeness[tables] = self._greatest_likeness[tables] = _BARRED
        for at, groups in self._blocks(tables, is_group):
            # The pairs with earlier groups are known by now.
            self._compare(at, groups, self._partners(at, groups) & (self._slots > groups[:, None]))
            self._greatest_likeness[at, groups] = self._likeness[at, groups].max(axis=1)

    def join(self, tables: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
        """Join two groups in each table. Only the pairs that hold the new group are tested."""
        kept, gone = np.minimum(first, second), np.maximum(first, second)
        labels = self.labels[tables]
        self.labels[tables] = np.where(labels == gone[:, None], kept[:, None], labels)
        self._cells[:, tables, gone] = 0.0
        self._pool(tables, kept)

        likeness = self._likeness
        before = np.maximum(likeness[tables, kept], likeness[tables, gone])
        likeness[tables, gone] = likeness[tables, :, gone] = _BARRED
        self._compare(tables, kept, self._partners(tables, kept))

        # A group looks through all its pairs again only if it has just lost its best one.
        greatest, after = self._greatest_likeness[tables], likeness[tables, kept]
        self._greatest_likeness[tables] = np.maximum(greatest, after)
        lost = (before == greatest) & (after < greatest)
        lost[np.arange(len(tables)), kept] = lost[np.arange(len(tables)), gone] = True
        at, groups = np.nonzero(lost)
        self._greatest_likeness[tables[at], groups] = likeness[tables[at], groups].max(axis=1)

    def _is_group(self, tables: np.ndarray) -> np.ndarray:
        return self.labels[tables] == self._slots

    def _blocks(
        self, tables: np.ndarray, marked: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The marked groups and their tables, few enough at a time to hold a row for each."""
        at, groups = np.nonzero(marked)
        size = max(1, _ROW_ENTRIES_AT_ONCE // self.categories[:, 0].size)
        for start in range(0, len(at), size):
            yield tables[at[start : start + size]], groups[start : start + size]

    def _pool(self, tables: np.ndarray, groups: np.ndarray) -> None:
        members = self.labels[tables] == groups[:, None]
        self._cells[:, tables, groups] = self.response.pool(self.categories[:, tables], members)

    def _partners(self, tables: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Marks, for each of these groups, those that it may join."""
        is_group = self._is_group(tables)
        partners = is_group & (self._slots != groups[:, None])
        if self.ordered:
            rank = is_group.cumsum(axis=1)
            neighbours = np.abs(rank - rank[np.arange(len(groups)), groups, None]) == 1
            partners &= neighbours | self.floating[tables] | self.floating[tables, groups, None]
        return partners

    def _compare(self, tables: np.ndarray, groups: np.ndarray, partners: np.ndarray) -> None:
        """Test each group against its marked partners, in batches that fit the cache."""
        at, others = np.nonzero(partners)
        cells = self._cells.reshape(len(self._cells), -1)
        size = max(1, _CELLS_AT_ONCE // len(cells))
        for start in range(0, len(at), size):
            batch = slice(start, start + size)
            table, first, second = tables[at[batch]], groups[at[batch]], others[batch]
            pairs = cells.take(table * len(self._slots) + np.stack([first, second]), axis=1)
            likeness = np.maximum(self.response.test(pairs).log_p, _LEAST_LIKENESS)
            self._likeness[table, first, second] = self._likeness[table, second, first] = likeness
