"""What `lingp fit` and `lingp dynamics` do with a result: choose, print and save."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from lingp.cli.options import Choice, Full, Json, note
from lingp.errors import LingpError
lazy from lingp.model.front import Front
lazy from lingp.model.model import Model

INTERRUPTED = 130  # The shell's exit status for Ctrl-C.


@dataclass(frozen=True)
class Results:
    out: Annotated[Path | None, typer.Option(description="Save the model, as JSON.")] = None
    report: Annotated[
        Path | None, typer.Option(description="Write a page with plots, as HTML.")
    ] = None
    full: Full = False
    as_json: Json = False
    choice: Choice = None

    def chosen_in(self, front: Front[Model]) -> Front[Model]:
        """A number past the end shows only after the search, whose result must not be lost."""
        try:
            return front if self.choice is None else front.choose(self.choice)
        except LingpError as error:
            note(f"--choose is ignored: {error}.")
            return front


def print_and_save(text: str | None, model: Model, out: Path | None) -> None:
    try:
        if text is not None:
            typer.echo(text)
    finally:  # A closed pipe, as after `| head`, must not cost the model.
        if out is not None:
            model.save(out)
            note(f"Saved the model to {out}")
