"""From a problem to what its chains read."""

import numpy as np

from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.scoring.caution import Caution
from lingp.scoring.losses import loss_of
from lingp.search.annealing.refitting import SearchData
from lingp.search.annealing.rules import rules_for
from lingp.search.annealing.views import View, views_of
from lingp.search.shapes import shapes_in

_MOST_CELLS, _FEWEST_JUDGED = 2_000_000, 1000  # Each view has a copy of the judged rows.
_FRESH_ROWS = 50_000


def prepared(problem: Problem, grammar: Grammar, judged_rows: int, seed: int) -> SearchData:
    common, fresh, loss = problem, None, loss_of(problem)
    judged_rows = min(judged_rows, max(_MOST_CELLS // max(len(problem.X), 1), _FEWEST_JUDGED))
    if problem.rows > judged_rows + 1000:
        count = min(problem.rows, judged_rows + _FRESH_ROWS)
        rows = np.random.default_rng(seed).choice(problem.rows, count, replace=False)
        common, fresh = map(problem.take, np.split(rows, [judged_rows]))
    views = [View()]
    if loss.is_quadratic and len(problem.Y) == 1:
        views = views_of(common, loss.weights(common), grammar)
    rules, caution = rules_for(grammar, len(problem.X)), Caution(common.X, problem.rows)
    shapes = tuple(shapes_in(grammar)) if problem.names else ()
    return SearchData(
        common, fresh, loss, rules, tuple(views), shapes, caution, grammar.requirements.probes
    )
