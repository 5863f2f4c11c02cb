"""CSV, TSV and whitespace tables.

PyArrow reads the values, and hands over the rows that have too few or too many fields. Only those,
and rows that look empty or like the header, are looked at one by one.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from lingp.errors import LingpError
from lingp.tables.cells import GAP_MARKS, GAP_MARKS_AMONG_NUMBERS, tidy_text
from lingp.tables.columns import to_table
from lingp.tables.layout import Layout, Origin, Record, find_layout, head_of
from lingp.tables.notation import Notation, evident_marks
from lingp.tables.splitting import as_utf8, find_separator, records, split, unpadded
from lingp.tables.table import Table


def read_delimited(content: bytes, origin: Origin) -> Table:
    text = as_utf8(content, origin)
    sep = origin.options.sep or find_separator(text, origin)
    head = head_of(records(text, sep, origin))
    layout = find_layout(head, origin)
    below = {tidy_text(cell) for line, cells in head if line >= layout.start for cell in cells}
    notation = Notation(origin.options.decimal, evident_marks(below) or set("." * (sep != ";")))
    # A header with a line break in it ends below `layout.start`.
    start = next((line for line, _ in records(text, sep, origin) if line >= layout.start), None)
    if start is None:
        raise LingpError(f"{origin.name} has column names, but no rows.")
    text = unpadded(text, sep)
    body = _Body(
        text, sum(map(len, islice(io.BytesIO(text), start - 1))), start, sep, layout, origin
    )

    # Threads do not number the bad rows. Unless those are expected, they cost a second reading.
    rows, misfits = body.parse(notation.mark, threads=not origin.options.skip_bad_rows)
    if any(row.number is None for row in misfits):
        rows, misfits = body.parse(notation.mark, threads=False)
    lines, kept = body.sort_out(rows, misfits)

    def columns(table: pa.Table) -> list[pa.ChunkedArray]:
        return list((table if kept.all() else table.filter(kept)).columns)

    written = cache(lambda: columns(body.parse(None, threads=True)[0]))
    return to_table(columns(rows), layout.names, lines[kept], origin, notation, written)


@dataclass
class _Body:
    """The lines below the header."""

    text: bytes
    offset: int  # where in the text the first one starts,
    start: int  # and its number
    sep: str
    layout: Layout
    origin: Origin

    def parse(self, mark: str | None, threads: bool) -> tuple[pa.Table, list[csv.InvalidRow]]:
        """The rows that have a field for each column or are blank, and the others.

        With a decimal mark the number fields are converted, unless one has other text in it.
        """
        misfits: list[csv.InvalidRow] = []

        def set_aside(row: csv.InvalidRow) -> str:
            misfits.append(row)
            return "skip"

        names = [str(j) for j in range(len(self.layout.names))]
        numeric = self.layout.number_fields if mark else []
        try:
            return csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.text)[self.offset :]),
                csv.ReadOptions(column_names=names, use_threads=threads),
                csv.ParseOptions(
                    delimiter=self.sep,
                    newlines_in_values=b'"' in self.text,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types={str(j): pa.float64() for j in numeric},
                    default_column_type=pa.string(),
                    decimal_point=mark or ".",
                    null_values=GAP_MARKS | GAP_MARKS_AMONG_NUMBERS,
                ),
            ), misfits
        except pa.ArrowInvalid as error:
            if numeric:
                return self.parse(None, threads)
            for _ in records(self.text, self.sep, self.origin):
                pass  # This finds the place of an open quote or an endless line.
            raise LingpError(f"{self.origin.name} cannot be read: {error}") from None

    def sort_out(
        self, rows: pa.Table, misfits: Sequence[csv.InvalidRow]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each parsed row's line, and a mask of those that are data. `origin` hears of the rest."""
        fits = np.ones(len(rows) + len(misfits), bool)
        fits[[row.number - 1 for row in misfits]] = False
        heights = np.ones(len(fits), int)
        if b'"' in self.text and len(self._offsets) > self.start + len(fits):
            heights[~fits] += np.array([row.text.count("\n") for row in misfits], int)
            for column in filter(_is_text, rows.columns):
                heights[fits] += pc.count_substring(column, "\n").to_numpy()
        lines = self.start + np.cumsum(heights) - heights
        doubtful = ~fits | (heights > 1)
        doubtful[: max(self.layout.subheadings, default=0)] = True
        doubtful[fits] |= _may_be_header(rows, self.layout.names)
        doubtful[-1] |= b'"' in self.text  # It takes in all that follows an unclosed quote.
        kept = ~doubtful
        if len(empty := np.flatnonzero(fits)[_may_be_empty(rows)]):
            # Lines too short for anything but separators need no look, and may be very many.
            ends = self._offsets[lines[empty]]
            spare = ends - self._offsets[lines[empty] - 1] - len(self.layout.names)
            spare[np.frombuffer(self.text, np.uint8)[ends - 2] == ord("\r")] -= 1
            self.origin.vacant_lines += lines[empty[spare == 0]].tolist()
            kept[empty], doubtful[empty] = False, spare > 0
        kept[doubtful] = [
            self.layout.admits(self._record(line), self.origin) for line in lines[doubtful].tolist()
        ]
        if len(self.layout.names) == 1 and kept.any() and not self.origin.bad_rows:
            # In a single column an empty line is the only way to write a gap.
            kept[kept.argmax() : len(kept) - kept[::-1].argmax()] = True
            self.origin.vacant_lines = list({*self.origin.vacant_lines} - {*lines[kept].tolist()})
        return lines[fits], kept[fits]

    def _record(self, line: int) -> Record:
        stream = io.BytesIO(self.text)
        stream.seek(self._offsets[line - 1])
        return next(split(stream, line, self.sep, self.origin))

    @cached_property
    def _offsets(self) -> np.ndarray:
        """Where each line of the text starts, and where the last one ends."""
        return np.append(0, np.flatnonzero(np.frombuffer(self.text, np.uint8) == ord("\n")) + 1)


def _is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type))


def _may_be_empty(rows: pa.Table) -> np.ndarray:
    empty = np.ones(len(rows), bool)
    for column in sorted(rows.columns, key=_is_text):
        if empty.any():
            blank = (
                pc.equal(pc.utf8_trim_whitespace(column), "")
                if _is_text(column)
                else column.is_null()
            )
            empty &= blank.to_numpy()
    return empty


def _may_be_header(rows: pa.Table, names: Sequence[str]) -> np.ndarray:
    named = [(name, rows[j]) for j, name in enumerate(names) if name[:1].isalpha()]
    if not named or not all(_is_text(column) for _, column in named):
        return np.zeros(len(rows), bool)
    name, column = named[0]
    return pc.equal(pc.utf8_trim_whitespace(column), name).to_numpy()
