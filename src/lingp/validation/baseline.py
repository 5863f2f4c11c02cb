"""The linear model that a formula has to beat."""

import numpy as np
lazy from scipy.optimize import minimize

from lingp.model.outputs import probabilities
from lingp.problem.rows import Problem
from lingp.scoring.losses import loss_named

_PENALTIES = np.logspace(-8, 3, 23)


def linear_outputs(problem: Problem, X: np.ndarray) -> np.ndarray:
    """Fit ridge or logistic regression; return its (rows, outputs) for the (inputs, rows) `X`."""
    weights = np.ones(problem.rows) if problem.weights is None else problem.weights
    weights = weights / weights.mean()
    centre = np.average(problem.X, axis=1, weights=weights)
    extent = np.ptp(problem.X, axis=1)
    extent[extent == 0] = np.inf  # A constant column becomes 0.
    known, new = ((inputs.T - centre) / extent for inputs in (problem.X, X))
    spread = np.where(np.isinf(extent), 1, known.std(axis=0))
    fit = _logistic if loss_named(problem.loss).classifies else _ridge
    slopes, intercept = fit(known / spread, problem.Y.T, weights)
    return new / spread @ slopes + intercept


def _ridge(X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The penalty is the one with the least leave-one-out error."""
    mean, roots = np.average(Y, axis=0, weights=weights), np.sqrt(weights)[:, None]
    scale = abs(Y - mean).max() or 1.0
    centred = roots * (Y - mean) / scale
    left, singular, right = np.linalg.svd(roots * X, full_matrices=False)
    projected = left.T @ centred

    def left_out_error(penalty: float) -> float:
        shrink = singular**2 / (singular**2 + penalty)
        free = np.maximum(1 - left**2 @ shrink - weights / len(X), np.finfo(float).eps)
        return float((((centred - left * shrink @ projected) / free[:, None]) ** 2).sum())

    penalty = min(_PENALTIES, key=left_out_error)
    return right.T * (singular / (singular**2 + penalty)) @ projected * scale, mean


def _logistic(X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The penalty is half the squared slopes, as scikit-learn's is by default."""
    design = np.column_stack([X, np.ones(len(X))])
    truth = np.column_stack([1 - Y, Y]) if Y.shape[1] == 1 else Y

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat.reshape(-1, Y.shape[1])
        chances = probabilities(design @ coefficients)
        right = np.maximum((chances * truth).sum(axis=1), np.finfo(float).tiny)
        gradient = design.T @ (weights[:, None] * (chances[:, -Y.shape[1] :] - Y))
        gradient[:-1] += coefficients[:-1]
        return (coefficients[:-1] ** 2).sum() / 2 - weights @ np.log(right), gradient.ravel()

    start = np.zeros(design.shape[1] * Y.shape[1])
    best = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(-1, Y.shape[1])
    return best[:-1], best[-1]
