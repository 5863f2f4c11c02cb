"""The global search for an equation's constants, which needs no starting values."""

import numpy as np

from lingp import deadline
from lingp.errors import LingpError
from lingp.forms.equation import Equation
from lingp.forms.guesses import Guesses, Parts
from lingp.forms.polish import DESCENT_SECONDS, Fitter
from lingp.forms.squares import Squares
from lingp.forms.symmetries import oddness, plainest_twin
from lingp.scoring.cost import EXACT

# These were set on NIST's problems and the tuning forms of the benchmark.
_ROWS = 256
_GUESSES, _STARTS, _FINALISTS = 192, 20, 4
_FIRST_STEPS, _LATER_STEPS = 5, 25
_PATIENCE = 2  # Rounds without a gain, for each constant that is not linear.
_MOST_ROUNDS = 80
_GAIN = 1e-3  # Of the error.
_TIE = 1e-5  # Errors this near belong to the same fit, or to its twin.


def best_constants(fitter: Fitter, random: np.random.Generator) -> np.ndarray:
    """Each round guesses all the constants or some, and descends from the best guesses."""
    equation = fitter.equation
    parts, sought = Parts(equation), equation.free & ~equation.linear
    best, least, quiet = None, np.inf, 0
    with np.errstate(all="ignore"), deadline.at_least(DESCENT_SECONDS):
        squares = fitter.squares_near(None)
        rows = _telling_rows(squares, random)
        for round_ in range(_MOST_ROUNDS if sought.any() else 1):
            known = _kept(equation, best, round_, random)
            guesses = _guessed(parts, squares, best, known, random)
            values, error = fitter.settled(_descended(squares.take(*rows), guesses))
            quiet = 0 if error < least * (1 - _GAIN) else quiet + 1
            is_plainer = (
                best is not None
                and not equation.form.start
                and oddness(values, equation.linear) < oddness(best, equation.linear)
            )
            if error < least * (1 + _TIE if is_plainer else 1 - _TIE):
                best, least, squares = values, error, fitter.squares_near(values)
            is_exact = least <= EXACT * fitter.constant_error
            is_over = quiet >= _PATIENCE * sought.sum() + 1 or deadline.is_overdue()
            if is_exact or (best is not None and is_over):
                break
        if best is None:
            raise LingpError(
                f"the form {equation.form.text!r} is undefined on some rows for every constant "
                "tried; check it at the inputs' ends, or give starting values"
            )
        return plainest_twin(squares.take(*rows), best)


def _kept(
    equation: Equation, best: np.ndarray | None, round_: int, random: np.random.Generator
) -> np.ndarray:
    """The values that a round holds on to, with NaN for the others. The user's come first."""
    if not round_:
        return equation.start
    fixed = np.where(equation.free, np.nan, equation.start)
    sought = np.flatnonzero(equation.free & ~equation.linear)
    if best is None or round_ % 3 == 1 or len(sought) < 2:
        return fixed
    # Constants that are written side by side mostly belong to one term.
    count = random.integers(1, min(len(sought), 4))
    first, kept = random.integers(len(sought) - count + 1), best.copy()
    kept[sought[first : first + count]] = np.nan
    return kept


def _guessed(
    parts: Parts,
    squares: Squares,
    best: np.ndarray | None,
    known: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    if not np.isnan(known[~parts.equation.linear]).any():
        return np.nan_to_num(known)[None]
    residuals = (squares.targets - np.median(squares.targets)) * squares.roots
    if best is not None and not np.isnan(known).all():
        residuals = squares.residuals(best[None]).reshape(residuals.shape)
    known = np.tile(known, (_GUESSES, 1))
    return Guesses(parts, squares.X, squares.targets, residuals.sum(axis=0), known, random).values


def _descended(squares: Squares, guesses: np.ndarray) -> np.ndarray:
    """Fewer and fewer guesses get more and more steps."""
    guesses, errors = squares.projected(guesses)
    for count, steps in ((_STARTS, _FIRST_STEPS), (_FINALISTS, _LATER_STEPS)):
        best = guesses[np.argsort(errors, kind="stable")[:count]]
        guesses, errors = squares.descended(best, steps)
    tied = guesses[errors <= errors.min() * (1 + _TIE)]
    return min(tied, key=lambda values: oddness(values, squares.equation.linear))


def _telling_rows(squares: Squares, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, and factors that make them stand for all. A narrow peak must be among them."""
    count = squares.targets.shape[1]
    wanted = max(_ROWS, 8 * len(squares.equation.constants))
    if count <= wanted:
        return np.arange(count), np.ones(count)
    middle = np.median(squares.targets, axis=1, keepdims=True)
    pulls = abs((squares.targets - middle) * squares.roots).sum(axis=0)
    chances = (wanted / 2 * (1 / count + pulls / (pulls.sum() or 1))).clip(0, 1)
    chances[[*squares.X.argmin(axis=1), *squares.X.argmax(axis=1)]] = 1
    rows = np.flatnonzero(random.random(count) < chances)
    return rows, chances[rows] ** -0.5
