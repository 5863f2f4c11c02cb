"""A few terms of a front's formulas, as features for another model."""

import math

import numpy as np

from lingp.model.front import Front
from lingp.model.model import Model
from lingp.problem.rows import Problem
from lingp.program.printing import format_name
from lingp.program.program import Program

_MOST_ROWS = 10_000
_LEAST_NEW = 1e-6  # The share of a term's variance that the terms before it must leave.


def diverse_terms(front: Front[Model], problem: Problem, most: int) -> list[Program]:
    """Forward selection: each term is the one that explains most of what the others leave.

    The chosen formula's terms come first. Then those of the front's other safe members and the
    plain inputs may follow, while each shortens the description of the targets.
    """
    members = [front.chosen, *(member for member in front if math.isfinite(member.score))]
    parts = [_terms(member) for member in members]
    inputs = [Program.parse(format_name(name)) for name in problem.names]
    terms = list(dict.fromkeys([*(term for part in parts for term in part), *inputs]))
    if problem.rows > _MOST_ROWS:
        problem = problem.take(np.random.default_rng(0).choice(problem.rows, _MOST_ROWS, False))
    columns = _standardised(np.array([problem.outputs_of(term)[0] for term in terms]), problem)
    residuals = _standardised(problem.Y, problem)
    is_chosen = np.array([term in parts[0] for term in terms])

    picked: list[int] = []
    while len(picked) < most:
        left = (columns**2).sum(axis=1)
        is_new = left > _LEAST_NEW
        gains = ((columns @ residuals.T) ** 2).sum(axis=1) / np.where(is_new, left, np.inf)
        allowed = is_new & is_chosen
        if not allowed.any():
            # A coefficient costs ½ log n, and saying which term it has costs log of their number.
            price = math.log(problem.rows) / 2 + math.log(len(terms))
            unexplained = max((residuals**2).sum(), _LEAST_NEW)
            allowed = gains > unexplained * -math.expm1(-2 * price / residuals.size)
        if not allowed.any():
            return [terms[index] for index in picked or [int(gains.argmax())]]
        picked.append(int(np.where(allowed, gains, -1).argmax()))
        direction = columns[picked[-1]] / math.sqrt(left[picked[-1]])
        columns, residuals = (a - np.outer(a @ direction, direction) for a in (columns, residuals))
    return [terms[index] for index in picked]


def _terms(model: Model) -> list[Program]:
    return [term.program for term in model.terms if term.program.variables]


def _standardised(rows: np.ndarray, problem: Problem) -> np.ndarray:
    """Each row centred, weighted and of length 1; or 0 if it is constant or undefined."""
    weights = np.ones(problem.rows) if problem.weights is None else problem.weights
    with np.errstate(all="ignore"):
        rows = rows / abs(rows).max(axis=1, keepdims=True)  # Squares may overflow.
        rows = rows - rows[:, :1]  # So that a constant leaves no rounding error.
        rows = (rows - np.average(rows, 1, weights, keepdims=True)) * np.sqrt(weights)
        return np.nan_to_num(rows / np.linalg.norm(rows, axis=1, keepdims=True))
