"""What a user can say about a file when its contents leave room for doubt."""

from dataclasses import dataclass

from lingp.errors import LingpError

STANDARD_INPUT = "-"
WHITESPACE = " "
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": WHITESPACE}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """One field per command-line option. None means: tell from the file."""

    sep: str | None = None  # --sep: one character, "tab", or "space" for any run of blanks
    decimal: str | None = None  # --decimal: "." or ","; the other one then groups thousands
    skip_rows: int | None = None  # --skip-rows: lines to ignore above the table
    header: bool | None = None  # --header, --no-header
    sheet: str | None = None  # --sheet: a name, or a position from 1
    encoding: str | None = None  # --encoding: a Python codec name
    day_first: bool | None = None  # --day-first, --month-first: for dates such as 01/02/2024
    skip_bad_rows: bool = False  # --skip-bad-rows: report lines that are not data, and go on

    def __post_init__(self) -> None:
        if self.sep is not None:
            sep = SEPARATOR_NAMES.get(self.sep, self.sep)
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
                raise LingpError(f"--sep takes one character, tab or space, not {self.sep!r}.")
            object.__setattr__(self, "sep", sep)
        if self.decimal not in (None, ".", ","):
            raise LingpError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise LingpError(f"--skip-rows takes a number from 0 up, not {self.skip_rows}.")
