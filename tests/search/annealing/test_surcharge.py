"""The same program costs more on rows where it ripples or spikes."""

import numpy as np
import pytest

from lingp import Program
from lingp.kernels.rng import new_state
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.search import AnnealSettings
from lingp.search.annealing.workspace import Workspace, sample_of

RANDOM = np.random.default_rng(0)
UNIFORM, NOISE = RANDOM.uniform(size=60), RANDOM.normal(size=60)


def cost(text, x, noise=0.5):
    """None if the program is refused."""
    program = Program.parse(text)
    truth = program.evaluate({"x": x})
    y = truth + noise * truth.std() * NOISE
    problem = Problem(("x",), x[None], y[None])
    data = AnnealSettings().start(problem, Grammar(), "srm", 0, ()).shared
    workspace = Workspace()
    workspace.begin(data.rules, new_state(0))
    genome = Genome(program.nodes, np.array(program.outputs), np.zeros((2, 1)), 1.0)
    settled = workspace.settle(sample_of(problem.X, problem.Y, np.ones(60)), genome, 0.001)
    return settled and settled.cost


@pytest.mark.parametrize("width", [9, 20, 100, 1e4])
def test_waves_pay_for_more_than_one_and_a_half_periods(width):
    x = width * UNIFORM
    expected = np.clip(3.5 * np.log(np.ptp(x) / (3 * np.pi)), 0, 12)
    assert cost("sin(x)", x) - cost("sin(x)", UNIFORM) == pytest.approx(expected)


@pytest.mark.parametrize("gap", [1, 0.1, 0.01])
def test_a_divisor_pays_by_the_share_of_rows_that_carry_it_unless_the_fit_is_quiet(gap):
    x = np.sort(UNIFORM).repeat(2)[:60] + gap
    carrying = np.sum(1 / x) ** 2 / np.sum(1 / x**2) / len(x)
    assert cost("1/x", x) - cost("1/x", x, noise=0.01) == pytest.approx(-5 * np.log(carrying))


@pytest.mark.parametrize("offset", [-20, 5, 15, 100])
def test_an_exponential_pays_for_a_peak_far_from_1_unless_the_fit_is_quiet(offset):
    x = UNIFORM + offset
    expected = np.clip(abs(x.max()) - 12, 0, 20)
    assert cost("exp(x)", x) - cost("exp(x)", x, noise=0.01) == pytest.approx(expected)


def test_only_an_exact_law_may_have_a_pole_among_the_rows():
    x = 2 * UNIFORM + 2
    assert cost("x/sin(x)", x, noise=0.01) is None
    assert cost("x/sin(x)", x, noise=0) > 0
