"""What a continued `lingp fit` takes from an earlier model or checkpoint: options and test rows."""

from dataclasses import replace

from lingp.cli.fit_options import Columns
from lingp.cli.options import column_names, note
from lingp.errors import LingpError
lazy from lingp.fitting.checkpoint import carried_over
lazy from lingp.fitting.settings import Settings
lazy from lingp.model.certifying import holds_witnesses, unseen_rows
lazy from lingp.model.model import Model
lazy from lingp.problem.dependence import Dependence
lazy from lingp.tables.rates import counts_name
lazy from lingp.tables.table import Table
lazy from lingp.validation.dataset import Dataset

_WHY = "rows that the earlier fit has seen would become test rows"


def inherited(
    earlier: Model, table: Table, columns: Columns, loss: str | None
) -> tuple[Columns, str | None]:
    """The options, with the earlier fit's in place of those that were not given."""
    encoding, before = earlier.encoding, earlier.provenance
    dropped = column_names(columns.drop, table.columns)
    categories = [
        name for name, levels in zip(encoding.columns, encoding.levels, strict=True) if levels
    ]
    columns = replace(
        columns,
        target=columns.target or [counts_name(name, before.exposure) for name in earlier.targets],
        columns=columns.columns or [name for name in encoding.columns if name not in dropped],
        categorical=[*(columns.categorical or ()), *(c for c in categories if c in table.columns)],
        weights=columns.weights or (None if before.exposure else before.weights),
        sigma=columns.sigma or before.sigma,
        exposure=columns.exposure or before.exposure,
        classify=earlier.classes is not None if columns.classify is None else columns.classify,
    )
    return columns, loss or (None if earlier.classes else earlier.loss)


def with_earlier_test_rows(
    earlier: Model, dataset: Dataset, stated: Dependence, share: float | None
) -> Dataset:
    """Every row stays on its side of the earlier split, unless `share` gives testing up."""
    # The earlier formulas hold only for time as they counted it.
    clocks = {**dataset.roles.clocks, **earlier.encoding.clocks}
    dataset = replace(dataset, roles=replace(dataset.roles, clocks=clocks))
    holdout = earlier.provenance.holdout
    if share:
        raise LingpError(f"With --warm-start, --test-share can only be 0: {_WHY}.")
    is_other = stated.known and stated != Dependence(
        holdout.group, holdout.ordered, holdout.independent
    )
    untested = replace(dataset, holdout=holdout).without_test_rows()
    if share == 0 or holdout.cut is None:
        return untested if holdout.known and not is_other else dataset
    if is_other or not (
        holdout.known or set(dataset.roles.inputs) == set(earlier.encoding.columns)
    ):
        raise LingpError(f"With other inputs, --group or --ordered, {_WHY}. Add --test-share 0.")
    dataset = replace(dataset, holdout=holdout)
    targets = dataset.table.select(dataset.roles.targets)
    unseen = unseen_rows(earlier, dataset.table, targets, dataset.test_rows)
    if unseen.any() and not _has_moved(earlier, dataset):
        return replace(dataset, spent=~unseen)
    note(
        "No rows are set aside: the earlier fit's rows have changed, so they cannot be kept out "
        "of a test. `lingp certify` tests the model on new rows."
    )
    return untested


def with_old_checkpoint(dataset: Dataset, settings: Settings) -> tuple[Dataset, Settings]:
    """Without test rows, if the search starts from formulas whose training rows are unknown."""
    if not (settings.checkpoint and dataset.test_rows.any()):
        return dataset, settings
    rows = dataset.encoded
    if not (resumed := carried_over(settings, rows.complete_in(rows.data.names))):
        return dataset, settings
    note("No rows are set aside, as the checkpoint's formulas may have seen any of them.")
    return dataset.without_test_rows(), resumed


def _has_moved(earlier: Model, dataset: Dataset) -> bool:
    """A row's side follows from its inputs, so rounding or correcting them may change it."""
    if dataset.holdout.known:
        return False
    if not earlier.provenance.seen:
        return not holds_witnesses(
            earlier, dataset.table, dataset.table.select(dataset.roles.targets)
        )
    seen, draws = earlier.provenance.seen[-1], dataset.draws
    # Rows that are gone were merely deleted, unless unknown ones have come.
    return (
        seen.misses_draws(draws) and not seen.shares_draw(draws.take(dataset.training_rows)).all()
    )
