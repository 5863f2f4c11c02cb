"""What the one score prefers, among formulas that are handed to it."""

import numpy as np
import pytest

from lingp import Program
from lingp.capacity import vapnik_factor
from lingp.fitting.selection import arrange
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.refine.finishing import Finisher

x = np.linspace(0.01, 1, 100)
NOISE = np.random.default_rng(0).normal(size=100)


def finished(texts, y, selection="mdl"):
    finisher = Finisher(Problem(("x",), x[None], y[None]), Grammar(), selection)
    drafts = (finisher.scorer.draft(*finisher.scorer.nodes_of(Program.parse(t)), 20) for t in texts)
    return list(map(finisher.finished, drafts))


def choice(*arguments):
    formulas = finished(*arguments)
    front, place = arrange(formulas)
    return formulas.index(front[place])


def test_a_term_that_rests_on_one_row_gains_nothing():
    texts, y = ["1.01*x", "1.01*x + 0.81*x**64"], x + 0.1 * NOISE + 0.7 * (x == 1)
    assert choice(texts, y) == 0
    assert choice(texts, y, "erm") == 1


@pytest.mark.parametrize(("size", "chosen"), [(0.0, 0), (0.02, 0), (0.3, 1)])
def test_a_term_is_kept_only_if_the_rows_show_it(size, chosen):
    y = 3.7 * x + size * np.sin(25 * x) + 0.1 * NOISE
    assert choice(["3.71*x", "3.71*x + 0.11*sin(25.01*x)"], y) == chosen


def test_srm_is_vapniks_factor_at_the_count_of_constants_and_non_scalar_steps():
    (formula,) = finished(["3.71*exp(1.01*x)"], np.exp(x) + 0.1 * NOISE, "srm")
    assert formula.score == pytest.approx(formula.error * vapnik_factor(3, 100))


def test_a_close_rival_stays_on_the_front_once():
    texts = ["1.01*x**1.01", "1.01*x/(x + 31.1)", "1.02*x**1.02"]
    front, _ = arrange(finished(texts, x**0.9 + 0.1 * NOISE))
    assert [formula.program.size for formula in front] == [5, 7]
