import math

import numpy as np
import pytest
from support.plain_chaid import MISSING, PlainMerger, anova_p, pearson_p

from hornbeam.chaid.merging import count_table, merge_categories
from hornbeam.chaid.options import ChaidOptions
from hornbeam.chaid.predictors import make_predictor
from hornbeam.chaid.responses import ClassResponse, NumberResponse
from hornbeam.chaid.significance import pearson_test
from hornbeam.data.schema import Column

SETTINGS = [
    {"alpha_merge": 0.05, "min_samples_leaf": 1},
    {"alpha_merge": 0.4, "min_samples_leaf": 45},
    {"alpha_merge": 1.0, "min_samples_leaf": 25},
    {"alpha_merge": 0.05, "min_samples_leaf": 30, "exhaustive": True},
    {"alpha_merge": 0.02, "min_samples_leaf": 1, "alpha_resplit": 0.02},
]


def groups_of(table, grouping, n_levels):
    names = np.where(table.categories == n_levels, MISSING, table.categories)
    return [tuple(names[grouping.labels == label]) for label in np.unique(grouping.labels)]


def merge_counts(counts, kind, **options):
    """The groups of one table, given as class counts with one row a level."""
    counts = np.array(counts, dtype=float)
    levels, classes = np.indices(counts.shape).reshape(2, -1)
    response = ClassResponse(classes, counts.ravel(), counts.shape[1], pearson_test)
    predictor = make_predictor(Column("x", kind, tuple(range(len(counts)))), levels, None, 10)
    table = count_table(predictor, np.arange(len(levels)), response)
    (grouping,) = merge_categories([table], response, ChaidOptions(min_samples_leaf=1, **options))
    return groups_of(table, grouping, len(counts))


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
@pytest.mark.parametrize("n_classes", [2, 3, None])
def test_a_batch_of_tables_merges_as_each_does_in_a_plain_loop(settings, kind, n_classes):
    rng = np.random.default_rng(len(str(settings)) + len(kind))
    n_levels, n_nodes, n_rows = 6, 6, 1500
    node = rng.integers(0, n_nodes, n_rows)
    # Each node lacks some levels, and some have no missing values.
    chances = rng.dirichlet(np.full(n_levels + 1, 4), n_nodes)
    chances *= rng.random(chances.shape) < 0.8
    codes = np.array([rng.choice(n_levels + 1, p=chances[i] / chances[i].sum()) for i in node]) - 1
    y = rng.normal(0, 0.4, (n_nodes, n_levels + 1))[node, codes] + rng.normal(size=n_rows)
    if n_classes:
        y = np.digitize(y, [0.0, 0.7][: n_classes - 1])
        response, p_value = ClassResponse(y, None, n_classes, pearson_test), pearson_p
    else:
        response, p_value = NumberResponse.of(y, None), anova_p

    predictor = make_predictor(Column("x", kind, tuple(range(n_levels))), codes, None, 10)
    parts = [np.flatnonzero(node == i) for i in range(n_nodes)]
    tables = [count_table(predictor, rows, response.take(rows)) for rows in parts]
    groupings = merge_categories(tables, response, ChaidOptions(bonferroni=False, **settings))

    codes[codes < 0] = MISSING
    for rows, table, grouping in zip(parts, tables, groupings, strict=True):
        samples = {code: y[rows][codes[rows] == code] for code in np.unique(codes[rows])}
        groups, p = PlainMerger(samples, p_value, kind == "ordinal").merge(**settings)
        if len(groups) == 1:
            assert grouping is None
        else:
            assert groups_of(table, grouping, n_levels) == groups
            assert grouping.log_p == pytest.approx(math.log(p))


def test_pairs_that_tie_are_joined_from_the_lowest():
    assert merge_counts([[5, 5]] * 4, "nominal") == [(0, 1, 2), (3,)]


def test_ordinal_levels_join_across_an_absent_level_but_not_across_a_present_one():
    assert merge_counts([[90, 10], [0, 0], [88, 12], [10, 90], [90, 10]], "ordinal") == [
        (0, 2),
        (3,),
        (4,),
    ]


@pytest.mark.parametrize(
    ("kind", "by_class"),
    [
        ("ordinal", [[1, 8, 8, 6, 6, 6, 4, 1], [1, 6, 7, 8, 8, 8, 6, 1], [8, 8, 3, 5, 8, 8, 6, 2]]),
        ("nominal", [[4, 6, 2, 2, 1, 7, 5, 6], [3, 1, 7, 4, 3, 3, 5, 8], [3, 2, 5, 5, 7, 1, 8, 7]]),
    ],
)
def test_a_resplit_frees_levels_that_were_joined_too_early(kind, by_class):
    counts = 3 * np.transpose(by_class)
    samples = {level: np.arange(3).repeat(row) for level, row in enumerate(counts)}
    expected, _ = PlainMerger(samples, pearson_p, kind == "ordinal").merge(
        alpha_merge=0.05, alpha_resplit=0.05, min_samples_leaf=1
    )
    assert merge_counts(counts, kind, alpha_resplit=0.05) == expected
    assert merge_counts(counts, kind) != expected


@pytest.mark.parametrize("options", [{}, {"exhaustive": True}, {"alpha_resplit": 1e-4}], ids=str)
def test_many_levels_fall_into_the_planted_groups(options):
    rates = np.tile([100, 500, 900], 40) + np.random.default_rng(0).integers(-3, 4, 120)
    groups = merge_counts(np.c_[rates, 1000 - rates], "nominal", **options)
    assert groups == [tuple(range(start, 120, 3)) for start in range(3)]
