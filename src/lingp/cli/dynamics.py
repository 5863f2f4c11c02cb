"""`lingp dynamics`: from measured paths to differential equations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import typer
lazy import numpy as np

from lingp.cli.fit_options import Bounds, Budget, Guesses, MaxSize, Operators, Search, Texts, Units
from lingp.cli.options import (
    Reading,
    TablePath,
    check_outputs,
    column_names,
    note,
    panel,
    testing_option,
    with_option_groups,
)
from lingp.cli.results import INTERRUPTED, Results, print_and_save
from lingp.errors import LingpError
lazy from lingp.dynamics.assumptions import Assumptions
lazy from lingp.dynamics.fit import OPERATORS, fit_systems
lazy from lingp.dynamics.runs import Recording
lazy from lingp.fitting.interruption import watching_for_ctrl_c
lazy from lingp.knowledge.units import units_in_headers
lazy from lingp.report.paths import write_paths_report
lazy from lingp.report.terminal import model_text
lazy from lingp.report.terminal_json import model_json
lazy from lingp.report.terminal_progress import live_progress
lazy from lingp.tables.cells import factorize, holds_numbers, labels
lazy from lingp.tables.reading import read_table
lazy from lingp.tables.table import Table, listed

_columns, _equations = map(panel, ["Columns", "Formulas"])


@with_option_groups
def dynamics(
    path: TablePath,
    *,
    results: Results,
    time: Annotated[str, _columns("The times: numbers or dates.", "COLUMN")],
    states: Annotated[
        Texts, _columns("What gets an equation; by default all other numbers.", "COLUMN,...")
    ] = None,
    inputs: Annotated[
        Texts, _columns("What drives the states; the time may be one.", "COLUMN,...")
    ] = None,
    run: Annotated[str | None, _columns("Tells several runs apart.", "COLUMN")] = None,
    order: Annotated[
        int | None, _equations("2 if the states are positions without their velocities.", "N")
    ] = None,
    form: Annotated[Texts, _equations("Your own equation for a state.", "STATE:FORMULA")] = None,
    guess: Guesses = None,
    bound: Bounds = None,
    require: Annotated[Texts, _equations("Such as 'x: slope = 0 at x = 0'.", "STATE:TEXT")] = None,
    unit: Units = None,
    operators: Operators = None,
    max_size: MaxSize = None,
    budget: Budget,
    test_share: Annotated[
        float, testing_option("The share of the runs, or of a single one, to set aside.", "P")
    ] = 0.2,
    reading: Reading,
) -> None:
    """Find differential equations for columns that were measured over time, and test them."""
    check_outputs([results.out, results.report], [path])
    texts = dict(_by_state(form, "--form", "its slope, such as 'x: -k*x'"))
    if len(texts) < len(form or ()):
        raise LingpError("A state can have only one --form.")
    required: dict[str, list[str]] = {}
    for state, text in _by_state(require, "--require", "a statement, such as 'x: slope <= 0'"):
        required.setdefault(state, []).append(text)
    search = Search(
        unit=unit,
        operators=",".join(OPERATORS) if operators is None else operators,
        max_size=max_size,
        form=[*texts.values()],
        guess=guess,
        bound=bound,
    )
    settings = search.settings(budget)
    forms = {x: form for x, text in texts.items() for form in settings.forms if form.text == text}
    table = read_table(path, reading.options())
    note(*table.notes)
    driving = column_names(inputs, table.columns)
    recording = _recording(table, time, column_names(states, table.columns), driving, run)
    recording = recording.with_test(test_share)
    for name in (name for form in settings.forms for name in form.names({})):
        if name in table.columns and name not in recording.motion.columns:
            raise LingpError(
                f"A form uses the column {name!r}, which is no state or input. Add it to --inputs, "
                "or give the constant another name."
            )
    if test_share and not recording.held:
        note("There are too few rows to set some aside.")
    units = dict(search.units(units_in_headers(recording.motion.columns)))
    assumptions = Assumptions(order, time not in driving, forms, required, units)
    with watching_for_ctrl_c() as interruption, live_progress("Searching") as on_progress:
        front = fit_systems(recording, replace(settings, forms=()), assumptions, on_progress)
    model = results.chosen_in(front).chosen
    text = model_json(model) if results.as_json else model_text(model, full=results.full)
    print_and_save(text, model, results.out)
    if results.report is not None:
        write_paths_report(results.report, model, recording)
        note(f"Wrote the report to {results.report}")
    if interruption.happened:
        note("Interrupted; this is the best so far.")
        raise typer.Exit(INTERRUPTED)


def _by_state(texts: Texts, option: str, wanted: str) -> Iterator[tuple[str, str]]:
    for text in texts or ():
        state, colon, rest = text.partition(":")
        if not colon:
            raise LingpError(f"{option} takes a state and {wanted}, not {text!r}.")
        yield state.strip(), rest.strip()


def _recording(
    table: Table, time: str, states: list[str], inputs: list[str], run: str | None
) -> Recording:
    table.require(filter(None, [time, *states, *inputs, run]))
    codes = None if run is None else factorize(labels(table, run))[1]
    if codes is not None and (codes < 0).any():
        raise LingpError(f"{table.place(int(codes.argmin()))}: the run {run!r} is missing.")
    if not states:
        others = [name for name in table.columns if name not in (time, run, *inputs)]
        states = [name for name in others if _may_be_a_state(table, name, codes)]
        note(f"States: {listed(states) or 'none'}; --states chooses others.")
    advice = " If the table holds several runs, give --run COLUMN." * (run is None)
    return Recording.of(table, time, states, [x for x in inputs if x != time], codes, advice)


def _may_be_a_state(table: Table, name: str, runs: np.ndarray | None) -> bool:
    """Numbers that change within a run. A dose that is given once can only be an input."""
    if not holds_numbers(table.column(name)):
        return False
    values = factorize(table.column(name))[1]
    pairs = np.column_stack([np.zeros_like(values) if runs is None else runs, values])[values >= 0]
    return len(np.unique(pairs, axis=0)) > len(np.unique(pairs[:, 0]))
