"""Edits, grafts and growth leave a valid program, whose running values equal fresh ones."""

import ctypes

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lingp import Program
from lingp.kernels.jit import kernel
from lingp.kernels.operators import ADD, CONSTANT, MUL, OPERATORS, PARAMETER, VARIABLE, arity
from lingp.kernels.rng import new_state
from lingp.problem.grammar import Grammar
from lingp.program.builder import Builder
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.kernels import edits
from lingp.search.annealing.kernels.chain_state import MAX_NODES
from lingp.search.annealing.kernels.graft import graft
from lingp.search.annealing.kernels.grow import replace_everywhere, with_parameter
from lingp.search.annealing.rules import rules_for
from lingp.search.annealing.workspace import Walk, Workspace, sample_of

ROWS, NAMES = 45, ("x", "z")
RANDOM = np.random.default_rng(0)
X = x, z = RANDOM.uniform(1, 3, (2, ROWS))
Y = np.sin(1.3 * x) * (1 + 0.2 * z) + 0.01 * RANDOM.normal(size=ROWS)
SAMPLE = sample_of(X, Y[None], np.ones(ROWS))
WORKSPACE = Workspace()
GRAFT = -1
TERMS = ["sin(1.3*x)", "x; z", "u = x*z; exp(-0.5*u); u/(x + 2.5); sqrt(z)"]
GRAMMARS = [
    Grammar.from_options([*OPERATORS, "bump(a, b) = b*exp(-a**2)"]),
    Grammar.from_options(["+", "*", "twice(a) = a + a"]),
    Grammar.from_options(["/", "log", "over(a, b) = a/b"]),
]
seeds = st.integers(0, 2**32)


@kernel
def move(chain, fit, kind, node):
    count = fit.count
    if kind == GRAFT:
        graft(chain, fit)
    else:
        replace_everywhere(chain, fit, node, edits.edit(chain, fit, node, kind), count)


@kernel
def apply_parameter(chain, fit, op, node, value):
    count = fit.count
    replace_everywhere(chain, fit, node, with_parameter(chain, fit, op, node, value), count)


def genome_of(terms, free=True):
    builder = Builder(NAMES)
    roots, nodes = builder.include(Program.parse(terms)), builder.nodes()
    nodes["op"][nodes["op"] == CONSTANT] = PARAMETER if free else CONSTANT
    return Genome(nodes, np.array(roots))


def settled(genome, grammar=GRAMMARS[0], seed=0):
    """The chain and its fit, with room to grow, as they are before the first move."""
    WORKSPACE.begin(rules_for(grammar, len(NAMES)), new_state(seed))
    assert WORKSPACE.walk(SAMPLE, genome, Walk(penalty=1e-6, work=1))
    fit = WORKSPACE._fits[0]
    fit["spoiled"] = False
    return WORKSPACE._chain, fit


def nodes_of(fit):
    return fit["nodes"][: fit["count"]].copy()


def terms_of(fit):
    return fit["terms"][: fit["term_count"]]


def fresh_values(nodes, roots):
    program = Program.from_nodes(nodes, roots, NAMES)
    return program.evaluate({"x": x, "z": z}).reshape(ROWS, -1).T


def running_values(fit, node):
    address = int(fit["tape"]["values"] + 8 * node * fit["tape"]["rows"])
    return np.array((ctypes.c_double * ROWS).from_address(address))


def assert_valid(nodes, terms):
    for index, (op, a, b, value) in enumerate(nodes[["op", "a", "b", "value"]].tolist()):
        if op >= ADD:
            assert 0 <= a < index and 0 <= b < index and (arity(op) == 2 or a == b)
        else:
            assert 0 <= a < len(NAMES) if op == VARIABLE else np.isfinite(value)
    assert all(0 <= term < len(nodes) for term in terms)


def left_out_error(nodes, terms):
    columns = fresh_values(nodes, terms) if len(terms) else np.zeros((0, ROWS))
    basis = np.linalg.qr(np.column_stack([np.ones(ROWS), *(c - c[0] for c in columns)]))[0]
    missed = (Y - basis @ (Y @ basis)) / (1 - np.sum(basis**2, axis=1))
    return np.mean(missed**2) / np.var(Y)


