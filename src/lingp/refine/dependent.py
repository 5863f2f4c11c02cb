"""Scoring and finishing where rows come in groups or in order, and so share their noise.

Each formula gets the correlation that suits its own residuals. One that explains twelve patients'
offsets then gains twelve rows' worth of evidence, however often each patient was measured.
"""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from lingp.model.noise import Noise
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.draft import Draft, Scorer
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.rounding import rounded
from lingp.scoring.correlation import Correlation, Links
from lingp.scoring.forecasts import forecast_error, forecast_weight
from lingp.scoring.losses import loss_of
from lingp.scoring.newton import parameters_of, whitened
from lingp.scoring.noise import first_noise

_FORM_STEPS, _MOST_TRAITS = 25, 4
_LEAST_SHAPE = 1e-9  # Of the largest, so that a prediction of 0 has a finite weight.


def finisher_of(given: Problem, grammar: Grammar, selection: str = "mdl") -> Finisher:
    """A loss that the user names says what the noise is, so only a learned one is shared."""
    is_dependent = given.draws is not None and given.per is None and loss_of(given).learns_noise
    return (DependentFinisher if is_dependent else Finisher)(given, grammar, selection)


def without_traits(finisher: Finisher, program: Program) -> list[Program]:
    """The program with the inputs that never vary in a group held at one value: all, then each.

    A search memorises the groups' offsets through those, and only then sees the finer terms.
    """
    sample = finisher.scorer.sample
    if not isinstance(finisher, DependentFinisher) or finisher.scorer.links.is_series:
        return []
    links, columns = finisher.scorer.links, dict(zip(sample.names, sample.X, strict=True))
    traits = [name for name in program.variables if links.is_level(columns[name])]
    programs = []
    for held in [traits, *([name] for name in traits[:_MOST_TRAITS])] if traits else ():
        builder = Builder()
        arguments = [
            builder.constant(columns[name][0]) if name in held else builder.variable(name)
            for name in program.variables
        ]
        # The offset must be free to take the place of one group's own.
        total = builder.step("+", *builder.include(program, arguments), builder.constant(1e-9))
        programs.append(Program.built(builder, [total]))
    return programs


