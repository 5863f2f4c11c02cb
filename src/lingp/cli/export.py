"""`lingp export`: a saved model in another language."""

from pathlib import Path
from typing import Annotated

import typer

from lingp.cli.options import Choice, ModelPath, check_outputs, chosen_model, note
from lingp.errors import LingpError
from lingp.model.export import FORMATS
lazy from lingp.model.atomic import write_atomically
lazy from lingp.model.export.excel import workbook

_SUFFIXES = {
    **{"": "text", ".txt": "text", ".tex": "latex", ".py": "python"},
    **{".c": "c", ".xlsx": "excel", ".dot": "dot"},
}


def export(
    model_path: ModelPath,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            "-f",
            description=f"{', '.join(FORMATS)}. Default: by --out's suffix, else text.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(description="Write to this file; NAME.xlsx makes a new workbook.")
    ] = None,
    choice: Choice = None,
) -> None:
    """Write a model's formula as text, SymPy, LaTeX, Python, C, Excel or Graphviz."""
    check_outputs([out], [model_path])
    chosen = chosen_model(model_path, choice)
    suffix = out.suffix.lower() if out else ""
    if format is None and suffix not in _SUFFIXES:
        known = " ".join(filter(None, _SUFFIXES))
        raise LingpError(f"{out} names no format. Give --format, or a suffix among {known}")
    format = (format or _SUFFIXES[suffix]).lower()
    note(*chosen.encoding.legend(chosen.columns))
    if out is None:
        typer.echo(chosen.export(format))
    elif suffix != ".xlsx":
        write_atomically(out, f"{chosen.export(format)}\n".encode())
    elif format != "excel":
        raise LingpError(f"{out} would be a workbook, which only the excel format can fill.")
    elif out.exists():
        raise LingpError(f"{out} exists, and its sheets would be lost. Give a new name.")
    else:
        write_atomically(out, workbook(chosen))
