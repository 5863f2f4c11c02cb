"""Rewriting, pruning and snapping, each kept only if it shortens the formula's length."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from lingp import deadline
from lingp.kernels.operators import ABS, ADD, CONSTANT, MAX, NAME_OF, NEG, PARAMETER, SUB
from lingp.program.evaluator import Evaluator
from lingp.refine.algebra import Algebra
from lingp.refine.draft import Draft, Scorer
from lingp.refine.numbers import Role, uses_in
from lingp.refine.snapping import snapped_variants
from lingp.refine.spelling import Speller
from lingp.scoring.newton import fit_parameters, parameters_of
from lingp.scoring.prices import program_cost

_MOST_EXPANDED_NODES = 5000
_SCALAR = {"+", "-", "*", "neg"}
_MOST_IN_A_LAW = 3
_MOST_ATTEMPTS = 12
_STEPS = 25
_GLANCE_ROWS = 256


def simplified(scorer: Scorer, nodes: np.ndarray, outputs: Sequence[int]) -> Draft:
    draft = rewritten(scorer, nodes, outputs)
    if len(draft.nodes) <= len(outputs):
        return draft  # The constant model stays the mean.
    for changed in deadline.in_time(_with_numbers_freed(scorer, draft)):
        draft = min(draft, rewritten(scorer, changed, draft.outputs), key=scorer.length)
    attempts = 0
    while attempts < _MOST_ATTEMPTS and math.isfinite(draft.fit.error):
        changes = chain(
            _without_signs(draft), _without_specks(scorer, draft), snapped_variants(scorer, draft)
        )
        for changed in deadline.in_time(changes):
            attempts += 1
            trial = rewritten(scorer, changed, draft.outputs)
            if scorer.length(trial) < scorer.length(draft):
                draft = trial
                break
        else:
            break
    return draft


def with_fractions(scorer: Scorer, draft: Draft) -> Draft:
    """The same formula, with 1/(2π) and the like spelled out."""
    expansions = (False, True) if draft.fit.error <= scorer.floor else (False,)
    forms = _forms(scorer, draft.nodes, draft.outputs, fractions=True, expansions=expansions)
    trials = sorted(
        (scorer.draft(*form, steps=0) for form in forms), key=lambda d: d.structure + d.constants
    )
    tolerance = 1.000001 * draft.fit.error + scorer.floor
    spelled = next((trial for trial in trials if trial.fit.error <= tolerance), draft)
    return spelled._replace(structure=draft.structure)


def _without_signs(draft: Draft) -> Iterator[np.ndarray]:
    """The nodes without any abs, which may cancel in pairs or never matter on the rows."""
    steps = np.flatnonzero(draft.nodes["op"] == ABS)
    if len(steps):
        nodes = draft.nodes.copy()
        nodes["op"][steps] = MAX  # Of the operand and itself.
        yield nodes


def _without_specks(scorer: Scorer, draft: Draft) -> Iterator[np.ndarray]:
    """The nodes without the summands that are lost in the noise, having no constant to snap."""
    nodes, X = draft.nodes.copy(), scorer.sample.X[:, :_GLANCE_ROWS]
    sums = np.flatnonzero(np.isin(nodes["op"], (ADD, SUB)))
    if not len(sums):
        return
    sizes = np.abs(Evaluator(draft.nodes, range(len(nodes)), len(X))(X, X.shape[1]))
    lost = sizes[sums] * math.sqrt(scorer.share(max(draft.fit.error, scorer.floor))) / 10
    drops_a, drops_b = (np.mean(sizes[nodes[side][sums]] < lost, axis=1) > 0.9 for side in "ab")
    if (drops_a | drops_b).any():
        first, second = sums[drops_a], sums[drops_b]
        nodes["a"][first], nodes["b"][second] = nodes["b"][first], nodes["a"][second]
        is_negated = drops_a & (nodes["op"][sums] == SUB)
        nodes["op"][sums[drops_a | drops_b]] = MAX  # Of the operand and itself.
        nodes["op"][sums[is_negated]] = NEG
        yield nodes


def _with_numbers_freed(scorer: Scorer, draft: Draft) -> Iterator[np.ndarray]:
    """The nodes refitted with their simple numbers free. A search holds on to those too fondly."""
    nodes = draft.nodes.copy()
    is_fixed = nodes["op"] == CONSTANT
    is_fixed[[node for node, role in uses_in(nodes, draft.outputs) if role is Role.NEUTRAL]] = False
    if is_fixed.any() and scorer.floor < draft.fit.error < math.inf:
        nodes["op"][is_fixed] = PARAMETER
        fit_parameters(nodes, draft.outputs, scorer.sample, scorer.loss, _STEPS)
        yield nodes


def rewritten(scorer: Scorer, nodes: np.ndarray, outputs: Sequence[int]) -> Draft:
    """The cheapest normal form, fitted; or the nodes as they are where none will do."""
    forms = list(_forms(scorer, nodes, outputs, fractions=False, expansions=(False, True)))
    forms.sort(key=lambda form: program_cost(form[0], form[1], scorer.prices))
    drafts = (scorer.draft(*form, _STEPS) for form in forms)
    if (draft := next(drafts, None)) and math.isfinite(draft.fit.error):
        # Only in an exact fit do spellings differ in their digits.
        return (
            min([draft, *drafts], key=scorer.length) if draft.fit.error <= scorer.floor else draft
        )
    if draft and scorer.grammar.requirements.unused(scorer.program(*draft[:2]).variables):
        return draft  # The nodes as they are would only seem to use the column, as 0*x does.
    form = scorer.grammar.dimensions.completed(nodes, outputs, scorer.sample.names)
    return scorer.draft(*form, _STEPS)


def _forms(
    scorer: Scorer,
    nodes: np.ndarray,
    outputs: Sequence[int],
    fractions: bool,
    expansions: Sequence[bool],
) -> Iterator[tuple[np.ndarray, list[int]]]:
    table = nodes[["op", "a", "b"]].tolist()
    sizes: list[int] = []
    for op, a, b in table:
        sizes.append(1 + (sizes[a] if op >= ADD else 0) + (sizes[b] if ADD <= op < NEG else 0))
    if max(sizes) > _MOST_EXPANDED_NODES:
        return
    grammar = scorer.grammar
    allowed = {*grammar.operators, *(NAME_OF[op] for op, _, _ in table if op >= ADD), *_SCALAR}
    allowed |= {"/"} if fractions else set()  # The draft has passed without it: this is for 1/3.
    styles = [(expand, False) for expand in expansions[: 2 if max(sizes) < 120 else 1]]
    # Groups of inputs leave fractions inside sums. A formula with few constants may be their law.
    has_groups = len(parameters_of(nodes)) <= _MOST_IN_A_LAW or bool(grammar.dimensions)
    for expand, clear in styles + [(False, True)] * has_groups:
        try:
            sums = Algebra(scorer.positive, expand, clear).read(nodes, outputs)
            origins = scorer.origins if fractions else None
            form = Speller(scorer.sample.names, allowed, fractions, origins).spell(sums)
            spelled, form = form[0], grammar.dimensions.completed(*form, scorer.sample.names)
            if fractions and form[0] is not spelled:
                continue  # A constant with a unit stays in one piece.
            program = scorer.program(*form)
        except ArithmeticError, ValueError, RecursionError:
            continue
        used = {step.op for step in program.steps} - ({"square"} if "**" in allowed else set())
        if used <= allowed and (
            grammar.is_well_formed(program) or not fractions and grammar.nests_well(program)
        ):
            yield form
