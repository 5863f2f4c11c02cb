"""The term that a form lacks, if one term is all that it lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from lingp import deadline
from lingp.forms.equation import Equation
from lingp.forms.finishing import finished_form
from lingp.forms.form import Form
from lingp.forms.polish import Fitter
from lingp.forms.squares import Squares
from lingp.model.verdict import CLEAR
from lingp.program.builder import Builder
from lingp.program.formula import Formula
from lingp.program.printing import format_name
from lingp.program.program import Program
from lingp.refine.draft import Scorer
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.search.shapes import MOST_ROWS, best_curve, shapes_in

_PLAIN_TERMS = ("*{0}", "*{0}**2", "*{0}**3", "/{0}", "*sqrt({0})", "*log({0})")
_MOST_INPUTS = 12
_FINDS = 3
_STEPS = 20


class _Sum(NamedTuple):
    length: float
    price: float  # Of the term's structure.
    equation: Equation
    values: np.ndarray
    term: Formula


def with_missing_term(
    form: Finished, finds: Sequence[Finished], finisher: Finisher
) -> Finished | None:
    """The form plus the best of plain terms, common shapes and the terms of the search's finds.

    Only the new term pays for its structure. None unless the data clearly prefers the sum.
    """
    scorer, text = finisher.scorer, form.form or ""
    # A form that is written as steps has no end to add to, and a template has had its search.
    if len(scorer.sample.Y) > 1 or form.error <= scorer.floor or {";", "\n", "?"} & {*text}:
        return None
    equation, values = Equation.behind(form.formula, text)
    with np.errstate(all="ignore"):
        squares = Fitter(equation, scorer.sample, scorer.loss).squares_near(values)
        terms = dict.fromkeys(_terms(squares, values, finds, scorer))
        allowed = (term for term in terms if _is_in_grammar(term.program, scorer))
        sums = [_with_term(equation, values, term, scorer) for term in allowed]
    best = min(sums, key=lambda entry: entry.length)
    if not best.length < form.length:
        return None
    found = finished_form(best.equation, best.values, finisher, best.price)
    alone = scorer.draft(*best.term.nodes(scorer.sample.names), _STEPS)
    # The sum must need both of its parts, and hold its own against the finds.
    rivals = form.length, scorer.length(alone), *(find.length + 2 * CLEAR for find in finds)
    is_better = found.length < min(rivals) - CLEAR and scorer.grammar.admits(found.program)
    return replace(found, added_term=str(best.term.opened(best.term.names))) if is_better else None


def _terms(
    squares: Squares, values: np.ndarray, finds: Sequence[Finished], scorer: Scorer
) -> Iterator[Formula]:
    sample, used = scorer.sample, squares.equation.inputs
    names = sorted(sample.distinct_inputs, key=lambda name: name not in used)[:_MOST_INPUTS]
    spelt = [*map(format_name, names)]
    texts = ["", *(term.format(name) for name in spelt for term in _PLAIN_TERMS)]
    for text in texts + [f"*{a}*{b}" for a, b in combinations(spelt, 2)]:
        plain = Formula.fixed(Program.parse(f"0{text}"))
        factor, *others = plain.constants
        yield replace(plain, constants=(replace(factor, is_fitted=True), *others))
    for find in sorted(finds, key=lambda find: find.length)[:_FINDS]:
        nodes = find.formula.nodes(sample.names)[0]
        terms = (Formula.from_nodes(nodes, [s], sample.names) for s, _ in find.formula.term_slots())
        yield from (term for term in terms if term.fitted)
    rows = np.arange(0, sample.rows, -(-sample.rows // MOST_ROWS))
    few, random = squares.take(rows), np.random.default_rng(0)
    residuals, slopes = few.linearised(values[None], few.equation.free)
    for name in names:
        x, roots = sample.distinct_inputs[name][rows], few.roots[0]
        for shape in shapes_in(scorer.grammar):
            deadline.check()
            curve = best_curve(shape, x, slopes[0] / roots, residuals[0] / roots, roots**2, random)
            if curve:
                builder = Builder()
                weight = builder.constant(1.0, fitted=True)
                output = builder.step("*", weight, curve.add_to(builder, name))
                yield Formula.from_nodes(builder.nodes(), [output], builder.names)


def _is_in_grammar(term: Program, scorer: Scorer) -> bool:
    return {step.op for step in term.steps} <= {*scorer.grammar.operators, "*"}


def _with_term(old: Equation, values: np.ndarray, term: Formula, scorer: Scorer) -> _Sum:
    sample, taken = scorer.sample, {*old.constants, *scorer.sample.names}
    names = (name for number in count(1) if (name := f"c{number}") not in taken)
    named = tuple(replace(c, name=next(names)) if c.is_fitted else c for c in term.constants)
    added, its_values = Equation.behind(term := replace(term, constants=named), "")
    form = Form(f"{old.form.text} + {added.program}", bounds=old.form.bounds)
    equation = Equation.of(form, sample.names, scorer.grammar.custom)
    known = dict(zip(old.constants + added.constants, [*values, *its_values], strict=True))
    start = np.array([known[name] for name in equation.constants])
    squares = Fitter(equation, sample, scorer.loss).squares_near(start)
    rows = np.arange(0, sample.rows, -(-sample.rows // (4 * MOST_ROWS)))
    values = squares.take(rows).descended(start[None], _STEPS)[0][0]
    if not np.isfinite(values).all():
        return _Sum(np.inf, 0.0, equation, values, term)
    term = added.formula(values[[equation.constants.index(name) for name in added.constants]])
    draft = scorer.draft(*equation.formula(values).nodes(sample.names), 0)
    price = scorer.structure(*term.nodes(sample.names), min(scorer.share(draft.fit.error), 1.0))
    length = scorer.length(draft._replace(structure=price))
    return _Sum(np.nan_to_num(length, nan=np.inf), price, equation, values, term)
