"""A model as a Python module that needs only NumPy."""

import keyword
from textwrap import indent

from sympy.printing.numpy import NumPyPrinter

from lingp.model.export.constants import refuse_undefined_constants
from lingp.model.export.names import (
    can_hide_a_gap,
    describe_inputs,
    identifiers,
    offered_step_names,
)
from lingp.model.export.notation import Notation, Piece
from lingp.model.export.operators import function_forms
from lingp.model.predictor import Predictor
from lingp.tables.cells import values_of

_RESERVED = (*keyword.kwlist, "np", "float")

_FORMULA = """\
{comments}
@np.errstate(all="ignore")
def formula({arguments}):
{body}
"""
_FROM_TABLE = '''\
def {name}(table):
    """{what} for a frame or dict of columns, or an array with the fit's {width} column(s)."""
{body}
'''
_COLUMN = """\
def _column(table, name, position):
    names = getattr(table, "column_names", None) or getattr(table, "columns", [])
    if isinstance(table, dict) or any(isinstance(each, str) for each in names):
        return _filled(table[name])
    table = _filled(table)
    if table.ndim != 2 or table.shape[1] != {width}:
        raise ValueError("a table without names needs rows of {width} column(s)")
    return table[:, position]


def _filled(cells):
    if np.ma.is_masked(cells):
        return np.where(cells.mask, None, cells.data)
    return np.asarray(cells, None if hasattr(cells, "shape") else object)


def _numbers(cells):
    if cells.dtype.kind in "biuf":
        return cells
    return np.vectorize(lambda cell: _number(str(cell).strip()), otypes=[float])(cells)


def _number(text):
    words = {{"true": 1.0, "false": 0.0, **dict.fromkeys(["", "none", "<na>", "na"], np.nan)}}
    return words[text.lower()] if text.lower() in words else float(text)
"""
_INDICATOR = '''\
def _indicator(cells, level, levels):
    """`levels` has each known spelling and value. A gap or a new level gives NaN."""

    def matches(cell):
        text = unicodedata.normalize("NFC", " ".join(str(cell).split()))
        if not isinstance(cell, str):
            text = "" if text in ("None", "nan", "<NA>") else text.removesuffix(".0")
        try:
            return float(levels[text if text in levels else _number(text)] == level)
        except (KeyError, ValueError):
            return np.nan

    return np.vectorize(matches, otypes=[float])(cells)
'''
_CLASSIFIER = """\
def predict_proba(table):
    values = _all_scores(table)
    odds = np.exp(values - values.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def predict(table):
    values = _all_scores(table)
    best = np.where(np.isnan(values).any(axis=-1), -1, values.argmax(axis=-1))
    return np.array([*CLASSES, None], object)[best]


def _all_scores(table):
    values = {scores}
    return np.where(np.isfinite(values).all(axis=-1, keepdims=True), values, np.nan)
"""


class Python(Notation):
    functions = function_forms(
        lambda call: NumPyPrinter().doprint(call).replace("numpy.", "np."),
        abs="np.abs({0})",
        min="np.minimum({0}, {1})",
        max="np.maximum({0}, {1})",
        sgn="np.heaviside({0}, 1)",
    )
    forms = {**Notation.forms, "pi": "np.pi"}

    def digits(self, value: float) -> Piece:
        return Piece(repr(abs(float(value))))

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return super().power(base, Piece("2") if exponent.value == 2 else exponent)


def write(model: Predictor) -> str:
    refuse_undefined_constants(model.program)
    has_text = any(model.encoding.source(v).level is not None for v in model.program.variables)
    imports = "import unicodedata\n\n" * has_text + "import numpy as np\n"
    if model.classes is not None:
        imports += f"\nCLASSES = [{', '.join(map(ascii, model.classes))}]\n"
    if has_text:
        imports += f"\nLEVELS = {{\n{_levels(model)}}}\n"
    parts = [imports, _formula(model), _from_table(model)]
    if model.classes is not None:
        against_zero = "np.stack(np.broadcast_arrays(0.0, scores(table)), axis=-1)"
        two = len(model.classes) == 2
        parts.append(_CLASSIFIER.format(scores=against_zero if two else "scores(table)"))
    if model.program.variables:
        parts.append(_COLUMN.format(width=len(model.encoding.columns)))
    if has_text:
        parts.append(_INDICATOR)
    return "\n\n".join(parts).rstrip()


def _levels(model: Predictor) -> str:
    lines = []
    for column in model.columns:
        if levels := model.encoding.levels_of(column):
            known: dict[str | float, str] = {level: level for level in levels}
            known.update((value, level) for level, value in values_of(levels).items())
            lines.append(f"    {column!a}: {known!a},\n")
    return "".join(lines)


def _formula(model: Predictor) -> str:
    names = offered_step_names(model)
    arguments = identifiers(model.program.variables, {*_RESERVED, *names})
    steps, outputs = Python().write(model.program, arguments, names)
    result = outputs[0]
    if len(outputs) > 1:
        result = f"np.stack(np.broadcast_arrays({', '.join(outputs)}), axis=-1)"
    if can_hide_a_gap(model):
        gaps = f"np.isnan(np.broadcast_arrays({', '.join(arguments)})).any(axis=0)"
        result = f"np.where({gaps}{'[..., None]' * (len(outputs) > 1)}, np.nan, {result})"
    body = [
        *(f"{argument} = np.asarray({argument}, float)" for argument in arguments),
        *(f"{name} = {text}" for name, text in steps),
        f"return {result}",
    ]
    comments = [f"Gives {', '.join(map(ascii, model.output_names))}."]
    comments += describe_inputs(model, arguments)
    return _FORMULA.format(
        comments=indent("\n".join(comments), "# "),
        arguments=", ".join(arguments),
        body=indent("\n".join(body), "    "),
    )


def _from_table(model: Predictor) -> str:
    lines = ["return formula("]
    for column, level in map(model.encoding.source, model.program.variables):
        cells = f"_column(table, {column!a}, {model.encoding.columns.index(column)})"
        if level is None:
            cells = f"_numbers({cells})"
        else:
            cells = f"_indicator({cells}, {level!a}, LEVELS[{column!a}])"
        lines.append(f"    {cells},")
    lines.append(")")
    if not model.program.variables:
        lines = [
            "rows = np.size(next(iter(table.values()))) if isinstance(table, dict) else len(table)",
            "return np.array([formula()] * rows)",
        ]
    name, what = ("predict", "Predictions") if model.classes is None else ("scores", "Scores")
    body = indent("\n".join(lines), "    ")
    return _FROM_TABLE.format(name=name, what=what, width=len(model.encoding.columns), body=body)
