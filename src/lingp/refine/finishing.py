"""One program from the search to a finished formula: tidy, refit, round and score."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lingp import deadline
from lingp.capacity import nonscalar_count, penalty_factor
from lingp.model.noise import Noise
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.conforming import conformed
from lingp.refine.draft import Draft, Scorer
from lingp.refine.finished import Finished
from lingp.refine.rounding import rounded
from lingp.refine.simplify import simplified, with_fractions
from lingp.scoring.losses import loss_named, loss_of
from lingp.scoring.newton import expand, parameters_of

SAMPLE_ROWS = 16_000
_TIDYING_SHARE = 0.5  # Of the time left. The steps after it cannot be cut short.
_POLISHING_SHARE, _POLISHING_SECONDS = 0.7, 0.25  # The seconds suit one target on a million rows.
_ROUNDING_ROWS = 0.01  # Rounding may raise the error by this many rows' worth.


class Finisher:
    """Shapes formulas on a sample of the rows, and refits and scores them on all.

    `working` holds the factors on the given weights that a learned `noise` calls for.
    """

    scorer_kind = Scorer

    def __init__(
        self,
        given: Problem,
        grammar: Grammar,
        selection: str = "mdl",
        working: np.ndarray | None = None,
        noise: Noise | None = None,
    ) -> None:
        self.given, self.selection, self.noise = given, selection, noise
        self.problem = problem = given if working is None else given.reweighted(working)
        sample = sample_of(problem)
        self._given_sample = sample if working is None else sample_of(given)
        self.scorer = self.scorer_kind(sample, problem.rows, loss_of(problem), grammar)

    def finish(self, program: Program) -> Finished | None:
        """None if the program is undefined on a training row or breaks the grammar."""
        scorer = self.scorer
        program = scorer.grammar.requirements.with_uses(program)
        with deadline.share(_TIDYING_SHARE):
            draft = simplified(scorer, *scorer.nodes_of(program))
        with deadline.share(_TIDYING_SHARE):
            draft = deadline.attempt(with_fractions, scorer, draft) or draft
        if not math.isfinite(draft.fit.error):
            return None
        formula = self.finished(draft)
        is_usable = math.isfinite(formula.error) and scorer.grammar.admits(formula.program)
        return formula if is_usable else None

    def refit(self, old: Finished) -> Finished:
        """The same formula with its constants fitted to these rows. Simple numbers stay."""
        names = self.given.names
        nodes, outputs = self.scorer.grammar.dimensions.completed(*old.formula.nodes(names), names)
        draft = self.scorer.draft(nodes, outputs, 30, old.shrinkage)
        return replace(self.finished(draft), shrinkage=old.shrinkage)

    def finished(self, draft: Draft) -> Finished:
        """A fitted draft, polished on all rows if there is time, and scored."""
        if self.problem is self.scorer.sample:
            return self._finished(draft)
        with deadline.share(_POLISHING_SHARE), deadline.at_least(_POLISHING_SECONDS):
            found = deadline.attempt(self._finished, draft)
        return found or self._finished_on_sample(draft)

    def _finished_on_sample(self, draft: Draft) -> Finished:
        """With the sample's constants and their standard errors, but the error on all rows."""
        deadline.check()
        scorer, rows = self.scorer, self._given_sample
        working = None if rows is scorer.sample else scorer.sample.precisions / rows.precisions
        small = type(self)(rows, scorer.grammar, self.selection, working, self.noise)
        found, length = small._finished(draft), scorer.length(draft)
        with np.errstate(all="ignore"):
            error = scorer.loss.reported(self.given, self.given.outputs_of(found.program))
        if not math.isfinite(error + found.error):
            return Finished(found.formula, math.inf, math.inf, math.inf)
        score = self._score(draft, found.formula, length)
        return replace(found, error=error, length=length, score=score)

    def _finished(self, draft: Draft) -> Finished:
        scorer, nodes = self.scorer, self._polished(draft)
        is_open = scorer.grammar.requirements and math.isfinite(draft.fit.error)
        if is_open and not scorer.grammar.admits(scorer.program(nodes, draft.outputs)):
            proved = conformed(scorer, draft, self._rounding_allowance(draft))
            nodes = nodes if proved is None else proved
        formula = Formula.from_nodes(nodes, draft.outputs, self.given.names)
        return self.scored(draft, formula, draft.fit.covariance())

    def scored(self, draft: Draft, formula: Formula, inverse: np.ndarray) -> Finished:
        """`formula` has the draft's final constants, and `inverse` is that of its curvature."""
        scorer = self.scorer
        with np.errstate(all="ignore"):
            values = self.given.outputs_of(formula.program)
            whole = draft._replace(
                fit=draft.fit._replace(error=scorer.loss.mean(self.problem, values))
            )
            if not math.isfinite(whole.fit.error + draft.fit.error):
                return Finished(formula, math.inf, math.inf, math.inf)
            noises = self.noises_of(formula)
            covariance = self._covariance(whole, inverse, formula.program, noises)
            formula = formula.with_covariance(covariance) if scorer.loss.is_likelihood else formula
            length, error = scorer.length(whole), scorer.loss.reported(self.given, values)
        found = Finished(formula, error, length, self._score(whole, formula, length), noises)
        return with_known_noise(found, self.given)

    def noises_of(self, formula: Formula) -> tuple[Noise, ...]:
        """How each target scatters about a formula that was fitted to it."""
        sample, loss = self._given_sample, self.scorer.loss
        predictions = sample.outputs_of(formula.program)
        # Fitting takes up some of the noise.
        spare_share = max(1 - len(formula.fitted) / len(sample.Y) / self.given.rows, 1e-3)
        residuals = (sample.Y - predictions) * np.sqrt(sample.precisions / spare_share)
        if loss.mean(self.scorer.sample, predictions) <= self.scorer.floor:
            return tuple(Noise(float(rounding.std())) for rounding in residuals)
        scatter = (self.scatter(row, sample) for row in residuals)
        return tuple(filter(None, map(loss.noise, scatter, predictions, strict=True)))

    def scatter(self, residuals: np.ndarray, rows: Problem) -> np.ndarray:
        """What the noise's law is learned from. Rows that share their noise differ here."""
        return residuals

    def _polished(self, draft: Draft) -> np.ndarray:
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
        nodes = rounded(draft, self._rounding_allowance(draft))
        before, after = (self._error(n, draft.outputs, scorer.sample) for n in (draft.nodes, nodes))
        # The curvature that guides rounding cannot foresee a kink or the edge of a domain.
        is_harmless = after <= before * (1 + 1 / scorer.sample.rows) + scorer.floor
        return nodes if is_harmless else draft.nodes

    def _rounding_allowance(self, draft: Draft) -> float:
        return _ROUNDING_ROWS * max(draft.fit.error / self.problem.rows, self.scorer.floor)

    def _covariance(
        self, draft: Draft, bread: np.ndarray, program: Program, noises: Sequence[Noise]
    ) -> np.ndarray:
        """Where the fit's weights are not the noise's own, this is Huber's sandwich."""
        scorer, given = self.scorer, self.given
        if given.dispersion:
            return bread * given.dispersion / scorer.loss.weights(given).sum()
        if self.noise and (tails := self.noise.tails) < math.inf:
            return bread * scorer.variance(draft.fit) * (tails + 3) / (tails + 1)
        if not (scorer.loss.learns_noise and noises[0].power):
            return bread * scorer.variance(draft.fit)
        sample, given = scorer.sample, self._given_sample
        variances = noises[0].spread(sample.outputs_of(program)[0]) ** 2 / given.precisions
        shares = sample.precisions / sample.precisions.sum()
        pulls = shares**2 * variances
        meat = expand(draft.nodes, draft.outputs, replace(sample, weights=pulls), scorer.loss)
        return bread @ meat.curvature @ bread * pulls.sum() * sample.rows / scorer.rows

    def _score(self, draft: Draft, formula: Formula, length: float) -> float:
        if self.selection in ("mdl", "holdout"):
            return length
        capacity = len(formula.fitted) / len(draft.outputs) + nonscalar_count(formula.program)
        variance = self.scorer.loss.as_variance(max(draft.fit.error, self.scorer.floor))
        return variance * penalty_factor(self.selection, capacity, self.scorer.rows)

    def _error(self, nodes: np.ndarray, outputs: Sequence[int], rows: Problem) -> float:
        with np.errstate(all="ignore"):
            return self.scorer.loss.mean(rows, rows.outputs_of(self.scorer.program(nodes, outputs)))


def with_known_noise(found: Finished, rows: Problem) -> Finished:
    """Where the noise's size is known it replaces the measured one, and χ² compares the two."""
    if not rows.dispersion:
        return found
    typical = 1.0 if rows.weights is None else math.exp(np.log(rows.weights).mean())
    known = replace(found.noises[0], scale=math.sqrt(rows.dispersion / typical))
    return replace(found, noises=(known,), chi_squared=(found.noises[0].scale / known.scale) ** 2)


def sample_of(problem: Problem) -> Problem:
    is_adaptive = loss_named(problem.loss).is_adaptive
    if problem.draws and is_adaptive and len(problem.Y) == 1 and problem.per is None:
        # Shared noise makes a row several times as costly to score, and shows only in neighbours.
        is_few = problem.rows <= SAMPLE_ROWS // 4
        return problem if is_few else problem.take(problem.draws.runs(SAMPLE_ROWS // 4))
    if problem.rows <= SAMPLE_ROWS:
        return problem
    rows = np.random.default_rng(0).choice(problem.rows, SAMPLE_ROWS, replace=False)
    return problem.take(np.sort(rows))
