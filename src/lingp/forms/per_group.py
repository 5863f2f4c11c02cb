"""One equation with constants for each group: its starts, its errors, its doubts and its length."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lingp import deadline
from lingp.errors import LingpError
from lingp.forms.doubts import excess_scatter, inseparable_text, patterns
from lingp.forms.equation import Equation
from lingp.forms.group_squares import SETTLED, Arrow, GroupSquares, pseudo_inverses
from lingp.forms.polish import LEAST_DIGITS, Fitter
from lingp.forms.squares import Squares
from lingp.forms.starts import best_constants
from lingp.model.groups import GroupValues
from lingp.model.noise import Noise
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher, sample_of, with_known_noise
from lingp.refine.numbers import FITTED_PRICE
from lingp.scoring.losses import loss_of
from lingp.tables.table import listed

_PROBES = 4  # Groups that get a global search of their own, to give the others their starts.
_FIRST_STEPS, _STEPS = 8, 40
_REWEIGHTINGS = 8
_TIE = 1e-4  # Of a group's error. Within it the earlier start wins, so twins stay in one order.
_STRAY = 4.0  # A group with this many times the usual misfit may be at a wrong optimum.
_MOST_LABELS = 5
_PROBING, _DESCENDING, _MENDING = 0.25, 0.6, 0.5  # Each step's share of the time that is then left.


@dataclass(frozen=True, eq=False)
class GroupFitter:
    """An equation on a finisher's rows. Tables of values have a row for each group present."""

    equation: Equation
    finisher: Finisher
    is_own: np.ndarray
    tolerance: float = SETTLED

    @cached_property
    def present(self) -> tuple[np.ndarray, np.ndarray]:
        """The groups that have rows, and each row's place among them."""
        return np.unique(self.finisher.problem.groups, return_inverse=True)

    @cached_property
    def plain(self) -> GroupSquares:
        """Under the rows' own weights."""
        problem, loss = self.finisher.problem, self.finisher.scorer.loss
        X, weights = Fitter(self.equation, problem, loss).X, loss.weights(problem)
        squares = Squares(self.equation, X, problem.Y, np.sqrt(weights / weights.sum())[None])
        return GroupSquares(squares, self.present[1], self.is_own, self.tolerance)

    def outputs(self, values: np.ndarray) -> np.ndarray:
        columns = np.vstack([self.plain.squares.X, values[self.present[1]].T])
        return self.equation.slopes(columns, np.zeros_like(self.is_own))[0]

    def near(self, values: np.ndarray) -> GroupSquares:
        """The least squares that stand for the loss near these values."""
        problem, loss, plain = self.finisher.problem, self.finisher.scorer.loss, self.plain.squares
        total = problem.rows if problem.weights is None else problem.weights.sum()
        factors = loss.linearise(problem.Y, self.outputs(values))[1]
        roots = np.sqrt(loss.weights(problem) * factors / total)[None]
        return replace(self.plain, squares=replace(plain, roots=roots))

    def settled(self, values: np.ndarray) -> np.ndarray:
        for _ in range(1 if self.finisher.scorer.loss.is_quadratic else _REWEIGHTINGS):
            values = self.near(values).descended(values, _STEPS)[0]
        return values

    def best_values(self, pooled: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Every group tries the fit to all rows and those to a few groups. Strays search alone."""
        sizes, plain = np.bincount(self.present[1]), self.plain
        members = np.split(np.argsort(self.present[1], kind="stable"), sizes.cumsum()[:-1])
        probes = np.lexsort((random.random(len(sizes)), -sizes))[:_PROBES]
        probes = probes[sizes[probes] > self.equation.free.sum()]
        with deadline.share(_PROBING):
            found = [
                self._alone(self.equation, members[k], random) for k in deadline.in_time(probes)
            ]
        starts = [pooled, *(values for values in found if values is not None)]
        options = starts if plain.is_shared.any() else starts[:1]
        with deadline.share(_DESCENDING):
            fits = [
                plain.descended(self._best_of(starts, shared), _STEPS)
                for shared in deadline.in_time(options, 1)
            ]
        least = min(errors.sum() for _, errors in fits)
        values, errors = next(fit for fit in fits if fit[1].sum() <= least * (1 + _TIE))
        shared = zip(self.equation.constants, values[0].tolist(), plain.is_shared, strict=True)
        bounds = {name: (value, value) for name, value, is_shared in shared if is_shared}
        form = replace(self.equation.form, start={}, bounds={**self.equation.form.bounds, **bounds})
        held, trials = replace(self.equation, form=form), values.copy()
        with deadline.share(_MENDING):
            for group in deadline.in_time(self._strays(errors, probes, sizes)):
                if (own := self._alone(held, members[group], random)) is not None:
                    trials[group] = own
        is_better = plain.errors(trials) < errors * (1 - _TIE)
        return self.settled(np.where(is_better[:, None], trials, values))

    def finished(self, values: np.ndarray, structure: float, labels: Sequence[str]) -> Finished:
        """`labels` name all the groups, also those without rows here."""
        finisher, free = self.finisher, self.equation.free
        scorer, given, own = finisher.scorer, finisher.given, self.is_own[free]
        values = np.nan_to_num(values)
        error = scorer.loss.mean(finisher.problem, self.outputs(values))
        short = np.array([[float(f"{x:.{LEAST_DIGITS}g}") for x in row] for row in values.tolist()])
        short = short.clip(*self.equation.bounds)
        if scorer.loss.mean(finisher.problem, self.outputs(short)) <= error * (
            1 + _TIE / given.rows
        ):
            values = short
        error = scorer.loss.mean(finisher.problem, self.outputs(values))
        if not math.isfinite(error):
            return Finished(self.equation.formula(values[0]), math.inf, math.inf, math.inf)
        squares = self.near(values)
        products = squares.normal_equations(values, free)[0]
        arrow = squares.arrow(products, values)
        sizes = products.diagonal(axis1=1, axis2=2).sum(axis=0, keepdims=True)[:, ~own]
        inverse, is_loose = (part[0] for part in pseudo_inverses(arrow.shared[None], sizes))
        spent = (~own).sum() + np.bincount(self.present[1]).clip(max=own.sum()).sum()
        spare = given.rows - spent
        variance = scorer.loss.dispersion(max(error, scorer.floor)) / max(spare, 1)
        length = structure + self._price(values, products[:, own][:, :, own], arrow, variance)
        length += given.rows / 2 * math.log(scorer.loss.as_variance(max(error, scorer.floor)))
        length += given.rows / 2 * math.log(given.rows / spare) - spent / 2 if spare > 0 else np.inf
        if given.dispersion:
            variance = given.dispersion / scorer.loss.weights(given).sum()
        is_unsure = squares.is_at_bound(values) | (spare < 1)
        is_unsure[:, ~own] |= is_loose
        # What moves with a loose shared constant is loose too.
        is_unsure[:, own] |= arrow.is_loose | (arrow.levers[:, :, is_loose] != 0).any(axis=2)
        found = self._found(values, _covariances(arrow, inverse) * variance, is_unsure, len(labels))
        outputs = self.outputs(values)
        residuals = (given.Y - outputs) * np.sqrt(given.precisions * given.rows / max(spare, 1))
        if scorer.loss.learns_noise:  # The law that the errors assume.
            law = replace(finisher.noise or Noise(1.0), scale=1.0)
            noise: Noise | None = replace(
                law, scale=math.sqrt(np.mean((residuals / law.shape(outputs)) ** 2))
            )
        else:
            noise = scorer.loss.noise(residuals[0], outputs[0])
        noises = (noise,) if noise else ()
        error = scorer.loss.reported(given, outputs)
        found = replace(found, error=error, length=length, score=length, noises=noises)
        found = with_known_noise(found, given)
        doubts = list(self._doubts(squares, values, is_unsure, labels))
        if spare > 0 and error > scorer.floor:
            residuals, names = squares.linearised(values, free)[0], self.equation.inputs
            doubts += patterns(
                names, squares.squares.X, np.zeros((0, given.rows)), residuals, spent
            )
        if found.chi_squared is not None:
            doubts += excess_scatter(found.chi_squared, spare)
        return replace(found, doubts=tuple(doubts))

    def _alone(
        self, equation: Equation, rows: np.ndarray, random: np.random.Generator
    ) -> np.ndarray | None:
        """The global search on one group's rows; None if the equation has no value on them."""
        problem = sample_of(self.finisher.problem.take(rows))
        try:
            return best_constants(Fitter(equation, problem, loss_of(problem)), random)
        except LingpError:
            return None

    def _best_of(self, starts: list[np.ndarray], shared: np.ndarray) -> np.ndarray:
        best = np.tile(shared, (len(self.present[0]), 1))
        least = np.full(len(best), np.inf)
        for start in deadline.in_time(starts, 1):
            trials = np.where(self.is_own, start, best)
            trials, errors = self.plain.each_descended(trials, _FIRST_STEPS)
            is_better = errors < least * (1 - _TIE)
            best, least = (
                np.where(is_better[:, None], trials, best),
                np.where(is_better, errors, least),
            )
        return best

    def _strays(self, errors: np.ndarray, probes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Groups that fit much worse than the probes, both as they are and for their own spread."""
        squares, groups = self.plain.squares, self.present[1]
        if not (len(probes) and (self.is_own & ~self.equation.linear).any()):
            return np.zeros(0, int)
        weights, y = squares.roots[0] ** 2, squares.targets[0]
        means = np.bincount(groups, weights * y) / np.bincount(groups, weights)
        spreads = np.bincount(groups, weights * (y - means[groups]) ** 2)
        each = errors / np.maximum(sizes - self.is_own.sum(), 1)
        misfits = np.array([each, each / (spreads / sizes)])
        usual = np.median(misfits[:, probes], axis=1, keepdims=True)
        is_noise = errors <= self.finisher.scorer.floor
        return np.flatnonzero((misfits > _STRAY * usual).all(axis=0) & ~is_noise)

    def _price(self, values: np.ndarray, own: np.ndarray, arrow: Arrow, variance: float) -> float:
        """Occam's factor. The groups' own constants come from a normal law with their spread."""
        table = values[:, self.is_own]
        spreads, count = table.std(axis=0, ddof=len(table) > 1), len(table)
        shared = abs(values[0, self.plain.is_shared])
        stacks = own * spreads * spreads[:, None], arrow.shared * shared * shared[:, None]
        digits = sum(
            np.log1p(
                np.linalg.eigvalsh(np.nan_to_num(s / variance).clip(-1e99, 1e99)).clip(0)
            ).sum()
            for s in stacks
        )
        centres = np.log1p(np.nan_to_num(count * (table.mean(axis=0) / spreads) ** 2, posinf=0))
        prices = FITTED_PRICE * (2 * len(spreads) + len(shared))
        return float(digits + centres.sum() + (count - 1) * len(spreads)) / 2 + prices

    def _found(
        self, values: np.ndarray, covariances: np.ndarray, is_unsure: np.ndarray, count: int
    ) -> Finished:
        """The formula over the groups' constants, and those for all `count` groups."""
        equation, own = self.equation, self.is_own[self.equation.free]
        names, first = tuple(np.compress(self.is_own, equation.constants).tolist()), (~own).sum()
        errors = np.sqrt(abs(covariances.diagonal(axis1=1, axis2=2)))
        errors[np.hstack([is_unsure[:, ~own], is_unsure[:, own]])] = np.inf
        others = tuple(name for name in equation.constants if name not in names)
        outer = replace(equation, inputs=equation.inputs + names, constants=others)
        formula = outer.formula(values[0, ~self.is_own])
        formula = formula.with_covariance(covariances[0, :first, :first])
        formula = formula.without_errors(np.isinf(errors[0, :first]))

        def for_all(table: np.ndarray) -> tuple[tuple[float, ...], ...]:
            whole = np.full((count, table[0].size), np.nan)
            whole[self.present[0]] = table.reshape(len(table), -1)
            return tuple(map(tuple, whole.tolist()))

        tables = values[:, self.is_own], errors[:, first:], covariances
        groups = GroupValues(names, *map(for_all, tables))
        return Finished(formula, math.inf, math.inf, math.inf, groups=groups)

    def _doubts(
        self,
        squares: GroupSquares,
        values: np.ndarray,
        is_unsure: np.ndarray,
        labels: Sequence[str],
    ) -> Iterator[str]:
        names = np.compress(self.equation.free, self.equation.constants)
        is_held = squares.is_at_bound(values)

        def where(mask: np.ndarray) -> str:
            some = [labels[group] for group in self.present[0][mask]]
            more = f" and {len(some) - _MOST_LABELS:,} more" * (len(some) > _MOST_LABELS)
            return "In every group" if mask.all() else f"In {listed(some[:_MOST_LABELS])}{more}"

        for name, mask in zip(names, is_held.T, strict=True):
            if mask.any():
                yield f"{where(mask)}, {name} stopped at its bound."
        if (is_loose := is_unsure & ~is_held).any():
            text = inseparable_text(names[is_loose.any(axis=0)].tolist())
            yield f"{where(is_loose.any(axis=1))}, t{text[1:]}"


def _covariances(arrow: Arrow, shared: np.ndarray) -> np.ndarray:
    """For each group: the inverse curvature of the shared constants and then its own."""
    across = -arrow.levers @ shared
    own = arrow.own_inverses - across @ arrow.levers.mT
    return np.block(
        [[np.broadcast_to(shared, (len(own), *shared.shape)), across.mT], [across, own]]
    )
