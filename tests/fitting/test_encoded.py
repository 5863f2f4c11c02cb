import numpy as np
import pytest

from lingp import LingpError
from lingp.fitting.encoded import MAX_INPUTS, EncodedRows

X = {"x": [1.0, 2, 3, 4], "kind": ["a", "b", "a", "rare"]}


def test_rows_of_weight_0_are_dropped_before_anything_is_learnt():
    training = EncodedRows.of(X, ["p", "q", "p", "r"], [2, 2, 2, 0], loss="log")
    assert training.encoding.names == ("x", "kind=b")
    assert training.classes == ("p", "q")
    assert training.problem.Y.tolist() == [[0, 1, 0]] and training.problem.weights is None


@pytest.mark.parametrize("scale", [1e-200, 0.1, 3, 1e200])
def test_scaling_all_weights_changes_no_bit(scale):
    x, weights = np.random.default_rng(0).random((2, 1000))
    plain, scaled = (EncodedRows.of(x, x, weights * s).problem.weights for s in (1, scale))
    assert plain.tolist() == scaled.tolist()
    np.testing.assert_allclose(plain, weights / weights.max(), rtol=1e-8)


def test_balanced_classes_have_equal_total_weight():
    problem = EncodedRows.of(
        X, [0, 0, 0, 1], [1, 2, 3, 4], loss="log", class_weight="balanced"
    ).problem
    assert np.average(problem.Y[0], weights=problem.weights) == pytest.approx(0.5)


def test_a_formula_gets_every_row_that_is_complete_in_its_own_columns():
    training = EncodedRows.of({"a": [1, 2, 3, np.nan], "b": [np.nan, 5, 6, 7]}, [1, 2, 3, 4])
    assert training.problem.Y.tolist() == [[2, 3]]
    assert training.complete_in(["b"]).X.tolist() == [[5, 6, 7]]
    assert training.complete_in([]).rows == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1, 2, 3]}, "4 rows, but y has 3"),
        ({"y": [1, 2, None, 4]}, "Row 2 .* is NaN"),
        ({"y": [1, 2, "three", 4]}, "Row 2 .* should hold numbers"),
        ({"weights": [1, -1, 1, 1]}, "Row 1 .* from 0 up"),
        ({"weights": [0, 0, 0, 0]}, "all the weights are zero"),
        ({"weights": [0, 0, 0, 1]}, "at least 2 rows"),
        ({"weights": [1, 1]}, "one weight for each"),
        ({"loss": "absolute"}, "squared, relative, robust"),
        ({"loss": "relative", "y": [1, 0, 1, 2]}, "Row 1 .* no relative error"),
        ({"loss": "log", "y": ["a"] * 4}, "one class only"),
        ({"loss": "log", "y": ["a", 1, "a", 1]}, "mix numbers and text"),
        ({"loss": "log", "class_weight": {"1": 2}}, "class_weight names '1'"),
        ({"loss": "log", "class_weight": "even"}, "'balanced' or a dict"),
        ({"X": np.ones((4, MAX_INPUTS + 1))}, "at most 10,000 columns"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(LingpError, match=message):
        EncodedRows.of(**{"X": X, "y": [1, 2, 3, 4]} | arguments)
