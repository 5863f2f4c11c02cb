"""A formula on its way to being finished, and the rows and rules that it is judged by."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lingp.kernels.nodes import compact
from lingp.kernels.operators import CONSTANT, MUL, PARAMETER
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.refine.numbers import is_exact
from lingp.scoring.cost import cost_of
from lingp.scoring.losses import Loss
from lingp.scoring.newton import Quadratic, fit_parameters, parameters_of
from lingp.scoring.prices import log_penalty, price_list
from lingp.search.annealing.kernels.chain_state import EXACT


class Draft(NamedTuple):
    nodes: np.ndarray
    outputs: list[int]
    fit: Quadratic
    cost: float


class Scorer:
    """`sample` is some or all of the training rows, whose effective number is `rows`."""

    def __init__(
        self, sample: Problem, rows: float, loss: Loss, grammar: Grammar, selection: str
    ) -> None:
        self.sample, self.rows, self.loss, self.grammar = sample, rows, loss, grammar
        self.selection, self._prices = selection, price_list(len(sample.X))
        self.constant_error = loss.mean(sample, loss.best_constant(sample))
        # Below this, errors are rounding. The second part counts when the target has an offset.
        self.floor = EXACT * self.constant_error + 1e-30 * loss.mean(sample, 0 * sample.Y) + 1e-300

    @cached_property
    def positive(self) -> frozenset[int]:
        return frozenset(np.flatnonzero((self.sample.X >= 0).all(axis=1)).tolist())

    @cached_property
    def is_whole(self) -> np.ndarray:
        """For each column, whether it holds whole numbers only."""
        return np.array([not np.any(x[:64] % 1) and not np.any(x % 1) for x in self.sample.X], bool)

    def nodes_of(self, program: Program) -> tuple[np.ndarray, list[int]]:
        """A program over the sample's columns, with its constants free unless they are simple."""
        builder = Builder(self.sample.names)
        outputs = builder.include(program)
        nodes = builder.nodes()
        for node in np.flatnonzero(nodes["op"] == CONSTANT):
            nodes["op"][node] = CONSTANT if is_exact(nodes["value"][node]) else PARAMETER
        return nodes, outputs

    def draft(
        self, nodes: np.ndarray, outputs: Sequence[int], steps: int, shrinkage: float = 0.0
    ) -> Draft:
        """Fit a copy of the nodes. `shrinkage` is for linear formulas."""
        roots, live = np.array(outputs, np.int64), np.zeros_like(nodes)
        live = live[: compact(nodes.copy(), len(nodes), roots, len(roots), live)]
        outputs = roots.tolist()
        ridge = self.ridge(live, outputs, shrinkage) if shrinkage else None
        fit = fit_parameters(live, outputs, self.sample, self.loss, steps, ridge)
        return Draft(live, outputs, fit, self.cost(live, outputs))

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

    def cost(self, nodes: np.ndarray, outputs: Sequence[int]) -> float:
        roots = np.array(outputs, np.int64)
        return cost_of(nodes.copy(), len(nodes), roots, len(roots), self._prices)

    def score(self, error: float, cost: float) -> float:
        """The logarithm of the penalised error."""
        penalty = log_penalty(self.selection, cost, self.rows)
        return math.log(max(self.loss.as_variance(error), self.floor)) + penalty

    def program(self, nodes: np.ndarray, outputs: Sequence[int]) -> Program:
        return Program.from_nodes(nodes, outputs, self.sample.names)
