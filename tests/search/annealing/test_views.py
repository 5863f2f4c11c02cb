"""A view turns its kind of law into a plain sum, and the sum back into the law."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lingp import Program
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.views import LINKS, View, views_of

NAMES, ROWS = ("x", "z"), 200
X = x, z = np.random.default_rng(0).uniform(1, 3, (2, ROWS))
EVEN = np.ones(ROWS)
OUTER = {
    "identity": np.positive,
    "exp": np.exp,
    "reciprocal": np.reciprocal,
    "root": np.sqrt,
    "reciprocal root": lambda total: total**-0.5,
    "arcsine": np.arcsin,
    "arccosine": np.arccos,
}


def problem_of(y):
    return Problem(NAMES, X, y[None])


@pytest.mark.parametrize("link", LINKS)
@given(power=st.sampled_from([-1.0, 0.5, 1.0, 1.5]), slope=st.floats(0.05, 0.2))
def test_a_view_and_its_folding_undo_each_other(link, power, slope):
    view, total = View(link, ((1, power),)), 0.1 + slope * x
    y = z**power * OUTER[link](total)
    (targets,), weights = view.apply(problem_of(y), EVEN)
    assert_allclose(targets, total)

    # A row counts as much as an error in its sum would move y.
    moves = z**power * (OUTER[link](total + 1e-6) - OUTER[link](total - 1e-6))
    assert_allclose(weights / weights[0], (moves / moves[0]) ** 2, rtol=1e-6)

    folded = view.fold(Genome(Program.parse("x").nodes, np.array([0]), np.array([[0.1], [slope]])))
    program = Program.from_nodes(folded.nodes, folded.terms, NAMES)
    assert_allclose(program.evaluate({"x": x, "z": z}), y)


@pytest.mark.parametrize("link", ["exp", "root", "reciprocal root"])
def test_rows_outside_a_links_range_carry_no_weight(link):
    y = np.where(np.arange(ROWS) < 5, -1.0, x)
    targets, weights = View(link).apply(problem_of(y), EVEN)
    assert np.isfinite(targets).all()
    assert ((weights > 0) == (y > 0)).all()


@given(
    powers=st.tuples(*[st.sampled_from([-2.0, -0.5, 1.0, 1.5])] * 2), sign=st.sampled_from([-1, 1])
)
def test_a_monomial_is_found_with_its_exponents(powers, sign):
    y = sign * 7.3 * x ** powers[0] * z ** powers[1]
    views = views_of(problem_of(y), EVEN, Grammar())
    assert views[0] == View()
    assert View("identity", tuple(enumerate(powers)), sign) in views


@given(st.sets(st.sampled_from(["*", "/", "**", "exp", "sqrt", "asin", "acos"])))
def test_views_use_only_the_operators_that_are_allowed(operators):
    grammar, plain = Grammar(("+", *operators)), Genome(Program.parse("x").nodes, np.array([0]))
    for view in views_of(problem_of(x**2 / z / 9), EVEN, grammar):
        folded = view.fold(plain._replace(weights=np.ones((2, 1))))
        steps = Program.from_nodes(folded.nodes, folded.terms, NAMES).steps
        assert {step.op for step in steps[2:]} <= operators  # The first two are the read-out's.
