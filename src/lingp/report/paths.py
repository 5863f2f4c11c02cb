"""Pictures of a system's paths beside the data, and the page that holds them."""

from dataclasses import replace
from itertools import combinations, islice
from os import PathLike
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lingp.dynamics.models import held_paths, simulated
from lingp.dynamics.runs import Recording, Run
from lingp.model.atomic import write_atomically
from lingp.model.model import Model
from lingp.model.motion import Motion
from lingp.report import canvas, mathml, systems
from lingp.report.page import filled, picture

_MOST_PLANES, _MOST_POINTS, _CURVE_POINTS = 3, 3000, 1000


class Trace(NamedTuple):
    run: Run
    path: np.ndarray  # (times, states)
    is_test: bool


def write_paths_report(path: str | PathLike[str], model: Model, recording: Recording) -> None:
    """The page for a system that was fitted to this recording."""
    motion = model.motion
    assert motion
    runs, held = (tuple(map(_finer, part)) for part in (recording.runs, recording.held))
    recording = replace(recording, runs=runs, held=held)
    fitted = simulated(model.program, motion, recording.runs, motion.starts)
    tested = held_paths(model.program, motion, recording) if recording.held else []
    parts = zip(recording.runs + recording.held, fitted + tested, strict=True)
    traces = [Trace(run, states, run in recording.held) for run, states in parts]
    pictures = {"paths": picture(plot_paths, motion, traces)}
    if len(motion.states) > 1:
        pictures["plane"] = picture(plot_planes, motion, traces)
    outputs, steps, _ = mathml.equations(model)
    page = filled(
        "paths.html",
        model,
        outputs=outputs,
        steps=steps,
        pictures=pictures,
        equation_notes=list(systems.equation_notes(model, motion)),
        path_notes=list(systems.path_notes(model, motion)),
        has_test_rows=bool(tested),
    )
    write_atomically(path, page.encode(errors="replace"))


def plot_paths(motion: Motion, traces: list[Trace], figure: Figure | None = None) -> Figure:
    """Each measured state against time."""
    figure, axes = canvas.panels(figure, len(motion.measured), (canvas.WIDTH, 2.3))
    for k, panel in enumerate(axes):
        for run, _, is_test in traces:
            _points(panel, run.times, run.states[k], is_test)
        panel.set_ylim(panel.get_ylim())  # A path that runs away must not hide the data.
        for run, path, _ in traces:
            panel.plot(run.times, path[:, k], color=canvas.LINE, linewidth=1.4)
        canvas.label(panel, motion.time, motion.measured[k])
    return figure


def plot_planes(motion: Motion, traces: list[Trace], figure: Figure | None = None) -> Figure:
    """Pairs of states against each other. A velocity has no points, as it was not measured."""
    pairs = list(islice(combinations(range(len(motion.states)), 2), _MOST_PLANES))
    figure, axes = canvas.panels(figure, len(pairs), (4.5, 4.0) if len(pairs) < 3 else (3.0, 2.8))
    for (a, b), panel in zip(pairs, axes, strict=True):
        if b < len(motion.measured):
            for run, _, is_test in traces:
                _points(panel, run.states[a], run.states[b], is_test)
            panel.set(xlim=panel.get_xlim(), ylim=panel.get_ylim())
        for _, path, _ in traces:
            panel.plot(path[:, a], path[:, b], color=canvas.LINE, linewidth=1.1)
        canvas.label(panel, motion.states[a], motion.states[b])
    return figure


def _finer(run: Run) -> Run:
    """With empty rows in between, for a smooth curve."""
    count, split = len(run.times), -(-_CURVE_POINTS // len(run.times))
    times = np.interp(np.arange((count - 1) * split + 1) / split, np.arange(count), run.times)
    states, inputs = (np.full((len(x), len(times)), np.nan) for x in (run.states, run.inputs))
    states[:, ::split], inputs[:, ::split] = run.states, run.inputs
    return Run(times, states, inputs)


def _points(panel: Axes, x: np.ndarray, y: np.ndarray, is_test: bool) -> None:
    known = np.flatnonzero(np.isfinite(x + y))
    shown = known[:: 1 + len(known) // _MOST_POINTS]
    canvas.scatter(panel, x[shown], y[shown], np.full(len(shown), is_test), canvas.POINTS)
