"""Runs the Python examples of the README and the docs, and the demo."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([\w./-]+)(?:#[\w-]*)?\)")
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
}


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if BLOCK.search(text)])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    namespace = {"__name__": "__main__"}
    for block in BLOCK.finditer(PAGES[page]):
        # Blank lines in front make a traceback point to the line of the page.
        code = "\n" * PAGES[page].count("\n", 0, block.start(1)) + block[1]
        exec(compile(code, ROOT / page, "exec"), namespace)
    plt.close("all")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    links = LINK.findall(PAGES[page])
    assert [link for link in links if not ((ROOT / page).parent / link).exists()] == []


def test_the_demo_prints_the_tree_and_the_scores(capsys):
    runpy.run_path(str(ROOT / "examples/demo.py"))
    printed = capsys.readouterr().out
    assert "Seniority" in printed
    accuracies = re.findall(r"^(?:Tree|Forest), \d+ \w+ +([\d.]+)", printed, re.MULTILINE)
    assert [float(accuracy) > 0.74 for accuracy in accuracies] == [True, True]
