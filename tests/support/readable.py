"""Trees that are hard to show."""

from functools import cache

import numpy as np
import pandas as pd

import hornbeam as hb

HOSTILE_NAME = 'cost "$x^$" <b>&amp;\\N'
HOSTILE_LEVELS = [
    "</script><script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "O'Brien\\",
    "$\\frac{$",
    "two\nlines",
    "Ελλάδα Россия",
]
HOSTILE_CLASSES = ["<i>$yes_$</i>", '_no\\"&lt;']


@cache
def hostile_tree():
    """A tree with one branch for each hostile level."""
    X = pd.DataFrame({HOSTILE_NAME: HOSTILE_LEVELS * 10})
    return hb.DecisionTreeClassifier(nominal_split="multiway").fit(X, HOSTILE_CLASSES * 30)


@cache
def chain(depth=10_000):
    """A tree in which each split peels off one row."""
    x = np.arange(depth + 1)
    fitted = hb.DecisionTreeClassifier().fit(x[:, None], x % 2)
    assert fitted.get_depth() == depth
    return fitted


def many_levels(n_levels=300, n_rows=3000):
    """A table whose one text column has many levels, and a numeric target."""
    rng = np.random.default_rng(0)
    codes = rng.integers(n_levels, size=n_rows)
    X = pd.DataFrame({"town": [f"town number {code}" for code in codes]})
    return X, rng.normal(size=n_levels)[codes] + rng.normal(scale=0.1, size=n_rows)
