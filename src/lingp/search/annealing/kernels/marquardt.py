"""Levenberg-Marquardt for the constants inside terms, with the read-out projected out.

This is variable projection in Kaufman's form: the read-out is solved exactly at every step.
"""

import math

from lingp.kernels.cholesky import solve_damped
from lingp.kernels.gram_schmidt import orthogonalise
from lingp.kernels.jit import helper
from lingp.kernels.memory import add_scaled, dot, nth_row, scale_into
from lingp.kernels.operators import PARAMETER
from lingp.kernels.tape import Record, clear_adjoints, pull_back, run_nodes
from lingp.scoring.cost import EXACT
from lingp.search.annealing.kernels.chain_state import MAX_PARAMETERS
from lingp.search.annealing.kernels.read_out import basis_row, read_out, triangle_row


@helper
def list_parameters(chain: Record, fit: Record) -> int:
    count = 0
    for index in range(fit.count):
        if fit.nodes[index].op == PARAMETER and count < MAX_PARAMETERS:
            chain.parameters[count] = index
            count += 1
    return count


@helper
def find_tangents(chain: Record, fit: Record, count: int, output: int, everywhere: bool) -> None:
    """After the basis, write the output's slope in each parameter, outside the basis's span."""
    n, size = fit.tape.rows, fit.term_count + 1
    chain.passes += 5 * clear_adjoints(fit.tape, fit.nodes, fit.count, everywhere)
    for k in range(fit.term_count):
        if fit.nodes[fit.terms[k]].mark:
            adjoint = nth_row(fit.tape.adjoints, fit.terms[k], n)
            add_scaled(adjoint, fit.weights[k + 1, output], basis_row(fit, 0), n)
    pull_back(fit.tape, fit.nodes, fit.count)
    for p in range(count):
        row = basis_row(fit, size + p)
        scale_into(row, 1.0, nth_row(fit.tape.adjoints, chain.parameters[p], n), n)
        before = dot(row, row, n)
        after = orthogonalise(row, fit.basis, size, n, triangle_row(fit, size + p))
        if not after > 1e-18 * before:
            for i in range(n):  # The read-out already does all that this parameter could.
                row[i] = 0.0
    chain.passes += count * (2 * size + 3)


@helper
def _linearise(chain: Record, fit: Record, count: int) -> None:
    n, size = fit.tape.rows, fit.term_count + 1
    for p in range(count):
        chain.origin[p] = fit.nodes[chain.parameters[p]].value
        chain.gradient[p] = 0.0
        for q in range(p + 1):
            chain.curvature[p, q] = 0.0
    for output in range(chain.outputs):
        find_tangents(chain, fit, count, output, False)
        for p in range(count):
            row = basis_row(fit, size + p)
            chain.gradient[p] += dot(row, nth_row(fit.residuals, output, n), n)
            for q in range(p + 1):
                chain.curvature[p, q] += dot(row, basis_row(fit, size + q), n)
        chain.passes += count * (count + 3) // 2


@helper
def _move(chain: Record, fit: Record, count: int, length: float) -> float:
    """Take this much of the step, and return the squared error there."""
    for p in range(count):
        fit.nodes[chain.parameters[p]].value = chain.origin[p] + length * chain.step[p]
    run_nodes(fit.tape, fit.nodes, chain.parameters[0], fit.count)
    chain.passes += 2 * (fit.count - chain.parameters[0])
    first = 0
    while first < fit.term_count and fit.terms[first] < chain.parameters[0]:
        first += 1
    return fit.squared_error if read_out(chain, fit, first, False) else math.inf


@helper
def fit_parameters(chain: Record, fit: Record, steps: int, wanted: float) -> bool:
    """Take `steps` steps, more while each halves the error. False once `wanted` is hopeless."""
    count, damping = list_parameters(chain, fit), 1e-4
    taken = 0
    while count and taken < steps and fit.squared_error > 1e-4 * EXACT:
        error = fit.squared_error
        _linearise(chain, fit, count)
        gain = solve_damped(chain.curvature, chain.gradient, count, 1e-10, chain.factor, chain.step)
        if error - 1.5 * gain > wanted:
            return False
        if not gain > 0.15 * chain.penalty * error:
            break
        for _ in range(4):
            solve_damped(chain.curvature, chain.gradient, count, damping, chain.factor, chain.step)
            if _move(chain, fit, count, 1.0) < error:
                break
            damping = max(20.0 * damping, 1e-3 if gain < 0.9 * error else 0.0)
            taken += 1
        else:
            return error <= wanted and _move(chain, fit, count, 0.0) < math.inf
        damping *= 0.03
        taken += fit.squared_error > 0.5 * error
    return True
