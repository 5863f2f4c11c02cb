import numpy as np
import pytest
from scipy.stats import linregress

from lingp import LingpError, Program
from lingp.fitting.forms import fit_form
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.refine.finishing import Finisher

x = np.random.default_rng(0).uniform(1, 3, 100)


def fit(form, x, y, operators=None):
    problem = Problem(("x",), x[None], y[None])
    return fit_form(form, Finisher(problem, Grammar.from_options(operators), "srm"), 0)


@pytest.mark.parametrize(
    ("form", "constants", "unit"),
    [
        ("top*x/(half + x)", {"top": 212.7, "half": 0.064}, 0.05),
        ("a*exp(-x/tau) + c", {"a": 3e-6, "tau": 1500.0, "c": 1e-6}, 1000),
        ("a*x**b", {"a": -0.37, "b": 2.6}, 1),
        ("log(x - a)", {"a": 0.9}, 1),
        ("k*x + k**2", {"k": 1.7}, 1),
        ("2*x", {}, 1),
    ],
)
def test_constants_are_found_at_any_scale(form, constants, unit):
    y = Program.parse(form).evaluate({"x": unit * x} | constants)
    formula = fit(form, unit * x, y)
    assert formula.form == form
    assert formula.fitted_names == pytest.approx(constants, rel=1e-6)
    np.testing.assert_allclose(formula.program.evaluate({"x": unit * x}), y, rtol=1e-6)


def test_a_lines_standard_errors_are_the_textbooks():
    y = 2 * x + 1 + np.random.default_rng(1).normal(0, 0.3, 100)
    formula, line = fit("a*x + b", x, y), linregress(x, y)
    assert formula.fitted_names == pytest.approx({"a": line.slope, "b": line.intercept}, abs=0.01)
    assert formula.standard_errors == pytest.approx((line.stderr, line.intercept_stderr), rel=1e-3)


def test_a_form_may_use_custom_operators():
    formula = fit("a*cube(x)", x, 1.7 * x**3, ["+", "cube(t) = t*t*t"])
    assert formula.fitted_names == pytest.approx({"a": 1.7})


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("a*log(-x)", "undefined"),
        ("a*x; b*x", "2 output"),
        ("+".join(f"a{k}" for k in range(101)), "at most 100 constants"),
    ],
    ids=["undefined", "outputs", "constants"],
)
def test_a_form_that_cannot_be_fitted_says_why(form, message):
    with pytest.raises(LingpError, match=message):
        fit(form, x, x)
