"""Programs of every shape: printing, simplifying, size and evaluation."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lingp import LingpError, Program
from lingp.kernels.operators import OPERATORS
from lingp.program.printing import format_number
from lingp.program.structure import Step

FINITE = st.floats(allow_nan=False, allow_infinity=False)
NUMBERS = FINITE | st.sampled_from([0.0, -0.0, 1.0, 2.0, -2.0, 0.5, math.pi, -math.pi, 3e8])
NAMES = st.sampled_from(["x", "y", "pi", "u1", "uu2", "sin", "e5", "a b", "`", "1"]) | st.text()
# These round correctly, so NumPy gives the very same bits.
EXACT = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "neg": np.negative}
EXACT |= {"sqrt": np.sqrt, "square": np.square, "abs": np.abs}


@st.composite
def programs(draw, operators=tuple(OPERATORS), numbers=NUMBERS):
    variables = draw(st.lists(NAMES, min_size=1, max_size=3, unique=True))
    constants = draw(st.lists(numbers, max_size=3))
    slots, steps = len(variables) + len(constants), []
    for op in draw(st.lists(st.sampled_from(operators), max_size=14)):
        back = st.integers(1, slots) | st.integers(1, min(slots, 2))
        steps.append(Step(op, tuple(slots - draw(back) for _ in range(OPERATORS[op].arity))))
        slots += 1
    others = draw(st.lists(st.integers(0, slots - 1), max_size=2))
    return Program(tuple(variables), tuple(constants), tuple(steps), (slots - 1, *others))


def inputs(program, rows=40, dtype=float):
    rng = np.random.default_rng(0)
    return {name: rng.normal(1, 2, rows).astype(dtype) for name in program.variables}


def assert_same_bits(first, second):
    np.testing.assert_array_equal(first, second, strict=True)
    assert (np.signbit(first) == np.signbit(second))[~np.isnan(first)].all()


@settings(max_examples=300)
@given(programs())
def test_printed_and_simplified_programs_give_the_same_bits(program):
    values = inputs(program)
    simplified = program.simplified()
    for other in (Program.parse(str(program)), Program.parse(program.as_steps()), simplified):
        assert_same_bits(other.evaluate(values), program.evaluate(values))
    assert simplified.simplified() == simplified
    assert simplified.size <= program.size
    assert len(set(simplified.steps)) == len(simplified.steps)


@given(NUMBERS)
def test_a_printed_number_reads_back_exactly(number):
    assert Program.parse(format_number(number)).evaluate({}).item().hex() == number.hex()


@pytest.mark.parametrize(
    "text",
    [
        "x - (y - z) - x",
        "x/(y*z)*x",
        "(x**y)**z + x**(y**z)",
        "-x**2 + (-x)**2",
        "x*(-2.5) + (-2)**x + x**(-1)",
        "-(x + y)*min(x, 1e-05)",
        "3e+08*`a b`/(2*pi)",
    ],
)
def test_a_tidy_formula_prints_as_it_was_typed(text):
    assert str(Program.parse(text)) == text


@pytest.mark.parametrize("step", ["u = u*u + x", "u = sin(u)", "u = -u", "u = x**u", "u = x - u"])
@pytest.mark.parametrize("count", [49, 50, 98, 99, 100, 2000])
def test_programs_too_long_or_deep_for_a_formula_print_as_steps(step, count):
    program = Program.parse("u = x;" + f"{step};" * count)
    assert len(str(program)) < 50 * count
    assert Program.parse(str(program)) == program


def test_dead_steps_go_and_equal_steps_merge():
    steps = [Step("+", (0, 3)), Step("exp", (1,)), Step("+", (0, 4)), Step("*", (5, 7))]
    program = Program(("x", "y"), (9.0, 1.0, 1.0), tuple(steps), (8,))
    assert program.simplified() == Program.parse("u = x + 1; u*u")


def test_the_two_zeros_stay_apart():
    assert Program.parse("1/0; 1/-0").evaluate({}).tolist() == [math.inf, -math.inf]


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("x", 1),
        ("2.5", 1),
        ("x*x", 3),
        ("2*x + 1", 5),
        ("(x + y)*sin(x + y)", 5),
        ("x*y; x*y + z", 5),
    ],
)
def test_size_counts_a_shared_step_once(text, size):
    assert Program.parse(text).size == size


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ((("x", "x"), (), (), (0,)), "different names"),
        ((("x",), (math.nan,), (), (0,)), "finite"),
        ((("x",), (), (Step("zeta", (0,)),), (1,)), "step 1: unknown operator"),
        ((("x",), (), (Step("+", (0,)),), (1,)), "takes 2"),
        ((("x",), (), (Step("exp", (1,)),), (1,)), "earlier slot"),
        ((("x",), (), (Step("exp", (-1,)),), (1,)), "earlier slot"),
        ((("x",), (), (Step("exp", (0.0,)),), (1,)), "earlier slot"),
        ((("x",), (), (), (1,)), "outputs"),
        ((("x",), (), (), ()), "outputs"),
    ],
)
def test_an_invalid_program_cannot_be_made(parts, message):
    with pytest.raises(LingpError, match=message):
        Program(*parts)


@settings(max_examples=200)
@given(
    programs(tuple(EXACT), st.floats(-9, 9)),
    st.sampled_from([0, 1, 7, 511, 512, 513, 1024, 1025, 2500]),
    st.sampled_from([np.float64, np.float32]),
)
def test_evaluation_equals_numpy_step_by_step(program, rows, dtype):
    values = inputs(program, rows, dtype)
    with np.errstate(all="ignore"):
        slots = [*values.values(), *(np.full(rows, c, dtype) for c in program.constants)]
        for op, operands in program.steps:
            slots.append(EXACT[op](*(slots[slot] for slot in operands)))
    wanted = np.column_stack([slots[slot] for slot in program.outputs])
    assert_same_bits(program.evaluate(values).reshape(wanted.shape), wanted)
    for name, column in inputs(program, rows, dtype).items():
        assert_same_bits(values[name], column)


def test_values_broadcast_whatever_their_layout_and_type():
    x, y = np.arange(12).reshape(3, 4).T[::-1], np.array([0.5, 1, 2], ">f8")
    assert_same_bits(Program.parse("x/y + z").evaluate({"x": x, "y": y, "z": True}), x / y + 1)
    assert Program.parse("x; y").evaluate({"x": x, "y": y}).shape == (4, 3, 2)
    assert Program.parse("2").evaluate({"x": [5, 6]}).tolist() == [2, 2]


@pytest.mark.parametrize("y", [np.ones(2), np.ones(2, np.int8), np.ones(2, object), 1.0])
def test_float32_is_used_only_if_every_variable_is_float32(y):
    program, x = Program.parse("0.1*x/y"), np.ones(2, np.float32)
    assert program.evaluate({"x": x, "y": x}).dtype == np.float32
    assert program.evaluate({"x": x, "y": y}).tolist() == [0.1, 0.1]


def test_the_evaluator_that_models_use_stays_in_float64():
    x = np.ones((1, 2), np.float32)
    assert Program.parse("0.1*x").evaluator(x, 2).tolist() == [[0.1, 0.1]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"x": 1}, "no values.*'y'"),
        ({"x": [1, 2], "y": [1, 2, 3]}, r"'x' \(2,\), 'y' \(3,\)"),
        ({"x": 1, "y": ["tall"]}, "'y' must be real numbers"),
        ({"x": 1, "y": [1j]}, "'y' must be real numbers"),
        ({"x": 1, "y": [[1], [1, 2]]}, "'y' must be real numbers"),
    ],
)
def test_bad_values_are_named(values, message):
    with pytest.raises(LingpError, match=message):
        Program.parse("x + y").evaluate(values)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_threads_change_no_bit(dtype):
    program = Program.parse("u = x;" + "u = sin(u)*y + x;" * 20 + "u; x; 2")
    values = inputs(program, 250_003, dtype)
    alone = program.evaluate(values, n_jobs=1)
    with ThreadPoolExecutor(2) as callers:
        for result in callers.map(lambda n_jobs: program.evaluate(values, n_jobs), [1, 2, 3]):
            assert_same_bits(result, alone)


def test_using_a_program_does_not_change_its_pickle():
    program = Program.parse("2*x + 1")
    fresh = pickle.dumps(program)
    assert program.evaluate({"x": 1}) == 3
    assert pickle.dumps(program) == fresh
    assert pickle.loads(pickle.dumps(program)).evaluate({"x": 2}) == 5
