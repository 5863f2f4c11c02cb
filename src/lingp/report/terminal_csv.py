"""Predictions as CSV."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np

from lingp.errors import LingpError
from lingp.model.model import Model
from lingp.model.outputs import class_indices, defined_rows, probabilities
from lingp.tables.cells import numbers
from lingp.tables.rows import row_remarks
from lingp.tables.table import Table

Column = tuple[str, np.ndarray]

# A spreadsheet would run such text. A label such as - or -1.5 has nothing in it to run.
_FORMULA_LIKE = re.compile(r"\s*(?:[=@]|[-+](?![-+]*$|[\d.]+$))")


def predictions(model: Model, outputs: np.ndarray) -> list[Column]:
    if model.classes is None:
        return list(zip(model.targets, outputs.T, strict=True))
    labels = np.array([*map(_as_text, model.classes), ""], dtype=object)
    return [(model.targets[0], labels[class_indices(outputs)])]


def class_probabilities(model: Model, outputs: np.ndarray) -> list[Column]:
    if model.classes is None:
        raise LingpError("--probabilities is for classes, and this model predicts numbers.")
    names = (f"probability_{label}" for label in model.classes)
    return list(zip(names, probabilities(outputs).T, strict=True))


def deviations(model: Model, table: Table, outputs: np.ndarray) -> list[Column]:
    """The table's own weights or error bars count if it has the column that the fit had."""
    name = model.provenance.sigma or model.provenance.weights
    weights = numbers(table, name) if name in table.columns else None
    if weights is not None and model.provenance.sigma:
        weights = np.where(weights > 0, weights, np.nan) ** -2.0
    values = model.standard_deviations(table, outputs, weights).T
    return list(zip((f"{target}_std" for target in model.targets), values, strict=True))


def intervals(model: Model, outputs: np.ndarray) -> list[Column]:
    if model.classes is not None:
        raise LingpError("--interval is for numbers; for classes there is --probabilities.")
    if model.certificate is None:
        raise LingpError("--interval needs a certificate: add one with `lingp certify --out`.")
    if not all(map(math.isfinite, model.certificate.tolerances)):
        raise LingpError(model.certificate.claim)
    deltas = model.certificate.widths(outputs)
    each = zip(model.targets, outputs.T, deltas.T, strict=True)
    return [
        column
        for name, values, delta in each
        for column in [(f"{name}_low", values - delta), (f"{name}_high", values + delta)]
    ]


def remarks(model: Model, table: Table, outputs: np.ndarray) -> np.ndarray:
    """For each row, why its prediction deserves doubt, or nothing."""
    texts = row_remarks(model.encoding, table, model.program.variables, model.ranges)
    undefined = ~defined_rows(outputs) & ~np.isnan(model.inputs(table)).any(axis=0)
    texts[undefined] = [f"undefined; {text}" if text else "undefined" for text in texts[undefined]]
    return texts


def lined_up(columns: Sequence[Column], table: Table) -> list[Column]:
    """With a row for each empty or skipped row of the file. The last column holds the remarks."""
    if table.lines is None or not len(table.vacant_lines):
        return list(columns)
    places = np.searchsorted(table.lines, table.vacant_lines)
    fillers = [np.nan if values.dtype.kind == "f" else "" for _, values in columns[:-1]]
    return [
        (name, np.insert(values, places, filler))
        for (name, values), filler in zip(columns, [*fillers, "empty or skipped"], strict=True)
    ]


def remark_counts(texts: np.ndarray) -> list[str]:
    counts: Counter[str] = Counter()
    for text, count in Counter(texts.tolist()).items():
        counts.update(dict.fromkeys(filter(None, text.split("; ")), count))
    return [f"{count:,} of {len(texts):,} rows: {text}" for text, count in counts.most_common()]


def write(file: TextIO, columns: Sequence[Column]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    names: list[str] = []
    for name, _ in columns:
        names.append(f"{name}_" if name in names else name)
    writer.writerow(map(_as_text, names))
    writer.writerows(zip(*(values.tolist() for _, values in columns), strict=True))


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_LIKE.match(cell) else cell
