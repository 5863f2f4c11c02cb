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
    chosen_formula,
    column_names,
    note,
    with_option_groups,
)
from lingp.cli.results import print_and_save
from lingp.errors import LingpError
lazy from lingp.fitting.compiling import compile_notice
lazy from lingp.model import certifying
lazy from lingp.report.terminal_json import certificate_json
lazy from lingp.tables.rates import counts_name, rate_name, with_rates
lazy from lingp.tables.roles import Roles
lazy from lingp.tables.rows import complete_rows
lazy from lingp.validation.dataset import Dataset


@with_option_groups
def certify(
    model_path: ModelPath,
    path: TablePath,
    *,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN,...", description="The observed values, if their name has changed."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(description="Save the model with this certificate.")
    ] = None,
    as_json: Json = False,
    choice: Choice = None,
    claim: Claim,
    reading: Reading,
) -> None:
    """Bound a model's error, from rows that its fit never saw."""
    check_outputs([out], [path])
    model = chosen_formula(model_path, choice)
    table = read_for(model, path, reading.options())
    targets = tuple(column_names(target, table.columns) or model.targets)
    if exposure := model.provenance.exposure:
        counts = counts_name(targets[0], exposure)
        table, targets = with_rates(table, counts, exposure), (rate_name(counts, exposure),)
    roles = Roles(targets, (), {}, "")
    weights = model.provenance.weights if model.provenance.weights in table.columns else None
    usable = Dataset(table, roles, weights=weights).usable & complete_rows(table, model.columns)
    if not usable.any():
        raise LingpError(f"{table.source} has no test row that is free of gaps.")
    levels = claim.coverage, claim.confidence
    with compile_notice():
        certificate = certifying.certify(
            model, table, table.select(roles.targets), *levels, claim.dependence(), usable
        )
    if unusable := int((~usable).sum()):
        note(f"Skipped {unusable:,} of the {len(table):,} rows, for a gap or a weight of 0.")
    if seen := int(usable.sum()) - certificate.rows:
        note(f"Skipped {seen:,} rows that the fit may have seen, themselves or by their group.")
    text = certificate_json(certificate) if as_json else str(certificate)
    print_and_save(text, replace(model, certificate=certificate), out)
