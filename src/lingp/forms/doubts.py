"""What may be wrong with a fitted form, and which of its constants deserve no error bar."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc, fdtrc

from lingp.forms.squares import Squares

_RANK = 1e-11  # Slopes that are this near to dependent are so but for rounding.
_INVOLVED = 1e-4  # A constant's part in a direction that changes nothing.
_DISTANCES = (3, 10, 30)  # In standard errors.
_AS_GOOD = 4.0  # A rise in χ² that a 95% interval allows.
_FALSE_ALARM_RATE = 0.002
_LEAST_SHARE = 0.05  # Of the residuals' variance: a fainter pattern changes no conclusion.
_COSINES = (3, 8, 24)  # More than the form has constants.
_MOST_ROWS = 2000


class Precision(NamedTuple):
    """Arrays follow the free constants."""

    inverse: np.ndarray  # Of the curvature, in the directions that the rows determine.
    unsure: np.ndarray  # A mask.
    doubts: list[str]


def precision_of(
    squares: Squares, values: np.ndarray, table: np.ndarray, pull: np.ndarray, is_noisy: bool
) -> Precision:
    """`table` has the true loss's whitened slopes above its residuals; `pull` is Newton's."""
    equation, slopes, residuals, doubts = squares.equation, table[:-1], table[-1], []
    names = np.compress(equation.free, equation.constants)
    is_held = (values == equation.bounds).any(axis=0)[equation.free]
    for name, value in zip(names[is_held], values[equation.free][is_held], strict=True):
        doubts.append(f"{name} stopped at its bound, {value:g}: the data would take it further.")
    inverse, is_loose = inverse_of(slopes * ~is_held[:, None])
    spare = len(residuals) - np.count_nonzero(~is_held)
    if spare < 1:
        doubts.append("The form has a constant for every row, so nothing is left to test it.")
        return Precision(inverse, np.ones(len(names), bool), doubts)
    is_loose &= ~is_held
    if is_noisy:
        for k in np.flatnonzero(~is_held & ~is_loose):
            is_loose[k] = _is_open_ended(squares, values, inverse[k] / inverse[k, k], names[k])
    if is_loose.any():
        doubts.append(inseparable_text(names[is_loose].tolist()))
    # Within a standard error of the optimum the Newton step would gain under 1 in χ².
    if is_noisy and not is_loose.any() and pull @ inverse @ pull > residuals @ residuals / spare:
        doubts.append("The fit did not converge: try starting values, or bounds.")
        is_loose[:] = True
    return Precision(inverse, is_held | is_loose, doubts)


def inverse_of(slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pseudo-inverse of slopes·slopesᵀ, and a mask of the constants that it leaves open.

    The product itself would square the slopes' condition number.
    """
    sizes = np.linalg.norm(slopes, axis=1)
    units = np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    directions, strengths, _ = np.linalg.svd(slopes * units[:, None], full_matrices=False)
    kept = directions[:, strengths > _RANK]
    roots = kept / strengths[strengths > _RANK] * units[:, None]
    return roots @ roots.T, 1 - np.sum(kept**2, axis=1) > _INVOLVED**2


def inseparable_text(names: Sequence[str]) -> str:
    if len(names) == 1:
        return f"The data does not determine {names[0]}: far other values fit as well."
    return (
        f"The data cannot separate {', '.join(names[:-1])} and {names[-1]}: far other values fit "
        "as well. Fix one with equal bounds, or measure over a wider range."
    )


def excess_scatter(chi_squared: float, freedom: int) -> Iterator[str]:
    """`chi_squared` is per degree of freedom."""
    if freedom > 0 and chdtrc(freedom, chi_squared * freedom) < _FALSE_ALARM_RATE:
        yield (
            f"The rows scatter {chi_squared**0.5:.2g} times as much as their error bars or counts "
            "allow: the form is wrong, or the standard errors are too small by that factor."
        )


def patterns(
    names: Sequence[str], X: np.ndarray, slopes: np.ndarray, residuals: np.ndarray, spent: int = 0
) -> Iterator[str]:
    """The lack-of-fit F test, against cosines of each input's rank, for the clearest.

    `spent` counts fitted constants whose slopes are not given.
    """
    rows = np.random.default_rng(0).permutation(len(residuals))[:_MOST_ROWS]
    spent = spent * len(rows) // len(residuals)
    slopes, residuals, found = slopes[:, rows], residuals[rows], []
    sizes = np.linalg.norm(slopes, axis=1, keepdims=True)
    slopes = slopes / np.where(sizes > 0, sizes, 1)
    before, rank = _left_by(slopes, residuals)
    counts = {min(len(slopes) + count, len(rows) // 2) for count in _COSINES} - {0}
    for name, x in zip(names, X[:, rows], strict=True):
        _, codes, ties = np.unique(x, return_inverse=True, return_counts=True)
        ranks = (ties.cumsum() - ties / 2)[codes] / len(rows)
        for count in counts:
            cosines = np.cos(np.pi * np.outer(range(count), ranks))
            after, wider = _left_by(np.vstack([slopes, cosines]), residuals)
            added, spare = wider - rank, len(rows) - wider - spent
            if added > 0 < spare and after < (1 - _LEAST_SHARE) * before:
                found.append((fdtrc(added, spare, (before / after - 1) * spare / added), name))
    if found and min(found)[0] * len(names) * len(counts) < _FALSE_ALARM_RATE:
        yield (
            f"The residuals have a pattern along {min(found)[1]}: the form misses something, "
            "and the standard errors do not allow for that."
        )


def _left_by(columns: np.ndarray, residuals: np.ndarray) -> tuple[float, int]:
    """The sum of squares that a linear fit leaves, and the number of directions that it had."""
    weights, _, rank, _ = np.linalg.lstsq(columns.T, residuals, rcond=1e-9)
    return np.sum((residuals - weights @ columns) ** 2), int(rank)


def _is_open_ended(squares: Squares, values: np.ndarray, lever: np.ndarray, name: str) -> bool:
    """Whether the others can make up for this constant far beyond its standard error.

    This is its profile likelihood. `lever` is how the free constants move with it, near the fit.
    """
    equation = squares.equation
    residuals, slopes = (table[0] for table in squares.linearised(values[None], equation.free))
    variance = residuals @ residuals / max(len(residuals) - len(slopes), 1)
    moves = np.zeros((2, len(values)))
    moves[:, equation.free] = np.outer([1, -1], lever / np.linalg.norm(lever @ slopes))
    moves *= np.sqrt(variance)
    held = replace(squares, equation=replace(equation, held=(name,)))
    place, reached, before = equation.constants.index(name), np.array([values, values]), 0
    for distance in _DISTANCES:
        wanted = values[place] + distance * moves[:, place]
        # The others go on in a straight line, or in proportion, or stay where they were.
        growth = (wanted / reached[:, place])[:, None] ** np.rint(
            moves / reached * (reached / moves)[:, [place]]
        )
        trials = np.array([reached + (distance - before) * moves, reached * growth, reached])
        trials[:, :, place] = wanted
        trials = trials.reshape(-1, len(values)).clip(*equation.bounds)
        trials, errors = held.descended(trials, 10)
        best = errors.reshape(3, -1).argmin(axis=0) * len(moves) + np.arange(len(moves))
        is_flat = errors[best] < residuals @ residuals + _AS_GOOD * variance
        is_flat &= trials[best, place] == wanted
        if not is_flat.any():
            return False
        reached, moves, before = trials[best][is_flat], moves[is_flat], distance
    return True
