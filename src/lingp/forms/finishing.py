"""From a user's form to a finished formula, with its errors, its doubts and its length."""

import math
from dataclasses import replace

import numpy as np

from lingp.errors import LingpError
from lingp.forms.doubts import excess_scatter, patterns, precision_of
from lingp.forms.equation import Equation
from lingp.forms.form import Form
from lingp.forms.polish import Fitter
from lingp.forms.starts import best_constants
from lingp.model.verdict import CLEAR
from lingp.program.formula import Formula
from lingp.refine.conforming import conformed
from lingp.refine.draft import Draft, Scorer
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.refine.numbers import numbers_price
from lingp.refine.snapping import snapped_variants
from lingp.scoring.newton import expand, parameters_of, whitened
from lingp.scoring.noise import likeliest_noise

_MOST_INPUTS_TESTED = 12
_LEAST_EXACTNESS = 1e-12  # Of the floor: about the rounding of float64.


def equation_for(form: Form, finisher: Finisher) -> Equation:
    problem = finisher.problem
    equation = Equation.of(form, problem.names, finisher.scorer.grammar.custom)
    if form.shared and problem.per is None:
        raise LingpError("shared constants are for groups: name their column with per")
    if (outputs := len(equation.program.outputs)) != len(problem.Y):
        raise LingpError(f"the form {form.text!r} has {outputs} output(s), not {len(problem.Y)}")
    if (count := equation.free.sum()) > problem.Y.size:
        raise LingpError(
            f"the form {form.text!r} has {count} constants to fit, and there are only "
            f"{problem.rows} rows"
        )
    return equation


def fit_form(form: Form, finisher: Finisher, seed: int) -> Finished:
    scorer, problem, equation = finisher.scorer, finisher.problem, equation_for(form, finisher)
    for rows in dict.fromkeys([scorer.sample, problem]):  # A row outside the sample may fail.
        values = best_constants(Fitter(equation, rows, scorer.loss), np.random.default_rng(seed))
        if math.isfinite((found := finished_form(equation, values, finisher)).error):
            break
    return found


def refit(finisher: Finisher, old: Finished) -> Finished:
    """Any formula on a finisher's rows. A form keeps its names and its bounds."""
    if old.form is None:
        return with_least_worst_row(finisher, finisher.refit(old))
    new = finished_form(*Equation.behind(old.formula, old.form), finisher, old.paid)
    return replace(new, added_term=old.added_term)


def with_least_worst_row(finisher: Finisher, find: Finished) -> Finished:
    """A search's find, with its errors levelled if the loss is the largest of them."""
    loss = finisher.scorer.loss
    if not (loss.is_worst_row and find.formula.fitted and math.isfinite(find.length)):
        return find
    equation, values = Equation.behind(find.formula, "")
    with np.errstate(all="ignore"):
        fitter = Fitter(equation, finisher.problem, loss)
        formula = equation.formula(values := fitter.polished(values))
    constants = tuple(replace(constant, name=None) for constant in formula.constants)
    return replace(find, formula=replace(formula, constants=constants), error=fitter.error(values))


