import numpy as np
import pytest
from scipy.optimize import curve_fit, minimize
from sklearn.linear_model import PoissonRegressor, QuantileRegressor

import lingp
from lingp import Form, LingpError, SymbolicRegressor
from lingp.tables.uncertainties import uncertainties

random = np.random.default_rng(3)
x, noise = np.linspace(0.5, 6, 80), random.normal(0, 1, 80)
sigma = 0.02 + 0.02 * x


@pytest.mark.parametrize("given", [sigma, 0.07])
@pytest.mark.parametrize("loss", ["auto", "squared"])
def test_sigma_is_absolute(fit, given, loss, tmp_path):
    y, each = 3 * np.exp(-0.6 * x) + given * noise, np.broadcast_to(given, 80)
    values, covariance = curve_fit(
        lambda x, a, k: a * np.exp(-k * x), x, y, [3, 0.6], each, absolute_sigma=True
    )
    fit("a*exp(-k*x)", x, y, loss=loss, sigma=given).save(tmp_path / "model.json")
    model = lingp.load(tmp_path / "model.json")
    assert model.constants.covariance == pytest.approx(covariance, rel=1e-4)
    squares = np.sum(((y - values[0] * np.exp(-values[1] * x)) / each) ** 2)
    assert (model.chi_squared, model.doubts) == (pytest.approx(squares / 78, rel=1e-5), ())
    far = model.predict({"x": [1e3]}, return_std=True, sample_weight=0.5**-2)[1]
    assert far == pytest.approx([0.5])


def test_error_bars_that_are_too_small_are_doubted(fit):
    model = fit("a*x", x, 2 * x + 3 * sigma * noise, sigma=sigma)
    assert model.chi_squared == pytest.approx(9, rel=0.3)
    assert "times as much as their error bars" in model.doubts[0]


def test_a_search_takes_its_errors_from_sigma_too():
    estimator = SymbolicRegressor(effort=0.02, n_jobs=1)
    model = estimator.fit({"x": x}, 1.37 * x + 0.01 * noise, sigma=0.02).model_
    (slope,) = model.constants
    assert slope.standard_error == pytest.approx(0.02 / np.linalg.norm(x), rel=1e-3)


def test_headers_of_error_bars_are_recognised():
    names = ["y", "y_err", "yerr", "± y", "sigma(y)", "I (mA)", "I error (mA)", "SD", "dose", "do"]
    assert uncertainties(names) == {
        **dict.fromkeys(["y_err", "yerr", "± y", "sigma(y)"], "y"),
        "I error (mA)": "I (mA)",
        "SD": None,
    }
    with pytest.warns(UserWarning, match="'y_err' is an input.* sigma"):
        SymbolicRegressor(forms="a*x", search=None).fit({"x": x, "y_err": sigma}, x)


def test_counts_with_exposure_are_a_poisson_regression(fit):
    exposure = np.random.default_rng(0).uniform(0, 30, 80).round()
    counts = np.random.default_rng(1).poisson(exposure * np.exp(0.5 * x - 3))
    model = fit("exp(a*x + b)", x, counts, loss="poisson", exposure=exposure)
    seen = exposure > 0
    theirs = PoissonRegressor(alpha=0, tol=1e-10).fit(
        x[seen, None], counts[seen] / exposure[seen], exposure[seen]
    )
    wanted = {"a": theirs.coef_[0], "b": theirs.intercept_}
    assert (model.fitted_names, model.doubts) == (pytest.approx(wanted, rel=1e-5), ())
    design = np.array([x, np.ones(80)])
    information = design * exposure * model.predict({"x": x}) @ design.T
    assert model.constants.covariance == pytest.approx(np.linalg.inv(information), rel=1e-4)


def test_a_mean_count_stays_positive_where_least_squares_would_not(fit):
    counts = np.random.default_rng(0).poisson(np.maximum(4 * (x - 3), 0))
    assert fit("a*x + b", x, counts, loss="poisson").predict({"x": x}).min() > -0.05


def test_the_search_finds_a_law_of_counts():
    counts = np.random.default_rng(0).poisson(300 * np.exp(-1.3 * x))
    model = SymbolicRegressor(loss="poisson", effort=0.05, n_jobs=1).fit({"x": x}, counts).model_
    assert model.predict({"x": x[:50]}) == pytest.approx(300 * np.exp(-1.3 * x[:50]), rel=0.25)


