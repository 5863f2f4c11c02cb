"""The immutable straight line program."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from lingp.errors import LingpError
from lingp.program.builder import Builder
from lingp.program.evaluator import Evaluator
from lingp.program.parsing import Definition, parse, parse_definitions
from lingp.program.printing import format_formulas, format_steps
from lingp.program.structure import Structure


@dataclass(frozen=True, repr=False)
class Program(Structure):
    """`variables`, `constants`, `steps` and `outputs`, to read from text, evaluate and print."""

    @classmethod
    def parse(cls, text: str, definitions: Iterable[str] | Mapping[str, Definition] = ()) -> Self:
        """Read a formula, or steps such as `u = x + y; u * sin(u)`. The text is never run.

        `definitions` are custom operators such as `gauss(x) = exp(-x**2)`, expanded into steps.
        """
        if not isinstance(definitions, Mapping):
            definitions = parse_definitions(definitions)
        read = parse(text, definitions)
        return cls(read.variables, read.constants, read.steps, read.outputs)

    @classmethod
    def built(cls, builder: Builder, outputs: Sequence[int]) -> Self:
        return cls.from_nodes(builder.nodes(), outputs, builder.names)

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
