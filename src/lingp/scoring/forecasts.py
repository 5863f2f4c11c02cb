"""How well a formula would have forecast its own later rows."""

import numpy as np

from lingp.scoring.newton import least_squares

_ORIGINS = (0.5, 0.6, 0.7, 0.8, 0.9)  # As shares of the rows.
_HORIZON = 0.15
# Forecast errors are much alike, so together they count as this many rows, or this share of few.
_WORTH, _MOST_WORTH = 24, 0.3


def forecast_error(table: np.ndarray, whitened: np.ndarray) -> float:
    """The mean square, when the constants are refitted to the rows before each origin.

    Both tables have slopes above residuals, in order of time. The refit is one Newton step.
    """
    rows, squares = table.shape[1], []
    for origin in _ORIGINS:
        cut = int(origin * rows)
        step = least_squares(whitened[:, :cut]).step()
        ahead = table[:, cut : cut + max(round(_HORIZON * rows), 1)]
        squares.append((ahead[-1] - np.einsum("i,ij->j", step, ahead[:-1])) ** 2)
    return float(np.concatenate(squares).mean())


def forecast_weight(rows: int) -> float:
    """The share of the rows' part of a length that is judged by forecasts."""
    return min(_WORTH / rows, _MOST_WORTH)
