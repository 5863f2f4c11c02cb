"""What a column's cells mean: numbers, gaps or text."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.tables.coded import Coded, Column
from lingp.tables.table import Table

# Words that stand for a gap in any column of a file.
GAP_MARKS = frozenset(
    ["", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "#N/A", "?", "."]
    + ["*" * count for count in range(3, 9)]
)
# Words that may be a category, so they are gaps only among numbers. Compared in lower case.
GAP_MARKS_AMONG_NUMBERS = frozenset(
    [mark.lower() for mark in GAP_MARKS]
    + ["-", "--", "---", "–", "—", "..", "...", "*", "**", "none", "missing", "n.a.", "-nan"]
    + ["#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "\\n"]
)
_MIDNIGHT = " 00:00:00"  # A frame or a workbook adds it to a day that a text file has bare.
TRUTH_VALUES = {"true": 1.0, "false": 0.0}
# A number with what people type around one: (1.5), <0.01, $1,200, 3.5-, 12 %, 4.2 kg.
DRESSED_NUMBER = re.compile(
    r"[-+−(<>≤≥~$€£¥ ]{0,4}(?P<digits>[.,]?\d[\d.,'’ ]{0,40}?(?:[eE][-+]?\d+)?)"
    r"(?: ?[-)%‰$€£¥°]| °?[^\W\d][\w/^·]{0,7}|(?P<glued>°?[^\W\d][^\W\d]{0,3}))?"
)
_MONTH = (
    r"(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)\.?|january|february|march|april"
    r"|june|july|august|september|october|november|december)"
)
DATE_OR_TIME = re.compile(
    r"(?:\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{4}[-/]\d\d|-?\d+:\d\d|-?\d+ days?"
    rf"|(?:\d{{1,2}}[-. ]+)?{_MONTH}[-, ]+\d{{1,4}})(?:[T :,].*)?",
    re.IGNORECASE,
)
SAMPLE_SIZE = 2000
NO_VALUE = "#FORMULA!"  # stands in for a formula that no spreadsheet has worked out


def tidy_text(text: str) -> str:
    """One spelling for text that looks the same: single spaces, and accents composed."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def is_gap_mark(text: str) -> bool:
    return text.lower() in GAP_MARKS_AMONG_NUMBERS


def is_year(value: float) -> bool:
    return 1900 <= value <= 2100 and value == int(value)


@lru_cache(maxsize=1 << 14)  # the top of a file is looked at several times
def looks_like_number(text: str) -> bool:
    """Whether the text is a number in some notation, perhaps with a unit or a currency."""
    match = DRESSED_NUMBER.fullmatch(text)
    if not match or DATE_OR_TIME.fullmatch(text):
        return False
    # 1.5kg is a quantity, but 2nd, 4wd and 3B are labels.
    return not match["glued"] or not match["digits"].isdigit()


def number_in(cell: Any) -> float | None:
    """The cell as a number, NaN for a gap, or None for anything else."""
    if isinstance(cell, str):
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        if is_gap_mark(text):
            return math.nan
        if "_" in text:  # Python would read the code 2021_04 as 202104
            return None
        cell = text
    elif _is_null(cell):
        return math.nan
    try:
        return float(cell)
    except TypeError, ValueError, OverflowError:
        return None


def text_in(cell: Any) -> str | None:
    """The cell as a category's name, or None for a gap."""
    if isinstance(cell, str):
        return tidy_text(cell) or None
    if _is_null(cell):
        return None
    if isinstance(cell, bytes):
        return text_in(cell.decode(errors="backslashreplace"))
    # A gap turns a column of whole numbers into floats, and 3.0 must still be the level "3".
    return str(cell).removesuffix(".0")


def quantity_in(cell: Any) -> float | None:
    """As `number_in`, and a truth value in any spelling is 1 or 0."""
    number = number_in(cell)
    return TRUTH_VALUES.get(str(cell).strip().lower()) if number is None else number


def factorize(values: Column) -> tuple[list[str], np.ndarray]:
    """The distinct texts, and each row's index into them (-1: a gap)."""
    if isinstance(values, Coded):
        present, places = np.zeros(len(values.cells), bool), np.empty(len(values.cells), np.intp)
        present[values.codes] = True
        names, places[present] = factorize(values.cells[present])
        return names, places[values.codes]
    cells = values.tolist()
    try:
        distinct = dict.fromkeys(cells)
    except TypeError:
        raise LingpError("A cell holds a list or a dict, not a number or text.") from None
    texts: dict[str, int] = {}
    for cell in distinct:
        text = text_in(cell)
        distinct[cell] = -1 if text is None else texts.setdefault(text, len(texts))
    return list(texts), np.fromiter(map(distinct.__getitem__, cells), np.intp, len(cells))


def holds_numbers(values: Column) -> bool:
    """Whether this is a number column, though perhaps spoilt by some text.

    It is if most of its filled cells are numbers, or most of its different values.
    """
    if values.dtype.kind in "biufcmM":
        return values.dtype.kind not in "mM"
    counts = _sample(values)
    numeric = [count for text, count in counts.items() if looks_like_number(text)]
    return 2 * sum(numeric) >= sum(counts.values()) or 2 * len(numeric) > len(counts)


