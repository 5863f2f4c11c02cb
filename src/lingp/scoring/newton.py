"""Fitting all of a program's parameters under any loss, on any number of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lingp.kernels.cholesky import add_products, solve_damped, substitute
from lingp.kernels.operators import PARAMETER
from lingp.problem.rows import Problem
from lingp.program.slopes import slopes_in_blocks
from lingp.scoring.losses import Loss

_LEAST_SLACK = 0.02  # Of 1 - leverage. A curved formula is far from linear in a row with less.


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
    for _ in range(steps if len(parameters) and np.isfinite(here.error) else 0):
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
    factor, rise = cholesky(fit.curvature), 0.0
    with np.errstate(all="ignore"):
        for _, table in whitened(nodes, outputs, problem, loss):
            substitute(factor, table.reshape(len(table), -1))
            slack = np.maximum(1 - np.einsum("ijk,ijk->jk", table[:-1], table[:-1]), _LEAST_SLACK)
            rise += np.sum(table[-1] ** 2 * (slack**-loss.leverage_power - 1))
    return float(rise) if np.isfinite(rise) else np.inf


def expand(nodes: np.ndarray, outputs: Sequence[int], problem: Problem, loss: Loss) -> Quadratic:
    count = len(parameters_of(nodes))
    products, error = np.zeros((count + 1, count + 1)), 0.0
    with np.errstate(all="ignore"):
        for part, table in whitened(nodes, outputs, problem, loss):
            error += part
            add_products(table.reshape(count + 1, -1), products)
    products += np.tril(products, -1).T  # The kernel fills only the lower triangle.
    error = float(error) if np.isfinite(error) else np.inf
    return Quadratic(error, products[count, :count].copy(), products[:count, :count].copy())


def least_squares(table: np.ndarray) -> Quadratic:
    """For slopes above residuals. BLAS would wake its threads for each of many such calls."""
    products = np.zeros((len(table), len(table)))
    add_products(np.ascontiguousarray(table), products)
    products += np.tril(products, -1).T
    return Quadratic(products[-1, -1], products[-1, :-1].copy(), products[:-1, :-1].copy())


def whitened(
    nodes: np.ndarray, outputs: Sequence[int], problem: Problem, loss: Loss
) -> Iterator[tuple[float, np.ndarray]]:
    """Per block of rows: its part of the mean loss, and its weighted slopes above its residuals."""
    if problem.whiten:
        blocks = whitened(nodes, outputs, replace(problem, whiten=None), loss)
        table = problem.whiten(np.concatenate([block[:, 0] for _, block in blocks], axis=1))
        yield float(np.sum(table[-1] ** 2)), np.ascontiguousarray(table[:, None])
        return
    total = problem.rows if problem.weights is None else problem.weights.sum()
    weights = loss.weights(problem)
    for rows, values, table in slopes_in_blocks(nodes, outputs, problem.X):
        losses = loss.of_rows(problem.Y[:, rows], values)
        part = np.sum(losses if problem.weights is None else losses * problem.weights[rows]) / total
        table[-1], factors = loss.whiten(problem.Y[:, rows], values, table[:-1])
        roots = np.sqrt(weights[rows] / total)
        table[:-1] *= factors * roots
        table[-1] *= roots
        yield part, table


def _solve(matrix: np.ndarray, right: np.ndarray, damping: float) -> tuple[np.ndarray, float]:
    x = np.empty_like(right)
    return x, solve_damped(matrix, right, len(x), damping, np.empty_like(matrix), x)
