import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import lingp
from lingp import LingpError, SymbolicClassifier, SymbolicRegressor
from lingp.cli.app import app
from lingp.errors import DoubtfulFit

GRID = pd.DataFrame({"dose": np.linspace(1, 20, 400), "load": 1.5})


def table(rows=30):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": np.linspace(1, 20, rows), "load": random.uniform(1, 2, rows)})
    return X, (8 * X.dose / (3 + X.dose) + random.normal(0, 0.3, rows)).rename("effect")


def fit(require, X=None, y=None, **options):
    X, y = table() if X is None else (X, y)
    options = {"effort": 0.02, "n_jobs": 1} | options
    return SymbolicRegressor(require=require, **options).fit(X, y)


@pytest.mark.parametrize("selection", ["mdl", "holdout"])
def test_every_member_meets_true_requirements_and_nothing_objects(selection):
    require = ["increasing in dose", "concave in dose", "effect = 0 at dose = 0", "0 <= y <= 8"]
    estimator = fit(require, selection=selection)
    for member in estimator.front_:
        values = member.predict(GRID)
        assert np.diff(values).min() >= -1e-10 and np.diff(values, 2).max() <= 1e-10
        assert 0 <= values.min() <= values.max() <= 8
        assert member.predict(
            GRID.assign(dose=0.0, load=np.linspace(1.1, 1.9, 400))
        ) == pytest.approx(0, abs=1e-9)
    assert estimator.score(*table()) > 0.9 and not estimator.model_.objections


def test_a_value_at_a_point_survives_rounding():
    for member in fit("y = 4.3217 at dose = 3.5, load = 1.5").front_:
        assert member.predict({"dose": [3.5], "load": [1.5]}) == pytest.approx(4.3217, abs=1e-9)


def test_a_column_that_must_be_used_is_in_every_member():
    with warnings.catch_warnings(action="ignore", category=DoubtfulFit):
        estimator = fit("uses load")
    assert all("load" in member.columns for member in estimator.front_)
    assert estimator.score(*table()) > 0.9


@pytest.mark.parametrize("text", ["decreasing in dose", "y <= 5"])
def test_data_that_contradicts_a_requirement_is_reported(text):
    with pytest.warns(DoubtfulFit, match=f"against '{text}'.* of 30 rows.* has error"):
        values = fit(text).predict(GRID)
    assert values.max() <= 5 if "5" in text else np.diff(values).max() <= 0


def test_a_form_is_fitted_within_the_requirements():
    X, y = table()
    with warnings.catch_warnings(action="ignore", category=DoubtfulFit):
        model = fit("y = 0 at dose = 0", forms="a + b*dose", search=None, loss="squared").model_
    assert model.fitted_names == pytest.approx(
        {"a": 0, "b": X.dose @ y / (X.dose @ X.dose)}, abs=1e-8
    )
    with pytest.raises(LingpError, match="form 'a.*'uses load'"):
        fit("uses load", forms="a + b*dose")


def test_a_score_can_be_monotone():
    X, y = table(80)
    estimator = SymbolicClassifier(require=["increasing in dose"], effort=0.02, n_jobs=1)
    for member in estimator.fit(X, y > 6).front_:
        assert np.diff(member.predict_proba(GRID)[:, 1]).min() >= -1e-12


@pytest.mark.parametrize(
    ("require", "message"),
    [
        (["increasing in dos"], "'increasing in dos' names 'dos'.*'increasing in dose'"),
        (["goes up"], "'goes up' is not understood"),
        (["z >= 0"], "names 'z'.*'effect'"),
        (["y = 0"], "must say where"),
        (["y >= __import__('os')"], "where a number or a formula belongs"),
        (["y >= 0 for dose >= 50"], "empty range"),
        ([3], "a short text"),
        (["increasing in dose", "decreasing in dose"], "contradict each other. Drop"),
        (["y >= 2", "y <= 1"], "contradict each other. Drop"),
        (["y >= 2", "y = 1 at dose = 5"], "contradict each other. Drop"),
        (["y = 2 at dose = 2", "y = 1 at dose = 5", "increasing in dose"], "other. Drop"),
        (["y >= dose", "y <= 3"], "no formula was found"),
    ],
)
def test_bad_requirements_are_quoted(require, message):
    with pytest.raises(LingpError, match=message):
        fit(require, effort=0.003)


def test_the_command_saves_and_shows_requirements(tmp_path):
    X, y = table()
    paths = [str(tmp_path / name) for name in ("table.csv", "model.json", "page.html")]
    X.rename(columns={"dose": "dose at start (mg)"}).assign(effect=y).to_csv(paths[0], index=False)
    text = "increasing in dose at start (mg) for 0 <= dose at start (mg) <= 30"
    options = ["--effort", "0.01", "--folds", "2", "--out", paths[1], "--report", paths[2]]
    result = CliRunner().invoke(app, ["fit", paths[0], "--require", text, *options])
    assert text in result.output
    assert {member.requirements for member in lingp.load(paths[1]).front} == {(text,)}
    assert text.replace("<", "&lt;") in (tmp_path / "page.html").read_text()
