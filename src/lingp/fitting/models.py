"""A finished formula as a `Model`."""

from typing import Any

import numpy as np

from lingp.fitting.encoded import EncodedRows
from lingp.model.goodness import goodness
from lingp.model.model import Model
from lingp.model.outputs import class_indices
from lingp.model.provenance import Provenance
from lingp.problem.rows import Problem
from lingp.refine.finished import Finished


def model_of(
    formula: Finished, problem: Problem, training: EncodedRows, provenance: Provenance
) -> Model:
    columns = {name: problem.X[problem.names.index(name)] for name in formula.program.variables}
    return Model(
        formula.program,
        training.encoding,
        training.targets,
        training.classes,
        problem.loss,
        problem.rows,
        float(formula.error),
        float(formula.score),
        standard_errors=formula.standard_errors,
        ranges={name: (float(x.min()), float(x.max())) for name, x in columns.items()},
        bounded=formula.bounded,
        shrinkage=float(formula.shrinkage),
        form=formula.form,
        fitted_names=dict(formula.fitted_names),
        provenance=provenance,
        **_quality(problem, problem.outputs_of(formula.program)),
    )


def _quality(problem: Problem, outputs: np.ndarray) -> dict[str, Any]:
    if problem.loss == "log":
        right = class_indices(outputs.T) == class_indices(problem.Y.T)
        return {"accuracy": float(np.average(right, weights=problem.weights))}
    spread, r2 = goodness(problem.Y.T, outputs.T, problem.weights)
    median = tuple(np.median(abs(problem.Y - outputs), axis=1, overwrite_input=True).tolist())
    return {"residual_spread": spread, "median_residual": median, "r2": float(np.mean(r2))}
