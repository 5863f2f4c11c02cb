"""The look that all plots share."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

WIDTH = 9.0  # Inches, for a full row of panels.
POINTS, LINE, GUIDE, INK = "#2f6fad", "#d9631e", "#8b929c", "#1f2530"
TEST = "#12805c"
_LONGEST_LABEL = 36


def sized(figure: Figure | None, width: float, height: float) -> Figure:
    """The given figure, or a new one from pyplot, at this size in inches."""
    if figure is None:
        figure = pyplot.figure()
    figure.set_size_inches(width, height)
    return figure


def panels(
    figure: Figure | None, count: int, size: tuple[float, float] = (3.0, 2.5)
) -> tuple[Figure, list[Axes]]:
    """`count` axes of this size in inches, in rows that fit the page."""
    across = min(count, int(WIDTH // size[0]))
    down = math.ceil(count / across)
    across = math.ceil(count / down)
    figure = sized(figure, (WIDTH if down > 1 else across * size[0]), down * size[1])
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.08)
    grid = figure.add_gridspec(down, across)
    axes = [figure.add_subplot(grid[index]) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.spines[["left", "bottom"]].set_color(GUIDE)
        panel.tick_params(color=GUIDE, labelcolor=INK, labelsize=8.5)
        panel.locator_params(nbins=5)
        panel.ticklabel_format(scilimits=(-4, 7))
    return figure, axes


def shown(text: object) -> str:
    """Users' text for Matplotlib: on one short line, and never read as mathematics."""
    line = "".join(c if c.isprintable() else " " for c in str(text))
    half = _LONGEST_LABEL // 2
    short = line if len(line) <= _LONGEST_LABEL else f"{line[:half]}…{line[1 - half :]}"
    return short.replace("$", r"\$")


def label(panel: Axes, x: str, y: str) -> None:
    panel.set_xlabel(shown(x), fontsize=9.5, color=INK)
    panel.set_ylabel(shown(y), fontsize=9.5, color=INK)


def scatter(panel: Axes, x: np.ndarray, y: np.ndarray, is_test: np.ndarray, colour: str) -> None:
    """Many points are smaller and fainter, and become pixels so that files stay small."""
    crowd = min(1.0, len(x) / 1000)
    look: dict[str, Any] = {
        "markersize": 5 - 2 * crowd,
        "markeredgewidth": 0,
        "rasterized": len(x) > 300,
    }
    panel.plot(x[~is_test], y[~is_test], "o", color=colour, alpha=0.7 - 0.4 * crowd, **look)
    if is_test.any():
        panel.plot(x[is_test], y[is_test], "^", color=TEST, alpha=0.95 - 0.3 * crowd, **look)


def band(panel: Axes, x: np.ndarray, middle: Any, width: np.ndarray, alpha: float = 0.15) -> None:
    """Behind the points, which alone set the scale."""
    limits = panel.get_ylim()
    panel.fill_between(x, middle - width, middle + width, color=LINE, alpha=alpha, linewidth=0)
    panel.set_ylim(limits)


def name_ticks(panel: Axes, names: Iterable[object]) -> None:
    texts = [shown(name) for name in names]
    crowded = len(texts) * max(map(len, texts)) > 30
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if crowded else {}
    panel.set_xticks(range(len(texts)), texts, **slant)
    panel.set_xlim(-0.5, len(texts) - 0.5)
