"""One chain of simulated annealing on log(error) + λ·cost.

Quick moves change one term and are scored without refitting. Fitted moves may change any step,
shared or not, and pay for Levenberg-Marquardt.
"""

import math

import numpy as np

from lingp.kernels.jit import helper, kernel
from lingp.kernels.memory import row_at
from lingp.kernels.operators import ADD, MUL, NEG
from lingp.kernels.rng import below, uniform
from lingp.kernels.tape import Record, values_of
from lingp.scoring.cost import EXACT, STEP_PRICE
from lingp.search.annealing.kernels.chain_state import MAX_TERMS, copy_genome, total_cost
from lingp.search.annealing.kernels.edits import bend, edit, operand
from lingp.search.annealing.kernels.graft import graft
from lingp.search.annealing.kernels.grow import (
    chance,
    from_menu,
    rebuild,
    replace_everywhere,
    step,
    with_parameter,
)
from lingp.search.annealing.kernels.read_out import (
    INDEPENDENT,
    basis_row,
    error_with,
    project,
    remove_term,
    weigh,
)
from lingp.search.annealing.kernels.settle import objective, settle

_FITTING_STEPS = 6
_GRAFT_SHARE = 0.45  # Of the fitted moves.
_NEUTRAL = 0.05 * STEP_PRICE  # A change in log(error) that is worth less cost is no change.