def test_minimax_polynomials_reach_chebyshevs_error(fit):
    t = np.cos(np.linspace(0, np.pi, 3001))
    model = fit(" + ".join(f"a{k}*x**{k}" for k in range(8)), t, t**8, loss="minimax")
    assert model.error == pytest.approx(2.0**-7, rel=1e-4)
    assert model.error == pytest.approx(abs(model.predict({"x": t}) - t**8).max())
    assert (set(model.standard_errors), model.doubts) == ({None}, ())


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_a_minimax_rational_form_equioscillates(fit, degree):
    """By de la Vallée Poussin's theorem, no error is below the least of the alternating peaks."""
    t = np.linspace(-1, 1, 2001)
    top, bottom = ("".join(f" + {c}{k}*x**{k}" for k in range(1, degree + 1)) for c in "pq")
    model = fit(f"(p0{top})/(1{bottom})", t, np.exp(t), loss="minimax")
    errors = model.predict({"x": t}) - np.exp(t)
    signs = np.sign(errors[abs(errors) > 0.99 * model.error])
    assert np.count_nonzero(np.diff(signs)) + 1 >= 2 * degree + 2


def test_minimax_respects_bounds_and_levels_a_searchs_finds(fit):
    t = np.linspace(0, 1, 101)
    model = fit(Form("a*x + b", bounds={"b": (0, None)}), t, t**2, loss="minimax")
    assert model.fitted_names == pytest.approx({"a": 2 * 2**0.5 - 2, "b": 0}, abs=1e-4)
    estimator = SymbolicRegressor(loss="minimax", operators=["+", "*"], effort=0.01, n_jobs=1)
    constant = estimator.fit({"x": t}, np.exp(t)).front_[0]
    assert constant.error == pytest.approx((np.e - 1) / 2, rel=1e-4)


def test_a_stated_loss_is_minimised(fit):
    y, pinball = 2 * x + 1 + x * noise, "max(0.9*(target - prediction), 0.1*(prediction - target))"
    model = fit("a*x + b", x, y, loss=pinball)
    misses = y - QuantileRegressor(quantile=0.9, alpha=0).fit(x[:, None], y).predict(x[:, None])
    assert model.error == pytest.approx(np.maximum(0.9 * misses, -0.1 * misses).mean(), rel=1e-3)
    assert set(model.standard_errors) == {None}
    y = 2 * x**1.5 * np.exp(0.3 * noise)
    model = fit("a*x**b", x, y, loss="log(prediction/target)**2")
    assert model.fitted_names["b"] == pytest.approx(np.polyfit(*np.log([x, y]), 1)[0], rel=1e-4)
    least = minimize(lambda a: np.mean((y - a * x) ** 4), 4).fun
    assert fit("a*x", x, y, loss="(target - prediction)**4").error == pytest.approx(least, rel=1e-5)


def test_the_search_follows_a_stated_loss():
    y = 1.7 * x**2 + 0.01 * noise + 50 * (np.arange(80) % 10 == 0)
    estimator = SymbolicRegressor(loss="abs(target - prediction)", effort=0.03, n_jobs=1)
    assert estimator.fit({"x": x}, y).predict({"x": x}) == pytest.approx(1.7 * x**2, abs=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": np.where(x > 1, 1, 0)}, "Row 0 .*sigma must be a number above 0"),
        ({"sigma": [1, 2]}, "one sigma for each of the 80 rows"),
        ({"sigma": 1, "sample_weight": x}, "one or the other"),
        ({"sigma": 1, "loss": "relative"}, "sigma is for one target, under"),
        ({"exposure": x}, "exposure is for counts"),
        ({"exposure": -x, "loss": "poisson"}, "an exposure must be a number from 0 up"),
        ({"exposure": 1.0 * (x < 5), "loss": "poisson"}, "exposure must be above 0"),
        ({"loss": "poisson"}, "Row 0 .*a count cannot be negative"),
        ({"loss": "absolute"}, "or a formula such as"),
        ({"loss": "abs(y - prediction)"}, "in target and prediction and no other names"),
        ({"loss": "target - prediction"}, "is not least where"),
        ({"loss": "sqrt(target) - sqrt(prediction)"}, "has no value where"),
        ({"loss": "__import__('os').prediction"}, "formula, character"),
    ],
)
def test_bad_input_is_named(fit, options, message):
    with pytest.raises(LingpError, match=message):
        fit("a*x", x, x - 1, **options)
