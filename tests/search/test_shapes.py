import numpy as np
import pytest

from lingp import Program
from lingp.problem.grammar import Grammar
from lingp.search.shapes import shapes_in, single_shapes


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("3e-9*x**2.6", 10, 1e4),
        ("7 + 40*exp(-x/3e-4)", 0, 1e-3),
        ("2*x/(4e-9 + x)", 1e-9, 3e-8),
        ("50/(1 + exp((1985 - x)/6))", 1950, 2020),
        ("1 + 20/(1 + ((x - 855.5)/0.3)**2)", 840, 870),
        ("3 + sin(2.9*x + 1)", 0, 70),
    ],
)
def test_a_shape_is_placed_from_the_data_at_any_scale(text, low, high):
    x = np.linspace(low, high, 200)
    y = Program.parse(text).evaluate({"x": x})
    guesses = single_shapes(Grammar(), "x", x, y, np.ones(200))
    assert min(np.mean((guess.evaluate({"x": x}) - y) ** 2) for guess in guesses) < 0.1 * y.var()


def test_shapes_keep_to_the_grammar():
    assert shapes_in(Grammar.from_options(["+", "*", "/"])) == ["x/(x + a)"]
    assert not any("exp" in s for s in shapes_in(Grammar.from_options(forbid={"exp": "*"})))
