"""Recognise columns that describe the bookkeeping of a table rather than what was measured."""

import re

import numpy as np

from lingp.tables.cells import SAMPLE_SIZE, factorize, gaps, holds_dates, holds_numbers, is_year
from lingp.tables.coded import Column
from lingp.tables.encoding import MAX_LEVELS
from lingp.tables.misspellings import folded, likely_slips

MOSTLY_EMPTY = "mostly empty"
DATES = "dates or times"
IDENTIFIER = "an identifier"
FREE_TEXT = "free text"
ROW_COUNTER = "a row counter"
MISSPELT = "too many categories, as some seem misspelt"
ONE_VALUE = "the same in every row"
YEAR = "a year"

# These match the words of a name, in lower case and joined by spaces.
IDENTIFIER_NAME = re.compile(
    r"(.* )?(id|identifier)|id .*|unnamed [01]|(sample|serial|record|row|case|subject|patient"
    r"|participant|observation|obs|run|specimen) (no|nr|num|number|#)"
)
COUNTER_NAME = re.compile(
    r"(s |sr |sl )?no|nr|#|index|idx|row|rowid|rownames|obs|serial|unnamed \d+"
)
DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp)( .*)?")


def reason_to_leave_out(name: str, values: Column) -> str | None:
    """Why a column is no plain input by default, or None if it is one."""
    sample = values[:: len(values) // SAMPLE_SIZE + 1]
    if values.dtype.kind == "O" and len(factorize(sample)[0]) > MAX_LEVELS:
        values = sample  # it cannot become indicators, and a sample shows why
    filled = values[~gaps(values)]
    if 2 * len(filled) < len(values):
        return MOSTLY_EMPTY
    if values.dtype.kind in "biuf":
        return _reason_for_numbers(words_of(name), np.asarray(filled, np.float64))
    if holds_dates(values):
        return DATES if len(factorize(filled)[0]) > 1 else ONE_VALUE
    if holds_numbers(values):
        return IDENTIFIER if IDENTIFIER_NAME.fullmatch(words_of(name)) else None
    texts, _ = factorize(filled)
    if len(texts) == 1:
        return ONE_VALUE
    most = min(MAX_LEVELS, max(2, 2 * len(filled) / 3))
    if len(texts) <= most:
        return None
    slips = {slip for slip, _ in likely_slips(filled)}
    if len({folded(text) for text in texts if text not in slips}) <= most:
        return MISSPELT
    return FREE_TEXT if 2 * sum(" " in text for text in texts) > len(texts) else IDENTIFIER


def reason_to_doubt_target(name: str, values: Column) -> str | None:
    """Why a column should not become the target just because it is the last one."""
    reason = reason_to_leave_out(name, values)
    if values.dtype.kind in "iuf" and reason != MOSTLY_EMPTY:
        distinct = np.unique(np.asarray(values[~gaps(values)]))
        if all(map(is_year, distinct)) or (words_of(name) == "year" and _are_whole(distinct)):
            return YEAR
    return None if reason == ONE_VALUE else reason


def _reason_for_numbers(words: str, values: np.ndarray) -> str | None:
    if values.min() == values.max():
        return ONE_VALUE
    if not _are_whole(values):
        return None
    counts_rows = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    if IDENTIFIER_NAME.fullmatch(words) or (
        COUNTER_NAME.fullmatch(words) and len(np.unique(values)) == len(values)
    ):
        return ROW_COUNTER if counts_rows else IDENTIFIER
    # Such as 20240131. Any other number under such a name counts time as it stands.
    is_date = DATE_NAME.fullmatch(words) and 1e7 <= values.min() <= values.max() < 3e7
    return DATES if is_date else None


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).all() and (values == np.rint(values)).all())


def words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))
