"""From training rows to a front of finished models."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from lingp import deadline
from lingp.errors import LingpError
from lingp.fitting.compiling import compile_notice
from lingp.fitting.continuing import formulas_to_continue
from lingp.fitting.encoded import EncodedRows
from lingp.fitting.gaps import without_costly_inputs
from lingp.fitting.grouped import find_per_group
from lingp.fitting.interruption import watching_for_ctrl_c
from lingp.fitting.knowledge import (
    FREE_SHARE,
    dimensions_for,
    named_units,
    objections,
    requirements_for,
)
from lingp.fitting.models import model_of
from lingp.fitting.outcome import Outcome, Progress
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.selection import best_first
from lingp.fitting.settings import Settings
from lingp.forms.finishing import refit
from lingp.model.front import Front
from lingp.model.model import Model
from lingp.model.provenance import Provenance
from lingp.model.seen import SeenRows
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.problem.splits import Holdout
from lingp.program.program import Program
from lingp.refine.dependent import finisher_of
from lingp.refine.finished import Finished
from lingp.refine.weighting import with_learned_noise

OnProgress = Callable[[Progress], None] | None

_FEWEST_TO_SET_ASIDE, _SET_ASIDE = 8, 0.25
# Measured on the `budgets` suite. A slower machine returns a few members less.
_SECONDS_PER_FRONT, _SECONDS_PER_VALUE, _REFITTING, _MOST_FOR_MODELS = 0.015, 2e-7, 8, 0.15
_MOST_FITS_REMEMBERED = 8  # Each adds up to about 50 kB to a model file.


@dataclass(frozen=True)
class Fit:
    front: Front[Model]
    stopped: str  # As in `Outcome`.
    candidates: int
    searched: Problem


def fit_models(
    rows: EncodedRows,
    settings: Settings,
    on_progress: OnProgress = None,
    provenance: Provenance | None = None,
    earlier: Model | None = None,
    is_fold: bool = False,
) -> Fit:
    """Search on the rows without gaps, then finish each formula on all the rows that it can use.

    The search goes on from the front of an `earlier` model. A fold's objections would go unread.
    """
    check_forms(settings, rows, {})
    requirements = requirements_for(rows, settings.require)
    units = named_units(rows, settings.units)
    dimensions = dimensions_for(rows, units)
    with (
        deadline.within(settings.max_time),
        compile_notice(),
        watching_for_ctrl_c() as interruption,
    ):
        named = _named_inputs(settings, earlier) | requirements.inputs | {rows.encoding.per or ""}
        rows = without_costly_inputs(rows, settings, named)
        grammar = replace(settings.grammar, requirements=requirements, dimensions=dimensions)
        settings = replace(settings, grammar=grammar)
        kept = formulas_to_continue(earlier, rows) if earlier else []
        searches = max(earlier.provenance.searches, 1) if earlier else 0
        held = _set_aside(rows, settings.seed) if settings.selection == "holdout" else None
        may_object, reserve = bool(requirements) and not is_fold, _seconds_for_models(rows)
        with deadline.leaving(reserve), deadline.share(1 - FREE_SHARE * may_object):
            if per := rows.encoding.per:
                labels = rows.encoding.levels_of(per) or ()
                outcome = find_per_group(rows.problem, labels, settings, on_progress)
            else:
                outcome = find_formulas(rows.problem, settings, on_progress, kept, searches, held)
        provenance = provenance or Provenance(holdout=Holdout(**vars(rows.draws.dependence)))
        provenance = replace(
            provenance,
            searches=searches + 1,
            requirements=settings.require,
            units=(*units.items(),),
        )
        if may_object and not (interruption.happened or deadline.is_overdue()):
            with deadline.leaving(reserve):
                against = objections(rows.problem, settings, outcome.front[outcome.chosen])
                provenance = replace(provenance, objections=tuple(against))
        with deadline.at_least(reserve):
            front = _remembering(rows, earlier, _models(outcome, rows, grammar, provenance))
        stopped = "interrupted" if interruption.happened else outcome.stopped
        return Fit(front, stopped, outcome.candidates, rows.problem)


def check_forms(settings: Settings, rows: EncodedRows, left_out: Mapping[str, str]) -> None:
    """A form that names a column which is no input would have it fitted as a constant."""
    others = {*rows.encoding.columns, *rows.targets} - (set(rows.data.names) - {rows.encoding.per})
    for form in settings.forms:
        for name in form.names(settings.grammar.custom):
            if name in left_out:
                raise LingpError(
                    f"the form {form.text!r} uses the column {name!r}, which is left out "
                    f"({left_out[name]}). Name it in --columns, or give a constant another name."
                )
            if name in others:
                raise LingpError(
                    f"the form {form.text!r} uses the column {name!r}, which is not a numeric "
                    "input. Write a category as `column=level`, and give a constant another name."
                )


def progress_text(progress: Progress) -> str:
    text = f"{progress.candidates:,} formulas tried"
    if progress.front:
        program, error = min(progress.front, key=lambda member: member[1])
        text += f"; least error {error:.4g}, at size {program.size}"
    return text


def _seconds_for_models(rows: EncodedRows) -> float:
    """What turning a front into models needs. With gaps, each formula is fitted once more."""
    seconds = _SECONDS_PER_FRONT + _SECONDS_PER_VALUE * rows.data.Y.size
    seconds *= 1 if rows.problem.rows == rows.data.rows else _REFITTING
    return min(seconds, _MOST_FOR_MODELS * deadline.seconds_left())


def _models(
    outcome: Outcome, rows: EncodedRows, grammar: Grammar, provenance: Provenance
) -> Front[Model]:
    def model(found: Finished) -> tuple[Model, bool]:
        final, own = _refitted(found, rows, grammar)
        is_chosen = found is outcome.front[outcome.chosen]
        return model_of(_with_units(final, grammar), own, rows, provenance), is_chosen

    # The chosen formula is the best or a form, so it is among these.
    models, are_chosen = zip(*best_first(model, outcome.front), strict=True)
    return Front(list(models), are_chosen.index(True))


def _refitted(formula: Finished, rows: EncodedRows, grammar: Grammar) -> tuple[Finished, Problem]:
    """The formula's final constants, and the rows that they come from."""
    if rows.problem.rows < rows.data.rows and not formula.groups:
        wider = rows.complete_in(formula.program.variables)
        # A formula that is undefined on one of the further rows keeps the search's constants.
        if wider.rows > rows.problem.rows and np.isfinite(wider.outputs_of(formula.program)).all():
            even = finisher_of(wider, grammar)
            refitted = refit(with_learned_noise(even, [formula.formula]), formula)
            if math.isfinite(refitted.error) and grammar.requirements.are_met_by(refitted.program):
                return replace(refitted, length=formula.length, score=formula.score), wider
    return formula, rows.problem


