"""Least squares for an equation whose constants differ by group, in time linear in the groups.

The normal equations are an arrow of small blocks: each group's own constants meet only the shared.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lingp import deadline
from lingp.forms.equation import Equation
from lingp.forms.squares import Squares, bounded_move

SETTLED = 1e-10  # Of the error.
_RANK = 1e-13  # For the slopes' products, whose condition is the slopes' own squared.
_INVOLVED = 1e-6
_STEPS_IN_A_HURRY = 3


class Arrow(NamedTuple):
    """The curvature, with each group's own constants solved for in terms of the shared ones."""

    own_inverses: np.ndarray  # (groups, own, own)
    levers: np.ndarray  # (groups, own, shared): how far the own give way to the shared.
    shared: np.ndarray  # Schur's complement.
    is_loose: np.ndarray  # (groups, own): the group's rows leave the constant open.


@dataclass(frozen=True, eq=False)
class GroupSquares:
    """`values` has a row for each group, with the same numbers in the shared columns."""

    squares: Squares  # For one output.
    groups: np.ndarray  # Each row's, from 0 with none left out.
    is_own: np.ndarray  # A mask of the free constants that are not shared.
    tolerance: float = SETTLED

    @property
    def equation(self) -> Equation:
        return self.squares.equation

    @property
    def is_shared(self) -> np.ndarray:
        return self.equation.free & ~self.is_own

    def linearised(self, values: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' weighted residuals, and their (constants, rows) slopes."""
        deadline.check()
        squares = self.squares
        found, slopes = self.equation.slopes(np.vstack([squares.X, values[self.groups].T]), by)
        return ((squares.targets - found) * squares.roots)[0], slopes[:, 0] * squares.roots

    def errors(self, values: np.ndarray) -> np.ndarray:
        residuals = self.linearised(values, np.zeros_like(self.is_own))[0]
        return np.nan_to_num(np.bincount(self.groups, residuals**2), nan=np.inf, posinf=np.inf)

    def normal_equations(self, values: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's products of the slopes with each other, and with the residuals."""
        residuals, slopes = self.linearised(values, by)
        table = np.vstack([slopes, residuals])
        products = np.empty((len(values), len(table), len(table)))
        for i, j in zip(*np.triu_indices(len(table)), strict=True):
            products[:, i, j] = products[:, j, i] = np.bincount(self.groups, table[i] * table[j])
        return products[:, :-1, :-1], products[:, :-1, -1]

    def each_descended(self, values: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """With the shared constants held, and each group's error."""
        linear = self.is_own & self.equation.linear
        damped, damping = ~linear[self.is_own], np.full(len(values), 1e-3)
        values = self._moved(values, linear, 0.0)
        errors = self.errors(values)
        for _ in deadline.in_time(range(steps if damped.any() else 0), _STEPS_IN_A_HURRY):
            trials = self._moved(values, self.is_own, damping[:, None] * damped)
            new = self.errors(trials := self._moved(trials, linear, 0.0))
            is_better, is_settled = new < errors, ~(abs(new - errors) > self.tolerance * errors)
            values, errors = np.where(is_better[:, None], trials, values), np.fmin(new, errors)
            damping = (damping * np.where(is_better, 0.1, 20.0)).clip(max=1e8)
            if (is_settled | (damping > 1e4)).all():
                break
        return values, errors

    def descended(self, values: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The shared constants move too. After each such move the groups settle again."""
        values, errors = self.each_descended(values, steps)
        free, shared, damping = self.equation.free, self.is_shared, 1e-4
        own = self.is_own[free]
        steps = steps if shared.any() and np.isfinite(errors).all() else 0
        for _ in deadline.in_time(range(steps), 1):
            products, pull = self.normal_equations(values, free)
            arrow = self.arrow(products, values)
            pull = (pull[:, ~own] - np.vecmat(pull[:, own], arrow.levers)).sum(axis=0)
            room = (self.equation.bounds - values[0])[:, shared]
            move = bounded_move(arrow.shared[None], pull[None], damping, *room)[0]
            trials = values.copy()
            trials[:, shared] += move
            trials[:, self.is_own] -= arrow.levers @ move
            trials, new = self.each_descended(trials.clip(*self.equation.bounds), 4)
            gain = errors.sum() - new.sum()
            if gain > 0:
                values, errors = trials, new
            damping *= 0.1 if gain > 0 else 30
            if abs(gain) <= self.tolerance * errors.sum() or damping > 1e4:
                break
        return values, errors

    def arrow(self, products: np.ndarray, values: np.ndarray) -> Arrow:
        """From the products for all free constants. Those at a bound are taken as fixed."""
        is_inside = ~self.is_at_bound(values)
        products = np.nan_to_num(products * is_inside[:, None] * is_inside[:, :, None], posinf=0)
        own = self.is_own[self.equation.free]
        inverses, is_loose = pseudo_inverses(products[:, own][:, :, own])
        across = products[:, own][:, :, ~own]
        levers = inverses @ across
        shared = (products[:, ~own][:, :, ~own] - across.mT @ levers).sum(axis=0)
        return Arrow(inverses, levers, shared, is_loose)

    def is_at_bound(self, values: np.ndarray) -> np.ndarray:
        """A (groups, free constants) mask."""
        return (values == self.equation.bounds[:, None]).any(axis=0)[:, self.equation.free]

    def _moved(self, values: np.ndarray, by: np.ndarray, damping: np.ndarray | float) -> np.ndarray:
        values, (low, high) = values.copy(), self.equation.bounds
        if by.any():
            room = (low - values)[:, by], (high - values)[:, by]
            values[:, by] += bounded_move(*self.normal_equations(values, by), damping, *room)
        return values.clip(low, high)


def pseudo_inverses(
    matrices: np.ndarray, sizes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Of a stack of curvatures, and a mask of what each leaves open. `sizes` are for the scale."""
    sizes = matrices.diagonal(axis1=1, axis2=2) if sizes is None else sizes
    units = np.divide(1, np.sqrt(sizes), out=np.zeros(sizes.shape), where=sizes > 0)
    strengths, directions = np.linalg.eigh(matrices * units[:, None] * units[:, :, None])
    is_kept = strengths[:, None] > _RANK
    roots = np.where(is_kept, directions / np.sqrt(abs(strengths[:, None])), 0) * units[:, :, None]
    return roots @ roots.mT, np.sum(directions**2 * ~is_kept, axis=2) > _INVOLVED
