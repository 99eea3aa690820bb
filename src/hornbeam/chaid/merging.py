"""Merging the categories of a column within a node, and the significance of what results."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hornbeam.chaid.bonferroni import log_multiplier
from hornbeam.chaid.bundles import MOST_CATEGORIES, bundle_alike, bundle_neighbours
from hornbeam.chaid.groups import ABSENT, Groups
from hornbeam.chaid.options import ChaidOptions
from hornbeam.chaid.predictors import Predictor
from hornbeam.chaid.resplit import Resplitter
from hornbeam.chaid.responses import Response
from hornbeam.chaid.tails import reaches

_PAIRS_AT_ONCE = 2**22


class CountTable(NamedTuple):
    """The cells of the categories of one column that occur in one node.

    With `floating`, the column is ordered and the last of these is the missing category.
    `slots` gives the cell of each category: its own, unless the categories were bundled.
    """

    categories: np.ndarray
    slots: np.ndarray
    cells: np.ndarray
    ordered: bool
    floating: bool

    @property
    def n_slots(self) -> int:
        return self.cells.shape[1]


class Grouping(NamedTuple):
    """The group of each category of a table, named by its first slot, and the test across them.

    `log_p` is adjusted but not capped, so that it ranks even columns with nothing to say.
    """

    labels: np.ndarray
    statistic: float
    df: float
    df2: float
    log_p: float


def count_table(predictor: Predictor, rows: np.ndarray, response: Response) -> CountTable:
    """`response` is that of these rows."""
    cells = response.tally(predictor.codes.take(rows), predictor.n_categories)
    present = response.weight(cells) > 0
    floating = predictor.ordered and bool(present[-1])
    categories, cells = present.nonzero()[0], cells[:, present]
    slots = np.arange(len(categories))
    if len(categories) > MOST_CATEGORIES:
        if predictor.ordered:
            slots = bundle_neighbours(len(categories), floating)
        else:
            slots = bundle_alike(response.means(cells))
        slot_of_row = slots[categories.searchsorted(predictor.codes.take(rows))]
        cells = response.tally(slot_of_row, int(slots.max()) + 1)
    return CountTable(categories, slots, cells, predictor.ordered, floating)


def merge_categories(
    tables: Sequence[CountTable], response: Response, options: ChaidOptions
) -> list[Grouping | None]:
    """The grouping of each table, or None where fewer than two groups are left."""
    groupings: list[Grouping | None] = [None] * len(tables)
    for batch in _batches(tables):
        merged = _merge_batch([tables[i] for i in batch], response, options)
        for i, grouping in zip(batch, merged, strict=True):
            groupings[i] = grouping
    return groupings


def _batches(tables: Sequence[CountTable]) -> Iterator[list[int]]:
    """The positions of tables of one kind and of much the same size."""
    similar = defaultdict(list)
    for i, table in enumerate(tables):
        if table.n_slots > 1:
            width = 1 << max(table.n_slots - 1, 15).bit_length()
            similar[table.ordered, width].append(i)
    for (_, width), positions in similar.items():
        size = max(1, _PAIRS_AT_ONCE // (width * max(width, len(tables[0].cells))))
        yield from (positions[start : start + size] for start in range(0, len(positions), size))


def _merge_batch(
    tables: list[CountTable], response: Response, options: ChaidOptions
) -> Iterator[Grouping | None]:
    groups = _unmerged(tables, response)
    everything = np.arange(len(tables))
    if options.exhaustive:
        _merge_exhaustively(groups, everything)
    else:
        _merge_while_alike(groups, everything, options)
    _place_missing(groups)
    _absorb_small_groups(groups, everything, options.min_samples_leaf)

    outcomes = np.transpose(groups.test(everything)).tolist()
    for table, labels, n_groups, (statistic, df, df2, log_p) in zip(
        tables, groups.labels, groups.count(everything).tolist(), outcomes, strict=True
    ):
        if n_groups < 2:
            yield None
            continue
        if options.bonferroni:
            log_p += log_multiplier(
                len(table.categories),
                n_groups,
                ordered=table.ordered,
                floating=table.floating,
                exhaustive=options.exhaustive,
            )
        yield Grouping(labels[table.slots], statistic, df, df2, log_p)


def _unmerged(tables: list[CountTable], response: Response) -> Groups:
    """Each category on its own. A floating one stays out until the others have been merged."""
    sizes = np.array([[table.n_slots] for table in tables])
    slots = np.arange(sizes.max())
    present = slots < sizes
    categories = np.zeros((len(tables[0].cells), *present.shape))
    categories[:, present] = np.concatenate([table.cells for table in tables], axis=1)
    floating = (slots == sizes - 1) & np.array([[table.floating] for table in tables])
    groups = Groups(response, categories, tables[0].ordered, floating)
    groups.assign(np.arange(len(tables)), np.where(present & ~floating, slots, ABSENT))
    return groups


def _merge_while_alike(groups: Groups, tables: np.ndarray, options: ChaidOptions) -> None:
    """Kass's rule: join the most alike pair until every pair differs, or two groups are left."""
    resplitter = Resplitter(groups, options.alpha_resplit) if options.alpha_resplit else None
    while True:
        first, second, likeness = groups.most_alike(tables)
        going = (likeness > math.log(options.alpha_merge)) & (groups.count(tables) > 2)
        if not going.any():
            return
        tables, first, second = tables[going], first[going], second[going]
        groups.join(tables, first, second)
        if resplitter:
            for table, group in zip(tables, np.minimum(first, second), strict=True):
                resplitter.reconsider(table, group)


def _merge_exhaustively(groups: Groups, everything: np.ndarray) -> None:
    """Join pairs all the way to two groups, then go back to the most significant stage."""
    best_labels, best_log_p = groups.labels.copy(), groups.test(everything).log_p
    tables = everything
    while (tables := tables[groups.count(tables) > 2]).size:
        first, second, _ = groups.most_alike(tables)
        groups.join(tables, first, second)
        log_p = groups.test(tables).log_p
        better = ~reaches(log_p, best_log_p[tables])
        best_labels[tables[better]] = groups.labels[tables[better]]
        best_log_p[tables[better]] = log_p[better]
    groups.assign(everything, best_labels)


def _place_missing(groups: Groups) -> None:
    """Join a floating category to the group most like it, unless it tells more on its own."""
    tables, missing = np.nonzero(groups.floating)
    if not tables.size:
        return
    apart = np.where(groups.floating[tables], missing[:, None], groups.labels[tables])
    groups.assign(tables, apart)
    log_p_apart = groups.test(tables).log_p
    groups.join(tables, missing, groups.best_partner(tables, missing))
    undo = ~reaches(log_p_apart, groups.test(tables).log_p) | (groups.count(tables) < 2)
    groups.assign(tables[undo], apart[undo])


def _absorb_small_groups(groups: Groups, tables: np.ndarray, min_weight: float) -> None:
    """As SPSS does, this comes before columns are compared, and not just for the one chosen."""
    while True:
        lightest, weight = groups.lightest(tables)
        going = ~reaches(weight, min_weight) & (groups.count(tables) > 1)
        if not going.any():
            return
        tables, lightest = tables[going], lightest[going]
        groups.join(tables, lightest, groups.best_partner(tables, lightest))
