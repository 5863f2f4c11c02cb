"""Learning from a formula's residuals how the rows scatter about it."""

import math
from collections.abc import Sequence

import numpy as np

from lingp.model.noise import Noise
from lingp.problem.rows import Problem

POWERS = (0.0, 0.5, 1.0)
TAILS = (8.0, 4.0, 2.5)
_FLOOR_QUANTILES = (0.1, 0.3, 0.6)  # Of the predictions' sizes.
_SETTING_PRICE = 2.0  # In nats, for each of a power, a floor and tails: about log of their choices.
_MOST_ROWS = 1500  # More hardly change the choice among so few laws.
# In nats for each row. Set on real tables, where less lost test R² and more found fewer laws.
_MISFIT = 1.0
_LEAST_GAIN = 0.1  # In nats for each row. Weights that are more even lead a search the same way.


def misfit_allowance(share: float, rows: int) -> float:
    """What uneven weights must gain, in nats, if a formula leaves this share unexplained.

    Weights suit noise. What a mere approximation leaves is misfit too, and then they trade the
    large values for the small. The more is left, the likelier that is.
    """
    return _MISFIT * rows * math.sqrt(min(share, 1.0))


def first_noise(problem: Problem) -> Noise:
    sizes = np.abs(problem.Y[0])
    return Noise(1.0, 1.0, float(np.quantile(sizes[sizes > 0], _FLOOR_QUANTILES[0])))


def first_weightings(problem: Problem) -> list[Problem]:
    """The rows as they are, and as proportional noise would weight them if that differs much.

    With no formula yet, each target stands in for its prediction.
    """
    sizes = np.abs(problem.Y[0])
    if not sizes.any():
        return [problem]
    weights = working_weights(first_noise(problem), sizes, sizes)
    gain = (np.log(np.mean(1 / weights)) + np.mean(np.log(weights))) / 2
    return [problem, problem.reweighted(weights)] if gain > _LEAST_GAIN else [problem]


def likeliest_noise(
    residuals: np.ndarray,
    predictions: np.ndarray,
    powers: Sequence[float] = POWERS,
    tails: Sequence[float] = TAILS,
) -> tuple[Noise, float]:
    """The law of least length, and the nats that it saves over even, normal noise."""
    rows, unit = len(residuals), float(np.abs(residuals).max())
    if not 0 < unit < math.inf:
        return Noise(0.0), 0.0
    stride = -(-rows // _MOST_ROWS)
    laws = _laws(np.abs(predictions), np.abs(predictions + residuals), powers)
    shapes = np.array([law.shape(predictions[::stride]) for law in laws])
    squares, spans = (residuals[::stride] / unit / shapes) ** 2, np.log(shapes).mean(axis=1)
    prices = _SETTING_PRICE * np.array([bool(law.power) + bool(law.floor) for law in laws])
    options = []
    for freedom in (math.inf, *tails):
        variances, lengths = _fitted(squares, freedom)
        totals = rows * (lengths + spans) + prices + _SETTING_PRICE * (freedom < math.inf)
        k = int(np.argmin(np.nan_to_num(totals, nan=math.inf)))
        law = Noise(unit * math.sqrt(variances[k]), laws[k].power, laws[k].floor, freedom)
        options.append((float(totals[k]), law))
    length, law = min(options, key=lambda option: option[0])
    even = _fitted((residuals[None, ::stride] / unit) ** 2, math.inf)[1][0]
    return law, float(rows * even - length)


def working_weights(noise: Noise, residuals: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """The weights whose least squares is a step towards the noise's greatest likelihood."""
    shapes = noise.shape(predictions)
    weights = (shapes.min() / shapes) ** 2
    if noise.tails < math.inf:
        weights *= _pull((residuals / shapes / noise.scale) ** 2, noise.tails)
    return np.maximum(weights / weights.max(), 1e-300)


def _laws(sizes: np.ndarray, targets: np.ndarray, powers: Sequence[float]) -> list[Noise]:
    """A prediction below the least target needs a floor, or zeros would take all the weight."""
    least = float(targets[targets > 0].min(initial=sizes.max() or 1.0)) / 2
    floors = [0.0 if sizes.min() > least else least]
    floors += [x for x in np.quantile(sizes, _FLOOR_QUANTILES).tolist() if x > least]
    return [Noise(1.0, power, floor) for power in powers for floor in (floors if power else [0.0])]


def _fitted(squares: np.ndarray, tails: float) -> tuple[np.ndarray, np.ndarray]:
    """For each row of squared residuals: the best squared scale, and the nats per residual."""
    variances = squares.mean(axis=1, keepdims=True) + 1e-300
    if tails == math.inf:
        return variances[:, 0], 0.5 * np.log(2 * math.pi * math.e * variances[:, 0])
    # Rows that fit exactly would let the scale fall for ever.
    variances = least = np.maximum(np.median(squares, axis=1, keepdims=True), 1e-12 * variances)
    for _ in range(4):
        pulls = _pull(squares / variances, tails)
        variances = (pulls * squares).sum(axis=1, keepdims=True) / pulls.sum(axis=1, keepdims=True)
        variances = np.maximum(variances, least / 4)
    peak = math.lgamma((tails + 1) / 2) - math.lgamma(tails / 2) - 0.5 * math.log(math.pi * tails)
    fall = (tails + 1) / 2 * np.log1p(squares / variances / tails).mean(axis=1)
    return variances[:, 0], 0.5 * np.log(variances[:, 0]) + fall - peak


def _pull(squares: np.ndarray, tails: float) -> np.ndarray:
    return (tails + 1) / (tails + squares)
