from itertools import combinations, pairwise

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.patches import FancyBboxPatch
from matplotlib.transforms import Bbox
from support.readable import (
    HOSTILE_CLASSES,
    HOSTILE_LEVELS,
    HOSTILE_NAME,
    chain,
    hostile_tree,
    many_levels,
)
from support.tables import mixed_table

import hornbeam as hb


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def text_of(ax):
    return " ".join(text.get_text().replace("\n", " ") for text in ax.texts)


def assert_tidy(ax):
    """As drawn, all is inside the axes, and no text crosses text, a card or a branch."""
    ax.figure.canvas.draw()
    texts = [text.get_window_extent().padded(-0.5) for text in ax.texts]
    boxes = [patch for patch in ax.patches if isinstance(patch, FancyBboxPatch)]
    cards = [box.get_window_extent() for box in boxes if box.get_edgecolor()[3]]
    paths = [line.get_path() for line in ax.patches if line not in boxes]
    lines = [ax.transData.transform(path.vertices) for path in paths]
    strokes = [Bbox([a, b]) for line in lines for a, b in pairwise(line)]
    for group in texts, cards:
        assert not any(a.overlaps(b) for a, b in combinations(group, 2))
    for text in texts:
        assert all(ax.bbox.contains(*corner) for corner in text.corners())
        assert not any(text.overlaps(stroke) for stroke in strokes)
        for card in filter(text.overlaps, cards):
            assert all(card.contains(*corner) for corner in text.corners())


TREES = {
    "regression": lambda: hb.DecisionTreeRegressor(max_leaf_nodes=14).fit(*mixed_table()),
    "chaid": lambda: hb.CHAIDRegressor(min_samples_leaf=10).fit(*mixed_table(600)),
    "long lists": lambda: hb.DecisionTreeRegressor(max_depth=2).fit(*many_levels()),
    "many branches": lambda: hb.DecisionTreeRegressor(nominal_split="multiway").fit(*many_levels()),
    "many classes": lambda: hb.DecisionTreeClassifier().fit(np.c_[:22], np.r_[:22] // 2),
    "one leaf": lambda: hb.DecisionTreeRegressor().fit([[0], [1]], [1, 1]),
    "hostile": hostile_tree,
    "deep": chain,
}


@pytest.mark.parametrize("kind", TREES)
def test_nothing_overlaps(kind):
    assert_tidy(hb.plot_tree(TREES[kind]()))


def test_nothing_overlaps_on_given_axes_even_when_they_shrink():
    figure, ax = plt.subplots(figsize=(12, 8), dpi=200)
    assert hb.plot_tree(TREES["regression"](), ax=ax, impurity=True, node_ids=True) is ax
    assert_tidy(ax)
    figure.set_size_inches(7, 4)
    assert_tidy(ax)


def test_a_title_stays_inside_the_figure():
    ax = hb.plot_tree(chain(2))
    title = ax.set_title("Loans")
    assert_tidy(ax)
    assert title.get_window_extent().y1 <= ax.figure.bbox.y1


def test_an_empty_figure_is_used_and_a_drawn_one_is_left_alone():
    figure = plt.figure(figsize=(8, 5))
    assert hb.plot_tree(chain(2)).figure is figure
    assert hb.plot_tree(chain(2)).figure is not figure
    assert figure.get_size_inches().tolist() == [8, 5]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("deep", "19,980 more nodes"),
        ("many branches", "268 more branches"),
        ("long lists", "more}"),
    ],
)
def test_what_is_left_out_is_marked(kind, expected):
    assert expected in text_of(hb.plot_tree(TREES[kind]()))


def test_chaid_shows_its_test(credit):
    fitted = hb.CHAIDClassifier(max_depth=1).fit(*credit)
    root = fitted.tree_.root
    assert f"χ²({root.df}) = {root.statistic:.4g}" in text_of(hb.plot_tree(fitted))


@pytest.mark.parametrize(
    ("gap", "shown"), [((1.111111, 2.0), "1.556"), ((1.000011, 1.000022), "1.00002")]
)
def test_thresholds_are_rounded_within_their_gap(gap, shown):
    fitted = hb.DecisionTreeRegressor().fit(np.c_[list(gap)], [0, 1])
    assert f"x0 ≤ {shown} " in text_of(hb.plot_tree(fitted))


def test_a_chaid_cut_on_a_training_value_is_rounded_up():
    y = np.arange(200) % 2
    fitted = hb.CHAIDClassifier().fit(y[:, None] + 1.2341111, y)
    assert "x0 ≤ 1.235 " in text_of(hb.plot_tree(fitted))


def test_hostile_text_stays_text():
    text = text_of(hb.plot_tree(hostile_tree()))
    for expected in [HOSTILE_NAME, *HOSTILE_LEVELS[2:], *HOSTILE_CLASSES]:
        assert expected.replace("\n", "\\n") in text
    ax = hb.plot_gains(hostile_tree(), pos_label=HOSTILE_CLASSES[0])
    ax.figure.canvas.draw()
    assert HOSTILE_CLASSES[0] in ax.get_ylabel()


def test_the_pruning_chart_shows_the_path_and_the_chosen_size():
    fitted = hb.DecisionTreeRegressor(pruning="cost_complexity", cv=3).fit(*mixed_table())
    training, validation, chosen = hb.plot_pruning(fitted).lines
    path = fitted.pruning_path_
    np.testing.assert_array_equal(training.get_data(), [path["n_leaves"], path["train_error"]])
    np.testing.assert_array_equal(validation.get_ydata(), path["validation_error"])
    assert chosen.get_xdata()[0] == fitted.get_n_leaves()


def test_the_pruning_chart_needs_a_path():
    with pytest.raises(ValueError, match="pruning_path_"):
        hb.plot_pruning(chain(2))


def test_the_gains_chart(hours):
    fitted = hb.DecisionTreeRegressor(max_depth=1).fit(*hours)
    holdout, training, _ = hb.plot_gains(fitted, [[10], [20], [30], [80]], [1, 1, 1, 7]).lines
    np.testing.assert_allclose(training.get_xydata(), [[0, 0], [0.5, 26 / 32], [1, 1]])
    np.testing.assert_allclose(holdout.get_xydata(), [[0, 0], [0.25, 0.7], [1, 1]])


@pytest.mark.parametrize(("n_classes", "shown"), [(2, "woe"), (3, "rate_0"), (None, "mean")])
def test_the_bars_of_a_binner_are_its_table(n_classes, shown):
    X, y = mixed_table()
    y = np.argsort(np.argsort(y)) * n_classes // len(y) if n_classes else y
    binner = hb.TreeBinner(max_bins=4).fit(X, y)
    ax, table = binner.plot(0), binner.table(0)
    ax.figure.canvas.draw()
    np.testing.assert_allclose([bar.get_width() for bar in ax.containers[0]], table[shown])
    assert ax.get_yticklabels()[0].get_text().startswith(table["label"][0])
