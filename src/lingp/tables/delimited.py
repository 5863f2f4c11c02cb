"""CSV, TSV and whitespace tables.

pandas reads the values. It pads a short row in silence and gives no line numbers, so its result
stands only if a count of line ends and separators shows that each line was one whole row. Any other
file is sifted first, and pandas then reads the rows that fit.
"""

import codecs
import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lingp.tables.cells import GAP_MARKS, tidy_text
from lingp.tables.frames import to_table
from lingp.tables.layout import Layout, Origin, find_layout, head_of
from lingp.tables.notation import evident_marks
from lingp.tables.options import WHITESPACE
from lingp.tables.raw import RawFile
from lingp.tables.sifting import sift
from lingp.tables.splitting import Text, as_text, find_separator, records
from lingp.tables.table import Table

HEAD_BYTES = 500_000
BLOCK_BYTES = 1 << 18  # counted at a time, so that the work stays in the cache
BYTEWISE_ENCODINGS = ("utf-8", "utf-8-sig", "cp1252")
UNKNOWN_MARK = "\x1f"  # makes the parser leave decimals as text, to be judged column by column
PARSER_GAP_MARKS = GAP_MARKS - {"."}  # this one slows the parser, and is found afterwards

Rows = tuple[pd.DataFrame, np.ndarray]  # the values, and the line of each row


def read_delimited(raw: RawFile, origin: Origin) -> Table:
    text = as_text(raw, origin, HEAD_BYTES)
    sep = origin.options.sep or find_separator(text, origin)
    head = head_of(records(text, sep, origin))
    layout = find_layout(head, origin)
    evident = evident_marks(
        {tidy_text(cell) for line, cells in head if line >= layout.start for cell in cells}
    )
    if sep != ";" and not evident:
        evident = {"."}
    decimal = origin.options.decimal or (min(evident) if len(evident) == 1 else UNKNOWN_MARK)
    frame, lines = _read_whole(text, sep, decimal, layout) or _read_sifted(
        as_text(raw, origin, len(raw.content)), sep, decimal, layout, origin
    )
    return to_table(frame, layout.names, lines, origin, evident)


def _read_whole(text: Text, sep: str, decimal: str, layout: Layout) -> Rows | None:
    """The rows, if each line below the header is one whole row or empty; else None."""
    if sep == WHITESPACE or layout.subheadings:
        return None
    if codecs.lookup(text.encoding).name not in BYTEWISE_ENCODINGS:
        return None
    content, path = text.raw
    try:
        frame = _parse(
            path or io.BytesIO(content),
            layout,
            sep=sep,
            decimal=decimal,
            encoding=text.encoding,
            skiprows=layout.start - 1,
            skipinitialspace=_is_padded(text, sep),
        )
    except ValueError:
        return None

    start = 0
    for _ in range(layout.start - 1):
        start = content.find(b"\n", start) + 1
    body = np.frombuffer(content, np.uint8, offset=start)
    line_count = _count(body, "\n") + (content[-1:] != b"\n")
    if frame.shape != (line_count, len(layout.names)) or _may_repeat_header(frame, layout):
        return None
    empty = _empty_lines(frame, body, sep)
    if empty and len(layout.names) == 1:
        return None
    separators = _count(body, sep) - sum(line.count(sep.encode()) for line in empty.values())
    spare = separators - (len(frame) - len(empty)) * (len(layout.names) - 1)
    if spare != (_quoted_separators(frame, sep) if content.find(b'"') >= 0 else 0):
        return None
    lines = np.arange(layout.start, layout.start + len(frame))
    return (
        (frame.drop(index=list(empty)), np.delete(lines, list(empty))) if empty else (frame, lines)
    )


def _is_padded(text: Text, sep: str) -> bool:
    """Whether a space follows separators. Skipping such spaces slows the parser by half."""
    return bool(re.search(f"{re.escape(sep)} [^a-z]".encode(), text.raw.content[:HEAD_BYTES]))


def _count(body: np.ndarray, character: str) -> int:
    blocks = (body[start : start + BLOCK_BYTES] for start in range(0, len(body), BLOCK_BYTES))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _quoted_separators(frame: pd.DataFrame, sep: str) -> int:
    tallies = (column.value_counts() for _, column in frame.items() if column.dtype.kind == "O")
    return sum(
        tally.index.astype(str).str.count(re.escape(sep)).to_numpy() @ tally.to_numpy()
        for tally in tallies
    )


def _may_repeat_header(frame: pd.DataFrame, layout: Layout) -> bool:
    named = [(name, frame[j]) for j, name in enumerate(layout.names) if name and not name.isdigit()]
    if not named or any(column.dtype.kind != "O" for _, column in named):
        return False
    name, column = named[0]
    return bool((column.astype(str).str.strip() == name).any())


def _empty_lines(frame: pd.DataFrame, body: np.ndarray, sep: str) -> dict[int, bytes]:
    """The rows that come from nothing but separators and spaces, unlike a row of gap marks."""
    unfilled = np.ones(len(frame), dtype=bool)
    for _, column in frame.items():
        unfilled &= column.isna().to_numpy()
        if not unfilled.any():
            return {}
    ends = np.concatenate([[-1], np.flatnonzero(body == ord("\n")), [len(body)]])
    lines = {
        row: body[ends[row] + 1 : ends[row + 1]].tobytes()
        for row in np.flatnonzero(unfilled).tolist()
    }
    return {row: line for row, line in lines.items() if not line.strip(f'{sep} \r"'.encode())}


def _read_sifted(text: Text, sep: str, decimal: str, layout: Layout, origin: Origin) -> Rows:
    rows, lines = sift(text, sep, layout, origin)
    if not len(lines):
        return pd.DataFrame(columns=range(len(layout.names))), lines
    pattern = r"\s+" if sep == WHITESPACE else sep
    return _parse(rows, layout, sep=pattern, decimal=decimal, skipinitialspace=True), lines


def _parse(source: Path | io.IOBase, layout: Layout, **dialect: Any) -> pd.DataFrame:
    # Text far down in a number column draws a warning here, and an error where it matters.
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            source,
            header=None,
            dtype=dict.fromkeys(layout.verbatim, "str") or None,
            na_values=PARSER_GAP_MARKS,
            keep_default_na=False,
            skip_blank_lines=False,
            compression=None,
            **dialect,
        )
