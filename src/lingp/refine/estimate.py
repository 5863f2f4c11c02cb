"""The Gaussian approximation of a formula's fitted constants."""

from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    values: np.ndarray
    covariance: np.ndarray
    fixed: tuple[int, ...] = ()

    def given(self, k: int, target: float) -> Estimate:
        """The same with constant k fixed, and the others moved to make up for it."""
        lever = self.covariance[:, k] / self.covariance[k, k]
        values = self.values + lever * (target - self.values[k])
        covariance = self.covariance - np.outer(lever, self.covariance[k])
        values[k], covariance[k], covariance[:, k] = target, 0.0, 0.0
        return Estimate(values, covariance, (*self.fixed, k))

    def squared_deviations(self) -> np.ndarray:
        """Each constant's distance from 0 in standard errors, squared; infinite if it is fixed."""
        variances = self.covariance.diagonal()
        infinite = np.full(len(variances), np.inf)
        return np.divide(self.values**2, variances, out=infinite, where=variances > 0)
