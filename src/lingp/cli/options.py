"""Options that several commands share."""

import inspect
import os
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from lingp.errors import LingpError
from lingp.tables.options import STANDARD_INPUT, ReadOptions
lazy from lingp.model.atomic import check_writable
lazy from lingp.model.model import Model, load
lazy from lingp.problem.dependence import Dependence

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".xlsx", ".parquet")


def panel(title: str) -> Callable[..., Any]:
    """A maker of options that --help lists under this title."""

    def option(text: str, metavar: str | None = None, *flags: str) -> Any:
        return typer.Option(*flags, description=text, metavar=metavar, rich_help_panel=title)

    return option


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options of their own."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def flat_command(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    flat = [p for name in parameters for p in fields.get(name, {name: parameters[name]}).values()]
    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    flat_command.__signature__ = signature  # type: ignore[attr-defined]
    flat_command.__annotations__ = {p.name: p.annotation for p in flat}
    return flat_command


TablePath = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        description="A CSV, TSV, whitespace, xlsx or Parquet file; - for standard input.",
    ),
]
ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", description="A file from `lingp fit --out`.")
]
Choice = Annotated[
    int | None, typer.Option("--choose", metavar="N", description="Use this member of the front.")
]
Full = Annotated[bool, typer.Option("--all", description="Print every formula and every constant.")]
Json = Annotated[bool, typer.Option("--json", description="Print one JSON object.")]

_reading = panel("Reading the file (only needed when a message asks)")
testing_option = panel("Testing")


@dataclass(frozen=True)
class Reading:
    sheet: Annotated[str | None, _reading("A workbook's sheet: its name or number.", "NAME")] = None
    sep: Annotated[str | None, _reading("The separator, or tab, or space.", "CHAR")] = None
    decimal: Annotated[str | None, _reading("The decimal mark: . or ,", "CHAR")] = None
    skip_rows: Annotated[int | None, _reading("Lines to ignore above the table.", "N")] = None
    header: Annotated[bool | None, _reading("Whether the columns have names.")] = None
    encoding: Annotated[str | None, _reading("The text's encoding, as in cp1251.", "NAME")] = None
    day_first: Annotated[
        bool | None,
        _reading("How to read a date like 01/02/2024.", None, "--day-first/--month-first"),
    ] = None
    skip_bad_rows: Annotated[
        bool, _reading("Leave out lines that are not data.", None, "--skip-bad-rows")
    ] = False

    def options(self) -> ReadOptions:
        return ReadOptions(**asdict(self))


@dataclass(frozen=True)
class Claim:
    coverage: Annotated[
        float, testing_option("The share of predictions that a certificate covers.", "P")
    ] = 0.9
    confidence: Annotated[float, testing_option("The certificate's confidence.", "P")] = 0.95
    group: Annotated[
        str | None, testing_option("Rows that share this column's value go together.", "COLUMN")
    ] = None
    ordered: Annotated[
        bool, testing_option("The rows are in order of time.", None, "--ordered")
    ] = False
    independent: Annotated[
        bool,
        testing_option(
            "No row depends on another, whatever the table shows.", None, "--independent"
        ),
    ] = False

    def dependence(self) -> Dependence:
        return Dependence(self.group, self.ordered, self.independent)


def column_names(given: Iterable[str] | None, columns: Collection[str]) -> list[str]:
    """The names in a repeated option, split at commas unless a column is called just that."""
    parts = ([text] if text in columns else text.split(",") for text in given or ())
    return [name.strip() for names in parts for name in names]


def words(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)


def chosen_model(path: Path, choice: int | None) -> Model:
    model = load(path)
    return model if choice is None else model.front.choose(choice).chosen


def chosen_formula(path: Path, choice: int | None) -> Model:
    """For the commands that need its target in a table, where a system's slopes are not."""
    if (model := chosen_model(path, choice)).motion:
        raise LingpError(
            f"{path} holds differential equations, and this is for a formula from `lingp fit`. "
            "`lingp dynamics` tests a system, and `lingp simulate` gives its path."
        )
    return model


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path]) -> None:
    """Refuse a path that cannot be written, or that would destroy an input or another output."""
    taken = [Path(path) for path in inputs]
    for path in filter(None, outputs):
        check_writable(path)
        if Path(STANDARD_INPUT) in taken and path.is_file() and _may_feed_standard_input(path):
            raise LingpError(f"Writing {path} would overwrite a table. Choose another path.")
        for other in taken:
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise LingpError(f"Writing {path} would overwrite {other}. Choose another path.")
        taken.append(path)


def _may_feed_standard_input(path: Path) -> bool:
    """A pipe does not tell which file it comes from, so any table's suffix counts too."""
    return path.suffix.lower() in _TABLE_SUFFIXES or os.path.samestat(path.stat(), os.fstat(0))


def note(*lines: str) -> None:
    """Print to standard error, which is where everything but results goes."""
    for line in lines:
        typer.echo(line, err=True)
