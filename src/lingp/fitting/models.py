"""A finished formula as a `Model`."""

from typing import Any

import numpy as np

from lingp.fitting.encoded import EncodedRows
from lingp.model.goodness import goodness
from lingp.model.model import Model
from lingp.model.outputs import class_indices
from lingp.model.provenance import Provenance
from lingp.model.version_1 import ERROR_NAMES, named_by_value
from lingp.problem.rows import Problem
from lingp.program.formula import Formula
from lingp.refine.finished import Finished


def model_of(
    formula: Finished, problem: Problem, training: EncodedRows, provenance: Provenance
) -> Model:
    columns = {name: problem.X[problem.names.index(name)] for name in formula.program.variables}
    return Model(
        _formula_of(formula),
        training.encoding,
        training.targets,
        training.classes,
        loss=problem.loss,
        error_name=ERROR_NAMES[problem.loss],
        rows=problem.rows,
        error=float(formula.error),
        score=float(formula.score),
        ranges={name: (float(x.min()), float(x.max())) for name, x in columns.items()},
        bounded=formula.bounded,
        shrinkage=float(formula.shrinkage),
        form=formula.form,
        provenance=provenance,
        **_quality(problem, problem.outputs_of(formula.program)),
    )


def _formula_of(finished: Finished) -> Formula:
    return named_by_value(finished.program, finished.standard_errors, finished.fitted_names)


def _quality(problem: Problem, outputs: np.ndarray) -> dict[str, Any]:
    if problem.loss == "log":
        right = class_indices(outputs.T) == class_indices(problem.Y.T)
        return {"accuracy": float(np.average(right, weights=problem.weights))}
    spread, r2 = goodness(problem.Y.T, outputs.T, problem.weights)
    median = tuple(np.median(abs(problem.Y - outputs), axis=1, overwrite_input=True).tolist())
    return {"residual_spread": spread, "median_residual": median, "r2": float(np.mean(r2))}
