"""The ridge-shrunk linear formula, which on small noisy tables is often the best there is.

No search chose its form, so it is charged only for its effective number of constants.
"""

import math
from collections import Counter
from dataclasses import replace
from functools import partial, reduce
from itertools import compress

import numpy as np

from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.program.structure import Step
from lingp.refine.draft import Draft, Scorer
from lingp.refine.estimate import Estimate
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.scoring.newton import parameters_of
from lingp.scoring.prices import PARAMETER_PRICE

_MOST_CONSTANTS = 200
_ROWS_PER_CONSTANT = 100  # With more rows than this, shrinking gains nothing.
_STRENGTHS = (300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.01)  # In rows' worth of evidence.
_LEAST_COST = 3.5  # That of a line, so that a faint trend in noise does not beat the constant.
_DROPPED = 1.5  # Squared standard errors that leaving inputs out may cost in all.
# In rows' worth of error: the lead needed, and what a search gains on noise per unit of cost.
_MARGIN, _FLATTERY, _FLATTERY_ON_CLASSES = 7.0, 3.0, 6.0
_NOISY = 0.2  # A share of the variance. With less noise the search's terms are more often real.
_NEARLY_EXACT = 1e-3  # The search's own sparse line is the better account of such a table.


def shrunk_linear(finisher: Finisher, names: tuple[str, ...], rival: Finished) -> Finished | None:
    """`rival` is the best formula that the search found."""
    scorer = finisher.scorer
    count = len(names) * len(scorer.sample.Y)
    if len(names) < 2 or count > _MOST_CONSTANTS or scorer.rows > _ROWS_PER_CONSTANT * count:
        return None
    everything = np.ones((len(scorer.sample.Y), len(names) + 1), bool)
    draft, best, least = _linear(scorer, names, everything), None, math.inf
    for strength in _STRENGTHS:
        draft = scorer.draft(draft.nodes, draft.outputs, 6, strength)
        expected = draft.fit.error * finisher.inflation(draft)
        if not expected < least:
            break
        best, least = (draft, strength), expected
    if best is None or least <= scorer.floor + _NEARLY_EXACT * scorer.constant_error:
        return None
    draft, strength = best
    ridge = scorer.ridge(draft.nodes, draft.outputs, strength)
    cost = _LEAST_COST + 0.75 * np.sum(1 - ridge * draft.fit.covariance().diagonal())
    kept = _weighty(scorer, draft).reshape(everything.shape)
    if not kept[:, :-1].any():
        return None
    sparse = _linear(scorer, names, kept)
    sparse = scorer.draft(sparse.nodes, sparse.outputs, 20, strength)._replace(cost=cost)
    # Leaving inputs out flatters the leave-one-out error, so the whole formula's stands for it.
    formula = finisher.formula(finisher.polished(sparse), least / sparse.fit.error)
    formula = replace(
        formula,
        program=_with_minus_signs(formula.program),
        score=_score_against(scorer, formula, rival),
        shrinkage=strength,
    )
    return formula if scorer.grammar.admits(formula.program) else None


def _linear(scorer: Scorer, names: tuple[str, ...], kept: np.ndarray) -> Draft:
    """Not yet fitted. `kept` has a row per output: a flag for each input, then the intercept's."""
    builder, outputs = Builder(scorer.sample.names), []
    for centre, flags in zip(scorer.loss.best_constant(scorer.sample).flat, kept, strict=True):
        terms = [
            builder.step("*", builder.constant(0.0, fitted=True), builder.variable(name))
            for name in compress(names, flags)
        ]
        terms += [builder.constant(centre, fitted=True)] if flags[-1] else []
        outputs.append(reduce(partial(builder.step, "+"), terms or [builder.constant(0.0)]))
    return scorer.draft(builder.nodes(), outputs, 0)


def _weighty(scorer: Scorer, draft: Draft) -> np.ndarray:
    """Which constants stay, when those go that together hardly change the predictions."""
    noise = scorer.loss.dispersion(draft.fit.error) / scorer.rows
    values = draft.nodes["value"][parameters_of(draft.nodes)]
    estimate = Estimate(values, draft.fit.covariance() * noise)
    allowance = _DROPPED
    while (losses := estimate.squared_deviations()).min() < allowance:
        estimate, allowance = estimate.given(int(losses.argmin()), 0.0), allowance - losses.min()
    return np.isin(np.arange(len(values)), estimate.fixed, invert=True)


def _score_against(scorer: Scorer, formula: Finished, rival: Finished) -> float:
    """The search flattered the rival's leave-one-out error. A formula that comes near it wins."""
    if scorer.selection != "srm":
        return formula.score
    searched = max(scorer.cost(*scorer.nodes_of(rival.program)) - PARAMETER_PRICE, 0.0)
    ours, theirs = (scorer.loss.as_variance(f.expected + scorer.floor) for f in (formula, rival))
    noisiness = min(theirs / scorer.loss.as_variance(scorer.constant_error) / _NOISY, 1.0)
    flattery = _FLATTERY_ON_CLASSES if scorer.sample.loss == "log" else _FLATTERY
    margin = _MARGIN - flattery * searched * noisiness
    ratio = ours / theirs * math.exp(min(margin / scorer.rows, 9.0))
    return min(formula.score, ratio * rival.score) if 0 < ratio < 1 else formula.score


def _with_minus_signs(program: Program) -> Program:
    """Turn a + (-2)*x into a - 2*x. Constants keep their places."""
    constants, steps = list(program.constants), list(program.steps)
    uses = Counter(slot for step in steps for slot in step.operands)
    for index, (op, operands) in enumerate(steps):
        term = operands[-1]
        factor = (
            steps[term - program.first_step].operands[0] if term >= program.first_step else term
        )
        place = factor - len(program.variables)
        if op == "+" and uses[term] == uses[factor] == 1 and constants[place] < 0:
            constants[place], steps[index] = -constants[place], Step("-", operands)
    return replace(program, constants=tuple(constants), steps=tuple(steps))
