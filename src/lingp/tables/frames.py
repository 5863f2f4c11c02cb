"""From the frame that pandas read to a Table of number columns and tidy text columns."""

import math
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from lingp.errors import LingpError
from lingp.tables.cells import GAP_MARKS, SAMPLE_SIZE, holds_numbers, number_in, text_in
from lingp.tables.coded import Coded, Column
from lingp.tables.layout import Origin
from lingp.tables.notation import to_plain
from lingp.tables.table import Table, default_names

UNTIDY = r"[^ -~]|^ | $|  "
SUMMARY_LABEL = re.compile(r"(grand )?totals?|sum|summe|gesamt|mean|average|avg", re.IGNORECASE)


class _DeferredText:
    """Identifiers or free text, which become Python strings only if something asks for them."""

    def __init__(self, cells: pd.Series) -> None:
        self._cells = cells

    @cached_property
    def _texts(self) -> np.ndarray:
        return _tidy_texts(self._cells)

    def to_numpy(self) -> np.ndarray:
        return self._texts


def to_table(
    frame: pd.DataFrame, names: Sequence[str], lines: np.ndarray, origin: Origin, evident: set[str]
) -> Table:
    """`names` has "" for an unnamed column; `evident` are the decimal marks seen in the file."""
    data = {}
    defaults = default_names(len(names))
    if any(names):
        defaults = [f"unnamed {position}" for position in range(1, len(names) + 1)]
    for name, default, (_, cells) in zip(names, defaults, frame.items(), strict=True):
        if not name and any(names) and cells.isna().all():
            continue  # a margin, or a separator at the end of each line
        while default in names:
            default += "_"
        data[name or default] = _column(cells, name or default, origin, evident)
    if len(frame) > 3 and _ends_in_summary(frame.iloc[-1].tolist(), list(data.values())):
        origin.bad_rows.append((int(lines[-1]), "sums up the rows above it"))
        return to_table(frame.iloc[:-1], names, lines[:-1], origin, evident)
    origin.report_bad_rows()
    if not len(lines):
        raise LingpError(f"{origin.name} has column names, but no rows.")
    notes = tuple(origin.notes)
    return Table(data, len(lines), any(names), origin.name, lines, origin.line_word, notes)


def _column(
    cells: pd.Series, name: str, origin: Origin, evident: set[str]
) -> Column | _DeferredText:
    if cells.dtype.kind in "iuf":
        return cells.astype(np.float64).to_numpy()
    if cells.isna().all():
        return np.full(len(cells), np.nan)
    sample = cells.iloc[:: len(cells) // SAMPLE_SIZE + 1]
    if sample.is_unique and not holds_numbers(_tidy_texts(sample)):
        return _DeferredText(cells)
    codes, distinct = pd.factorize(cells)
    values = np.append(_tidy_texts(distinct), np.array([None]))  # the code of a gap is -1
    if not holds_numbers(column := Coded(values, codes)):
        return column

    # A workbook's own numbers have no notation to doubt, unlike those that it stores as text.
    written = [i for i, cell in enumerate(distinct) if isinstance(cell, str) and values[i]]
    place = f"{origin.name}: column {name!r}"
    values[written] = to_plain(values[written].tolist(), origin.options.decimal, evident, place)
    parsed = [number_in(text) for text in values]
    return (values if None in parsed else np.array(parsed))[codes]


def _tidy_texts(cells: pd.Index | pd.Series) -> np.ndarray:
    """Each cell as tidy text, or None for a gap mark."""
    texts = cells.to_numpy(dtype=object, copy=True)
    untidy = np.ones(len(cells), dtype=bool)
    if cells.dtype == "str":  # most text needs no work, which pandas can tell much faster
        untidy = np.asarray(cells.str.contains(UNTIDY) | cells.isin(GAP_MARKS) | cells.isna())
    tidied = map(text_in, texts[untidy])
    texts[untidy] = [None if text in GAP_MARKS else text for text in tidied]
    return texts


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
