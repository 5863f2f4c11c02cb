"""Where the table starts in a file or sheet, what its columns are called, and which rows fit."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lingp.errors import LingpError
from lingp.tables.cells import is_gap_mark, is_year, looks_like_number, tidy_text
from lingp.tables.notation import marks_that_fit
from lingp.tables.options import ReadOptions
from lingp.tables.table import repeated

# The layout is told from the top of the file: this many lines, or fewer if they are wide.
HEAD_LINES = 200
HEAD_CELLS = 20_000
MOST_LINES_LISTED = 5


class Record(NamedTuple):
    """A row: its line number from 1, and its cells without stray spaces."""

    line: int
    cells: list[str]


@dataclass
class Origin:
    """A file or sheet that is being read, and what there is to say about it."""

    name: str
    options: ReadOptions
    line_word: str = "line"
    notes: list[str] = field(default_factory=list)
    bad_rows: dict[int, str] = field(default_factory=dict)  # line: fault
    vacant_lines: list[int] = field(default_factory=list)  # as in `Table`

    def error(self, line: int, message: str) -> LingpError:
        return LingpError(f"{self.name}, {self.line_word} {line}: {message}")

    def report_bad_rows(self) -> None:
        """Stop at rows that are not data or, if the user allows it, note that they are skipped."""
        found = [
            f"{self.line_word} {line} {fault}" for line, fault in sorted(self.bad_rows.items())
        ]
        if not found:
            return
        summary = "; ".join(found[:MOST_LINES_LISTED])
        if len(found) > MOST_LINES_LISTED:
            summary += f"; and {len(found) - MOST_LINES_LISTED:,} more"
        if not self.options.skip_bad_rows:
            raise LingpError(
                f"{self.name}: {summary}. Correct the file, or leave out such "
                f"{self.line_word}s with --skip-bad-rows."
            )
        self.notes.append(f"Skipped: {summary}.")


@dataclass(frozen=True)
class Layout:
    names: list[str]  # one per field; "" where the file gives none
    start: int  # the first line that may hold data
    number_fields: list[int]
    subheadings: frozenset[int] = frozenset()  # lines of words between the header and the data

    def admits(self, record: Record, origin: Origin) -> bool:
        """Whether a record is a row of this table. If not, `origin` is told why."""
        (line, cells), width = record, len(self.names)
        if line < self.start or not any(cells):
            origin.vacant_lines += [line] * (line >= self.start and len(cells) >= min(width, 2))
        elif _trimmed(cells) == _trimmed(self.names):
            origin.bad_rows[line] = "repeats the header"
        elif line in self.subheadings:
            origin.bad_rows[line] = "has words in place of numbers, like a row of units"
        elif len(cells) != width:
            origin.bad_rows[line] = f"has {_fields(len(cells))} instead of {width}"
            origin.vacant_lines.append(line)
        else:
            return True
        return False


def head_of(records: Iterable[Record]) -> list[Record]:
    """The first records that are not empty: enough to tell the layout from."""
    head: list[Record] = []
    cells = 0
    for record in filter(lambda record: any(record.cells), records):
        head.append(record)
        cells += len(record.cells)
        if len(head) >= HEAD_LINES or (cells > HEAD_CELLS and len(head) >= 10):
            break
    return head


def count_numbers(cells: Iterable[str]) -> int:
    return sum(map(looks_like_number, cells))


def usual_width(head: Sequence[Record]) -> int:
    """The commonest number of fields. Rows of numbers count extra, to outvote a long preamble."""
    votes: Counter[int] = Counter()
    for _, cells in head:
        votes[len(cells)] += 1 + 2 * (2 * count_numbers(cells) >= len(cells))
    return votes.most_common(1)[0][0]


def find_layout(head: Sequence[Record], origin: Origin) -> Layout:
    """Tell titles, header and data apart, or say which option settles it."""
    if not head:
        where = " below the lines that --skip-rows skips" if origin.options.skip_rows else ""
        raise LingpError(f"{origin.name} is empty{where}.")
    width = usual_width(head)
    rows = [record for record in head if len(record.cells) == width]
    numeric = [j for j in range(width) if _mostly_numbers([row.cells[j] for row in rows])]
    data = [row for row in rows if _is_data([row.cells[j] for j in numeric])]
    above = [record for record in head if not data or record.line < data[0].line]

    options = origin.options
    if options.header is False:
        header = None
    elif options.skip_rows is not None:
        header = head[0] if above or options.header else None
    else:
        header = _find_header(above, data, width, origin)
        if header is None and options.header:
            header = rows[0]
    if header is None:
        return Layout([""] * width, _start_without_header(above, data or rows, origin), numeric)

    names = _names_in(header, data, width)
    if names is None:
        raise _misfit(header, width, origin)
    is_lone_cell = data and sum(map(bool, names)) == 1 < len(_trimmed(data[0].cells))
    if is_lone_cell and not names[-1] and options.skip_rows is None:
        raise origin.error(
            header.line,
            f"only one column has a name. If it is a title, use --skip-rows {header.line}; "
            f"if it is the header, --skip-rows {header.line - 1}.",
        )
    if twice := repeated(filter(None, names)):
        raise origin.error(header.line, f"more than one column is named {twice[0]!r}. Rename one.")
    _skip_titles([record for record in above if record.line < header.line], header, origin)
    subheadings = [
        line
        for line, cells in above
        if data
        and line > header.line
        and len(cells) == width
        and _is_wording([cells[j] for j in numeric])
    ]
    return Layout(names, header.line + 1, numeric, frozenset(subheadings))


def _find_header(
    above: Sequence[Record], data: Sequence[Record], width: int, origin: Origin
) -> Record | None:
    """Of the lines above the data that have a field for each column, the one with most words."""
    filled = {}
    for record in above:
        if names := _names_in(record, data, width):
            filled[record.line] = sum(
                not (is_gap_mark(name) or marks_that_fit(name)) for name in names
            )
    most = max(filled.values(), default=None)
    best = [record for record in above if filled.get(record.line, -1) == most]
    if not best:
        return None
    if len(best) == 1 or not data or _is_comment(best[-2]):
        return best[-1] if data else best[0]
    previous, last = best[-2:]
    if all(record.line != last.line - 1 for record in above):
        return last  # an empty line sets it apart from the text above
    if origin.options.skip_bad_rows:
        return previous
    word = origin.line_word
    raise LingpError(
        f"{origin.name}: {word}s {previous.line} and {last.line} both look like a header. Use "
        f"--skip-rows {last.line - 1} if {word} {last.line} names the columns, or --skip-bad-rows "
        "if it is a row of units or the like."
    )


def _names_in(record: Record, data: Sequence[Record], width: int) -> list[str] | None:
    """The record as one name per field, or None if it does not match the data's fields."""
    cells = [tidy_text(cell) for cell in record.cells]
    if len(cells) == width + 1 and (cells[0] == "#" or cells[0].endswith(":")):
        del cells[0]  # "# x y" as NumPy writes it, or "Data: y x"
    cells[0] = re.sub(r"^# (?=\S+$)", "", cells[0])
    # Either the header or the rows may end in a spare separator.
    if any(cells[width:]) or any(any(row.cells[len(cells) :]) for row in data):
        return None
    return (cells + [""] * width)[:width]


