"""The `lingp` command. Commands import the library lazily, to keep --help quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import lingp
from lingp.cli import certify, dynamics, export, fit, pac, predict, reproduce, show, simulate
from lingp.errors import LingpError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(fit.fit)
app.command()(predict.predict)
app.command()(certify.certify)
app.command()(show.show)
app.command()(export.export)
app.command()(dynamics.dynamics)
app.command()(simulate.simulate)
app.add_typer(pac.app, name="pac")
app.add_typer(reproduce.app, name="reproduce")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"lingp {lingp.__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, description="Print the version.")
    ] = False,
) -> None:
    """Find short formulas in tables, and say how far to trust them."""


def main() -> None:
    # Imports make many lasting objects; scanning them again and again slows a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Column names can hold any letter, whatever the system's own encoding is.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (LingpError, OSError) as error:
        print(f"lingp: {error}", file=sys.stderr)
        sys.exit(1)
