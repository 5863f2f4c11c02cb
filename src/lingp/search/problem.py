"""What a search is given: the numbers, and the programs that it may build."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.operators import OPERATORS
from lingp.program.parsing import Definition, parse_definitions
from lingp.program.program import Program

DEFAULT_OPERATORS = (
    *("+", "-", "*", "/", "square", "sqrt", "**", "exp", "log", "sin", "cos"),
    *("tanh", "asin", "acos", "abs", "min", "max"),
)
_SPELLINGS = {
    **{"add": "+", "sub": "-", "−": "-", "mul": "*", "×": "*", "div": "/", "÷": "/"},
    **{"pow": "**", "power": "**", "^": "**", "ln": "log"},
}


@dataclass(frozen=True, eq=False)
class Problem:
    """Finite float64 data, one row of `X` per input and one row of `Y` per output.

    `loss` is a key of `lingp.search.losses.LOSSES`. Under "log" (classification) `Y` holds 0/1
    indicators: one row for two classes, else one per class. `weights` are positive.
    """

    names: tuple[str, ...]
    X: np.ndarray
    Y: np.ndarray
    weights: np.ndarray | None = None
    loss: str = "squared"

    @property
    def rows(self) -> int:
        return self.Y.shape[1]

    @property
    def effective_rows(self) -> float:
        """Kish's count: as many equal rows as carry the same evidence as these weighted ones."""
        if self.weights is None:
            return self.rows
        shares = self.weights / self.weights.sum()
        return float(1 / np.sum(shares**2))

    def take(self, rows: np.ndarray | slice) -> Self:
        """The same problem on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        X, Y = (np.ascontiguousarray(table[:, rows]) for table in (self.X, self.Y))
        return replace(self, X=X, Y=Y, weights=weights)

    def outputs_of(self, program: Program, n_jobs: int | None = 1) -> np.ndarray:
        """A program's (outputs, rows) values on these inputs."""
        columns = [self.X[self.names.index(name)] for name in program.variables]
        return program.evaluator(columns, self.rows, n_jobs)


@dataclass(frozen=True)
class Grammar:
    """The programs that may be built. `forbidden` holds (outer, inner) pairs of operators."""

    operators: tuple[str, ...] = DEFAULT_OPERATORS
    custom: Mapping[str, Definition] = field(default_factory=dict)
    max_size: int | None = None
    forbidden: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def from_options(
        cls,
        operators: Iterable[str] | None = None,
        max_size: int | None = None,
        forbid: Mapping[str, Iterable[str]] | None = None,
    ) -> Self:
        """Check a user's options. `operators` holds names, and definitions such as `f(x) = x*x`.

        `forbid` maps an operator to those that may not appear anywhere inside it.
        """
        if isinstance(operators, str):
            raise LingpError(f"operators must be a list of names, such as [{operators!r}]")
        given = list(DEFAULT_OPERATORS if operators is None else operators)
        if not given:
            raise LingpError("operators is empty: name at least one, or leave it out")
        if max_size is not None and not (isinstance(max_size, int | np.integer) and max_size >= 1):
            raise LingpError(f"max_size must be a whole number from 1 up, not {max_size!r}")
        if not isinstance(forbid, Mapping | None):
            raise LingpError("forbid maps an operator to others, such as {'exp': ['exp']}")
        return cls(
            tuple(dict.fromkeys(_operator(name) for name in given if "=" not in str(name))),
            parse_definitions(text for text in given if "=" in str(text)),
            max_size,
            frozenset(
                (_operator(outer), _operator(inner))
                for outer, inners in (forbid or {}).items()
                for inner in ([inners] if isinstance(inners, str) else inners)
            ),
        )

    def admits(self, program: Program) -> bool:
        return self.nests_well(program) and (self.max_size is None or program.size <= self.max_size)

    def nests_well(self, program: Program) -> bool:
        inside: list[frozenset[str]] = [frozenset()] * program.first_step
        for op, operands in program.steps if self.forbidden else ():
            below = frozenset().union(*(inside[slot] for slot in operands))
            if any((op, inner) in self.forbidden for inner in below):
                return False
            inside.append(below | {op})
        return True


def _operator(name: str) -> str:
    spelled = str(name).strip().lower()
    spelled = _SPELLINGS.get(spelled, spelled)
    if spelled not in OPERATORS:
        raise LingpError(f"unknown operator {name!r}; choose from {', '.join(OPERATORS)}")
    return spelled
