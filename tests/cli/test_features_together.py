import numpy as np
import pandas as pd
import pytest

from lingp import LingpError, SymbolicRegressor, load

DAYS = np.arange(40)
DATES = pd.date_range("2024-03-01", periods=40)
NOISE = np.random.default_rng(0).normal(0, 0.05, 40)
MASS = 5 * np.exp(0.02 * DAYS) + NOISE
FORM = "fit t.csv --search none --out m.json --form"


def test_dates_have_their_clocks_unit_and_no_other(run, write):
    write("t.csv", date=DATES, mass=MASS)
    run(f"{FORM} a*exp(k*date) --unit mass=g")
    assert load("m.json").constants["k"].unit == "1/d"
    assert "counted in days" in run(f"{FORM} a*exp(k*date) --unit date=s", status=1).err


def test_a_requirements_range_may_end_in_a_date(run, write):
    write("t.csv", date=DATES, mass=MASS)
    run(f"{FORM} a*date+b --require", "mass = 5 at date = 2024-03-11")
    assert load("m.json").predict({"date": ["2024-03-11"]}) == pytest.approx([5])
    write("t.csv", day=DAYS, mass=MASS)
    wrong = run(f"{FORM} a*day+b --require", "mass = 5 at day = 2024-03-11", status=1)
    assert "needs a number" in wrong.err


def test_a_day_is_one_group_as_text_and_as_a_date():
    X = pd.DataFrame({"day": DATES[DAYS // 20], "x": DAYS + 1})
    text = X.assign(day=X["day"].dt.strftime("%Y-%m-%d"))
    estimator = SymbolicRegressor(forms="a*x", per="day", search=None)
    for known, new in ((X, text), (text, X)):
        estimator.fit(known, 2 * X["x"] + NOISE)
        assert estimator.predict(new) == pytest.approx(2 * X["x"], rel=0.01)


def test_a_predictions_deviation_follows_the_rows_own_error_bar(run, write):
    write("t.csv", x=DAYS, y=2 * DAYS + NOISE, y_err=0.05)
    run(f"{FORM} a*x --sigma y_err")
    write("new.csv", x=[1, 1, 1], y_err=[0.05, 3, np.nan])
    deviations = run("predict m.json new.csv --std").frame()["y_std"]
    np.testing.assert_allclose(deviations, [0.05, 3, np.nan], rtol=0.01)


@pytest.mark.parametrize("loss", ["minimax", "abs(target-prediction)"])
def test_a_loss_that_is_no_likelihood_serves_several_inputs(loss):
    a, b = np.random.default_rng(0).uniform(1, 5, (2, 40))
    estimator = SymbolicRegressor(loss=loss, effort=0.005).fit({"a": a, "b": b}, a * b + NOISE)
    assert estimator.model_.r2 > 0.9


def test_an_exact_form_has_the_errors_of_its_rounding():
    x, rounding = np.linspace(0, 1, 40), 1e-11 * NOISE
    model = SymbolicRegressor(forms="a*x", search=None).fit({"x": x}, 2 * x + rounding).model_
    classical = rounding.std() / np.linalg.norm(x)
    assert model.constants["a"].standard_error == pytest.approx(classical, rel=0.1, abs=0)


def test_a_system_is_not_taken_for_a_formula_nor_a_column_for_a_constant(run, write):
    write("t.csv", t=DAYS, mass=MASS, room=20)
    dynamics = "dynamics t.csv --time t --out m.json --form"
    assert "'room', which is no state" in run(f"{dynamics} mass:k*(mass-room)", status=1).err
    assert "is a template" in run(f"{dynamics} mass:?(mass)", status=1).err
    assert "States: 'mass';" in run(f"{dynamics} mass:k*mass").err
    for command in ("certify m.json t.csv", "fit t.csv --warm-start m.json"):
        assert "holds differential equations" in run(command, status=1).err


@pytest.mark.parametrize(
    ("options", "more", "message"),
    [
        ({"per": ["x"]}, {}, "name of a column"),
        ({"forms": [lambda x: x]}, {}, "as text"),
        ({"require": {"x": "increasing"}}, {}, "not a dict"),
        ({}, {"sigma": "y_err"}, "not its name"),
    ],
)
def test_an_option_of_the_wrong_kind_is_named(options, more, message):
    with pytest.raises(LingpError, match=message):
        SymbolicRegressor(**options).fit({"x": DAYS}, MASS, **more)


def test_a_misspelt_level_is_pointed_out(run, write):
    levels = ["control", "drug", "control", "drug", "contorl", "placebo", "durg"]
    for copies, outcome in ((1, "seem misspelt"), (2, "5 categories")):
        column = levels + ["control", "drug", "placebo"] * (copies - 1)
        write("t.csv", arm=column, x=DAYS[: len(column)], y=MASS[: len(column)])
        notes = run(f"{FORM} a*x+b").err
        assert (
            outcome in notes and "'contorl' in one row. If that is meant to be 'control'" in notes
        )
    write("t.csv", arm=["site A", "site A", "site B", "run 1", "run 1", "run 2"], x=DAYS[:6], y=1.0)
    assert "meant to be" not in run(f"{FORM} a*x+b").err


def test_a_form_that_names_a_column_left_out_is_told_why(run, write):
    write("t.csv", x=DAYS, T=298, y=MASS)
    assert "left out (the same in every row)" in run(f"{FORM} a*x/T", status=1).err
    assert "your form" in run(f"{FORM} a*x/T --columns x,T --folds 2").out
