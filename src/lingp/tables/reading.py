"""Read a user's file into a Table. pandas is imported only when a file is read."""

from pathlib import Path

from lingp.errors import LingpError
from lingp.tables.layout import Origin
from lingp.tables.options import ReadOptions
from lingp.tables.raw import STANDARD_INPUT, RawFile, load
from lingp.tables.table import Table
lazy from lingp.tables.delimited import read_delimited
lazy from lingp.tables.parquet import read_parquet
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


def parse_table(raw: RawFile, path: str | Path, options: ReadOptions) -> Table:
    """The table in a file that is already loaded; a pipe can be loaded only once."""
    name = "Standard input" if str(path) == STANDARD_INPUT else Path(path).name
    signature = raw.content[:8]

    if signature.startswith(ZIP_SIGNATURE):
        return read_workbook(raw.content[:], Origin(name, options, "row"))
    if signature.startswith(OLD_EXCEL_SIGNATURE):
        raise LingpError(f"{name} is an old or protected Excel file. Save it as plain xlsx or CSV.")
    if options.sheet is not None:
        raise LingpError(f"--sheet is for xlsx workbooks, and {name} is not one.")
    if signature.startswith(PARQUET_SIGNATURE):
        return read_parquet(raw.content[:], Origin(name, options, "row"))

    return read_delimited(raw, Origin(name, options))
