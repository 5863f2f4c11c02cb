"""`lingp predict`: a saved model's values for the rows of a table."""

import sys
from typing import Annotated

import typer

from lingp.cli.new_table import read_for
from lingp.cli.options import (
    Choice,
    ModelPath,
    Reading,
    TablePath,
    chosen_model,
    note,
    with_option_groups,
)
lazy from lingp.fitting.compiling import compile_notice
lazy from lingp.report import terminal_csv


@with_option_groups
def predict(
    model_path: ModelPath,
    path: TablePath,
    *,
    interval: Annotated[
        bool, typer.Option("--interval", description="Add the certificate's low and high ends.")
    ] = False,
    std: Annotated[
        bool, typer.Option("--std", description="Add the standard deviation of a new observation.")
    ] = False,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", description="Add each class's probability.")
    ] = False,
    notes: Annotated[
        bool, typer.Option(description="Add a column that marks doubtful rows.")
    ] = True,
    choice: Choice = None,
    reading: Reading,
) -> None:
    """Print CSV with a prediction for each row of a table, in order."""
    model = chosen_model(model_path, choice)
    table = read_for(model, path, reading.options())
    with compile_notice():
        outputs = model.outputs(table)
    columns = terminal_csv.predictions(model, outputs)
    if probabilities:
        columns += terminal_csv.class_probabilities(model, outputs)
    if std:
        columns += terminal_csv.deviations(model, table, outputs)
    if interval:
        columns += terminal_csv.intervals(model, outputs)
        note(*str(model.certificate).splitlines()[1:])
    remarks = terminal_csv.remarks(model, table, outputs)
    *columns, (_, remarks) = terminal_csv.lined_up([*columns, ("note", remarks)], table)
    terminal_csv.write(sys.stdout, [*columns, ("note", remarks)] if notes else columns)
    note(*terminal_csv.remark_counts(remarks))
