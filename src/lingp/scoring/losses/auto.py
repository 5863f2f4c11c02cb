"""Squared error, with the rows weighted as the noise in the residuals calls for."""

import numpy as np

from lingp.model.noise import Noise
from lingp.problem.rows import Problem
from lingp.scoring.losses.squared import Squared
from lingp.scoring.noise import likeliest_noise


class Auto(Squared):
    """The weights depend on a formula, so `lingp.refine.weighting` sets them after the search."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.learns_noise = len(problem.Y) == 1  # Several targets share their rows' weights.

    def noise(self, residuals: np.ndarray, predictions: np.ndarray) -> Noise:
        return likeliest_noise(residuals, predictions)[0]
