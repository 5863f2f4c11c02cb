"""Scoring and finishing where rows come in groups or in order, and so share their noise.

Each formula gets the correlation that suits its own residuals. One that explains twelve patients'
offsets then gains twelve rows' worth of evidence, however often each patient was measured.
"""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.refine.draft import Draft, Scorer
from lingp.refine.finished import Finished
from lingp.refine.finishing import ROUNDING_ROWS, Finisher
from lingp.refine.rounding import rounded
from lingp.scoring.correlation import Correlation, Links
from lingp.scoring.forecasts import forecast_error, forecast_weight
from lingp.scoring.losses import loss_of
from lingp.scoring.newton import fit_parameters, parameters_of, whitened

_FORM_STEPS = 25


def finisher_of(given: Problem, grammar: Grammar, selection: str = "mdl") -> Finisher:
    """A loss that the user names says what the noise is, so only a learned one is shared."""
    is_dependent = given.draws is not None and given.per is None and loss_of(given).learns_noise
    return (DependentFinisher if is_dependent else Finisher)(given, grammar, selection)


class DependentScorer(Scorer):
    """A draft's error stays that of the plain residuals. The rest is in its inflation."""

    @cached_property
    def links(self) -> Links:
        assert self.sample.draws is not None
        return Links(self.sample.draws)

    def draft(
        self, nodes: np.ndarray, outputs: Sequence[int], steps: int, shrinkage: float = 0.0
    ) -> Draft:
        draft, law = super().draft(nodes, outputs, steps, shrinkage), None
        if not self.is_noisy(draft):
            return draft
        # The constants and the correlation are fitted in turn.
        for _ in range(2 if steps else 1):
            if not (likeliest := self.links.likeliest(self.residuals(draft)[None], law)):
                break
            law = likeliest
            draft = self.under(law, draft, steps, shrinkage)
        return self._with_forecasts(draft, law) if self.links.is_series else draft

    def is_noisy(self, draft: Draft) -> bool:
        return self.floor < draft.fit.error and math.isfinite(draft.fit.error + draft.inflation)

    def residuals(self, draft: Draft) -> np.ndarray:
        """Weighted, so that their squares add up to the error."""
        nodes, weights = draft.nodes, self.loss.weights(self.sample)
        values = self.sample.outputs_of(self.program(nodes, draft.outputs))[0]
        return (self.sample.Y[0] - values) * np.sqrt(weights / weights.sum())

    def table(self, draft: Draft) -> np.ndarray:
        """The weighted slopes above those residuals."""
        blocks = whitened(draft.nodes, draft.outputs, self.sample, self.loss)
        return np.concatenate([table[:, 0] for _, table in blocks], axis=1)

    def under(self, law: Correlation, draft: Draft, steps: int, shrinkage: float = 0.0) -> Draft:
        """The draft refitted by generalised least squares."""
        whiten, plain = partial(self.links.whitened, law=law), copy(self)
        plain.sample = replace(self.sample, whiten=whiten)
        nodes, outputs, ridge = draft.nodes.copy(), draft.outputs, None
        if shrinkage:
            ridge = self.ridge(nodes, outputs, shrinkage)
            ridge *= np.sum(whiten(self.residuals(draft)[None]) ** 2) / draft.fit.error
        fit = fit_parameters(nodes, outputs, plain.sample, self.loss, steps, ridge)
        draft = draft._replace(nodes=nodes)
        error = float(np.sum(self.residuals(draft) ** 2))
        ratio = max(fit.error, self.floor) / max(error, self.floor)
        price = math.exp(2 * self.links.price / self.rows)
        return draft._replace(
            fit=fit._replace(error=error, pull=fit.pull / ratio, curvature=fit.curvature / ratio),
            inflation=plain._inflation(nodes, outputs, fit, ridge) * ratio * price,
            constants=self.constants(nodes, fit),
        )

    def _with_forecasts(self, draft: Draft, law: Correlation | None) -> Draft:
        """A drift foretells the next row, but further ahead there is only the formula."""
        with np.errstate(all="ignore"):
            table = self.table(draft)
            in_order = table[:, self.links.order]
            error = forecast_error(in_order, self.links.whitened(table, law) if law else in_order)
        error = max(error * self.sample.rows, self.floor) if math.isfinite(error) else math.inf
        weight = forecast_weight(self.rows)
        ahead = error / max(draft.fit.error, self.floor)
        return draft._replace(inflation=draft.inflation ** (1 - weight) * ahead**weight)


class DependentFinisher(Finisher):
    scorer: DependentScorer
    scorer_kind = DependentScorer

    def finished(self, draft: Draft) -> Finished:
        formula = Formula.from_nodes(draft.nodes, draft.outputs, self.given.names)
        return self._correlated(draft, formula) or super().scored(
            draft,
            Formula.from_nodes(self._polished(draft), draft.outputs, self.given.names),
            draft.fit.covariance(),
        )

    def scored(self, draft: Draft, formula: Formula, inverse: np.ndarray) -> Finished:
        """A form comes fitted by plain least squares, and stays so if it would pass a bound."""
        refitted = self.scorer.draft(draft.nodes, draft.outputs, _FORM_STEPS)
        values = refitted.nodes["value"][parameters_of(refitted.nodes)]
        bounds = [formula.constants[place].bounds for place in formula.fitted]
        if not all(low <= x <= high for x, (low, high) in zip(values, bounds, strict=True)):
            refitted = draft
        refitted = refitted._replace(structure=draft.structure)
        return self._correlated(refitted, formula) or super().scored(draft, formula, inverse)

    @cached_property
    def _whole(self) -> DependentScorer:
        scorer = self.scorer
        if self.problem is scorer.sample:
            return scorer
        return DependentScorer(self.problem, scorer.rows, scorer.loss, scorer.grammar)

    def _correlated(self, draft: Draft, formula: Formula) -> Finished | None:
        """The formula with the draft's constants; None if its residuals are independent."""
        scorer, whole = self.scorer, self._whole
        with np.errstate(all="ignore"):
            if not (
                scorer.is_noisy(draft) and (law := scorer.links.likeliest(scorer.table(draft)))
            ):
                return None
            final = whole.under(law, draft, steps=0 if whole is scorer else 1)
            if not whole.is_noisy(final):
                return None
            if whole is not scorer:  # Rows that lie closer together share more.
                gain = final.inflation / scorer.under(law, draft, 0).inflation
                draft = final._replace(inflation=draft.inflation * gain, constants=draft.constants)
            shorter = rounded(draft, ROUNDING_ROWS * draft.fit.error / scorer.rows)
            if math.isfinite(self._error(shorter, draft.outputs, self.problem)):
                draft = draft._replace(nodes=shorter)
            variance = whole.links.variance(whole.residuals(final), law) * scorer.rows
        constants = np.array(formula.program.constants)
        constants[formula.fitted] = draft.nodes["value"][parameters_of(draft.nodes)]
        program = replace(formula.program, constants=tuple(constants.tolist()))
        found = super().scored(draft, replace(formula, program=program), draft.fit.covariance())
        noises = tuple(
            replace(
                noise,
                scale=noise.scale * math.sqrt(variance / final.fit.error),
                shared=law.share,
                memory=law.memory / whole.links.step,
            )
            for noise in found.noises
        )
        covariance = final.fit.covariance() * scorer.variance(final.fit)
        return replace(found, formula=found.formula.with_covariance(covariance), noises=noises)
