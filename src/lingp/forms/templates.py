"""Filling the parts of a form such as ?(a, b)*exp(-?(c)/T).

Polynomials first stand in for all the parts, which shows what values each part must take. A search
then looks for each in turn, on the least squares that the whole form implies for it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, count

import numpy as np

from lingp.errors import LingpError
from lingp.forms.equation import Equation
from lingp.forms.finishing import equation_for, finished_form
from lingp.forms.form import Form
from lingp.forms.polish import Fitter
from lingp.forms.starts import best_constants
from lingp.kernels.operators import CONSTANT, PARAMETER
from lingp.knowledge.dimensions import Dimensions
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.printing import format_name
from lingp.program.program import Program
from lingp.refine.draft import Draft
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.scoring.newton import fit_parameters
from lingp.tables.table import listed

# Takes rows, a share of the budget and formulas to start from. Gives finds, the best first.
PartSearch = Callable[[Problem, float, Sequence[Formula]], list[Formula]]

_MOST_TERMS, _ROWS_PER_TERM, _MOST_DEGREE = 60, 4, 10  # Of a polynomial that stands in for a part.
_WIDE = 20.0  # An input whose ends are this far apart in ratio enters it by its logarithm.
_SWEEPS = 3
_FINDS = 4
_STEPS = 30
_SPARE_ROWS = 0.05  # Fixing a spare constant costs less error than this many rows have.


@dataclass(frozen=True, eq=False)
class _Template:
    """The equation's constants are the user's, and then a placeholder for each part."""

    equation: Equation
    inputs: tuple[tuple[str, ...], ...]  # Of each part.
    finisher: Finisher

    @property
    def named(self) -> int:
        return len(self.equation.constants) - len(self.inputs)


@dataclass(frozen=True, eq=False)
class _Filled:
    template: _Template
    values: np.ndarray  # Of the user's constants.
    parts: tuple[Formula, ...]
    error: float = math.inf

    def with_part(self, index: int, part: Formula) -> _Filled:
        return replace(self, parts=(*self.parts[:index], part, *self.parts[index + 1 :]))

    def nodes(self) -> tuple[np.ndarray, list[int]]:
        """Its parameters are the user's free constants, and then each part's."""
        equation, builder = self.template.equation, Builder(self.template.finisher.given.names)
        leaves = [*map(builder.variable, equation.inputs)]
        leaves += map(builder.constant, self.values, equation.free, strict=False)
        for part in self.parts:
            own = {place: f"`{place}" for place in part.fitted}
            known = {own[k]: builder.constant(part.program.constants[k], True) for k in own}
            opened = part.opened(own)
            given = [known[n] if n in known else builder.variable(n) for n in opened.variables]
            leaves += builder.include(opened, given)
        by_name = dict(zip(equation.inputs + equation.constants, leaves, strict=True))
        outputs = builder.include(
            equation.program, [*map(by_name.__getitem__, equation.program.variables)]
        )
        return builder.nodes(), outputs

    def fitted(self) -> _Filled:
        scorer, (nodes, outputs) = self.template.finisher.scorer, self.nodes()
        error = fit_parameters(nodes, outputs, scorer.sample, scorer.loss, _STEPS).error
        found = iter(nodes["value"][nodes["op"] == PARAMETER].tolist())
        free = self.template.equation.free
        values = np.array(
            [next(found) if f else x for x, f in zip(self.values, free, strict=False)]
        )
        parts = tuple(_with_values(part, found) for part in self.parts)
        return _Filled(self.template, values, parts, error)

    def structure(self) -> float:
        scorer = self.template.finisher.scorer
        share = min(scorer.share(self.error), 1.0)
        return sum(scorer.structure(*p.nodes(scorer.sample.names), share) for p in self.parts)

    def draft(self) -> Draft:
        return self.template.finisher.scorer.draft(*self.nodes(), 0)

    def length(self, part: Formula | None = None) -> float:
        """With the structure of one part, or of all."""
        structure = (self if part is None else replace(self, parts=(part,))).structure()
        length = self.template.finisher.scorer.length(self.draft()._replace(structure=structure))
        return length if length < math.inf else math.inf

    def problem_of(self, index: int) -> Problem:
        """Least squares for one part: the values that a Gauss-Newton step asks of it."""
        template, scorer = self.template, self.template.finisher.scorer
        rows, equation = scorer.sample, template.equation
        parts = np.vstack([rows.outputs_of(part.program) for part in self.parts])
        X = Fitter(equation, rows, scorer.loss).X
        columns = np.vstack([X, self.values[:, None] * np.ones(rows.rows), parts])
        by = np.arange(len(equation.constants)) == template.named + index
        outputs, ((slopes,),) = equation.slopes(columns, by)
        targets, factors = scorer.loss.linearise(rows.Y, outputs)
        weights = scorer.loss.weights(rows) * factors * slopes**2
        wanted, names = parts[index] + (targets - outputs) / slopes, template.inputs[index]
        kept = np.isfinite(wanted[0]) & (weights > 1e-12 * np.nanmax(weights))
        if kept.sum() < 2:
            raise LingpError(
                f"part {index + 1} of {equation.form.text!r} has no effect on the rows"
            )
        X = rows.X[[rows.names.index(name) for name in names]]
        return Problem(names, X, wanted, weights / weights[kept].max()).take(kept)


def fit_template(form: Form, finisher: Finisher, seed: int, search: PartSearch) -> Finished:
    scorer, parts = finisher.scorer, form.parts
    for name in (name for part in parts for name in part if name not in scorer.sample.names):
        raise LingpError(
            f"a part of {form.text!r} names {name!r}; the inputs are {listed(scorer.sample.names)}"
        )
    holes = tuple(f"?{number}" for number in range(len(parts)))
    filled = form.filled([*map(format_name, holes)])
    if (
        max(len(scorer.sample.Y), len(Program.parse(filled.text, scorer.grammar.custom).outputs))
        > 1
    ):
        raise LingpError(f"the template {form.text!r} must be one formula, for one target")
    equation = equation_for(filled, finisher)
    named = tuple(name for name in equation.constants if name not in holes)
    equation = replace(equation, form=form, constants=named + holes)
    plain = Finisher(finisher.given, scorer.grammar.for_parts)
    with np.errstate(all="ignore"):
        flexible = _flexible(_Template(equation, parts, plain), np.random.default_rng(seed))
        best = _without_spare_constants(_searched(flexible, search))
    equation, values = _equation(best, scorer.grammar.dimensions)
    return finished_form(equation, values.clip(*equation.bounds), finisher, best.structure())


def _flexible(template: _Template, random: np.random.Generator) -> _Filled:
    """Each part is a constant or a plane for the global search, and then gains degrees."""
    scorer, form, fits = template.finisher.scorer, template.equation.form, []
    for first in (0, 1):
        parts = [_polynomial(names, scorer.sample, first) for names in template.inputs]
        values = np.zeros(template.named)
        equation, _ = _equation(_Filled(template, values, tuple(parts)))
        try:
            found = best_constants(Fitter(equation, scorer.sample, scorer.loss), random)
        except LingpError:
            continue
        rest = iter(found[template.named :].tolist())
        filled = _Filled(
            template, found[: template.named], tuple(_with_values(p, rest) for p in parts)
        )
        most = min(_MOST_TERMS, scorer.sample.rows // _ROWS_PER_TERM // len(parts))
        for degree in range(1, _MOST_DEGREE + 1):
            for index, names in enumerate(template.inputs):
                if math.comb(len(names) + degree, degree) <= max(most, len(names) + 1):
                    old = filled.parts[index]
                    known = (old.program.constants[place] for place in old.fitted)
                    part = _polynomial(names, scorer.sample, degree)
                    filled = filled.with_part(index, _with_values(part, known))
            filled = filled.fitted()
        fits.append(filled)
    if not any(fit.error < math.inf for fit in fits):
        raise LingpError(f"the form {form.text!r} is undefined on some rows for every part tried")
    return min(fits, key=lambda fit: fit.error)


def _searched(working: _Filled, search: PartSearch) -> _Filled:
    """A find replaces its polynomial only if it is shorter, so a miss misleads no other part."""
    inputs, scorer = working.template.inputs, working.template.finisher.scorer
    found: dict[int, Formula] = {}
    best, least = working, math.inf
    for sweep in range(_SWEEPS):
        before = least
        for index in sorted(range(len(inputs)), key=lambda index: len(inputs[index])):
            known = [found[index]] if index in found else []
            finds = search(working.problem_of(index), 1 / len(inputs) / _SWEEPS, known)[:_FINDS]
            trials = [working.with_part(index, find).fitted() for find in (*known, *finds)]
            trial = min(trials, key=lambda trial: trial.length(trial.parts[index]))
            found[index] = trial.parts[index]
            is_late = sweep == _SWEEPS - 1
            if is_late or trial.length(found[index]) < working.length(working.parts[index]):
                working = trial
        whole = replace(working, parts=tuple(found[index] for index in sorted(found))).fitted()
        if (length := whole.length()) <= least:
            best, least = whole, length
        if best.error <= scorer.floor or (least > before - 1 and working.error >= best.error):
            break
    return best


def _without_spare_constants(filled: _Filled) -> _Filled:
    """Two parts of a product need one factor, and two of a sum one offset. Each is then tidied."""
    scorer = filled.template.finisher.scorer
    allowed = filled.error * (1 + _SPARE_ROWS / scorer.rows) + scorer.floor
    for index in [*reversed(range(len(filled.parts)))] * 2:
        part = filled.parts[index]
        fixed = (_with_fixed(part, place, value) for place in part.fitted for value in (0.0, 1.0))
        trials = (filled.with_part(index, formula).fitted() for formula in fixed)
        filled = next((trial for trial in trials if trial.error <= allowed), filled)
        finisher = Finisher(filled.problem_of(index), scorer.grammar)
        if tidy := finisher.finish(filled.parts[index].program):
            trial = filled.with_part(index, tidy.formula).fitted()
            # An exact fit's length hangs on the last digits of its constants.
            filled = (
                trial if trial.error <= scorer.floor else min(trial, filled, key=_Filled.length)
            )
    return filled


def _with_fixed(formula: Formula, place: int, value: float) -> Formula:
    names = formula.program.variables
    nodes, outputs = formula.nodes(names)
    nodes[["op", "value"]][len(names) + place] = CONSTANT, value
    return Formula.from_nodes(nodes, outputs, names)


def _equation(filled: _Filled, dimensions: Dimensions | None = None) -> tuple[Equation, np.ndarray]:
    """The whole as one equation. The parts' constants follow the user's, as c1, c2, ..."""
    template, (nodes, outputs) = filled.template, filled.nodes()
    outer, columns = template.equation, template.finisher.given.names
    named = outer.constants[: template.named]
    spare = (name for number in count(1) if (name := f"c{number}") not in (*named, *columns))
    first = len(outer.inputs)  # The user's constants come next, fixed or not.
    nodes["op"][first : first + len(named)] = PARAMETER
    if dimensions:  # The parts were found without units, and may lack a constant that has one.
        nodes, outputs = dimensions.completed(nodes, outputs, columns, is_form=True)
    formula = Formula.from_nodes(nodes, outputs, columns)
    names = [*named, *(next(spare) for _ in formula.fitted[len(named) :])]
    program = formula.opened(dict(zip(formula.fitted, names, strict=True)))
    equation = Equation(outer.form, program, formula.program.variables, tuple(names))
    return equation, np.take(formula.program.constants, formula.fitted)


def _polynomial(names: Sequence[str], rows: Problem, degree: int) -> Formula:
    """In inputs scaled to ±1, with all its weights 0. Those of lower degrees come first."""
    builder, scaled = Builder(names), []
    terms = [
        term
        for power in range(degree + 1)
        for term in combinations_with_replacement(range(len(names)), power)
    ]
    weights = [builder.constant(0.0, fitted=True) for _ in terms]
    for name in names:
        x, node = rows.X[rows.names.index(name)], builder.variable(name)
        if 0 < _WIDE * x.min() < x.max():
            x, node = np.log(x), builder.step("log", node)
        node = builder.step("-", node, builder.constant((x.max() + x.min()) / 2))
        scaled.append(builder.step("*", node, builder.constant(2 / (np.ptp(x) or 1.0))))
    total, products = (
        weights[0],
        dict[tuple[int, ...], int]({(k,): x for k, x in enumerate(scaled)}),
    )
    for term, weight in zip(terms[1:], weights[1:], strict=True):
        if term not in products:
            products[term] = builder.step("*", products[term[:-1]], scaled[term[-1]])
        total = builder.step("+", total, builder.step("*", weight, products[term]))
    return Formula.from_nodes(builder.nodes(), [total], names)


def _with_values(formula: Formula, values: Iterator[float]) -> Formula:
    """With the next of these values, as far as they go, for its fitted constants."""
    constants = list(formula.program.constants)
    for place, value in zip(formula.fitted, values, strict=False):
        constants[place] = value
    return Formula(replace(formula.program, constants=tuple(constants)), formula.constants)
