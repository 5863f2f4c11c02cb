"""The one check of whether a formula is allowed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.operators import OPERATORS, operator_name
from lingp.knowledge.dimensions import Dimensions
from lingp.knowledge.requirements import Requirements
from lingp.program.parsing import COMPARISONS, Definition, parse_definitions
from lingp.program.program import Program

DEFAULT_OPERATORS = (
    *("+", "-", "*", "/", "square", "sqrt", "**", "exp", "log", "sin", "cos"),
    *("tanh", "asin", "acos", "abs", "min", "max"),
)


@dataclass(frozen=True)
class Grammar:
    """The programs that may be built. `forbidden` holds (outer, inner) pairs of operators."""

    operators: tuple[str, ...] = DEFAULT_OPERATORS
    custom: Mapping[str, Definition] = field(default_factory=dict)
    max_size: int | None = None
    forbidden: frozenset[tuple[str, str]] = frozenset()
    requirements: Requirements = Requirements()
    dimensions: Dimensions = Dimensions()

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
        if any(name in COMPARISONS for name in given):  # They are all made of these two.
            given = [*(name for name in given if name not in COMPARISONS), "sgn", "-"]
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

    @property
    def for_parts(self) -> Self:
        """Without what holds only of a whole formula."""
        return type(self)(self.operators, self.custom, self.max_size, self.forbidden)

    def admits(self, program: Program) -> bool:
        return self.is_well_formed(program) and self.agrees_with_knowledge(program)

    def agrees_with_knowledge(self, program: Program) -> bool:
        """The part of the check that holds for the user's own forms too."""
        return self.dimensions.agree_in(program) and self.requirements.are_met_by(program)

    def is_well_formed(self, program: Program) -> bool:
        """The part of the check that neither other values nor more constants can change."""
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
    spelled = operator_name(str(name).strip())
    if spelled not in OPERATORS:
        known = ", ".join([*OPERATORS, *COMPARISONS])
        raise LingpError(f"unknown operator {name!r}; choose from {known}")
    return spelled
