"""Choosing among constants that give the same curve, as a width and its negative do."""

import numpy as np

from lingp.forms.squares import Squares

_SAME = 1e-9  # Of the target's size.
_PROBES = 8
_MOST_CONSTANTS = 20  # The pairs of changes grow with the square of this.


def plainest_twin(squares: Squares, values: np.ndarray) -> np.ndarray:
    """Change signs and whole or half turns, two constants at a time. Started ones stay."""
    equation, rows = squares.equation, squares.targets.shape[1]
    places = np.flatnonzero(np.isnan(equation.start))[:_MOST_CONSTANTS]
    tolerance = _SAME * abs(squares.targets * squares.roots).max()
    for _ in places:
        twins = _changed(values, places)
        twins = twins[(twins.clip(*equation.bounds) == twins).all(axis=1)]
        for some in (squares.take(np.arange(rows)[:: 1 + rows // _PROBES]), squares):
            residuals = some.residuals(np.vstack([values, twins]))
            twins = twins[abs(residuals[1:] - residuals[0]).max(axis=1) <= tolerance]
        plainest = min([values, *twins], key=lambda twin: oddness(twin, equation.linear))
        if plainest is values:
            break
        values = plainest
    return values


def oddness(values: np.ndarray, linear: np.ndarray) -> tuple[int, ...]:
    """People expect a positive amplitude, then a phase within a turn, then other plus signs."""
    return tuple(int(odd.sum()) for odd in (values[linear] < 0, abs(values) > np.pi, values < 0))


def _changed(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    turned = np.remainder(values + np.pi, 2 * np.pi) - np.pi
    options = np.array([-values, turned, turned - np.copysign(np.pi, turned)])[:, places].ravel()
    places = np.tile(places, 3)
    first, second = np.triu_indices(len(places))
    twins, sets = np.tile(values, (len(first), 1)), np.arange(len(first))
    twins[sets, places[first]] = options[first]
    twins[sets, places[second]] = options[second]
    return twins[abs(twins - values).max(axis=1) > 1e-6 * abs(values).clip(max=1).min()]
