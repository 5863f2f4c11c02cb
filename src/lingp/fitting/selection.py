"""Which of a search's programs are worth finishing, and which finished formula is chosen."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.refine.draft import Scorer
from lingp.refine.finished import Finished
from lingp.scoring.losses import Loss

_CONTENDERS = 5
_CLEAR_LEAD = 1.5  # In standard errors. One that comes from k rows alone is √k at most.
_PLAIN_LEAD = 3.0  # As a ratio of errors. An exact law may show in a few rows only.


def rung_after(effort: float) -> float:
    """The growth in cost from one finished member to the next. A longer search affords more."""
    return 1.08 + 0.06 / (effort + 0.07)


def shortlist(scorer: Scorer, front: Sequence[tuple[Program, float]], rung: float) -> list[Program]:
    """The best by score, and a ladder of sizes that ends a little beyond them."""
    costs = [scorer.cost(*scorer.nodes_of(program)) for program, _ in front]
    scores = [scorer.score(error, cost) for (_, error), cost in zip(front, costs, strict=True)]
    ranked = np.argsort(scores, kind="stable").tolist()
    kept, next_cost = set(ranked[:_CONTENDERS]), 0.0
    for index, cost in enumerate(costs):
        if cost >= next_cost and (cost <= 2 * costs[ranked[0]] + 15 or index == 0):
            kept.add(index)
            next_cost = min(rung * cost, cost + 1) if cost < 10 else rung * cost
    return [front[index][0] for index in sorted(kept)]


def with_close_calls_tied(scorer: Scorer, formulas: Sequence[Finished]) -> list[Finished]:
    """A smaller formula shares the best score unless it is clearly behind, row by row."""
    best = min(formulas, key=lambda formula: formula.score)
    sample, weights = scorer.sample, scorer.sample.weights
    # Between classes, any real lead comes from the few rows near the border.
    is_open = scorer.selection == "srm" and sample.loss != "log" and not best.shrinkage
    if not (is_open and 0 < best.expected < math.inf):
        return list(formulas)

    def losses(formula: Finished) -> np.ndarray:
        of_rows = scorer.loss.of_rows(sample.Y, sample.outputs_of(formula.program))
        return of_rows * formula.expected / (np.average(of_rows, weights=weights) + scorer.floor)

    best_losses = losses(best)

    def is_close(formula: Finished) -> bool:
        is_smaller = formula.program.variables and formula.program.size < best.program.size
        if not (is_smaller and formula.expected < _PLAIN_LEAD * best.expected):
            return False
        variance = np.cov(losses(formula) - best_losses, aweights=weights, ddof=0)
        return formula.expected - best.expected < _CLEAR_LEAD * math.sqrt(variance / scorer.rows)

    return [
        replace(f, score=best.score) if f.score < math.inf and is_close(f) else f for f in formulas
    ]


def scored_on(formula: Finished, held_out: Problem, loss: Loss) -> Finished:
    with np.errstate(all="ignore"):
        error = loss.mean(held_out, held_out.outputs_of(formula.program))
    is_eligible = math.isfinite(error) and math.isfinite(formula.score)
    return replace(formula, score=error if is_eligible else math.inf)


def arrange(formulas: Sequence[Finished]) -> tuple[list[Finished], int]:
    """The front, small to large, and the chosen member's place. Ties go to the smaller."""
    ordered = sorted(formulas, key=lambda f: (f.program.size, f.error, f.form is None))
    chosen = min(ordered, key=lambda formula: formula.score)
    front, least = [], math.inf
    for formula in ordered:
        if formula is chosen or formula.form is not None or formula.error < 0.9999 * least:
            front.append(formula)
        least = min(least, formula.error)
    return front, next(place for place, formula in enumerate(front) if formula is chosen)
