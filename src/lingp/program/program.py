"""The immutable straight line program."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.nodes import NODE, compact
from lingp.kernels.operators import ADD, CONSTANT, NAME_OF, OPERATORS, VARIABLE, is_number
from lingp.program.evaluator import Evaluator
from lingp.program.printing import format_formulas, format_steps
lazy from lingp.program.parsing import parse

MAX_STEPS = 10_000


class Step(NamedTuple):
    """An operator's name and the slots of its operands."""

    op: str
    operands: tuple[int, ...]


@dataclass(frozen=True)
class Program:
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
    def parse(cls, text: str, definitions: Iterable[str] = ()) -> Program:
        """Read a formula, or steps such as `u = x + y; u * sin(u)`. The text is never run.

        `definitions` are custom operators such as `gauss(x) = exp(-x**2)`, expanded into steps.
        """
        return parse(text, definitions)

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

    def evaluate(self, values: Mapping[str, Any], n_jobs: int | None = -1) -> np.ndarray:
        """The value for each row; several outputs make a last axis.

        `values` maps names to numbers or arrays, which broadcast. Undefined rows give NaN or inf.
        The arithmetic is float64, or the faster float32 if every variable is given as float32.
        """
        given = {name: _numbers(values, name) for name in self.variables}
        # A constant still has one value per row.
        given = given or {name: np.asarray(values[name]) for name in tuple(values.keys())[:1]}
        try:
            columns = np.broadcast_arrays(*given.values())
        except ValueError:
            shapes = ", ".join(f"{name!r} {column.shape}" for name, column in given.items())
            raise LingpError(f"the values' shapes do not match: {shapes}") from None
        shape = columns[0].shape if columns else ()
        used = [column.reshape(-1) for column in columns[: len(self.variables)]]
        is_single = bool(used) and all(column.dtype == np.float32 for column in used)
        result = self.evaluator(used, math.prod(shape), n_jobs, np.float32 if is_single else float)
        return result.reshape(shape) if len(result) == 1 else result.T.reshape(*shape, len(result))

    @cached_property
    def evaluator(self) -> Evaluator:
        """Takes one column per variable, in order, and returns one row per output."""
        return Evaluator(self.nodes, self.outputs, len(self.variables))

    def formula(self) -> str:
        """One line per output, or steps where expanding shared steps would be unreadable."""
        formulas = format_formulas(self)
        return self.as_steps() if formulas is None else "\n".join(formulas)

    def as_steps(self) -> str:
        """One line per step, then the outputs; `parse` reads it back."""
        return "\n".join(format_steps(self))

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached arrays, which a memory-mapped pickle would make read-only."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __str__(self) -> str:
        return self.formula()

    def __repr__(self) -> str:
        return f"Program.parse({self.formula()!r})"


def live_nodes(nodes: np.ndarray, outputs: Sequence[int]) -> tuple[np.ndarray, list[int]]:
    """A copy without dead steps and with equal steps merged, and its outputs."""
    roots, live = np.array(outputs, np.int64), np.zeros(len(nodes), NODE)
    return live[: compact(nodes.copy(), len(nodes), roots, len(roots), live)], roots.tolist()


def _numbers(values: Mapping[str, Any], name: str) -> np.ndarray:
    if name not in values:
        raise LingpError(f"no values were given for the variable {name!r}")
    try:
        column = np.asarray(values[name])
        dtype = np.float32 if column.dtype == np.float32 else np.float64
        return column.astype(
            dtype, "K", "unsafe" if column.dtype == object else "same_kind", copy=False
        )
    except TypeError, ValueError:
        raise LingpError(f"the values of {name!r} must be real numbers") from None


def _are_slots(slots: Iterable[Any], limit: int) -> bool:
    return all(isinstance(slot, int | np.integer) and 0 <= slot < limit for slot in slots)
