"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa
from openpyxl.worksheet.worksheet import Worksheet

from lingp.errors import LingpError
from lingp.tables.cells import NO_VALUE, text_in
from lingp.tables.columns import to_table
from lingp.tables.layout import Origin, Record, count_numbers, find_layout, head_of
from lingp.tables.notation import Notation, evident_marks
from lingp.tables.table import Table, listed


def read_workbook(content: bytes, origin: Origin) -> Table:
    book = _open(content, origin, data_only=True)
    sheet = _choose_sheet(book.worksheets, origin)
    if len(book.worksheets) > 1:
        origin.notes.append(f"Read the sheet {sheet.title!r}.")
    _mark_formulas_without_value(sheet, content, origin)
    grid = list(_rows(sheet))[origin.options.skip_rows :]
    records = [Record(line, list(map(_text, values))) for line, values in grid]
    layout = find_layout(head_of(records), origin)
    rows = [row for row in records if layout.admits(row, origin)]

    # A workbook's own numbers have no notation to doubt, unlike those that it stores as text.
    own = {_text(value) for _, values in grid for value in values if isinstance(value, float)}
    evident = evident_marks({cell for _, cells in head_of(rows) for cell in cells} - own)
    notation = Notation(origin.options.decimal, evident or {"."}, plain=own)
    columns = [
        pa.chunked_array([[cells[j] or None for _, cells in rows]], pa.string())
        for j in range(len(layout.names))
    ]
    lines = np.array([row.line for row in rows], int)
    return to_table(columns, layout.names, lines, origin, notation)


def _open(content: bytes, origin: Origin, **how: bool) -> openpyxl.Workbook:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            return openpyxl.load_workbook(io.BytesIO(content), keep_links=False, **how)
    except Exception as error:  # a damaged archive can fail in any of several libraries
        raise LingpError(
            f"{origin.name} is not an xlsx workbook, or is damaged. Save it again as xlsx or CSV."
        ) from error


def _choose_sheet(sheets: list[Worksheet], origin: Origin) -> Worksheet:
    """The sheet asked for, else the only one with rows of numbers. Hidden ones come last."""
    if (wanted := origin.options.sheet) is not None:
        named = {sheet.title: sheet for sheet in sheets}
        choices = {str(position): sheet for position, sheet in enumerate(sheets, start=1)} | named
        if str(wanted) not in choices:
            raise LingpError(f"{origin.name} has no sheet {wanted!r}, only {listed([*named])}.")
        return choices[str(wanted)]
    merits = {}
    for sheet in sheets:
        head = head_of(Record(line, list(map(_text, values))) for line, values in _rows(sheet))
        has_numbers = sum(count_numbers(cells) > 0 for _, cells in head) > 1
        merits[sheet] = (has_numbers, bool(head), sheet.sheet_state == "visible")
    best = [sheet for sheet in sheets if merits[sheet] == max(merits.values())]
    if not best:
        raise LingpError(f"{origin.name} has no sheet with cells.")
    if len(best) > 1 and merits[best[0]][1]:
        titles = listed([sheet.title for sheet in best])
        raise LingpError(
            f"{origin.name} has tables on the sheets {titles}. Choose one with --sheet."
        )
    return best[0]


def _mark_formulas_without_value(sheet: Worksheet, content: bytes, origin: Origin) -> None:
    """A program that writes a formula stores no value, and the cell would pass for a gap."""
    # A formula that gives empty text has the type "str".
    empty = {place for place, cell in _cells(sheet) if cell.value is None and cell.data_type == "n"}
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = (archive.read(name) for name in archive.namelist() if "sheet" in name)
    if empty and any(re.search(rb"[<:]f[ >]", part) for part in parts):  # A second load is slow.
        formulas = _open(content, origin)[sheet.title]
        for place, cell in _cells(formulas):
            if cell.data_type == "f" and place in empty:
                sheet.cell(*place, NO_VALUE)


def _cells(sheet: Worksheet) -> Iterator[tuple[tuple[int, int], Any]]:
    """Only the cells that the file has: one stray cell makes the sheet's rectangle enormous."""
    return iter(sheet._cells.items())


def _rows(sheet: Worksheet) -> Iterator[tuple[int, list[Any]]]:
    """A cell that is merged downwards gives its value to each row that has others of its own."""
    values = {place: cell.value for place, cell in _cells(sheet) if cell.value is not None}
    filled = {row for row, _ in values}
    for merged in sheet.merged_cells.ranges:
        for row in filled.intersection(range(merged.min_row, merged.max_row + 1)):
            values[row, merged.min_col] = values.get((merged.min_row, merged.min_col))
    width = max((column for _, column in values), default=0)
    for row in range(1, max(filled, default=0) + 1):
        yield row, [values.get((row, column)) for column in range(1, width + 1)]


def _text(value: Any) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return text_in(value) or ""
