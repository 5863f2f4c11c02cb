"""A whole table's fit: which rows train, which test, and what the test rows then show."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lingp.errors import LingpError
from lingp.fitting.encoded import ClassWeight, EncodedRows, checked_weights
from lingp.model.certificate import Certificate
from lingp.model.certifying import assess
from lingp.model.model import Model
from lingp.model.trends import Trend, residual_trends
from lingp.problem.dependence import Dependence, find_dependence
from lingp.problem.rows import Problem
from lingp.problem.splits import FEWEST_VARIED_INPUTS, Draws, Holdout
from lingp.scoring.correlation import Links
from lingp.tables.cells import gaps, holds_numbers, numbers
from lingp.tables.encoding import Encoding
from lingp.tables.roles import Roles
from lingp.tables.rows import complete_rows
from lingp.tables.table import Table

FEWEST_ROWS_TO_HOLD_OUT = 300
TEST_SHARE = 0.2
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table, its columns' roles and a rule for its test rows."""

    table: Table
    roles: Roles
    loss: str = "auto"
    weights: str | None = None  # A column.
    class_weight: ClassWeight = None
    holdout: Holdout = Holdout()
    spent: np.ndarray | bool = False  # A mask of rows that an earlier fit saw: these always train.
    sigma: str | None = None  # A column of standard deviations, in place of weights.

    def with_dependence(self, stated: Dependence, chosen: Collection[str] = ()) -> Dataset:
        """Decide how the rows depend on each other. `chosen` inputs are never taken as groups."""
        roles = self.roles
        kept = {*chosen, *roles.categorical, *(roles.inputs if len(roles.inputs) == 1 else ())}
        table = self.table.select(
            name for name in self.table.columns if name not in (self.weights, self.sigma)
        )
        found = find_dependence(table, roles.inputs, table.select(roles.targets), stated, kept)
        if found.group in roles.inputs:
            inputs = tuple(name for name in roles.inputs if name != found.group)
            left_out = {**roles.left_out, found.group: "the groups; --columns makes it an input"}
            roles = replace(roles, inputs=inputs, left_out=left_out)
        return replace(self, roles=roles, holdout=Holdout(**vars(found)))

    def with_test_rows(self, share: float | None = None) -> Dataset:
        """Set this share aside; by default a fifth, if the table is large enough to spare it."""
        draws = self.draws.take(self.usable)
        if share is None:
            varied = draws.count >= (FEWEST_VARIED_INPUTS if draws.basis == "inputs" else 2)
            share = TEST_SHARE if varied and len(draws.keys) >= FEWEST_ROWS_TO_HOLD_OUT else 0
        if not 0 <= share < 1:
            raise LingpError(f"--test-share must be from 0 to under 1, such as 0.2, not {share}.")
        return replace(self, holdout=draws.holdout(share)) if share else self

    def without_test_rows(self) -> Dataset:
        return replace(self, holdout=replace(self.holdout, cut=None, kept=()))

    def default_folds(self, test_share: float | None) -> int:
        """A table that is too small to spare test rows is cross-validated instead."""
        return FOLDS if test_share is None and self.holdout.cut is None else 0

    @cached_property
    def draws(self) -> Draws:
        return Draws.of(self.table, self.holdout, self.roles.inputs)

    @cached_property
    def usable(self) -> np.ndarray:
        """A mask of the rows that have their targets and a weight above 0."""
        usable = complete_rows(self.table, self.roles.targets)
        if self.sigma is not None:
            usable &= ~gaps(self.table[self.sigma])
        if self.weights is not None:
            usable &= ~gaps(self.table[self.weights])
            weights = self.table.select([self.weights]).take(usable)
            usable[usable] = checked_weights(weights, len(weights)) > 0
        return usable

    @cached_property
    def test_rows(self) -> np.ndarray:
        return self.usable & self.holdout.tests(self.draws.keys) & np.logical_not(self.spent)

    @cached_property
    def training_rows(self) -> np.ndarray:
        return self.usable & ~self.test_rows

    @cached_property
    def encoded(self) -> EncodedRows:
        return self.encoded_on(self.training_rows)

    def encoded_on(self, rows: np.ndarray, encoding: Encoding | None = None) -> EncodedRows:
        """These rows, by default with an encoding that is learnt from them alone."""
        table = self.table.take(rows)
        return EncodedRows.of(
            table.select(self.roles.inputs),
            table.select(self.roles.targets),
            None if self.weights is None else table.select([self.weights]),
            loss=self.loss,
            class_weight=self.class_weight,
            encoding=encoding or self.roles.learn_encoding(table),
            draws=self.draws.take(rows),
            sigma=self.sigma and table.select([self.sigma]),
        )

    def certificate(self, model: Model, coverage: float, confidence: float) -> Certificate | None:
        """What the test rows show of a model fitted on the others; None without test rows."""
        rows = self.test_rows & complete_rows(self.table, model.columns)
        if not rows.any():
            return None
        table, draws = self.table.take(rows), self.draws.take(rows)
        return assess(model, table, table.select(self.roles.targets), draws, coverage, confidence)

    def trends(self, model: Model, problem: Problem) -> list[Trend]:
        """The inputs along which a regression's training residuals still have a pattern."""
        if model.classes is not None:
            return []
        whole = model.groups.added_to(problem) if model.groups else problem
        observed, predicted = problem.Y, whole.outputs_of(model.program)
        if problem.draws and model.noise and model.noise.shared:
            observed = predicted + Links(problem.draws).surprises((observed - predicted)[0])
        return residual_trends(
            problem.names,
            problem.X,
            model.targets,
            observed,
            predicted,
            problem.weights,
            model.noises,
        )


def reason_to_classify(table: Table, roles: Roles) -> str | None:
    """Why the target is taken as classes, or None if it is taken as a quantity."""
    if len(roles.targets) > 1:
        return None
    (name,) = roles.targets
    if name in roles.categorical:
        return "is named by --categorical"
    if not holds_numbers(table.column(name)):
        return "is text"
    values = numbers(table, name)
    return "has two values" if len(np.unique(values[~np.isnan(values)])) == 2 else None
