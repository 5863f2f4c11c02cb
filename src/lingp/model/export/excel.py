"""A model as two tab-separated rows to paste into cell A1: headings, then inputs and formulas."""

import io
import re
from itertools import groupby

import openpyxl
from openpyxl.styles import Font
from openpyxl.utils import column_index_from_string, get_column_letter

from lingp.errors import LingpError
from lingp.model.export.language import Language
from lingp.model.export.names import offered_step_names
from lingp.model.export.sharing import Limits
from lingp.model.predictor import Label, Predictor
from lingp.program.notation import ATOM, Piece
from lingp.program.printing import format_number
from lingp.tables.cells import values_of
from lingp.tables.dates import Clock
from lingp.tables.encoding import MAX_DECLARED_LEVELS

# Typed into a cell, anything else may become a formula, a number, a date or a truth value.
_STAYS_TEXT = re.compile(
    r"(?!(true|false)\s*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* ?\d)"
    r"[^\W\d][\w ()%]*",
    re.IGNORECASE,
)
_TEXT_PARTS = re.compile(r"([\x00-\x1f\x7f])|([^\x00-\x1f\x7f]{1,120})")  # 255 units in a literal.
# Excel refuses angles from 2^27 up. Dividing by a power of two is exact, so this drops whole turns.
_ANGLE = "IF(ABS({0})<2^27,{0},ATAN(TAN(({0})/2^21))*2^21)"


class Excel(Language):
    # Two operands of 150 fit in a cell's 8,192 characters.
    limits = Limits(line=150, repeating=("sin", "cos", "tan", "**"))
    functions = {
        **{name: f"{name.upper()}({{0}})" for name in ("sqrt", "exp", "abs", "tanh")},
        **{name: f"{name.upper()}({_ANGLE})" for name in ("sin", "cos", "tan")},
        **{name: f"{name.upper()}({{0}})" for name in ("asin", "acos", "atan")},
        **{name: f"{name.upper()}({{0}})" for name in ("sinh", "cosh", "erf", "gamma")},
        "log": "LN({0})",
        "min": "MIN({0},{1})",
        "max": "MAX({0},{1})",
        "sgn": "IF({0}>=0,1,0)",
    }
    forms = {**Language.forms, "+": "{0}+{1}", "-": "{0}-{1}", "**": "{0}^{1}", "pi": "PI()"}

    def digits(self, value: float) -> Piece:
        return Piece(format_number(value).upper())

    def negated(self, operand: Piece) -> Piece:
        return self.within(operand, ATOM)  # Excel reads -A2^2 as (-A2)^2.

    def power(self, base: Piece, exponent: Piece) -> Piece:
        value = exponent.value
        if value and abs(value) < 1 and abs(1 / value % 2 - 1) < 1e-6:
            # Excel takes odd roots of negative numbers, where the model is undefined.
            return super().power(self.step("sqrt", base), self.number(2 * value))
        power = super().power(base, exponent)
        return power if value else Piece(f"IF({exponent.text}=0,1,{power.text})")  # For 0^0.


def write(model: Predictor) -> str:
    headings, cells = zip(*_columns(model), strict=True)
    return "\t".join(map(_cell, headings)) + "\n" + "\t".join(map(str, cells))


