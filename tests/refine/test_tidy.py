"""The normal form, simple numbers, and what finishing makes of a program."""

import math
from dataclasses import replace
from itertools import count
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lingp import Program
from lingp.kernels.operators import OPERATORS
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.refine.algebra import Algebra
from lingp.refine.finishing import Finisher
from lingp.refine.numbers import Role, best_snap, is_exact
from lingp.refine.spelling import Speller

NAMES = ("x", "y", "s", "n")  # Two are positive, one has both signs and one is negative.
RANDOM = np.random.default_rng(0)
X = RANDOM.uniform([1, 0.1, -2, -3], [3, 1, 2, -1], (200, 4)).T.copy()
COLUMNS, NOISE = dict(zip(NAMES, X, strict=True)), RANDOM.normal(size=200)
NUMBERS = ["1", "2", "(-1)", "0.5", "(-0.5)", "3", "pi", "(1/(2*pi))", "1.37", "(-0.283)", "0"]
SHAPES = [
    *["({} + {})", "({} - {})", "({}*{})", "({}/{})"] * 3,
    *["(-{})", "({}**2)", "({}**3)", "({}**-1)", "({}**1.5)", "({}**-0.61)", "({}**{})"],
    *(f"{name}({{}})" for name in ("sqrt", "exp", "log", "sin", "cos", "tanh", "abs", "atan")),
    *["min({}, {})", "max({}, {})"],
]


def random_formula(random, depth):
    if depth == 0 or random.random() < 0.15:
        return random.choice(NAMES if random.random() < 0.65 else NUMBERS)
    return random.choice(SHAPES).format(*(random_formula(random, depth - 1) for _ in range(2)))


def rewritten(text, expand=False, fractions=True):
    builder = Builder(NAMES)
    outputs = builder.include(Program.parse(text))
    sums = Algebra({0, 1}, expand).read(builder.nodes(), outputs)
    return Program.from_nodes(*Speller(NAMES, OPERATORS, fractions).spell(sums), NAMES)


def is_tame(program):
    """Whether every step is defined, and small enough for rounding not to matter."""
    slots = tuple(range(program.first_step + len(program.steps)))
    values = np.abs(replace(program, outputs=slots).evaluate(COLUMNS))
    return np.all((values < 1e4) & ((values > 1e-9) | (values == 0)))


def check_rewriting(text, expand, fractions):
    result = rewritten(text, expand, fractions)
    wanted = Program.parse(text).evaluate(COLUMNS)
    np.testing.assert_allclose(
        result.evaluate(COLUMNS), wanted, 1e-6, 1e-7, err_msg=f"{text} became {result}"
    )


@settings(max_examples=600)
@given(st.integers(0, 2**32), st.integers(2, 4), st.booleans(), st.booleans())
def test_the_normal_form_keeps_the_function(seed, depth, expand, fractions):
    random = Random(seed)
    texts = (random_formula(random, depth) for _ in count())
    check_rewriting(next(t for t in texts if is_tame(Program.parse(t))), expand, fractions)


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("x + x - y + y", "2*x"),
        ("x*y/x", "y"),
        ("exp(2*log(x))", "x**2"),
        ("log(exp(s))", "s"),
        ("exp(x)*exp(y)", "exp(x + y)"),
        ("sqrt(x**2)", "x"),
        ("sin(s + pi/2)", "cos(s)"),
        ("x*y + x*s", "x*(y + s)"),
        (f"{1 / (2 * math.pi)}*x", "x/(2*pi)"),
        (f"{-1 / math.sqrt(2 * math.pi)}*x", "-x/sqrt(2*pi)"),
        ("sqrt(2*x + y)", "sqrt(2*x + y)"),
        ("abs(-3*x*s)", "3*x*abs(s)"),
        (f"cos(s + {math.pi / 2 - 1})", "-sin(s - 1)"),
        (f"sin(s + {5 * math.pi - 16})", "-sin(s - 16)"),
    ],
)
def test_redundant_parts_go(text, tidy):
    assert str(rewritten(text)) == tidy


@pytest.mark.parametrize("value", [1, -2, 0.5, 2 / 3, math.pi, -1 / (2 * math.pi), 4 * math.pi / 3])
def test_a_sharp_estimate_snaps_to_its_simple_number(value):
    snapped, odds = best_snap(value * (1 + 1e-6), 1e-6 * abs(value), Role.INNER)
    assert snapped == pytest.approx(value, rel=1e-15)
    assert odds > 0
    assert is_exact(snapped)
    assert not is_exact(value * (1 + 1e-9))


@pytest.mark.parametrize(("value", "deviation"), [(5.03, 1e-4), (9.81, 1e-6), (1.0, 0.9), (0, 0)])
def test_a_distant_or_vague_estimate_does_not_snap(value, deviation):
    assert best_snap(value, deviation, Role.INNER)[1] < 0


def finish(text, truth, noise=0.0, **options):
    y = Program.parse(truth).evaluate(COLUMNS) + noise * NOISE
    finisher = Finisher(Problem(NAMES, X, y[None]), Grammar.from_options(**options))
    return finisher.finish(Program.parse(text)), y


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("0.49*x**2.01 + 0.001*s + 0.013", "x**2/2"),
        ("1.01*sin(3.11*y + 0.023)", "sin(pi*y)"),
        ("1.71*(1.33*x + 0.11) + 0.23", "2.371*x + 0.713"),
        ("x*y + 1e-30*sin(s) + exp(-99*x)", "x*y"),
        ("1.01*abs(s)*sin(abs(s))", "s*sin(s)"),
    ],
)
def test_finishing_refits_prunes_and_snaps(text, truth):
    assert str(finish(text, truth)[0].program) == truth


def test_a_noisy_constant_keeps_the_digits_that_matter_and_a_true_standard_error():
    formula, y = finish("1.13*x", "7.3218765*x", noise=0.1)
    (slope,), deviation = formula.program.constants, formula.formula.constants[0].error
    assert deviation == pytest.approx(math.sqrt(formula.error * 200 / 199 / (X[0] @ X[0])))
    assert abs(slope - X[0] @ y / (X[0] @ X[0])) < deviation / 3
    assert len(repr(slope)) <= 6
    assert formula.error == pytest.approx(np.mean((y - slope * X[0]) ** 2))


def test_rewriting_brings_in_no_operator_that_was_not_allowed():
    formula, _ = finish("1.13*x*x*x", "x**3", operators=["+", "*"])
    assert str(formula.program) == "x*x*x"


def test_an_undefined_or_oversized_program_is_not_finished():
    assert finish("log(s)", "x")[0] is None
    assert finish("x*y + s", "x*y + s", max_size=4)[0] is None
