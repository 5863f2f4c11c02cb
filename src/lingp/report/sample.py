"""The rows that a plot draws."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from lingp.errors import LingpError
from lingp.model.model import Model
from lingp.model.observed import observed_classes, observed_values, target_table
from lingp.model.outputs import defined_rows
from lingp.model.trends import Trend, residual_trends
from lingp.tables.table import Table, as_table

MOST_ROWS = 2000
_MOST_ROWS_FOR_TRENDS = 10_000


class Column(NamedTuple):
    """A table's column as a formula sees it."""

    name: str
    variables: list[int]  # The program's variables that come from it.
    levels: list[str] | None  # For text, those in the formula, after one entry for all the rest.


class Sample(NamedTuple):
    inputs: np.ndarray  # (variables, rows)
    outputs: np.ndarray  # (rows, outputs)
    observed: np.ndarray  # (rows, targets), or each row's class index.
    table: Table
    is_test: np.ndarray  # Whether the fit never saw the row.

    def positions(self, column: Column) -> np.ndarray:
        """Each row's value, or its index into the column's levels."""
        values = self.inputs[column.variables]
        return values[0] if column.levels is None else np.arange(1, len(values) + 1) @ values


def draw(model: Model, X: Any, y: Any, test_rows: Any = None, most: int = MOST_ROWS) -> Sample:
    """At most `most` random rows, the same each time, without the undefined ones."""
    table = as_table(X)
    targets = target_table(y, len(table))
    is_test = np.zeros(len(table), bool) if test_rows is None else np.asarray(test_rows)
    if is_test.shape != (len(table),) or is_test.dtype != bool:
        raise LingpError(f"test_rows needs True or False for each of the {len(table):,} rows")
    if len(table) > most:
        rows = np.sort(np.random.default_rng(0).choice(len(table), most, replace=False))
        table, targets, is_test = table.take(rows), targets.take(rows), is_test[rows]
    if model.classes is None:
        observed = observed_values(targets, len(table), model.targets).T
    else:
        observed = observed_classes(targets, len(table), model.classes)
    outputs = model.outputs(table)
    defined = defined_rows(outputs)
    if not defined.any():
        raise LingpError("there is nothing to plot: the formula is defined on none of the rows")
    table = table.take(defined)
    return Sample(model.inputs(table), outputs[defined], observed[defined], table, is_test[defined])


def trends(model: Model, X: Any, y: Any) -> list[Trend]:
    """Patterns in a regression's residuals along any input in X, used by the formula or not."""
    if model.classes is not None:
        return []
    _, predicted, observed, table, _ = draw(model, X, y, most=_MOST_ROWS_FOR_TRENDS)
    names = model.encoding.names
    if table.named:
        names = tuple(name for name in names if model.encoding.source(name).column in table.data)
    inputs = model.encoding.encode(table, names)
    whole = ~np.isnan(inputs).any(axis=1)
    complete = list(compress(names, whole))
    return residual_trends(
        complete, inputs[whole], model.targets, observed.T, predicted.T, noises=model.noises
    )


def columns_of(model: Model) -> list[Column]:
    sources = [model.encoding.source(name) for name in model.program.variables]
    columns = []
    for name in (name for name in model.columns if name != model.encoding.per):
        variables = [index for index, source in enumerate(sources) if source.column == name]
        known = model.encoding.levels[model.encoding.columns.index(name)]
        levels = None
        if known is not None:
            used = [str(sources[index].level) for index in variables]
            rest = [level for level in known if level not in used]
            levels = [rest[0] if len(rest) == 1 else "(other)", *used]
        columns.append(Column(name, variables, levels))
    return columns
