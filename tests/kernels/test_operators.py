"""Every operator's value and interval rule, against NumPy."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from lingp import Program
from lingp.kernels.operators import OPCODES, OPERATORS
from lingp.program.structure import Step

REFERENCE = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "min": np.minimum,
    "max": np.maximum,
    "neg": np.negative,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sgn": lambda x: np.heaviside(x, 1),
    "erf": special.erf,
    "gamma": special.gamma,
}
REFERENCE |= {name: getattr(np, name) for name in OPERATORS.keys() - REFERENCE.keys()}
CORRECTLY_ROUNDED = {"+", "-", "*", "/", "min", "max", "neg", "square", "sqrt", "abs", "sgn"}
precisions = pytest.mark.parametrize("dtype", [np.float64, np.float32])


def apply(name, *operands):
    names = ("a", "b")[: len(operands)]
    program = Program(names, (), (Step(name, (0, 1)[: len(names)]),), (len(names),))
    return program.evaluate(dict(zip(names, operands, strict=True)))


def expected(name, *operands):
    with np.errstate(all="ignore"):
        return REFERENCE[name](*(x.astype(float) for x in operands)).astype(operands[0].dtype)


def specials(dtype):
    info = np.finfo(dtype)
    ends = [info.smallest_subnormal, info.smallest_normal, info.max]
    values = np.array([0, 0.5, 1, 2, 3, 16, 17, np.pi, np.inf, np.nan, *ends], dtype)
    return np.concatenate([values, -values])


def whole_range(dtype, rng, count=20_000):
    """Every magnitude, then more where the functions change most and where they change method."""
    info = np.finfo(dtype)
    magnitudes = 2 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 1e-3, count)
    near_one = 1 + rng.choice([-1, 1], count) * 2 ** rng.uniform(-info.nmant, 0, count)
    quarter_turns = np.pi / 2 * np.round(10 ** rng.uniform(0, 7, count))
    even = [rng.uniform(0, end, count) for end in (1, 10, 110, 760, 1e5, 2e6)]
    values = np.concatenate([magnitudes, near_one, quarter_turns, *even])
    return np.concatenate([values * rng.choice([-1, 1], len(values)), specials(dtype)]).astype(
        dtype
    )


def assert_within(ulps, actual, wanted):
    info = np.finfo(wanted.dtype)
    assert actual.dtype == wanted.dtype
    np.testing.assert_allclose(actual, wanted, ulps * info.eps, ulps * info.smallest_subnormal)


def test_every_operator_has_its_own_code():
    assert sorted(operator.code for operator in OPERATORS.values()) == list(range(3, OPCODES))


@precisions
@pytest.mark.parametrize("name", [name for name in OPERATORS if name != "**"])
def test_values_over_the_whole_range(name, dtype):
    rng = np.random.default_rng(0)
    operands = [rng.permutation(whole_range(dtype, rng)) for _ in range(OPERATORS[name].arity)]
    ulps = 0 if name in CORRECTLY_ROUNDED else 4
    actual, wanted = apply(name, *operands), expected(name, *operands)
    if name in ("sin", "cos") and dtype == np.float32:  # Beside a far zero, π's digits run out.
        np.testing.assert_allclose(actual, wanted, ulps * np.finfo(dtype).eps, 1e-12)
    elif name == "gamma":  # SciPy gives 0 a little above the smallest number.
        np.testing.assert_allclose(actual, wanted, 32 * np.finfo(dtype).eps, 1e-300)
    else:
        assert_within(ulps, actual, wanted)


@precisions
@pytest.mark.parametrize("name", [name for name, op in OPERATORS.items() if op.arity == 2])
def test_every_pair_of_special_values(name, dtype):
    a, b = np.array(list(itertools.product(specials(dtype), repeat=2))).T
    ulps = 2 * np.finfo(dtype).maxexp if name == "**" else 0
    with np.errstate(all="ignore"):
        edge = np.isclose(np.abs(expected(name, a, b)), np.finfo(dtype).max) & (name == "**")
    assert_within(ulps, apply(name, a, b)[~edge], expected(name, a, b)[~edge])


@precisions
def test_powers_lose_no_more_than_the_rounding_of_their_logarithm(dtype):
    rng = np.random.default_rng(0)
    a = np.exp(rng.uniform(-8, 8, 20_000)).astype(dtype)
    b = rng.uniform(-8, 8, 20_000).astype(dtype)
    error = np.abs(apply("**", a, b) / expected("**", a, b) - 1)
    assert np.all(error <= np.finfo(dtype).eps * (3 + 2 * np.abs(b * np.log(a))))


@pytest.mark.parametrize("exponent", range(-18, 19))
def test_whole_powers_take_any_base(exponent):
    a = np.array([*np.linspace(-9, 9, 101), 0.0, -0.0, np.inf, -np.inf, np.nan])
    b = np.full_like(a, exponent)
    assert_within(128, apply("**", a, b), expected("**", a, b))


def test_small_whole_powers_are_exact():
    a = np.arange(-20.0, 21)
    for exponent in range(11):
        assert apply("**", a, exponent).tolist() == [int(x) ** exponent for x in a]


@precisions
@pytest.mark.parametrize("name", ["sin", "cos", "tanh"])
def test_bounded_functions_stay_in_the_domain_of_asin(name, dtype):
    peaks = np.pi / 2 * np.arange(-40, 41)[:, None] + np.linspace(-1e-3, 1e-3, 2001) ** 3 * 1e6
    assert np.abs(apply(name, peaks.astype(dtype))).max() == 1


@pytest.mark.parametrize("name", OPERATORS)
def test_a_rows_value_does_not_depend_on_the_other_rows(name):
    rng = np.random.default_rng(1)
    operands = [
        np.concatenate([rng.integers(1, 6, 20), rng.uniform(-3, 3, 50), [1e9]])
        for _ in range(OPERATORS[name].arity)
    ]
    alone = [apply(name, *row) for row in zip(*operands, strict=True)]
    # Rows that all have one whole exponent are multiplied out, which rounds differently.
    assert_within(16 if name == "**" else 0, apply(name, *operands), np.array(alone))


ENDS = st.floats(-12, 12).map(lambda x: round(x, 3)) | st.integers(-4, 4).map(float)
INTERVALS = st.tuples(ENDS, ENDS).map(sorted).map(tuple) | ENDS.map(lambda x: (x, x))


@pytest.mark.parametrize("name", OPERATORS)
@given(a=INTERVALS, b=INTERVALS)
def test_an_interval_is_the_range_of_values_or_is_refused_for_a_reason(name, a, b):
    box = (a, b)[: OPERATORS[name].arity]
    count = 2001 if len(box) == 1 else 21
    axes = [np.append(np.linspace(*ends, count), np.clip(0, *ends)) for ends in box]
    values = expected(name, *np.meshgrid(*axes))
    try:
        low, high = OPERATORS[name].interval(*box)
    except ArithmeticError, ValueError:
        pole = name == "tan" and np.abs(values).max() > 50
        negative_base = name == "**" and a[0] < 0 and b[0] != b[1]
        assert pole or negative_base or not np.isfinite(values).all()
        return
    slack = 1e-12 * max(1, abs(low), abs(high))
    assert low - slack <= values.min()
    assert values.max() <= high + slack
    assert (low, high) == pytest.approx((values.min(), values.max()), abs=1e-4)
