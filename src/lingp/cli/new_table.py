"""Reading a table for a model that is already fitted."""

from dataclasses import replace

from lingp.cli.options import note
from lingp.errors import LingpError
from lingp.tables.options import ReadOptions
lazy from lingp.model.model import Model
lazy from lingp.tables.raw import load
lazy from lingp.tables.reading import parse_table
lazy from lingp.tables.table import Table


def read_for(model: Model, path: str, given: ReadOptions) -> Table:
    """Read with the options of the training file or, if this file is of another kind, without.

    A reading that finds the model's columns by name beats one that matches them by position.
    """
    raw = load(path)
    stated = {
        key: value for key, value in vars(given).items() if value != getattr(ReadOptions, key)
    }
    tables, errors = [], []
    for options in dict.fromkeys([replace(model.provenance.reading, **stated), given]):
        try:
            table = parse_table(raw, path, options)
            model.inputs(table)
        except LingpError as error:
            errors.append(error)
        else:
            tables.append(table)
    if not tables:
        raise errors[-1]
    table = max(tables, key=lambda table: table.named)
    note(*table.notes)
    return model.encoding.match(table, model.program.variables)
