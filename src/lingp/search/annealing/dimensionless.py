"""Annealing on dimensionless groups, beside annealing on the columns as they are.

The groups make the search small if the columns hold the whole law. If a constant with a unit is
part of it, the plain search takes the lead, and with it most of the work.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from lingp.knowledge.buckingham import product_program, reductions
from lingp.knowledge.dimensions import Dimensions
from lingp.knowledge.requirements import Requirements
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.scoring.cost import EXACT, STEP_PRICE
from lingp.scoring.losses import loss_of
from lingp.scoring.noise import first_weightings
from lingp.search.annealing.search import Annealing, AnnealSettings
from lingp.search.protocol import Find
from lingp.workers import Workers

# A search's share of the work is its gain on the constant, over the leader's, to this power.
_EAGERNESS, _LEAST_SHARE = 4.0, 0.03
_RUNNERS_UP = 2  # Finds that are kept of a search that does not lead.


@dataclass(frozen=True, eq=False)
class _Reduced:
    """The target is product·formula(groups) - offset."""

    search: Annealing
    groups: dict[str, Program]
    product: Program | None = None
    offset: float = 0.0
    stretch: float = 0.0  # The mean of log|product|, which a density of target/product lacks.
    weighting: int = 0  # The lane of the plain search whose weights it has.

    def baseline(self, lane: int = 0) -> float:
        """The constant's nats per row, on a scale that all these searches share."""
        return self.search.lanes[lane].data.constant_length + self.stretch

    def length(self, lane: int = 0) -> float:
        own = self.search.lanes[lane]
        return own.length(own.favourite) + own.rows * self.baseline(lane)

    def finds(self, lane: int = 0) -> list[Find]:
        shift = self.search.lanes[lane].rows * self.baseline(lane)
        finds = []
        for program, cost, length in self.search.finds()[lane]:
            whole = self.over_columns(program)
            finds.append(
                Find(whole, cost + STEP_PRICE * (whole.size - program.size), length + shift)
            )
        return finds

    def over_columns(self, program: Program) -> Program:
        if not (self.groups or self.product):
            return program
        builder = Builder()
        groups = [builder.include(self.groups[name])[0] for name in program.variables]
        outputs = builder.include(program, groups)
        if self.product:
            outputs = [builder.step("*", builder.include(self.product)[0], outputs[0])]
        if self.offset:
            outputs = [builder.step("-", outputs[0], builder.constant(self.offset))]
        return Program.built(builder, outputs)


class DimensionlessAnnealing:
    def __init__(
        self,
        settings: AnnealSettings,
        problem: Problem,
        grammar: Grammar,
        seed: int,
        starts: Sequence[Program],
    ) -> None:
        self._plain = _Reduced(Annealing(settings, problem, grammar, seed, starts), {})
        self._parts = [self._plain, *_reduced(settings, problem, grammar, seed, self._plain.search)]
        self._dimensions = grammar.dimensions
        self.shared = tuple(part.search.shared for part in self._parts)

    @property
    def effort(self) -> float:
        return sum(part.search.effort for part in self._parts)

    @property
    def candidates(self) -> int:
        return sum(part.search.candidates for part in self._parts)

    @property
    def finished(self) -> bool:
        exact = self._plain.baseline() + math.log(EXACT) / 2
        return self._plain.search.finished or any(
            part.baseline() <= exact or (part.groups and part.search.finished)
            for part in self._parts
        )

    @property
    def settled(self) -> bool:
        return self._parts[int(self._lengths().argmin())].search.settled

    def run_round(self, workers: Workers) -> None:
        rows = self._plain.search.lanes[0].rows
        gains = (self._plain.baseline() - self._lengths() / rows).clip(1e-9)
        shares = np.maximum((gains / gains.max()) ** _EAGERNESS, _LEAST_SHARE)
        turns = [
            part.search.effort / share for part, share in zip(self._parts, shares, strict=True)
        ]
        # Without groups there is nothing to search: the law is the product.
        number = min(
            (k for k, p in enumerate(self._parts) if not p.search.finished), key=turns.__getitem__
        )
        self._parts[number].search.run_round(workers.on_part(number))

    def front(self) -> list[tuple[Program, float]]:
        leader, data = self._parts[int(self._lengths().argmin())], self._plain.search.lanes[0].data
        programs = [leader.over_columns(program) for program, _ in leader.search.front()]
        return [(p, data.loss.mean(data.common, data.common.outputs_of(p))) for p in programs]

    def finds(self) -> list[list[Find]]:
        others = [(part.weighting, part.finds()) for part in self._parts[1:]]
        return [
            _merged([self._plain_finds(lane), *(finds for k, finds in others if k <= lane)])
            for lane in range(len(self._plain.search.lanes))
        ]

    def snapshot(self) -> Any:
        return [part.search.snapshot() for part in self._parts]

    def restore(self, snapshot: Any) -> None:
        for part, saved in zip(self._parts, snapshot, strict=True):
            part.search.restore(saved)

    def _plain_finds(self, lane: int) -> list[Find]:
        """With the price of their constants' units, which the plain search does not see."""
        finds = []
        for program, cost, length in self._plain.finds(lane):
            price = self._dimensions.price(program.nodes, program.outputs, program.variables)
            finds.append(Find(program, cost + price, length + price))
        return finds

    def _lengths(self) -> np.ndarray:
        return np.array([min(map(p.length, range(len(p.search.lanes)))) for p in self._parts])


