"""Programs as text that parses back to the same function, bit for bit."""

import math
import re
from collections.abc import Sequence

from lingp.kernels.operators import OPERATORS
from lingp.program.notation import POWER, Notation, Piece
from lingp.program.structure import Structure

PLAIN_NAME = re.compile(r"[^\W\d]\w*")
MAX_NESTING = 100
_LONGEST_FORMULA = 20_000


class _Text(Notation):
    functions = {
        name: f"{name}({', '.join(['{0}', '{1}'][: operator.arity])})"
        for name, operator in OPERATORS.items()
        if name.isalpha() and name not in ("neg", "square")
    }
    forms = {**Notation.forms, "pi": "pi"}

    def digits(self, value: float) -> Piece:
        return Piece(format_number(value))

    def negated(self, operand: Piece) -> Piece:
        return self.within(operand, POWER)  # -a*b would parse as (-a)*b.


_TEXT = _Text()


def format_name(name: str) -> str:
    """A name as formulas spell it: in backticks unless it is a plain word."""
    if PLAIN_NAME.fullmatch(name) and name != "pi":
        return name
    return "`" + name.replace("`", "``") + "`"


def format_number(value: float) -> str:
    """The shortest text that reads back as exactly this value."""
    if abs(value) == math.pi:
        return "pi" if value > 0 else "-pi"
    plain = repr(float(value)).removesuffix(".0")
    digits = len(plain.strip("-0"))
    return f"{value:.{digits - 1}e}" if plain.endswith("00000") else plain


def numbered_names(letter: str, count: int, taken: Sequence[str]) -> list[str]:
    """Such as u1, u2, ..., with the letter repeated if one of `taken` is such a name."""
    prefix = letter
    while any(re.fullmatch(rf"{prefix}\d+", name) for name in taken):
        prefix += letter
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def step_names(program: Structure, taken: Sequence[str] = ()) -> list[str]:
    return numbered_names("u", len(program.steps), (*program.variables, *taken))


def format_formulas(program: Structure) -> list[str] | None:
    """One formula per output, or None if one would be too long or too deep to read."""
    slots = _terminals(program)
    for op, operands in program.steps:
        slots.append(_TEXT.step(op, *(slots[slot] for slot in operands)))
        if len(slots[-1].text) > _LONGEST_FORMULA or slots[-1].nesting >= MAX_NESTING:
            return None
    return [slots[slot].text for slot in program.outputs]


def format_steps(program: Structure) -> list[str]:
    """A line per step, then a line per output unless the last step is the only one."""
    slots, lines = _terminals(program), []
    for name, (op, operands) in zip(step_names(program), program.steps, strict=True):
        lines.append(f"{name} = {_TEXT.step(op, *(slots[slot] for slot in operands)).text}")
        slots.append(Piece(name))
    if not lines or program.outputs != (len(slots) - 1,):
        lines += [slots[slot].text for slot in program.outputs]
    return lines


def _terminals(program: Structure) -> list[Piece]:
    names = map(format_name, program.variables)
    return [*map(Piece, names), *map(_TEXT.number, program.constants)]
