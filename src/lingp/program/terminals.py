"""Programs as arrays of steps over a common set of terminals, which is what the GP recombines."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from lingp.kernels.nodes import NODE
from lingp.kernels.operators import NAME_OF, OPERATORS
from lingp.program.program import Program
from lingp.program.structure import Step


class Terminals(NamedTuple):
    variables: tuple[str, ...] = ()
    constants: tuple[float, ...] = ()

    @property
    def first_step(self) -> int:
        return len(self.variables) + len(self.constants)

    def including(self, programs: Iterable[Program]) -> Self:
        """These terminals, then those that the programs add."""
        everyone: list[Terminals | Program] = [self, *programs]
        return self._replace(
            variables=tuple(dict.fromkeys(name for one in everyone for name in one.variables)),
            constants=tuple(dict.fromkeys(value for one in everyone for value in one.constants)),
        )

    def nodes(self, longest: int) -> np.ndarray:
        """The terminals' nodes, followed by room for steps."""
        leaves = Program(self.variables, self.constants, (), (0,)).nodes
        return np.concatenate([leaves, np.zeros(longest, NODE)])

    def encode(self, program: Program, room: int = 0) -> np.ndarray:
        """A row (opcode, a, b) for each step, padded to at least `room` rows."""
        slot_of = {leaf: slot for slot, leaf in enumerate((*self.variables, *self.constants))}
        slots = [slot_of[leaf] for leaf in (*program.variables, *program.constants)]
        slots += range(self.first_step, self.first_step + len(program.steps))
        steps = np.zeros((max(room, len(program.steps)), 3), np.int32)
        for row, (op, operands) in zip(steps, program.steps, strict=False):
            row[:] = OPERATORS[op].code, slots[operands[0]], slots[operands[-1]]
        return steps

    def decode(self, steps: np.ndarray) -> Program:
        """The program of all these steps, dead ones too, whose output is the last."""
        named = [(NAME_OF[code], (a, b)) for code, a, b in steps.tolist()]
        return Program(
            self.variables,
            self.constants,
            tuple(Step(op, operands[: OPERATORS[op].arity]) for op, operands in named),
            (self.first_step + len(steps) - 1,),
        )
