"""How a table's rows depend on each other, decided once for every kind of test."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.interpolate import BSpline

from lingp.errors import LingpError
from lingp.tables.cells import factorize, gaps, holds_dates
from lingp.tables.coded import Coded, Column
from lingp.tables.dates import Times
from lingp.tables.encoding import MAX_LEVELS
from lingp.tables.screening import DATE_NAME, IDENTIFIER_NAME, words_of
from lingp.tables.table import Table

# These match the words of a name, in lower case and joined by spaces.
_SUBJECT_NAME = re.compile(
    r"(subject|subj|patient|participant|individual|volunteer|respondent|donor|animal|mouse|rat"
    r"|specimen) ?(?P<label>id|identifier|no|nr|num|number|code|#)?"
)
_TIME_NAME = re.compile(r"t|(.* )?(time|year|month|week|day|hour|minute|second)s?( .*)?")
_SIGNIFICANT = 3.1  # Standard errors; independent rows pass this once in a thousand tables.
_LAGS = (1, 4)  # In a season of four rows, as of quarters, neighbours are not alike.
_EXACT = 1e-4  # A curve that leaves this share of the variance leaves its own misfit, not drift.
_MOST_ROWS, _MOST_INPUTS = 5_000, 100  # Evidence from more would take longer than a small search.


@dataclass(frozen=True)
class Dependence:
    """Rows come in groups, or in order, or are declared independent. By default none is known."""

    group: str | None = None  # A column.
    ordered: bool = False
    independent: bool = False
    time: str | None = None  # The column that orders the rows; without one, their position does.
    inferred: bool = False  # Whether the table said so, rather than the user.

    def __post_init__(self) -> None:
        if (self.group is not None) + self.ordered + self.independent > 1:
            raise LingpError("--group, --ordered and --independent exclude each other; give one.")

    @property
    def known(self) -> bool:
        return self.group is not None or self.ordered or self.independent

    def __str__(self) -> str:
        """What is assumed, and how to override a guess."""
        if not self.known:
            return (
                "Rows with different inputs are taken as independent; "
                "--group COLUMN or --ordered overrides this."
            )
        if self.independent:
            return "All rows are taken as independent."
        override = "; --independent (in Python, independent=True) overrides this" * self.inferred
        if self.group is not None:
            return f"Rows with the same {self.group!r} are taken as one group{override}."
        order = "" if self.time is None else f" in order of {self.time!r}"
        return f"The rows are taken as a time series{order}{override}."


def find_dependence(
    table: Table,
    inputs: Sequence[str],
    targets: Table,
    stated: Dependence = Dependence(),  # noqa: B008
    categories: Collection[str] = (),
) -> Dependence:
    """What the user has `stated`, or else what the table shows. `categories` are never groups."""
    if stated.group is not None or stated.independent:
        return stated
    names = [name for name in table.columns if name not in targets.columns]
    evidence = _Evidence(table, inputs, targets)
    time = next((name for name in names if _orders_rows(name, evidence)), None)
    if stated.ordered:
        return replace(stated, time=time)
    # Of `patient_id` and `visit_id`, it is the patient whose rows are alike.
    names.sort(key=lambda name: not _SUBJECT_NAME.fullmatch(words_of(name)))
    group = next((n for n in names if n not in categories and _groups_rows(n, evidence)), None)
    if time is not None and (group is None or _follow_each_other(table, group, time)):
        return Dependence(ordered=True, time=time, inferred=True)
    return Dependence(group, inferred=group is not None)


def moments(values: Column) -> np.ndarray:
    """A column of times as numbers, with NaN for gaps."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values.astype(float)
    readings = [times.seconds for times in Times.readings(values).values()]
    return min(readings, key=lambda times: not _is_sorted(times))


