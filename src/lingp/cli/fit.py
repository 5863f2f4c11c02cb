"""`lingp fit`: from a table to a tested formula."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lingp.cli.fit_options import Budget, Columns, Search
from lingp.cli.options import (
    Claim,
    Reading,
    TablePath,
    check_outputs,
    chosen_formula,
    column_names,
    note,
    testing_option,
    with_option_groups,
)
from lingp.cli.results import INTERRUPTED, Results, print_and_save
from lingp.cli.warm_start import inherited, with_earlier_test_rows, with_old_checkpoint
from lingp.errors import LingpError
lazy from lingp.fitting.fit import Fit, check_forms, fit_models
lazy from lingp.fitting.interruption import watching_for_ctrl_c
lazy from lingp.fitting.knowledge import header_units
lazy from lingp.fitting.settings import Settings
lazy from lingp.model.certifying import check_levels
lazy from lingp.model.front import Front
lazy from lingp.model.model import Model
lazy from lingp.model.provenance import Provenance
lazy from lingp.model.trends import Trend
lazy from lingp.report import terminal, terminal_json, terminal_validation
lazy from lingp.report.page import write_report
lazy from lingp.report.terminal import ENDINGS
lazy from lingp.report.terminal_progress import live_progress
lazy from lingp.scoring.losses import loss_named
lazy from lingp.tables.cells import with_labels
lazy from lingp.tables.rates import rate_name, with_rates
lazy from lingp.tables.reading import read_table
lazy from lingp.tables.rows import complete_rows
lazy from lingp.tables.summary import describe
lazy from lingp.tables.table import Table, listed
lazy from lingp.validation.cross_validation import CrossValidation, cross_validate
lazy from lingp.validation.dataset import Dataset, reason_to_classify


@with_option_groups
def fit(
    path: TablePath,
    *,
    results: Results,
    columns: Columns,
    search: Search,
    budget: Budget,
    test_share: Annotated[
        float | None, testing_option("The share to set aside; by default 0.2 from 300 rows.", "P")
    ] = None,
    folds: Annotated[
        int | None, testing_option("Cross-validate; by default 5 folds under 300 rows.", "N")
    ] = None,
    claim: Claim,
    reading: Reading,
) -> None:
    """Find a formula for one column of a table, and test it."""
    check_outputs([results.out, results.report, search.checkpoint], [path])
    check_levels(claim.coverage, claim.confidence)
    if folds is not None and (folds < 0 or folds == 1):
        raise LingpError(f"--folds takes a number from 2 up, or 0 for none, not {folds}.")
    settings = search.settings(budget)
    options, earlier = reading.options(), None
    if settings.search is None and test_share is None and search.warm_start is None:
        test_share = 0.0  # No search has to be tested, and the constants deserve all the rows.
    if search.warm_start is None:
        dataset = _dataset(read_table(path, options), columns, search.loss, claim)
        dataset = dataset.with_test_rows(test_share)
    else:
        check_outputs([results.report], [search.warm_start])
        earlier = chosen_formula(search.warm_start, None)
        options = earlier.provenance.reading if reading == Reading() else options
        settings = replace(settings, require=settings.require or earlier.requirements)
        table = read_table(path, options)
        columns, loss = inherited(earlier, table, columns, search.loss)
        dataset = _dataset(table, columns, loss, claim)
        dataset = with_earlier_test_rows(earlier, dataset, claim.dependence(), test_share)
    settings = replace(settings, units=_units(search, dataset, earlier))
    dataset, resumed = with_old_checkpoint(dataset, settings)
    note(*terminal_validation.split_lines(dataset))

    with watching_for_ctrl_c() as interruption:
        provenance = Provenance(
            options, dataset.holdout, dataset.weights, columns.sigma, columns.exposure
        )
        result = _search(dataset, resumed, provenance, earlier)
        front = results.chosen_in(result.front)
        certificate = dataset.certificate(front.chosen, claim.coverage, claim.confidence)
        model = front.with_chosen(replace(front.chosen, certificate=certificate)).chosen
        trends = dataset.trends(model, result.searched)
        text = None if results.as_json else terminal.model_text(model, trends, results.full)
        print_and_save(text, model, results.out)

    interrupted = interruption.happened or result.stopped == "interrupted"
    if folds is None:
        is_plain = results.choice is None and earlier is None
        folds = dataset.default_folds(test_share) if is_plain else 0
    validation = None if interrupted or not folds else _cross_validated(dataset, settings, folds)
    if results.as_json:
        typer.echo(terminal_json.fit_json(model, dataset, result, trends, validation))
    elif validation is not None:
        text = terminal_validation.validation_text(validation, model.targets, bool(settings.search))
        typer.echo(f"\n{text}")
    if results.report is not None:
        _write_report(results.report, model.front, dataset, validation, trends)
    if interrupted:
        raise typer.Exit(INTERRUPTED)


def _dataset(table: Table, columns: Columns, loss: str | None, claim: Claim) -> Dataset:
    """Give the columns their roles, decide between classes and numbers, and say so."""
    roles = columns.roles(table, claim.group)
    table = with_labels(table, set(roles.targets) & set(roles.categorical))
    reason = reason_to_classify(table, roles)
    if columns.exposure is not None:
        if columns.weights or not loss_named(loss := loss or "poisson").counts:
            raise LingpError("--exposure is for counts: it takes no --weights and no other --loss.")
        table = with_rates(table, roles.targets[0], columns.exposure)
        roles = replace(
            roles, targets=(rate_name(roles.targets[0], columns.exposure), *roles.targets[1:])
        )
    if reason == "has two values" and (columns.sigma or (loss and loss_named(loss).counts)):
        reason = None
    classify = reason is not None if columns.classify is None else columns.classify
    if classify and loss is not None:
        raise LingpError("--loss is for numbers, but the target is classes. Drop it, or --regress.")
    if not classify and (columns.balance or (loss and loss_named(loss).classifies)):
        option = "--balance" if columns.balance else f"The {loss} loss"
        raise LingpError(f"{option} is for classes. Add --classify if the target holds those.")
    dataset = Dataset(
        table.renamed(table.columns),  # The names that stand in for a header are now its own.
        roles,
        "log" if classify else loss or "auto",
        columns.exposure or columns.weights,
        "balanced" if columns.balance else None,
        sigma=columns.sigma,
    ).with_dependence(claim.dependence(), column_names(columns.columns, table.columns))
    note(*describe(table, dataset.roles))
    if classify and columns.classify is None:
        other = "; --regress fits it as a number" if reason == "has two values" else ""
        note(f"Classifying, as the target {reason}{other}.")
    return dataset


def _units(search: Search, dataset: Dataset, earlier: Model | None) -> tuple[tuple[str, str], ...]:
    in_headers = header_units(dataset.encoded)
    if search.unit:
        return search.units(in_headers)
    if earlier and earlier.units:
        return tuple(pair for pair in earlier.provenance.units if pair[0] in dataset.table.columns)
    if in_headers:
        shown = listed([f"{name}={unit}" for name, unit in in_headers.items()])
        note(f"The headers seem to hold units: {shown}. Add --unit headers to use them.")
    return ()


def _search(
    dataset: Dataset, settings: Settings, provenance: Provenance, earlier: Model | None
) -> Fit:
    check_forms(settings, dataset.encoded, dataset.roles.left_out)
    with live_progress("Searching" if settings.search else "Fitting") as on_progress:
        result = fit_models(dataset.encoded, settings, on_progress, provenance, earlier)
    if settings.search is None:
        note("")
        return result
    if len(names := result.searched.names) < len(dataset.encoded.data.names):
        note(
            f"Short searches found no use for the other inputs with gaps, so the search had the "
            f"{result.searched.rows:,} rows that are complete in {listed(names)}."
        )
    note(f"Tried {result.candidates:,} formulas{ENDINGS[result.stopped]}.", "")
    return result


def _cross_validated(dataset: Dataset, settings: Settings, folds: int) -> CrossValidation | None:
    try:
        with live_progress("Cross-validating") as on_progress:
            return cross_validate(dataset, settings, folds, on_progress)
    except LingpError as error:
        note(f"No cross-validation: {error}")
    except KeyboardInterrupt:
        note("No cross-validation: it was interrupted.")
    return None


def _write_report(
    path: Path,
    front: Front[Model],
    dataset: Dataset,
    validation: CrossValidation | None,
    trends: list[Trend],
) -> None:
    rows = (dataset.training_rows | dataset.test_rows) & complete_rows(
        dataset.table, front.chosen.columns
    )
    table, tested = dataset.table.take(rows), dataset.test_rows[rows]
    observed = table.select(dataset.roles.targets)
    write_report(path, front, table, observed, validation, trends, tested)
    note(f"Wrote the report to {path}")
