import numpy as np
import pytest
from lingp.refine.bounds import guarded, widened

from lingp import Program
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.refine.finishing import Finisher

NAMES = ("x", "s")
X = np.random.default_rng(0).uniform([1, -2], [3, 2], (100, 2)).T.copy()
BOX = [(0.1, 6.0), (-6.0, 6.0)]
GRID = dict(zip(NAMES, np.meshgrid(*(np.linspace(*ends, 201) for ends in BOX)), strict=True))


def guard(text, noise=2.0):
    """The guarded program, if any, and its problem. So much noise shows no law."""
    program = Program.parse(text)
    clean = Problem(NAMES, X, X).outputs_of(program)
    Y = clean + noise * clean.std() * np.random.default_rng(1).normal(size=clean.shape)
    scorer = Finisher(Problem(NAMES, X, Y), Grammar(), "srm").scorer
    safe = guarded(scorer, scorer.draft(*scorer.nodes_of(program), 0), BOX)
    return safe and scorer.program(safe.nodes, safe.outputs), scorer.sample


@pytest.mark.parametrize(
    "text",
    [
        "exp(exp(x))",
        "exp(exp(exp(s - 1)))",
        "log(x - 0.9)",
        "sqrt(4.1 - s*s)",
        "s/(x - 0.8)",
        "s/(x - 3.3)",
        "(x - 0.9)**-1.5",
        "(x - 3.3)**-3",
        "(s + 2.1)**x",
        "asin(s/2.1) + acos(x/3.01)",
        "tan(s/1.5)",
        "tan(x + 1)",
        "u = 1/(s + 2.2); u*x; log(u)",
    ],
)
def test_bounds_change_no_training_value_and_tame_the_whole_box(text):
    program, problem = guard(text)
    np.testing.assert_array_equal(
        problem.outputs_of(program), problem.outputs_of(Program.parse(text))
    )
    values = program.evaluate(GRID).reshape(-1, len(problem.Y))
    assert np.all(np.abs(values - problem.Y.mean(axis=1)) < 5 * np.ptp(problem.Y, axis=1))


@pytest.mark.parametrize("text", ["sin(3*x)", "tanh(s*x)", "exp(-s**2)"])
def test_a_formula_that_is_tame_already_gets_no_bound(text):
    assert str(guard(text)[0]) == text


@pytest.mark.parametrize(
    ("text", "wanted"),
    [("x/s", True), ("(x - 2)**-1", True), ("s/x", False), ("s**3", False), ("1/(x - 4)", False)],
)
def test_a_divisor_that_changes_sign_among_the_rows_is_refused(text, wanted):
    assert (guard(text)[0] is None) is wanted


@pytest.mark.parametrize("text", ["x/s", "exp(exp(x))"])
def test_an_exact_law_is_left_as_it_is(text):
    assert str(guard(text, noise=0.0)[0]) == text


def test_the_box_is_wider_than_the_data_and_keeps_each_inputs_sign():
    low, high = np.array([2.0, -9, -1, 1]), np.array([9.0, -2, 1, 9])
    below, above = np.transpose(widened(low, high, np.zeros(4, bool)))
    assert np.all((below < low) & (high < above))
    assert below[0] > 0 > above[1]
    assert below[3] == 0  # Near enough for a new row to reach it.


def test_a_noisy_formula_of_ratings_is_defined_one_rating_lower():
    rng = np.random.default_rng(0)
    ratings = rng.integers(2, 8, (2, 2000)).astype(float)
    y = np.sqrt(ratings[0] - 2) / (ratings[1] - 1) + rng.normal(0, 0.15, 2000)
    finisher = Finisher(Problem(NAMES, ratings, y[None]), Grammar(), "srm")
    program = finisher.finish(Program.parse("sqrt(x - 2)/(s - 1)")).program
    assert np.isfinite(program.evaluate({"x": 1.0, "s": 1.0}))


def test_a_law_with_four_constants_and_little_noise_gets_no_bounds():
    law = Program.parse("1.37*exp(0.83*x) + 0.41*s**2 + 2.9")
    Y = Problem(NAMES, X, X).outputs_of(law) * np.random.default_rng(1).normal(1, 0.02, (8, 1, 100))
    problem = Problem(NAMES, np.tile(X, 8), np.hstack(Y))
    assert not Finisher(problem, Grammar(), "srm").finish(law).bounded
