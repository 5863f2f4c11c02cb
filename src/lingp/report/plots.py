"""Matplotlib pictures of a model. Each draws on a new figure, or on the empty one it is given."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator

from lingp.model.front import Front
from lingp.model.model import Model
from lingp.model.outputs import class_indices, probabilities
from lingp.report.canvas import GUIDE, INK, LINE, POINTS, label, name_ticks, panels, scatter, shown
from lingp.report.diagram import plot_program
from lingp.report.effects import MOST_PANELS, plot_effects, spread_out
from lingp.report.sample import Sample, columns_of, draw

__all__ = ["plot_effects", "plot_front", "plot_predictions", "plot_program", "plot_residuals"]

_ROWS_PER_BIN = 15


def plot_front(front: Front[Model], figure: Figure | None = None) -> Figure:
    """Training error and selection score against size, with the chosen model marked."""
    figure, (panel,) = panels(figure, 1, (7.5, 3.3))
    sizes, errors, scores = np.array([(m.size, m.error, m.score) for m in front]).T
    positive = errors[errors > 0]
    if len(positive) and (errors.max() > 50 * positive.min() or 0 in errors):
        panel.set_yscale("log")
        panel.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(0, 0)))
        floor = positive.min() / 1000  # An exact fit must still be on the page.
        if 0 in errors:
            panel.axhline(floor, color=GUIDE, linewidth=0.6, linestyle=":", label="zero error")
        errors, scores = (np.where(values == 0, floor, values) for values in (errors, scores))
    panel.plot(sizes, errors, "o-", color=POINTS, markersize=4.5, label="training error")
    low, high = panel.get_ylim()
    if np.isfinite(scores).any():
        panel.plot(sizes, scores, "o--", color=GUIDE, markersize=3, linewidth=1, label="score")
        # Scores soar for large formulas, which would flatten the errors.
        worth_seeing = 1.1 * max(np.nanmin(scores), np.nan_to_num(scores[0], posinf=0))
        panel.set_ylim(min(low, 0.9 * np.nanmin(scores)), max(high, worth_seeing))
    chosen = sizes[front.chosen_index], errors[front.chosen_index]
    panel.axvline(chosen[0], color=LINE, linewidth=0.8, alpha=0.5, zorder=0)
    panel.plot(*chosen, "o", color=LINE, markersize=9, label="chosen")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    label(panel, "size of the formula", front.chosen.error_name)
    panel.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def plot_predictions(model: Model, X: Any, y: Any, figure: Figure | None = None) -> Figure:
    """Predicted against observed values; for a classifier, the count of each pair of classes."""
    sample = draw(model, X, y)
    count = min(len(model.targets), MOST_PANELS)
    figure, axes = panels(figure, count, (4.5, 4.0) if count < 3 else (3.0, 2.8))
    if model.classes is not None:
        _confusion(axes[0], model.classes, sample)
        return figure
    for index, (panel, name) in enumerate(zip(axes, model.targets, strict=False)):
        observed, predicted = sample.observed[:, index], sample.outputs[:, index]
        ends = [min(observed.min(), predicted.min()), max(observed.max(), predicted.max())]
        if 0 < 300 * ends[0] < ends[1]:
            panel.set(xscale="log", yscale="log")
        scatter(panel, observed, predicted)
        panel.plot(ends, ends, color=LINE, linewidth=1)
        label(panel, f"observed {name}", f"predicted {name}")
    return figure


def plot_residuals(model: Model, X: Any, y: Any, figure: Figure | None = None) -> Figure:
    """Observed minus predicted, against the prediction and each column that the formula uses.

    For a classifier, how often each class occurs against the probability that it was given.
    """
    sample = draw(model, X, y)
    if model.classes is not None:
        figure, (panel,) = panels(figure, 1, (4.5, 4.0))
        _calibration(panel, model.classes, sample)
        return figure
    views = [
        (index, column)
        for column in (None, *columns_of(model))
        for index in range(len(model.targets))
    ][:MOST_PANELS]
    figure, axes = panels(figure, len(views))
    relative = model.loss == "relative"
    kind = "relative residual" if relative else "residual"
    for panel, (index, column) in zip(axes, sorted(views, key=lambda view: view[0]), strict=True):
        name = model.targets[index]
        residuals = sample.observed[:, index] - sample.outputs[:, index]
        if relative:
            residuals /= abs(sample.observed[:, index])
        x = sample.outputs[:, index] if column is None else sample.positions(column)
        panel.axhline(0, color=GUIDE, linewidth=0.8)
        if column and column.levels:
            scatter(panel, spread_out(x), residuals)
            name_ticks(panel, column.levels)
        else:
            if relative and 0 < 300 * x.min() < x.max():
                panel.set_xscale("log")
            scatter(panel, x, residuals)
            if len(x) >= 3 * _ROWS_PER_BIN:
                panel.plot(*_binned_means(x, residuals), color=LINE, linewidth=1.5)
        side = kind if len(model.targets) == 1 else f"{kind} of {name}"
        label(panel, column.name if column else f"predicted {name}", side)
    return figure


def _binned_means(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means over up to ten bins of about equal counts. Equal x share a bin."""
    edges = np.quantile(x, np.linspace(0, 1, min(10, max(2, len(x) // _ROWS_PER_BIN)) + 1))
    _, bins, counts = np.unique(np.searchsorted(edges[1:-1], x), False, True, True)
    return np.bincount(bins, x) / counts, np.bincount(bins, y) / counts


def _confusion(panel: Axes, classes: tuple[Any, ...], sample: Sample) -> None:
    counts = np.zeros((len(classes), len(classes)), int)
    known = sample.observed >= 0
    np.add.at(counts, (class_indices(sample.outputs)[known], sample.observed[known]), 1)
    panel.pcolormesh(*[np.arange(len(classes))] * 2, counts, cmap="Blues", vmin=0)
    for row, column in np.argwhere(counts):
        colour = "white" if counts[row, column] > 0.55 * counts.max() else INK
        text = f"{counts[row, column]:,}"
        panel.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    name_ticks(panel, classes)
    panel.set_yticks(range(len(classes)), map(shown, classes))
    label(panel, "observed", "predicted")


def _calibration(panel: Axes, classes: tuple[Any, ...], sample: Sample) -> None:
    given = probabilities(sample.outputs)
    occurred = sample.observed[:, None] == np.arange(len(classes))
    if len(classes) == 2:
        given, occurred = given[:, 1:], occurred[:, 1:]
    tenths = np.minimum(10 * given.ravel(), 9).astype(int)
    _, bins, counts = np.unique(tenths, return_inverse=True, return_counts=True)
    x, y = (np.bincount(bins, values.ravel()) / counts for values in (given, occurred))
    panel.plot([0, 1], [0, 1], color=LINE, linewidth=1)
    panel.scatter(x, y, s=12 + 250 * counts / counts.max(), color=POINTS, alpha=0.75)
    which = classes[1] if len(classes) == 2 else "a class"
    label(panel, f"probability of {which}", "share of rows with that class")
