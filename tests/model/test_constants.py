import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lingp import Model, Program
from lingp.model.constants import Estimate
from lingp.program.formula import Constant, Formula
from lingp.program.structure import Step
from lingp.tables.encoding import Encoding

# 2*c1**3 + 2, where the two 2's are stored in the other order than they are printed in.
STEPS = Step("**", (0, 3)), Step("*", (2, 4)), Step("+", (5, 1))
PROGRAM = Program(("c1",), (2.0, 2.0, 3.0), STEPS, (6,))
FORMULA = Formula(PROGRAM, (Constant(True, "offset"), Constant(True), Constant()))
COVARIANCE = np.array([[0.09, -0.003], [-0.003, 0.0004]])
MODEL = Model(FORMULA.with_covariance(COVARIANCE), Encoding.numeric(["c1"]))


def test_constants_print_in_the_formulas_order_with_names_that_no_column_has():
    assert str(MODEL.constants).splitlines() == [
        "c2*c1**3 + offset",
        "name    value  standard error",
        "c2      2.000           0.020",
        "offset   2.00            0.30",
    ]
    assert MODEL.constants["offset"] == MODEL.constants[1] == ("offset", 2, 0.3, None)
    assert list(pd.DataFrame(MODEL.constants)) == ["name", "value", "standard_error", "unit"]
    np.testing.assert_allclose(MODEL.constants.covariance, COVARIANCE[::-1, ::-1])


def test_a_formula_may_have_no_fitted_constant():
    constants = Model(PROGRAM, MODEL.encoding).constants
    assert (str(constants), constants.covariance.shape) == ("No constant is fitted.", (0, 0))


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (6.28, 0.00254, "6.2800 ± 0.0025"),
        (12345.6, 213, "12350 ± 210"),
        (1.234, 0.0996, "1.23 ± 0.10"),
        (-0.001, 3, "0.0 ± 3.0"),
        (6.6743e-11, 1.5e-15, "6.67430e-11 ± 1.5e-15"),
        (2.5, 0, "2.5 ± 0"),
        (2.5, math.inf, "2.5 (not determined by the data)"),
    ],
)
def test_the_error_sets_the_digits(value, error, text):
    assert str(Estimate("k", value, error)) == f"k = {text}"


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(0, allow_infinity=False))
def test_the_digits_that_are_left_out_are_small_beside_the_error(value, error):
    shown, _ = Estimate("k", value, error).texts()
    assert abs(Decimal(shown) - Decimal(value)) <= Decimal(error) / 15 + Decimal(math.ulp(value))
