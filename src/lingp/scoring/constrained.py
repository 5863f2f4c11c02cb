"""Fitting a program's parameters under linear conditions on its values.

Each step is a quadratic program. For the weights of a read-out the first one is exact.
"""

import math
from collections.abc import Sequence

import numpy as np
lazy from scipy.optimize import nnls

from lingp.knowledge.probes import Probes
from lingp.problem.rows import Problem
from lingp.program.slopes import slopes_in_blocks
from lingp.scoring.losses import Loss
from lingp.scoring.newton import Quadratic, fit_parameters, parameters_of

# Kept from a bound that binds, in the target's scale, so that it also holds between the probes.
_MARGIN = 1e-3
_HALVINGS = 4
_NEGLIGIBLE = 1e-9  # As a share of the largest of its kind.


def fit_within(
    probes: Probes,
    nodes: np.ndarray,
    outputs: Sequence[int],
    problem: Problem,
    loss: Loss,
    steps: int,
    ridge: np.ndarray | None = None,
) -> Quadratic:
    """As `fit_parameters`. The error is infinite if it finds no way to meet the probes."""
    parameters, points = parameters_of(nodes), probes.points_over(problem.names)

    def measure() -> tuple[Quadratic, np.ndarray]:
        shortfalls = probes.shortfalls(probes.values(nodes, outputs, problem.names))
        return fit_parameters(nodes, outputs, problem, loss, 0, ridge), shortfalls

    here, shortfalls = measure()
    margins = np.where(probes.is_late, _MARGIN, shortfalls.clip(0, _MARGIN)) * ~probes.is_equality
    best, values = here._replace(error=math.inf), nodes["value"].copy()
    for step_number in range(steps + 1):
        if not shortfalls.any():
            gain = best.error - here.error
            if gain > 0:
                best, values = here, nodes["value"].copy()
            if not gain > 0.01 * here.error / problem.rows:
                break
        if step_number == steps or not (len(parameters) and np.isfinite(shortfalls).all()):
            break
        _, *blocks = zip(*slopes_in_blocks(nodes, outputs, points), strict=True)
        seen, slopes = (np.concatenate(block, axis=-1) for block in blocks)
        with np.errstate(all="ignore"):
            matrix, needs = probes.sums(slopes[:-1]).T, probes.floors - probes.sums(seen)
            tries = (_step(here, matrix, needs + m, probes.is_equality) for m in (margins, 0))
            if (step := next((s for s in tries if s is not None), None)) is None:
                break
        origin, worst, error = nodes["value"][parameters], shortfalls.max(), here.error
        for halving in range(_HALVINGS):
            moved = origin + step / 2**halving
            # What cancels up to rounding is 0, so that tidying can drop its term.
            nodes["value"][parameters] = np.where(abs(moved) > 1e-13 * abs(origin), moved, 0.0)
            here, shortfalls = measure()
            is_defined = math.isfinite(here.error + shortfalls.max())
            if is_defined and (shortfalls.max() < worst or here.error <= error):
                break
        else:
            break
    nodes["value"] = values
    return best


def _step(
    fit: Quadratic, matrix: np.ndarray, needs: np.ndarray, is_equality: np.ndarray
) -> np.ndarray | None:
    """The best δ with matrix·δ >= needs, or equal to them; None if there is none.

    Equalities are solved by least squares, and the rest in their null space.
    """
    if not all(np.isfinite(part).all() for part in (matrix, needs, fit.curvature, fit.pull)):
        return None
    sizes = np.sqrt(fit.curvature.diagonal())
    sizes[sizes == 0] = 1.0
    matrix, pull = matrix / sizes, fit.pull / sizes
    curvature = fit.curvature / sizes / sizes[:, None] + 1e-10 * np.eye(len(sizes))
    step, free = np.zeros(len(sizes)), np.eye(len(sizes))
    if is_equality.any():
        left, gains, right = np.linalg.svd(matrix[is_equality], is_equality.sum() < len(sizes))
        rank = int((gains > _NEGLIGIBLE * gains[0]).sum())
        step = right[:rank].T @ (left[:, :rank].T @ needs[is_equality] / gains[:rank])
        free = right[rank:].T
    if not free.size:
        return step / sizes
    gains, axes = np.linalg.eigh(free.T @ curvature @ free)
    whitening = free @ axes / np.sqrt(gains.clip(1e-10))
    step = step + whitening @ (whitening.T @ (pull - curvature @ step))
    rows = matrix[~is_equality]
    move = _least_distance(rows @ whitening, needs[~is_equality] - rows @ step)
    return None if move is None else (step + whitening @ move) / sizes


def _least_distance(matrix: np.ndarray, needs: np.ndarray) -> np.ndarray | None:
    """The shortest z with matrix·z >= needs (Lawson and Hanson, chapter 23)."""
    norms = np.linalg.norm(matrix, axis=1)
    movable = norms > _NEGLIGIBLE * norms.max(initial=0)
    matrix, needs = matrix[movable] / norms[movable, None], needs[movable] / norms[movable]
    if (unit := needs.max(initial=0)) <= 0:
        return np.zeros(matrix.shape[1])
    table = np.vstack([matrix.T, needs / unit])
    wanted = np.eye(len(table))[-1]
    try:
        residual = table @ nnls(table, wanted)[0] - wanted
    except RuntimeError, ValueError:  # It did not converge, or a need is beyond all numbers.
        return None
    return -unit * residual[:-1] / residual[-1] if residual[-1] < -_NEGLIGIBLE else None
