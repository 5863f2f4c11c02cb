"""A user's own equation, as they state it."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

from lingp.errors import LingpError
from lingp.program.parsing import Definition
from lingp.program.printing import PLAIN_NAME, format_name
from lingp.program.program import Program

_NAME = re.compile(rf"{PLAIN_NAME.pattern}|`(?:[^`]|``)*+`")
# A question mark within backticks belongs to a column's name.
_PART = re.compile(
    rf"`(?:[^`]|``)*+`|(?P<mark>\?)(?:\s*\((?P<names>\s*(?:{_NAME.pattern})\s*(?:,\s*(?:{_NAME.pattern})\s*)*)\))?"
)


@dataclass(frozen=True)
class Form:
    """An equation in which the names that are not inputs are constants to fit.

    `start` holds first guesses, which are never needed. `bounds` holds (low, high) pairs, with
    None for an open end; equal ends fix a constant. Under `per`, the `shared` constants are the
    same in every group. `?(a, b)` in the text is a part, in those inputs, for the search to find.
    """

    text: str
    start: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    shared: Collection[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise LingpError(f"a form must be text, such as 'a*x + b', not {self.text!r:.40}")
        for name, example in (("start", "{'k': 0.1}"), ("bounds", "{'k': (0, None)}")):
            if not isinstance(getattr(self, name), Mapping):
                raise LingpError(f"{name} maps a constant's name to numbers, such as {example}")
        if isinstance(self.shared, str) or not isinstance(self.shared, Collection):
            raise LingpError("shared is a list of constants' names, such as ['k']")
        for name in self.bounds:
            self.limits(name)
        for name, value in self.start.items():
            low, high = self.limits(name)
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise LingpError(f"the start of {name} must be a number, not {value!r}")
            if not low <= float(value) <= high:
                raise LingpError(
                    f"the start {name} = {value:g} is outside its bounds, {low:g} to {high:g}"
                )

    @property
    def parts(self) -> tuple[tuple[str, ...], ...]:
        """The inputs of each `?(...)`."""
        marks = [match for match in _PART.finditer(self.text) if match["mark"]]
        if not all(match["names"] for match in marks):
            raise LingpError(
                f"in {self.text!r}, each ? needs its inputs in brackets, as in ?(a, b)*exp(-?(c)/T)"
            )
        names = (_NAME.findall(match["names"]) for match in marks)
        return tuple(Program.parse("+".join(some)).variables for some in names)

    def filled(self, parts: Sequence[str]) -> Form:
        """With these texts in place of the parts."""
        texts = iter(parts)
        return replace(
            self, text=_PART.sub(lambda m: f"({next(texts)})" if m["mark"] else m[0], self.text)
        )

    def names(self, custom: Mapping[str, Definition]) -> tuple[str, ...]:
        """Its inputs and its constants."""
        whole = self.filled(["+".join(map(format_name, names)) for names in self.parts])
        return Program.parse(whole.text, custom).variables

    def limits(self, name: str) -> tuple[float, float]:
        """A constant's bounds, with infinities for open ends."""
        given = self.bounds.get(name, (None, None))
        try:
            low, high = given
            low = -math.inf if low is None else float(low)
            high = math.inf if high is None else float(high)
        except TypeError, ValueError:
            raise LingpError(
                f"the bounds of {name} must be a pair such as (0, None), not {given!r}"
            ) from None
        if not (low <= high and low < math.inf and high > -math.inf):
            raise LingpError(f"no value of {name} lies between its bounds, {low:g} and {high:g}")
        return low, high
