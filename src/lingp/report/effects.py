"""How a model's outputs change with each column."""

from copy import copy
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lingp.errors import LingpError
from lingp.model.model import Model
from lingp.model.outputs import probabilities
from lingp.report.bands import curve_width, has_bands, noise_width
from lingp.report.canvas import GUIDE, LINE, band, label, name_ticks, panels, scatter, shown
from lingp.report.sample import Column, Sample, columns_of, draw

MOST_PANELS = 12
MOST_GROUPS = 10  # As many as have a colour of their own.
_CURVE_POINTS = 200


def plot_effects(
    model: Model, X: Any, y: Any, figure: Figure | None = None, test_rows: Any = None
) -> Figure:
    """The prediction as one column varies and the others stay at their median or commonest level.

    Points are the curve plus each row's residual. A classifier's curves are probabilities.
    The bands hold the curve, and a new row, with 95% probability. Strong effects come first.
    """
    columns = columns_of(model)
    if not columns:
        raise LingpError("the formula is a constant, so no column has an effect")
    sample = draw(model, X, y, test_rows)
    typical = _typical_row(sample, columns)
    effects = [_Effect(model, sample, column, typical) for column in columns]
    if model.classes is not None:
        effects.sort(key=lambda effect: -effect.strength.max())
        figure, axes = panels(figure, min(len(effects), MOST_PANELS))
        for panel, effect in zip(axes, effects, strict=False):
            effect.draw_probabilities(panel)
        lines = axes[0].get_lines()
        figure.legend(
            lines,
            [shown(name) for name in model.classes],
            loc="outside upper left",
            ncols=min(len(lines), 2 * min(len(axes), 3)),
            frameon=False,
            fontsize=9,
        )
        return figure
    views = [(index, effect) for index in range(len(model.targets)) for effect in effects]
    views.sort(key=lambda view: -view[1].strength[view[0]])
    views = sorted(views[:MOST_PANELS], key=lambda view: view[0])
    figure, axes = panels(figure, len(views), (3.0, 2.5) if len(views) > 2 else (4.5, 3.2))
    first: dict[int, Axes] = {}
    for panel, (index, effect) in zip(axes, views, strict=True):
        if first.setdefault(index, panel) is not panel:
            panel.sharey(first[index])
        effect.draw_values(panel, index)
    for panel, (index, effect) in zip(axes, views, strict=True) if has_bands(model) else ():
        effect.draw_bands(panel, index)
    return figure


def spread_out(levels: np.ndarray) -> np.ndarray:
    """Jitter, so that the points of one category do not hide each other."""
    return levels + np.random.default_rng(0).uniform(-0.2, 0.2, len(levels))


class _Effect:
    def __init__(self, model: Model, sample: Sample, column: Column, typical: np.ndarray) -> None:
        self._model, self._sample, self._column, self._typical = model, sample, column, typical
        self._x = sample.positions(column)
        if column.levels is None:
            self._grid = np.linspace(self._x.min(), self._x.max(), _CURVE_POINTS)
        else:
            self._grid = np.unique(self._x)
        self._at_rows = self._at(self._x)
        values = np.ma.masked_invalid(self._at_rows)
        whole = 1.0 if model.classes is not None else np.ptp(sample.outputs, axis=0)
        self.strength = (np.ma.ptp(values, axis=0) / whole).filled(0)

    def draw_values(self, panel: Axes, index: int) -> None:
        if self._model.constants_by_group and self._column.levels is None:
            self._draw_groups(panel)
            return
        residuals = self._sample.observed[:, index] - self._sample.outputs[:, index]
        if self._model.noises:  # Each keeps its size against the noise, as the band assumes.
            shape = self._model.noises[index].shape
            here, there = shape(self._at_rows[:, index]), shape(self._sample.outputs[:, index])
            residuals *= np.divide(here, there, out=np.ones_like(here), where=there > 0)
        x = spread_out(self._x) if self._column.levels else self._x
        scatter(panel, x, self._at_rows[:, index] + residuals, self._sample.is_test, GUIDE)
        self._curve(panel, self._at(self._grid)[:, index], color=LINE)
        label(panel, self._column.name, self._model.targets[index])

    def _draw_groups(self, panel: Axes) -> None:
        """A curve for each of the first groups, with the other columns at their typical values."""
        model, sample, per = self._model, self._sample, self._model.encoding.per or ""
        groups = model.encoding.encode(sample.table, [per])[0].astype(int)
        is_own = np.isin(model.program.variables, [*model.encoding.lookups])
        residuals = sample.observed[:, 0] - sample.outputs[:, 0]
        for k, group in enumerate(np.unique(groups)[:MOST_GROUPS]):
            rows, own = groups == group, copy(self)
            own._typical = np.where(is_own, sample.inputs[:, rows.argmax()], self._typical)
            name = shown((model.encoding.levels_of(per) or ())[group])
            panel.plot(self._grid, own._at(self._grid)[:, 0], f"C{k}", linewidth=1.5, label=name)
            heights = own._at(self._x[rows])[:, 0] + residuals[rows]
            scatter(panel, self._x[rows], heights, sample.is_test[rows], f"C{k}")
        panel.legend(title=shown(per), frameon=False, fontsize=8, title_fontsize=8, ncols=2)
        label(panel, self._column.name, model.targets[0])

    def draw_bands(self, panel: Axes, index: int) -> None:
        curve = self._at(self._grid)[:, index]
        inner = curve_width(self._model, self._inputs(self._grid))[:, index]
        outer = np.hypot(inner, noise_width(self._model.noises[index], curve))
        for width, alpha in (outer, 0.13), (inner, 0.3):
            if self._column.levels is None:
                band(panel, self._grid, curve, width, alpha)
                continue
            for level, middle, own in zip(self._grid, curve, width, strict=True):
                band(panel, level + np.array([-0.3, 0.3]), middle, own, alpha)

    def draw_probabilities(self, panel: Axes) -> None:
        for curve in self._at(self._grid).T:
            self._curve(panel, curve)
        panel.set_ylim(-0.04, 1.04)
        label(panel, self._column.name, "probability")

    def _curve(self, panel: Axes, values: np.ndarray, **style: Any) -> None:
        if self._column.levels is None:
            panel.plot(self._grid, values, linewidth=2, **style)
        else:
            panel.plot(self._grid, values, "_", markersize=28, markeredgewidth=2.5, **style)
            name_ticks(panel, self._column.levels)

    def _inputs(self, positions: np.ndarray) -> np.ndarray:
        inputs = np.repeat(self._typical[:, None], len(positions), axis=1)
        inputs[self._column.variables] = _encoded(self._column, positions)
        return inputs

    def _at(self, positions: np.ndarray) -> np.ndarray:
        outputs = self._model.program.evaluator(self._inputs(positions), len(positions)).T
        return outputs if self._model.classes is None else probabilities(outputs)


def _encoded(column: Column, positions: np.ndarray) -> np.ndarray:
    """The inverse of `Sample.positions`."""
    if column.levels is None:
        return positions[None]
    return np.asarray(np.arange(1, len(column.levels))[:, None] == positions)


def _typical_row(sample: Sample, columns: list[Column]) -> np.ndarray:
    row = sample.inputs[:, 0].copy()  # Under `per`, the first group's constants.
    for column in columns:
        positions = sample.positions(column)
        if column.levels is None:
            middle = np.quantile(positions, 0.5, method="lower")  # A value that occurs.
        else:
            middle = np.bincount(positions.astype(int)).argmax()
        row[column.variables] = _encoded(column, np.array([middle]))[:, 0]
    return row
