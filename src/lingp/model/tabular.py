"""Sequences that print as tables, in a terminal and in a notebook."""

import html
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, overload


class Grid(NamedTuple):
    """A table whose cells are text."""

    headings: list[str]
    rows: list[list[str]]
    alignment: str  # "<" or ">" for each column.

    def __repr__(self) -> str:
        table = [self.headings, *self.rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        styles = [f"{side}{width}" for side, width in zip(self.alignment, widths, strict=True)]
        return "\n".join("  ".join(map(format, row, styles, strict=True)).rstrip() for row in table)

    def _repr_html_(self) -> str:
        sides = ["left" if side == "<" else "right" for side in self.alignment]

        def line(tag: str, cells: list[str]) -> str:
            # Notebooks leave <code> alone, so a $ in a column's name is not typeset.
            return "".join(
                f'<{tag} style="text-align:{side}"><code>{html.escape(cell)}</code></{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )

        lines = [line("th", self.headings), *(line("td", row) for row in self.rows)]
        return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


class Tabular[T](Sequence[T]):
    def __init__(self, entries: Iterable[T]) -> None:
        self._entries = tuple(entries)

    @abstractmethod
    def table(self) -> Grid: ...

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: Any) -> Any:
        return self._entries[index]

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
