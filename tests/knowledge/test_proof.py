import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lingp import Program
from lingp.kernels.operators import OPERATORS
from lingp.knowledge.proof import doubtful_point
from lingp.knowledge.statements import Reader

READER = Reader({"x": (0.0, 10.0), "z": (1.0, 2.0)}, {}, {"y": 0})


def is_proved(formula, text):
    return all(doubtful_point(Program.parse(formula), s, 1e-10) is None for s in READER.read(text))


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("x/(0.1 + x)", "increasing in x"),
        ("x/(0.1 + x)", "concave in x"),
        ("x**0.7/(2 + x**0.7)", "increasing in x"),
        ("z*sqrt(x)", "concave in x"),
        ("x**2 - 2*x*z + z**2 + 0.01", "y >= 0"),
        ("max(x, 3*z) + abs(x - 4)", "convex in x"),
        ("x + 2*(x >= 3)", "increasing in x"),
        ("z*exp(-x)", "y = z at x = 0"),
        ("z*(1 - exp(-x))", "y = 0 at x = 0"),
        ("z*(1 - exp(-x))", "0 <= y <= z"),
        ("(x - 3)**2", "decreasing in x for x <= 3"),
        ("log(z)", "increasing in x"),
    ],
)
def test_true_statements_are_proved(formula, text):
    assert is_proved(formula, text)


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("x - 0.01*exp(-((x - 3.3)*1e4)**2)", "increasing in x"),  # No sample would see the dip.
        ("x - 0.001*(x >= 3.3)", "increasing in x"),
        ("-1/(x - 3.3)", "increasing in x"),
        ("x**2 - 1e-3*abs(x - 3.3)", "convex in x"),
        ("x**2 + (x >= 3.3)", "convex in x"),
        ("x + log(z - 1.001)", "increasing in x"),
        ("x + z - 1.5", "y = 0 at x = 0"),
        ("x", "y <= 10 for 0 <= x <= 11"),
    ],
)
def test_false_statements_are_not(formula, text):
    assert not is_proved(formula, text)


@pytest.mark.parametrize("op", [op for op in OPERATORS if op.isalpha() and op != "gamma"])
def test_each_slope_is_that_of_its_operator(op):
    formula = f"{op}(x/20 + 0.1{', 0.3' * (OPERATORS[op].arity - 1)})"
    ends = Program.parse(formula).evaluate({"x": np.array([1.999, 2.001])})
    slope, near = np.diff(ends)[0] / 0.002, "increasing in x for 1.999 <= x <= 2.001"
    assert is_proved(f"{formula} - {slope - 1e-4}*x", near)
    assert not is_proved(f"{formula} - {slope + 1e-4}*x", near)


FORMULAS = st.recursive(
    st.sampled_from(["x", "z", "0.5", "3"]),
    lambda parts: (
        st.builds("({} {} {})".format, parts, st.sampled_from(["+", "-", "*", "/", "**"]), parts)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), parts, parts)
        | st.builds("{}({})".format, st.sampled_from(["sqrt", "tanh", "sin", "abs", "sgn"]), parts)
    ),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(FORMULAS)
def test_what_is_proved_holds_on_a_grid(formula):
    x, z = np.meshgrid(np.linspace(0, 10, 201), np.linspace(1, 2, 11))
    values = Program.parse(f"{formula} + 0*x").evaluate({"x": x, "z": z})
    for order, text in enumerate(["y >= 0", "increasing in x", "convex in x"]):
        assert not is_proved(formula, text) or np.diff(values, order).min() > -1e-8
