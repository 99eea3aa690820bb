import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from sklearn import tree as sklearn_tree
from support.readable import HOSTILE_CLASSES, HOSTILE_LEVELS, HOSTILE_NAME, chain, hostile_tree
from support.tables import mixed_table

import hornbeam as hb

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def lay_out(source):
    done = subprocess.run(["dot", "-Tjson"], input=source.encode(), capture_output=True, check=True)
    return json.loads(done.stdout)


def drawn_text(item):
    return " ".join(step["text"].strip() for step in item["_ldraw_"] if step["op"] == "T")


def test_text_of_the_worked_example(hours):
    fitted = hb.DecisionTreeRegressor(max_depth=1).fit(*hours)
    assert hb.export_text(fitted, feature_names=["hours"]).splitlines() == [
        "all rows: 4, n = 8",
        "|--- hours <= 45: 1.5, n = 4",
        "|--- hours > 45: 6.5, n = 4",
    ]


def test_class_names_weights_and_spacing():
    fitted = hb.DecisionTreeClassifier().fit([[0], [0], [1]], [0, 0, 1])
    text = hb.export_text(fitted, class_names=["no", "yes"], show_weights=True, spacing=1)
    assert text.splitlines()[1] == "|- x0 <= 0.5: no (100%), n = 2, weights [2; 0]"


def test_max_depth_means_what_it_does_in_scikit_learn():
    x = np.arange(9)
    peer = sklearn_tree.DecisionTreeClassifier().fit(x[:, None], x % 2)
    ours, theirs = (
        hb.export_text(chain(8), max_depth=2),
        sklearn_tree.export_text(peer, max_depth=2),
    )
    assert ours.count("<=") == theirs.count("<=") == 3
    assert ours.count("truncated: 10 more nodes") == 1


@pytest.mark.parametrize(("high", "shown"), [(2.0, "1.6"), (1.125, "1.124")])
def test_decimals_never_round_a_threshold_out_of_its_gap(high, shown):
    fitted = hb.DecisionTreeRegressor().fit([[1.1234], [high]], [0, 1])
    assert f"x0 <= {shown}:" in hb.export_text(fitted, decimals=1)


def test_a_p_value_too_small_for_a_float_is_shown():
    y = np.arange(5000) % 2
    assert "chi2(1) = 5000, p = 2.1e-1088" in hb.export_text(
        hb.CHAIDClassifier().fit(y[:, None], y)
    )


def test_a_very_deep_tree_has_short_lines():
    lines = hb.export_text(chain(), max_depth=None).splitlines()
    assert len(lines) == 20_001
    assert max(map(len, lines)) < 250
    assert hb.export_graphviz(chain()).count("->") == 20_000


@pytest.mark.parametrize("export", [hb.export_text, hb.export_graphviz, hb.export_html])
def test_a_negative_depth_is_refused(export):
    with pytest.raises(ValueError, match="max_depth"):
        export(chain(2), max_depth=-1)


@needs_dot
def test_dot_draws_every_branch_with_its_condition():
    fitted = hb.CHAIDRegressor(min_samples_split=30, min_samples_leaf=10).fit(*mixed_table())
    graph = lay_out(hb.export_graphviz(fitted, leaves_parallel=True, impurity=True, rotate=True))
    names = {node["_gvid"]: node["name"] for node in graph["objects"]}
    drawn = {(names[e["tail"]], names[e["head"]], drawn_text(e)) for e in graph["edges"]}
    assert drawn == {(str(n.parent.id), str(n.id), n.condition) for n in fitted.tree_.nodes[1:]}


@needs_dot
def test_dot_marks_what_is_cut_off():
    graph = lay_out(hb.export_graphviz(chain(8), max_depth=1))
    assert len(graph["objects"]) == 4
    assert "... 14 more nodes" in map(drawn_text, graph["objects"])


@needs_dot
def test_hostile_text_stays_text_in_dot():
    graph = lay_out(hb.export_graphviz(hostile_tree()))
    text = "\n".join(map(drawn_text, graph["objects"] + graph["edges"]))
    assert len(graph["edges"]) == len(HOSTILE_LEVELS)
    for expected in [HOSTILE_NAME, *HOSTILE_LEVELS, *HOSTILE_CLASSES]:
        assert expected.replace("\n", "\\n") in text


@pytest.mark.parametrize("export", [hb.export_graphviz, hb.export_html])
def test_out_file_is_a_path_or_an_open_file(export, tmp_path):
    stream = io.StringIO()
    export(hostile_tree(), tmp_path / "tree")
    export(hostile_tree(), stream)
    assert (tmp_path / "tree").read_text("utf-8") == stream.getvalue() == export(hostile_tree())


def test_noon_between_two_days_is_exact_unless_rounded():
    days = {"day": np.array(["2020-12-16", "2020-12-17"], "datetime64[D]")}
    fitted = hb.DecisionTreeRegressor().fit(days, [0, 1])
    assert "day <= 2020-12-16 12:00:00: 0" in hb.export_text(fitted)
    assert "day <= 2020-12-16: 0" in hb.export_text(fitted, decimals=0)


@pytest.mark.parametrize(("label", "n_named"), [("all", 3), ("root", 1), ("none", 0)])
def test_label_says_where_figures_are_named(hours, label, n_named):
    fitted = hb.DecisionTreeRegressor(max_depth=1).fit(*hours)
    assert hb.export_graphviz(fitted, label=label, impurity=True).count("impurity = ") == n_named
