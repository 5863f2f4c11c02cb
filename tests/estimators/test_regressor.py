import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lingp import GeneticSettings, LingpError, Program, SymbolicRegressor, load
from lingp.model.export import FORMATS

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(1, 3, (200, 3))
NOISE = RANDOM.normal(size=200)
x0, x1, x2 = X.T


def fit(X, y, sample_weight=None, **parameters):
    return SymbolicRegressor(**{"effort": 0.03} | parameters).fit(X, y, sample_weight)


@pytest.fixture(scope="module")
def noisy():
    return fit(X, 1000 * x0**2 + NOISE)


def test_each_members_error_is_that_of_its_predictions_and_of_its_text(noisy):
    assert len(noisy.front_) >= 2
    for model in noisy.front_:
        predicted = model.predict(X)
        error = np.mean((predicted - 1000 * x0**2 - NOISE) ** 2)
        assert model.error == pytest.approx(error, rel=1e-9)
        assert model.residual_spread[0] ** 2 == pytest.approx(error, rel=1e-9)
        typed = Program.parse(str(model)).evaluate({"x0": x0, "x1": x1, "x2": x2})
        np.testing.assert_allclose(typed, predicted, rtol=1e-12)


def test_any_member_can_become_the_model(noisy):
    other = pickle.loads(pickle.dumps(noisy))
    assert other.predict(X).tolist() == noisy.predict(X).tolist()
    assert other.choose(0).model_ is other.front_[0]
    assert np.ptp(other.predict(X)) == 0 < np.ptp(noisy.predict(X))


def test_new_rows_give_a_certificate_and_training_rows_do_not(noisy):
    new = np.random.default_rng(1).uniform(1, 3, (200, 3))
    assert 1.4 < noisy.certify(new, 1000 * new[:, 0] ** 2 + NOISE).tolerance < 2.2
    with pytest.raises(LingpError, match="never saw"):
        noisy.certify(X[::-1], (1000 * x0**2 + NOISE)[::-1])


@pytest.mark.parametrize(
    "names",
    [["N", "E", "I", "gamma", "lambda", "sin", "temp_%", "a b", "a_b", "θ"], ["x1", "x0"]],
)
def test_awkward_names_are_never_confused(names, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (200, len(names))), columns=names)
    y = frame.to_numpy() @ np.arange(2, len(names) + 2)
    fit(frame, y).model_.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    np.testing.assert_allclose(model.predict(frame[names[::-1]]), y)
    np.testing.assert_allclose(Program.parse(str(model)).evaluate(frame), y)
    slopes = {symbol.name: model.sympy().diff(symbol) for symbol in model.sympy().free_symbols}
    assert [float(slopes[name]) for name in names] == pytest.approx(range(2, len(names) + 2))
    assert all(model.export(format) for format in FORMATS)


def test_every_container_gives_the_same_model():
    y = 2 * np.sin(x0) + 0.1 * NOISE
    shuffled = pd.Series(y, index=np.random.default_rng(0).permutation(200))
    frame = pd.DataFrame({"x0": x0})
    pairs = [
        (X[:, :1], y),
        (X[:, :1].tolist(), y.tolist()),
        (frame, shuffled),
        (frame, pd.DataFrame({"height": y})),
        ({"x0": x0}, y[:, None]),
        (pl.DataFrame({"x0": x0}), pl.Series(y)),
    ]
    estimators = [fit(*pair, effort=0.01) for pair in pairs]
    assert len({estimator.model_.program for estimator in estimators}) == 1
    assert estimators[3].predict(frame).shape == (200,)


def test_rows_of_weight_0_have_no_effect():
    y, weights = 2.5 * x0, np.ones(200)
    y[:20], weights[:20] = 1e6, 0
    assert str(fit(X, y, weights).model_) == "2.5*x0"


def test_two_outputs_compute_their_product_once():
    Y = np.column_stack([x0 * x1, x0 * x1 + x2])
    estimator = fit(X, Y)
    np.testing.assert_allclose(estimator.predict(X), Y)
    assert [step.op for step in estimator.model_.program.steps] == ["*", "+"]


def test_a_custom_operator_travels_to_a_new_process(tmp_path):
    y = 3 * np.exp(-(x0**2))
    estimator = fit(X, y, operators=["+", "*", "gauss(x) = exp(-x**2)"])
    estimator.model_.save(tmp_path / "model.json")
    (tmp_path / "model.pickle").write_bytes(pickle.dumps(estimator.model_))
    script = (
        "import lingp, pickle\n"
        "for model in lingp.load('model.json'), pickle.load(open('model.pickle', 'rb')):\n"
        "    print(model.predict([[2, 0, 0]])[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert list(map(float, printed.split())) == pytest.approx([3 * np.exp(-4)] * 2)


def test_an_undefined_row_is_nan_alone_and_is_counted():
    estimator = fit(X[:, :2], np.log(x0) + 1 / x1, effort=0.1)
    with pytest.warns(RuntimeWarning, match="undefined on 1 of 3 rows"):
        predicted = estimator.predict([[1, 2], [-1, 2], [np.e, 1]])
    np.testing.assert_allclose(predicted, [0.5, np.nan, 2])


def test_a_frame_keeps_its_names_and_its_text_becomes_indicators():
    frame = pd.DataFrame({"dose": x0, "sex": np.where(x1 > 2, "male", "female")})
    estimator = fit(frame, 2 * x0 + 5 * (x1 > 2))
    assert estimator.model_.program.variables == ("dose", "sex=male")
    assert estimator.feature_names_in_.tolist() == ["dose", "sex"]
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(frame[["sex", "dose"]])
    with pytest.raises(LingpError, match="'sex' is NaN or empty in 1 row"):
        estimator.predict(pd.DataFrame({"dose": [1, 2], "sex": ["male", None]}))


def test_it_works_in_a_pipeline_under_grid_search():
    pipeline = make_pipeline(StandardScaler(), SymbolicRegressor(effort=0.01))
    search = GridSearchCV(pipeline, {"symbolicregressor__max_size": [1, 15]}, cv=2).fit(X, x0 + x1)
    assert search.best_params_ == {"symbolicregressor__max_size": 15}
    assert search.best_score_ == pytest.approx(1)


def test_only_verbose_prints_and_never_to_standard_output(capsys):
    fit(X, x0 + NOISE, effort=0.01, random_state=np.random.RandomState(0))
    assert capsys.readouterr() == ("", "")
    fit(X, x0 + NOISE, effort=0.01, random_state=None, verbose=True)
    printed = capsys.readouterr()
    assert printed.out == "" and "formulas tried" in printed.err


def test_a_settings_class_is_not_settings():
    with pytest.raises(LingpError, match="search must be"):
        SymbolicRegressor(search=GeneticSettings).fit([[1], [2]], [1, 2])


@pytest.mark.parametrize(
    ("operator", "law"), [("gamma", "x1*gamma(x0)"), (">", "(x0 - 2)*(x0 > x1) + 2")]
)
def test_operators_on_request(operator, law):
    X = np.random.default_rng(0).uniform(0.5, 4, (200, 2))
    y = Program.parse(law).evaluate({"x0": X[:, 0], "x1": X[:, 1]})
    estimator = SymbolicRegressor(operators=["+", "*", operator], effort=0.1, n_jobs=1)
    np.testing.assert_allclose(estimator.fit(X, y).predict(X), y, rtol=1e-6)
