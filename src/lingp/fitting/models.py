"""A finished formula as a `Model`."""

from typing import Any

import numpy as np

from lingp.fitting.encoded import EncodedRows
from lingp.model.goodness import goodness
from lingp.model.model import Model
from lingp.model.outputs import class_indices
from lingp.model.provenance import Provenance
from lingp.model.terms import term_shares
from lingp.problem.rows import Problem
from lingp.refine.finished import Finished
from lingp.scoring.losses import loss_of


def model_of(
    formula: Finished, problem: Problem, training: EncodedRows, provenance: Provenance
) -> Model:
    problem = formula.groups.added_to(problem) if formula.groups else problem
    columns = {name: problem.X[problem.names.index(name)] for name in formula.program.variables}
    return Model(
        formula.formula,
        training.encoding,
        training.targets,
        training.classes,
        loss=problem.loss,
        error_name=loss_of(problem).error_name,
        rows=problem.rows,
        error=float(formula.error),
        score=float(formula.score),
        ranges={
            name: (float(x.min()), float(x.max()))
            for name, x in columns.items()
            if name in training.data.names
        },
        length=float(formula.length),
        noises=formula.noises,
        typical_weight=training.weight_unit * _geometric_mean(problem.weights),
        term_shares=term_shares(formula.formula, [*columns.values()]),
        shrinkage=float(formula.shrinkage),
        form=formula.form,
        added_term=formula.added_term,
        chi_squared=formula.chi_squared,
        groups=formula.groups,
        doubts=formula.doubts,
        provenance=provenance,
        **_quality(problem, problem.outputs_of(formula.program)),
    )


def _geometric_mean(weights: np.ndarray | None) -> float:
    return 1.0 if weights is None else float(np.exp(np.log(weights).mean()))


def _quality(problem: Problem, outputs: np.ndarray) -> dict[str, Any]:
    if loss_of(problem).classifies:
        right = class_indices(outputs.T) == class_indices(problem.Y.T)
        return {"accuracy": float(np.average(right, weights=problem.weights))}
    spread, r2 = goodness(problem.Y.T, outputs.T, problem.weights)
    median = tuple(np.median(abs(problem.Y - outputs), axis=1, overwrite_input=True).tolist())
    return {"residual_spread": spread, "median_residual": median, "r2": float(np.mean(r2))}
