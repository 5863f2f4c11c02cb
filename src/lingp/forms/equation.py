"""A form read against a table's inputs: its constants, and its values for many sets of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from lingp.errors import LingpError
from lingp.forms.form import Form
from lingp.program.builder import Builder
from lingp.program.formula import Constant, Formula
from lingp.program.parsing import Definition
from lingp.program.program import Program
from lingp.program.slopes import slopes_in_blocks, with_nudges
from lingp.tables.table import listed

MOST_CONSTANTS = 100


@dataclass(frozen=True, eq=False)
class Equation:
    """The variables of `program` are `inputs` and `constants`. Arrays follow `constants`."""

    form: Form
    program: Program
    inputs: tuple[str, ...]
    constants: tuple[str, ...]
    held: tuple[str, ...] = ()  # Constants that a descent leaves where they are.

    @classmethod
    def of(
        cls, form: Form, columns: Sequence[str], custom: Mapping[str, Definition] | None = None
    ) -> Self:
        program = Program.parse(form.text, custom or {})
        inputs = tuple(name for name in program.variables if name in columns)
        constants = tuple(name for name in program.variables if name not in columns)
        if len(constants) > MOST_CONSTANTS:
            raise LingpError(f"a form has at most {MOST_CONSTANTS} constants to fit")
        is_template = any(name.startswith("?") for name in constants)
        if len(constants) > 1 and not (inputs or is_template) and len(program.outputs) == 1:
            raise LingpError(f"the form {form.text!r} names none of the inputs, {listed(columns)}")
        for name in (*form.start, *form.bounds, *form.shared):
            if name not in constants:
                known = f"its constants are {listed(constants)}" if constants else "it has none"
                raise LingpError(f"the form {form.text!r} has no constant {name!r}; {known}")
        return cls(form, program, inputs, constants)

    @classmethod
    def behind(cls, formula: Formula, text: str) -> tuple[Self, np.ndarray]:
        """The equation whose `formula` this is, and its values. Fitted constants get names."""
        names = dict(sorted(({k: f"`{k}" for k in formula.fitted} | formula.names).items()))
        form = Form(text, bounds={name: formula.constants[k].bounds for k, name in names.items()})
        equation = cls(form, formula.opened(names), formula.program.variables, (*names.values(),))
        return equation, np.array([formula.program.constants[place] for place in names])

    @cached_property
    def bounds(self) -> np.ndarray:
        """The low ends, then the high ends."""
        return np.array([self.form.limits(name) for name in self.constants]).reshape(-1, 2).T

    @cached_property
    def free(self) -> np.ndarray:
        """A mask of the constants that their bounds do not fix."""
        return (self.bounds[0] < self.bounds[1]) & ~np.isin(self.constants, self.held)

    @cached_property
    def start(self) -> np.ndarray:
        """The given and the fixed values; NaN for the others."""
        given = [self.form.start.get(name, np.nan) for name in self.constants]
        return np.where(self.free, np.array(given, float), self.bounds[0])

    @cached_property
    def linear(self) -> np.ndarray:
        """A mask of constants in which the equation is linear, all at once."""
        chosen: set[str] = set()
        for name, is_free in zip(self.constants, self.free, strict=True):
            if is_free and _degree(self.program, chosen | {name}) <= 1:
                chosen.add(name)
        return np.array([name in chosen for name in self.constants], bool)

    def slopes(self, columns: np.ndarray, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (outputs, rows) values, and their slopes by the constants of a mask.

        `columns` has a row for each input and then each constant, so every row has its own.
        """
        if (key := by.tobytes()) not in self._nodes:
            nudged = compress(self.constants, by)
            self._nodes[key] = with_nudges(self.program, self.inputs + self.constants, nudged)
        nodes, outputs = self._nodes[key]
        values = np.empty((len(outputs), columns.shape[1]))
        slopes = np.empty((np.count_nonzero(by), *values.shape))
        for rows, some_values, some_slopes in slopes_in_blocks(nodes, outputs, columns):
            values[:, rows], slopes[:, :, rows] = some_values, some_slopes[:-1]
        return values, slopes

    def formula(self, values: np.ndarray) -> Formula:
        """With these values, and the constants' names and bounds."""
        builder = Builder(self.inputs)
        leaves = {name: builder.variable(name) for name in self.inputs}
        for name, value in zip(self.constants, values.tolist(), strict=True):
            leaves[name] = builder.constant(value, fitted=True)
        outputs = builder.include(self.program, [leaves[name] for name in self.program.variables])
        formula = Formula.from_nodes(builder.nodes(), outputs, self.inputs)
        named = (
            Constant(bool(is_free), name, bounds=self.form.limits(name))
            for name, is_free in zip(self.constants, self.free, strict=True)
        )
        constants = (next(named) if c.is_fitted else c for c in formula.constants)
        return replace(formula, constants=tuple(constants))

    @cached_property
    def _nodes(self) -> dict[bytes, tuple[np.ndarray, list[int]]]:
        return {}


def _degree(program: Program, names: set[str]) -> int:
    """As a polynomial in these variables; 2 stands for anything beyond linear."""
    degrees = [int(name in names) for name in program.variables] + [0] * len(program.constants)
    for op, operands in program.steps:
        first, last = degrees[operands[0]], degrees[operands[-1]]
        if op in ("+", "-", "neg"):
            degrees.append(max(first, last))
        elif op == "*" or (op == "/" and not last):
            degrees.append(min(first + last, 2))
        else:
            degrees.append(2 if first or last else 0)
    return max(degrees[slot] for slot in program.outputs)
