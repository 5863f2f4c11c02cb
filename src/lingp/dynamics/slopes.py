"""Estimated slopes, as rows for the search that proposes equations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lingp.dynamics.samples import Samples
from lingp.dynamics.shooting import Shot, shoot
from lingp.problem.rows import Problem

# Neighbouring slopes share their errors, so a search gets a few for each that the data pins down.
_ROWS_PER_FREEDOM, _FEWEST_ROWS, _MOST_ROWS = 3, 40, 400
_LOOSE_DRIFT = 0.3  # Of the noise, in one step: enough for the rows to show what a system lacks.


def guided_slopes(shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    """A path and its slopes, with a system as the smoother: its own slopes plus the drift."""
    scatter, samples = shot.near.scatter, shot.near.scatter.samples
    drifts = np.maximum(scatter.drifts, _LOOSE_DRIFT * np.median(scatter.deviations, axis=0))
    shot = shoot(shot.system, shot.near.path, replace(scatter, drifts=drifts)) or shot
    path, spans = shot.near.path, samples.spans[:, None]
    jumps = (np.roll(path, -1, 0) - shot.near.ends) * (spans > 0)
    drift = (jumps + np.roll(jumps, 1, 0)) / (spans + np.roll(spans, 1, 0) + 1e-300)
    columns = dict(zip(samples.motion.columns, samples.columns(path), strict=True))
    own = [equation.program.evaluate(columns, 1) for equation in shot.system.equations]
    return path, np.column_stack(own) + drift


def slope_rows(
    samples: Samples, path: np.ndarray, slopes: np.ndarray, state: int, names: Sequence[str]
) -> Problem:
    """Half of the rows are spread evenly in time, and half along the path."""
    measured = state % len(samples.motion.measured)
    usable = np.flatnonzero(samples.known[:, measured] & np.isfinite(slopes[:, state]))
    freedom = sum(run[measured].freedom for run in samples.smooths)
    count = int(np.clip(_ROWS_PER_FREEDOM * freedom, _FEWEST_ROWS, _MOST_ROWS))
    moves = np.linalg.norm(np.gradient(path[usable] / samples.spreads, axis=0), axis=1)
    progress = np.cumsum(moves + moves.mean())
    marks = np.linspace(progress[0], progress[-1], count)
    rows = usable if count >= len(usable) else usable[np.unique(progress.searchsorted(marks))]
    columns = samples.columns(path)[[*map(samples.motion.columns.index, names)]]
    variances = samples.slope_deviations[:, state] ** 2 + 1e-300
    weights = 1 / (1 + variances / np.median(variances[rows]))
    return Problem(tuple(names), columns, slopes[None, :, state], weights).take(rows)
