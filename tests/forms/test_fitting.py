import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from scipy.stats import linregress
from sklearn.linear_model import LogisticRegression

import lingp
from lingp import Form, LingpError, Program, SymbolicClassifier, SymbolicRegressor
from lingp.forms.equation import Equation

x = np.random.default_rng(0).uniform(1, 3, 100)
noise = np.random.default_rng(1).normal(0, 1, 100)


@pytest.mark.parametrize(
    ("form", "constants", "x"),
    [
        ("top*x/(half + x)", {"top": 212.7, "half": 0.064}, 0.05 * x),
        ("a*exp(-x/tau) + c", {"a": 3e-6, "tau": 1500.0, "c": 1e-6}, 1000 * x),
        ("a*x**b", {"a": -0.37, "b": 2.6}, x),
        ("log(x - a)", {"a": 0.9}, x),
        ("k*x + k**2", {"k": 1.7}, x),
        ("2*x", {}, x),
        ("a/(1 + (k/x)**n)", {"a": 2e-12, "k": 4e-9, "n": 2.2}, np.geomspace(1e-11, 1e-6, 30)),
        ("a*exp(-((x - m)/w)**2)", {"a": 7, "m": 855.5, "w": 0.02}, np.linspace(840, 870, 9000)),
        ("a/(1 + exp(-r*(x - m)))", {"a": 3e8, "r": 0.04, "m": 1990}, np.arange(1900.0, 2030)),
        ("a*sin(w*x + p) + b*x", {"a": 2, "w": 911, "p": -1, "b": 9}, np.linspace(0, 3, 2000)),
    ],
)
def test_constants_are_found_at_any_scale_without_starts(fit, form, constants, x):
    y = Program.parse(form).evaluate({"x": x} | constants)
    model = fit(form, x, y)
    assert (model.form, model.doubts) == (form, ())
    assert model.fitted_names == pytest.approx(constants, rel=1e-6)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(-15, 15), st.integers(-15, 15))
def test_units_do_not_change_the_fit(x_power, y_power):
    y = 3 * np.exp(-1.3 * x) + 0.5 + 0.01 * noise
    estimator = SymbolicRegressor(forms="a*exp(-k*x) + c", search=None, loss="squared")
    plain = estimator.fit({"x": x}, y).model_.constants["k"]
    scaled = estimator.fit({"x": x * 10.0**x_power}, y * 10.0**y_power).model_.constants["k"]
    assert np.multiply(scaled[1:3], 10.0**x_power) == pytest.approx(plain[1:3], rel=1e-4)


@pytest.mark.parametrize("loss", ["squared", "auto"])
def test_a_lines_standard_errors_are_the_textbooks(fit, loss):
    y = 2 * x + 1 + 0.3 * noise
    model, line = fit("a*x + b", x, y, loss=loss), linregress(x, y)
    assert model.fitted_names == pytest.approx({"a": line.slope, "b": line.intercept}, rel=1e-6)
    assert model.standard_errors == pytest.approx((line.stderr, line.intercept_stderr), rel=1e-6)


def test_constants_and_covariance_are_scipys(fit):
    y = 5 * x / (0.7 + x) + 0.05 * noise
    values, covariance = curve_fit(lambda x, a, b: a * x / (b + x), x, y, [5, 0.7])
    constants = fit("a*x/(b + x)", x, y).constants
    assert [c.value for c in constants] == pytest.approx(values, rel=1e-5)
    assert constants.covariance == pytest.approx(covariance, rel=1e-4)


def test_a_start_decides_between_equal_fits_and_cannot_trap_the_fit(fit):
    t = np.linspace(0, 5, 100)
    y = 2 * np.exp(-0.5 * t) + 3 * np.exp(-4 * t) + 0.005 * noise
    for k, m in [(0.5, 4), (4, 0.5)]:
        form = Form("a*exp(-k*x) + b*exp(-m*x)", start={"k": 1.3 * k, "m": 0.8 * m})
        assert fit(form, t, y).fitted_names["k"] == pytest.approx(k, rel=0.05)
    model = fit(Form("sin(w*x)", start={"w": 1}), t, np.sin(17 * t))
    assert model.fitted_names == pytest.approx({"w": 17})