def _with_units(found: Finished, grammar: Grammar) -> Finished:
    if found.groups:  # Their exponents may differ, and the units with them.
        return found
    return replace(found, formula=grammar.dimensions.labelled(found.formula))


def _named_inputs(settings: Settings, earlier: Model | None) -> set[str]:
    """The names in the user's own formulas, which the search must have whatever their gaps."""
    programs = [Program.parse(text, settings.grammar.custom) for text in settings.start]
    programs += [earlier.program] if earlier else []
    names = [program.variables for program in programs]
    return set().union(*names, *(form.names(settings.grammar.custom) for form in settings.forms))


def _remembering(rows: EncodedRows, earlier: Model | None, front: Front[Model]) -> Front[Model]:
    """The front, whose models know the rows of this fit and of the earlier ones."""
    formulas = [
        model.encoding.inputs_behind(model.program.variables) for model in (front.chosen, *front)
    ]
    seen = SeenRows.of(rows.data, rows.draws, formulas, front.chosen.residual_spread)
    before = earlier.provenance if earlier else Provenance()
    others = [other for other in before.seen if other.sketches[0] != seen.sketches[0]]
    remembered = (*others, seen)[-_MOST_FITS_REMEMBERED:]
    provenance = replace(front.chosen.provenance, seen=remembered, witnesses=before.witnesses)
    return Front([replace(model, provenance=provenance) for model in front], front.chosen_index)


def _set_aside(rows: EncodedRows, seed: int) -> np.ndarray:
    """By the rows' keys, so that most stay on their side when a continued fit has more rows."""
    draws = rows.searched_draws
    if (count := len(draws.keys)) < _FEWEST_TO_SET_ASIDE:
        raise LingpError(f"hold-out selection needs at least 8 rows, and there are {count}")
    if draws.basis == "inputs" and draws.count < _FEWEST_TO_SET_ASIDE:
        draws = draws.single()  # The search cannot spare one of so few settings.
    draws = draws.reshuffled(seed)
    return draws.holdout(_SET_ASIDE).tests(draws.keys)
