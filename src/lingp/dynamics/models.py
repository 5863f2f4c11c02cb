"""Fitted systems as `Model`s: rounded, simulated and tested."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from lingp import deadline
from lingp.dynamics.assumptions import Assumptions
from lingp.dynamics.choice import Chooser, Trial, scorer_on
from lingp.dynamics.flow import System
from lingp.dynamics.runs import Recording, Run
from lingp.dynamics.samples import Samples
from lingp.dynamics.shooting import first_scatter, shoot
from lingp.dynamics.smoothing import smoothed
from lingp.errors import LingpError
from lingp.model.front import Front
from lingp.model.goodness import goodness
from lingp.model.model import Model
from lingp.model.motion import Motion, PathErrors
from lingp.model.provenance import Provenance
from lingp.model.simulation import Accuracy, integrate
from lingp.program.formula import Formula
from lingp.program.program import Program
from lingp.refine.draft import Draft
from lingp.refine.rounding import rounded
from lingp.refine.simplify import with_fractions
from lingp.scoring.caution import beyond
from lingp.scoring.newton import Quadratic, parameters_of
from lingp.tables.table import listed

_MOST_SMALLER, _MOST_RIVALS, _MOST_SPARES = 2, 3, 8
_REFITTING_SHARE = 0.4  # Of the time left. The simulations follow.
_PROBES, _ALIKE = 32, 0.003  # Slopes that agree to this share are those of one system.
_ROUNDING = 0.1  # The rise in χ² that shorter constants may cause.
_CLOSE, _ROUGH = Accuracy(1e-7, 1000), Accuracy(1e-3, 200)
_BLOW_UP_PRICE, _PROBED_STATES = 5.0, 2  # In nats: enough to decide between close rivals only.
# For each e-fold in the share of the variance that a simulation leaves, above a small share.
_STRAYING_PRICE, _NEAR = 2.0, 0.02


def front_of(
    chooser: Chooser, recording: Recording, whole: Samples, assumptions: Assumptions
) -> Front[Model]:
    """The best system that can be simulated, its close rivals and some smaller ones."""
    if not (trials := [*_distinct(chooser)]):
        unmet = listed(chooser.unmet_by(chooser.best.shot.system))
        raise LingpError(f"No system was found that is proved to meet {unmet}.")
    best, *others = trials
    require = [f"{state}: {text}" for state, texts in assumptions.require.items() for text in texts]
    provenance = Provenance(units=(*assumptions.units.items(),), requirements=(*require,))
    dimensions = assumptions.dimensions(recording)
    kept = [best, *(t for t in others[:_MOST_RIVALS] if t.length < best.length + _BLOW_UP_PRICE)]
    for _ in range(_MOST_SMALLER):
        size = min(trial.size for trial in kept)
        kept += [trial for trial in others if trial.size < size][:1]
    models: list[Model] = []
    spares = [trial for trial in others if not any(trial is k for k in kept)][:_MOST_SPARES]

    def model_of(trial: Trial) -> Model | None:
        with deadline.share(_REFITTING_SHARE):
            if not (refitted := _on(whole, trial)):
                return None
        system, covariance = _finished(refitted, chooser)
        if chooser.unmet_by(system):
            return None
        formula = system.joined(recording.motion.columns).with_covariance(covariance)
        return _model(dimensions.labelled(formula), refitted, recording, provenance)

    for number, trial in enumerate(kept + spares):
        if all(model.score == math.inf for model in models):
            models += filter(None, [model_of(trial)])
        elif number < len(kept):
            models += filter(None, [deadline.attempt(model_of, trial)])
    if not models:
        raise LingpError(
            "The equations found on some of the rows are undefined on others,"
            " or break a requirement."
        )
    models.sort(key=lambda model: model.size)
    return Front(models, min(range(len(models)), key=lambda k: (models[k].score, models[k].length)))


def _distinct(chooser: Chooser) -> Iterator[Trial]:
    """The trials, best first, but for those that only spell a better one in another way."""
    near, random = chooser.best.shot.near, np.random.default_rng(0)
    samples = near.scatter.samples
    # Beside the path, where rivals differ.
    probes = random.choice(samples.columns(near.path), _PROBES, axis=1)
    columns = dict(zip(samples.motion.columns, random.permuted(probes, axis=1), strict=True))
    seen: list[np.ndarray] = []
    for trial in sorted(chooser.tried, key=lambda trial: trial.length):
        slopes = np.nan_to_num(
            [e.program.evaluate(columns, 1) for e in trial.shot.system.equations]
        )
        bounds = _ALIKE * np.abs(slopes).max(axis=1, keepdims=True)
        is_new = not any((np.abs(slopes - other) <= bounds).all() for other in seen)
        if is_new and not chooser.unmet_by(trial.shot.system):
            seen.append(slopes)
            yield trial


def _on(whole: Samples, trial: Trial) -> Trial | None:
    """Refitted to all the rows, if it was chosen on some."""
    if trial.shot.near.scatter.samples is whole:
        return trial
    scatter = replace(first_scatter(whole), steps=trial.shot.near.scatter.steps)
    shot = shoot(trial.shot.system, whole.guess, scatter)
    return shot and Trial(shot, trial.prices).tuned().tuned()


def simulated(
    program: Program,
    motion: Motion,
    runs: Sequence[Run],
    starts: Sequence[Sequence[float]],
    accuracy: Accuracy = _CLOSE,
) -> list[np.ndarray]:
    """The (times, states) path of each run; NaN from where a simulation fails."""
    paths = []
    for run, start in zip(runs, starts, strict=True):
        sizes = np.nanmax(np.abs(run.states), axis=1) + 1e-150
        sizes = np.concatenate([sizes, sizes / np.ptp(run.times)][: motion.order])
        path = integrate(program, motion, np.array(start), run.times, run.inputs, sizes, accuracy)
        paths.append(path[0])
    return paths


def held_paths(program: Program, motion: Motion, recording: Recording) -> list[np.ndarray]:
    """A forecast from the last fitted state, or each held run from its smoothed start."""
    if motion.tested_on == "last stretch":
        (run,), (held,) = recording.runs, recording.held
        parts = zip(vars(run).values(), vars(held).values(), strict=True)
        onward = Run(*(np.concatenate([old[..., -1:], new], -1) for old, new in parts))
        return [simulated(program, motion, [onward], [motion.end])[0][1:]]
    starts = []
    for run in recording.held:
        first = np.array([smoothed(run.times, x).derivatives[:, 0] for x in run.states])
        starts.append(first.T[: motion.order].ravel().tolist())
    return simulated(program, motion, recording.held, starts)


def path_errors(runs: Sequence[Run], paths: Sequence[np.ndarray]) -> PathErrors:
    measured, path = np.hstack([run.states for run in runs]), np.vstack(paths).T
    figures = [
        goodness(x[known, None], np.nan_to_num(fitted[known, None], nan=math.inf))
        for x, fitted, known in zip(measured, path, np.isfinite(measured), strict=False)
    ]
    rmse, r2 = np.array(figures)[..., 0].T.tolist()
    return PathErrors(measured.shape[1], tuple(rmse), tuple(r2))


def _model(formula: Formula, trial: Trial, recording: Recording, provenance: Provenance) -> Model:
    motion, near = recording.motion, trial.shot.near
    samples = near.scatter.samples
    motion = replace(
        motion,
        noises=near.scatter.noises,
        drifting=tuple(compress(motion.states, near.scatter.drifting)),
        starts=tuple(map(tuple, near.path[samples.firsts].tolist())),
        end=tuple(near.path[-1].tolist()),
    )
    program, runs = formula.program, recording.runs
    training = path_errors(runs, simulated(program, motion, runs, motion.starts))
    motion = replace(motion, training=training)
    if held := recording.held:
        motion = replace(motion, test=path_errors(held, held_paths(program, motion, recording)))
    r2 = float(np.mean(training.r2))
    length = trial.length + _BLOW_UP_PRICE * _share_of_blow_ups(program, motion, runs[0], near.path)
    deadline.check()
    length += _STRAYING_PRICE * math.log(_NEAR + 1 - max(r2, 0))
    return Model(
        formula,
        recording.encoding,
        motion.slope_names,
        error_name="share of the variance that the simulated path leaves",
        rows=training.rows,
        error=1 - r2,
        r2=r2,
        length=length,
        score=length if math.isfinite(r2) else math.inf,
        ranges=samples.ranges,
        provenance=provenance,
        motion=motion,
    )


def _share_of_blow_ups(program: Program, motion: Motion, run: Run, path: np.ndarray) -> float:
    """Of simulations that start a little beyond the ends of the fitted path's range."""
    extremes = np.array([path.argmin(axis=0), path.argmax(axis=0)])[:, :_PROBED_STATES]
    starts = beyond(path.T, path[extremes.ravel()].T, path[extremes[::-1].ravel()].T).T.tolist()
    # The figure is for comparing systems, and once the time is up no other will be finished.
    paths = deadline.attempt(simulated, program, motion, [run] * len(starts), starts, _ROUGH)
    return float(np.mean([np.isnan(states[-1, 0]) for states in paths])) if paths else 0.0


def _finished(trial: Trial, chooser: Chooser) -> tuple[System, np.ndarray]:
    """With fractions spelled out and only the digits that matter; and the constants' covariance."""
    equations, near = list(trial.shot.system.equations), trial.shot.near
    for state in np.flatnonzero(trial.prices).tolist():
        scorer = scorer_on(chooser.rows(trial, state), chooser.grammars[state])
        draft = with_fractions(scorer, scorer.draft(*equations[state].nodes(chooser.names), 0))
        equations[state] = Formula.from_nodes(draft.nodes, draft.outputs, chooser.names)
    shot = shoot(System(equations), near.path, near.scatter) or trial.shot
    columns = near.scatter.samples.motion.columns
    fit = Quadratic(1.0, shot.system.values, shot.near.curvature(shot.near.misfit))
    nodes, outputs = shot.system.joined(columns).nodes(columns)
    short = rounded(Draft(nodes, outputs, fit, 1.0, 0.0, 0.0), _ROUNDING)
    values = short["value"][parameters_of(short)].clip(*shot.system.bounds)
    system = shot.system.at(values)
    return shot.system if chooser.unmet_by(system) else system, fit.covariance()
