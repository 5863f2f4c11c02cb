"""Constants that take their own value in each group of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lingp.errors import LingpError
from lingp.model.constants import Estimate
from lingp.model.tabular import Grid, Tabular
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.program.slopes import slopes_in_blocks, with_nudges

Rows = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class GroupValues:
    """These `names` are variables of a formula. The tables have a row for each group.

    A row of `covariances` is a flat matrix: of the formula's fitted constants, and then these.
    """

    names: tuple[str, ...]
    values: Rows
    errors: Rows
    covariances: Rows

    def __post_init__(self) -> None:
        widths = {len(self.names), *map(len, self.values), *map(len, self.errors)}
        if len(widths) > 1 or not len(self.values) == len(self.errors) == len(self.covariances):
            raise LingpError("the groups' constants do not match their names")

    @property
    def by_name(self) -> dict[str, tuple[float, ...]]:
        return dict(zip(self.names, zip(*self.values, strict=True), strict=False))

    def added_to(self, problem: Problem) -> Problem:
        """With an input for each of these constants, so that their formula can be evaluated."""
        own = np.array(self.values)[problem.groups].T
        return replace(problem, names=problem.names + self.names, X=np.vstack([problem.X, own]))

    def formula_errors(
        self, formula: Formula, inputs: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """The (rows, 1) standard errors of the formula's values. A row's group may be NaN."""
        shared = {place: f"`{place}" for place in formula.fitted}
        names, program = [*shared.values(), *self.names], formula.program
        columns = [*program.variables, *shared.values()]
        values = np.take(program.constants, formula.fitted)[:, None] * np.ones(len(groups))
        matrices = np.reshape(self.covariances, (-1, len(names), len(names)))
        nodes, outputs = with_nudges(formula.opened(shared), columns, names)
        variances, groups = np.empty(len(groups)), np.nan_to_num(groups).astype(int)
        for rows, _, table in slopes_in_blocks(nodes, outputs, np.vstack([inputs, values])):
            slopes = table[:-1, 0].T
            variances[rows] = np.vecdot(slopes, np.matvec(matrices[groups[rows]], slopes))
        return np.sqrt(abs(variances))[:, None]


class Group(NamedTuple):
    label: str
    constants: dict[str, Estimate]


class GroupConstants(Tabular[Group]):
    """Each group's own constants. A label gives its constants by name; it prints as a table."""

    def __init__(self, column: str, labels: Sequence[str], groups: GroupValues) -> None:
        self._headings = [column, *groups.names]
        super().__init__(
            Group(label, {e[0]: Estimate(*e) for e in zip(groups.names, *rows, strict=True)})
            for label, *rows in zip(labels, groups.values, groups.errors, strict=True)
        )

    def table(self) -> Grid:
        rows = [[label, *map(_cell, constants.values())] for label, constants in self]
        return Grid(self._headings, rows, "<" + ">" * (len(self._headings) - 1))

    def __getitem__(self, key: Any) -> Any:
        return dict(iter(self))[key] if isinstance(key, str) else super().__getitem__(key)


def _cell(estimate: Estimate) -> str:
    value, error = estimate.texts()
    return (
        f"{value} ± {error}" if np.isfinite(estimate.standard_error) else f"{estimate.value:.4g} ?"
    )
