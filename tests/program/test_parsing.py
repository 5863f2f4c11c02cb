import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lingp import LingpError, Program
from lingp.kernels.operators import ALIASES, OPERATORS
from lingp.problem.grammar import Grammar
from lingp.program.parsing import MAX_CHARACTERS, parse_definitions
from lingp.program.printing import MAX_NESTING
from lingp.program.structure import MAX_STEPS


def value(text, *definitions):
    return Program.parse(text, definitions).evaluate({"x": 2.0, "y": 3.0}).tolist()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("1 + x*y", 7),
        ("1 - x - y", -4),
        ("12/x/y", 2),
        ("-x**2", -4),
        ("-2**2", -4),
        ("(-2)**2", 4),
        ("x**y**2", 512),
        ("x**-1*y", 1.5),
        ("x - -y + +1", 6),
        ("x^y × 2 ÷ 4 − x·1", 2),
        (".5e1 + 1. + 2E-1", 6.2),
        ("LN(x) + Sqrt(4)", math.log(2) + 2),
        ("arctan(1)*4/pi", 1),
        ("min(x, y) - max(x, y)", -1),
        ("u = x + y; u*u", 25),
        ("u := x + y\r\n\r\nv = u*x\r\n", 10),
        ("x = x + 1; x = x*x", 9),
        ("(x +\n y)", 5),
        ("u = x*y; u; u + 1", [6, 7]),
    ],
)
def test_text_means_what_it_does_in_mathematics(text, wanted):
    assert value(text) == pytest.approx(wanted, rel=1e-15)


def test_comparisons_give_one_or_zero():
    program = Program.parse("x > 1; x >= 1; x < 1; x ≤ 1; 2*(0 < x <= 1) + 1; 1 + x > 2*x")
    expected = [[0, 0, 1, 1, 1, 1], [0, 1, 0, 1, 3, 0], [1, 1, 0, 0, 1, 0], [np.nan] * 6]
    np.testing.assert_array_equal(program.evaluate({"x": np.array([0, 1, 2, np.nan])}), expected)


def test_an_own_definition_of_a_later_operator_stands():
    custom = parse_definitions(["gamma(v) = 1/sqrt(1 - v**2)"])
    assert Program.parse("gamma(x)", custom) == Program.parse("1/sqrt(1 - x**2)")


def test_backticks_hold_any_name():
    program = Program.parse("`a b` + `pi` + `it``s` + sin + θ + pi")
    assert program.variables == ("a b", "pi", "it`s", "sin", "θ")
    assert program.constants == (math.pi,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ;\n", "empty"),
        ("x +", "character 4: expected a number.*found the end"),
        ("2x", "character 2: expected an operator"),
        ("(x", "character 3: expected '\\)'"),
        ("x)", "character 2"),
        ("1,5*x", "character 2"),
        ("`x", "character 1"),
        ("x + zeta(x)", "character 5: unknown function 'zeta'.*sqrt"),
        ("sin(x, y)", "sin takes 1"),
        ("max(x)", "max takes 2"),
        ("1e999*x", "finite"),
        ("x.real", "character 2"),
        ("print('x')", "character 7"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(LingpError, match=message):
        Program.parse(text)


def test_custom_operators_expand_into_steps():
    assert value("less(x, y)", "less(b, a) = a - b") == 1
    assert value("f(y, x)", "f(x, y) = x/y") == 1.5
    assert value("g(g(x))", "f(t) = t + 1", "g(t) = u = f(t); u*u") == 100
    assert Program.parse("gauss(y)", ["gauss(x) = exp(-x**2)"]) == Program.parse("exp(-y**2)")


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("f = x", "a definition such as"),
        ("f() = 1", "argument's name"),
        ("f(x) = x + y", "its arguments and no others"),
        ("f(x, y) = x", "its arguments and no others"),
        ("f(x, x) = x", "its arguments and no others"),
        ("f(x) = x; x + 1", "one formula"),
        ("f(x) = f(x)", "unknown function"),
        ("Ln(x) = x", "built in"),
    ],
)
def test_a_bad_definition_is_refused(definition, message):
    with pytest.raises(LingpError, match=message):
        Program.parse("x", [definition])


@pytest.mark.parametrize("opening", ["(", "sin(", "-(", "x**(", "min(x, "])
def test_deep_nesting_is_refused_before_the_stack_overflows(opening):
    assert Program.parse(opening * 45 + "x" + ")" * 45).variables == ("x",)
    with pytest.raises(LingpError, match=f"at most {MAX_NESTING} deep"):
        Program.parse(opening * 5000 + "x" + ")" * 5000)


def test_the_longest_program_is_read_and_one_step_more_is_not():
    assert value("x" + "+x" * MAX_STEPS) == 2 * (MAX_STEPS + 1)
    with pytest.raises(LingpError, match="at most 10,000 steps"):
        Program.parse("x" + "+x" * (MAX_STEPS + 1))
    with pytest.raises(LingpError, match="characters"):
        Program.parse("x" + " " * MAX_CHARACTERS)


def test_definitions_that_double_in_length_are_refused():
    definitions = ["f0(x) = sin(x)", *(f"f{k + 1}(x) = f{k}(f{k}(x))" for k in range(60))]
    with pytest.raises(LingpError, match="at most 10,000 steps"):
        Program.parse("f60(x)", definitions)


PIECES = st.sampled_from(
    [*"xyf()(),;=+-*/^`.e \n²½٣\0", "**", ":=", "1", "0", "2", "1e308", "pi", "sin(", "min(", "f("]
)
ATOMS = st.sampled_from(["x", "y", "2", "-0", "1e-320", "pi", "`a b`", "u1"])
FORMULAS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{}+{}", "{}/{}", "{}**{}", "-{}", "({})", "min({},{})", "f({})"]),
        inner,
        inner,
    ),
)
SLIPS = st.builds(
    lambda text, at, piece: text[:at] + piece + text[at:], FORMULAS, st.integers(0, 12), PIECES
)


@settings(max_examples=500)
@given(st.text() | st.lists(PIECES).map("".join) | FORMULAS | SLIPS)
def test_any_text_gives_a_program_or_one_line_of_error(text):
    with contextlib.suppress(LingpError):
        Program.parse("x", [text, f"g(x) = {text}"])
    try:
        program = Program.parse(text, ["f(x) = x*x"])
    except LingpError as error:
        assert len(str(error).splitlines()) == 1
        return
    values = dict.fromkeys(program.variables, 0.7)
    again = Program.parse(str(program))
    np.testing.assert_array_equal(again.evaluate(values), program.evaluate(values))


def test_one_definition_needs_no_list_and_a_formula_must_be_text():
    assert Program.parse("f(x)", "f(a) = a*a") == Program.parse("x*x")
    with pytest.raises(LingpError, match="must be text"):
        Program.parse(None)


@pytest.mark.parametrize(("alias", "name"), ALIASES.items())
def test_formulas_and_lists_of_operators_take_the_same_spellings(alias, name):
    operands = ["x", "y"][: OPERATORS[name].arity]
    text = f"{alias}({', '.join(operands)})" if alias.isalpha() else alias.join(operands)
    assert [step.op for step in Program.parse(text).steps] == [name]
    assert Grammar.from_options([alias]).operators == (name,)


def test_a_custom_operator_may_take_the_word_for_a_symbol():
    assert Program.parse("power(x)", ["power(v) = v*v/50"]) == Program.parse("x*x/50")
