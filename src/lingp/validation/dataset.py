"""A whole table's fit: which rows train, which test, and what the test rows then show."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lingp.errors import LingpError
from lingp.fitting.encoded import ClassWeight, EncodedRows, checked_weights
from lingp.model.certificate import Certificate, assess
from lingp.model.model import Model
from lingp.model.provenance import Holdout
from lingp.model.trends import Trend, residual_trends
from lingp.tables.cells import gaps, holds_numbers, numbers
from lingp.tables.encoding import Encoding
from lingp.tables.roles import Roles
from lingp.tables.rows import complete_rows
from lingp.tables.table import Table
from lingp.validation.splits import Units

FEWEST_ROWS_TO_HOLD_OUT = 300
# With fewer different inputs than this, the formula cannot spare a fifth of them.
FEWEST_INPUTS_TO_HOLD_OUT = 30
TEST_SHARE = 0.2
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table, its columns' roles and a rule for its test rows. The loss "log" classifies."""

    table: Table
    roles: Roles
    loss: str = "auto"
    weights: str | None = None  # A column.
    class_weight: ClassWeight = None
    holdout: Holdout = Holdout()

    def with_test_rows(self, share: float | None = None) -> Dataset:
        """Set this share aside; by default a fifth, if the table is large enough to spare it."""
        units = self.units.take(self.complete)
        if share is None:
            varied = units.count >= (FEWEST_INPUTS_TO_HOLD_OUT if units.basis == "inputs" else 2)
            share = TEST_SHARE if varied and len(units.keys) >= FEWEST_ROWS_TO_HOLD_OUT else 0
        if not 0 <= share < 1:
            raise LingpError(f"--test-share must be from 0 to under 1, such as 0.2, not {share}.")
        return replace(self, holdout=replace(self.holdout, cut=units.cut(share) if share else None))

    def default_folds(self, test_share: float | None) -> int:
        """A table that is too small to spare test rows is cross-validated instead."""
        return FOLDS if test_share is None and self.holdout.cut is None else 0

    @cached_property
    def units(self) -> Units:
        return Units.of(self.table, self.holdout, self.roles.inputs)

    @cached_property
    def usable(self) -> np.ndarray:
        """A mask of the rows that have their targets and a weight above 0."""
        usable = complete_rows(self.table, self.roles.targets)
        if self.weights is not None:
            usable &= ~gaps(self.table[self.weights])
            weights = self.table.select([self.weights]).take(usable)
            usable[usable] = checked_weights(weights, len(weights)) > 0
        return usable

    @cached_property
    def complete(self) -> np.ndarray:
        """A mask of the usable rows that have all their inputs too."""
        return self.usable & complete_rows(self.table, self.roles.inputs)

    @cached_property
    def test_rows(self) -> np.ndarray:
        if self.holdout.cut is None:
            return np.zeros(len(self.table), bool)
        return self.usable & (self.units.keys >= self.holdout.cut)

    @cached_property
    def training_rows(self) -> np.ndarray:
        return self.usable & ~self.test_rows

    @cached_property
    def training(self) -> EncodedRows:
        return self.training_on(self.training_rows)

    def training_on(self, rows: np.ndarray, encoding: Encoding | None = None) -> EncodedRows:
        """These rows, by default with an encoding that is learnt from them alone."""
        table = self.table.take(rows)
        return EncodedRows.of(
            table.select(self.roles.inputs),
            table.select(self.roles.targets),
            None if self.weights is None else table.select([self.weights]),
            loss=self.loss,
            class_weight=self.class_weight,
            encoding=encoding or self.roles.learn_encoding(table),
        )

    def certificate(self, model: Model, coverage: float, confidence: float) -> Certificate | None:
        """What the test rows show of a model fitted on `training`; None without test rows."""
        rows = self.test_rows & complete_rows(self.table, model.columns)
        if not rows.any():
            return None
        table, draws = self.table.take(rows), self.units.take(rows).draws()
        return assess(model, table, table.select(self.roles.targets), coverage, confidence, *draws)

    def trends(self, model: Model) -> list[Trend]:
        """The inputs along which a regression's training residuals still have a pattern."""
        if model.classes is not None:
            return []
        problem = self.training.problem
        observed, predicted = problem.Y, problem.outputs_of(model.program)
        return residual_trends(
            problem.names, problem.X, model.targets, observed, predicted, problem.weights, self.loss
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
