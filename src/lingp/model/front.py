"""The best model of each size, and which of them was chosen."""

import html
import math
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, Self, overload

import numpy as np

from lingp.errors import LingpError


class Member(Protocol):
    """What a front needs of a model."""

    @property
    def size(self) -> int: ...
    @property
    def error(self) -> float: ...
    @property
    def length(self) -> float: ...
    @property
    def score(self) -> float: ...
    @property
    def r2(self) -> float | None: ...
    @property
    def accuracy(self) -> float | None: ...
    @property
    def form(self) -> str | None: ...
    def __replace__(self, /, *, neighbours: Any) -> Self: ...


class Front[M: Member](Sequence[M]):
    """Models from small to large. Each member remembers the others, and saves them with itself."""

    def __init__(self, models: Iterable[M], chosen_index: int = 0) -> None:
        alone = tuple(model.__replace__(neighbours=((), ())) for model in models)
        count = len(alone)
        if not isinstance(chosen_index, int | np.integer) or not -count <= chosen_index < count:
            raise LingpError(
                f"there is no front member {chosen_index!r}; choose from 0 to {count - 1}"
            )
        self.chosen_index = int(chosen_index) % count
        self._models = tuple(
            model.__replace__(neighbours=(alone[:index], alone[index + 1 :]))
            for index, model in enumerate(alone)
        )

    @property
    def chosen(self) -> M:
        return self._models[self.chosen_index]

    def choose(self, index: int) -> Front[M]:
        """The same front with another member as the chosen one."""
        return Front(self._models, index)

    def with_chosen(self, model: M) -> Front[M]:
        """The same front with `model` in place of the chosen member."""
        before, after = self[: self.chosen_index], self[self.chosen_index + 1 :]
        return Front([*before, model, *after], self.chosen_index)

    def cells(self) -> tuple[list[str], list[list[str]]]:
        """The table's headings and rows as text. The formula comes last; * marks the choice."""
        classifies = self.chosen.accuracy is not None
        headings = ["", "size", "error", "accuracy" if classifies else "R²", "score", "formula"]
        rows = [
            [
                f"{'*' if index == self.chosen_index else ''}{index}",
                str(model.size),
                _figure(model.error, ".5g"),
                _figure(model.accuracy if classifies else model.r2, "z.4f"),
                _figure(model.score, ".5g"),
                str(model).replace("\n", "; ") + (f"   [{model.form}]" if model.form else ""),
            ]
            for index, model in enumerate(self)
        ]
        return headings, rows

    @overload
    def __getitem__(self, index: int) -> M: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[M]: ...
    def __getitem__(self, index: Any) -> Any:
        return self._models[index]

    def __len__(self) -> int:
        return len(self._models)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Front) and vars(self) == vars(other)

    def __repr__(self) -> str:
        headings, rows = self.cells()
        table = [headings, *rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join(
            "  ".join([*map(str.rjust, row[:-1], widths, strict=False), row[-1]]) for row in table
        )

    def _repr_html_(self) -> str:
        headings, rows = self.cells()
        lines = [_html_row("th", headings, bold=True)]
        lines += [_html_row("td", row, i == self.chosen_index) for i, row in enumerate(rows)]
        return f"<table>{''.join(lines)}</table>"


def _figure(value: float | None, style: str) -> str:
    return "-" if value is None or math.isnan(value) else format(value, style)


def _html_row(tag: str, cells: list[str], bold: bool) -> str:
    *figures, formula = map(html.escape, cells)
    row = "".join(f"<{tag}>{figure}</{tag}>" for figure in figures)
    # Notebooks leave <code> alone, so a $ in a column's name is not typeset.
    row += f'<{tag} style="text-align:left"><code>{formula}</code></{tag}>'
    return f'<tr style="font-weight:{"bold" if bold else "normal"}">{row}</tr>'