def holds_dates(values: Column) -> bool:
    """Whether most cells are dates, times or durations."""
    if values.dtype.kind != "O":
        return values.dtype.kind in "mM"
    counts = _sample(values)
    dates = sum(count for text, count in counts.items() if DATE_OR_TIME.fullmatch(text))
    return 2 * dates > sum(counts.values())


def numbers(table: Table, name: str, out: np.ndarray | None = None, advice: str = "") -> np.ndarray:
    """A column as float64 with NaN for gaps. Text or an infinity is an error naming its place."""
    values = table.column(name)
    out = np.empty(len(values)) if out is None else out
    if values.dtype.kind in "biuf":
        out[:] = table[name]
    elif values.dtype.kind in "cmM":
        raise LingpError(f"Column {name!r} holds {values.dtype} values, not real numbers.")
    else:
        for row, cell in enumerate(table[name].tolist()):
            if (number := quantity_in(cell)) is None:
                raise LingpError(
                    f"{table.place(row)}: column {name!r} should hold numbers, "
                    f"but has {cell!r:.60}. Write a plain number there, or leave it empty{advice}."
                )
            out[row] = number
    infinite = np.isinf(out)
    if infinite.any():
        raise LingpError(
            f"{table.place(int(infinite.argmax()))}: column {name!r} has an infinity. "
            "Correct the cell, or leave it empty."
        )
    return out


def labels(table: Table, name: str) -> Column:
    """A column as categories. Numbers keep their spelling if that sets some apart, as 1.1, 1.10."""
    values = table.column(name)
    if name not in table.written or values.dtype.kind == "O":
        return values
    texts, codes = factorize(table.as_written(name))
    written = Coded(np.array([*texts, None], object), np.where(gaps(values), -1, codes))
    return written if len(factorize(written)[0]) > len(factorize(values)[0]) else values


def with_labels(table: Table, names: Iterable[str]) -> Table:
    return replace(table, data={**table.data, **{name: labels(table, name) for name in names}})


def values_of(levels: Sequence[str]) -> dict[str, float]:
    """The levels that are numbers or truth values, unless another has the same value."""
    values = [quantity_in(level) for level in levels]
    counts = Counter(values)
    return {
        level: value
        for level, value in zip(levels, values, strict=True)
        if value is not None and math.isfinite(value) and counts[value] == 1
    }


def positions_among(levels: Sequence[str], table: Table, name: str) -> np.ndarray:
    """For each row, the level of its spelling, else the only one of its value, else -1.

    So TRUE, True and 1 are one level, as are 7 and 007, whatever program has saved them.
    """
    spelt = {level: index for index, level in enumerate(levels)}
    valued: dict[Any, int] = {value: spelt[level] for level, value in values_of(levels).items()}
    spelt = {level.removesuffix(_MIDNIGHT): index for level, index in spelt.items()} | spelt
    texts, codes = factorize(table.column(name))
    texts = [text if text in spelt else text.removesuffix(_MIDNIGHT) for text in texts]
    found = np.array([*(spelt.get(t, valued.get(quantity_in(t), -1)) for t in texts), -1])[codes]
    # Reading a file turns 1.10 into 1.1 and NA into a gap, which must not cost such a level.
    if any(number_in(v) is not None and text_in(number_in(v)) != v for v in levels):
        texts, codes = factorize(table.as_written(name))
        exact = np.array([*(spelt.get(text, -1) for text in texts), -1])[codes]
        found = np.where(exact < 0, found, exact)
    return found


def refuse_formulas(table: Table, names: Sequence[str]) -> None:
    """Stop at a workbook's formula that has no stored value."""
    for name in names if table.line_word == "row" else ():
        if table.column(name).dtype.kind == "O" and (found := table[name] == NO_VALUE).any():
            raise LingpError(
                f"{table.place(int(found.argmax()))}: column {name!r} has a formula with no stored "
                "value. Open the workbook in a spreadsheet and save it, which stores the values."
            )


def gaps(values: Column) -> np.ndarray:
    """A mask of the empty cells."""
    if isinstance(values, Coded):
        return gaps(values.cells)[values.codes]
    if values.dtype.kind in "biufmM":
        return np.isnan(values)
    return factorize(values)[1] < 0


def _sample(values: Column) -> dict[str, int]:
    """How often each text occurs among filled cells from all over the column."""
    for step in (len(values) // SAMPLE_SIZE + 1, 1):
        texts, codes = factorize(values[::step])
        counts = zip(texts, np.bincount(codes + 1)[1:].tolist(), strict=True)
        if filled := {text: count for text, count in counts if not is_gap_mark(text)}:
            break
    return filled


def _is_null(cell: Any) -> bool:
    # pandas' NA has no truth value, and is known by name so that arrays never import pandas.
    if cell is None or type(cell).__name__ == "NAType":
        return True
    differs = cell != cell
    return differs is True or differs is np.True_
