"""Fitting all of a program's parameters under any loss, on any number of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from lingp import deadline
from lingp.kernels.cholesky import add_products, solve_damped, substitute
from lingp.kernels.operators import PARAMETER
from lingp.problem.rows import Problem
from lingp.program.evaluator import Evaluator
from lingp.program.slopes import blocks_of, slopes_in_blocks, taken_alone
from lingp.scoring.losses import Loss

_LEAST_SLACK = 0.02  # Of 1 - leverage. A curved formula is far from linear in a row with less.
_STEPS_IN_A_HURRY = 2  # Enough from near the optimum, where a search leaves its finds.


class Quadratic(NamedTuple):
    """The mean loss near some parameters: error - 2·pull·δ + δ·curvature·δ, for squared loss."""

    error: float
    pull: np.ndarray
    curvature: np.ndarray

    def step(self) -> np.ndarray:
        return _solve(self.curvature, self.pull, 1e-12)[0]

    def covariance(self) -> np.ndarray:
        """The curvature's inverse; the parameters' covariance is this times error / rows."""
        root, inverse = np.eye(len(self.pull)), np.zeros_like(self.curvature)
        substitute(cholesky(self.curvature), root)
        add_products(np.ascontiguousarray(root.T), inverse)
        return inverse + np.tril(inverse, -1).T


class _Block(NamedTuple):
    """Some rows. An output has slopes only for the parameters that reach it, mostly its own few."""

    error: float  # Their part of the mean loss.
    places: list[np.ndarray]  # For each output, those parameters.
    tables: list[np.ndarray]  # For each output, its weighted slopes above its residuals.
    coupling: np.ndarray | None = None  # The weights on the tables that give the slopes' mean.

    def summed(self, weights: np.ndarray, count: int) -> np.ndarray:
        """The (parameters, rows) sum of the outputs' slopes under (outputs, rows) weights."""
        total = np.zeros((count, weights.shape[1]))
        for places, table, row in zip(self.places, self.tables, weights, strict=True):
            total[places] += table[:-1] * row
        return total


def cholesky(matrix: np.ndarray) -> np.ndarray:
    """The lower factor, with infinity on the diagonal for what the matrix does not determine."""
    factor, spare = np.zeros_like(matrix), np.zeros(len(matrix))
    solve_damped(matrix, spare, len(matrix), 1e-13, factor, spare.copy())
    return factor


