"""Reading a table for a model that is already fitted."""

from dataclasses import replace

lazy import numpy as np

from lingp.cli.options import note
from lingp.errors import LingpError
from lingp.tables.options import ReadOptions
lazy from lingp.model.model import Model
lazy from lingp.tables.reading import load, parse_table
lazy from lingp.tables.table import Table


def read_for(model: Model, path: str, given: ReadOptions) -> Table:
    """Read with the options of the training file or, if this file is of another kind, without.

    A reading that finds the model's columns by name beats one that matches them by position. Where
    two are left that give different values, the user has to choose.
    """
    raw = load(path)
    stated = {
        key: value for key, value in vars(given).items() if value != getattr(ReadOptions, key)
    }
    remembered = replace(model.provenance.reading, **stated)
    readings, errors = [], []
    for options in dict.fromkeys([remembered, given]):
        try:
            table = parse_table(raw, path, options)
            readings.append((table, model.inputs(table)))
        except LingpError as error:
            errors.append(error)
    if not readings:
        raise errors[-1]
    (table, inputs), *others = sorted(readings, key=lambda reading: not reading[0].named)
    for other, values in others:
        if other.named == table.named and not np.array_equal(inputs, values, equal_nan=True):
            raise LingpError(
                f"{table.source} gives other values with {_flags(remembered, given)}, as the "
                "training file was read, than without. Say which is meant: give that option, "
                "with the value that suits this file."
            )
    note(*table.notes)
    return model.encoding.match(table, model.program.variables)


def _flags(remembered: ReadOptions, given: ReadOptions) -> str:
    """The options that only the first has, as they are typed."""
    return " ".join(
        f"--{'no-' * (value is False)}{key.replace('_', '-')}"
        + f" {value!r}" * (not isinstance(value, bool))
        for key, value in vars(remembered).items()
        if value != getattr(given, key)
    )