@dataclass(frozen=True, eq=False)
class _Evidence:
    """Tests for a likeness between rows that their inputs do not explain."""

    table: Table
    inputs: Sequence[str]
    targets: Table

    def drifts(self, times: np.ndarray) -> bool:
        """Whether residuals from a smooth curve in time are correlated with the next ones."""
        rows = np.argsort(times, kind="stable")[: np.isfinite(times).sum()][-_MOST_ROWS:]
        distinct, moment = np.unique(times[rows], return_inverse=True)
        if len(distinct) < _SIGNIFICANT**2:
            return False
        knots = np.quantile(distinct, np.linspace(0, 1, int(len(distinct) ** 0.5)))
        curves = BSpline.design_matrix(times[rows], np.pad(knots, 3, "edge"), 3).toarray()
        for residuals in self._residuals(rows, curves):
            sums = np.bincount(moment, residuals)
            for products in (sums[lag:] * sums[:-lag] for lag in _LAGS):
                if products.sum() > _SIGNIFICANT * np.linalg.norm(products):
                    return True
        return False

    def clusters(self, labels: np.ndarray) -> bool:
        """Whether the residuals of rows with one label are correlated."""
        rows = np.flatnonzero(labels >= 0)
        rows = rows[np.argsort(labels[rows], kind="stable")[:_MOST_ROWS]]
        for residuals in self._residuals(rows, np.ones((len(rows), 1))):
            first, second, fourth = (np.bincount(labels[rows], residuals**k) for k in (1, 2, 4))
            variance = 2 * max((second**2 - fourth).sum(), np.finfo(float).eps)
            if (first**2 - second).sum() > _SIGNIFICANT * variance**0.5:
                return True
        return False

    def _residuals(self, rows: np.ndarray, curves: np.ndarray) -> list[np.ndarray]:
        """Of each target from these curves and a line in each input, unless that is exact."""
        names = self.inputs[:_MOST_INPUTS]
        design = np.column_stack([curves, *(_scores(self.table.column(n)[rows]) for n in names)])
        Y = np.column_stack([_scores(self.targets.column(n)[rows]) for n in self.targets.columns])
        residuals = Y - design @ np.linalg.lstsq(design, Y)[0]
        return [column for column in residuals.T if column.var() > _EXACT]


def _orders_rows(name: str, evidence: _Evidence) -> bool:
    """Sorted dates do. A sorted time may be a curve's plain input, so it has to show drift."""
    values, words = evidence.table.column(name), words_of(name)
    is_numeric = values.dtype.kind in "iufm"
    is_date = bool(DATE_NAME.fullmatch(words)) if is_numeric else holds_dates(values)
    if not (is_date or (is_numeric and _TIME_NAME.fullmatch(words))):
        return False
    times = moments(values)
    if 2 * np.isnan(times).sum() > len(times):
        return False
    if is_date:
        return _is_sorted(times) or evidence.drifts(times)
    return _is_sorted(times) and evidence.drifts(times)


def _groups_rows(name: str, evidence: _Evidence) -> bool:
    """A repeating identifier does, and so do many labels whose rows are alike."""
    values, words = evidence.table.column(name), words_of(name)
    subject = _SUBJECT_NAME.fullmatch(words)
    # A frame may call `store_id` a category, and pandas saves its index as "Unnamed: 0".
    is_plain = (isinstance(values, Coded) and values.declared) or "unnamed" in words
    is_named = bool(subject or (IDENTIFIER_NAME.fullmatch(words) and not is_plain))
    if not (is_named or (values.dtype.kind == "O" and not holds_dates(values))):
        return False
    texts, labels = factorize(values)
    filled = int((labels >= 0).sum())
    if not 1 < len(texts) < filled or 2 * filled < len(labels):
        return False
    if values.dtype.kind == "O" and len(texts) > MAX_LEVELS:
        return is_named or (name not in evidence.inputs and evidence.clusters(labels))
    if subject and subject["label"]:
        return True
    # `subject` may be "history", `patient` a yes or no, and `ID` an inner diameter.
    code = r"\d+" if values.dtype.kind in "iuf" else r".*\d.*"
    are_codes = all(re.fullmatch(code, text) for text in texts)
    return is_named and are_codes and not (subject and len(texts) == 2)


def _follow_each_other(table: Table, group: str, time: str) -> bool:
    """Whether most later rows are of new groups, so that a split by time parts the groups too."""
    labels = factorize(table.column(group))[1][np.argsort(moments(table.column(time)))]
    earlier, later = np.array_split(labels, 2)
    return bool(np.isin(later, earlier).mean() < 0.5 and len(np.unique(later)) > 1)


def _is_sorted(times: np.ndarray) -> bool:
    steps = np.diff(times[~np.isnan(times)])
    return bool((steps > 0).any() != (steps < 0).any())


def _scores(values: Column) -> np.ndarray:
    """Standard scores, with 0 for a gap. Text gives those of its commonest value's indicator."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        numbers = np.where(np.isfinite(values), values, np.nan)
    else:
        labels = factorize(values)[1]
        numbers = np.where(labels < 0, np.nan, labels == np.bincount(labels + 1).argmax() - 1)
    known = ~gaps(numbers)
    if not known.any() or np.ptp(numbers[known]) == 0:
        return np.zeros(len(numbers))
    numbers = numbers / abs(numbers[known]).max()  # Squares may overflow.
    return np.where(known, (numbers - numbers[known].mean()) / numbers[known].std(), 0)
