"""A longer formula is chosen only for a lead that more than a row or two bear out."""

import numpy as np
import pytest

from lingp import Program
from lingp.fitting.selection import arrange, with_close_calls_tied
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher

x = np.linspace(0, 1, 100)
NOISE = np.random.default_rng(0).normal(size=100)
SPIKE, BEND = "x + 10*x**400", "x + 3*sin(7*x)"


@pytest.mark.parametrize(
    ("longer", "noise", "selection", "chosen"),
    [
        (SPIKE, 1, "srm", "x"),
        (SPIKE, 1, "erm", SPIKE),
        (SPIKE, 0.01, "srm", SPIKE),
        (BEND, 3, "srm", BEND),
    ],
)
def test_a_lead_from_one_row_counts_only_if_the_fit_is_far_better(longer, noise, selection, chosen):
    y = Program.parse(longer).evaluate({"x": x}) + noise * NOISE
    scorer = Finisher(Problem(("x",), x[None], y[None]), Grammar(), selection).scorer
    formulas = []
    for program in map(Program.parse, ["x", longer]):
        error = np.mean((program.evaluate({"x": x}) - y) ** 2)
        formulas.append(Finished(program, error, error, (), expected=error))
    assert formulas[1].score < 0.8 * formulas[0].score
    front, place = arrange(with_close_calls_tied(scorer, formulas))
    assert front[place].program == Program.parse(chosen)
