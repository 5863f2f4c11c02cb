"""Making the largest error least, by Osborne and Watson's sequence of linear programs."""

import numpy as np
lazy from scipy.optimize import linprog

from lingp import deadline
from lingp.forms.squares import Squares

_MOST_STEPS = 40
_NEW_CELLS = 400  # Each step adds the largest errors to the linear program, and as many others.
_SETTLED = 1e-6


def levelled(squares: Squares, values: np.ndarray) -> np.ndarray:
    free, cells = squares.equation.free, np.zeros(0, int)
    for _ in deadline.in_time(range(_MOST_STEPS if free.any() else 0), 1):
        deadline.check()
        residuals, slopes = (table[0] for table in squares.linearised(values[None], free))
        worst = abs(residuals).max()
        if not (0 < worst < np.inf and np.isfinite(slopes).all()):
            break
        spread = np.arange(0, len(residuals), 1 + len(residuals) // _NEW_CELLS)
        cells = np.unique([*cells, *spread, *np.argsort(-abs(residuals))[:_NEW_CELLS]])
        room = (squares.equation.bounds - values)[:, free] / worst
        move = np.zeros(len(values))
        move[free] = worst * _best_move(slopes[:, cells], residuals[cells] / worst, room)
        trials = (values + 0.5 ** np.arange(12)[:, None] * move).clip(*squares.equation.bounds)
        errors = [abs(squares.residuals(trial[None])).max() for trial in trials]
        best = int(np.nan_to_num(errors, nan=np.inf).argmin())
        if not errors[best] < worst * (1 - _SETTLED):
            break
        values = trials[best]
    return values


def _best_move(slopes: np.ndarray, residuals: np.ndarray, room: np.ndarray) -> np.ndarray:
    """In an orthonormal basis, since powers of x are too alike for the solver's tolerances."""
    sizes = np.linalg.norm(slopes, axis=1)
    sizes[sizes == 0] = 1
    basis, strengths, turn = np.linalg.svd(slopes.T / sizes, full_matrices=False)
    kept = strengths > 1e-14
    basis, back = basis[:, kept], turn[kept].T / strengths[kept] / sizes[:, None]
    level, lengths = -np.ones((len(basis), 1)), np.linalg.norm(back, axis=1) + 1e-300
    walls = np.column_stack([back / lengths[:, None], np.zeros(len(back))])
    rows = np.vstack([np.hstack([basis, level]), np.hstack([-basis, level]), -walls, walls])
    limits = np.concatenate([residuals, -residuals, -room[0] / lengths, room[1] / lengths])
    is_finite, cost = np.isfinite(limits), np.append(np.zeros(kept.sum()), 1)
    result = linprog(cost, rows[is_finite], limits[is_finite], bounds=(None, None))
    return back @ result.x[:-1] if result.success else np.zeros(len(slopes))
