"""`lingp certify`: what new rows can promise about a saved model's error."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lingp.cli.new_table import read_for
from lingp.cli.options import (
    Choice,
    Claim,
    Json,
    ModelPath,
    Reading,
    TablePath,
    check_outputs,
    chosen_model,
    column_names,
    note,
    with_option_groups,
)
from lingp.errors import LingpError
lazy from lingp.fitting.compiling import compile_notice
lazy from lingp.model.certificate import refuse_training_rows
lazy from lingp.model.model import Model
lazy from lingp.model.provenance import Holdout
lazy from lingp.report.terminal_json import certificate_json
lazy from lingp.tables.roles import Roles
lazy from lingp.tables.table import Table
lazy from lingp.validation.dataset import Dataset


@with_option_groups
def certify(
    model_path: ModelPath,
    path: TablePath,
    *,
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN,...", help="The observed values, if their name has changed."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Save the model with this certificate.")] = None,
    as_json: Json = False,
    choice: Choice = None,
    claim: Claim,
    reading: Reading,
) -> None:
    """Bound a model's error, from rows that its fit never saw."""
    check_outputs([out], [path])
    model = chosen_model(model_path, choice)
    table = read_for(model, path, reading.options())
    dataset = _dataset(model, table, column_names(target, table.columns), claim)
    with compile_notice():
        certificate = dataset.certificate(model, claim.coverage, claim.confidence)
    if certificate is None:
        raise LingpError(f"{table.source} has no test row that is free of gaps.")
    if unused := len(table) - certificate.rows:
        note(f"Skipped {unused:,} of the {len(table):,} rows.")
    certificate = certificate.sufficient()
    typer.echo(certificate_json(certificate) if as_json else str(certificate))
    if out is not None:
        replace(model, certificate=certificate).save(out)
        note(f"Saved the model to {out}")


def _dataset(model: Model, table: Table, targets: list[str], claim: Claim) -> Dataset:
    """All rows are test rows, except in the training table, where only the fit's own are."""
    roles = Roles(tuple(targets or model.targets), (), {}, "")
    fitted = model.provenance
    try:
        refuse_training_rows(model, table, table.select(roles.targets))
    except LingpError:
        if fitted.holdout.cut is None or not set(roles.targets) <= set(table.columns):
            raise
        note("This is the training table, so only the rows that the fit set aside are used.")
        roles = replace(roles, inputs=model.encoding.columns)
        return Dataset(table, roles, weights=fitted.weights, holdout=fitted.holdout)
    rule = Holdout(claim.group, claim.ordered, cut=0)
    if rule.group is None and not rule.ordered:  # What held for the fit's rows holds for these.
        rule = replace(fitted.holdout, cut=0)
    return Dataset(table, roles, holdout=rule)
