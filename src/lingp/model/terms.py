"""The parts that a formula adds up, and how much each of them varies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lingp.model.predictor import Predictor
from lingp.model.tabular import Grid, Tabular
from lingp.program.evaluator import Evaluator
from lingp.program.formula import Formula
from lingp.program.printing import numbered_names
from lingp.program.program import Program
from lingp.program.structure import live_nodes

_MOST_ROWS = 10_000  # Enough for shares in whole percent.


class Term(NamedTuple):
    name: str
    output: str  # The target or score that it is part of.
    program: Program  # With its sign.
    share: float  # Its variance over the sum of those of the output's terms; NaN if unknown.

    def __str__(self) -> str:
        """On one line, and -2*x for -(2*x)."""
        program = self.program
        if [step.op for step in program.steps[-2:]] in (["*", "neg"], ["/", "neg"]):
            product = str(replace(program, outputs=program.steps[-1].operands))
            if "\n" not in product:
                return product[1:] if product[0] == "-" else f"-{product}"
        return str(program).replace("\n", "; ")


class Terms(Tabular[Term]):
    """Each output's terms, from the largest share down."""

    def __init__(self, model: Predictor, shares: Sequence[Sequence[float]]) -> None:
        found: list[tuple[str, Program, float]] = []
        for index, output in enumerate(model.output_names):
            programs = model.formula.terms(index)
            own = np.array(shares[index] if shares else [np.nan] * len(programs))
            ranked = np.argsort(-own, kind="stable")
            found += [(output, programs[k], float(own[k])) for k in ranked]
        names = numbered_names("t", len(found), (*model.program.variables, *model.output_names))
        super().__init__(Term(name, *term) for name, term in zip(names, found, strict=True))

    def table(self) -> Grid:
        first = int(len({term.output for term in self}) == 1)
        rows = [[term.output, term.name, share_text(term), str(term)][first:] for term in self]
        return Grid(["output", "name", "share", "term"][first:], rows, "<<><"[first:])


def share_text(term: Term) -> str:
    if not term.program.variables or np.isnan(term.share):
        return ""
    return "<1%" if term.share < 0.005 else f"{term.share:.0%}"


def term_shares(formula: Formula, columns: Sequence[np.ndarray]) -> tuple[tuple[float, ...], ...]:
    """For each output, in the order of `formula.terms`, from a column for each variable."""
    rows = len(columns[0]) if len(columns) else 1
    if rows > _MOST_ROWS:
        drawn = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
        columns, rows = [column[drawn] for column in columns], _MOST_ROWS
    shares = []
    for output in range(len(formula.program.outputs)):
        slots = [slot for slot, _ in formula.term_slots(output)]
        values = Evaluator(*live_nodes(formula.program.nodes, slots), len(columns))(columns, rows)
        with np.errstate(all="ignore"):
            values = values - values[:, :1]  # So that a constant has no variance at all.
            variances = np.nan_to_num((values / abs(values).max()).var(axis=1))
        shares.append(tuple((variances / (variances.sum() or 1)).tolist()))
    return tuple(shares)
