"""RMSE and R², and how they are worded."""

import math
from collections.abc import Sequence

import numpy as np


def goodness(
    observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The root mean squared error and R² of each column of two (rows, targets) arrays."""
    if len(observed) == 0:
        return ((math.nan,) * observed.shape[1],) * 2
    with np.errstate(all="ignore"):
        scale = np.maximum(abs(observed).max(axis=0), np.finfo(float).tiny)  # Squares may overflow.
        scaled = observed / scale  # Changed in place: on a million rows each copy counts.
        mean = np.average(scaled, axis=0, weights=weights)
        variance = np.average((scaled - mean) ** 2, axis=0, weights=weights)
        scaled -= predicted / scale
        squared = np.average(np.square(scaled, out=scaled), axis=0, weights=weights)
        r2 = np.where(variance > 0, 1 - squared / variance, squared == 0)
        return tuple((np.sqrt(squared) * scale).tolist()), tuple(r2.tolist())


def errors_text(errors: Sequence[float], r2: Sequence[float], targets: Sequence[str]) -> str:
    """A regression's RMSE and R², or without R² a classifier's error rate."""
    if not r2:
        return f"error rate {errors[0]:.1%}"
    pairs = zip(errors, r2, strict=True)
    return per_target([f"RMSE {rmse:.4g}, R² {share:z.4f}" for rmse, share in pairs], targets)


def per_target(texts: Sequence[str], targets: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return "; ".join(f"{text} for {name}" for text, name in zip(texts, targets, strict=True))
