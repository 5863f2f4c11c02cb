"""Dates, times and durations as elapsed time."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import numpy as np

from lingp.errors import LingpError
from lingp.tables.cells import factorize, is_gap_mark
from lingp.tables.coded import Column
from lingp.tables.table import Table

Unit = Literal["years", "days", "hours", "minutes", "seconds"]
Kind = Literal["date", "zoned date", "duration"]

# Each unit's seconds, and the NumPy unit to which its origin is rounded down.
UNITS: dict[Unit, tuple[float, str]] = {
    "years": (365.2425 * 86400, "Y"),
    "days": (86400, "D"),
    "hours": (3600, "D"),
    "minutes": (60, "h"),
    "seconds": (1, "m"),
}
_FEWEST_UNITS = 3  # The unit is the largest that the rows span this many times.
_KINDS: dict[Kind, str] = {
    "date": "a date without a time zone",
    "zoned date": "a date with a time zone",
    "duration": "a duration or a time of day",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR = r"(?P<year>\d{4}|[0-37-9]\d|69)"  # 40 to 68 could be in either century.
_TIME = r"(?P<hour>\d+):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_DURATION = re.compile(
    rf"(?:(?P<days>-?\d+) days?,? ?\+?|(?P<minus>-))?(?:{_TIME})?(?<=[\w])", re.IGNORECASE
)
_DATES = [
    re.compile(rf"{day}(?:[T ,]+{_TIME} ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?", re.IGNORECASE)
    for day in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<first>\d\d?)(?:/|-(?=\d+-\d{{4}}))(?P<other>\d\d?)[-/]{_YEAR}",
        rf"(?P<day>\d\d?)[-. ]+{_NAME}[-, ]+{_YEAR}",
        rf"{_NAME}[-, ]+(?:(?P<day>\d\d?)[-, ]+)?(?P<year>\d{{4}})",
    )
]


class Times(NamedTuple):
    """A column in seconds: since 1970 for dates, which are in UTC if they have a zone."""

    seconds: np.ndarray  # NaN for a gap, and for a cell that cannot be read
    kinds: np.ndarray  # a `Kind`, or "" for a gap, or "?"

    @classmethod
    def readings(cls, values: Column) -> dict[bool | None, Times]:
        """The best readings, by whether the day comes first; None if that makes no difference."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
            is_date = values.dtype.kind == "M"
            zero = np.datetime64("1970-01-01") if is_date else np.timedelta64(0, "s")
            seconds = (values - zero) / np.timedelta64(1, "s")
            kinds = np.array(["date" if is_date else "duration", ""], object)
            return {None: cls(seconds, kinds[np.isnan(seconds).astype(int)])}
        texts, codes = factorize(values)

        def read(day_first: bool) -> Times:
            seconds, kinds = zip(*(_read(text, day_first) for text in [*texts, ""]), strict=True)
            return cls(np.array(seconds)[codes], np.array(kinds, object)[codes])

        if not any(map(_DATES[3].fullmatch, texts)):
            return {None: read(True)}
        both: dict[bool | None, Times] = {True: read(True), False: read(False)}
        if np.array_equal(both[True].seconds, both[False].seconds, equal_nan=True):
            return {None: both[True]}
        faults = {order: int((times.kinds == "?").sum()) for order, times in both.items()}
        return {order: both[order] for order in both if faults[order] == min(faults.values())}


