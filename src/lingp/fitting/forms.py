"""A user's own formula: the names in it that are not inputs are constants to fit."""

import math
from dataclasses import replace

import numpy as np

from lingp.errors import LingpError
from lingp.kernels.operators import VARIABLE
from lingp.program.builder import Builder
from lingp.program.program import Program
from lingp.refine.finished import Finished
from lingp.refine.finishing import Finisher
from lingp.scoring.newton import fit_parameters, parameters_of

_STARTS = 40
_MOST_CONSTANTS = 100


def fit_form(text: str, finisher: Finisher, seed: int) -> Finished:
    scorer = finisher.scorer
    form = Program.parse(text, scorer.grammar.custom)
    if len(form.outputs) != len(scorer.sample.Y):
        raise LingpError(
            f"the form {text!r} has {len(form.outputs)} output(s), not {len(scorer.sample.Y)}"
        )
    free = [name for name in form.variables if name not in scorer.sample.names]
    if len(free) > _MOST_CONSTANTS:
        raise LingpError(f"a form has at most {_MOST_CONSTANTS} constants to fit")
    builder = Builder(scorer.sample.names)
    arguments = [
        builder.constant(1.0, fitted=True) if name in free else builder.variable(name)
        for name in form.variables
    ]
    outputs = builder.include(form, arguments)
    nodes = _best_start(builder.nodes(), outputs, finisher, np.random.default_rng(seed))
    draft = scorer.draft(nodes, outputs, 200)
    if not math.isfinite(draft.fit.error):
        raise LingpError(f"the form {text!r} is undefined on some rows for every constant tried")
    found = finisher.finished(draft._replace(structure=0.0))  # No search had to pay for it.
    names = iter(free)
    constants = [
        replace(c, name=next(names)) if c.is_fitted else c for c in found.formula.constants
    ]
    return replace(found, formula=replace(found.formula, constants=tuple(constants)), form=text)


def _best_start(
    nodes: np.ndarray, outputs: list[int], finisher: Finisher, random: np.random.Generator
) -> np.ndarray:
    """Refine from all ones, then from guesses at the data's own scales; keep the best."""
    sample, loss, parameters = finisher.scorer.sample, finisher.scorer.loss, parameters_of(nodes)
    few = sample.take(slice(None, None, -(-sample.rows // 256)))
    used = few.X[nodes["a"][nodes["op"] == VARIABLE]]
    scales = np.abs(np.vstack([used, few.Y])).mean(axis=1)
    scales = np.concatenate([[1.0], scales[scales > 0], 1 / scales[scales > 0]])
    best, least = nodes.copy(), math.inf
    for _ in range(_STARTS if len(parameters) else 0):
        error = fit_parameters(nodes, outputs, few, loss, 25).error
        if error < least * 0.999:
            best, least = nodes.copy(), error
        signs = np.where(random.random(len(parameters)) < 0.25, -1, 1)
        guess = random.choice(scales, len(parameters)) * random.lognormal(0, 1, len(parameters))
        keeps = random.random(len(parameters)) < 0.3
        nodes["value"][parameters] = np.where(keeps, best["value"][parameters], signs * guess)
    return best
