import pytest

from lingp import LingpError, Program
from lingp.problem.grammar import Grammar


def test_operators_go_by_any_common_name_and_may_be_defined():
    grammar = Grammar.from_options(["add", "+", " MUL", "^", "ln", "cube(x) = x*x*x"])
    assert grammar.operators == ("+", "*", "**", "log")
    assert Program.parse("cube(x)", grammar.custom) == Program.parse("x*x*x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operators": "+"}, "a list of names"),
        ({"operators": []}, "empty"),
        ({"operators": ["zeta"]}, "unknown operator 'zeta'.*sqrt"),
        ({"operators": [abs]}, "unknown operator"),
        ({"max_size": 0}, "max_size"),
        ({"max_size": 7.5}, "max_size"),
        ({"forbid": ["exp"]}, "forbid maps an operator to others"),
        ({"forbid": {"exp": ["zeta"]}}, "unknown operator 'zeta'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(LingpError, match=message):
        Grammar.from_options(**options)


@pytest.mark.parametrize(
    ("text", "is_admitted"),
    [
        ("exp(x)*exp(y)", True),
        ("log(exp(x))", True),
        ("exp(exp(x))", False),
        ("exp(x + sin(log(y)))", False),
        ("sin(cos(x))", False),
        ("u = x + y + x; u*u + y", True),
        ("x + y + x + y + x", False),
    ],
)
def test_nesting_is_forbidden_at_any_depth_and_size_is_limited(text, is_admitted):
    grammar = Grammar.from_options(max_size=8, forbid={"exp": ["exp", "ln"], "sin": "cos"})
    assert grammar.admits(Program.parse(text)) is is_admitted
