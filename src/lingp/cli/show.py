"""`lingp show`: look at a saved model, or choose another member of its front."""

from pathlib import Path
from typing import Annotated

import typer

from lingp.cli.options import Choice, Full, Json, ModelPath, check_outputs, chosen_model
from lingp.cli.results import print_and_save
lazy from lingp.report.terminal import model_text
lazy from lingp.report.terminal_json import model_json


def show(
    model_path: ModelPath,
    choice: Choice = None,
    out: Annotated[
        Path | None, typer.Option(description="Save the model with this choice.")
    ] = None,
    full: Full = False,
    as_json: Json = False,
) -> None:
    """Print a saved model and its front."""
    check_outputs([out], [])
    model = chosen_model(model_path, choice)
    print_and_save(model_json(model) if as_json else model_text(model, full=full), model, out)
