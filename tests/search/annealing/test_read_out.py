"""The chain's least squares, against NumPy's and SciPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

from lingp import Program
from lingp.kernels.jit import kernel
from lingp.kernels.memory import row_at
from lingp.kernels.operators import CONSTANT, PARAMETER
from lingp.kernels.rng import new_state
from lingp.problem.grammar import Grammar
from lingp.program.builder import Builder
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.kernels.read_out import basis_row, error_with, project, weigh
from lingp.search.annealing.rules import rules_for
from lingp.search.annealing.workspace import Workspace, sample_of

ROWS = 45  # Not a whole number of vectors, so the sample is padded.
RANDOM = np.random.default_rng(0)
X = x, z = RANDOM.uniform(1, 3, (2, ROWS))
WEIGHTS, NOISE = RANDOM.uniform(0.2, 3, ROWS), RANDOM.normal(size=(2, ROWS))
WEIGHTS[0] = 3  # A sample moves its heaviest row to the front.
Y = np.array([3 * x * z + 5 * np.sin(x) + z, 100 - 9 * z + x * z]) + 0.1 * NOISE
TERMS, COLUMNS = "x*z; sin(x); z", [x * z, np.sin(x), z]
outputs = pytest.mark.parametrize("Y", [Y[:1], Y], ids=["one output", "two outputs"])


@pytest.fixture(scope="module")
def workspace():
    workspace = Workspace()
    workspace.begin(rules_for(Grammar(), 2), new_state(0))
    return workspace


def settle(workspace, terms, Y, penalty=0.0):
    """The constants in the terms are free."""
    builder = Builder(["x", "z"])
    roots, nodes = builder.include(Program.parse(terms)), builder.nodes()
    nodes["op"][nodes["op"] == CONSTANT] = PARAMETER
    return workspace.settle(sample_of(X, Y, WEIGHTS), Genome(nodes, np.array(roots)), penalty)


def regress(columns, Y, weights=WEIGHTS):
    """The read-out, and the residuals."""
    design, roots = np.column_stack([np.ones(ROWS), *columns]), np.sqrt(weights)[:, None]
    read_out = np.linalg.lstsq(design * roots, Y.T * roots)[0]
    return read_out, Y - (design @ read_out).T


def share(residuals, Y):
    return np.sum(WEIGHTS * residuals**2) / np.sum(WEIGHTS * regress([], Y)[1] ** 2)


@outputs
def test_the_read_out_is_weighted_least_squares(workspace, Y):
    assert_allclose(settle(workspace, TERMS, Y).weights, regress(COLUMNS, Y)[0], rtol=1e-9)


@outputs
def test_the_error_is_that_of_leaving_each_row_out(workspace, Y):
    missed = [regress(COLUMNS, Y, WEIGHTS * (np.arange(ROWS) != i))[1][:, i] for i in range(ROWS)]
    assert settle(workspace, TERMS, Y).error == pytest.approx(
        share(np.transpose(missed), Y), rel=1e-8
    )


def test_terms_that_others_span_are_dropped(workspace):
    settled = settle(workspace, "x*z; x/x; sin(x); x*z - sin(x); z; z", Y)
    assert_allclose(settled.weights, regress(COLUMNS, Y)[0], rtol=1e-9)


def test_a_term_that_does_not_pay_its_cost_is_dropped(workspace):
    settled = settle(workspace, "x*z; cos(z*z*z*z); sin(x); z", Y, penalty=0.05)
    assert_allclose(settled.weights, regress(COLUMNS, Y)[0], rtol=1e-9)


@pytest.mark.parametrize("term", ["log(x - z)", "exp(exp(exp(x)))", "x/(z - z)"])
def test_an_undefined_term_is_refused(workspace, term):
    assert settle(workspace, f"x; {term}", Y) is None


@kernel
def errors_with(chain, fit, values, errors):
    row = row_at(chain.scratch)
    squares = weigh(row, values, values[0], basis_row(fit, 0), fit.tape.rows)
    outside = project(chain, fit, row, squares, fit.term_count + 1)
    for k in range(len(errors)):
        errors[k] = error_with(chain, fit, k, outside, 1e-9 * squares)


def predicted_errors(workspace, new, Y):
    """With the new term in place of each of the three, and then beside them."""
    settle(workspace, TERMS, Y)
    errors, fit = np.empty(4), workspace._fits[0]
    errors_with(workspace._chain, fit, np.resize(new, fit["tape"]["rows"]), errors)
    return errors


@outputs
@pytest.mark.parametrize("new", [x / z, np.cos(x), 1e6 + x, 1e-20 * NOISE[1]])
def test_swapping_and_adding_a_term_are_scored_as_a_refit_would(workspace, new, Y):
    scaled = (new - new[0]) / np.ptp(new)
    refits = [regress([*COLUMNS[:k], scaled, *COLUMNS[k + 1 :]], Y) for k in range(4)]
    wanted = [share(residuals, Y) for _, residuals in refits]
    assert_allclose(predicted_errors(workspace, new, Y), wanted, rtol=1e-7)


def test_a_dependent_term_can_only_replace_one_that_it_depends_on(workspace):
    same = share(regress(COLUMNS, Y)[1], Y)
    assert_allclose(predicted_errors(workspace, x * z - 2 * z, Y), [same, np.inf, same, np.inf])


def waves(p):
    return [np.sin(p[0] * x), np.exp(p[1] * z)]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("noise", [0.0, 0.05])
def test_marquardt_reaches_the_optimum_that_scipy_finds(workspace, noise, count):
    Y = (np.array([[2, 3], [-1, 5]]) @ waves([2.3, -0.8]) + noise * NOISE)[:count]
    best = least_squares(
        lambda p: (regress(waves(p), Y)[1] * np.sqrt(WEIGHTS)).ravel(), [2.3, -0.8], gtol=1e-14
    )
    settled = settle(workspace, "sin(2.1*x); exp(-0.5*z)", Y)
    found = settled.nodes["value"][settled.nodes["op"] == PARAMETER]
    assert_allclose(found, best.x, rtol=1e-4 if noise else 1e-9)
    assert_allclose(settled.weights, regress(waves(found), Y)[0], atol=1e-9)


def test_a_constant_that_the_read_out_makes_redundant_stays_put(workspace):
    settled = settle(workspace, "7*exp(-0.5*z)", np.exp(-0.8 * z)[None])
    assert_allclose(settled.nodes["value"][settled.nodes["op"] == PARAMETER], [7, -0.8])
