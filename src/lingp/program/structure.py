"""What a straight line program consists of. Printing, parsing and evaluation build on this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.nodes import NODE, compact
from lingp.kernels.operators import ADD, CONSTANT, NAME_OF, OPERATORS, VARIABLE, is_number

MAX_STEPS = 10_000


class Step(NamedTuple):
    """An operator's name and the slots of its operands."""

    op: str
    operands: tuple[int, ...]


@dataclass(frozen=True)
class Structure:
    """Steps over variables, constants and earlier steps.

    Slots number the variables, then the constants, then the steps. `outputs` are slots too.
    """

    variables: tuple[str, ...]
    constants: tuple[float, ...]
    steps: tuple[Step, ...]
    outputs: tuple[int, ...]

    def __post_init__(self) -> None:
        # Compiled code does not check indices, so nothing invalid may get past this point.
        if max(len(self.steps), len(self.constants), len(self.outputs)) > MAX_STEPS:
            raise LingpError(f"a program has at most {MAX_STEPS:,} steps, constants and outputs")
        if len(set(self.variables)) != len(self.variables):
            raise LingpError("a program's variables must have different names")
        if not np.isfinite(self.constants).all():
            raise LingpError("a program's constants must be finite")
        for number, (op, operands) in enumerate(self.steps, 1):
            if op not in OPERATORS:
                raise LingpError(f"step {number}: unknown operator {op!r}")
            if len(operands) != OPERATORS[op].arity:
                raise LingpError(f"step {number}: {op} takes {OPERATORS[op].arity} operand(s)")
            if not _are_slots(operands, self.first_step + number - 1):
                raise LingpError(f"step {number}: an operand is not an earlier slot")
        if not self.outputs or not _are_slots(self.outputs, self.first_step + len(self.steps)):
            raise LingpError("a program's outputs must be one or more of its slots")

    @classmethod
    def from_nodes(cls, nodes: np.ndarray, outputs: Sequence[int], names: Sequence[str]) -> Self:
        """Build from compiled code's form, without dead steps and with equal steps merged."""
        live, roots = live_nodes(nodes, outputs)
        table = live[["op", "a", "b", "value"]].tolist()
        variables = sorted((a, i) for i, (op, a, _, _) in enumerate(table) if op == VARIABLE)
        constants = [i for i, row in enumerate(table) if is_number(row[0])]
        steps = [i for i, row in enumerate(table) if row[0] >= ADD]
        slot = {node: k for k, node in enumerate([i for _, i in variables] + constants + steps)}

        def step(op: int, a: int, b: int, _: float) -> Step:
            return Step(NAME_OF[op], (slot[a], slot[b])[: OPERATORS[NAME_OF[op]].arity])

        return cls(
            tuple(names[column] for column, _ in variables),
            tuple(table[i][3] for i in constants),
            tuple(step(*table[i]) for i in steps),
            tuple(slot[root] for root in roots),
        )

    @property
    def first_step(self) -> int:
        """The slot of the first step, which is also the number of terminals."""
        return len(self.variables) + len(self.constants)

    @cached_property
    def nodes(self) -> np.ndarray:
        """Compiled code's form: one node per slot. Copy it before changing it."""
        nodes = np.zeros(self.first_step + len(self.steps), NODE)
        nodes[["op", "a", "b", "value"]] = [
            *((VARIABLE, column, 0, 0.0) for column in range(len(self.variables))),
            *((CONSTANT, 0, 0, value) for value in self.constants),
            *((OPERATORS[op].code, slots[0], slots[-1], 0.0) for op, slots in self.steps),
        ]
        return nodes

    @cached_property
    def size(self) -> int:
        """Operators plus uses of variables and constants; a shared step counts once."""
        used = [*self.outputs, *(slot for step in self.steps for slot in step.operands)]
        return len(self.steps) + sum(slot < self.first_step for slot in used)

    def simplified(self) -> Self:
        """The same function without dead steps, and with equal steps merged."""
        return self.from_nodes(self.nodes, self.outputs, self.variables)


def live_nodes(nodes: np.ndarray, outputs: Sequence[int]) -> tuple[np.ndarray, list[int]]:
    """A copy without dead steps and with equal steps merged, and its outputs."""
    roots, live = np.array(outputs, np.int64), np.zeros(len(nodes), NODE)
    return live[: compact(nodes.copy(), len(nodes), roots, len(roots), live)], roots.tolist()


def _are_slots(slots: Iterable[Any], limit: int) -> bool:
    return all(isinstance(slot, int | np.integer) and 0 <= slot < limit for slot in slots)
