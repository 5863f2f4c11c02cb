"""The likelihood of a system, by multiple shooting from every row.

The true states z are unknown. A measurement is z plus noise, and the next z is where the
equations carry this one, plus a random drift. With no drift z is one simulated path; with much,
each step is judged alone. Both sizes are learned, so chaos and misfit need no special care.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cho_solve_banded, cholesky_banded

from lingp import deadline
from lingp.dynamics.flow import Flow, System
from lingp.dynamics.samples import RESOLUTION, Samples
from lingp.model.noise import Noise
from lingp.refine.numbers import FITTED_PRICE
from lingp.scoring.noise import likeliest_noise

_MOST_ITERATIONS, _SETTLED = 12, 0.05  # The last in nats.
_LEAST_DRIFT = 1e-3  # Of the noise, in one step. Less changes nothing but the rounding errors.
_PROBES, _UPDATES, _TUNINGS = 8, 5, 3
_MOST_STEPS = 32  # Of the integrator, from one row to the next.
_CHANCE_ROWS, _CHANCE_SHARE = 3.0, 0.02  # Above what true systems showed.
_DRIFT_PRICE = 2.0  # For each e-fold of the rows' worth of misfit that a state's drift takes up.


@dataclass(frozen=True, eq=False)
class Scatter:
    """The sizes of noise and drift, and the integrator's `steps` that make its errors less."""

    samples: Samples
    noises: tuple[Noise, ...]  # For each measured state, with its σ at each row in `deviations`.
    deviations: np.ndarray
    drifts: np.ndarray  # In a span of the usual length.
    steps: int = 2
    is_exact: bool = False  # Whether the rows are taken to have no noise, whatever they show.
    freedoms: np.ndarray | None = None  # (2, states): the rows that noise and drift account for.

    @cached_property
    def weights(self) -> np.ndarray:
        """(2, rows, states): 1/σ of the measurements, and of the steps."""
        spans = self.samples.spans
        shares = np.divide(
            np.median(spans[spans > 0]), spans, np.zeros_like(spans), where=spans > 0
        )
        return np.array(
            [self.samples.known / self.deviations, shares[:, None] ** 0.5 / self.drifts]
        )

    @cached_property
    def rounding(self) -> np.ndarray:
        """For each state, the mean misfit of a measurement that is off by the resolution."""
        squares = (RESOLUTION * self.samples.spreads * self.weights[0]) ** 2
        return np.asarray(squares.sum(axis=0) / self.samples.known.sum(axis=0).clip(1))

    @cached_property
    def least_misfit(self) -> float:
        counts = self.samples.known.sum(axis=0) if self.freedoms is None else self.freedoms[0]
        return float(self.rounding @ counts)

    @property
    def drifting(self) -> np.ndarray:
        """A mask of the states whose drift takes up more of the misfit than chance would give."""
        freedoms = np.zeros(len(self.drifts)) if self.freedoms is None else self.freedoms[1]
        return np.asarray(freedoms > _CHANCE_ROWS + _CHANCE_SHARE * len(self.samples.spans))

    @cached_property
    def price(self) -> float:
        volume = self.samples.fresh.sum() * np.log(self.samples.spreads).sum()
        volume -= np.log(self.weights[self.weights > 0]).sum()
        drifts = 0 if self.freedoms is None else np.log1p(self.freedoms[1]).sum()
        return float(volume + _DRIFT_PRICE * drifts)