@dataclass(frozen=True)
class Clock:
    """How a column of dates or durations becomes a number."""

    kind: Kind
    unit: Unit
    origin: str = ""  # in ISO form; durations have none
    day_first: bool | None = None  # as the training table wrote its dates

    def __post_init__(self) -> None:
        if self.kind != "duration":
            datetime.fromisoformat(self.origin)

    @classmethod
    def learn(cls, table: Table, name: str) -> Clock:
        """A natural unit for the column's span, and a round origin just before it starts."""
        day_first, (seconds, kinds) = _checked_times(table, name)
        kind, first = next(filter(None, kinds)), np.nanmin(seconds)
        span = np.nanmax(seconds) - first
        fitting = (unit for unit, (size, _) in UNITS.items() if span >= _FEWEST_UNITS * size)
        unit: Unit = next(fitting, "seconds")
        if kind == "duration":
            return cls(kind, unit)
        start = np.datetime64(math.floor(first), "s").astype(f"datetime64[{UNITS[unit][1]}]")
        origin = str(start.astype("datetime64[m]")).replace("T", " ").removesuffix(" 00:00")
        return cls(kind, unit, origin, day_first)

    @property
    def size(self) -> float:
        """The unit in seconds."""
        return UNITS[self.unit][0]

    @property
    def start(self) -> float:
        """The origin in the seconds of `Times`."""
        return _read(self.origin, True)[0] if self.origin else 0.0

    def elapsed(self, table: Table, name: str) -> np.ndarray:
        return (_checked_times(table, name, self)[1].seconds - self.start) / self.size

    def __str__(self) -> str:
        since = f" since {self.origin}" * bool(self.origin)
        return f"{self.unit}{since}{' UTC' * (self.kind == 'zoned date')}"


def _checked_times(
    table: Table, name: str, clock: Clock | None = None
) -> tuple[bool | None, Times]:
    """The one reading that the column proves, or the user names, or the training table had."""
    readings = Times.readings(table.column(name))
    stated = clock.day_first if clock and table.day_first is None else table.day_first

    def error(rows: np.ndarray, problem: str) -> LingpError:
        row = int(rows.argmax())
        cell = str(table[name][row])
        return LingpError(f"{table.place(row)}: column {name!r} has {cell!r:.60}, {problem}.")

    if len(readings) == 2 and stated is None:
        differ = np.nan_to_num(readings[True].seconds - readings[False].seconds) != 0
        fix = "Give --day-first or --month-first" if table.source else "Make them datetimes"
        raise error(differ, f"which could have the day or the month first. {fix}")
    day_first = stated if stated in readings else next(iter(readings))
    kinds = readings[day_first].kinds
    if (unread := kinds == "?").any():
        example = "2024-01-31, 2024-01-31 14:30+01:00 or 14:30"
        raise error(unread, f"which is no date or time that is beyond doubt, such as {example}")
    wanted = clock.kind if clock else next(filter(None, kinds), None)
    if wanted is None:
        raise LingpError(f"Column {name!r} is empty.")
    if (other := (kinds != wanted) & (kinds != "")).any():
        where = "the training rows have" if clock else "the rows above have"
        raise error(other, f"{_KINDS[kinds[other.argmax()]]}, but {where} {_KINDS[wanted]}")
    return day_first, readings[day_first]


def _read(text: str, day_first: bool) -> tuple[float, str]:
    if is_gap_mark(text):
        return math.nan, ""
    for pattern in _DATES:
        if match := pattern.fullmatch(text):
            with suppress(ValueError):
                return _timestamp(match.groupdict(), day_first)
            break
    if match := _DURATION.fullmatch(text):
        seconds = 86400 * int(match["days"] or 0) + _time_of_day(match.groupdict())
        return -seconds if match["minus"] else seconds, "duration"
    return math.nan, "?"


def _timestamp(parts: dict[str, str], day_first: bool) -> tuple[float, Kind]:
    year, month, day = int(parts["year"]), parts.get("month", ""), parts.get("day") or "1"
    if "first" in parts:
        day, month = (parts["first"], parts["other"])[:: 1 if day_first else -1]
    if len(parts["year"]) == 2:
        year += 1900 if year >= 69 else 2000
    number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
    seconds = datetime(year, number, int(day), tzinfo=UTC).timestamp() + _time_of_day(parts)
    if not (zone := parts["zone"]):
        return seconds, "date"
    offset = 0 if zone.isalpha() else 3600 * int(zone[1:3]) + 60 * int(zone[3:].strip(":") or 0)
    return seconds + (offset if zone[0] == "-" else -offset), "zoned date"


def _time_of_day(parts: dict[str, str]) -> float:
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    return 3600 * hour + 60 * int(parts["minute"] or 0) + float(parts["second"] or 0)