def _merged(fronts: Sequence[list[Find]]) -> list[Find]:
    """The finds that no cheaper one beats, each search's best few, and the leader's longer ones."""
    ranked = [sorted(front, key=lambda find: find.length) for front in fronts]
    best, *rest = min(ranked, key=lambda finds: finds[0].length)
    kept = [find for finds in ranked for find in finds[:_RUNNERS_UP]]
    kept += [find for find in rest if find.cost > best.cost]
    merged, least = [], math.inf
    for find in sorted(chain(*fronts), key=lambda find: (find.cost, find.length)):
        if find.length < least or find in kept:
            merged.append(find)
        least = min(least, find.length)
    return merged


def _reduced(
    settings: AnnealSettings, problem: Problem, grammar: Grammar, seed: int, plain: Annealing
) -> Iterator[_Reduced]:
    """Each reduction under the given weights, and the first under proportional noise too."""
    units, loss = grammar.dimensions.units, loss_of(problem)
    is_scalable = loss.is_quadratic and len(problem.Y) == 1
    target = units.get(grammar.dimensions.targets[0]) if is_scalable else None
    common = plain.lanes[0].data.common
    columns = dict(zip(problem.names, problem.X, strict=True))
    found = reductions(units, columns, target, problem.Y[0])
    weightings = first_weightings(problem) if loss.learns_noise else [problem]
    bare = replace(grammar, requirements=Requirements(), dimensions=Dimensions())
    for reduction, weighting in [
        *((r, 0) for r in found),
        *((found[0], k) for k in range(1, len(weightings))),
    ]:
        groups = {f"group {k}": product_program(g, units) for k, g in enumerate(reduction.groups)}
        product, offset, stretch = None, 0.0, 0.0
        with np.errstate(all="ignore"):
            X = np.array([problem.outputs_of(g)[0] for g in groups.values()]).reshape(
                -1, problem.rows
            )
            rows = replace(weightings[weighting], names=tuple(groups), X=X)
            rows = replace(rows, loss="squared") if loss.learns_noise else rows
            if target and reduction.product is not None:
                product, offset = (
                    product_program(reduction.product, units, target.scale),
                    target.offset,
                )
                factors, stretch = (
                    problem.outputs_of(product)[0],
                    _mean_log(common.outputs_of(product)),
                )
                rows = replace(rows, Y=(rows.Y + offset) / factors, weights=None, loss="squared")
                rows = rows.reweighted(
                    loss.weights(weightings[weighting]) * (factors / abs(factors).max()) ** 2
                )
        programs = [*groups.values(), *filter(None, [product])]
        operators = {step.op for program in programs for step in program.steps}
        is_new = operators or len(groups) < len(problem.X)
        is_defined = np.isfinite(rows.X).all() and np.isfinite(rows.Y).all()
        if is_new and is_defined and operators <= {*grammar.operators, "+", "*"}:
            yield _Reduced(
                Annealing(settings, rows, bare, seed, ()),
                groups,
                product,
                offset,
                stretch,
                weighting,
            )


def _mean_log(values: np.ndarray) -> float:
    return float(np.log(np.abs(values)).mean())
