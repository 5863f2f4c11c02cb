"""A formula on its way to being finished, and its length."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lingp.kernels.operators import CONSTANT, MUL, PARAMETER, VARIABLE
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.program.structure import live_nodes
from lingp.refine.numbers import FITTED_PRICE, digits_of, is_exact, numbers_price, offsets_in
from lingp.scoring.caution import Caution
from lingp.scoring.constrained import fit_within
from lingp.scoring.cost import EXACT
from lingp.scoring.losses import Loss
from lingp.scoring.newton import Quadratic, cholesky, fit_parameters, optimism, parameters_of
from lingp.scoring.prices import SUM_PRICE, price_list, program_cost, structure_weight

_BOUND_STEPS = 8

# In standard errors. A constant that is vaguer hardly changes its formula, and gets no discount for
# that. Set on noisy lines, which otherwise came out faintly curved one time in five.
_LEAST_PRECISION = 5.0


class Draft(NamedTuple):
    nodes: np.ndarray
    outputs: list[int]
    fit: Quadratic
    inflation: float  # The leave-one-out error, over what it would be if all leverages were equal.
    structure: float  # In nats, with the simple numbers and the caution.
    constants: float  # In nats, for the fitted ones.


class Scorer:
    """`sample` is some or all of the training rows, of which there are `rows`."""

    def __init__(self, sample: Problem, rows: int, loss: Loss, grammar: Grammar) -> None:
        self.sample, self.rows, self.loss, self.grammar = sample, rows, loss, grammar
        self.prices, self._prices_of_parts = (price_list(len(sample.X)) for _ in range(2))
        self._prices_of_parts["leaves"][[CONSTANT, PARAMETER]] = 0.0
        self.constant_error = loss.mean(sample, loss.best_constant(sample))
        # Below this, errors are rounding. The second part counts when the target has an offset.
        self.floor = EXACT * self.constant_error + 1e-30 * loss.mean(sample, 0 * sample.Y) + 1e-300

    @cached_property
    def positive(self) -> frozenset[int]:
        return frozenset(np.flatnonzero((self.sample.X >= 0).all(axis=1)).tolist())

    @cached_property
    def origins(self) -> dict[int, float]:
        """A round number near the start of each column that lies far from 0, as years do."""
        lows, spans = self.sample.X.min(axis=1), np.ptp(self.sample.X, axis=1)
        far = np.flatnonzero((abs(lows) > 2 * spans) & (spans > 0)).tolist()
        return {k: round(float(lows[k]), -math.floor(math.log10(spans[k]))) for k in far}

    def nodes_of(self, program: Program) -> tuple[np.ndarray, list[int]]:
        """A program over the sample's columns, with its constants free unless they are simple."""
        builder = Builder(self.sample.names)
        outputs = builder.include(program)
        nodes = builder.nodes()
        for node in np.flatnonzero(nodes["op"] == CONSTANT):
            nodes["op"][node] = CONSTANT if is_exact(nodes["value"][node]) else PARAMETER
        return nodes, outputs

    def program(self, nodes: np.ndarray, outputs: Sequence[int]) -> Program:
        return Program.from_nodes(nodes, outputs, self.sample.names)

    def draft(
        self, nodes: np.ndarray, outputs: Sequence[int], steps: int, shrinkage: float = 0.0
    ) -> Draft:
        """Fit a copy of the nodes, and price them. `shrinkage` is for linear formulas."""
        nodes, outputs = live_nodes(nodes, outputs)
        ridge = self.ridge(nodes, outputs, shrinkage) if shrinkage else None
        fit = self._fit(nodes, outputs, steps, ridge)
        if not (math.isfinite(fit.error) and np.isfinite(fit.curvature).all()):
            return Draft(nodes, outputs, fit._replace(error=math.inf), math.inf, 0.0, 0.0)
        inflation = self._inflation(nodes, outputs, fit, ridge)
        structure = self.structure(nodes, outputs, self.share(fit.error))
        return Draft(nodes, outputs, fit, inflation, structure, self.constants(nodes, fit))

    def length(self, draft: Draft) -> float:
        """The one score: the rows given the formula, its structure and its constants, in nats.

        Rows of great leverage are predicted from the others, so a term for one row gains nothing.
        """
        variance = self.loss.as_variance(max(draft.fit.error, self.floor) * draft.inflation)
        rows = self.loss.observations(self.rows) / 2 * math.log(variance)
        return rows + draft.structure + draft.constants

    def share(self, error: float) -> float:
        return error / (self.constant_error + self.floor)

    def variance(self, fit: Quadratic) -> float:
        """The factor from the inverse of the curvature to the constants' covariance."""
        spare_rows = max(self.rows - len(fit.pull) / len(self.sample.Y), 1)
        return self.loss.dispersion(max(fit.error, self.floor)) / spare_rows

    def ridge(self, nodes: np.ndarray, outputs: Sequence[int], shrinkage: float) -> np.ndarray:
        """For each parameter of a linear formula, the pull towards 0 of this many more rows."""
        sample, stiffness = self.sample, np.zeros(len(nodes))
        unit = self.loss.weights(sample).mean() / np.mean(
            1 if sample.weights is None else sample.weights
        )
        for index in np.flatnonzero(nodes["op"] == MUL):
            weight, variable = nodes["a"][index], nodes["b"][index]
            scale = self.loss.scales[min(int(np.searchsorted(outputs, index)), len(outputs) - 1), 0]
            stiffness[weight] = sample.X[nodes["a"][variable]].var() * unit * scale**2
        return stiffness[parameters_of(nodes)] * shrinkage / sample.rows

    @cached_property
    def _caution(self) -> Caution:
        return Caution(self.sample.X, self.rows)

    def _fit(
        self, nodes: np.ndarray, outputs: Sequence[int], steps: int, ridge: np.ndarray | None
    ) -> Quadratic:
        """In place, and within the requirements. With no steps the nodes are only measured."""
        start, requirements = nodes["value"].copy(), self.grammar.requirements
        fit = fit_parameters(nodes, outputs, self.sample, self.loss, steps, ridge)
        if not (requirements and steps and math.isfinite(fit.error)):
            return fit
        probes, names = requirements.probes, self.sample.names
        if requirements.unused([names[k] for k in nodes["a"][nodes["op"] == VARIABLE]]):
            return fit._replace(error=math.inf)
        if probes is None or probes.are_met(nodes, outputs, names):
            return fit
        for values in (nodes["value"].copy(), start):  # There may be no way back from a free fit.
            nodes["value"] = values
            fit = fit_within(probes, nodes, outputs, self.sample, self.loss, _BOUND_STEPS, ridge)
            if math.isfinite(fit.error):
                break
        return fit

    def _inflation(
        self, nodes: np.ndarray, outputs: Sequence[int], fit: Quadratic, ridge: np.ndarray | None
    ) -> float:
        if len(fit.pull) > max(self.sample.rows - 2, 1) * len(outputs):
            return math.inf  # It could pass through any rows.
        rise = optimism(nodes, outputs, fit, self.sample, self.loss)
        inflation = 1 + rise / (fit.error + self.floor) * self.sample.rows / self.rows
        # An even leverage costs a nat for each constant, which Occam's factor already counts.
        free = len(fit.pull) - (0 if ridge is None else float(ridge @ fit.covariance().diagonal()))
        variance = self.loss.as_variance(max(fit.error, self.floor) * inflation)
        variance *= max(1 - free / self.loss.observations(self.rows), 1e-3) ** 2
        return max(self.loss.from_variance(variance) / max(fit.error, self.floor), 1.0)

    def structure(self, nodes: np.ndarray, outputs: Sequence[int], share: float) -> float:
        weight = structure_weight(share, self.loss.observations(self.rows))
        parts = program_cost(nodes, outputs, self._prices_of_parts)
        cost = program_cost(nodes, outputs, self.prices)
        caution = self._caution.price(nodes, outputs, share, cost)
        numbers = numbers_price(nodes, outputs) + self.units_price(nodes, outputs)
        numbers += SUM_PRICE * offsets_in(nodes, outputs)
        return weight * parts + max(weight, 1.0) * caution + numbers

    def units_price(self, nodes: np.ndarray, outputs: Sequence[int]) -> float:
        return self.grammar.dimensions.price(nodes, outputs, self.sample.names)

    def constants(self, nodes: np.ndarray, fit: Quadratic) -> float:
        """Occam's factor: a constant pays for the digits to which the rows pin it down."""
        sizes = np.abs(nodes["value"][parameters_of(nodes)])
        if fit.error <= self.floor:  # Those of an exact fit may end early, as 0.55 does.
            return sum(FITTED_PRICE + math.log(10) * digits_of(size) for size in sizes.tolist())
        with np.errstate(all="ignore"):
            precisions = np.nan_to_num(sizes * fit.curvature * sizes[:, None] / self.variance(fit))
        pivots = cholesky(np.eye(len(sizes)) + precisions.clip(-1e100, 1e100)).diagonal()
        digits = np.log(np.hypot(pivots[pivots < math.inf], _LEAST_PRECISION))
        # The noise is known only from the spare rows, and with a handful it may be small by luck.
        count = len(sizes) / len(self.sample.Y)
        luck = count**2 / 2 / max(self.rows - count, 1.0)
        return float(digits.sum()) + FITTED_PRICE * len(sizes) + luck
