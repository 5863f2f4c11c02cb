"""Read a user's file into a Table. Each format's library is imported only when it is needed."""

import io
import sys
from pathlib import Path

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from lingp.errors import LingpError
from lingp.tables.layout import Origin
from lingp.tables.notation import Notation
from lingp.tables.options import STANDARD_INPUT, ReadOptions
from lingp.tables.table import Table
lazy from lingp.tables.columns import to_table
lazy from lingp.tables.delimited import read_delimited
lazy from lingp.tables.workbook import read_workbook

ZIP_SIGNATURE = b"PK\x03\x04"
PARQUET_SIGNATURE = b"PAR1\x15"
OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_table(path: str | Path, options: ReadOptions | None = None) -> Table:
    """Read a CSV, TSV, whitespace, xlsx or Parquet file, or standard input if `path` is "-".

    The contents decide the format, not the name. Rows stay in order, those with gaps too; no column
    is judged or encoded. `Table.notes` holds what the user should be told about the reading.
    """
    return parse_table(load(path), path, options or ReadOptions())


def load(path: str | Path) -> bytes:
    try:
        return sys.stdin.buffer.read() if str(path) == STANDARD_INPUT else Path(path).read_bytes()
    except OSError as error:
        raise LingpError(f"Cannot read {path}: {error.strerror}.") from None


def parse_table(content: bytes, path: str | Path, options: ReadOptions) -> Table:
    """The table in a file that is already loaded; a pipe can be loaded only once."""
    name = "Standard input" if str(path) == STANDARD_INPUT else Path(path).name
    if content.startswith(ZIP_SIGNATURE):
        return read_workbook(content, Origin(name, options, "row"))
    if content.startswith(OLD_EXCEL_SIGNATURE):
        raise LingpError(f"{name} is an old or protected Excel file. Save it as plain xlsx or CSV.")
    if options.sheet is not None:
        raise LingpError(f"--sheet is for xlsx workbooks, and {name} is not one.")
    if content.startswith(PARQUET_SIGNATURE):
        return _read_parquet(content, Origin(name, options, "row"))
    return read_delimited(content, Origin(name, options))


def _read_parquet(content: bytes, origin: Origin) -> Table:
    try:
        frame = pd.read_parquet(io.BytesIO(content))  # pandas keeps an index in the metadata.
    except (pa.ArrowException, OSError, ValueError) as error:
        raise LingpError(f"{origin.name} is a damaged Parquet file.") from error
    index_columns = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(index_columns) if index_columns else frame
    # Lists, records, decimals and dates are compared and parsed by their text.
    plain = (
        cells if cells.dtype.kind in "iuf" else cells.astype("str") for _, cells in frame.items()
    )
    columns = [pa.table({"cells": cells})[0] for cells in plain]
    notation = Notation(origin.options.decimal, {"."}, gap_marks=frozenset([""]))
    names = [str(name) for name in frame.columns]
    return to_table(columns, names, np.arange(1, len(frame) + 1), origin, notation)
