"""Statements as linear conditions on a formula's values at some points.

They refute a formula quickly, and they are what a fit of its constants is held to.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from lingp.knowledge.statements import Statement
from lingp.program.evaluator import Evaluator

_COUNT = 256
_FINE = 1e-3  # The step of a difference, as a share of the range. A long one catches jumps.
_DIFFERENCES = np.array([[1.0, 0, 0], [-1, 1, 0], [1, -2, 1]])
_ROUNDING = 1e-14
TOLERANCE = 1e-10  # As a share of the target's scale.


class Probes(NamedTuple):
    """Each condition is Σ factors·values >= floor, or equal to it, in the target's scale."""

    names: tuple[str, ...]
    points: np.ndarray  # (inputs, points)
    places: np.ndarray  # (3, conditions), into the points.
    outputs: np.ndarray
    factors: np.ndarray  # (3, conditions)
    floors: np.ndarray
    is_equality: np.ndarray
    is_late: np.ndarray  # Added where a proof failed.

    @classmethod
    def across(cls, statement: Statement, scale: float) -> Self:
        """Inside the statement's box, and on its faces and corners, where most formulas fail."""
        low, high = np.array([*statement.box.values()]).T[:, :, None]
        random = np.random.default_rng(0)
        reach = np.resize([0.0, 0.5, 1.0, 1e3], _COUNT)
        shares = (random.random((len(low), _COUNT)) * (1 + 2 * reach) - reach).clip(0, 1)
        points = np.unique(low * (1 - shares) + high * shares, axis=1)
        steps = np.where(np.arange(points.shape[1]) % 8 == 4, 0.1, _FINE)
        return cls.at(statement, scale, points, steps)

    @classmethod
    def at(
        cls,
        statement: Statement,
        scale: float,
        points: np.ndarray,
        steps: np.ndarray | float = _FINE,
    ) -> Self:
        names, order, count = tuple(statement.box), statement.order, points.shape[1]
        sign, stencil = statement.sign or 1, np.tile(points, order + 1)
        bound = statement.bound.evaluate(dict(zip(names, points, strict=True)), 1)
        steps = np.broadcast_to(steps, count)
        if order:
            low, high = statement.box[statement.input]
            row, step = names.index(statement.input), steps * (high - low)
            first = (points[row] - order * step / 2).clip(low, high - order * step)
            stencil[row] = np.concatenate([first + k * step for k in range(order + 1)]).clip(
                low, high
            )
        return cls(
            names,
            stencil,
            np.arange(3).clip(0, order)[:, None] * count + np.arange(count),
            np.full(count, statement.output),
            _DIFFERENCES[order][:, None] * sign / scale / steps**order,
            sign * bound / scale,
            np.full(count, not statement.sign),
            np.zeros(count, bool),
        )

    @classmethod
    def joined(cls, parts: Sequence[Probes]) -> Self:
        starts = np.cumsum([0, *(part.points.shape[1] for part in parts)])
        moved = [p._replace(places=p.places + k) for p, k in zip(parts, starts, strict=False)]
        return cls(parts[0].names, *map(np.hstack, [*zip(*moved, strict=True)][1:]))

    def points_over(self, names: Sequence[str]) -> np.ndarray:
        if tuple(names) == self.names:
            return self.points
        return self.points[np.array([*map(self.names.index, names)], int)]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The conditions' left sides, from (..., outputs, points) values or slopes."""
        return (values[..., self.outputs, self.places] * self.factors).sum(axis=-2)

    def shortfalls(self, values: np.ndarray) -> np.ndarray:
        """How far each condition is from being met, beyond rounding; NaN if it is undefined."""
        with np.errstate(all="ignore"):
            parts = values[self.outputs, self.places] * self.factors
            gaps = self.floors - parts.sum(axis=0)
            slack = TOLERANCE / 2 + _ROUNDING * np.abs(parts).sum(axis=0)
            return (np.where(self.is_equality, np.abs(gaps), gaps) - slack).clip(0)

    def values(self, nodes: np.ndarray, outputs: Sequence[int], names: Sequence[str]) -> np.ndarray:
        points = self.points_over(names)
        return Evaluator(nodes, outputs, len(names))(points, points.shape[1])

    def are_met(self, nodes: np.ndarray, outputs: Sequence[int], names: Sequence[str]) -> bool:
        return not self.shortfalls(self.values(nodes, outputs, names)).any()
