"""Random edits: each takes a node and returns a new one to stand in its place."""

import math

from lingp.kernels.jit import helper
from lingp.kernels.operators import (
    ABS,
    ADD,
    CONSTANT,
    COS,
    DIV,
    EXP,
    LOG,
    MAX,
    MIN,
    MUL,
    NEG,
    PARAMETER,
    POW,
    SIN,
    SQRT,
    SQUARE,
    SUB,
    VARIABLE,
    is_number,
)
from lingp.kernels.rng import below, normal, uniform
from lingp.kernels.tape import Record
from lingp.search.annealing.kernels.grow import (
    chance,
    extremes,
    from_menu,
    glance,
    number,
    push,
    step,
    variable,
    with_parameter,
)

COMBINE, WRAP, UNWRAP, REPLACE, SWITCH, SHIFT, SCALE, BEND, MODULATE, BLEND, MACRO = range(11)


@helper
def operand(chain: Record, fit: Record) -> int:
    """A variable, a step that exists already, or a new step or product of variables."""
    draw = uniform(chain.random)
    if draw < 0.25 and fit.count:
        known = below(chain.random, fit.count)
        if fit.nodes[known].op >= ADD:
            return known
    first = variable(chain, fit)
    if draw < 0.7:
        return first
    if draw > 0.96:
        for _ in range(2 + below(chain.random, 2)):
            op = MUL if chance(chain, 0.5) else DIV
            first = step(chain, fit, op, first, variable(chain, fit))
        return first
    menu = from_menu(chain, chain.rules.unary if draw < 0.85 else chain.rules.binary)
    return step(chain, fit, menu, first, first if menu >= NEG else variable(chain, fit))


@helper
def edit(chain: Record, fit: Record, node: int, kind: int) -> int:
    old = fit.nodes[node]
    if is_number(old.op):
        return _edit_number(chain, fit, node)
    if old.op == VARIABLE and kind in (UNWRAP, SWITCH):
        return variable(chain, fit)
    if kind == UNWRAP:
        takes_b = fit.nodes[old.b].op not in (CONSTANT, PARAMETER) and chance(chain, 0.4)
        return old.b if takes_b else old.a
    if kind == SWITCH:
        op = from_menu(chain, chain.rules.binary if old.op < NEG else chain.rules.unary)
        a, b = (old.b, old.a) if chance(chain, 0.25) else (old.a, old.b)
        return step(chain, fit, op, a, b)
    if kind == WRAP:
        return step(chain, fit, from_menu(chain, chain.rules.unary), node, node)
    if kind == BEND:
        return bend(chain, fit, node)
    if kind in (SHIFT, SCALE):
        return _scalar_step(chain, fit, node, kind == SHIFT)
    if kind == MACRO:
        return _expand_macro(chain, fit, node)
    other = operand(chain, fit)
    if kind == REPLACE:
        return other
    if kind == MODULATE:
        op = MUL if chance(chain, 0.8) else DIV
        return step(chain, fit, op, node, bend(chain, fit, other))
    op = from_menu(chain, chain.rules.binary)
    if kind == BLEND:
        ratio = glance(chain, fit, node)[1] / glance(chain, fit, other)[1]
        other = with_parameter(chain, fit, MUL, other, 0.6 * ratio * normal(chain.random))
        op = op if op in (MIN, MAX) else ADD
    a, b = (other, node) if chance(chain, 0.25) else (node, other)
    return step(chain, fit, op, a, b)


@helper
def _edit_number(chain: Record, fit: Record, node: int) -> int:
    """Snap a parameter to a multiple of a half, or move a number, which may free it."""
    value, fitted = fit.nodes[node].value, fit.nodes[node].op == PARAMETER
    draw, noise = uniform(chain.random), normal(chain.random)
    if fitted and draw < 0.5 and 0.3 < abs(value) < 6.5:
        value = math.floor(value + 0.5) if draw < 0.2 else math.floor(2.0 * value + 0.5) / 2.0
        fitted = False
    elif not fitted and draw < 0.5:
        value += math.copysign(1.0, noise)
    else:
        value *= 1.0 + noise * (1.0 if draw > 0.8 else 0.1)
        fitted = True
    return number(chain, fit, value, fitted)


@helper
def _scalar_step(chain: Record, fit: Record, node: int, shift: bool) -> int:
    noise = normal(chain.random)
    if chance(chain, 0.5):
        value = (1.0 if shift else 2.0) if abs(noise) < 1.5 else (2.0 if shift else 3.0)
        op = (ADD if shift else MUL) if noise > 0 else (SUB if shift else DIV)
        exact = number(chain, fit, value, False)
        a, b = (exact, node) if noise < 0 and chance(chain, 0.5) else (node, exact)
        return step(chain, fit, op, a, b)
    typical, spread = glance(chain, fit, node)
    value = noise * spread - typical if shift else math.exp(0.7 * noise)
    return with_parameter(chain, fit, ADD if shift else MUL, node, value)


@helper
def bend(chain: Record, fit: Record, node: int) -> int:
    """A non-linear function of the node, with constants that suit the node's values."""
    op, noise = from_menu(chain, chain.rules.bends), normal(chain.random)
    typical, spread = glance(chain, fit, node)
    if op in (MIN, MAX):
        return with_parameter(chain, fit, op, node, typical)
    if op == POW:
        exponent = float(below(chain.random, 10) - 4) if chance(chain, 0.5) else 1.5 * noise
        return step(chain, fit, op, node, number(chain, fit, exponent, exponent % 1.0 != 0.0))
    if op in (ADD, SQUARE, ABS):
        node = with_parameter(chain, fit, ADD, node, (op == ADD) * noise * spread - typical)
        return node if op == ADD else step(chain, fit, op, node, node)
    if op in (LOG, SQRT, DIV):  # Put the singularity beyond one end of the values.
        low, high = extremes(chain, fit, node)
        gap = 0.3 * (high - low) * math.exp(noise)
        if chance(chain, 0.6):
            node = with_parameter(chain, fit, ADD, node, gap - low)
        else:
            node = step(chain, fit, SUB, number(chain, fit, high + gap, True), node)
        return step(chain, fit, op, number(chain, fit, 1.0, False) if op == DIV else node, node)
    is_wave = op in (SIN, COS)
    rate = math.exp(noise * (1.2 if is_wave else 0.7)) * (1.5 if is_wave else 0.8) / spread
    rate = -rate if op == EXP and chance(chain, 0.7) else rate
    node = with_parameter(chain, fit, MUL, node, rate)
    if op != EXP and chance(chain, 0.5):
        node = with_parameter(chain, fit, ADD, node, -rate * typical)
    return step(chain, fit, op, node, node)


@helper
def _expand_macro(chain: Record, fit: Record, node: int) -> int:
    """Apply a custom operator; `node` is its first argument."""
    rules, base = chain.rules, fit.count
    macro = below(chain.random, rules.macro_count)
    first, end = rules.macro_starts[macro], rules.macro_starts[macro + 1]
    for index in range(first, end):
        part = rules.macros[index]
        if part.op == VARIABLE:
            base = node if index == first else variable(chain, fit)
        else:
            a, b = rules.macros[first + part.a].mark, rules.macros[first + part.b].mark
            base = push(chain, fit, part.op, a, b, part.value)
        part.mark = base
    return base
