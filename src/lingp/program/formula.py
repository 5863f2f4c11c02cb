"""A program whose constants have identities: the form that a fit hands to a `Model`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.operators import NEG, PARAMETER
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.program.structure import live_nodes


@dataclass(frozen=True)
class Constant:
    """What is known of one constant, beside its value."""

    is_fitted: bool = False
    name: str | None = None  # The user's, in a form of their own.
    error: float | None = None  # The standard error; None if it is fixed or unknown.
    bounds: tuple[float, float] = (-math.inf, math.inf)
    unit: str | None = None  # None if it has none, or no units were given.


@dataclass(frozen=True)
class Formula:
    """`constants` has an entry for each of the program's, so two equal values stay two.

    `correlations` is the matrix among the fitted ones, in their order, or empty if it is unknown.
    """

    program: Program
    constants: tuple[Constant, ...]
    correlations: tuple[tuple[float, ...], ...] = ()

    def __post_init__(self) -> None:
        if len(self.constants) != len(self.program.constants):
            raise LingpError("the table of constants does not match the program")
        sizes = {len(self.correlations), *map(len, self.correlations)}
        if self.correlations and sizes != {len(self.fitted)}:
            raise LingpError("the correlations do not match the fitted constants")

    @classmethod
    def fixed(cls, program: Program) -> Self:
        return cls(program, (Constant(),) * len(program.constants))

    @classmethod
    def from_nodes(cls, nodes: np.ndarray, outputs: Sequence[int], names: Sequence[str]) -> Self:
        """The live parameters become the fitted constants, in their order."""
        ops = live_nodes(nodes, outputs)[0]["op"]
        program = Program.from_nodes(nodes, outputs, names)
        numbers = ops[(ops > 0) & (ops <= PARAMETER)].tolist()
        return cls(program, tuple(Constant(op == PARAMETER) for op in numbers))

    @property
    def fitted(self) -> list[int]:
        """The places of the fitted constants."""
        return [place for place, constant in enumerate(self.constants) if constant.is_fitted]

    @property
    def names(self) -> dict[int, str]:
        """The user's names for constants, by their places."""
        return {place: c.name for place, c in enumerate(self.constants) if c.name is not None}

    def opened(self, names: Mapping[int, str]) -> Program:
        """The program with variables of these names in the places of some constants."""
        program, builder = self.program, Builder()
        leaves = [*map(builder.variable, program.variables)]
        for place, value in enumerate(program.constants):
            leaves.append(
                builder.variable(names[place]) if place in names else builder.constant(value)
            )
        # As variables, the constants keep their slots.
        bare = replace(program, variables=tuple(map(str, range(len(leaves)))), constants=())
        return Program.built(builder, builder.include(bare, leaves))

    def nodes(self, names: Sequence[str]) -> tuple[np.ndarray, list[int]]:
        """Compiled code's form over these columns, and its outputs."""
        builder = Builder(names)
        outputs = builder.include(self.program)
        nodes = builder.nodes()
        nodes["op"][len(self.program.variables) + np.array(self.fitted, int)] = PARAMETER
        return nodes, outputs

    def with_covariance(self, covariance: np.ndarray) -> Self:
        with np.errstate(all="ignore"):
            errors = np.sqrt(np.abs(covariance.diagonal()))
            correlations = np.nan_to_num(covariance / errors / errors[:, None]).clip(-1, 1)
        constants = list(self.constants)
        for place, error in zip(self.fitted, errors.tolist(), strict=True):
            constants[place] = replace(constants[place], error=error)
        matrix = tuple(map(tuple, correlations.tolist()))
        return replace(self, constants=tuple(constants), correlations=matrix)

    def without_errors(self, unsure: np.ndarray) -> Self:
        """With an infinite error for the fitted constants of a mask."""
        constants = list(self.constants)
        for place in np.compress(unsure, self.fitted).tolist():
            constants[place] = replace(constants[place], error=math.inf)
        return replace(self, constants=tuple(constants))

    def term_slots(self, output: int = 0) -> list[tuple[int, bool]]:
        """The slots that an output adds up, and whether each is negated."""
        program, terms = self.program, []
        pending, opened = [(program.outputs[output], False)], set()
        while pending:
            slot, is_negated = pending.pop()
            step = program.steps[slot - program.first_step] if slot >= program.first_step else None
            # A sum that is used twice is opened once, or nested ones would double the work.
            if step and step.op in ("+", "-") and slot not in opened:
                opened.add(slot)
                first, second = step.operands
                pending += [(second, is_negated != (step.op == "-")), (first, is_negated)]
            else:
                terms.append((slot, is_negated))
        return terms

    def terms(self, output: int = 0) -> list[Program]:
        """The parts that an output adds up, each with its sign."""
        program, terms = self.program, []
        nodes = np.append(program.nodes, np.zeros(1, program.nodes.dtype))
        for slot, is_negated in self.term_slots(output):
            nodes[["op", "a", "b"]][-1] = NEG, slot, slot
            root = len(nodes) - 1 if is_negated else slot
            terms.append(Program.from_nodes(nodes, [root], program.variables))
        return terms
