"""Finding inputs along which a model's residuals still have a pattern."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc

from lingp.model.noise import Noise

_FALSE_ALARM_RATE = 0.01
_LEAST_SHARE = 0.05
_DEGREE = 3
_MOST_ROWS = 20_000
_ROUNDING = 1e-9
_OUTLIER_MEDIANS = 4.5  # About three standard deviations of normal noise.


class Trend(NamedTuple):
    input: str
    target: str
    share: float  # Of the residuals' variance.


def residual_trends(
    names: Sequence[str],
    X: np.ndarray,
    targets: Sequence[str],
    observed: np.ndarray,
    predicted: np.ndarray,
    weights: np.ndarray | None = None,
    noises: Sequence[Noise] = (),
) -> list[Trend]:
    """Trends that are both large and beyond chance, strongest first. Arrays have a row per name.

    Residuals are fitted by a cubic in each input's rank. The score test uses White's variance,
    so noise that merely grows with an input is no trend. Residuals are measured against
    each target's noise, and clipped where that has heavy tails.
    """
    rows = slice(None, None, X.shape[1] // _MOST_ROWS + 1)
    weights = np.ones(X.shape[1])[rows] if weights is None else weights[rows]
    residuals = {}
    for index, target in enumerate(targets):
        noise = noises[index] if noises else Noise(1.0)
        actual, fitted = observed[index, rows], predicted[index, rows]
        shape = noise.shape(fitted)
        shape[shape == 0] = np.inf
        errors, actual = (actual - fitted) / shape, actual / shape
        if noise.tails < np.inf:
            limit = _OUTLIER_MEDIANS * np.median(abs(errors))
            errors = errors.clip(-limit, limit)
        errors = (errors - np.average(errors, weights=weights)) * np.sqrt(weights)
        if abs(errors).max() > _ROUNDING * abs(actual).max():
            residuals[target] = errors / abs(errors).max()
    trends = []
    for name, values in zip(names, X[:, rows], strict=True):
        basis = _rank_polynomials(values)
        for target, errors in residuals.items() if basis.size else ():
            share = float(((errors @ basis) ** 2).sum() / (errors @ errors))
            tests = len(names) * len(targets)
            if share >= _LEAST_SHARE and _p_value(basis, errors) * tests < _FALSE_ALARM_RATE:
                trends.append(Trend(name, target, share))
    return sorted(trends, key=lambda trend: -trend.share)


def _rank_polynomials(values: np.ndarray) -> np.ndarray:
    """Orthonormal columns of mean 0; fewer than three if the input has few different values."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[codes] / len(values) - 0.5
    powers = np.vander(ranks, min(_DEGREE + 1, len(distinct)), increasing=True)
    return np.linalg.qr(powers)[0][:, 1:]


def _p_value(basis: np.ndarray, errors: np.ndarray) -> float:
    scores = basis * errors[:, None]
    total = scores.sum(axis=0)
    return float(chdtrc(len(total), total @ np.linalg.pinv(scores.T @ scores) @ total))
