"""A model as a Python module for NumPy, whose formula takes JAX and PyTorch arrays too."""

import keyword
import re
from collections.abc import Mapping
from textwrap import indent

from lingp.model.constants import Estimate
from lingp.model.export.constants import refuse_undefined_constants
from lingp.model.export.language import Language
from lingp.model.export.names import (
    can_hide_a_gap,
    describe_inputs,
    identifiers,
    offered_step_names,
)
from lingp.model.export.operators import FUNCTIONS
from lingp.model.predictor import Predictor
from lingp.program.notation import Piece
from lingp.tables.cells import values_of

_RESERVED = (*keyword.kwlist, "np", "xp", "float", "gap")

_FORMULA = """\
{comments}
@np.errstate(all="ignore")
def formula({arguments}):
{body}
"""
_ARRAYS = '''\
def _library(*values):
    """The array API namespace of the values. PyTorch's is the package itself."""
    for value in values:
        if type(value).__module__.startswith("torch"):
            return importlib.import_module("torch")
        if hasattr(value, "__array_namespace__") and value.__array_namespace__() is not np:
            return value.__array_namespace__()
    return np


def _arrays(*values):
    """The namespace, then the values as floating-point arrays of one shape."""
    xp = _library(*values)
    if xp is np:
        return np, *np.broadcast_arrays(*(np.asarray(value, float) for value in values))
    own = [_library(value) is xp for value in values]
    zero = sum(0.0 * xp.zeros_like(value) for value, is_own in zip(values, own) if is_own)
    values = [v if is_own or np.isscalar(v) else xp.asarray(v) for v, is_own in zip(values, own)]
    return xp, *(value - zero for value in values)
'''
_SPECIAL = """\
def _special(xp):
    home = {"numpy": "scipy", "jax.numpy": "jax.scipy"}.get(xp.__name__, xp.__name__)
    return importlib.import_module(f"{home}.special")
"""
# The standard has no step or gamma, and PyTorch's minimum takes no plain number.
_HELPERS = {
    "min": "def _min(xp, a, b):\n    return xp.where((a < b) | (a != a), a, b)\n",
    "max": "def _max(xp, a, b):\n    return xp.where((a > b) | (a != a), a, b)\n",
    "sgn": "def _sgn(xp, a):\n    return xp.where(a >= 0, 1.0, xp.where(a < 0, 0.0, a))\n",
    "gamma": "def _gamma(xp, a):\n    size = xp.exp(_special(xp).gammaln(a))\n"
    "    return xp.where((a < 0) & (a % 2 > 1), -size, size)\n",
}
_FROM_TABLE = '''\
def {name}(table):
    """{what} for a frame or dict of columns, or an array with the fit's {width} column(s)."""
{body}
'''
_COLUMN = """\
def _column(table, name, position):
    names = getattr(table, "column_names", None) or getattr(table, "columns", [])
    if isinstance(table, dict) or any(isinstance(each, str) for each in names):
        cells = table[name]
        kind = getattr(cells, "type", getattr(cells, "dtype", None))
        zoned = getattr(kind, "tz", None) or getattr(kind, "time_zone", None)
        return _filled(list(cells) if zoned else cells)  # NumPy would drop the zone.
    table = _filled(table)
    if table.ndim != 2 or table.shape[1] != {width}:
        raise ValueError("a table without names needs rows of {width} column(s)")
    return table[:, position]


def _filled(cells):
    if _library(cells) is not np:
        return cells
    if np.ma.is_masked(cells):
        return np.where(cells.mask, None, cells.data)
    return np.asarray(cells, None if hasattr(cells, "shape") else object)


def _numbers(cells):
    if _library(cells) is not np or cells.dtype.kind in "biuf":
        return cells
    return np.vectorize(lambda cell: _number(str(cell).strip()), otypes=[float])(cells)


def _number(text):
    words = {{"true": 1.0, "false": 0.0, **dict.fromkeys(["", "none", "<na>", "na"], np.nan)}}
    return words[text.lower()] if text.lower() in words else float(text)
"""
_INDICATOR = '''\
def _by_level(cells, value_of, levels):
    """`levels` has each known spelling and value. A gap or a new level gives NaN."""

    def matches(cell):
        text = unicodedata.normalize("NFC", " ".join(str(cell).split()))
        if not isinstance(cell, str):
            text = "" if text in ("None", "nan", "<NA>") else text.removesuffix(".0")
        try:
            return float(value_of(levels[text if text in levels else _number(text)]))
        except (KeyError, ValueError):
            return np.nan

    return np.vectorize(matches, otypes=[float])(cells)
'''
_ELAPSED = '''\
def _elapsed(cells, kind, origin, unit):
    """Time from the origin, both in seconds. Text must be in ISO form, as 2024-01-31 or 14:30."""

    def seconds(cell):
        if isinstance(cell, np.datetime64 | np.timedelta64):
            cell = cell.astype(f"{cell.dtype.kind}8[us]").item()
        text = str(cell).strip()
        if text in ("", "None", "nan", "NaT", "<NA>"):
            return np.nan
        if kind == "duration":
            if isinstance(cell, timedelta):
                return cell.total_seconds()
            parts = text.removeprefix("-").split(":")
            if len(parts) > 1:
                size = sum(float(part) * 60 ** (2 - k) for k, part in enumerate(parts))
                return -size if text[0] == "-" else size
        else:
            moment = datetime.fromisoformat(text + "-01" * (len(text) == 7))
            if (moment.tzinfo is None) == (kind == "date"):
                return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
        raise ValueError(f"the model takes a {kind}, which {text!r} is not")

    return (np.array([seconds(cell) for cell in np.atleast_1d(cells)]) - origin) / unit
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


class Python(Language):
    functions = {
        **{name: f"xp.{name}({{0}})" for name in FUNCTIONS},
        **{name: f"_{name}(xp, {{0}}, {{1}})" for name in ("min", "max")},
        **{name: f"_{name}(xp, {{0}})" for name in ("sgn", "gamma")},
        "erf": "_special(xp).erf({0})",
    }
    forms = {**Language.forms, "pi": "np.pi"}

    def step(self, op: str, *operands: Piece) -> Piece:
        if op in self.functions and all(operand.constant for operand in operands):
            call = re.sub(r"\bxp\b", "np", self.functions[op])  # Others take only their own arrays.
            return Piece(f"float({call.format(*(operand.text for operand in operands))})")
        return super().step(op, *operands)

    def power(self, base: Piece, exponent: Piece) -> Piece:
        return super().power(base, Piece("2") if exponent.value == 2 else exponent)


def write(model: Predictor) -> str:
    refuse_undefined_constants(model.program)
    has_text = any(map(model.encoding.levels_of, model.columns))
    has_time = any(column in model.encoding.clocks for column in model.columns)
    imports = "import importlib\n" + "import unicodedata\n" * has_text
    imports += "from datetime import datetime, timedelta, timezone\n" * has_time
    imports += "\nimport numpy as np\n"
    if model.classes is not None:
        imports += f"\nCLASSES = [{', '.join(map(ascii, model.classes))}]\n"
    if has_text:
        imports += f"\nLEVELS = {{\n{_levels(model)}}}\n"
    if groups := model.constants_by_group:
        lines = (f"    {label!a}: {_values(own)},\n" for label, own in groups)
        imports += f"\nCONSTANTS = {{\n{''.join(lines)}}}\n"
    parts = [imports, _formula(model), _from_table(model)]
    if model.classes is not None:
        against_zero = "np.stack(np.broadcast_arrays(0.0, scores(table)), axis=-1)"
        two = len(model.classes) == 2
        parts.append(_CLASSIFIER.format(scores=against_zero if two else "scores(table)"))
    used = {step.op for step in model.program.steps}
    parts += [helper for op, helper in _HELPERS.items() if op in used]
    parts += [_SPECIAL] * bool(used & {"erf", "gamma"})
    parts.append(_ARRAYS)
    if model.program.variables:
        parts.append(_COLUMN.format(width=len(model.encoding.columns)))
    parts += [_INDICATOR] * has_text + [_ELAPSED] * has_time
    return "\n\n".join(parts).rstrip()


def _values(constants: Mapping[str, Estimate]) -> str:
    texts = {name: repr(c.value).replace("nan", "np.nan") for name, c in constants.items()}
    return f"{{{', '.join(f'{name!a}: {text}' for name, text in texts.items())}}}"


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
    own = model.formula.names
    constants = zip(own, identifiers(own.values(), {*_RESERVED, *names, *arguments}), strict=True)
    steps, outputs = Python().write(model.program, arguments, names, constants)
    listed, result = ", ".join(arguments), ", ".join(outputs)
    if len(outputs) > 1:
        result = f"xp.stack(_arrays({result})[1:], axis=-1)"
    if can_hide_a_gap(model):
        steps.insert(0, ("gap", " | ".join(f"xp.isnan({name})" for name in arguments)))
        result = f"xp.where(gap{'[..., None]' * (len(outputs) > 1)}, np.nan, {result})"
    body = [
        f"xp, {listed} = _arrays({listed})" if arguments else "xp = np",
        *(f"{name} = {text}" for name, text in steps),
        f"return {result}",
    ]
    comments = [f"Gives {', '.join(map(ascii, model.output_names))}."]
    comments += describe_inputs(model, arguments)
    return _FORMULA.format(
        comments=indent("\n".join(comments), "# "),
        arguments=listed,
        body=indent("\n".join(body), "    "),
    )


def _from_table(model: Predictor) -> str:
    lines = ["return formula("]
    for variable in model.program.variables:
        column, level = model.encoding.source(variable)
        cells = f"_column(table, {column!a}, {model.encoding.columns.index(column)})"
        if clock := model.encoding.clocks.get(column):
            cells = f"_elapsed({cells}, {clock.kind!a}, {clock.start:.0f}, {clock.size:.0f})"
        elif variable in model.encoding.lookups:
            value = f"lambda level: CONSTANTS[level][{variable!a}]"
            cells = f"_by_level({cells}, {value}, LEVELS[{column!a}])"
        elif level is None:
            cells = f"_numbers({cells})"
        else:
            cells = f"_by_level({cells}, lambda level: level == {level!a}, LEVELS[{column!a}])"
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
