"""Assembling a program node by node."""

from collections.abc import Sequence

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.nodes import NODE
from lingp.kernels.operators import CONSTANT, OPERATORS, PARAMETER, VARIABLE
from lingp.program.structure import MAX_STEPS, Structure


class Builder:
    """Each method adds a node and returns its index, for use as an operand or an output."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self._columns = {name: column for column, name in enumerate(names)}
        self._rows: list[tuple[int, int, int, float]] = []

    def variable(self, name: str) -> int:
        return self._add(VARIABLE, self._columns.setdefault(name, len(self._columns)))

    def constant(self, value: float, fitted: bool = False) -> int:
        return self._add(PARAMETER if fitted else CONSTANT, value=value)

    def step(self, op: str, *operands: int) -> int:
        return self._add(OPERATORS[op].code, operands[0], operands[-1])

    def value_of(self, node: int) -> float | None:
        """The node's value if it is an exact constant."""
        op, _, _, value = self._rows[node]
        return value if op == CONSTANT else None

    def include(self, program: Structure, arguments: Sequence[int] | None = None) -> list[int]:
        """Add a program's steps and return its outputs; `arguments` replace its variables."""
        slots = list(map(self.variable, program.variables) if arguments is None else arguments)
        slots += map(self.constant, program.constants)
        for op, operands in program.steps:
            slots.append(self.step(op, *(slots[slot] for slot in operands)))
        return [slots[slot] for slot in program.outputs]

    def nodes(self) -> np.ndarray:
        nodes = np.zeros(len(self._rows), NODE)
        nodes[["op", "a", "b", "value"]] = self._rows
        return nodes

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def _add(self, op: int, a: int = 0, b: int = 0, value: float = 0.0) -> int:
        if len(self._rows) >= 4 * MAX_STEPS:  # A step brings at most three leaves.
            raise LingpError(f"a program has at most {MAX_STEPS:,} steps")
        self._rows.append((op, a, b, value))
        return len(self._rows) - 1