@pytest.mark.parametrize("options", [{}, {"selection": "holdout"}, {"search": "anneal"}])
def test_bounds_hold_when_a_form_is_refitted(options):
    t = np.geomspace(1, 100, 100)
    y = 2 * t**1.5 * (1 + 0.02 * noise)
    form = Form("a*x**b", bounds={"b": (None, 1.49)})
    estimator = SymbolicRegressor(forms=form, **{"search": None, "effort": 0.01} | options)
    with pytest.warns(lingp.DoubtfulFit, match="b stopped at its bound, 1.49"):
        (model,) = (m for m in estimator.fit({"x": t}, y).front_ if m.form == form.text)
    assert model.constants["b"][1:3] == (1.49, np.inf)
    assert model.constants["a"].standard_error < 0.05
    with pytest.warns(lingp.DoubtfulFit):
        estimator.set_params(forms="c*x", warm_start=model).fit({"x": t}, y)
    assert [m.fitted_names["b"] for m in estimator.front_ if m.form == form.text] == [1.49]


def test_equal_bounds_fix_a_constant(fit):
    model = fit(Form("a*x + b", bounds={"b": (1, 1)}), x, 2 * x + 1)
    assert (model.fitted_names, model.doubts) == ({"a": 2, "b": 1}, ())
    assert [constant.name for constant in model.constants] == ["a"]


def test_other_losses_reach_their_own_optimum(fit):
    y = 4 * np.exp(-x) + 0.01 * noise + 30 * (np.arange(100) % 9 == 0)
    assert fit("a*exp(-k*x)", x, y, loss="robust").fitted_names == pytest.approx(
        {"a": 4, "k": 1}, rel=0.02
    )
    labels, many = np.tile(x + noise > 2, 50), np.tile(x, 50)
    ours = SymbolicClassifier(forms="a*x + b", search=None).fit({"x": many}, labels).model_
    theirs = LogisticRegression(alpha=0).fit(many[:, None], labels)
    assert ours.fitted_names["a"] == pytest.approx(theirs.coef_.item(), rel=2e-3)


def test_several_targets_share_constants(fit):
    Y = np.column_stack([2 * np.exp(-0.7 * x), 500 * np.exp(0.7 * x)])
    model = fit("a*exp(-k*x); b*exp(k*x)", x, Y)
    assert model.fitted_names == pytest.approx({"a": 2, "k": 0.7, "b": 500})


def test_a_form_may_use_custom_operators():
    estimator = SymbolicRegressor(forms="a*cube(x)", operators=["cube(t) = t*t*t"], search=None)
    assert estimator.fit({"x": x}, 1.7 * x**3).model_.fitted_names == pytest.approx({"a": 1.7})


@pytest.mark.parametrize(
    ("text", "linear"),
    [("a*exp(-k*x) + c", "ac"), ("a*b*x/(1 + b*x)", "a"), ("lo + (hi - lo)/(k + x)", "lohi")],
)
def test_linear_constants_are_recognised(text, linear):
    equation = Equation.of(Form(text), ["x"])
    assert "".join(np.compress(equation.linear, equation.constants)) == linear


def test_without_a_search_none_of_its_kernels_is_loaded():
    code = """
import sys, numpy as np, lingp
x = np.linspace(1, 2, 20)
lingp.SymbolicRegressor(forms="a*x**b", search=None).fit({"x": x}, x**1.3)
modules = [m for name, m in sys.modules.items() if name.startswith("lingp.search")]
kernels = [f for m in modules for f in vars(m).values() if hasattr(type(f), "signatures")]
print(len(kernels) > 0, any(f.signatures for f in kernels if "search" in f.__module__))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (lambda: "a*log(-x)", "undefined"),
        (lambda: "a*x; b*x", "2 output"),
        (lambda: "+".join(f"a{k}" for k in range(101)), "at most 100 constants"),
        (lambda: "a*t + b", "names none of the inputs, 'x'"),
        (lambda: "a + b*x + c*x**2 + d*x**3", "4 constants to fit, and there are only 3 rows"),
        (lambda: Form("a*x", start={"k": 1}), "no constant 'k'; its constants are 'a'"),
        (lambda: Form("a*x", bounds={"x": (0, 1)}), "no constant 'x'"),
        (lambda: Form("a*x", {"a": -1}, {"a": (0, None)}), "a = -1 is outside its bounds"),
        (lambda: Form("a*x", start={"a": "1"}), "start of a must be a number"),
        (lambda: Form("a*x", bounds={"a": (2, 1)}), "no value of a lies between"),
        (lambda: Form("a*x", bounds={"a": 0}), "must be a pair"),
        (lambda: Form("a*x", start=[1]), "start maps"),
        (lambda: None, "give a form"),
    ],
)
def test_a_form_that_cannot_be_fitted_says_why(fit, form, message):
    with pytest.raises(LingpError, match=message):
        fit(form(), x[:3], x[:3])