class Linearised:
    """The least squares problem in the path and the constants, near these values of them."""

    def __init__(
        self, scatter: Scatter, path: np.ndarray, ends: np.ndarray, slopes: np.ndarray
    ) -> None:
        samples, (rows, count) = scatter.samples, path.shape
        self.scatter, self.path, self.ends, self.slopes = scatter, path, ends, slopes
        self.carry = slopes[..., :count]
        errors = np.where(samples.known, samples.values - path, 0), np.roll(path, -1, 0) - ends
        self.errors = scatter.weights * errors
        self.misfit = float(np.sum(self.errors**2))
        # The normal equations of the path are block tridiagonal.
        measured, stepped = scatter.weights**2
        blocks, own = np.zeros((rows, 3 * count, count)), np.arange(count)
        blocks[:, count : 2 * count] = -stepped[..., None] * self.carry
        blocks[:, :count] = -self.carry.mT @ blocks[:, count : 2 * count]
        prior = samples.fresh[:, None] / samples.spreads**2
        blocks[:, own, own] += measured + np.roll(stepped, 1, 0) + prior
        bands = blocks[:, np.arange(2 * count)[:, None] + own, own].swapaxes(0, 1)
        self._factor = cholesky_banded(bands.reshape(2 * count, -1), lower=True, check_finite=False)
        self._volume = float(np.log(self._factor[0]).sum())
        if not math.isfinite(self.misfit + self._volume):
            raise LinAlgError

    def absorbed(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The moves of the path that best explain (2, rows, states, k) errors, and the rest."""
        weights = self.scatter.weights[..., None]
        measured, stepped = weights * columns
        pull = measured + self.carry.mT @ stepped - np.roll(stepped, 1, 0)
        flat = pull.reshape(-1, pull.shape[-1])
        moves = cho_solve_banded((self._factor, True), flat, check_finite=False).reshape(pull.shape)
        return moves, columns - weights * (moves, self.carry @ moves - np.roll(moves, -1, 0))

    def pushes(self, effects: np.ndarray) -> np.ndarray:
        """As columns of errors, from (rows, states, k) effects on the ends of the steps."""
        return np.array([np.zeros_like(effects), self.scatter.weights[1, ..., None] * effects])

    @cached_property
    def by_constants(self) -> np.ndarray:
        return self.pushes(self.slopes[..., self.path.shape[1] :])

    @cached_property
    def _reduced(self) -> tuple[np.ndarray, np.ndarray]:
        moves, left = self.absorbed(np.concatenate([self.by_constants, self.errors[..., None]], -1))
        return moves, np.linalg.qr(left.reshape(-1, left.shape[-1]), "r")

    def step(self, room: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Gauss and Newton's changes to the constants and the path, and the misfit they promise.

        `room` holds the least and the greatest change of each constant.
        """
        moves, triangle = self._reduced
        design, target = triangle[:, :-1], triangle[:, -1]
        norms = np.linalg.norm(design, axis=0) + 1e-300
        change, free = np.zeros(len(norms)), np.ones(len(norms), bool)
        while free.any():
            rest = target - design[:, ~free] @ change[~free]
            change[free] = np.linalg.lstsq((design / norms)[:, free], rest, 1e-7)[0] / norms[free]
            inside = (room[0] <= change) & (change <= room[1])
            change, free = change.clip(*room), free & inside & ~inside.all()
        promised = float(np.sum((target - design @ change) ** 2))
        return change, moves[..., -1] - moves[..., :-1] @ change, promised

    @property
    def settled_misfit(self) -> float:
        """What the misfit would be if only the path were mended."""
        return float(np.sum(self._reduced[1][:, -1] ** 2))

    def variance(self, misfit: float) -> float:
        """The common factor on noise and drift that suits this misfit."""
        return (misfit + self.scatter.least_misfit) / self.scatter.samples.observations

    def curvature(self, misfit: float) -> np.ndarray:
        """The inverse of the constants' covariance."""
        design = self._reduced[1][:, :-1]
        return np.asarray(design.T @ design / self.variance(misfit))

    def length(self, misfit: float, values: np.ndarray) -> float:
        """In nats: the rows, with the path integrated out, and the digits of the constants."""
        rows = self.scatter.samples.observations / 2 * (1 + math.log(self.variance(misfit)))
        sizes = np.linalg.svdvals(self._reduced[1][:, :-1] * values) if len(values) else values
        digits = np.log1p(sizes**2 / self.variance(misfit)).sum() / 2 + FITTED_PRICE * len(values)
        return float(rows + self._volume + self.scatter.price + digits)


class Shot(NamedTuple):
    """A system with fitted constants. `length` leaves out the structure of its equations."""

    system: System
    near: Linearised
    length: float


def shoot(system: System, path: np.ndarray, scatter: Scatter, bar: float = math.inf) -> Shot | None:
    """Fit the constants and the path. None if that fails, or has no hope of a length of `bar`."""
    samples, values = scatter.samples, system.values
    flow, drivers = Flow(system, samples.motion.columns), samples.drivers(scatter.steps)

    def linearised(values: np.ndarray, path: np.ndarray) -> Linearised | None:
        try:
            near = Linearised(scatter, path, *flow(values, path, samples.spans, drivers))
            return near if math.isfinite(near.settled_misfit) else None
        except LinAlgError:
            return None

    if (here := linearised(values, path)) is None:
        return None
    best, share = (here, values), 1.0
    for _ in range(_MOST_ITERATIONS):
        change, move, promised = here.step(system.bounds - values)
        if here.misfit - promised < 2 * _SETTLED * here.variance(promised):
            break
        if here.length(promised, values + change) > bar:
            return None
        there = linearised(values + share * change, here.path + share * move)
        # A good step leaves small breaks in the path, which weigh much but the next one mends.
        if there is None or there.settled_misfit > here.misfit:
            share /= 4
            continue
        here, values, share = there, values + share * change, min(2 * share, 1.0)
        best = min(best, (here, values), key=lambda pair: pair[0].misfit)
    here, values = best
    return Shot(system.at(values.clip(*system.bounds)), here, here.length(here.misfit, values))


def first_scatter(samples: Samples) -> Scatter:
    """The smoother's noise, and a drift that allows for rough equations."""
    longest = max(samples.smooths, key=lambda run: run[0].derivatives.size)
    noises = tuple(smooth.noise for smooth in longest)
    moves = np.abs(samples.slopes * samples.spans[:, None]).mean(axis=0)
    deviations = _deviations(samples, noises, samples.guess)
    return Scatter(samples, noises, deviations, 0.1 * moves + RESOLUTION * samples.spreads)


def exact_scatter(samples: Samples) -> Scatter:
    """No noise, so that each step is judged alone."""
    noises = (Noise(0.0),) * len(samples.motion.measured)
    deviations = _deviations(samples, noises, samples.guess)
    return Scatter(samples, noises, deviations, samples.spreads, is_exact=True)


def tuned(shot: Shot) -> Shot:
    """The same system with the noise, the drift and the integrator's steps that suit it."""
    for _ in deadline.in_time(range(_TUNINGS), 1):
        scatter = replace(_learned(shot.near), steps=_steps_needed(shot))
        if (new := shoot(shot.system, shot.near.path, scatter)) is None:
            break
        is_same_integrator = scatter.steps <= shot.near.scatter.steps
        gain, is_first = shot.length - new.length, shot.near.scatter.freedoms is None
        shot = new if gain > 0 or is_first or not is_same_integrator else shot
        if gain < 1 and is_same_integrator:
            break
    return shot


def _deviations(samples: Samples, noises: tuple[Noise, ...], path: np.ndarray) -> np.ndarray:
    """A velocity has no noise; its position's stands in, as the scale of its least drift."""
    count = len(noises)
    shares = np.column_stack([noise.spread(path[:, k]) for k, noise in enumerate(noises)])
    shares = np.maximum(shares / samples.spreads[:count], RESOLUTION)
    return np.asarray(np.tile(shares, samples.motion.order) * samples.spreads)


def _learned(near: Linearised) -> Scatter:
    """MacKay's updates: scale each kind of error until as much is left of it as of pure noise."""
    scatter, samples = near.scatter, near.scatter.samples
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (*near.errors.shape, _PROBES))
    probes *= scatter.weights[..., None] > 0
    for update in range(_UPDATES + 1):
        moves, left = near.absorbed(np.concatenate([near.errors[..., None], probes], -1))
        freedoms = np.sum(left[..., 1:] ** 2, axis=(1, 3)) / _PROBES
        if update == _UPDATES or (update and deadline.is_overdue()):
            break
        ratios = np.sum(left[..., 0] ** 2, axis=1) / (freedoms + 1e-300)
        path, noises = near.path + moves[..., 0], []
        for k, noise in enumerate(scatter.noises):
            known = samples.known[:, k]
            residuals, fitted = (samples.values - path)[known, k], path[known, k]
            # Where drift takes up most of the errors, the rest do not show the noise's law.
            if update == 0 and freedoms[0, k] > len(fitted) / 2:
                noise = likeliest_noise(residuals, fitted, tails=())[0]
            size = math.sqrt(np.sum((residuals / noise.shape(fitted)) ** 2) / freedoms[0, k])
            noises.append(Noise(0.0) if scatter.is_exact else replace(noise, scale=size))
        deviations = _deviations(samples, tuple(noises), path)
        drifts = scatter.drifts * ratios[1] ** 0.75  # Beyond the root, as they fall slowly.
        least = np.maximum(
            np.quantile(deviations, 0.2, axis=0), np.max(drifts / samples.spreads) * samples.spreads
        )
        drifts = np.minimum(np.maximum(drifts, _LEAST_DRIFT * least), samples.spreads)
        try:
            new = replace(scatter, noises=tuple(noises), deviations=deviations, drifts=drifts)
            near, scatter = Linearised(new, near.path, near.ends, near.slopes), new
        except LinAlgError:
            break
    return replace(scatter, freedoms=freedoms)


def _steps_needed(shot: Shot) -> int:
    """The fewest for which twice as many would move the steps' ends by less than their errors."""
    scatter, samples = shot.near.scatter, shot.near.scatter.samples
    flow, steps = Flow(shot.system, samples.motion.columns), max(scatter.steps // 2, 1)

    def ends(steps: int) -> np.ndarray:
        return flow(shot.system.values, shot.near.path, samples.spans, samples.drivers(steps))[0]

    coarse, sizes = ends(steps), np.hypot(scatter.deviations, scatter.drifts)
    while steps < _MOST_STEPS:
        fine = ends(2 * steps)
        if np.sum(((fine - coarse) / sizes) ** 2) < 1:
            break
        coarse, steps = fine, 2 * steps
    return steps