def parameters_of(nodes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(nodes["op"] == PARAMETER)


def fit_parameters(
    nodes: np.ndarray,
    outputs: Sequence[int],
    problem: Problem,
    loss: Loss,
    steps: int,
    ridge: np.ndarray | None = None,
) -> Quadratic:
    """Change the parameters θ in `nodes` by up to `steps` damped Gauss-Newton steps.

    With `ridge` they minimise the error plus Σ ridge·θ², and the curvature includes it.
    """
    parameters, damping = parameters_of(nodes), 1e-12

    def measure() -> tuple[Quadratic, float]:
        fit = expand(nodes, outputs, problem, loss)
        if ridge is None:
            return fit, fit.error
        pull = ridge * nodes["value"][parameters]
        total = fit.error + loss.newton_scale * float(np.sum(pull * nodes["value"][parameters]))
        return Quadratic(fit.error, fit.pull - pull, fit.curvature + np.diag(ridge)), total

    here, least = measure()
    steps = steps if len(parameters) and np.isfinite(here.error) else 0
    for _ in deadline.in_time(range(steps), _STEPS_IN_A_HURRY):
        step, gain = _solve(here.curvature, here.pull, damping)
        if not gain > 0.003 * here.error / problem.rows:
            break
        origin = nodes["value"][parameters]
        nodes["value"][parameters] = origin + step
        there, total = measure()
        if total < least:
            here, least, damping = there, total, damping / 30
        else:
            nodes["value"][parameters] = origin
            damping = max(30 * damping, 1e-6)
    return here


def optimism(
    nodes: np.ndarray, outputs: Sequence[int], fit: Quadratic, problem: Problem, loss: Loss
) -> float:
    """How much leaving each row out in turn would raise the mean loss, from the rows' leverages."""
    with np.errstate(all="ignore"):
        rise = sum(
            np.sum(squares * (np.maximum(1 - leverages, _LEAST_SLACK) ** -loss.leverage_power - 1))
            for squares, leverages in _leverages(_blocks(nodes, outputs, problem, loss), fit)
        )
    return float(rise) if np.isfinite(rise) else np.inf


def _leverages(blocks: Iterator[_Block], fit: Quadratic) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Squared residuals and their leverages. A row of coupled outputs is one observation."""
    first, count = next(blocks), len(fit.pull)
    # With the parameters that several outputs share last, the factor keeps the outputs apart.
    is_shared = np.bincount(np.concatenate(first.places), minlength=count) > 1
    order = np.argsort(is_shared, kind="stable")
    factor, ranks = cholesky(fit.curvature[np.ix_(order, order)]), np.argsort(order)
    for block in chain([first], blocks):
        if block.coupling is not None:
            residuals = np.array([table[-1] for table in block.tables])
            squares = np.sum(residuals**2, axis=0)
            slopes = block.summed(residuals / np.sqrt(squares + 1e-300), count)
            yield squares, _squared_lengths(factor, slopes[order])
            continue
        for places, table in zip(block.places, block.tables, strict=True):
            reached = np.union1d(ranks[places], ranks[is_shared])
            slopes = np.zeros((len(reached), table.shape[1]))
            slopes[np.searchsorted(reached, ranks[places])] = table[:-1]
            yield table[-1] ** 2, _squared_lengths(factor[np.ix_(reached, reached)], slopes)


def _squared_lengths(factor: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    substitute(factor, slopes)
    return np.einsum("ij,ij->j", slopes, slopes)


def expand(nodes: np.ndarray, outputs: Sequence[int], problem: Problem, loss: Loss) -> Quadratic:
    count = len(parameters_of(nodes))
    error, pull, curvature = 0.0, np.zeros(count), np.zeros((count, count))
    with np.errstate(all="ignore"):
        for block in _blocks(nodes, outputs, problem, loss):
            error += block.error
            for places, table in zip(block.places, block.tables, strict=True):
                own = least_squares(table)
                pull[places] += own.pull
                curvature[places[:, None], places] += own.curvature
            if block.coupling is not None:
                curvature -= _products(block.summed(block.coupling, count))
    return Quadratic(float(error) if np.isfinite(error) else np.inf, pull, curvature)


def least_squares(table: np.ndarray) -> Quadratic:
    """For slopes above residuals."""
    products = _products(table)
    return Quadratic(products[-1, -1], products[-1, :-1].copy(), products[:-1, :-1].copy())


def _products(table: np.ndarray) -> np.ndarray:
    """BLAS would wake its threads for each of many such calls."""
    lower = np.zeros((len(table), len(table)))
    add_products(np.ascontiguousarray(table), lower)
    products = lower + lower.T
    np.fill_diagonal(products, lower.diagonal())
    return products


def _blocks(
    nodes: np.ndarray, outputs: Sequence[int], problem: Problem, loss: Loss
) -> Iterator[_Block]:
    """What `whitened` holds, in a size that grows with the outputs and not with their square."""
    if len(outputs) == 1:
        places = [np.arange(len(parameters_of(nodes)))]
        for error, table in whitened(nodes, outputs, problem, loss):
            yield _Block(error, places, [table[:, 0]])
        return
    parts = [taken_alone(nodes, output) for output in outputs]
    evaluate, weigh = Evaluator(nodes, outputs, len(problem.X)), _weigher(problem, loss)
    for rows in blocks_of(problem.rows):
        X = problem.X[:, rows]
        error, residuals, factors = weigh(rows, values := evaluate(X, X.shape[1]))
        tables = [next(slopes_in_blocks(own, root, X))[2][:, 0] for own, root, _ in parts]
        for table, row, factor in zip(tables, residuals, factors, strict=True):
            table[:-1] *= factor
            table[-1] = row
        chances = loss.coupling(values)
        roots = None if chances is None else np.sqrt(chances)
        yield _Block(error, [places for *_, places in parts], tables, roots)


def whitened(
    nodes: np.ndarray, outputs: Sequence[int], problem: Problem, loss: Loss
) -> Iterator[tuple[float, np.ndarray]]:
    """Per block of rows: its part of the mean loss, and its weighted slopes above its residuals."""
    if problem.whiten:
        blocks = whitened(nodes, outputs, replace(problem, whiten=None), loss)
        table = problem.whiten(np.concatenate([block[:, 0] for _, block in blocks], axis=1))
        deadline.check()
        yield float(np.sum(table[-1] ** 2)), np.ascontiguousarray(table[:, None])
        return
    weigh = _weigher(problem, loss)
    for rows, values, table in slopes_in_blocks(nodes, outputs, problem.X):
        error, table[-1], factors = weigh(rows, values)
        if (chances := loss.coupling(values)) is not None:
            table[:-1] -= np.sum(table[:-1] * chances, axis=1, keepdims=True)
        table[:-1] *= factors
        yield error, table


def _weigher(
    problem: Problem, loss: Loss
) -> Callable[[slice, np.ndarray], tuple[float, np.ndarray, np.ndarray]]:
    """From some rows' values to their part of the mean loss, residuals and factors on slopes."""
    total = problem.rows if problem.weights is None else problem.weights.sum()
    weights = loss.weights(problem)

    def weigh(rows: slice, values: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        deadline.check()
        losses = loss.of_rows(problem.Y[:, rows], values)
        part = np.sum(losses if problem.weights is None else losses * problem.weights[rows]) / total
        residuals, factors = loss.whiten(problem.Y[:, rows], values)
        roots = np.sqrt(weights[rows] / total)
        return part, residuals * roots, factors * roots

    return weigh


def _solve(matrix: np.ndarray, right: np.ndarray, damping: float) -> tuple[np.ndarray, float]:
    x = np.empty_like(right)
    return x, solve_damped(matrix, right, len(x), damping, np.empty_like(matrix), x)
