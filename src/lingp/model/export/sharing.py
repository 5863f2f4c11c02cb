"""Which steps get a line of their own, so that no export grows faster than the program."""

import math
from collections import Counter
from typing import NamedTuple

from lingp.program.program import Program

_SUMS = ("+", "-")


class Limits(NamedTuple):
    """The most that is written in place, counted in operators and operands."""

    repeated: float = 0  # A step that is used more than once.
    operand: float = math.inf  # Anything but a sum's term.
    line: float = 200
    nesting: int = 25  # Well within what Python, C, Excel and TeX accept.
    repeating: tuple[str, ...] = ()  # Operators whose form has their last operand several times.


def use_counts(program: Program) -> Counter[int]:
    """How often each slot is an operand or an output."""
    return Counter([*program.outputs, *(slot for step in program.steps for slot in step.operands)])


def named_steps(program: Program, limits: Limits) -> list[int]:
    """The slots, in order, of the steps to define once and refer to by name."""
    uses = use_counts(program)
    sizes, depths = [1] * program.first_step, [0] * program.first_step
    named: set[int] = set()

    def name(slot: int) -> None:
        named.add(slot)
        sizes[slot], depths[slot] = 1, 0

    for slot, (op, operands) in enumerate(program.steps, program.first_step):
        widest = limits.line if op in _SUMS else min(limits.line, limits.operand)
        for operand in operands:
            if sizes[operand] > widest or depths[operand] >= limits.nesting:
                name(operand)
        if op in limits.repeating and sizes[operands[-1]] > 1:
            name(operands[-1])
        sizes.append(1 + sum(sizes[operand] for operand in operands))
        # A sum grows to the right without brackets.
        depths.append(max(depths[operands[0]] + (op not in _SUMS), depths[operands[-1]] + 1))
        if uses[slot] > 1 and sizes[slot] > limits.repeated:
            name(slot)
    return sorted(named)
