"""Timing a call, and showing the results."""

import statistics
from time import perf_counter

geometric_mean = statistics.geometric_mean

# Calls shorter than this are timed in batches, so that the clock's own cost does not count.
SHORTEST_BATCH = 0.005


def best_time(function, repeats=5, budget=3.0):
    """The seconds that a call takes: the best of `repeats` runs, or of those begun in `budget`."""
    times, n_calls, started = [], 1, perf_counter()
    while not times or (len(times) < repeats and perf_counter() - started < budget):
        start = perf_counter()
        for _ in range(n_calls):
            function()
        elapsed = perf_counter() - start
        if elapsed < SHORTEST_BATCH:
            n_calls *= 4
        else:
            times.append(elapsed / n_calls)
    return min(times)


def print_table(header, rows):
    """Print a Markdown table, each row as soon as it comes."""
    print(_line(header), _line(["---"] * len(header)), sep="\n")
    for row in rows:
        print(_line(row), flush=True)
    print()


def print_ratios(header, rows):
    """The same, closed by the geometric mean of the last column."""
    rows = list(rows)
    mean = geometric_mean(row[-1] for row in rows if row[-1])
    print_table(header, [*rows, ["geometric mean", *[None] * (len(header) - 2), mean]])


def _line(cells):
    return "| " + " | ".join(map(_cell, cells)) + " |"


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
