"""The page, used in headless Chromium as a reader would use it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.readable import HOSTILE_CLASSES, HOSTILE_LEVELS, HOSTILE_NAME, chain, hostile_tree
from support.tables import mixed_table

import hornbeam as hb

pytestmark = pytest.mark.unsanitized
VISIBLE = "all => all.filter(element => element.checkVisibility()).length"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser):
    """Opens a page, which may neither request anything nor raise an error."""
    page, trouble = browser.new_page(offline=True), []
    page.on("request", lambda request: trouble.append(request.url))
    page.on("pageerror", lambda error: trouble.append(error))

    def show(html):
        page.set_content(html)
        return page

    yield show
    page.close()
    assert trouble == []


def count_visible(page, selector):
    return page.eval_on_selector_all(selector, VISIBLE)


def column(page, position):
    return page.locator(f"tbody tr:not([hidden]) td:nth-child({position})").all_inner_texts()


def test_nodes_fold_and_show_details(show, credit):
    fitted = hb.DecisionTreeClassifier(max_depth=2).fit(*credit)
    page = show(hb.export_html(fitted))
    assert count_visible(page, ".row[id]") == 7
    page.click("#n1")
    assert count_visible(page, ".row[id]") == 5
    page.hover("#n0")
    details = page.inner_text("#tooltip")
    assert f"bad: {(credit[1] == 'bad').sum():,}" in details
    assert f"splits on {fitted.tree_.root.feature}" in details
    page.click("#collapse")
    assert count_visible(page, ".row[id]") == 1
    page.click("#expand")
    assert count_visible(page, ".row[id]") == 7


def test_the_table_holds_the_segments_and_sorts_and_filters(show, credit):
    X, y = credit
    fitted = hb.DecisionTreeClassifier(max_leaf_nodes=8).fit(X[:3000], y[:3000])
    holdout = {"X": X[3000:], "y": y[3000:], "pos_label": "bad"}
    table = hb.segments(fitted, **holdout)
    page = show(hb.export_html(fitted, **holdout))
    assert column(page, 5) == [f"{rate:.1%}" for rate in table["rate"]]
    page.click("th >> text=Size")
    assert column(page, 3) == [f"{size:,}" for size in sorted(table["size"], reverse=True)]
    page.fill("#filter", "job")
    assert 0 < len(column(page, 1)) == table["rule"].str.contains("Job").sum() < len(table)


def test_thousands_of_nodes_start_folded_and_any_leaf_can_be_reached(show):
    fitted = hb.DecisionTreeRegressor().fit(*mixed_table(2000))
    page = show(hb.export_html(fitted))
    assert page.locator(".row[id]").count() == fitted.tree_.node_count > 3000
    assert count_visible(page, ".row[id]") <= 40
    assert count_visible(page, "tbody tr") == 100
    page.click("#more")
    assert count_visible(page, "tbody tr") == 200
    leaf = column(page, 1)[0]
    page.click("tbody button")
    assert page.is_visible(f"#n{leaf}")


def test_a_tree_deeper_than_browsers_nest_keeps_its_shape(show):
    tree = chain(700).tree_
    page = show(hb.export_html(tree))
    parents = page.eval_on_selector_all(
        ".leaf", "all => all.map(row => [row.id, row.parentElement.firstChild.id])"
    )
    assert dict(parents) == {f"n{n.id}": f"n{n.parent.id}" for n in tree.nodes if n.is_leaf}


def test_a_very_deep_tree_gives_a_page_of_linear_size():
    assert len(hb.export_html(chain())) < 700 * chain().tree_.node_count


def test_hostile_text_stays_text(show):
    page = show(hb.export_html(hostile_tree(), title=HOSTILE_LEVELS[0]))
    page.hover("#n1")
    assert page.title() == HOSTILE_LEVELS[0]
    assert HOSTILE_NAME in page.inner_text("#tooltip")
    for section in "#tree", "#segments":
        for expected in [HOSTILE_NAME, *HOSTILE_LEVELS, max(HOSTILE_CLASSES)]:
            assert expected.replace("\n", "\\n") in page.inner_text(section)
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_two_trees_in_a_notebook_keep_apart(show):
    page = show(chain(2).tree_._repr_html_() + hostile_tree().tree_._repr_html_())
    first, second = page.frames[1:]
    first.click("#collapse")
    assert [count_visible(frame, ".row[id]") for frame in (first, second)] == [1, 7]


def test_a_notebook_gets_only_the_top_of_a_huge_tree():
    assert len(chain().tree_._repr_html_()) < 2_000_000
