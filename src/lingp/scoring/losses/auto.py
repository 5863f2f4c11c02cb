"""Squared error, with the rows weighted as the noise in the residuals calls for."""

import numpy as np

from lingp.model.noise import Noise
from lingp.problem.rows import Problem
from lingp.scoring.losses.squared import Squared
from lingp.scoring.noise import likeliest_noise

_GLANCE_ROWS = 2000


class Auto(Squared):
    """The weights depend on a formula, so `lingp.refine.weighting` sets them after the search."""

    is_adaptive = True

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        # If most rows share one value, a narrow enough law would call all the others wild.
        some = problem.Y[:, :: 1 + problem.rows // _GLANCE_ROWS]
        ties = np.mean(some == np.median(some, axis=1, keepdims=True), axis=1)
        self._is_continuous = ties.max() <= 0.5
        # Several targets share their rows' weights.
        self.learns_noise = bool(self._is_continuous) and len(problem.Y) == 1

    def noise(self, residuals: np.ndarray, predictions: np.ndarray) -> Noise | None:
        if not self._is_continuous:
            return super().noise(residuals, predictions)
        return likeliest_noise(residuals, predictions)[0]
