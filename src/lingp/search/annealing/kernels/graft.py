"""Growth that the residual guides: find what is missing at an inner node, and put it there.

With A the slope of the output in node u, changing u to u + c·v moves the output by c·A·v, and
changing it to u·(1 + c·v) moves it by c·A·u·v. So candidates v are scored by one projection each,
against a basis that includes what refitting the existing constants could do.
"""

import math

from lingp.kernels.gram_schmidt import orthogonalise
from lingp.kernels.jit import helper
from lingp.kernels.memory import add_scaled, fill, multiply_into, nth_row, scale_into
from lingp.kernels.operators import ADD, DIV, EXP, LOG, MUL, POW, SQRT, SQUARE
from lingp.kernels.rng import below, uniform
from lingp.kernels.tape import Record, values_of
from lingp.scoring.cost import STEP_PRICE
from lingp.search.annealing.kernels.edits import operand
from lingp.search.annealing.kernels.grow import (
    chance,
    extremes,
    number,
    replace_everywhere,
    step,
    variable,
    with_parameter,
)
from lingp.search.annealing.kernels.marquardt import find_tangents, list_parameters
from lingp.search.annealing.kernels.read_out import (
    basis_row,
    project,
    triangle_row,
    weigh,
)

_TRIES = 24


@helper
def graft(chain: Record, fit: Record) -> None:
    count, n, draw = fit.count, fit.tape.rows, uniform(chain.random)
    node, output = below(chain.random, count), below(chain.random, chain.outputs)
    if draw < 0.4:
        node = fit.terms[below(chain.random, fit.term_count)]
    size = _extend_basis(chain, fit, output)
    lever, adjoint = nth_row(chain.scratch, 1, n), nth_row(fit.tape.adjoints, node, n)
    on_all_terms = draw < 0.2 and fit.term_count > 1
    multiplies = on_all_terms or chance(chain, 0.65)
    if on_all_terms:
        fill(lever, 0.0, n)
        for k in range(fit.term_count):
            add_scaled(
                lever, fit.weights[k + 1, output], values_of(fit.tape, fit.nodes, fit.terms[k]), n
            )
        for i in range(n):
            lever[i] *= basis_row(fit, 0)[i]
    elif multiplies:
        multiply_into(lever, adjoint, values_of(fit.tape, fit.nodes, node), n)
    else:
        scale_into(lever, 1.0, adjoint, n)
    missing, weight = _climb(chain, fit, size, output)
    if missing < 0:
        fit.spoiled = True
        return
    if multiplies:
        op, other = _factor(chain, fit, missing, weight)
    else:
        op, other = ADD, with_parameter(chain, fit, MUL, missing, weight)
    if on_all_terms:
        for k in range(fit.term_count):
            fit.terms[k] = step(chain, fit, op, fit.terms[k], other)
    else:
        replace_everywhere(chain, fit, node, step(chain, fit, op, node, other), count)


@helper
def _extend_basis(chain: Record, fit: Record, output: int) -> int:
    """Add the parameters' tangents to the basis, and return its size."""
    count, size, n = list_parameters(chain, fit), fit.term_count + 1, fit.tape.rows
    find_tangents(chain, fit, count, output, True)
    for k in range(size, size + count):
        row = basis_row(fit, k)
        squares = orthogonalise(row, fit.basis, k, n, triangle_row(fit, k))
        scale = 1.0 / math.sqrt(squares) if squares > 0.0 else 0.0
        for i in range(n):
            row[i] *= scale
        chain.passes += 2 * k
    return size + count


@helper
def _climb(chain: Record, fit: Record, size: int, output: int) -> tuple[int, float]:
    """Hill-climb to the v that explains most of the residual; return it and its weight c."""
    n = fit.tape.rows
    row, lever = nth_row(chain.scratch, 0, n), nth_row(chain.scratch, 1, n)
    best, best_weight, best_gain = -1, 0.0, 0.0
    for attempt in range(_TRIES):
        count, grows = fit.count, best >= 0 and attempt >= _TRIES // 4
        candidate = _vary(chain, fit, best) if grows else operand(chain, fit)
        squares = weigh(row, values_of(fit.tape, fit.nodes, candidate), 0.0, lever, n)
        outside = project(chain, fit, row, squares, size)
        gain = chain.pulls[output] ** 2 / outside
        hurdle = best_gain + grows * STEP_PRICE * chain.penalty * (fit.squared_error - best_gain)
        if not fit.spoiled and outside > 1e-8 * squares and gain > hurdle:
            best, best_weight, best_gain = candidate, chain.pulls[output] / outside, gain
        else:
            fit.count, fit.spoiled = count, False
    chain.candidates += _TRIES
    return best if best_gain > STEP_PRICE * chain.penalty * fit.squared_error else -1, best_weight


@helper
def _vary(chain: Record, fit: Record, node: int) -> int:
    draw = uniform(chain.random)
    if draw < 0.15:
        return step(chain, fit, SQUARE if draw < 0.1 else LOG, node, node)
    other = variable(chain, fit) if draw < 0.7 else operand(chain, fit)
    if draw < 0.25:
        return step(chain, fit, DIV, other, node)
    return step(chain, fit, MUL if chance(chain, 0.5) else DIV, node, other)


@helper
def _factor(chain: Record, fit: Record, v: int, c: float) -> tuple[int, int]:
    """An operator and operand that multiply by f(c·v), for some f(t) that begins 1 + t."""
    if fit.nodes[v].op == LOG and chance(chain, 0.7):  # exp(c·log w) is a power.
        return MUL, with_parameter(chain, fit, POW, fit.nodes[v].a, c)
    low, high = extremes(chain, fit, v)
    c /= max(1.0, 1.5 * abs(c) * max(-low, high))
    form = below(chain.random, 6)
    rate = (c, c, -c, -c, 2.0 * c, -2.0 * c)[form]
    factor = with_parameter(chain, fit, MUL, v, rate if form < 4 else 0.7 * rate)
    if form == 0:
        factor = step(chain, fit, EXP, factor, factor)
    else:
        factor = step(chain, fit, ADD, factor, number(chain, fit, 1.0, False))
    if form >= 4:
        factor = step(chain, fit, SQRT, factor, factor)
    return DIV if rate * c < 0.0 else MUL, factor