@pytest.mark.parametrize("kind", range(GRAFT, edits.MACRO + 1))
@given(terms=st.sampled_from(TERMS), grammar=st.sampled_from(GRAMMARS), seed=seeds)
def test_a_move_only_adds_valid_and_allowed_steps_and_evaluates_them(kind, terms, grammar, seed):
    chain, fit = settled(genome_of(terms), grammar, seed)
    before, fields = nodes_of(fit), ["op", "a", "b", "value"]
    move(chain, fit, kind, seed % len(before))
    nodes = nodes_of(fit)
    assert nodes[fields][: len(before)].tolist() == before[fields].tolist()
    if fit["spoiled"]:
        return
    assert_valid(nodes, terms_of(fit))
    allowed = {OPERATORS[name].code for name in grammar.operators}
    assert set(nodes["op"]) <= {VARIABLE, CONSTANT, PARAMETER, *allowed, *before["op"]}
    for node in np.flatnonzero(nodes["op"] != VARIABLE):
        assert_allclose(running_values(fit, node), fresh_values(nodes, [node])[0], rtol=1e-9)


@pytest.mark.parametrize("kind", range(GRAFT, edits.MACRO + 1))
def test_every_kind_of_move_can_change_the_terms(kind):
    def changes(seed):
        chain, fit = settled(genome_of(TERMS[0]), seed=seed)
        before = fresh_values(nodes_of(fit), terms_of(fit))
        move(chain, fit, kind, terms_of(fit)[0])
        return not fit["spoiled"] and (fresh_values(nodes_of(fit), terms_of(fit)) != before).any()

    assert sum(map(changes, range(20))) >= 10


def test_grafts_supply_a_missing_factor():
    shares = []
    for seed in range(60):
        chain, fit = settled(genome_of(TERMS[0]), seed=seed)
        move(chain, fit, GRAFT, 0)
        if not fit["spoiled"]:
            shares.append(left_out_error(nodes_of(fit), terms_of(fit)) / fit["error"])
    assert np.median(shares) < 1
    assert min(shares) < 0.1


@given(op=st.sampled_from([ADD, MUL]), value=st.floats(0.1, 3), seed=seeds)
def test_a_shared_step_is_replaced_in_every_term(op, value, seed):
    chain, fit = settled(genome_of("u = x*z; sin(u); u/(x + 2); z", free=False), seed=seed)
    (shared,) = np.flatnonzero(nodes_of(fit)["op"] == MUL)
    apply_parameter(chain, fit, op, shared, value)
    u = x * z + value if op == ADD else x * z * value
    found = fresh_values(nodes_of(fit), terms_of(fit))
    assert_allclose(found, [np.sin(u), u / (x + 2), z], atol=1e-12)


def test_a_second_factor_joins_the_first():
    chain, fit = settled(genome_of("sin(x*1.3)"))
    nodes = nodes_of(fit)
    (rate,), (product,) = nodes["value"][nodes["op"] == PARAMETER], np.where(nodes["op"] == MUL)[0]
    apply_parameter(chain, fit, MUL, product, 2.0)
    assert Program.from_nodes(nodes_of(fit), terms_of(fit), NAMES).constants == (2 * rate,)


def test_a_full_program_spoils_the_move_and_stays_valid():
    chain, fit = settled(genome_of(TERMS[2]))
    for _ in range(MAX_NODES):
        apply_parameter(chain, fit, ADD, terms_of(fit)[0], 1.0)
    assert fit["spoiled"] and fit["count"] == MAX_NODES
    assert_valid(nodes_of(fit), terms_of(fit))


@given(terms=st.sampled_from(TERMS), fitted_share=st.sampled_from([0.0, 0.5]), seed=seeds)
def test_a_chain_reports_the_errors_that_a_fresh_fit_gives(terms, fitted_share, seed):
    WORKSPACE.begin(rules_for(Grammar(), len(NAMES)), new_state(seed))
    walk = Walk(penalty=0.02, temperature=0.1, work=2e6, fitted_share=fitted_share)
    met = WORKSPACE.walk(SAMPLE, genome_of(terms), walk)
    assert met and WORKSPACE.candidates > 10
    for genome in met:
        assert_valid(genome.nodes, genome.terms)
        assert genome.error == pytest.approx(left_out_error(genome.nodes, genome.terms), rel=1e-5)
