"""The same program costs more on rows where it ripples, and may have no pole among them."""

import numpy as np
import pytest

from lingp import Program
from lingp.kernels.rng import new_state
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.search import AnnealSettings
from lingp.search.annealing.workspace import Walk, Workspace, sample_of

RANDOM = np.random.default_rng(0)
UNIFORM, NOISE = RANDOM.uniform(size=60), RANDOM.normal(size=60)


def cost(text, x, noise=0.5):
    """None if the program is refused."""
    program = Program.parse(text)
    truth = program.evaluate({"x": x})
    y = truth + noise * truth.std() * NOISE
    problem = Problem(("x",), x[None], y[None])
    data = AnnealSettings().start(problem, Grammar(), "mdl", 0, ()).shared[0]
    workspace = Workspace()
    workspace.begin(data.rules, new_state(0))
    genome = Genome(program.nodes, np.array(program.outputs), np.zeros((2, 1)), 1.0)
    met = workspace.walk(sample_of(problem.X, problem.Y, np.ones(60)), genome, Walk(1e-4))
    return met[0].cost if met else None


@pytest.mark.parametrize("width", [9, 20, 100, 1e4])
def test_waves_pay_for_more_than_one_and_a_half_periods(width):
    x = width * UNIFORM
    expected = max(3 * np.log(np.ptp(x) / (3 * np.pi)), 0)
    assert cost("sin(x)", x) - cost("sin(x)", UNIFORM) == pytest.approx(expected)


def test_only_an_exact_law_may_have_a_pole_among_the_rows():
    x = 2 * UNIFORM + 2
    assert cost("x/sin(x)", x, noise=0.01) is None
    assert cost("x/sin(x)", x, noise=0) > 0
