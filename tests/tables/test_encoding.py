import json
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from lingp.errors import LingpError
from lingp.tables.encoding import Encoding
from lingp.tables.table import as_table

DATA = {"a b": [1.5, None, 3.0, 4.0], "kind": ["u", "v", None, "w"], "sex": ["f", "m", "m", "f"]}
NAMES = ("a b", "kind=u", "kind=v", "kind=w", "sex=m")
NAN = np.nan
ENCODED = [[1.5, NAN, 3, 4], [1, 0, NAN, 0], [0, 1, NAN, 0], [0, 0, NAN, 1], [0, 1, 1, 0]]


@pytest.mark.parametrize(
    "make", [dict, pd.DataFrame, pl.DataFrame, lambda data: pd.DataFrame(data).convert_dtypes()]
)
def test_named_sources(make):
    encoding = Encoding.learn(make(DATA))
    assert (encoding.columns, encoding.names) == (tuple(DATA), NAMES)
    encoded = encoding.encode(make(dict(reversed(DATA.items()))))
    assert encoded.flags.c_contiguous and encoded.dtype == np.float64
    assert_array_equal(encoded, ENCODED)


@pytest.mark.parametrize("make", [list, lambda rows: np.array(rows, dtype=object), pd.DataFrame])
def test_sources_without_names_match_by_position(make):
    X = make(list(zip(*DATA.values(), strict=True)))
    assert Encoding.learn(X).names == ("x0", "x1=u", "x1=v", "x1=w", "x2=m")
    assert_array_equal(Encoding.learn(DATA).encode(X), ENCODED)


def test_only_the_columns_behind_the_names_are_needed():
    encoding = Encoding.learn(DATA)
    assert encoding.source("kind=v") == ("kind", "v")
    assert encoding.columns_behind(["sex=m", "kind=v", "kind=u"]) == ("kind", "sex")
    assert_array_equal(
        encoding.encode({"kind": ["v", "u"], "a b": ["?!", 1]}, ["kind=v"]), [[1, 0]]
    )
    assert encoding.encode({"other": [1, 2, 3]}, []).shape == (0, 3)


def test_unseen_categories():
    encoding, X = Encoding.learn(DATA), {"kind": ["u", "new", None], "sex": ["f"] * 3}
    assert_array_equal(encoding.encode(X, ["kind=u"]), [[1, NAN, NAN]])
    unseen = encoding.unseen(X, ["kind=u", "sex=m"])
    assert {name: mask.tolist() for name, mask in unseen.items()} == {"kind": [False, True, False]}


def test_names_stay_distinct():
    encoding = Encoding.learn({"k": ["u", "v"], "k=v": [5, 6]})
    assert encoding.names == ("k=v_", "k=v")
    assert_array_equal(encoding.encode({"k": ["v"], "k=v": [7]}), [[1], [7]])


def test_numbers_become_categories_only_on_request():
    assert Encoding.learn({"k": ["1", "2", " 3", np.float32("nan")]}).names == ("k",)
    asked = Encoding.learn({"k": [1.0, 2.0, NAN]}, categorical=["k"])
    assert asked == Encoding.learn(pd.DataFrame({"k": pd.Categorical([1, 2])}))
    assert_array_equal(asked.encode({"k": [2, 1]}), [[1, 0]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"a": [1, 2, "oops"]}, r"Row 2 .*'a' should hold numbers, but has 'oops'"),
        ({"a": ["1,5", "2,5", "1,5"]}, "should hold numbers"),
        ({"a": ["5%", "10%", "5%"]}, "should hold numbers"),
        ({"a": ["ND", "ND", "ND", "ND", "0.5", "0.7"]}, "should hold numbers"),
        ({"a": [1, np.inf]}, "Row 1 .* infinity"),
        ({"a": [1j]}, "not real numbers"),
        ({"a": [f"text {row}" for row in range(30)]}, "30 different values"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "More than one column"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values"),
        ([[1, 2], [3]], "same number of values"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
    ],
)
def test_bad_data(X, message):
    with pytest.raises(LingpError, match=message):
        Encoding.learn(X).encode(X)


def test_columns_that_do_not_match():
    encoding = Encoding.numeric(["mass", "v"])
    with pytest.raises(LingpError, match=r"no column 'mass' \(did you mean 'MASS'\?\)"):
        encoding.encode({"MASS": [1], "v": [2]})
    with pytest.raises(LingpError, match="3 columns without names.* 2 are needed"):
        encoding.encode(np.ones((4, 3)))


def test_saving():
    encoding = Encoding.learn(DATA)
    encoding = Encoding(encoding.columns, encoding.levels, (("y", *DATA),))
    assert Encoding.from_json(json.loads(json.dumps(encoding.to_json()))) == encoding
    assert pickle.loads(pickle.dumps(encoding)).names == NAMES


@pytest.mark.parametrize(
    "damaged",
    [None, [], {"columns": []}, {"columns": [], "layouts": [[1]]}]
    + [
        {"columns": columns, "layouts": []}
        for columns in (
            ["a"],
            [{"name": 1}],
            [{"name": "a"}, {"name": "a"}],
            [{"name": "a", "level": ["u"]}],
            *([{"name": "a", "levels": levels}] for levels in (None, [], "uv", ["u", "u"], [[]])),
        )
    ],
)
def test_damaged_json(damaged):
    with pytest.raises(LingpError):
        Encoding.from_json(damaged)


def test_an_array_is_copied_once():
    X = np.ones((50_000, 8))
    tracemalloc.start()
    Encoding.learn(X).encode(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert X.nbytes <= peak < 1.1 * X.nbytes


def test_pandas_is_not_imported_until_a_file_is_read():
    script = (
        "import sys, lingp.tables.reading, lingp.tables.summary\n"
        "from lingp.tables.encoding import Encoding\n"
        "X = [[1, 'u'], [None, 'v']]\n"
        "Encoding.learn(X).encode(X)\n"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("dtype", ["str", "string", "category", object])
def test_rows_that_are_left_behind_lend_no_category(dtype):
    frame = pd.DataFrame({"k": pd.Series(["u", " v", None, "w", "v"], dtype=dtype)})
    rows = as_table(frame).take([1, 2, 4, 0])
    encoding = Encoding.learn(rows)
    assert encoding.levels == (("u", "v"),)
    np.testing.assert_array_equal(encoding.encode(rows), [[1, np.nan, 1, 0]])
