"""A formula pays for what it would do beside its rows, and for bends that they do not show."""

import numpy as np
import pytest

from lingp import Program
from lingp.program.builder import Builder
from lingp.scoring.caution import Caution

X = np.random.default_rng(0).uniform([1, -2], [3, 2], (300, 2)).T.copy()


def price(text, share=0.2, X=X, cost=70.0):
    builder = Builder(("x", "s"))
    outputs = builder.include(Program.parse(text))
    return Caution(X, X.shape[1]).price(builder.nodes(), outputs, share, cost)


@pytest.mark.parametrize(
    "text",
    ["exp(exp(x))", "log(x - 0.9)", "sqrt(4.1 - s*s)", "s/(x - 0.8)", "(x - 3.3)**-3", "x + s**9"],
)
def test_a_blow_up_beside_the_rows_is_dear_unless_the_formula_is_a_law(text):
    assert price(text) > 20
    assert price(text, share=1e-6) < price(text)
    assert price(text, cost=8.0) - price(text, cost=5.0) == pytest.approx(3)


@pytest.mark.parametrize("text", ["3*x - s", "tanh(s*x)", "exp(-s**2)", "log(x)", "x/(x + 2)"])
def test_a_tame_formula_is_free(text):
    assert price(text) < 0.2


def test_an_explosion_costs_more_than_a_pole():
    assert price("exp(12*x**2)", share=0) > 2 * price("s/(x - 0.8)", share=0) + 30


def test_a_long_formula_pays_more_for_a_wave():
    assert price("sin(x)", cost=140.0) > 7 * price("sin(x)", cost=70.0)


def test_a_rating_may_be_one_lower_in_a_new_row():
    ratings = np.random.default_rng(0).integers(1, 8, (2, 300)).astype(float)
    assert price("log(x)", X=ratings) > 20 > price("log(x)", X=ratings + 0.01)


@pytest.mark.parametrize("text", ["min(x, 2)", "abs(s)", "sqrt(square(s))", "sin(x)"])
def test_a_bend_costs_more_the_more_is_unexplained(text):
    assert price(text, share=0.5) > 2 * price(text, share=0.1) > 4 * price(text, share=0.0) > 0


def test_a_wave_is_cheaper_if_the_rows_show_it_repeat():
    levels = np.array([X[0].round(1), X[1]])
    assert price("sin(15*x)") < price("sin(3*x)")
    assert price("sin(15*x)") < price("sin(15*x)", X=levels) / 2
