"""Matplotlib pictures of a model. Each draws on a new figure, or on the empty one it is given."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator

from lingp.model.front import Front
from lingp.model.model import Model
from lingp.model.noise import Noise
from lingp.model.outputs import class_indices, probabilities
from lingp.report.bands import noise_width
from lingp.report.canvas import (
    GUIDE,
    INK,
    LINE,
    POINTS,
    band,
    label,
    name_ticks,
    panels,
    scatter,
    shown,
)
from lingp.report.diagram import plot_program
from lingp.report.effects import MOST_PANELS, plot_effects, spread_out
from lingp.report.sample import Sample, columns_of, draw

__all__ = ["plot_effects", "plot_front", "plot_predictions", "plot_program", "plot_residuals"]

_ROWS_PER_BIN = 15


def plot_front(front: Front[Model], figure: Figure | None = None) -> Figure:
    """Training error against size, and beside it how far each member is behind the likeliest."""
    sizes, errors = np.array([(member.size, member.error) for member in front]).T
    behind = np.array(front.behind)
    figure, axes = panels(figure, 1 + int(np.isfinite(behind).any()), (4.5, 3.0))
    positive = errors[errors > 0]
    if len(positive) and (errors.max() > 50 * positive.min() or 0 in errors):
        axes[0].set_yscale("log")
        axes[0].yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(0, 0)))
        errors = np.where(errors == 0, positive.min() / 1000, errors)  # An exact fit stays on it.
    views = (errors, front.chosen.error_name), (behind, "log odds against it")
    for panel, (values, name) in zip(axes, views, strict=False):
        panel.plot(sizes, values, "o-", color=POINTS, markersize=4.5)
        chosen = sizes[front.chosen_index], values[front.chosen_index]
        panel.plot(*chosen, "o", color=LINE, markersize=9)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        label(panel, "size of the formula", name)
    for panel in axes[1:]:
        panel.set_yscale("symlog", linthresh=1, linscale=0.4)
        panel.yaxis.set_major_formatter("{x:,.0f}")
        panel.set_ylim(-0.4, 2 * max(1, behind[np.isfinite(behind)].max()))
    return figure


def plot_predictions(
    model: Model, X: Any, y: Any, figure: Figure | None = None, test_rows: Any = None
) -> Figure:
    """Predicted against observed values; for a classifier, the count of each pair of classes."""
    sample = draw(model, X, y, test_rows)
    count = min(len(model.targets), MOST_PANELS)
    figure, axes = panels(figure, count, (4.5, 4.0) if count < 3 else (3.0, 2.8))
    if model.classes is not None:
        _confusion(axes[0], model.classes, *_unseen(sample))
        return figure
    for index, (panel, name) in enumerate(zip(axes, model.targets, strict=False)):
        observed, predicted = sample.observed[:, index], sample.outputs[:, index]
        ends = [min(observed.min(), predicted.min()), max(observed.max(), predicted.max())]
        if 0 < 300 * ends[0] < ends[1]:
            panel.set(xscale="log", yscale="log")
        scatter(panel, observed, predicted, sample.is_test, POINTS)
        panel.plot(ends, ends, color=LINE, linewidth=1)
        label(panel, f"observed {name}", f"predicted {name}")
    return figure


def plot_residuals(
    model: Model, X: Any, y: Any, figure: Figure | None = None, test_rows: Any = None
) -> Figure:
    """Observed minus predicted, against the prediction and each column that the formula uses.

    Uneven noise is divided out, and a band holds 95% of it.
    For a classifier, how often each class occurs against the probability that it was given.
    """
    sample = draw(model, X, y, test_rows)
    if model.classes is not None:
        figure, (panel,) = panels(figure, 1, (4.5, 4.0))
        _calibration(panel, model.classes, *_unseen(sample))
        return figure
    views = [
        (index, column)
        for column in (None, *columns_of(model))
        for index in range(len(model.targets))
    ][:MOST_PANELS]
    figure, axes = panels(figure, len(views))
    for panel, (index, column) in zip(axes, sorted(views, key=lambda view: view[0]), strict=True):
        name, predicted = model.targets[index], sample.outputs[:, index]
        noise = model.noises[index] if model.noises else None
        residuals, kind = sample.observed[:, index] - predicted, "residual"
        if noise and noise.power and noise.scale:
            with np.errstate(all="ignore"):
                residuals, kind = residuals / noise.spread(predicted), "residual over σ"
            noise = Noise(math.sqrt(1 - 2 / noise.tails), tails=noise.tails)
        x = predicted if column is None else sample.positions(column)
        panel.axhline(0, color=GUIDE, linewidth=0.8)
        if column and column.levels:
            scatter(panel, spread_out(x), residuals, sample.is_test, POINTS)
            name_ticks(panel, column.levels)
        else:
            if 0 < 300 * x.min() < x.max():
                panel.set_xscale("log")
            scatter(panel, x, residuals, sample.is_test, POINTS)
            if len(x) >= 3 * _ROWS_PER_BIN:
                panel.plot(*_binned_means(x, residuals), color=LINE, linewidth=1.5)
        if noise:
            ends = np.array(panel.set_xlim(panel.get_xlim()))
            band(panel, ends, 0, noise_width(noise, ends), 0.1)
        side = kind if len(model.targets) == 1 else f"{name}: {kind}"
        label(panel, column.name if column else f"predicted {name}", side)
    return figure


def _unseen(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The outputs and classes of the test rows or, without any, of all rows."""
    rows = sample.is_test | ~sample.is_test.any()
    return sample.outputs[rows], sample.observed[rows]


def _binned_means(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means over up to ten bins of about equal counts. Equal x share a bin."""
    edges = np.quantile(x, np.linspace(0, 1, min(10, max(2, len(x) // _ROWS_PER_BIN)) + 1))
    _, bins, counts = np.unique(np.searchsorted(edges[1:-1], x), False, True, True)
    return np.bincount(bins, x) / counts, np.bincount(bins, y) / counts


def _confusion(
    panel: Axes, classes: tuple[Any, ...], outputs: np.ndarray, observed: np.ndarray
) -> None:
    counts = np.zeros((len(classes), len(classes)), int)
    known = observed >= 0
    np.add.at(counts, (class_indices(outputs)[known], observed[known]), 1)
    panel.pcolormesh(*[np.arange(len(classes))] * 2, counts, cmap="Blues", vmin=0)
    for row, column in np.argwhere(counts):
        colour = "white" if counts[row, column] > 0.55 * counts.max() else INK
        text = f"{counts[row, column]:,}"
        panel.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    name_ticks(panel, classes)
    panel.set_yticks(range(len(classes)), map(shown, classes))
    label(panel, "observed", "predicted")


def _calibration(
    panel: Axes, classes: tuple[Any, ...], outputs: np.ndarray, observed: np.ndarray
) -> None:
    given = probabilities(outputs)
    occurred = observed[:, None] == np.arange(len(classes))
    if len(classes) == 2:
        given, occurred = given[:, 1:], occurred[:, 1:]
    tenths = np.minimum(10 * given.ravel(), 9).astype(int)
    _, bins, counts = np.unique(tenths, return_inverse=True, return_counts=True)
    x, y = (np.bincount(bins, values.ravel()) / counts for values in (given, occurred))
    panel.plot([0, 1], [0, 1], color=LINE, linewidth=1)
    panel.scatter(x, y, s=12 + 250 * counts / counts.max(), color=POINTS, alpha=0.75)
    which = classes[1] if len(classes) == 2 else "a class"
    label(panel, f"probability of {which}", "share of rows with that class")
