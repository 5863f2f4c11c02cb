"""Integrating a system of differential equations with SciPy."""

import math
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import LSODA
from scipy.interpolate import PchipInterpolator

from lingp import deadline
from lingp.errors import LingpError
from lingp.model.motion import Motion
from lingp.model.predictor import Predictor
from lingp.program.program import Program
from lingp.tables.cells import holds_dates, numbers
from lingp.tables.encoding import Encoding
from lingp.tables.table import Table, as_table, listed

type Drivers = Callable[[Any], np.ndarray]

_SMALLEST_SHARE = 1e-4  # Below this share of its usual size, a state's accuracy is absolute.


class Accuracy(NamedTuple):
    tolerance: float = 1e-10
    most_steps: int = 50_000  # From one time to the next, so that no simulation hangs.


def drivers_of(times: np.ndarray, inputs: np.ndarray) -> Drivers:
    """The inputs, and last the time itself, at any time. Between rows an input never overshoots."""
    known = np.isfinite(inputs)
    curves = [PchipInterpolator(times[k], x[k]) for x, k in zip(inputs, known, strict=True)]
    return lambda t: np.array([*(c(np.clip(t, c.x[0], c.x[-1])) for c in curves), t])


def integrate(
    program: Program,
    motion: Motion,
    start: np.ndarray,
    times: np.ndarray,
    inputs: np.ndarray,
    sizes: np.ndarray,
    accuracy: Accuracy,
) -> tuple[np.ndarray, str | None]:
    """The (times, states) path, and why it is NaN from some time on. `sizes` are the states'."""
    path = np.full((len(times), len(start)), math.nan)
    path[0], done, steps = start, 1, 0
    if len(times) == 1:
        return path, None
    drivers, used = drivers_of(times, inputs), [*map(motion.columns.index, program.variables)]
    evaluate = program.evaluator.for_single_rows()

    def slopes(time: float, state: np.ndarray) -> np.ndarray:
        return evaluate(np.concatenate([state, drivers(time)])[used])

    # A longer step could pass over a pulse in an input.
    longest = float(np.median(np.diff(times))) if len(inputs) else math.inf
    rtol, atol = accuracy.tolerance, accuracy.tolerance * _SMALLEST_SHARE * sizes
    solver = LSODA(slopes, times[0], start, times[-1], max_step=longest, rtol=rtol, atol=atol)
    with warnings.catch_warnings(action="ignore"):
        while done < len(times):
            time, state, steps = solver.t, solver.y.copy(), steps + 1
            deadline.check()
            solver.step()
            is_stuck = solver.status == "failed" or solver.t == time
            if is_stuck or not np.isfinite(solver.y).all() or steps > accuracy.most_steps:
                return path, _failure(motion, time, state, sizes, steps > accuracy.most_steps)
            if (reached := int(np.searchsorted(times, solver.t, "right"))) > done:
                path[done:reached] = solver.dense_output()(times[done:reached]).T
                done, steps = reached, 0
    return path, None


def simulate(
    model: Predictor, motion: Motion | None, start: Any, t: Any, inputs: Any
) -> tuple[np.ndarray, str | None]:
    """`integrate`, for a user's values."""
    if motion is None:
        raise LingpError("This model is a formula, not a system of differential equations.")
    table = t if isinstance(t, Table) else as_table({motion.time: t})
    times = checked_times(table, motion.time, model.encoding)
    values = np.zeros((len(motion.inputs), len(times)))
    if needed := [name for name in motion.inputs if name in model.program.variables]:
        if inputs is None:
            raise LingpError(f"The system needs the inputs {listed(needed)} at each time.")
        given = Encoding.numeric(motion.inputs).encode(inputs, needed)
        if given.shape[1] != len(times) or np.isfinite(given).sum(axis=1).min() < 2:
            raise LingpError(f"The inputs need a row for each of the {len(times):,} times.")
        values[[*map(motion.inputs.index, needed)]] = given
    first = _start(motion, start)
    sizes = np.array([np.abs(model.ranges.get(name, 0.0)).max() for name in motion.states])
    sizes = np.where(first != 0, np.abs(first), np.where(sizes > 0, sizes, 1.0))
    return integrate(model.program, motion, first, times, values, sizes, Accuracy())


def checked_times(table: Table, name: str, encoding: Encoding, advice: str = "") -> np.ndarray:
    """A column of times, which must rise from row to row."""
    clock = encoding.clocks.get(name)
    times = (
        clock.elapsed(table, name)
        if clock and holds_dates(table.column(name))
        else numbers(table, name)
    )
    if not len(times):
        raise LingpError("There are no times.")
    for row in np.flatnonzero(np.isnan(times))[:1]:
        raise LingpError(f"{table.place(row)}: the time {name!r} is missing.")
    for row in np.flatnonzero(np.diff(times) <= 0)[:1] + 1:
        fault = "repeats" if times[row] == times[row - 1] else "goes backwards"
        raise LingpError(
            f"{table.place(row)}: the time {name!r} {fault}, from {table[name][row - 1]} to "
            f"{table[name][row]}. Times must rise from row to row.{advice}"
        )
    return times


def _start(motion: Motion, start: Any) -> np.ndarray:
    wanted = f"The start needs one number for each of {listed(motion.states)}"
    if isinstance(start, Mapping) or hasattr(start, "keys"):
        if set(start.keys()) != set(motion.states):
            raise LingpError(f"{wanted}, and has {listed([*start.keys()]) or 'none'}.")
        start = [start[name] for name in motion.states]
    try:
        values = np.array(start, float).reshape(len(motion.states))
    except TypeError, ValueError:
        raise LingpError(f"{wanted}, not {start!r:.60}.") from None
    if not np.isfinite(values).all():
        raise LingpError(f"{wanted}, and one is missing or infinite.")
    return values


def _failure(
    motion: Motion, time: float, state: np.ndarray, sizes: np.ndarray, is_slow: bool
) -> str:
    where = ", ".join(f"{name} = {x:.4g}" for name, x in zip(motion.states, state, strict=True))
    if (np.abs(state) * _SMALLEST_SHARE > sizes).any():
        cause = "The solution blows up"
    elif is_slow:
        cause = "The solution changes too often between two of the times to follow it"
    else:
        cause = "The equations are undefined or infinite"
    return f"{cause} at {motion.time} = {time:.6g}, where {where}."
