"""Dates, times and durations compare as instants, and come back as they went in."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from hornbeam.data.encode import encode, encode_record
from hornbeam.data.infer import read_training_table
from hornbeam.data.schema import Column
from hornbeam.data.values import decode

MOMENT = datetime(2024, 3, 9, 17, 30, 5)
IN_TOKYO = MOMENT.replace(tzinfo=UTC).astimezone(ZoneInfo("Asia/Tokyo"))
MICROSECONDS = IN_TOKYO.timestamp() * 1e6


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York", "+05:30"])
def test_an_instant_is_the_same_in_any_unit_and_zone(unit, zone):
    schema, _ = read_training_table({"t": [MOMENT]})
    table = pa.table({"t": pa.array([IN_TOKYO, None], pa.timestamp(unit, zone))})
    frames = [table, table.to_pandas(), table.to_pandas().astype(object)]
    for X in frames if zone == "+05:30" else [*frames, pl.from_arrow(table)]:
        assert_array_equal(encode(schema, X).column(0), [MICROSECONDS, np.nan])
        assert_array_equal(encode(schema, X[:1]).column(0), [MICROSECONDS])
        column = read_training_table(X)[0].columns[0]
        assert decode(column, MICROSECONDS) == (IN_TOKYO if zone else MOMENT)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, dict])
@pytest.mark.parametrize(
    ("value", "unit"),
    [
        (date(1815, 12, 10), "date"),
        (MOMENT.replace(microsecond=7), "datetime"),
        (IN_TOKYO, "datetime"),
        (time(23, 59, 1, 250), "time"),
        (timedelta(days=-3, microseconds=1), "duration"),
        (True, "boolean"),
        (0.1, "number"),
    ],
)
def test_values_come_back_as_they_went_in(make, value, unit):
    X = make({"a": [value, None]})
    schema, table = read_training_table(X)
    number, missing = table.column(0)
    assert schema.columns[0].unit == unit
    assert repr(decode(schema.columns[0], number)) == repr(value)
    assert encode_record(schema, {"a": value}).column(0) == number
    assert np.isnan(missing)

    as_levels, table = read_training_table(X, categorical_features=["a"])
    assert_array_equal(table.column(0), [0, -1])
    assert_array_equal(encode(as_levels, X).column(0), [0, -1])
    assert encode_record(as_levels, {"a": value}).column(0) == 0


@pytest.mark.parametrize("unit", ["Y", "M", "D", "h", "ns"])
def test_numpy_dates_of_any_unit(unit):
    X = np.array([["1971"], ["NaT"]], f"M8[{unit}]")
    assert_array_equal(read_training_table(X)[1].column(0), [365 * 86_400e6, np.nan])


def test_periods_are_the_dates_on_which_they_start():
    X = pd.DataFrame({"a": pd.PeriodIndex(["1971-01", None], freq="M")})
    schema, table = read_training_table(X)
    assert_array_equal(table.column(0), [365 * 86_400e6, np.nan])
    assert encode_record(schema, X.iloc[0]).column(0) == 365 * 86_400e6


def test_nanoseconds_count_as_far_as_float64_holds_them():
    schema, table = read_training_table(np.array([[1], [2]], "m8[ns]"))
    assert_array_equal(table.column(0), [0.001, 0.002])
    assert encode_record(schema, {"x0": pd.Timedelta(2, "ns")}).column(0) == 0.002
    with pytest.warns(UserWarning, match="'x0' has distinct values"):
        read_training_table(np.datetime64("2024", "ns") + np.array([[1], [2]], "m8[ns]"))


def test_a_threshold_decodes_to_a_value_that_cuts_in_the_same_place():
    assert decode(Column("a", unit="date"), 43_200e6) == datetime(1970, 1, 1, 12)
    assert decode(Column("a", unit="duration"), -0.5) == timedelta(microseconds=-1)
    assert decode(Column("a", unit="boolean"), 0.5) is False
    assert decode(Column("a", unit="date"), np.inf) == np.inf


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("time_of_day", ["", " 08:30:00"])
def test_many_dates_left_as_text_give_a_warning(make, time_of_day):
    days = [f"{day}{time_of_day}" for day in np.arange("2024-01", "2024-03", dtype="M8[D]")]
    X = make({"day": [*days, None] * 3})
    with pytest.warns(UserWarning, match="'day' holds dates as text, .* 60 values"):
        schema, _ = read_training_table(X)
    assert schema == read_training_table(X, categorical_features=["day"])[0]
    assert len(read_training_table(X[:12])[0].columns[0].levels) == 12
