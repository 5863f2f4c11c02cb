"""From the Arrow columns of a file to a Table of number columns and tidy text columns."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lingp.errors import LingpError
from lingp.tables.cells import (
    GAP_MARKS_AMONG_NUMBERS,
    SAMPLE_SIZE,
    gaps,
    holds_numbers,
    number_in,
    text_in,
)
from lingp.tables.coded import Coded
from lingp.tables.layout import Origin
from lingp.tables.notation import Notation
from lingp.tables.table import Stored, Table, default_names

SUMMARY_LABEL = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average|avg", re.IGNORECASE)


def to_table(
    columns: Sequence[pa.ChunkedArray],
    names: Sequence[str],
    lines: np.ndarray,
    origin: Origin,
    notation: Notation,
    written: Callable[[], Sequence[pa.ChunkedArray]] | None = None,
) -> Table:
    """`names` has "" for an unnamed column. `written` gives the columns before any conversion."""
    defaults = default_names(len(names))
    if any(names):
        defaults = [f"unnamed {position}" for position in range(1, len(names) + 1)]
    fields, data = {}, {}
    for j, (name, default) in enumerate(zip(names, defaults, strict=True)):
        while default in names:
            default += "_"
        column = _column(columns[j], notation, f"{origin.name}: column {name or default!r}")
        # The others are a margin, or come from a separator at the end of each line.
        if name or not any(names) or callable(column) or not gaps(column).all():
            fields[name or default], data[name or default] = j, column
    rows = len(lines)
    if rows > 3 and _ends_in_summary([cells[-1].as_py() for cells in columns], [*data.values()]):
        rows -= 1
        origin.bad_rows[int(lines[rows])] = "sums up the rows above it"
        columns = [cells[:rows] for cells in columns]
        return to_table(columns, names, lines[:rows], origin, notation, written)
    origin.report_bad_rows()
    if not rows:
        raise LingpError(f"{origin.name} has column names, but no rows.")

    def as_written(j: int) -> Coded:
        return Coded.of((written() if written else columns)[j][:rows])

    return Table(
        data,
        rows,
        any(names),
        origin.name,
        lines,
        origin.line_word,
        tuple(origin.notes),
        sorted(origin.vacant_lines),
        {name: cache(partial(as_written, j)) for name, j in fields.items()},
        origin.options.day_first,
    )


def _column(cells: pa.ChunkedArray, notation: Notation, place: str) -> Stored:
    if cells.type not in (pa.string(), pa.large_string()):
        return cells.cast(pa.float64(), safe=False).to_numpy()
    step = len(cells) // SAMPLE_SIZE + 1
    sample = pa.chunked_array([chunk[::step] for chunk in cells.chunks], cells.type)
    if not holds_numbers(_tidy(sample, notation)):
        # Identifiers and free text become Python strings only if something asks for them.
        return cache(partial(_tidy, cells, notation))
    with suppress(pa.ArrowInvalid):
        return _plain_numbers(cells, notation)
    column = _tidy(cells, notation)
    if not holds_numbers(column):
        return column
    texts = notation.to_plain([text or "" for text in column.cells], place)
    parsed = [number_in(text) for text in texts]
    values = np.array([text or None for text in texts], object) if None in parsed else parsed
    return np.asarray(values)[column.codes]


def _plain_numbers(cells: pa.ChunkedArray, notation: Notation) -> np.ndarray:
    """The usual case at Arrow's speed: nothing but numbers with the file's mark, and gaps."""
    cells = pc.utf8_trim_whitespace(cells)
    marks = pa.array(notation.gap_marks | GAP_MARKS_AMONG_NUMBERS)
    cells = pc.if_else(pc.is_in(cells, marks), None, cells)
    if notation.mark != ".":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), notation.mark, ".")
    return cells.cast(pa.float64()).to_numpy()


def _tidy(cells: pa.ChunkedArray, notation: Notation) -> Coded:
    coded = Coded.of(cells)
    coded.cells[:] = [
        None if text in notation.gap_marks else text for text in map(text_in, coded.cells)
    ]
    return coded


def _ends_in_summary(last: Sequence[object], columns: Sequence[object]) -> bool:
    """Whether the last row holds the others' sums or, beside a word that says so, their means."""
    labelled = any(SUMMARY_LABEL.fullmatch(str(cell).strip(": ")) for cell in last)
    matches = []
    for column in columns:
        if (
            isinstance(column, np.ndarray)
            and column.dtype.kind == "f"
            and np.isfinite(column[-1])
            and column[-1]
        ):
            matches.append(_sums_up(column[-1], column[:-1], labelled))
            if not labelled and not matches[-1]:
                return False
    return any(matches) if labelled else len(matches) > 1


def _sums_up(last: float, above: np.ndarray, labelled: bool) -> bool:
    """With a label, a rounded sum or mean will do; without, only an exact sum of several values."""
    above = above[np.isfinite(above)]
    with np.errstate(over="ignore"):
        total = above.sum()
    if labelled:
        return len(above) > 2 and any(
            math.isclose(total / n, last, rel_tol=5e-3) for n in (1, len(above))
        )
    return math.isclose(total, last) and int(np.count_nonzero(above)) > 2
