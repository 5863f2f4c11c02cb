"""`lingp simulate`: the path of a saved system of differential equations."""

import math
import sys
from typing import Annotated

import typer
lazy import numpy as np

from lingp.cli.options import Choice, ModelPath, Reading, chosen_model, note, with_option_groups
from lingp.errors import LingpError
lazy from lingp.fitting.compiling import compile_notice
lazy from lingp.model import simulation
lazy from lingp.report import terminal_csv
lazy from lingp.tables.reading import read_table
lazy from lingp.tables.table import as_table


@with_option_groups
def simulate(
    model_path: ModelPath,
    path: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", description="The times, and any inputs.")
    ] = None,
    *,
    start: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATE=VALUE,...", description="By default the first training run's start."
        ),
    ] = None,
    until: Annotated[
        float | None,
        typer.Option(metavar="TIME", description="The last time; by default the fit's last."),
    ] = None,
    rows: Annotated[
        int, typer.Option(metavar="N", ge=2, le=10**7, description="The number of even times.")
    ] = 201,
    choice: Choice = None,
    reading: Reading,
) -> None:
    """Print CSV with the path of a system from `lingp dynamics`."""
    model = chosen_model(model_path, choice)
    if not (motion := model.motion):
        raise LingpError(f"{model_path} holds a formula, not a system. Use `lingp predict`.")
    if path is None:
        first, last = model.ranges.get(motion.time, (0.0, 1.0))
        if not first < (last := last if until is None else until) < math.inf:
            raise LingpError(f"--until must be after the first time, {first:g}.")
        table = as_table({motion.time: np.linspace(first, last, rows)})
        note(*model.encoding.legend([motion.time]))
    elif until is None:
        table = read_table(path, reading.options())
    else:
        raise LingpError("Give the times by a table or by --until, not both.")
    values = _values(start) if start else next(iter(motion.starts), None)
    with compile_notice():
        states, failure = simulation.simulate(model, motion, values, table, path and table)
    reached = np.isfinite(states).all(axis=1)
    columns = [table[motion.time][reached], *states[reached].T]
    terminal_csv.write(sys.stdout, [*zip((motion.time, *motion.states), columns, strict=True)])
    if failure:
        raise LingpError(failure)
    for name, x in zip(motion.states, states.T, strict=True):
        low, high = model.ranges.get(name, (-math.inf, math.inf))
        if max(low - x.min(), x.max() - high) > (high - low) / 10:
            note(f"{name} leaves the range that the system was fitted on, {low:.4g} to {high:.4g}.")


def _values(texts: list[str]) -> dict[str, float]:
    values = {}
    for text in ",".join(texts).split(","):
        name, _, value = text.rpartition("=")
        try:
            values[name.strip()] = float(value)
        except ValueError:
            raise LingpError(f"--start takes values such as x=1,y=0.5, not {text!r}.") from None
    return values