def workbook(model: Predictor) -> bytes:
    """The same two rows as an xlsx file, which opens in a spreadsheet of any language."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.active
    for index, (heading, cell) in enumerate(_columns(model), 1):
        sheet.cell(1, index, _cell(heading)).font = Font(bold=True)
        sheet.cell(2, index, as_stored(cell))
        if clock := model.encoding.clocks.get(heading):
            shown = (
                "yyyy-mm-dd" + " hh:mm:ss" * (clock.size < 86400) if clock.origin else "[h]:mm:ss"
            )
            sheet.cell(2, index).number_format = shown
        sheet.column_dimensions[get_column_letter(index)].width = min(
            40, max(20 if clock else 12, len(heading) + 3)
        )
    book.save(file)
    return file.getvalue()


def fits_a_row(model: Predictor) -> bool:
    return len(model.constants_by_group or ()) <= MAX_DECLARED_LEVELS


def as_stored(cell: str | float) -> str | float:
    """In a file, a function that came after Excel 2007 has a prefix. Quoted text stays."""
    if not isinstance(cell, str) or not cell.startswith("="):
        return cell
    return re.sub(r'"[^"]*"|(GAMMA\()', lambda found: "_xlfn." * bool(found[1]) + found[0], cell)


def _columns(model: Predictor) -> list[tuple[str, str | float]]:
    """Headings and cells: inputs, indicators, named constants, steps, then the results."""
    if not fits_a_row(model):
        raise LingpError(
            f"a spreadsheet's cell holds the constants of {MAX_DECLARED_LEVELS} groups at most; "
            "export to Python or C"
        )
    levels = dict(zip(model.encoding.columns, model.encoding.levels, strict=True))
    numeric = [column for column in model.columns if levels[column] is None]
    columns: list[tuple[str, str | float]] = [(name, _example(model, name)) for name in numeric]
    columns += [(name, _cell(known[0])) for name in model.columns if (known := levels[name])]
    place = {name: _address(index) for index, (name, _) in enumerate(columns)}
    for name in numeric:
        if clock := model.encoding.clocks.get(name):
            cell, place[name] = place[name], _address(len(columns))
            elapsed = f"({cell}-{_serial(clock, 0)!r})/({clock.size:.0f}/86400)"
            columns.append((f"{name} in {clock}", f"=IF(ISNUMBER({cell}),{elapsed},NA())"))
        elif model.ranges.get(name) == (
            0,
            1,
        ):  # It may hold truth values, which COUNT and MIN skip.
            cell, place[name] = place[name], _address(len(columns))
            truth = f'IF(UPPER(TRIM({cell}))="TRUE",1,IF(UPPER(TRIM({cell}))="FALSE",0,NA()))'
            columns.append((f"{name} as a number", f"=IF(ISNUMBER({cell}),{cell},{truth})"))

    for name in model.columns:
        if known := levels[name]:
            cell, place[name] = place[name], _address(len(columns))
            columns.append((f"{name} level", _level_number(cell, known)))

    variables = []
    for name in model.program.variables:
        column, level = model.encoding.source(name)
        is_own = name in model.encoding.lookups
        variables.append(place[column] if level is None and not is_own else _address(len(columns)))
        if is_own:
            values = (repr(x).upper().replace("NAN", "NA()") for x in model.encoding.lookups[name])
            columns.append((name, f"=CHOOSE({place[column]},{','.join(values)})"))
        elif level is not None:
            number = (levels[column] or ()).index(level) + 1
            columns.append((name, f"=IF({place[column]}={number},1,0)"))
    own = model.formula.names
    constants = [(place, _address(len(columns) + k)) for k, place in enumerate(own)]
    columns += [(name, model.program.constants[place]) for place, name in own.items()]
    cells = [_address(len(columns) + k) for k in range(len(model.program.steps))]
    steps, outputs = Excel().write(model.program, variables, cells, constants)
    names, steps = offered_step_names(model), steps[len(own) :]
    columns += [(name, f"={text}") for name, (_, text) in zip(names, steps, strict=False)]
    complete = f"COUNT({_ranges(variables)})={len(variables)}"  # An empty cell would count as 0.
    for name, text in zip(model.output_names, outputs, strict=True):
        columns.append((name, f"=IF({complete},{text},NA())" if variables else f"={text}"))
    if model.classes is not None:
        scores = [_address(k) for k in range(len(columns) - len(outputs), len(columns))]
        columns += _class_columns(model.targets[0], model.classes, scores)
    return columns


def _level_number(cell: str, levels: tuple[str, ...]) -> str:
    """The position of the cell's level from 1, or #N/A for a gap or a level that is new."""
    values = values_of(levels)

    def test(known: str) -> str:
        spelt, value = f"EXACT(TRIM({cell}),{_literal(known)})", values.get(known)
        if value is None:
            return spelt
        if value not in (0, 1):
            return f"OR({spelt},{cell}={value:.17G})"
        truth = f'UPPER(TRIM({cell}))="{str(bool(value)).upper()}"'
        return f"OR({spelt},{truth},AND(ISNUMBER({cell}),{cell}={value:g}))"

    number = "+".join(f"{position}*{test(known)}" for position, known in enumerate(levels, 1))
    return f"=CHOOSE(1+{number},NA(),{','.join(map(str, range(1, len(levels) + 1)))})"


def _class_columns(
    target: str, classes: tuple[Label, ...], scores: list[str]
) -> list[tuple[str, str]]:
    labels = [_literal(label) for label in classes]
    if len(scores) == 1:
        chances = [f"=(1{sign}TANH({scores[0]}/2))/2" for sign in "-+"]  # EXP could overflow.
        choice = f"=IF({scores[0]}>0,{labels[1]},{labels[0]})"
    else:
        span = f"{scores[0]}:{scores[-1]}"
        odds = [f"EXP({score}-MAX({span}))" for score in scores]
        chances = [f"={own}/({'+'.join(odds)})" for own in odds]
        choice = f"=CHOOSE(MATCH(MAX({span}),{span},0),{','.join(labels)})"
    return [*zip((f"P({label})" for label in classes), chances, strict=True), (target, choice)]


def _address(index: int) -> str:
    return f"{get_column_letter(index + 1)}2"


def _ranges(cells: list[str]) -> str:
    """Neighbours as one range, since a function takes at most 255 arguments."""
    indices = sorted(column_index_from_string(cell[:-1]) - 1 for cell in cells)
    runs = [
        [index for _, index in run]
        for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0])
    ]
    return ",".join(":".join(map(_address, sorted({run[0], run[-1]}))) for run in runs)


def _example(model: Predictor, name: str) -> float:
    low, high = model.ranges.get(name, (1.0, 1.0))
    middle, clock = float(f"{low / 2 + high / 2:.4g}"), model.encoding.clocks.get(name)
    return _serial(clock, middle) if clock else middle


def _serial(clock: Clock, elapsed: float) -> float:
    """A time as a spreadsheet holds it: in days, with 25569 for the start of 1970."""
    return (clock.start + elapsed * clock.size) / 86400 + 25569 * bool(clock.origin)


def _cell(text: str) -> str:
    return text if _STAYS_TEXT.fullmatch(text) else f"={_literal(text)}"


def _literal(value: Label) -> str:
    if not isinstance(value, str):
        return str(value).upper()
    parts = [
        f"CHAR({ord(control)})" if control else '"' + run.replace('"', '""') + '"'
        for control, run in _TEXT_PARTS.findall(value)
    ]
    return "&".join(parts) or '""'
