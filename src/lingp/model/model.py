"""A fitted formula, with what is needed to use it on a table and to judge it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.model.certificate import Certificate, certify
from lingp.model.noise import Noise
from lingp.model.outputs import class_indices, probabilities, reported
from lingp.model.provenance import Provenance
from lingp.program.printing import format_formulas, format_name, format_steps
from lingp.program.program import Program
from lingp.tables.encoding import Encoding
lazy from lingp.model.export import export
lazy from lingp.model.export.sympy import expressions
lazy from lingp.model.file import save
lazy from lingp.model.front import Front

Label = str | bool | int | float


@dataclass(frozen=True, repr=False)
class Model:
    """A program over a table's encoded columns, with one output per target.

    A classifier has `classes`, and its outputs are scores: the log-odds of the second of two
    classes, or else one softmax score per class. All figures but the certificate's describe the
    training rows.
    """

    program: Program
    encoding: Encoding
    targets: tuple[str, ...] = ("y",)
    classes: tuple[Label, ...] | None = None
    loss: str = "squared"
    rows: int = 0
    error: float = math.nan  # The weighted mean loss.
    score: float = math.nan  # What selection minimises; infinite if too complex or unsafe.
    r2: float | None = None  # The mean over the targets; None for a classifier.
    accuracy: float | None = None
    residual_spread: tuple[float, ...] = ()  # The root mean squared residual of each target.
    standard_errors: tuple[float | None, ...] = ()  # Per constant; None if it is not fitted.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # Per variable.
    bounded: bool = False  # Whether min or max was added to keep it safe beside the data.
    form: str | None = None  # The user's own form, if this is one,
    fitted_names: Mapping[str, float] = field(default_factory=dict)  # and its constants' values.
    shrinkage: float = 0.0  # For the shrunk linear formula: its ridge, in rows' worth of evidence.
    median_residual: tuple[float, ...] = ()  # The median absolute residual of each target.
    noises: tuple[Noise, ...] = ()  # One for each target; none for a classifier.
    certificate: Certificate | None = None
    provenance: Provenance = Provenance()
    # The other members of its front, before and after it; `Front` fills this in.
    neighbours: tuple[tuple[Model, ...], tuple[Model, ...]] = field(default=((), ()), compare=False)

    def __post_init__(self) -> None:
        for name in self.program.variables:
            self.encoding.source(name)
        if len(set(self.targets)) != (len(self.targets) if self.classes is None else 1):
            raise LingpError("the targets need different names, and a classifier has only one")
        if {len(self.residual_spread), len(self.median_residual)} - {0, len(self.targets)}:
            raise LingpError("the residual spreads do not match the targets")
        if self.certificate is not None and not self.certificate.describes(self):
            raise LingpError("the certificate does not match the targets")
        if self.classes is not None and not 2 <= len(self.classes) == len(set(self.classes)):
            raise LingpError("a classifier needs two or more different classes")
        if len(self.program.outputs) != len(self.output_names):
            raise LingpError("the program's outputs do not match the targets or classes")
        if len(self.standard_errors) not in (0, len(self.program.constants)):
            raise LingpError("the standard errors do not match the program's constants")

    @property
    def size(self) -> int:
        return self.program.size

    @property
    def noise(self) -> Noise | None:
        """How new rows scatter about the prediction; for several targets, see `noises`."""
        return self.noises[0] if len(self.noises) == 1 else None

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that the formula uses."""
        return self.encoding.columns_behind(self.program.variables)

    @property
    def output_names(self) -> tuple[str, ...]:
        """The targets, or for a classifier a name for each score."""
        if self.classes is None:
            return self.targets
        scored = self.classes[1:] if len(self.classes) == 2 else self.classes
        return tuple(f"score_{label}" for label in scored)

    @property
    def front(self) -> Front:
        """The front that this model came from, with this model as the chosen one."""
        before, after = self.neighbours
        return Front([*before, self, *after], len(before))

    def inputs(self, X: Any) -> np.ndarray:
        """The formula's variables as a (variables, rows) array, with NaN for gaps."""
        return self.encoding.encode(X, self.program.variables)

    def outputs(self, X: Any, n_jobs: int | None = -1) -> np.ndarray:
        """The program's (rows, outputs) values, with no warning about undefined rows."""
        inputs = self.inputs(X)
        values = self.program.evaluator(inputs, inputs.shape[1], n_jobs)
        values[:, np.isnan(inputs).any(axis=0)] = np.nan  # A power or a bound can hide a gap.
        return values.T

    def predict(self, X: Any, n_jobs: int | None = -1) -> np.ndarray:
        """One value, row of values or label for each row of an array, frame or dict of columns.

        Named columns match by name, and only `columns` are needed. Where the formula is undefined
        the result is NaN or infinite (for a classifier None), and a warning gives the count.
        """
        values = reported(self.outputs(X, n_jobs))
        if self.classes is not None:
            return self.labels_of(values)
        return values[:, 0] if len(self.targets) == 1 else values

    def predict_proba(self, X: Any, n_jobs: int | None = -1) -> np.ndarray:
        """A classifier's (rows, classes) probabilities; NaN where the formula is undefined."""
        if self.classes is None:
            raise LingpError("only a classifier has probabilities; this model predicts numbers")
        return probabilities(reported(self.outputs(X, n_jobs)))

    def labels_of(self, scores: np.ndarray) -> np.ndarray:
        """The likeliest class for each row of `outputs`, or None where a score is undefined."""
        indices = class_indices(scores)
        labels = np.array(self.classes)[indices]
        return np.where(indices < 0, np.array(None), labels) if (indices < 0).any() else labels

    def certify(
        self, X: Any, y: Any, coverage: float = 0.9, confidence: float = 0.95
    ) -> Certificate:
        """Bound the error on future rows, from independent rows that the fit never saw."""
        return certify(self, X, y, coverage, confidence)

    def save(self, path: str | PathLike[str]) -> None:
        """Write this model and its front as JSON. A failed save leaves an old file whole."""
        save(self, path)

    def sympy(self) -> Any:
        """The formula as a SymPy expression over plain symbols, or a list for several outputs.

        A formula too large to expand is a list of equations instead: its steps, then its outputs.
        """
        return expressions(self)

    def latex(self) -> str:
        """The formula for math mode; named steps and several outputs make an `aligned` block."""
        return self.export("latex")

    def export(self, format: str) -> str:
        """The model as text in another language, such as "python", "c" or "excel"."""
        return export(self, format)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"

    def __str__(self) -> str:
        """The formula; for several outputs, a line `name = formula` each."""
        count = len(self.program.outputs)
        if count == 1:
            return self.program.formula()
        lines = format_formulas(self.program) or format_steps(self.program)
        named = zip(self.output_names, lines[-count:], strict=True)
        return "\n".join([*lines[:-count], *(f"{format_name(a)} = {b}" for a, b in named)])

    def __repr__(self) -> str:
        return f"<Model of size {self.size}: {self}>"

    def __hash__(self) -> int:
        return hash((self.program, self.targets))
