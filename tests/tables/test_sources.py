"""A value means the same wherever it comes from."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from lingp import LingpError, Model, Program, SymbolicClassifier, SymbolicRegressor
from lingp.tables.encoding import Encoding
from lingp.tables.options import ReadOptions
from lingp.tables.reading import parse_table


def file(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return parse_table(content, "table", ReadOptions(**options))


def workbook(data):
    pd.DataFrame(data).to_excel(content := io.BytesIO(), index=False)
    return file(content.getvalue())


def masked(data):
    return {
        name: np.ma.array([cell or 0 for cell in cells], mask=[cell is None for cell in cells])
        if name != "soil"
        else np.ma.array([cell or "x" for cell in cells], mask=[cell is None for cell in cells])
        for name, cells in data.items()
    }


def r_style(data):
    text = pd.DataFrame(data).to_csv(index=False, sep=";", decimal=",", na_rep="NA")
    return file(text.replace("True", "TRUE").replace("False", "FALSE"), decimal=",")


FORMS = {
    "lists": dict,
    "pandas": pd.DataFrame,
    "nullable pandas": lambda data: pd.DataFrame(data).convert_dtypes(),
    "Polars": pl.DataFrame,
    "lazy Polars": pl.LazyFrame,
    "PyArrow": pa.table,
    "masked": masked,
    "CSV from pandas": lambda data: file(pd.DataFrame(data).to_csv(index=False)),
    "CSV from Polars": lambda data: file(pl.DataFrame(data).write_csv()),
    "CSV from R": r_style,
    "Excel": workbook,
    "Parquet": lambda data: file(pd.DataFrame(data).to_parquet()),
}
COLUMNS = ("t", "x", "flag", "soil", "plot")
FIRST_ROWS = [(1.5, True, "clay", 7), (-2.25, False, "café", 12), (0.5, True, "sand", 7)]
ROW = st.tuples(
    st.none() | st.integers(-4000, 4000).map(lambda n: n / 1000),
    st.none() | st.booleans(),
    st.sampled_from([None, "clay", "café", "sand"]),
    st.sampled_from([None, 7, 12]),
)


@pytest.mark.parametrize("trained_on", FORMS)
@settings(max_examples=2)
@given(st.lists(ROW, min_size=2, max_size=4))
def test_fit_from_one_form_and_predict_from_any_other(trained_on, more_rows):
    rows = [(-7.0 * t - 1, *row) for t, row in enumerate([*FIRST_ROWS, *more_rows], 1)]
    data = dict(zip(COLUMNS, map(list, zip(*rows, strict=True)), strict=True))
    encoding = Encoding.learn(FORMS[trained_on](data), categorical=["plot"])
    flag = next(name for name in encoding.names if name.startswith("flag"))
    model = Model(Program.parse(f"3*x + 100*`{flag}` + 10*`soil=café` + 1000*`plot=7`"), encoding)
    expected = [
        np.nan if None in row else 3 * x + 100 * flag + 10 * (soil == "café") + 1000 * (plot == 7)
        for row in rows
        for _, x, flag, soil, plot in [row]
    ]
    exported = {}
    exec(model.export("python"), exported)
    for name, form in FORMS.items():
        X = form(dict(reversed(data.items())))
        assert_array_equal(model.outputs(X)[:, 0], expected, name)
        if name in ("lists", "pandas", "nullable pandas", "Polars", "PyArrow", "masked"):
            assert_array_equal(exported["predict"](X), expected, name)


def test_truth_values_in_two_spellings_are_two_levels():
    assert Encoding.learn(file("flag\nTRUE\nTrue\nfalse\nFALSE\n")).names == ("flag=True",)


def test_na_is_a_level_where_the_format_has_real_nulls():
    table = file(pd.DataFrame({"region": ["NA", "EU", None]}).to_parquet())
    encoding = Encoding.learn(table)
    assert_array_equal(encoding.encode(table), [[1, 0, np.nan]])
    assert_array_equal(encoding.encode(file("region,a\nEU,1\nNA,2\n,3\n")), [[0, 1, np.nan]])


def test_levels_that_are_equal_as_numbers_stay_apart():
    encoding = Encoding.learn(file("v\n1.1\n1.10\n1.2\nNA\n"), categorical=["v"])
    assert encoding.names == ("v=1.1", "v=1.10", "v=1.2")
    assert encoding.encode(file("v\n1.10\n")).T.tolist() == [[0, 1, 0]]
    assert encoding.encode({"v": [1.1, 1.2]}).T.tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_new_category_has_no_prediction():
    model = Model(Program.parse("1 + `k=v`"), Encoding.learn({"k": ["u", "v"]}))
    with pytest.warns(RuntimeWarning, match="2 of 3 rows. In 1, 'k' is a category that training"):
        assert_array_equal(model.predict({"k": ["v", "new", None]}), [2, np.nan, np.nan])


@pytest.mark.parametrize("kind", [SymbolicRegressor, SymbolicClassifier])
def test_estimators_take_a_masked_cell_for_a_gap_and_survive_a_failed_fit(kind):
    X, y = np.arange(20.0)[:, None], np.arange(20) // 10
    estimator = kind(effort=0.001, n_jobs=1).fit(pa.table({"a": X[:, 0]}), y)
    before = dict(vars(estimator))
    for bad_X, bad_y in [(np.ma.masked_equal(X, 3), y), (np.c_[X, X], np.ma.masked_equal(y, 1))]:
        with pytest.raises(ValueError, match="NaN"):
            estimator.fit(bad_X, bad_y)
    with pytest.raises(LingpError, match="weight"):
        estimator.fit(pd.DataFrame({"b": X[:, 0], "c": y}), y, sample_weight=-1)
    assert vars(estimator).keys() == before.keys()
    assert all(value is before[name] for name, value in vars(estimator).items())
    with pytest.raises(ValueError, match="NaN"), pytest.warns(UserWarning, match="feature names"):
        estimator.predict(np.ma.masked_equal(X, 3))
