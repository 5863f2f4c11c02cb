"""One program from the search to a finished formula: tidy, refit, round, bound and score."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lingp.kernels.operators import CONSTANT, PARAMETER, is_number
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.refine.bounds import guarded, widened
from lingp.refine.draft import Draft, Scorer
from lingp.refine.finished import Finished
from lingp.refine.rounding import rounded
from lingp.refine.simplify import simplified, with_fractions
from lingp.scoring.losses import loss_of
from lingp.scoring.newton import expand, optimism, parameters_of

SAMPLE_ROWS = 16_000
_ROUNDING_ROWS = 0.01  # Rounding may raise the error by this many rows' worth.


class Finisher:
    """Shapes formulas on a sample of the rows, and refits and judges them on all."""

    def __init__(self, problem: Problem, grammar: Grammar, selection: str) -> None:
        self.problem, sample = problem, problem
        if problem.rows > SAMPLE_ROWS:
            rows = np.random.default_rng(0).choice(problem.rows, SAMPLE_ROWS, replace=False)
            sample = problem.take(np.sort(rows))
        self.scorer = Scorer(sample, problem.effective_rows, loss_of(problem), grammar, selection)
        self._box = widened(problem.X.min(axis=1), problem.X.max(axis=1), self.scorer.is_whole)

    def finish(self, program: Program) -> Finished | None:
        """None if the program is undefined on a training row or breaks the grammar."""
        scorer = self.scorer
        draft = with_fractions(scorer, simplified(scorer, *scorer.nodes_of(program)))
        if not math.isfinite(draft.fit.error):
            return None
        inflation = self.inflation(draft)
        draft = self.polished(draft)
        safe = guarded(scorer, draft, self._box)
        if safe is not None and scorer.grammar.admits(scorer.program(safe.nodes, safe.outputs)):
            formula = self.formula(draft, inflation, safe)
        else:
            formula = self.formula(draft, math.inf)
        is_usable = math.isfinite(formula.error) and scorer.grammar.admits(formula.program)
        return formula if is_usable else None

    def inflation(self, draft: Draft) -> float:
        """The leave-one-out error over the training error."""
        scorer = self.scorer
        if len(draft.fit.pull) > max(scorer.sample.rows - 2, 1) * len(draft.outputs):
            return math.inf  # It could pass through any rows.
        rise = optimism(draft.nodes, draft.outputs, draft.fit, scorer.sample, scorer.loss)
        return 1 + rise / (draft.fit.error + scorer.floor) * scorer.sample.rows / self.problem.rows

    def polished(self, draft: Draft) -> Draft:
        """Take one Newton step on all rows, unless the sample was all of them, and round."""
        scorer, problem = self.scorer, self.problem
        if problem is not scorer.sample and len(draft.fit.pull):
            fit, nodes = (
                expand(draft.nodes, draft.outputs, problem, scorer.loss),
                draft.nodes.copy(),
            )
            nodes["value"][parameters_of(nodes)] += np.nan_to_num(fit.step())
            if self._error(nodes, draft.outputs, problem) < fit.error:
                draft = draft._replace(nodes=nodes, fit=fit)
        nodes = rounded(draft, _ROUNDING_ROWS * max(draft.fit.error / problem.rows, scorer.floor))
        before, after = (self._error(n, draft.outputs, scorer.sample) for n in (draft.nodes, nodes))
        # The curvature that guides rounding cannot foresee a kink or the edge of a domain.
        is_harmless = after <= before * (1 + 1 / scorer.sample.rows) + scorer.floor
        return draft._replace(nodes=nodes) if is_harmless else draft

    def formula(self, draft: Draft, inflation: float, bounded: Draft | None = None) -> Finished:
        """Judge a draft, or the same with bounds, on all rows."""
        scorer, problem = self.scorer, self.problem
        nodes, outputs, _, cost = bounded or draft
        program = scorer.program(nodes, outputs)
        with np.errstate(all="ignore"):
            values = problem.outputs_of(program)
            error = reported = scorer.loss.mean(problem, values)
            if problem.loss == "log" or len(values) > 1:
                reported = scorer.loss.reported(problem, values)
            parameters = draft.nodes["value"][parameters_of(draft.nodes)].tolist()
            spare_rows = max(problem.rows - len(parameters) / len(outputs), 1)
            variances = (
                draft.fit.covariance().diagonal() * scorer.loss.dispersion(error) / spare_rows
            )
            deviations = dict(zip(parameters, np.sqrt(np.abs(variances)).tolist(), strict=True))
            expected = max(error, scorer.floor) * inflation
            score = (
                math.inf if inflation == math.inf else float(np.exp(scorer.score(expected, cost)))
            )
        standard_errors = tuple(deviations.get(constant) for constant in program.constants)
        has_bounds = len(nodes) > len(draft.nodes)
        return Finished(program, reported, score, standard_errors, has_bounds, expected)

    def _error(self, nodes: np.ndarray, outputs: Sequence[int], rows: Problem) -> float:
        with np.errstate(all="ignore"):
            return self.scorer.loss.mean(rows, rows.outputs_of(self.scorer.program(nodes, outputs)))


def refit_formula(formula: Finished, problem: Problem) -> Finished:
    """Fit a formula's constants again on other rows. Simple constants and bounds stay."""
    finisher = Finisher(problem, Grammar(), "erm")
    nodes, outputs = finisher.scorer.nodes_of(formula.program)
    errors = dict(zip(formula.program.constants, formula.standard_errors, strict=True))
    for node in np.flatnonzero(is_number(nodes["op"])):
        nodes["op"][node] = CONSTANT if errors[nodes["value"][node]] is None else PARAMETER
    before = nodes["value"][parameters_of(nodes)].tolist()
    draft = finisher.polished(finisher.scorer.draft(nodes, outputs, 30, formula.shrinkage))
    after = draft.nodes["value"][parameters_of(draft.nodes)].tolist()
    moved = dict(zip(before, after, strict=True))
    new = finisher.formula(draft, 1.0)
    return replace(
        formula,
        program=new.program,
        error=new.error,
        standard_errors=new.standard_errors,
        fitted_names={name: moved.get(v, v) for name, v in formula.fitted_names.items()},
    )
