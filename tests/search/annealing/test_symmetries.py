"""Substitutions from a formula's slopes, exact ratios, and the detour that uses both."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lingp import Program, SymbolicRegressor
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.rational import exact_ratio
from lingp.search.annealing.search import AnnealSettings
from lingp.search.annealing.symmetries import Substitution, substitution_in
from lingp.workers import Workers

NAMES = ("a", "b", "c", "d")
X = a, b, c, d = np.random.default_rng(0).uniform(1, 3, (4, 300))


def problem_of(text):
    y = Program.parse(text).evaluate(dict(zip(NAMES, X, strict=True)))
    return Problem(NAMES, X, y[None])


def found_in(text, error=1e-8):
    return substitution_in(Program.parse(text), problem_of(text), error)


@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        ("a**2*tanh(b*c/d)", 1),
        ("sqrt(a)*exp(-b/c) + sqrt(a)*sin(d)", 2),
        ("exp(a - b + c)*sin(d)", 2),
        ("sqrt((a - b)**2 + (c - d)**2)", 2),
    ],
)
def test_a_law_is_a_function_of_fewer_inputs(text, inputs):
    reduced = found_in(text).reduced(problem_of(text), np.ones(300))
    assert len(reduced.X) == inputs
    scaled = reduced.X / reduced.X.std(axis=1, keepdims=True)
    distances = np.linalg.norm(scaled[:, None] - scaled[:, :, None], axis=0) + 9 * np.eye(300)
    neighbours = reduced.Y[0, distances.argmin(axis=1)]
    assert np.median(abs(neighbours - reduced.Y[0])) < 0.15 * reduced.Y.std()


def test_a_symmetry_shows_through_an_approximation_but_is_not_made_up():
    text = "a**2*tanh(b*c/d) + 0.0001*sin(5*a*d)"
    assert len(found_in(text, error=1e-7).groups) == 1
    assert found_in("sin(a)*exp(b) + tanh(c)*log(a + d*d)") is None


def test_a_formula_of_the_groups_is_undone_to_the_same_values():
    sums = (((0, 1.0), (1, -1.0)), ((2, 1.0),), ((3, 1.0),))
    substitution = Substitution(sums, (((0, 1.0),), ((1, 2.0), (2, -1.0))), ((2, -0.5),))
    inner = Program.parse("sin(u)*v + 2")
    genome = substitution.undone(Genome(inner.nodes, np.array(inner.outputs)))
    terms = problem_of("a").outputs_of(Program.from_nodes(genome.nodes, genome.terms, NAMES))
    assert_allclose(terms, [(np.sin(a - b) * c**2 / d + 2) / d**0.5, d**-0.5])


@pytest.mark.parametrize("sums", [(((4, 1.0),),), ((),), (((0, float("nan")),),)])
def test_a_substitution_from_a_file_is_checked(sums):
    with pytest.raises(ValueError, match="out of range"):
        Substitution(sums, (((0, 1.0),),), ()).check(4)


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_a_random_ratio_of_polynomials_is_found(seed):
    p, q, r, s = np.random.default_rng(seed).uniform(0.5, 2, 4)
    y = (p * a**2 * b - q * b) / (1 + r * a * b + s * b**2)
    above, below = (
        sum(w * X[list(m)].prod(axis=0) for m, w in side.items()) for side in exact_ratio(X[:2], y)
    )
    assert_allclose(above / below, y, atol=1e-5)


@pytest.mark.parametrize("y", [np.exp(a), np.log(a + b), a / b + 1e-6 * np.sin(999 * c)])
def test_what_is_only_near_a_ratio_is_none(y):
    assert exact_ratio(X[:2], y) == ()


@settings(max_examples=40)
@given(st.integers(-120, 120), st.integers(-120, 120))
def test_any_scale_gives_a_true_ratio_or_none(input_scale, target_scale):
    X, y = np.array([a * 10.0**input_scale, b]), a / (a + b) * 10.0**target_scale
    if ratio := exact_ratio(X, y):
        above, below = (sum(w * X[list(m)].prod(axis=0) for m, w in p.items()) for p in ratio)
        assert_allclose(above / below, y, rtol=1e-5)


LAW = "a*sqrt(1 + b**2/c**2)/(3 + cos(d)*b/c)"


def test_a_long_law_is_found_through_its_groups():
    problem = problem_of(LAW)
    estimator = SymbolicRegressor(effort=0.2).fit(X.T, problem.Y[0])
    assert estimator.model_.error < 1e-20
    assert estimator.model_.size < 30


def test_a_detour_goes_on_from_a_snapshot_as_if_unbroken():
    first, second = (
        AnnealSettings(chain_work=0.3).start(
            problem_of("a*log(1 + erf(b/c)*gamma(d))"), Grammar(), "mdl", 0, []
        )
        for _ in range(2)
    )
    with Workers(first.shared, 1) as workers:
        while not first.snapshot()[-1]["lane"]:
            assert first.effort < 0.2
            first.run_round(workers)
        second.restore(json.loads(json.dumps(first.snapshot())))
        for search in (first, second, first, second):
            search.run_round(workers)
    assert first.front() == second.front()
    assert first.effort == second.effort