def finished_form(
    equation: Equation, values: np.ndarray, finisher: Finisher, structure: float = 0.0
) -> Finished:
    """Polished from these values. No search had to find a form, so its structure is free."""
    scorer, text = finisher.scorer, equation.form.text
    with np.errstate(all="ignore"):
        values = Fitter(equation, finisher.problem, scorer.loss).polished(values)
        values = _within_requirements(equation, values, scorer)
        formula = equation.formula(values)
        nodes, outputs = formula.nodes(finisher.given.names)
        draft = scorer.draft(nodes, outputs, 0)._replace(structure=structure)
        if not math.isfinite(draft.fit.error):
            return Finished(formula, math.inf, math.inf, math.inf, form=text)
        blocks = [table for _, table in whitened(nodes, outputs, scorer.sample, scorer.loss)]
        table = np.concatenate(blocks, axis=2)
        cells = table.reshape(len(table), -1)
        is_noisy = scorer.loss.is_likelihood and draft.fit.error > scorer.floor
        squares = Fitter(equation, scorer.sample, scorer.loss).squares_near(values)
        whole = draft.fit
        # The values are not the optimum of a sample, nor that under shared noise.
        if finisher.problem is not scorer.sample or scorer.sample.draws:
            whole = expand(nodes, outputs, finisher.problem, scorer.loss)
        pull = whole.pull * math.sqrt(scorer.rows / scorer.sample.rows)
        inverse, unsure, doubts = precision_of(squares, values, cells, pull, is_noisy)
        draft = draft._replace(constants=draft.constants - _saved_by_snapping(scorer, draft))
        inverse = inverse * _exactness(scorer, draft)
        found = _finisher_for_errors(finisher, formula).scored(draft, formula, inverse)
        if found.noises and is_noisy and not found.noises[0].shared:  # That is a pattern itself.
            doubts += _patterns(finisher, found, table[:, 0])
    if found.chi_squared is not None:
        doubts += excess_scatter(found.chi_squared, scorer.rows - len(formula.fitted))
    formula = found.formula.without_errors(unsure)
    return replace(found, formula=formula, form=text, paid=structure, doubts=tuple(doubts))


def _exactness(scorer: Scorer, draft: Draft) -> float:
    """The score takes no error to be below its floor. A form's standard errors go on falling."""
    if scorer.sample.dispersion:
        return 1.0
    return float(np.clip(draft.fit.error / scorer.floor, _LEAST_EXACTNESS, 1.0))


def _finisher_for_errors(finisher: Finisher, formula: Formula) -> Finisher:
    """A form's errors are the classical ones, unless its residuals are clearly not even."""
    rows, scorer = finisher.scorer.sample, finisher.scorer
    if finisher.noise or rows.draws is not None or not scorer.loss.learns_noise:
        return finisher
    predictions = rows.outputs_of(formula.program)[0]
    residuals = (rows.Y[0] - predictions) * np.sqrt(rows.precisions)
    if likeliest_noise(residuals, predictions)[1] > CLEAR:
        return finisher
    return Finisher(replace(finisher.given, loss="squared"), scorer.grammar, finisher.selection)


def _within_requirements(equation: Equation, values: np.ndarray, scorer: Scorer) -> np.ndarray:
    """The values as they are, unless others within the bounds are needed to meet them."""
    if not scorer.grammar.requirements:
        return values
    draft = scorer.draft(*equation.formula(values).nodes(scorer.sample.names), 0)
    if (nodes := conformed(scorer, draft)) is None:
        return values
    moved = values.copy()
    moved[equation.free] = nodes["value"][parameters_of(nodes)]
    return moved.clip(*equation.bounds)


def _saved_by_snapping(scorer: Scorer, draft: Draft) -> float:
    """A constant at a simple number is as cheap as in a search's find, though it stays fitted."""
    saving = 0.0
    for nodes in snapped_variants(scorer, draft):
        price = numbers_price(nodes, draft.outputs) - numbers_price(draft.nodes, draft.outputs)
        price += math.log(2) * np.count_nonzero(nodes["op"] != draft.nodes["op"])
        trial = scorer.draft(nodes, draft.outputs, 0)._replace(structure=draft.structure + price)
        saving = max(saving, scorer.length(draft) - scorer.length(trial))
    return saving if math.isfinite(saving) else 0.0


def _patterns(finisher: Finisher, found: Finished, table: np.ndarray) -> list[str]:
    """In the first target. Noise that the fit's weights left uneven would pass for a pattern."""
    sample, noise, used = finisher.scorer.sample, found.noises[0], found.program.variables
    if finisher.scorer.loss.learns_noise and not finisher.noise:
        table = table / noise.shape(sample.outputs_of(found.program)[0])
    names = sorted(sample.names, key=lambda name: name not in used)[:_MOST_INPUTS_TESTED]
    X = sample.X[[sample.names.index(name) for name in names]]
    return list(patterns(names, X, table[:-1], table[-1])) if np.isfinite(table).all() else []
