"""Generated tables."""

import numpy as np
import pandas as pd

COLOURS = ["amber", "blue", "green", "red", "white"]
SIZES = ["S", "M", "L", "XL"]


def mixed_table(n_rows=300, seed=0):
    """A pandas frame with every kind of column, and a numeric target that depends on each."""
    rng = np.random.default_rng(seed)
    number, gappy = rng.normal(size=(2, n_rows))
    colour, size = rng.integers(len(COLOURS), size=n_rows), rng.integers(len(SIZES), size=n_rows)
    flag = rng.random(n_rows) < 0.4
    day = rng.integers(1000, size=n_rows)
    gappy[rng.random(n_rows) < 0.2] = np.nan
    X = pd.DataFrame(
        {
            "number": number,
            "gappy": gappy,
            "colour": pd.Series(np.take(COLOURS, colour)).mask(rng.random(n_rows) < 0.05),
            "size": pd.Categorical.from_codes(size, SIZES, ordered=True),
            "flag": flag,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, unit="D"),
        }
    )
    signal = number + np.nan_to_num(gappy, nan=2.0) + 2 * (colour % 2) + size + 2 * flag + day / 300
    return X, signal + rng.normal(scale=0.3, size=n_rows)


def as_matrix(schema, table):
    """An encoded table as float64, with NaN for all that is missing or ignored."""
    matrix = np.column_stack([table.column(i) for i in range(len(schema.columns))]).astype(float)
    for column, values in zip(schema.columns, matrix.T, strict=True):
        values[(column.kind == "ignored") | (column.has_levels & (values < 0))] = np.nan
    return matrix