def _start_without_header(above: Sequence[Record], data: Sequence[Record], origin: Origin) -> int:
    first, width = data[0], len(data[0].cells)
    titles = [record for record in above if record.line < first.line and not _is_comment(record)]
    if origin.options.header is None:
        if titles:
            raise _misfit(titles[-1], width, origin)
        if _could_be_header(data):
            raise origin.error(
                first.line,
                "this could be column names or data. Give --header or --no-header.",
            )
        origin.notes.append("The file has no header, so its columns are named x0, x1, ...")
    return titles[0].line if titles else first.line


def _skip_titles(titles: Sequence[Record], header: Record, origin: Origin) -> None:
    for line, cells in titles:
        if len(cells) > 1 and count_numbers(cells) == len(cells):
            raise origin.error(
                line,
                f"these numbers stand above the header in {origin.line_word} {header.line}. "
                f"To ignore them, use --skip-rows {header.line - 1}.",
            )
    if titles:
        origin.notes.append(
            f"Took {origin.line_word} {header.line} as the header, and skipped the text above it."
        )


def _misfit(record: Record, width: int, origin: Origin) -> LingpError:
    return origin.error(
        record.line,
        f"{_fields(len(record.cells))}, but the rows below have {width}. If this is a title, use "
        f"--skip-rows {record.line}; if it is the header, check it, or give the separator "
        "with --sep.",
    )


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_gap_mark(cell)]
    # The header is among the cells, so it may be the only other one.
    return 0 < 2 * count_numbers(filled) >= len(filled) - 1


def _is_data(cells: Sequence[str]) -> bool:
    """Whether a row's cells in the number columns are mostly numbers."""
    return 2 * count_numbers(cells) > sum(not is_gap_mark(cell) for cell in cells)


def _is_wording(cells: Sequence[str]) -> bool:
    return not all(map(is_gap_mark, cells)) and not any(map(marks_that_fit, cells))


def _could_be_header(data: Sequence[Record]) -> bool:
    """Whether the first row differs from the rest: by a word above numbers, or by its numbers."""
    first, *rest = (record.cells for record in data)
    for position, cell in enumerate(first):
        if (
            _is_wording([cell])
            and not looks_like_number(cell)
            and rest
            and _is_data([row[position] for row in rest])
        ):
            return True
    return _are_labels(first) and not any(map(_are_labels, rest))


def _are_labels(cells: Sequence[str]) -> bool:
    """Whether numbers might head columns: 0, 1, 2 as pandas writes them, or years."""
    values = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,4}", cell)]
    if len(values) < 2 or len(values) != count_numbers(cells):
        return False
    years = all(map(is_year, values)) and values == sorted(set(values))
    return years or values == list(range(len(values)))


def _is_comment(record: Record) -> bool:
    return record.cells[0].startswith("#")


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _fields(count: int) -> str:
    return f"{count} field{'s' * (count != 1)}"
