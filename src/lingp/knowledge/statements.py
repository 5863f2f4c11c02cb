"""Reading requirements such as "increasing in dose" or "y = 0 at dose = 0"."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, NoReturn

from lingp.errors import LingpError
from lingp.kernels.intervals import Interval
from lingp.program.printing import PLAIN_NAME, format_name
from lingp.program.program import Program
from lingp.tables.dates import Clock
from lingp.tables.table import as_table, listed

Box = Mapping[str, Interval]

_MOST_CHARACTERS = 1000
_SHAPES = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}
_SIGNS = {">=": 1, ">": 1, "≥": 1, "<=": -1, "<": -1, "≤": -1, "=": 0, "==": 0}
_RELATION = re.compile(r"\s*([<>=]=|[<>=≥≤])\s*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATE = re.compile(r"\d{4}-\d|\d[-/.]\d+[-/.]\d|\d:\d\d")
_SHAPE = re.compile(rf"(?:(\S+) (?:is )?)??({'|'.join(_SHAPES)}) (?:in|with) (.+)", re.IGNORECASE)


class Statement(NamedTuple):
    """sign · (an output's derivative of this order by `input`, less `bound`) >= 0 over `box`.

    With a sign of 0 the two are equal.
    """

    text: str
    output: int
    sign: int
    box: Box
    bound: Program = Program.parse("0")
    order: int = 0
    input: str = ""


class Use(NamedTuple):
    """The formula must have one of these inputs, which are those of one column."""

    text: str
    inputs: tuple[str, ...]


class Reader:
    """`box` has the inputs' training ranges, and `columns` the inputs behind each column.

    `outputs` has the names by which a requirement may call each output. The ends of a range of an
    input with one of the `clocks` may be dates.
    """

    def __init__(
        self,
        box: Box,
        columns: Mapping[str, Sequence[str]],
        outputs: Mapping[str, int],
        clocks: Mapping[str, Clock] | None = None,
    ) -> None:
        self._box, self._columns, self._outputs, self._clocks = box, columns, outputs, clocks or {}
        self._text, self._hidden = "", dict[str, str]()

    def read(self, text: str) -> list[Statement | Use]:
        if not isinstance(text, str) or len(text) > _MOST_CHARACTERS:
            raise LingpError(f"a requirement is a short text, not {text!r:.60}")
        self._text = text
        plain = " ".join(self._with_names_hidden(text).split())
        if used := re.fullmatch(r"uses? (.+)", plain, re.IGNORECASE):
            name = self._name(used[1])
            return [Use(text, tuple(self._columns.get(name) or [self._input(used[1])]))]
        if not self._outputs:
            raise LingpError(
                f"the requirement {text!r} is not for three or more classes, which take only "
                "'uses COLUMN'."
            )
        claim, *where = re.split(r" (?:at|for|when|where) ", plain, maxsplit=1)
        box = dict(self._box)
        for condition in re.split(r" ?, ?| and ", where[0]) if where else ():
            box |= self._range(condition, box)
        if not (shape := _SHAPE.fullmatch(claim)):
            return list(self._bounds(claim, box))
        (order, sign), name = _SHAPES[shape[2].lower()], self._input(shape[3])
        if box[name][0] == box[name][1]:
            self._fail(f"needs a range of {name!r}, and there is one value only")
        outputs = {self._output(shape[1])} if shape[1] else set(self._outputs.values())
        return [Statement(text, k, sign, box, order=order, input=name) for k in sorted(outputs)]

    def _with_names_hidden(self, text: str) -> str:
        """Names with spaces or signs in them become single words, with or without backticks."""
        names = {*self._box, *self._columns, *self._outputs}
        odd = [n for n in names if n in text and not PLAIN_NAME.fullmatch(n)]
        odd = sorted((n for n in odd if any(map(str.isalpha, n))), key=len, reverse=True)

        def hidden(match: re.Match[str]) -> str:
            word = f"_name{len(self._hidden)}_"
            self._hidden[word] = match[0] if match[1] is None else match[1].replace("``", "`")
            return word

        patterns = ["`((?:[^`]|``)*+)`", *(rf"(?<!\w){re.escape(name)}(?!\w)" for name in odd)]
        return re.sub("|".join(patterns), hidden, text)

    def _bounds(self, claim: str, box: Box) -> Iterator[Statement]:
        parts = _RELATION.split(claim)
        if len(parts) == 1:
            self._fail("is not understood")
        place = next((k for k, p in enumerate(parts) if self._name(p) in self._outputs), 0)
        output = self._output(parts[place])
        for sign, side in self._sides(parts, place):
            if not sign and box == self._box:
                self._fail("must say where it holds")
            yield Statement(self._text, output, sign, box, self._formula(side))

    def _range(self, condition: str, box: Box) -> Box:
        parts = _RELATION.split(condition)
        place = next((k for k, part in enumerate(parts) if self._name(part) in box), 0)
        name = self._input(parts[place])
        low, high = box[name]
        for sign, side in self._sides(parts, place):
            value = self._end(side, name)
            low, high = value if sign >= 0 else low, value if sign <= 0 else high
        if low > high:
            self._fail(f"leaves {name!r} an empty range, from {low:g} to {high:g}: give both ends")
        return {name: (low, high)}

    def _end(self, text: str, name: str) -> float:
        """Read as a formula, the date 2024-03-01 would be the number 2020."""
        if (clock := self._clocks.get(name)) and _DATE.search(text):
            try:
                return float(clock.elapsed(as_table({name: [text]}), name)[0])
            except LingpError:
                self._fail(f"has {text!r}, which is not written like the rows of {name!r}")
        end = None if _ISO_DATE.fullmatch(text) else self._formula(text)
        if not end or end.variables or not math.isfinite(value := float(end.evaluate({}))):
            self._fail(f"needs a number as the end of a range of {name!r}")
        return value

    def _sides(self, parts: list[str], place: int) -> list[tuple[int, str]]:
        """What `parts[place]` is compared with, and on which side of that it lies."""
        if len(parts) != 3 and (len(parts), place) != (5, 2):
            self._fail("is not understood")
        left = [(-_SIGNS[parts[place - 1]], parts[place - 2])] if place else []
        right = [(_SIGNS[parts[place + 1]], parts[place + 2])] if parts[place + 1 :] else []
        return left + right

    def _formula(self, text: str) -> Program:
        for word in re.findall(r"_name\d+_", text):
            text = text.replace(word, format_name(self._name(word)))
        try:
            program = Program.parse(text)
        except LingpError:
            self._fail(f"has {text!r} where a number or a formula belongs")
        for name in program.variables:
            self._input(name)
        return program

    def _name(self, word: str) -> str:
        return self._hidden.get(word, word)

    def _input(self, word: str) -> str:
        if (name := self._name(word)) not in self._box:
            self._fail(f"names {name!r}, but the numeric inputs are {listed([*self._box])}")
        return name

    def _output(self, word: str) -> int:
        if (name := self._name(word)) not in self._outputs:
            self._fail(f"names {name!r}, but what is predicted is {listed([*self._outputs])}")
        return self._outputs[name]

    def _fail(self, fault: str) -> NoReturn:
        numbers = sorted(self._box, key=lambda name: name not in self._columns)  # Indicators last.
        x, y = (format_name(next(iter(names), "y")) for names in (numbers, self._outputs))
        right = f"increasing in {x}", f"{y} >= 0 for 0 <= {x} <= 10", f"{y} = 0 at {x} = 0"
        raise LingpError(
            f"the requirement {self._text!r} {fault}. Right ones are {listed(right)} "
            f"and {f'uses {x}'!r}."
        )


def refuse_contradictions(statements: Sequence[Statement]) -> None:
    """Those that two statements show, or two values and a direction. A search meets the others."""
    values = {
        id(s): float(s.bound.evaluate({})) for s in statements if not (s.order or s.bound.variables)
    }
    for a, b in combinations(statements, 2):
        if a.output != b.output:
            continue
        shared = {n: min(a.box[n][1], b.box[n][1]) - max(a.box[n][0], b.box[n][0]) for n in a.box}
        apart = [name for name, overlap in shared.items() if overlap < 0]
        if a.order == b.order == 1 and a.input == b.input and a.sign != b.sign:
            if not apart and shared[a.input] > 0:
                _contradiction(a, b)
        elif id(a) in values and id(b) in values:
            gap = values[id(a)] - values[id(b)]
            if not apart and a.sign * gap >= 0 >= b.sign * gap and gap:
                _contradiction(a, b)
            for c in statements if len(apart) == 1 and a.sign == b.sign == 0 else ():
                if (c.order, c.input, c.output) == (1, apart[0], a.output):
                    rise = gap * (a.box[c.input][0] - b.box[c.input][0])
                    if c.sign * rise < 0 and _covers(c.box, a.box) and _covers(c.box, b.box):
                        _contradiction(a, b, c)


def _covers(outer: Box, inner: Box) -> bool:
    return all(
        outer[name][0] <= low and high <= outer[name][1] for name, (low, high) in inner.items()
    )


def _contradiction(*statements: Statement) -> NoReturn:
    texts = listed([*dict.fromkeys(statement.text for statement in statements)])
    raise LingpError(
        f"no formula can meet {texts}: they contradict each other. Drop one, or give each a "
        "range of its own, as in 'increasing in x for 0 <= x <= 5'."
    )
