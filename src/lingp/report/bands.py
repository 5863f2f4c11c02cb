"""The half-widths of the 95% bands in the plots, for rows of typical weight."""

import numpy as np
from scipy.special import ndtri, stdtrit

from lingp.model.model import Model
from lingp.model.noise import Noise
from lingp.model.uncertainty import formula_errors, knows_covariance

_UPPER_END = 0.975


def noise_width(noise: Noise, predictions: np.ndarray) -> np.ndarray:
    return stdtrit(noise.tails, _UPPER_END) * noise.scale * noise.shape(predictions)


def has_bands(model: Model) -> bool:
    return bool(model.noises) and not model.groups and knows_covariance(model.formula)


def curve_width(model: Model, inputs: np.ndarray) -> np.ndarray:
    """From the constants' errors alone, as a (rows, targets) array."""
    return ndtri(_UPPER_END) * formula_errors(model.formula, inputs)
