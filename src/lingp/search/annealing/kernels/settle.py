"""From a genome to a scored fit: read-out, inner constants, spare terms, cost."""

import math

from lingp.kernels.jit import helper, inlined
from lingp.kernels.operators import ADD, NEG
from lingp.kernels.tape import Record, run_nodes
from lingp.scoring.cost import EXACT, STEP_PRICE
from lingp.search.annealing.kernels.chain_state import total_cost
from lingp.search.annealing.kernels.marquardt import fit_parameters
from lingp.search.annealing.kernels.read_out import (
    find_loners,
    leave_one_out,
    read_out,
    remove_term,
)
from lingp.search.annealing.kernels.surcharge import surcharge_of


@inlined
def objective(chain: Record, error: float, cost: float) -> float:
    beyond = max(cost - chain.most_cost, 0.0) / STEP_PRICE
    return math.log(max(error, EXACT)) + chain.penalty * cost + 0.5 * beyond


@helper
def settle(chain: Record, fit: Record, steps: int, limit: float) -> float:
    """Fit a compact genome; return its objective, or infinity once it cannot be under `limit`."""
    chain.passes += 2 * fit.count + 8
    fit.surcharge = 0.0
    run_nodes(fit.tape, fit.nodes, 0, fit.count)
    if not read_out(chain, fit, 0, True):
        return math.inf
    # Spare terms may go afterwards, so allow for some saving.
    wanted = math.exp(limit - objective(chain, 1.0, total_cost(chain, fit) - 2 * STEP_PRICE))
    if not fit_parameters(chain, fit, steps, wanted):
        return math.inf
    for _ in range(fit.term_count + 1):
        spare = _sparest_term(chain, fit)
        if spare < 0:
            break
        remove_term(fit, spare)
        read_out(chain, fit, spare, True)
    cost = total_cost(chain, fit)
    if not _keeps_the_rules(chain.rules, fit):
        return math.inf
    fit.error = max(leave_one_out(chain, fit), EXACT)
    fit.surcharge = surcharge_of(fit, chain.real_rows)
    fit.cost = cost + fit.surcharge
    return objective(chain, fit.error, fit.cost) if fit.cost < math.inf else math.inf


@helper
def _sparest_term(chain: Record, fit: Record) -> int:
    """The term whose removal lowers the objective most, or -1. Also sets each term's saving."""
    find_loners(chain, fit)
    cost, last = total_cost(chain, fit), fit.term_count - 1
    sparest, lowest = -1, objective(chain, fit.squared_error, cost)
    for k in range(last + 1):
        term = fit.terms[k]
        fit.terms[k], fit.term_count = fit.terms[last], last
        fit.savings[k] = cost - total_cost(chain, fit)
        fit.terms[k], fit.term_count = term, last + 1
        error = fit.squared_error
        for output in range(chain.outputs):
            error += fit.shares[k + 1, output] ** 2
        without = objective(chain, error, cost - fit.savings[k])
        if without < lowest:
            sparest, lowest = k, without
    return sparest


@helper
def _keeps_the_rules(rules: Record, fit: Record) -> bool:
    """Check nestings, and the least size that the finished formula could have. Needs live marks."""
    size = fit.term_count - 1
    for index in range(fit.count):
        node = fit.nodes[index]
        node.first_user = 0  # Here: the opcodes at or below this node, as bits.
        if node.mark and node.op >= ADD:
            a, b = fit.nodes[node.a], fit.nodes[node.b]
            if (a.first_user | b.first_user) & rules.forbidden_inside[node.op]:
                return False
            node.first_user = a.first_user | b.first_user | (1 << node.op)
            size += 1 + (a.op < ADD) + (node.op < NEG and b.op < ADD)
    return size <= rules.max_size
