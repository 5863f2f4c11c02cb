import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lingp import LingpError, Model, Program
from lingp.tables.encoding import Encoding

COLUMNS = Encoding(("a", "unused", "kind"), (None, None, ("new", "old")))
MODEL = Model(Program.parse("2*a + `kind=old`"), COLUMNS)


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_predict_needs_only_the_formulas_columns_in_any_order(container):
    X = container({"kind": ["old", "new"], "a": [1.0, 2.0]})
    assert MODEL.columns == ("a", "kind")
    assert MODEL.predict(X).tolist() == [3, 4]


def test_arrays_match_by_position():
    assert MODEL.predict([[1, 0, "old"]]).tolist() == [3]
    with pytest.raises(LingpError, match="3 are needed"):
        MODEL.predict(np.ones((2, 2)))


def test_a_constant_gives_one_value_per_row():
    assert Model(Program.parse("7"), COLUMNS).predict({"other": [1, 2]}).tolist() == [7, 7]


@pytest.mark.parametrize("formula", ["min(a, 1)", "max(1, a)", "1**a", "sgn(a)"])
def test_no_operator_hides_a_gap(formula):
    with pytest.warns(RuntimeWarning, match="undefined on 1 of 2 rows"):
        values = Model(Program.parse(formula), COLUMNS).predict({"a": [np.nan, 1]})
    np.testing.assert_array_equal(values, [np.nan, 1])


def test_text_is_the_formula_and_names_several_outputs():
    assert Program.parse(str(MODEL)) == MODEL.program
    both = Model(Program.parse("a; a + 1"), COLUMNS, ("first", "second one"))
    assert str(both) == "first = a\n`second one` = a + 1"
    assert both.predict({"a": [1]}).tolist() == [[1, 2]]


def test_a_formula_too_large_to_expand_prints_as_steps():
    text = "u = a; " + "u = sin(u) + u; " * 60
    model = Model(Program.parse(text + "u; u + 1"), COLUMNS, ("p", "q"))
    assert len(str(model)) < 5000
    assert str(model).splitlines()[-2:] == ["p = u120", "q = u121"]


def test_two_classes_have_one_score():
    model = Model(Program.parse("log(a)"), COLUMNS, classes=("no", "yes"), loss="log")
    assert model.predict({"a": [0.5, 3]}).tolist() == ["no", "yes"]
    np.testing.assert_allclose(model.predict_proba({"a": [3]}), [[0.25, 0.75]])
    with pytest.warns(RuntimeWarning):
        assert model.predict({"a": [-1, 3]}).tolist() == [None, "yes"]


def test_softmax_survives_huge_scores():
    model = Model(Program.parse("a; 0; -a"), COLUMNS, classes=(1, 2, 3), loss="log")
    assert model.predict_proba({"a": [1e300, -1e4]}).tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_regression_has_no_probabilities():
    with pytest.raises(LingpError, match="only a classifier"):
        MODEL.predict_proba({"a": [1], "kind": ["old"]})


def test_a_model_that_has_predicted_can_be_pickled_and_hashed():
    MODEL.predict([[1, 0, "old"]])
    assert pickle.loads(pickle.dumps(MODEL)).predict([[2, 0, "new"]]).tolist() == [4]
    assert MODEL in {MODEL}


def test_rows_as_dicts_and_a_bare_row():
    model = Model(Program.parse("a/b"), Encoding.numeric("abc"))
    assert model.predict([{"a": 1, "b": 2}, {"b": 4, "a": 3, "c": "spare"}]).tolist() == [0.5, 0.75]
    with pytest.raises(LingpError, match="single row as"):
        model.predict([1, 2, 3])
