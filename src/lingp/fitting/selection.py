"""Which of a search's programs are worth finishing, and which finished formula is chosen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from lingp import deadline
from lingp.errors import LingpError
from lingp.forms.finishing import refit
from lingp.model.verdict import CLEAR
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.refine.dependent import finisher_of
from lingp.refine.finished import Finished
from lingp.refine.weighting import with_learned_noise
from lingp.scoring.cost import STEP_PRICE
from lingp.search.protocol import Find
from lingp.tables.table import listed

_CONTENDERS, _FIRST_FINISHED = 5, 3
CLOSE = 3.0  # In nats: odds of 20 to 1. A formula this near the best stays on the front.


def rung_after(effort: float) -> float:
    """The growth in cost from one finished member to the next. A longer search affords more."""
    return 1.08 + 0.06 / (effort + 0.07)


def shortlist(front: Sequence[Find], rung: float) -> list[Program]:
    """The best by length, and a ladder of sizes that ends a little beyond them.

    They are in the order in which to finish them: the likeliest, then small and likely in turn.
    """
    ranked = sorted(range(len(front)), key=lambda index: front[index].length)
    steps, best = [find.cost / STEP_PRICE for find in front], ranked[0]
    kept, next_rung = set(ranked[:_CONTENDERS]), 0.0
    for index, size in enumerate(steps):
        if next_rung <= size <= 2 * steps[best] + 15:
            kept.add(index)
            next_rung = min(rung * size, size + 1) if size < 10 else rung * size

    def lag(index: int) -> float:
        """Nats behind for each step saved. A search's estimate flatters the large formulas."""
        return (front[index].length - front[best].length) / max(steps[best] - steps[index], 1)

    # Small ones are quick to finish, so a time limit should not cost a front all of those.
    likeliest, smallest = sorted(sorted(kept), key=lag), sorted(kept)
    turns = [*likeliest[:_FIRST_FINISHED], *chain(*zip(smallest, likeliest, strict=True))]
    return [front[index].program for index in dict.fromkeys(turns)]


def best_first[Result](
    step: Callable[[Finished], Result], formulas: Sequence[Finished]
) -> list[Result]:
    """The step's results in order, for the best formula, all forms, and others as time allows."""
    ranked = sorted(enumerate(formulas), key=lambda pair: pair[1].score)
    best = min(formulas, key=lambda formula: formula.score, default=None)
    results = {
        place: step(formula) if formula.form or formula is best else deadline.attempt(step, formula)
        for place, formula in ranked
    }
    return [result for place in sorted(results) if (result := results[place]) is not None]


def scored_on_held_rows(
    formulas: Sequence[Finished], problem: Problem, held: np.ndarray, grammar: Grammar
) -> list[Finished]:
    """Each formula refitted on all the rows, with its loss on the held ones as its score."""
    even, held_out = finisher_of(problem, grammar), problem.take(held)

    def scored(formula: Finished) -> Finished:
        with np.errstate(all="ignore"):
            error = even.scorer.loss.mean(held_out, held_out.outputs_of(formula.program))
        is_usable = math.isfinite(error) and formula.score < math.inf
        return replace(formula, score=error if is_usable else math.inf)

    formulas = [*map(scored, formulas)]
    finisher = with_learned_noise(even, [min(formulas, key=lambda f: f.score).formula])
    return best_first(lambda f: replace(refit(finisher, f), score=f.score), formulas)


def check_form(form: Finished, grammar: Grammar) -> None:
    if not grammar.dimensions.agree_in(form.program):
        raise LingpError(
            f"the units do not agree in the form {form.form!r}, whatever its constants' are. Give "
            "each unlike term and each function's argument a constant, as in 'a*x + b*exp(-k*t)'."
        )
    if math.isfinite(form.error) and (unmet := grammar.requirements.unmet_by(form.program)):
        raise LingpError(
            f"no constants were found with which the form {form.form!r} is proved to meet "
            f"{listed(unmet)}. Change the form or the requirement."
        )


def allowed(formulas: Sequence[Finished], grammar: Grammar) -> list[Finished]:
    """Those that still pass the check with their last constants. A form may have any size."""
    requirements = grammar.requirements
    kept = [
        f
        for f in formulas
        if (grammar.agrees_with_knowledge if f.form else grammar.admits)(f.program)
    ]
    if requirements and not any(math.isfinite(formula.error) for formula in kept):
        raise LingpError(
            f"no formula was found that is proved to meet {listed(requirements.texts)}. They may "
            "contradict each other; if not, allow more effort, size or operators."
        )
    return kept


def arrange(formulas: Sequence[Finished]) -> tuple[list[Finished], int]:
    """The front, small to large, and the chosen member's place. Ties go to the smaller."""
    defined = (formula for formula in formulas if math.isfinite(formula.error))
    ordered = sorted(defined, key=lambda f: (f.program.size, f.error, f.form is None))
    if not ordered:
        raise LingpError("no formula is defined on every row; are the target's values too large?")
    chosen = min(ordered, key=lambda formula: formula.score)
    own = [f for f in ordered if f.is_given and f.length < chosen.length + CLEAR]
    if own and chosen.score == chosen.length:  # It takes clear evidence to overrule the user.
        chosen = min(own, key=lambda form: form.score)
    best_find = min((f for f in ordered if not f.form), key=lambda f: f.length, default=None)
    kept = [chosen, best_find if any(formula.form for formula in ordered) else None]
    front, least, seen = [], math.inf, {*map(_skeleton, filter(None, kept))}
    for formula in ordered:
        is_kept = formula.form or any(formula is other for other in kept)
        is_close = chosen.length - CLOSE < formula.length < chosen.length + CLOSE
        is_worthy = formula.error < 0.9999 * least or is_close
        if is_kept or (is_worthy and _skeleton(formula) not in seen):
            front.append(formula)
            seen.add(_skeleton(formula))
        least = min(least, formula.error)
    return front, next(place for place, formula in enumerate(front) if formula is chosen)


def _skeleton(formula: Finished) -> object:
    """What two fits of one formula share."""
    program, constants = formula.program, formula.formula.constants
    fixed = [x for x, c in zip(program.constants, constants, strict=True) if not c.is_fitted]
    return program.variables, program.steps, tuple(fixed)
