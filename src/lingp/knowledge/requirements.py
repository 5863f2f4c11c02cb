"""A fit's requirements, and whether a formula is proved to meet them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from lingp.knowledge.probes import TOLERANCE, Probes
from lingp.knowledge.proof import doubtful_point
from lingp.knowledge.statements import Reader, Statement, Use, refuse_contradictions
from lingp.program.builder import Builder
from lingp.program.program import Program

_SEED_WEIGHT = 1.1e-30  # Harmless, and neither 0 nor a simple number, so that it is fitted.


@dataclass(frozen=True, eq=False)
class Requirements:
    """`scales` has each output's typical size, against which rounding is judged."""

    statements: tuple[Statement, ...] = ()
    uses: tuple[Use, ...] = ()
    scales: tuple[float, ...] = ()
    _doubts: dict[Program, Probes | None] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls, texts: Iterable[str], reader: Reader, scales: Sequence[float]) -> Self:
        parts = [part for text in texts for part in reader.read(text)]
        statements = tuple(part for part in parts if isinstance(part, Statement))
        refuse_contradictions(statements)
        return cls(statements, tuple(p for p in parts if isinstance(p, Use)), tuple(scales))

    def __bool__(self) -> bool:
        return bool(self.statements or self.uses)

    @property
    def texts(self) -> list[str]:
        return [*dict.fromkeys([s.text for s in self.statements] + [u.text for u in self.uses])]

    @property
    def inputs(self) -> set[str]:
        """Those that a formula may need in order to meet the requirements."""
        named = ({*s.bound.variables, *filter(None, [s.input])} for s in self.statements)
        return set().union(*named, *(use.inputs for use in self.uses))

    @cached_property
    def probes(self) -> Probes | None:
        parts = [Probes.across(s, self.scales[s.output]) for s in self.statements]
        return Probes.joined(parts) if parts else None

    def are_met_by(self, program: Program) -> bool:
        if self.unused(program.variables):
            return False
        return self.probes is None or (
            self.probes.are_met(program.nodes, program.outputs, program.variables)
            and self.doubt(program) is None
        )

    def unmet_by(self, program: Program) -> list[str]:
        unproved = [s.text for s in self.statements if self._doubt(program, s) is not None]
        return [*dict.fromkeys(unproved + [use.text for use in self.unused(program.variables)])]

    def unused(self, inputs: Collection[str]) -> list[Use]:
        return [use for use in self.uses if not any(name in inputs for name in use.inputs)]

    def doubt(self, program: Program) -> Probes | None:
        """None if every statement is proved; else a probe where the first proof failed."""
        if program not in self._doubts:
            doubts = (self._doubt(program, statement) for statement in self.statements)
            self._doubts[program] = next(filter(None, doubts), None)
        return self._doubts[program]

    def with_uses(self, program: Program) -> Program:
        """The program with a term, yet to be fitted, for each column that it must have."""
        if not (missing := self.unused(program.variables)):
            return program
        builder = Builder()
        *outputs, last = builder.include(program)
        for name in (name for use in missing for name in use.inputs):
            term = builder.step("*", builder.constant(_SEED_WEIGHT), builder.variable(name))
            last = builder.step("+", last, term)
        return Program.built(builder, [*outputs, last])

    def _doubt(self, program: Program, statement: Statement) -> Probes | None:
        scale, (low, high) = (
            self.scales[statement.output],
            statement.box.get(statement.input, (0, 1)),
        )
        point = doubtful_point(
            program, statement, TOLERANCE * scale / (high - low) ** statement.order
        )
        if point is None:
            return None
        whole = [[point.get(name, sum(ends) / 2)] for name, ends in statement.box.items()]
        return Probes.at(statement, scale, np.array(whole))._replace(is_late=np.ones(1, bool))
