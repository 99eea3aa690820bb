"""Draws the chart of the benchmarks page from its tables: ``python docs/make_chart.py``."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent
PANELS = {
    "Forest fit, s": "Fitting a forest",
    "Batch, ns a row and tree": "Scoring a batch",
    "One row, µs": "Scoring one row",
}


def ratios(page, title):
    """The last cell of each row of the table with this title, by the first."""
    table = re.search(rf"^\| {re.escape(title)} \|.*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)[1]
    rows = (line.strip("|").split("|") for line in table.splitlines())
    return {row[0].strip(): float(row[-1].strip() or "nan") for row in rows}


def main():
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    figure, axes = plt.subplots(
        1, 3, figsize=(10, 3.2), sharex=True, sharey=True, layout="constrained"
    )
    for ax, (title, heading) in zip(axes, PANELS.items(), strict=True):
        by_workload = ratios(page, title)
        colours = ["#0072B2"] * (len(by_workload) - 1) + ["#E69F00"]
        bars = ax.barh(list(by_workload), list(by_workload.values()), color=colours)
        ax.bar_label(bars, fmt="%.1f", padding=3)
        ax.axvline(1, color="#444444", linewidth=0.8)
        ax.set_title(heading, loc="left")
        ax.spines[["top", "right"]].set_visible(False)
        ax.margins(x=0.12)
    axes[0].invert_yaxis()
    figure.supxlabel("Times as fast as the fastest peer", fontsize="medium")
    figure.savefig(DOCS / "images" / "speed.png", dpi=130)


if __name__ == "__main__":
    main()
