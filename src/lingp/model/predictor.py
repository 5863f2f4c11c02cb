"""The part of a model that predicts: all that an export or a test of it needs."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.model.groups import GroupConstants, GroupValues
from lingp.model.noise import Noise
from lingp.model.outputs import class_indices, defined_rows, probabilities
from lingp.model.provenance import Provenance
from lingp.program.formula import Formula
from lingp.program.printing import format_formulas, format_name, format_steps
from lingp.program.program import Program
from lingp.tables.encoding import Encoding
lazy from lingp.model.uncertainty import precisions_of, standard_deviations

Label = str | bool | int | float


@dataclass(frozen=True, repr=False)
class Predictor:
    """A formula over a table's encoded columns, with one output per target.

    A classifier has `classes`, and its outputs are scores: the log-odds of the second of two
    classes, or else one softmax score per class.
    """

    formula: Formula  # A bare `Program` is taken as a formula whose constants are all fixed.
    encoding: Encoding
    targets: tuple[str, ...] = ("y",)
    classes: tuple[Label, ...] | None = None
    _: KW_ONLY
    noises: tuple[Noise, ...] = ()  # One for each target; none for a classifier.
    typical_weight: float = 1.0  # That of the rows which `noises` describe.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # Per variable.
    provenance: Provenance = Provenance()
    groups: GroupValues | None = None  # Under `per`: the constants that differ by group.

    def __post_init__(self) -> None:
        if isinstance(self.formula, Program):
            object.__setattr__(self, "formula", Formula.fixed(self.formula))
        if self.groups:
            object.__setattr__(
                self, "encoding", replace(self.encoding, lookups=self.groups.by_name)
            )
            if {*map(len, self.groups.covariances)} != {
                len([*self.formula.fitted, *self.groups.names]) ** 2
            }:
                raise LingpError("the groups' covariances do not match the constants")
        for name in self.program.variables:
            self.encoding.source(name)
        if len(set(self.targets)) != (len(self.targets) if self.classes is None else 1):
            raise LingpError("the targets need different names, and a classifier has only one")
        if self.classes is not None and not 2 <= len(self.classes) == len(set(self.classes)):
            raise LingpError("a classifier needs two or more different classes")
        if len(self.program.outputs) != len(self.output_names):
            raise LingpError("the program's outputs do not match the targets or classes")
        if len(self.noises) not in (0, 0 if self.classes else len(self.targets)):
            raise LingpError("the noises do not match the targets")
        if not 0 < self.typical_weight < math.inf:
            raise LingpError("the typical weight must be above 0")

    @property
    def program(self) -> Program:
        return self.formula.program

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
    def constants_by_group(self) -> GroupConstants | None:
        """Under `per`, each group's own constants; it prints as a table. `constants` are shared."""
        if not (self.groups and self.groups.names and (per := self.encoding.per)):
            return None
        return GroupConstants(per, self.encoding.levels_of(per) or (), self.groups)

    @property
    def output_names(self) -> tuple[str, ...]:
        """The targets, or for a classifier a name for each score."""
        if self.classes is None:
            return self.targets
        scored = self.classes[1:] if len(self.classes) == 2 else self.classes
        return tuple(f"score_{label}" for label in scored)

    def inputs(self, X: Any) -> np.ndarray:
        """The formula's variables as a (variables, rows) array, with NaN for gaps."""
        return self.encoding.encode(X, self.program.variables)

    def outputs(self, X: Any, n_jobs: int | None = -1) -> np.ndarray:
        """The program's (rows, outputs) values, with no warning about undefined rows."""
        inputs = self.inputs(X)
        values = self.program.evaluator(inputs, inputs.shape[1], n_jobs)
        values[:, np.isnan(inputs).any(axis=0)] = np.nan  # A power or a bound can hide a gap.
        return values.T

    def checked_outputs(self, X: Any, n_jobs: int | None = -1) -> np.ndarray:
        """As `outputs`, with a warning that counts the undefined rows."""
        outputs = self.outputs(X, n_jobs)
        if undefined := len(outputs) - int(defined_rows(outputs).sum()):
            message = f"The formula is undefined on {undefined:,} of {len(outputs):,} rows."
            for column, rows in self.encoding.unseen(X, self.program.variables).items():
                message += f" In {rows.sum():,}, {column!r} is a category that training never saw."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return outputs

    def predict(
        self,
        X: Any,
        n_jobs: int | None = -1,
        *,
        return_std: bool = False,
        sample_weight: Any = None,
    ) -> Any:
        """One value, row of values or label for each row of an array, frame or dict of columns.

        Named columns match by name, and only `columns` are needed. Where the formula is undefined
        the result is NaN or infinite (for a classifier None), and a warning gives the count.
        `return_std` adds a second array, of `standard_deviations`.
        """
        values = self.checked_outputs(X, n_jobs)
        shown = np.s_[:, 0] if len(self.targets) == 1 else np.s_[:]
        if return_std:
            return values[shown], self.standard_deviations(X, values, sample_weight)[shown]
        return values[shown] if self.classes is None else self.labels_of(values)

    def standard_deviations(self, X: Any, outputs: np.ndarray, weights: Any = None) -> np.ndarray:
        """Of new observations about X's `outputs`, from the noise and the constants' errors.

        `weights` are the rows' precisions, in the unit of the fit's; by default the typical one.
        """
        if self.classes is not None:
            raise LingpError("a standard deviation is for numbers; a classifier has probabilities")
        weights = precisions_of(self.typical_weight if weights is None else weights, len(outputs))
        inputs, errors = self.inputs(X), None
        if self.groups and (per := self.encoding.per) in self.columns:
            errors = self.groups.formula_errors(
                self.formula, inputs, self.encoding.encode(X, [per])[0]
            )
        return standard_deviations(
            self.formula, self.noises, inputs, outputs, weights / self.typical_weight, errors
        )

    def predict_proba(self, X: Any, n_jobs: int | None = -1) -> np.ndarray:
        """A classifier's (rows, classes) probabilities; NaN where the formula is undefined."""
        if self.classes is None:
            raise LingpError("only a classifier has probabilities; this model predicts numbers")
        return probabilities(self.checked_outputs(X, n_jobs))

    def labels_of(self, scores: np.ndarray) -> np.ndarray:
        """The likeliest class for each row of `outputs`, or None where a score is undefined."""
        indices = class_indices(scores)
        labels = np.array(self.classes)[indices]
        return np.where(indices < 0, np.array(None), labels) if (indices < 0).any() else labels

    def __str__(self) -> str:
        """The formula; for several outputs, a line `name = formula` each."""
        count = len(self.program.outputs)
        if count == 1:
            return self.program.formula()
        lines = format_formulas(self.program) or format_steps(self.program)
        named = zip(self.output_names, lines[-count:], strict=True)
        return "\n".join([*lines[:-count], *(f"{format_name(a)} = {b}" for a, b in named)])
