"""Programs as text that parses back to the same function, bit for bit."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from lingp.program.structure import Structure

PLAIN_NAME = re.compile(r"[^\W\d]\w*")
MAX_NESTING = 100
_LONGEST_FORMULA = 20_000
_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)
_INFIX = {"+": (" + ", _SUM), "-": (" - ", _SUM), "*": ("*", _PRODUCT), "/": ("/", _PRODUCT)}


class _Text(NamedTuple):
    text: str
    precedence: int = _ATOM
    nesting: int = 1

    def within(self, precedence: int) -> _Text:
        if self.precedence >= precedence:
            return self
        return _Text(f"({self.text})", _ATOM, self.nesting + 1)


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
        slots.append(_format_step(op, [slots[slot] for slot in operands]))
        if len(slots[-1].text) > _LONGEST_FORMULA or slots[-1].nesting >= MAX_NESTING:
            return None
    return [slots[slot].text for slot in program.outputs]


def format_steps(program: Structure) -> list[str]:
    """A line per step, then a line per output unless the last step is the only one."""
    slots, lines = _terminals(program), []
    for name, (op, operands) in zip(step_names(program), program.steps, strict=True):
        lines.append(f"{name} = {_format_step(op, [slots[slot] for slot in operands]).text}")
        slots.append(_Text(name))
    if not lines or program.outputs != (len(slots) - 1,):
        lines += [slots[slot].text for slot in program.outputs]
    return lines


def _terminals(program: Structure) -> list[_Text]:
    numbers = map(format_number, program.constants)
    return [
        *(_Text(format_name(name)) for name in program.variables),
        *(_Text(text, _SIGN, 2) if text[0] == "-" else _Text(text) for text in numbers),
    ]


def _format_step(op: str, operands: list[_Text]) -> _Text:
    if op == "square":
        op, operands = "**", [*operands, _Text("2")]
    if op in _INFIX:
        symbol, precedence = _INFIX[op]
        left, right = operands[0].within(precedence), operands[1].within(precedence + 1)
        right = right.within(_POWER) if right.text[0] == "-" else right
        return _Text(left.text + symbol + right.text, precedence, max(left.nesting, right.nesting))
    if op == "**":
        base, exponent = (operand.within(_ATOM) for operand in operands)
        nesting = max(base.nesting, exponent.nesting + 1)
        return _Text(f"{base.text}**{exponent.text}", _POWER, nesting)
    if op == "neg":
        operand = operands[0].within(_POWER)
        return _Text("-" + operand.text, _SIGN, operand.nesting + 1)
    arguments = ", ".join(operand.text for operand in operands)
    return _Text(f"{op}({arguments})", _ATOM, max(operand.nesting for operand in operands) + 1)
