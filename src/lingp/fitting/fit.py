"""From training rows to a front of finished models."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from lingp.errors import LingpError
from lingp.fitting.compiling import compile_notice
from lingp.fitting.continuing import formulas_to_continue
from lingp.fitting.encoded import EncodedRows
from lingp.fitting.interruption import watching_for_ctrl_c
from lingp.fitting.models import model_of
from lingp.fitting.outcome import Progress
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings
from lingp.model.front import Front
from lingp.model.model import Model
from lingp.model.provenance import Provenance, row_hashes
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.program import Program
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.weighting import with_learned_noise

OnProgress = Callable[[Progress], None] | None


@dataclass(frozen=True)
class Fit:
    front: Front[Model]
    stopped: str  # As in `Outcome`.
    candidates: int


def fit_models(
    training: EncodedRows,
    settings: Settings,
    on_progress: OnProgress = None,
    provenance: Provenance | None = None,
    earlier: Model | None = None,
) -> Fit:
    """Search on the rows without gaps, then finish each formula on all the rows that it can use.

    The search goes on from the front of an `earlier` model.
    """
    check_forms(settings, [*training.encoding.columns, *training.targets], training)
    kept, searches = [], 0
    if earlier is not None:
        kept = formulas_to_continue(earlier, training)
        searches = max(earlier.provenance.searches, 1)
    provenance = replace(provenance or Provenance(), witnesses=training.witnesses)
    provenance = replace(provenance, searches=searches + 1)
    held = _set_aside(training.problem, settings.seed) if settings.selection == "holdout" else None
    with compile_notice(), watching_for_ctrl_c() as interruption:
        outcome = find_formulas(training.problem, settings, on_progress, kept, searches, held)
        models = [
            model_of(*_refitted(formula, training), training, provenance)
            for formula in outcome.front
        ]
        stopped = "interrupted" if interruption.happened else outcome.stopped
        return Fit(Front(models, int(outcome.chosen)), stopped, outcome.candidates)


def check_forms(settings: Settings, columns: Iterable[str], training: EncodedRows) -> None:
    """A form that names a column which is no input would have it fitted as a constant."""
    others = set(columns) - set(training.problem.names)
    for form in settings.forms:
        for name in Program.parse(form, settings.grammar.custom).variables:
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


def _refitted(formula: Finished, training: EncodedRows) -> tuple[Finished, Problem]:
    """The formula's final constants, and the rows that they come from."""
    if training.problem.rows < training.data.rows:
        wider = training.complete_in(formula.program.variables)
        # A formula that is undefined on one of the further rows keeps the search's constants.
        if (
            wider.rows > training.problem.rows
            and np.isfinite(wider.outputs_of(formula.program)).all()
        ):
            even = Finisher(wider, Grammar())
            refitted = with_learned_noise(even, [formula.formula]).refit(formula)
            if math.isfinite(refitted.error):
                return replace(refitted, length=formula.length, score=formula.score), wider
    return formula, training.problem


def _set_aside(problem: Problem, seed: int) -> np.ndarray:
    """By the rows' hashes, so that most stay on their side when a continued fit has more rows."""
    if problem.rows < 8:
        raise LingpError(f"hold-out selection needs at least 8 rows, and there are {problem.rows}")
    keys = row_hashes([np.full(problem.rows, float(seed)), *problem.X, *problem.Y], problem.rows)
    return np.isin(np.arange(problem.rows), np.argsort(keys, kind="stable")[: problem.rows // 4])
