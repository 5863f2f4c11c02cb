"""The compiled cost, against sums worked out from the table of prices."""

import math

import pytest

from lingp import Program
from lingp.scoring.prices import price_list, program_cost

PRICES = price_list(2)
INPUT, NUMBER, _ = PRICES["leaves"]
TIMES, PLUS, OVER, EXP, SIN = (math.log(7400 / n) for n in (2774, 1271, 1146, 129, 39))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("x", INPUT),
        ("-(3*x + 2)/5", INPUT + 3 * NUMBER),
        ("x*y + x", 3 * INPUT + TIMES + PLUS),
        ("x/(y + 2)", 2 * INPUT + NUMBER + OVER),
        ("exp(x*y)", 2 * INPUT + TIMES + EXP),
        ("sin(exp(x*y))", 2 * INPUT + TIMES + EXP + SIN + 3),
        ("u = x*y; u*exp(u)", 2 * INPUT + 2 * TIMES + EXP + PRICES["reuse"]),
        # The common shapes.
        ("exp(3*x)", INPUT + NUMBER + 0.7),
        ("x/(x + 2)", INPUT + NUMBER + 0.7),
        ("5/(1 + exp(3*x))", INPUT + 3 * NUMBER + 0.7),
        ("exp(3*square(x - 2))", INPUT + 2 * NUMBER + 1.7 + 1.5),
    ],
)
def test_cost(text, wanted):
    program = Program.parse(text)
    assert program_cost(program.nodes, program.outputs, PRICES) == pytest.approx(wanted)