@kernel
def anneal(chain: Record, fits: np.ndarray, best: np.ndarray) -> bool:
    """Settle the genome in fits[1] into fits[0], then walk until the budget is spent.

    best[k] keeps the genome of least error whose cost is about k steps.
    False if the start is undefined.
    """
    current, trial = fits[0], fits[1]
    for k in range(len(best)):
        best[k].error = math.inf
    copy_genome(trial, current)
    level = settle(chain, current, _FITTING_STEPS, math.inf)
    if level == math.inf:
        return False
    _remember(current, best)
    fitted_passes, budget = 0, chain.budget
    while chain.passes < budget:
        heat = chain.temperature * (1.0 - 0.9 * chain.passes / budget)
        limit = level - heat * math.log(1.0 - uniform(chain.random))
        before = chain.passes
        is_fitted = current.term_count > 0 and fitted_passes < chain.fitted_share * before
        if _propose(chain, current, trial, is_fitted, limit):
            steps = _FITTING_STEPS if is_fitted else 1
            reached = settle(chain, trial, steps, limit)
            if reached < math.inf:
                _remember(trial, best)
            if reached < limit:
                current, trial, level = trial, current, reached
                if current.error <= EXACT:  # All that is left is to shorten it.
                    budget = min(budget, chain.passes + chain.budget // 3)
        fitted_passes += chain.passes - before if is_fitted else 0
    return True


@helper
def _remember(fit: Record, best: np.ndarray) -> None:
    holder = best[min(int(fit.cost / STEP_PRICE), len(best) - 1)]
    if fit.error < holder.error:
        copy_genome(fit, holder)
        holder.error, holder.cost = fit.error, fit.cost


@helper
def _propose(chain: Record, fit: Record, trial: Record, is_fitted: bool, limit: float) -> bool:
    """Write a changed genome to `trial` if it deserves settling. `fit` ends as it began."""
    count, term_count = fit.count, fit.term_count
    for k in range(term_count):
        trial.terms[k] = fit.terms[k]
    fit.spoiled = False
    chain.candidates += 1
    chain.passes += 4
    if is_fitted:
        _fitted_move(chain, fit)
    else:
        _quick_move(chain, fit, limit)
    for k in range(term_count):  # The trial takes the new terms, and the fit gets its own back.
        chain.path[k] = trial.terms[k]
    if not fit.spoiled:
        copy_genome(fit, trial)
    for k in range(term_count):
        fit.terms[k] = chain.path[k]
    fit.count, fit.term_count = count, term_count
    return not fit.spoiled


@helper
def _quick_move(chain: Record, fit: Record, limit: float) -> None:
    """Make one new term, and let it join or replace whichever term gives the lowest objective."""
    n, terms, count = fit.tape.rows, fit.term_count, fit.count
    source = below(chain.random, terms) if terms and chance(chain, 0.75) else -1
    new = _new_term(chain, fit) if source < 0 else _mutate(chain, fit, source, False)
    values, row = values_of(fit.tape, fit.nodes, new), row_at(chain.scratch)
    squares = weigh(row, values, values[0], basis_row(fit, 0), n)
    if fit.spoiled or not 0.0 < squares < math.inf:
        fit.spoiled = True
        return
    outside = project(chain, fit, row, squares, terms + 1)
    # No cost can be saved beyond the replaced term's, so most places fail without being priced.
    ceiling = math.exp(limit - objective(chain, 1.0, fit.cost))
    slope = objective(chain, 1.0, fit.cost) - objective(chain, 1.0, fit.cost - 1.0)
    place, lowest = -1, limit
    for k in range(min(terms + 1, MAX_TERMS)):
        error = error_with(chain, fit, k, outside, INDEPENDENT * squares)
        saving = (fit.savings[k] if k < terms else 0.0) - 0.7 * STEP_PRICE
        if error * (1.0 - slope * saving) > ceiling:
            continue
        old = fit.terms[k]
        fit.terms[k], fit.term_count = new, max(terms, k + 1)
        cost = total_cost(chain, fit)
        fit.terms[k], fit.term_count = old, terms
        chain.passes += 1
        reached = objective(chain, error * fit.error / max(fit.squared_error, EXACT), cost)
        # Most moves that would pass only reword the fit, and settling them is the dear part.
        is_the_same = abs(error - fit.squared_error) <= _NEUTRAL * chain.penalty * fit.squared_error
        is_the_same |= outside <= INDEPENDENT * squares and fit.count <= count + 1
        if reached < lowest and not (is_the_same and cost > fit.cost - 0.01):
            place, lowest = k, reached
    fit.spoiled = place < 0
    if place >= 0:
        fit.terms[place], fit.term_count = new, max(terms, place + 1)


@helper
def _new_term(chain: Record, fit: Record) -> int:
    node, draw = operand(chain, fit), uniform(chain.random)
    if draw < 0.3:
        node = bend(chain, fit, node)
    if 0.15 < draw < 0.75:
        node = edit(chain, fit, node, from_menu(chain, chain.rules.quick_edits))
    return node


@helper
def _mutate(chain: Record, fit: Record, k: int, is_fitted: bool) -> int:
    """A copy of term k with one node, found by a random walk down from it, edited."""
    node, depth = fit.terms[k], 0
    while fit.nodes[node].op >= ADD and chance(chain, 0.72):
        takes_b = fit.nodes[node].op < NEG and chance(chain, 0.5)
        chain.path[depth] = 2 * node + takes_b
        node, depth = fit.nodes[node].b if takes_b else fit.nodes[node].a, depth + 1
    kind = from_menu(chain, chain.rules.fitted_edits if is_fitted else chain.rules.quick_edits)
    node, rescale = edit(chain, fit, node, kind), chance(chain, 0.7)
    for level in range(depth - 1, -1, -1):
        parent, takes_b = chain.path[level] >> 1, chain.path[level] & 1
        a = fit.nodes[parent].a if takes_b else node
        b = node if takes_b else fit.nodes[parent].b
        node = rebuild(chain, fit, parent, a, b, rescale)
    return node


@helper
def _fitted_move(chain: Record, fit: Record) -> None:
    if chance(chain, _GRAFT_SHARE):
        graft(chain, fit)
        return
    draw, count = uniform(chain.random), fit.count
    kind = from_menu(chain, chain.rules.fitted_edits)
    if draw < 0.15:
        folded = _fold(chain, fit)
        fit.terms[fit.term_count] = edit(chain, fit, folded, kind)
        fit.term_count += 1
    elif draw < 0.55:
        node = below(chain.random, count)
        replace_everywhere(chain, fit, node, edit(chain, fit, node, kind), count)
    else:
        k = below(chain.random, fit.term_count)
        fit.terms[k] = _mutate(chain, fit, k, True)


@helper
def _fold(chain: Record, fit: Record) -> int:
    """Take all terms, or some, out of the read-out, and return their weighted sum as one node."""
    output, lead = below(chain.random, chain.outputs), below(chain.random, fit.term_count)
    share = 1.0 if chance(chain, 0.5) else 1.5 / fit.term_count
    total, unit = fit.terms[lead], fit.weights[lead + 1, output]
    for k in range(fit.term_count - 1, -1, -1):
        if k != lead and chance(chain, share):
            ratio = fit.weights[k + 1, output] / unit
            total = step(
                chain, fit, ADD, total, with_parameter(chain, fit, MUL, fit.terms[k], ratio)
            )
            remove_term(fit, k)
        elif k == lead:
            remove_term(fit, k)
    if chance(chain, 0.4):
        total = with_parameter(chain, fit, ADD, total, fit.weights[0, output] / unit)
    return total
