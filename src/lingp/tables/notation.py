"""Decimal points, decimal commas and thousands marks in numbers written as text."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from lingp.errors import LingpError
from lingp.tables.cells import GAP_MARKS


def _notation(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?")


NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


def marks_that_fit(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    return [mark for mark, pattern in NOTATIONS.items() if pattern.fullmatch(text)]


def evident_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some text proves: 1,5 proves the comma, and 1,500 proves nothing."""
    return {marks[0] for text in texts if len(marks := marks_that_fit(text)) == 1}


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers and gaps."""

    given: str | None  # the decimal mark that the user names
    evident: set[str]  # those that the top of the file proves
    gap_marks: frozenset[str] = GAP_MARKS
    plain: Set[str] = frozenset()  # texts that stand for the file's own binary numbers

    @property
    def mark(self) -> str:
        """The decimal mark for a parser. In doubt, one that makes it leave decimals as text."""
        return self.given or (min(self.evident) if len(self.evident) == 1 else "\x1f")

    def to_plain(self, texts: Sequence[str], place: str) -> list[str]:
        """Respell a column's numbers as Python writes them; other cells stay as they are.

        The decimal mark is the one given, else the one that the column proves. A column that proves
        none can take a decimal mark that is evident elsewhere in the file, but no thousands mark,
        since that guess would be wrong by a factor of 1,000.
        """
        written = [text for text in texts if text not in self.plain]
        proven = {self.given} if self.given else evident_marks(written)
        mark = proven.pop() if len(proven) == 1 else None
        plain = {text: _respelt(text, mark or self._mark_of(text, place)) for text in written}
        return [plain.get(text, text) for text in texts]

    def _mark_of(self, text: str, place: str) -> str:
        marks = marks_that_fit(text) or ["."]
        if len({_respelt(text, mark) for mark in marks}) == 1:
            return marks[0]
        if self.mark in text:
            return self.mark
        raise LingpError(
            f"{place} has {text!r}, which is {_respelt(text, '.')} with --decimal . "
            f"and {_respelt(text, ',')} with --decimal , so give one of the two."
        )


def _respelt(text: str, mark: str) -> str:
    if not NOTATIONS[mark].fullmatch(text):
        return text
    grouping = "," if mark == "." else "."
    return re.sub(f"[{grouping} '’]", "", text).replace(mark, ".")
