"""The rows of an irregular text file, without the lines that are not data.

A pattern passes long runs of ordinary rows at once. Only the lines that stop it are split.
"""

import io
import re
from itertools import islice

import numpy as np

from lingp.tables.layout import Layout, Origin
from lingp.tables.options import WHITESPACE
from lingp.tables.splitting import BYTE_ORDER_MARK, Text, opened, split


def sift(text: Text, sep: str, layout: Layout, origin: Origin) -> tuple[io.BytesIO, np.ndarray]:
    """The rows in UTF-8, and each one's line. Other lines are filed in `origin`."""
    with opened(text, origin) as stream:
        line = 1 + len(list(islice(stream, origin.options.skip_rows or 0)))
        content = stream.read().encode(errors="replace")
    ordinary, source, kept = _ordinary_rows(sep, layout), io.BytesIO(content), io.BytesIO()
    is_row = np.zeros(line + content.count(b"\n") + 1, bool)
    last_row, last_heading = 0, max(layout.subheadings, default=layout.start - 1)
    while (start := source.tell()) < len(content):
        run = line > last_heading and ordinary.match(content, start)
        if run:
            rows = source.read(run.end() - start)
        else:
            record = next(split(map(bytes.decode, source), line, sep, origin))
            fits = any(record.cells) and list(layout.data_records([record], origin))
            rows = _written(record.cells, sep) if fits else b""
        count = content.count(b"\n", start, source.tell())
        if rows:
            if len(layout.names) == 1 and last_row and not origin.bad_rows:
                # In a single column an empty line is the only way to write a gap.
                kept.write(b"NA\n" * (line - last_row - 1))
                is_row[last_row:line] = True
            kept.write(rows)
            last_row = line + count - 1 if run else line
            is_row[line : last_row + 1] = True
        line += count
    kept.seek(0)
    return kept, np.flatnonzero(is_row)


def _ordinary_rows(sep: str, layout: Layout) -> re.Pattern[bytes]:
    """Whole lines with a field for each column, which are neither empty nor like the header."""
    mark, others = re.escape(sep), len(layout.names) - 1
    if sep == WHITESPACE:
        field = r'(?:[^"\s]++|"[^"\n]*+")'
        # At either end, what is not ASCII may be another kind of space.
        row = rf"[ \t]*+(?=[!-~]){field}(?:[ \t]++{field}){{{others}}}(?<=[!-~])[ \t]*+"
    else:
        field = rf'(?>[^ "{mark}\n][^{mark}\n]*+| *+(?:(?:"[^"\n]*+")+ *+|(?!")[^{mark}\n]*+))'
        row = rf"{field}(?:{mark}{field}){{{others}}}"
    padding = rf'(?:[^\n!-~]|["{mark}])'
    name = next(filter(None, layout.names), "\n").split('"')[0]
    unusual = rf"{BYTE_ORDER_MARK}|{padding}*(?:\n|{re.escape(name)}(?:{padding}|\n))"
    # A bounded run keeps the matcher's stack small.
    return re.compile(rf"(?:(?!{unusual})(?>{row})\n){{1,500}}".encode(errors="replace"))


def _written(cells: list[str], sep: str) -> bytes:
    return (sep.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n").encode()
