"""Compaction and cost, against formulas written out as nested tuples."""

import numpy as np
import pytest

from lingp.kernels.nodes import DEAD, NODE, compact
from lingp.kernels.operators import (
    ADD,
    CONSTANT,
    DIV,
    MUL,
    NEG,
    OPCODES,
    PARAMETER,
    SIN,
    SUB,
    VARIABLE,
)
from lingp.scoring.cost import cost_of
from lingp.scoring.prices import price_list

# Random prices by opcode, with none of the discounts for shapes.
PRICES, REUSE, RECORD = np.random.default_rng(0).uniform(1, 2, OPCODES), 0.37, price_list(2)
RECORD["leaves"], RECORD["steps"] = PRICES[:ADD], PRICES
RECORD["reuse"], RECORD["saturation"] = REUSE, PRICES[DIV]


def random_nodes(seed):
    rng = np.random.default_rng(seed)
    nodes = np.zeros(30, NODE)
    for index, node in enumerate(nodes):
        op = rng.integers(ADD) if index < 5 else rng.choice([VARIABLE, ADD, SUB, MUL, DIV, SIN])
        a, b = rng.integers(min(index, rng.choice([3, 30])) if op >= ADD else 2, size=2)
        node["op"], node["a"], node["b"] = op, a, a if op >= NEG else b
        node["value"], node["mark"], node["first_user"] = rng.integers(2, size=3)
    nodes["value"][nodes["op"] == PARAMETER] = rng.random()
    return nodes, rng.integers(30, size=6)


def trees(nodes):
    """Parameters are told apart by their place, since equal ones may be fitted to differ."""
    found = []
    for index, (op, a, b, value) in enumerate(nodes[["op", "a", "b", "value"]].tolist()):
        if op >= ADD:
            found.append((op, found[a], found[b]) if op < NEG else (op, found[a]))
        else:
            found.append((op, {VARIABLE: a, CONSTANT: value, PARAMETER: index}[op]))
    return found


def operands(tree):
    return tree[1:] if tree[0] >= ADD else ()


def parts(forest):
    return {part for tree in forest for part in (tree, *parts(operands(tree)))}


@pytest.mark.parametrize("seed", range(40))
def test_compaction_keeps_each_live_part_once(seed):
    nodes, roots = random_nodes(seed)
    before, out, moved = trees(nodes), np.zeros_like(nodes), roots.copy()
    count = compact(nodes, len(nodes), moved, len(moved), out)
    assert count == len(parts(before[root] for root in roots))
    assert moved.tolist() == nodes["mark"][roots].tolist()
    for old in nodes[nodes["mark"] != DEAD]:
        new = out[old["mark"]]
        assert new["op"] == old["op"]
        if old["op"] >= ADD:
            assert [new["a"], new["b"]] == nodes["mark"][[old["a"], old["b"]]].tolist()
            assert max(new["a"], new["b"]) < old["mark"] < count
        else:
            field = "a" if old["op"] == VARIABLE else "value"
            assert new[field] == old[field]


@pytest.mark.parametrize("seed", range(40))
def test_cost_is_each_part_at_its_first_use_and_a_fee_after(seed):
    nodes, roots = random_nodes(seed)
    live, seen = np.zeros_like(nodes), set()
    count = compact(nodes, len(nodes), roots, len(roots), live)

    def price(tree):
        op = tree[0]
        if op in (VARIABLE, CONSTANT):
            return PRICES[op]
        if tree in seen:
            return REUSE
        seen.add(tree)
        has_number = any(operand[0] in (CONSTANT, PARAMETER) for operand in operands(tree))
        is_scalar = op in (ADD, SUB, MUL) and has_number
        is_scalar |= op == DIV and operands(tree)[1][0] in (CONSTANT, PARAMETER)
        return (0 if is_scalar else PRICES[op]) + sum(map(price, operands(tree)))

    wanted = sum(price(trees(live[:count])[root]) for root in roots[:3])
    assert cost_of(live, count, roots, 3, RECORD) == pytest.approx(wanted)
