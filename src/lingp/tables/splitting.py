"""From the bytes of a text file to numbered records, and which separator to split them at."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple, TextIO

import chardet

from lingp.errors import LingpError
from lingp.tables.layout import Origin, Record, count_numbers, head_of, usual_width
from lingp.tables.notation import marks_that_fit
from lingp.tables.options import WHITESPACE
from lingp.tables.raw import RawFile

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)  # on a tie the rarer character is no accident
MAX_LINE_LENGTH = 250_000
BYTE_ORDER_MARK = "\N{BYTE ORDER MARK}"  # files that were joined have one on later lines too
BLANKS = re.compile(r'("[^"]*")|[ \t]+')


class Text(NamedTuple):
    raw: RawFile
    encoding: str


def as_text(raw: RawFile, origin: Origin, judged_by: int) -> Text:
    """Pair the bytes with the encoding that the user names, or that the first `judged_by` show."""
    sample = raw.content[: judged_by + 4]  # so that a character at the end is whole
    encoding = (
        origin.options.encoding
        or chardet.detect(sample, include_encodings=ENCODINGS, max_bytes=judged_by or 1)["encoding"]
    )
    return Text(raw, encoding or "utf-8")


def records(text: Text, sep: str, origin: Origin, strict: bool = True) -> Iterator[Record]:
    """The rows that are not empty, below those that the user skips."""
    skipped = min(origin.options.skip_rows or 0, len(text.raw.content))
    with opened(text, origin) as stream:
        rows = split(islice(stream, skipped, None), skipped + 1, sep, origin, strict)
        yield from (record for record in rows if any(record.cells))


def split(
    lines: Iterable[str], first_line: int, sep: str, origin: Origin, strict: bool = True
) -> Iterator[Record]:
    """Every row, empty ones too. No line is read before it is needed."""
    reader = csv.reader(_prepared(lines, sep), delimiter=sep, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield Record(line, [cell.strip() for cell in cells])
            line = first_line + reader.line_num
    except csv.Error as error:
        raise origin.error(line, f"the row cannot be split ({error}). Check its quotes.") from None


@contextmanager
def opened(text: Text, origin: Origin) -> Iterator[TextIO]:
    try:
        with io.TextIOWrapper(text.raw.open(), text.encoding) as stream:
            yield stream
    except LookupError:
        raise LingpError(f"--encoding does not know {text.encoding!r}.") from None
    except UnicodeError:
        raise LingpError(
            f"{origin.name} is not {text.encoding} text. Name its encoding with --encoding, "
            "or save it as CSV (UTF-8), xlsx or Parquet."
        ) from None


def find_separator(text: Text, origin: Origin) -> str:
    """The separator that gives numbers, then a header, then cells that each hold one number."""
    merits = {}
    for sep in SEPARATORS:
        head = head_of(records(text, sep, origin, strict=False))
        if not head or (width := usual_width(head)) == 1:
            continue
        rows = [cells for _, cells in head if len(cells) == width]
        counts = [sum(bool(marks_that_fit(cell)) for cell in cells) for cells in rows]
        fused = sum(any(map(_holds_several_numbers, cells)) for cells in rows)
        if any(counts) or sep != WHITESPACE:
            merits[sep] = (any(counts), counts[0] < max(counts), 2 * fused < len(rows))
    return max(merits, key=merits.__getitem__, default=",")


def _holds_several_numbers(cell: str) -> bool:
    words = cell.split()
    return 1 < len(words) == count_numbers(words)


def _prepared(lines: Iterable[str], sep: str) -> Iterator[str]:
    """Lines without the spaces that the csv module would take for fields or faults."""
    after_quote = re.compile(rf'" +(?={re.escape(sep)}|$)')
    for line in lines:
        line = line.removeprefix(BYTE_ORDER_MARK)
        if len(line) > MAX_LINE_LENGTH:
            raise csv.Error(f"it is longer than {MAX_LINE_LENGTH:,} characters")
        if sep == WHITESPACE:
            yield BLANKS.sub(lambda match: match.group(1) or " ", line.strip()) + "\n"
        else:
            yield after_quote.sub('"', line) if '" ' in line else line
