from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lingp import LingpError, Model, Program, SymbolicRegressor, load
from lingp.tables.encoding import Encoding
from lingp.tables.roles import assign_roles

DAYS = [date(2024, 1, 31), date(2024, 2, 1), None, date(2024, 3, 2)]
FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%B %d, %Y"]
TIMES = ["", " %H:%M", "T%H:%M:%S", " %I:%M %p"]


def elapsed(training, new=None):
    encoding = Encoding.learn(training)
    return str(*encoding.clocks.values()), encoding.encode(training if new is None else new)[0]


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        lambda X: {"t": np.array(X["t"], "datetime64[ns]")},
    ],
)
def test_dates_from_any_frame_and_file(read, make):
    frame = pd.DataFrame({"t": pd.to_datetime(DAYS), "y": range(4)})
    for new in (frame, read(frame.to_csv()), read(frame.to_parquet())):
        clock, values = elapsed(make({"t": DAYS}), new)
        assert clock == "days since 2024-01-31"
        assert_allclose(values, [0, 1, np.nan, 31])


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2039, 1, 1)),
    st.sampled_from(FORMATS),
    st.sampled_from(TIMES),
)
def test_any_spelling_gives_the_same_time(moment, day, time):
    moment = moment.replace(second=0, microsecond=0)
    moments = [moment if time else datetime.combine(moment, datetime.min.time())]
    moments.append(datetime(2020, 5, 25))  # It shows whether the day comes first.
    written = {"t": [each.strftime(day + time) for each in moments]}
    assert_allclose(elapsed({"t": moments}, written)[1], elapsed({"t": moments})[1], rtol=1e-14)


@pytest.mark.parametrize(
    ("cells", "clock", "expected"),
    [
        (["1958-03", "1998-01"], "years since 1958-01-01", [59 / 365.2425, 14610 / 365.2425]),
        (
            ["2024-03-31 01:30+01:00", "2024-03-31T05:30+0200"],
            "hours since 2024-03-31 UTC",
            [0.5, 3.5],
        ),
        (["2024-01-01 09:10:30", "2024-01-01 09:20"], "minutes since 2024-01-01 09:00", [10.5, 20]),
        (["0:30", "26:15:00.000", "-1:00"], "hours", [0.5, 26.25, -1]),
        ([timedelta(hours=-12), timedelta(days=4)], "days", [-0.5, 4]),
        (pd.to_timedelta(["1s", "2500ms"]), "seconds", [1, 2.5]),
    ],
)
def test_the_unit_and_origin_suit_the_span(cells, clock, expected):
    found = elapsed({"t": cells})
    assert found[0] == clock
    assert_allclose(found[1], expected)


def test_a_zone_means_the_same_instant_in_every_frame():
    moments = pd.Series(pd.to_datetime(["2024-03-30 12:00Z", "2024-03-31 12:00Z"]))
    berlin = pd.DataFrame({"t": moments.dt.tz_convert("Europe/Berlin")})
    model = Model(Program.parse("t"), Encoding.learn({"t": moments}))
    exec(model.export("python"), exported := {})
    for X in (berlin, pl.DataFrame(berlin), pa.table(berlin), {"t": list(berlin["t"])}):
        assert model.predict(X).tolist() == exported["predict"](X).tolist() == [12, 36]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("01/02/2024", "day or the month first"),
        (
            datetime(2024, 1, 1, tzinfo=UTC),
            "with a time zone, but the training rows have a date without",
        ),
        ("2024-01-31 10:00 EST", "beyond doubt"),
        ("31/12/55", "beyond doubt"),
        ("2024-02-30", "beyond doubt"),
        (2024, "beyond doubt"),
    ],
)
def test_a_doubt_is_named(cell, message):
    with pytest.raises(LingpError, match=f"Row 0 .*{message}"):
        elapsed({"t": DAYS}, {"t": [cell]})


def test_the_order_of_day_and_month_is_proved_given_or_remembered(read):
    content = "t,a,y\n01/02/2024,1.5,2\n01/03/2024,2.5,3\n"
    assert "line 2: column 't' has '01/02/2024'" in assign_roles(read(content)).left_out["t"]
    with pytest.raises(LingpError, match="--day-first or --month-first"):
        assign_roles(read(content), columns=["t"])
    table = read(content, day_first=True)
    encoding = assign_roles(table).learn_encoding(table)
    assert encoding.encode(read(content), ["t"]).tolist() == [[0, 29]]
    assert encoding.encode(read(content, day_first=False), ["t"]).tolist() == [[-30, -29]]
    assert encoding.encode(read("t\n02/03/2024\n02/13/2024\n"), ["t"]).tolist() == [[2, 12]]


def test_a_fit_keeps_its_clock_when_it_is_saved_or_continued(tmp_path):
    X, y = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=60)}), 5 + 2.0 * np.arange(60)
    estimator = SymbolicRegressor(effort=0.01, n_jobs=1, warm_start=True).fit(X, y)
    estimator.fit(X[20:], y[20:]).model_.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.encoding.legend(["t"]) == ["t is in days since 2024-01-01."]
    assert_allclose(model.predict({"t": ["2025-01-01"]}), [5 + 2 * 366])
