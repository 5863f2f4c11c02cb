"""A formula's fitted constants as a table, with the digits that their errors justify."""

import html
import math
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from lingp.model.tabular import Grid, Tabular
from lingp.program.formula import Formula
from lingp.program.printing import format_number
from lingp.program.program import Program

_MOST_DIGITS = 15


class Estimate(NamedTuple):
    name: str
    value: float  # Exactly as in the formula.
    standard_error: float  # Infinite if the data does not determine the constant; NaN if unknown.
    unit: str | None = None

    def texts(self) -> tuple[str, str]:
        """The error to two digits, and the value to the same decimal place."""
        if not math.isfinite(self.standard_error):
            return format_number(self.value), "not determined" * math.isinf(self.standard_error)
        error = float(f"{self.standard_error:.2g}")
        if error <= abs(self.value) * 10.0**-_MOST_DIGITS:
            return format_number(self.value), f"{error:.2g}"
        last = _exponent(error) - 1
        value = round(self.value, -last)
        if -4 <= _exponent(max(abs(value), error)) < 6:
            return f"{value:z.{max(-last, 0)}f}", f"{error:.{max(-last, 0)}f}"
        return f"{value:.{_exponent(value) - last}e}" if value else "0", f"{error:.1e}"

    def __str__(self) -> str:
        value, error = self.texts()
        spread = f"± {error}" if math.isfinite(self.standard_error) else f"({error} by the data)"
        return (
            f"{self.name} = {value}"
            + f" {spread}" * bool(error)
            + f" {self.unit}" * bool(self.unit)
        )


class Constants(Tabular[Estimate]):
    """The fitted constants as they appear in the formula, by position or by name.

    Those without a name of the user's are c1, c2, ... The errors take the form to be right.
    """

    def __init__(self, formula: Formula, taken: tuple[str, ...] = ()) -> None:
        self._formula = formula
        program, known = formula.program, formula.constants
        self._places = [place for place in _as_printed(program) if known[place].is_fitted]
        used = {*taken, *program.variables, *(constant.name for constant in known)}
        spare = (name for number in count(1) if (name := f"c{number}") not in used)
        super().__init__(
            Estimate(
                known[place].name or next(spare),
                program.constants[place],
                math.nan if (error := known[place].error) is None else error,
                known[place].unit,
            )
            for place in self._places
        )

    @property
    def names_by_place(self) -> dict[int, str]:
        """By index into the program's constants."""
        return {place: entry.name for place, entry in zip(self._places, self, strict=True)}

    @property
    def template(self) -> Program:
        """The formula with the names in place of the values."""
        return self._formula.opened(self._formula.names | self.names_by_place)

    @property
    def covariance(self) -> np.ndarray:
        """In this table's order. An entry is NaN where the model does not know it."""
        position = {place: index for index, place in enumerate(self._formula.fitted)}
        order = [position[place] for place in self._places]
        return covariance_of(self._formula)[np.ix_(order, order)]

    def table(self) -> Grid:
        count = 4 if any(entry.unit for entry in self) else 3
        rows = [[entry.name, *entry.texts(), entry.unit or ""][:count] for entry in self]
        return Grid(["name", "value", "standard error", "unit"][:count], rows, "<>><"[:count])

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return {entry.name: entry for entry in self}[key]
        return super().__getitem__(key)

    def __repr__(self) -> str:
        return f"{self.template}\n{self.table()}" if self else "No constant is fitted."

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self.template))}</pre>{super()._repr_html_()}"


def covariance_of(formula: Formula) -> np.ndarray:
    """Of `formula.fitted`, in that order."""
    errors = np.array([formula.constants[place].error for place in formula.fitted], float)
    unknown = np.where(np.eye(len(errors)), 1, np.nan)
    with np.errstate(all="ignore"):
        return np.asarray(np.array(formula.correlations or unknown) * errors * errors[:, None])


def _as_printed(program: Program) -> list[int]:
    """The places of the constants, from left to right."""
    seen: dict[int, None] = {}
    pending = [*reversed(program.outputs)]
    while pending:
        if (slot := pending.pop()) not in seen and slot >= program.first_step:
            pending += reversed(program.steps[slot - program.first_step].operands)
        seen[slot] = None
    first = len(program.variables)
    return [slot - first for slot in seen if first <= slot < program.first_step]


def _exponent(size: float) -> int:
    return int(f"{size:e}".partition("e")[2])
