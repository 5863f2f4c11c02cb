"""From the bytes of a text file to numbered records, and which separator to split them at."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet
import numpy as np

from lingp.errors import LingpError
from lingp.tables.layout import Origin, Record, count_numbers, head_of, usual_width
from lingp.tables.notation import marks_that_fit
from lingp.tables.options import WHITESPACE

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)  # on a tie the rarer character is no accident
MAX_LINE_LENGTH = 250_000
BYTE_ORDER_MARK = "\N{BYTE ORDER MARK}"  # files that were joined have one on later lines too


def as_utf8(content: bytes, origin: Origin) -> bytes:
    """The text in UTF-8, with a line feed at the end of each line."""
    # ASCII needs no conversion, and a large file is slow to copy. UTF-16 has zero bytes.
    if origin.options.encoding or not content.isascii() or b"\0" in content:
        content = _decoded(content, origin).replace(BYTE_ORDER_MARK, "").encode(errors="replace")
    if b"\r" in content and content.count(b"\r") > content.count(b"\r\n"):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def _decoded(content: bytes, origin: Origin) -> str:
    # UTF-16 shows at the top, but the first accent of other text may be anywhere.
    telling = content[:MAX_LINE_LENGTH] if b"\0" in content else content
    encoding = origin.options.encoding or (
        chardet.detect(telling, include_encodings=ENCODINGS, max_bytes=len(telling))["encoding"]
        or "utf-8"
    )
    try:
        return content.decode(encoding)
    except LookupError:
        raise LingpError(f"--encoding does not know {encoding!r}.") from None
    except UnicodeError:
        raise LingpError(
            f"{origin.name} is not {encoding} text. Name its encoding with --encoding, "
            "or save it as CSV (UTF-8), xlsx or Parquet."
        ) from None


def unpadded(lines: bytes, sep: str) -> bytes:
    """Whole lines without the blanks that a parser would take for fields, or for their text."""
    if sep == WHITESPACE:
        return _single_spaced(lines.replace(b"\t", b" "))
    if b'"' not in lines:
        return lines
    text = np.frombuffer(lines, np.uint8)
    quotes = np.flatnonzero(text[:-1] == ord('"'))
    if ord(" ") not in text[quotes - 1] and ord(" ") not in text[quotes + 1]:
        return lines
    quoted = rf'(?<![^{re.escape(sep)}\n]) *+("[^"]*+(?:""[^"]*+)*+") *'
    return re.sub(quoted.encode(), rb"\1", lines)


def _single_spaced(lines: bytes) -> bytes:
    """Without the spaces that follow a space or a line end, or that end a line."""
    text = np.frombuffer(lines, np.uint8)
    spare = text == ord(" ")
    spare[1:] &= text[:-1] <= ord(" ")
    text = text[~spare] if spare.any() else text
    before_ends = np.flatnonzero(text <= ord("\r")) - 1
    last = before_ends[text[before_ends] == ord(" ")]
    return np.delete(text, last).tobytes() if len(last) or spare.any() else lines


def records(text: bytes, sep: str, origin: Origin, strict: bool = True) -> Iterator[Record]:
    """Every row below those that the user skips, empty ones too."""
    skipped = min(origin.options.skip_rows or 0, len(text))
    return split(islice(io.BytesIO(text), skipped, None), skipped + 1, sep, origin, strict)


def split(
    lines: Iterable[bytes], first_line: int, sep: str, origin: Origin, strict: bool = True
) -> Iterator[Record]:
    """No line is read before it is needed."""

    def prepared(line: bytes) -> str:
        if len(line) > MAX_LINE_LENGTH < len(line.decode()):
            raise csv.Error(f"it is longer than {MAX_LINE_LENGTH:,} characters")
        return unpadded(line, sep).decode()

    reader = csv.reader(map(prepared, lines), delimiter=sep, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            yield Record(line, [cell.strip() for cell in cells])
            line = first_line + reader.line_num
    except csv.Error as error:
        raise origin.error(line, f"the row cannot be split ({error}). Check its quotes.") from None


def find_separator(text: bytes, origin: Origin) -> str:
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
