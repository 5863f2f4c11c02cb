"""Measurements as they really are: uneven noise, error bars, a few rows, narrow features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lingp import Program, SymbolicRegressor
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.refine.finishing import Finisher
from lingp.refine.weighting import with_learned_noise

NORMAL = np.random.default_rng(0).normal(size=500)


def fit(X, y, weights=None, effort=0.02, **options):
    estimator = SymbolicRegressor(effort=effort, **options)
    return estimator.fit(np.reshape(X, (len(y), -1)), y, weights).model_


def operators(model):
    return sorted(step.op for step in model.program.steps)


@pytest.mark.parametrize("high", [10, 100])
def test_weights_are_precisions(high):
    x = np.linspace(1, high, 50)
    model = fit(x, 2.7 * x**2 * (1 + 0.02 * NORMAL[:50]), 1 / (0.054 * x**2) ** 2)
    assert operators(model) == ["*", "square"]
    assert model.predict([[1000.0]]) == pytest.approx(2.7e6, rel=0.01)


def test_proportional_noise_is_learned():
    X = 10 ** np.random.default_rng(1).uniform(-1, 1, (500, 3))
    model = fit(X, X[:, 0] * X[:, 1] / X[:, 2] * (1 + 0.03 * NORMAL))
    assert str(model) == "x0*x1/x2"
    assert str(model.noise) == "about 3% of the prediction"


def test_a_power_law_shows_through_wide_lognormal_noise():
    x = np.geomspace(1, 150, 400)
    model = fit(x, 3 * x**1.4 * np.exp(0.4 * NORMAL[:400]))
    assert operators(model) == ["*", "**"]
    assert model.program.constants[1] == pytest.approx(1.4, abs=0.05)


def test_wild_rows_have_little_pull():
    x = np.linspace(1, 5, 100)
    model = fit(x, 2.3 * x**2 + 0.3 * NORMAL[:100] + 20 * (np.arange(100) % 20 == 7))
    assert_allclose(model.predict(x[:, None]), 2.3 * x**2, atol=0.2)
    assert model.noise.tails < 5


def test_a_target_that_is_mostly_zero_keeps_its_other_rows():
    x = np.linspace(0, 1, 200)
    y = np.where(x > 0.93, 5 + NORMAL[:200], 0)
    assert fit(x, y).r2 > 0.5


def test_a_law_over_many_decades_with_signed_inputs():
    random = np.random.default_rng(0)
    X = 10 ** random.uniform(-3, 3, (300, 3)) * random.choice([-1, 1], (300, 3))
    model = fit(X, 6.7e-11 * X[:, 0] * X[:, 1] / X[:, 2] ** 2 * (1 + 0.03 * NORMAL[:300]))
    assert operators(model) == ["*", "*", "/", "square"]


def test_nine_points_of_growth_give_a_sigmoid():
    # Ratkowsky (1983), pasture yield by growing time; NIST's table Rat42.
    days = [9, 14, 21, 28, 42, 57, 63, 70, 79]
    model = fit(days, [8.93, 10.8, 18.59, 22.33, 39.35, 56.11, 61.73, 64.62, 67.08])
    assert model.predict([[1000.0]]) == pytest.approx(72.46, rel=0.01)


def test_growth_over_the_years_is_measured_from_a_round_year():
    years = np.random.default_rng(0).uniform(1950, 2020, 60)
    model = fit(years, 3.7 * np.exp(0.031 * (years - 1950)) + 0.1 * NORMAL[:60])
    assert_allclose(sorted(model.program.constants), [0.031, 3.7, 1950], rtol=0.02)
    assert len(model.constants) == 2


def test_a_narrow_line_has_a_constant_height():
    x, line = np.linspace(840, 870, 200), Program.parse("1 + 20/(1 + ((x - 855.5)/0.2)**2)")
    model = fit(x, line.evaluate({"x": x}) + 0.2 * NORMAL[:200])
    assert model.size == 10
    assert_allclose(model.predict(x[:, None]), line.evaluate({"x": x}), atol=0.3)


def test_an_exact_formula_is_spelled_with_the_fewest_digits():
    X = np.random.default_rng(0).uniform(1, 5, (100, 2))
    model = fit(X, 0.55 * X[:, 0] - 0.028 * X[:, 0] * X[:, 1])
    assert sorted(map(abs, model.program.constants)) == [0.028, 0.55]


def finish(x, y):
    """As a fit would finish a line through the origin."""
    even = Finisher(Problem(("x",), x[None], y[None], None, "auto"), Grammar())
    line = Program.parse("1.11*x")
    pilot = Formula.from_nodes(*even.scorer.nodes_of(line), ("x",))
    return with_learned_noise(even, [pilot]).finish(line).formula


def test_a_noisy_slope_is_not_snapped_to_a_fraction():
    for random in map(np.random.default_rng, range(20)):
        x = random.uniform(1, 5, 30)
        assert len(finish(x, 1.366 * x + random.normal(0, 0.3, 30)).fitted) == 1


@pytest.mark.parametrize(
    ("span", "noise"),
    [
        (100, lambda f, random: random.normal(0, 3, len(f))),
        (100, lambda f, random: random.normal(0, 0.1 * f)),
        (4, lambda f, random: random.normal(0, 0.3 * f)),
        (100, lambda f, random: random.standard_t(3, len(f))),
    ],
    ids=["even", "proportional", "proportional and wide", "heavy-tailed"],
)
def test_intervals_hold_the_true_constant(span, noise):
    x, held = np.geomspace(1, span, 100), 0
    for random in map(np.random.default_rng, range(100)):
        formula = finish(x, 7.43 * x + noise(7.43 * x, random))
        held += abs(formula.program.constants[0] - 7.43) < 1.98 * formula.constants[0].error
    assert 89 <= held <= 99