class DependentScorer(Scorer):
    """A draft's error stays that of the plain residuals. The rest is in its inflation."""

    # If the weights follow the size of predictions: how, and the factors that undo them.
    growth: tuple[Noise, np.ndarray] | None = None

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
            residuals = self.residuals(draft) * self.factors(draft)
            if not (likeliest := self.links.likeliest(residuals[None], law)):
                break
            law = likeliest
            draft = self.under(law, draft, steps, shrinkage)
        return self._with_forecasts(draft, law) if self.links.is_series else draft

    def is_noisy(self, draft: Draft) -> bool:
        return self.floor < draft.fit.error and math.isfinite(draft.fit.error + draft.inflation)

    def residuals(self, draft: Draft) -> np.ndarray:
        """Weighted, so that their squares add up to the error."""
        weights = self.loss.weights(self.sample)
        return (self.sample.Y[0] - self._values(draft)) * np.sqrt(weights / weights.sum())

    def factors(self, draft: Draft) -> np.ndarray | float:
        """They make the noise grow with this formula's own values. Their geometric mean is 1.

        Under a better formula's weights the target is nearly level, which would pass for drift.
        """
        if self.growth is None:
            return 1.0
        shapes = self.growth[0].shape(self._values(draft))
        factors = self.growth[1] / np.maximum(shapes, _LEAST_SHAPE * shapes.max() or 1.0)
        return factors / math.exp(np.log(factors).mean())

    def whitener(self, law: Correlation, draft: Draft) -> Callable[[np.ndarray], np.ndarray]:
        factors = self.factors(draft)
        return lambda table: self.links.whitened(table * factors, law)

    def table(self, draft: Draft) -> np.ndarray:
        """The weighted slopes above those residuals."""
        blocks = whitened(draft.nodes, draft.outputs, self.sample, self.loss)
        return np.concatenate([table[:, 0] for _, table in blocks], axis=1)

    def under(self, law: Correlation, draft: Draft, steps: int, shrinkage: float = 0.0) -> Draft:
        """The draft refitted by generalised least squares."""
        whiten, plain = self.whitener(law, draft), copy(self)
        plain.sample = replace(self.sample, whiten=whiten)
        nodes, outputs, ridge = draft.nodes.copy(), draft.outputs, None
        if shrinkage:
            ridge = self.ridge(nodes, outputs, shrinkage)
            ridge *= np.sum(whiten(self.residuals(draft)[None]) ** 2) / draft.fit.error
        fit = plain._fit(nodes, outputs, steps, ridge)
        draft = draft._replace(nodes=nodes)
        error = float(np.sum(self.residuals(draft) ** 2))
        ratio = max(fit.error, self.floor) / max(error, self.floor)
        price = math.exp(2 * self.links.price / self.rows)
        return draft._replace(
            fit=fit._replace(error=error, pull=fit.pull / ratio, curvature=fit.curvature / ratio),
            inflation=plain._inflation(nodes, outputs, fit, ridge) * ratio * price,
            constants=self.constants(nodes, fit),
        )

    def _values(self, draft: Draft) -> np.ndarray:
        return self.sample.outputs_of(self.program(draft.nodes, draft.outputs))[0]

    def _with_forecasts(self, draft: Draft, law: Correlation | None) -> Draft:
        """A drift foretells the next row, but further ahead there is only the formula."""
        with np.errstate(all="ignore"):
            table = self.table(draft)
            in_order = table[:, self.links.order]
            error = forecast_error(in_order, self.whitener(law, draft)(table) if law else in_order)
        error = max(error * self.sample.rows, self.floor) if math.isfinite(error) else math.inf
        # Under weights, an error counts against the later rows' own noise.
        error /= math.exp(
            np.log(self.sample.precisions[self.links.order[self.sample.rows // 2 :]]).mean()
        )
        weight = forecast_weight(self.rows)
        ahead = error / max(draft.fit.error, self.floor)
        return draft._replace(inflation=draft.inflation ** (1 - weight) * ahead**weight)


class DependentFinisher(Finisher):
    scorer: DependentScorer
    scorer_kind = DependentScorer

    def __init__(
        self,
        given: Problem,
        grammar: Grammar,
        selection: str = "mdl",
        working: np.ndarray | None = None,
        noise: Noise | None = None,
    ) -> None:
        super().__init__(given, grammar, selection, working, noise)
        # Weights without a noise are the first ones, in proportion to the targets.
        self._growth = None if working is None else noise or first_noise(given)
        self._set_growth(self.scorer, self._given_sample)

    def scored(self, draft: Draft, formula: Formula, inverse: np.ndarray) -> Finished:
        scorer, whole = self.scorer, self._whole
        if formula.names and self._law(draft):
            draft, formula = self._refitted_form(draft, formula)
        if not (law := self._law(draft)):
            return super().scored(draft, formula, inverse)
        with np.errstate(all="ignore"):
            nodes, outputs = formula.nodes(self.given.names)
            final = whole.under(law, draft._replace(nodes=nodes, outputs=outputs), 0)
            if not whole.is_noisy(final):
                return super().scored(draft, formula, inverse)
            if whole is not scorer:  # Rows that lie closer together share more.
                gain = final.inflation / scorer.under(law, draft, 0).inflation
                draft = draft._replace(inflation=draft.inflation * gain)
            variance = whole.links.variance(whole.residuals(final) * whole.factors(final), law)
        found = super().scored(draft, formula, inverse)
        widening = math.sqrt(variance * scorer.rows / final.fit.error)
        memory = law.memory / whole.links.step
        noises = tuple(
            replace(noise, scale=noise.scale * widening, shared=law.share, memory=memory)
            for noise in found.noises
        )
        covariance = final.fit.covariance() * scorer.variance(final.fit)
        return replace(found, formula=found.formula.with_covariance(covariance), noises=noises)

    def scatter(self, residuals: np.ndarray, rows: Problem) -> np.ndarray:
        """Otherwise one subject far out would be heavy tails, and one drift a growing noise."""
        return (self._whole if rows is self.given else self.scorer).links.surprises(residuals)

    def noises_of(self, formula: Formula) -> tuple[Noise, ...]:
        """Residuals that drift hide how the noise grows, so the fit's own weights say that."""
        (noise,), learned = super().noises_of(formula), self.noise
        if noise.power or not (learned and learned.power):
            return (noise,)
        predictions = self.given.outputs_of(formula.program)[0]
        squares = ((self.given.Y[0] - predictions) / learned.shape(predictions)) ** 2
        scale = math.sqrt(np.mean(squares * self.given.precisions))
        return (Noise(scale, learned.power, learned.floor) if math.isfinite(scale) else noise,)

    @cached_property
    def _whole(self) -> DependentScorer:
        scorer = self.scorer
        if self.problem is scorer.sample:
            return scorer
        whole = DependentScorer(self.problem, scorer.rows, scorer.loss, scorer.grammar)
        self._set_growth(whole, self.given)
        return whole

    def _set_growth(self, scorer: DependentScorer, given: Problem) -> None:
        if self._growth and self._growth.power:
            scorer.growth = self._growth, np.sqrt(given.precisions / scorer.sample.precisions)

    def _law(self, draft: Draft) -> Correlation | None:
        """By restricted likelihood, which allows for what the constants have taken up."""
        scorer = self.scorer
        if not scorer.is_noisy(draft):
            return None
        with np.errstate(all="ignore"):
            return scorer.links.likeliest(scorer.table(draft) * scorer.factors(draft))

    def _polished(self, draft: Draft) -> np.ndarray:
        if not (law := self._law(draft)):
            return super()._polished(draft)
        with np.errstate(all="ignore"):
            wider = draft if self._whole is self.scorer else self._whole.under(law, draft, 1)
        nodes = rounded(wider, self._rounding_allowance(wider))
        is_defined = math.isfinite(self._error(nodes, draft.outputs, self.problem))
        return nodes if is_defined else draft.nodes

    def _refitted_form(self, draft: Draft, formula: Formula) -> tuple[Draft, Formula]:
        """A form comes fitted by plain least squares, and stays so if it would pass a bound."""
        refitted = self.scorer.draft(draft.nodes, draft.outputs, _FORM_STEPS)
        values = np.array(formula.program.constants)
        values[formula.fitted] = self._polished(refitted)["value"][parameters_of(refitted.nodes)]
        lows, highs = np.array([constant.bounds for constant in formula.constants]).T
        if not ((lows <= values) & (values <= highs)).all():
            return draft, formula
        program = replace(formula.program, constants=tuple(values.tolist()))
        return refitted._replace(structure=draft.structure), replace(formula, program=program)
