"""`lingp fit --warm-start`: the options that a continued fit takes from the earlier model."""

from dataclasses import replace

from lingp.cli.fit_options import Columns
from lingp.cli.options import Claim, column_names
from lingp.errors import LingpError
lazy from lingp.model.model import Model
lazy from lingp.tables.table import Table
lazy from lingp.validation.dataset import Dataset

_WHY = "rows that the earlier fit has seen would become test rows"


def inherited(
    earlier: Model, table: Table, columns: Columns, loss: str | None, claim: Claim
) -> tuple[Columns, str | None, Claim]:
    """The options, with the earlier fit's in place of those that were not given."""
    encoding, holdout = earlier.encoding, earlier.provenance.holdout
    dropped = column_names(columns.drop, table.columns)
    categories = [
        name for name, levels in zip(encoding.columns, encoding.levels, strict=True) if levels
    ]
    columns = replace(
        columns,
        target=columns.target or list(earlier.targets),
        columns=columns.columns or [name for name in encoding.columns if name not in dropped],
        categorical=[*(columns.categorical or ()), *(c for c in categories if c in table.columns)],
        weights=columns.weights or earlier.provenance.weights,
        classify=earlier.classes is not None if columns.classify is None else columns.classify,
    )
    if claim.group is None and not claim.ordered:
        claim = replace(claim, group=holdout.group, ordered=holdout.ordered)
    return columns, loss or (None if earlier.classes else earlier.loss), claim


def with_earlier_test_rows(earlier: Model, dataset: Dataset, share: float | None) -> Dataset:
    """Every row stays on its side of the earlier split, unless `share` gives testing up."""
    holdout = earlier.provenance.holdout
    if share:
        raise LingpError(f"With --warm-start, --test-share can only be 0: {_WHY}.")
    if share == 0 or holdout.cut is None:
        return dataset
    is_by_inputs = holdout.group is None and not holdout.ordered
    if replace(holdout, cut=None) != dataset.holdout or (
        is_by_inputs and set(dataset.roles.inputs) != set(earlier.encoding.columns)
    ):
        raise LingpError(f"With other inputs, --group or --ordered, {_WHY}. Add --test-share 0.")
    return replace(dataset, holdout=holdout)
