"""From training rows to a front of finished models."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lingp.errors import LingpError
from lingp.fitting.compiling import compile_notice
from lingp.fitting.continuing import formulas_to_continue, scoring_of
from lingp.fitting.interruption import watching_for_ctrl_c
from lingp.fitting.job import find_formulas, refit_formula
from lingp.fitting.outcome import Formula, Progress
from lingp.fitting.settings import Settings
from lingp.fitting.training import Training
from lingp.model.front import Front
from lingp.model.goodness import goodness
from lingp.model.model import Model
from lingp.model.outputs import class_indices
from lingp.model.provenance import Provenance
from lingp.program.parsing import parse_with
from lingp.search.problem import Problem

OnProgress = Callable[[Progress], None] | None


@dataclass(frozen=True)
class Fit:
    front: Front
    stopped: str  # As in `Outcome`.
    candidates: int


def fit_models(
    training: Training,
    settings: Settings,
    on_progress: OnProgress = None,
    provenance: Provenance | None = None,
    earlier: Model | None = None,
) -> Fit:
    """Search on the rows without gaps, then finish each formula on all the rows that it can use.

    The search goes on from the front of an `earlier` model.
    """
    check_forms(settings, [*training.encoding.columns, *training.targets], training)
    scoring, kept, searches = scoring_of(training, settings), [], 0
    if earlier is not None:
        kept = formulas_to_continue(earlier, training, scoring)
        searches = max(earlier.provenance.searches, 1)
    provenance = replace(provenance or Provenance(), witnesses=training.witnesses)
    provenance = replace(provenance, scoring=scoring, searches=searches + 1)
    with compile_notice(), watching_for_ctrl_c() as interruption:
        outcome = find_formulas(training.problem, settings, on_progress, kept, searches)
        models = [
            _model(*_refitted(formula, training), training, provenance) for formula in outcome.front
        ]
        stopped = "interrupted" if interruption.happened else outcome.stopped
        return Fit(Front(models, int(outcome.chosen)), stopped, outcome.candidates)


def check_forms(settings: Settings, columns: Iterable[str], training: Training) -> None:
    """A form that names a column which is no input would have it fitted as a constant."""
    others = set(columns) - set(training.problem.names)
    for form in settings.forms:
        for name in parse_with(form, settings.grammar.custom).variables:
            if name in others:
                raise LingpError(
                    f"the form {form!r} uses the column {name!r}, which is not a numeric input. "
                    "Write a category as `column=level`, and give a constant another name."
                )


def progress_text(progress: Progress) -> str:
    text = f"{progress.candidates:,} formulas tried"
    if progress.front:
        program, error = min(progress.front, key=lambda member: member[1])
        text += f"; least error {error:.4g}, at size {program.size}"
    return text


def _refitted(formula: Formula, training: Training) -> tuple[Formula, Problem]:
    """The formula's final constants, and the rows that they come from."""
    if training.problem.rows < training.data.rows:
        wider = training.complete_in(formula.program.variables)
        # A formula that is undefined on one of the further rows keeps the search's constants.
        if (
            wider.rows > training.problem.rows
            and np.isfinite(wider.outputs_of(formula.program)).all()
        ):
            refitted = refit_formula(formula, wider)
            if math.isfinite(refitted.error):
                return replace(refitted, score=formula.score), wider
    return formula, training.problem


def _model(formula: Formula, problem: Problem, training: Training, provenance: Provenance) -> Model:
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
