"""Every export that computes must give what `predict` gives."""

import ctypes
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lingp import SymbolicRegressor, load
from lingp.kernels.operators import OPERATORS
from lingp.program.printing import format_name

CASE_4 = ["N", "E", "I", "gamma", "lambda", "sin", "temp_%", "a b", "a_b", "θ", "x1", "x0"]
HOSTILE = [
    *(
        "theta",
        "pi",
        "np",
        "float",
        "u1",
        "u_2",
        "y",
        "2nd",
        "温度",
        "é",
        "e",
        "NAN",
        "x_0",
        "TRUE",
    ),
    *("=1+1", "@SUM(A1)", '"; import os #', "*/ ??/", "a\nb\tc", "back\\", "{0}", "$x$", "Mar 1"),
]


def table(names, low=1, high=3, rows=12):
    rng = np.random.default_rng(0)
    return {name: rng.uniform(low, high, rows) for name in names}


def assert_agrees(run, model, X):
    """Undefined rows must match too. A spreadsheet has one error value for NaN and infinity."""
    expected, found = model.outputs(X), run(model, X)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(found), finite)
    np.testing.assert_allclose(found[finite], expected[finite], rtol=1e-9, atol=1e-14)


def test_every_operator(run, model_of):
    formulas = [
        f"a {name} b" if not name.isalpha() else f"{name}({', '.join('ab'[: operator.arity])})"
        for name, operator in OPERATORS.items()
    ]
    # The tests' spreadsheet engine, unlike Excel, has no gamma of a negative number.
    model = model_of("; ".join(formulas).replace("gamma(a)", "gamma(a + 3)"))
    assert {step.op for step in model.program.steps} == set(OPERATORS)
    a, b = np.meshgrid([-2.5, -1.0, 0.0, 0.3, 1.0, 2.0], [-1.5, 0.25, 2.0])
    assert_agrees(run, model, {"a": a.ravel(), "b": b.ravel()})


@pytest.mark.parametrize("run", ["python", "c"], indirect=True)
def test_gamma_between_and_at_its_poles(run, model_of):
    assert_agrees(run, model_of("gamma(a)"), {"a": np.array([-2.5, -2, -1.5, -0.5, 0, 200])})


def test_precedence_and_signs(run, model_of):
    formulas = """a - (b - c); a/(b*c); a/b*c; a/(b/c); -a**2; (-a)**2; a**b**c; (a**b)**c; a**-b
        -(a + b); a - -b; -(-a); a*-2; -2**a; (-2)**2*a; 1/3*a; 2*pi*a; -pi - a; -a*b; -(a/b)**3
        1e-30*a; 1.2345678901234567e25/a; 7"""
    assert_agrees(run, model_of(formulas), table("abc"))


def test_exact_zeros_and_negative_inputs(run, model_of):
    X = table(["x0", "x1"], -2, 2)
    X["x0"][:2], X["x1"][1:3] = 0, 0
    model = model_of("sqrt(abs(x0)) + log(abs(x1) + 1)")
    assert np.isfinite(model.predict(X)).all()
    assert_agrees(run, model, X)


@pytest.mark.parametrize("names", [CASE_4, HOSTILE], ids=["usual", "hostile"])
def test_awkward_names_are_not_confused(run, model_of, names):
    terms = " + ".join(f"{k + 2}*{format_name(name)}" for k, name in enumerate(reversed(names)))
    X = table(names)
    assert_agrees(run, model_of(f"t = {terms}; t*sin(t)", X, targets=("out",)), X)


def test_an_undefined_row_stays_alone(run, model_of):
    X = table(["x0", "x1"])
    X["x0"][3] = -1
    found = run(model := model_of("log(x0) + 1/x1"), X)
    assert np.flatnonzero(np.isnan(found)).tolist() == [3]
    assert_agrees(run, model, X)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    X, path = table(CASE_4, rows=200), tmp_path_factory.mktemp("fitted") / "model.json"
    y = np.log(X["a b"]) + 1 / X["a_b"] + X["lambda"]
    SymbolicRegressor(effort=0.1, n_jobs=1).fit(pd.DataFrame(X), y).model_.save(path)
    return load(path)


def test_a_model_that_was_fitted_saved_and_loaded(run, fitted):
    X = table(CASE_4)
    X["a b"][3] = -1
    assert set(fitted.columns) >= {"a b", "a_b", "lambda"}
    assert_agrees(run, fitted, X)


def test_bounds_do_not_hide_an_undefined_row(run, model_of):
    model = model_of("min(log(a), 0.5); max(0.5, log(a)); a**0.3333333333333333; a**(1/5)")
    assert_agrees(run, model, {"a": np.array([-8.0, 0.5, 8.0])})


@pytest.mark.parametrize("run", ["sympy", "python", "c", "excel"], indirect=True)
def test_nothing_is_simplified_into_a_wider_domain(run, model_of):
    model = model_of("2*exp(log(a)) + 1; sqrt(a)**2; 3*sqrt(a)*sqrt(a); sin(asin(a)); a*b/a")
    X = {"a": np.array([-3.0, 0.5, 2.0]), "b": np.ones(3)}
    assert_agrees(run, model, X)


@pytest.mark.parametrize("run", ["python", "c", "excel"], indirect=True)
@pytest.mark.parametrize("formula", ["a + b", "a**b", "a**b; sgn(b) + a"])
def test_a_gap_gives_no_number(run, model_of, formula):
    X = {"a": np.array([1.0, np.nan, 2.0]), "b": np.array([np.nan, 0.0, 2.0])}
    assert_agrees(run, model_of(formula), X)


def test_text_columns(run, model_of):
    kinds = np.array(["Gentoo", 'say "hi"', "=1+1", "gentoo"] * 3, object)
    X = {"kind": kinds, **table(["mass"]), "sex": np.array(["f", "m"] * 6, object)}
    model = model_of('mass*`sex=m` + 2*`kind=Gentoo` + 4*`kind=say "hi"` + 8*`kind==1+1`', X)
    X["kind"][:2] = " Gentoo ", "unseen"
    assert_agrees(run, model, X)


def test_a_constant_model(run, model_of):
    X = table(["a"])
    assert_agrees(run, model_of("2.5", X), X)


@pytest.mark.parametrize(
    "step, length", [("sin(u) + cos(u)", 60), ("cos(u)", 300), ("u + 0.25*a", 400)]
)
def test_enormous_deep_and_long_formulas_export_as_steps(run, model_of, step, length):
    model = model_of("u = a; " + f"u = {step}; " * length)
    assert_agrees(run, model, table("a", rows=3))


@pytest.mark.parametrize(
    "formula, classes", [("9*log(a) - b", ("no", 'a "yes"')), ("0; log(a); b", (3, 1, 2))]
)
def test_classifiers(model_of, python_module, c_function, spreadsheet, formula, classes):
    X = {"a": np.array([-1, 1, 0.5, 9, 2, 1e300]), "b": np.array([1, 0, -1, 1, 800, 1.0])}
    model = model_of(formula, classes=classes)
    with pytest.warns(RuntimeWarning, match="undefined on 1 of 6"):
        labels, chances = model.predict(X).tolist(), model.predict_proba(X)
    assert set(labels) == {None, *classes}

    module = python_module(model)
    assert module["predict"](X).tolist() == labels
    np.testing.assert_allclose(module["predict_proba"](X), chances, atol=1e-12)

    function, out = c_function(model), np.zeros(chances.shape)
    rows = zip(model.inputs(X).T, out, strict=True)
    indices = [function(*map(ctypes.c_double, row), place.ctypes) for row, place in rows]
    assert [[*classes, None][index] for index in indices] == labels
    np.testing.assert_allclose(out, chances, atol=1e-12)

    _, cells = spreadsheet(model, X)
    assert [label if label == label else None for label in cells[:, -1]] == labels
    np.testing.assert_allclose(cells[:, -1 - len(classes) : -1].astype(float), chances, atol=1e-12)


@pytest.mark.parametrize("library", ["array_api_strict", "jax.numpy", "torch"])
def test_python_keeps_to_the_arrays_own_library(model_of, python_module, library):
    """Only the first, which refuses whatever the standard lacks, is installed with the tests."""
    xp = pytest.importorskip(library)
    if library == "jax.numpy":
        pytest.importorskip("jax").config.update("jax_enable_x64", True)
    special = "" if library == "array_api_strict" else "; erf(a) + gamma(b - 3.3)"
    model = model_of(
        "sqrt(2)*asin(a/4) + min(a, 2) - max(1.5, b); a**b*(a > b); 7; cosh(a) + 2**b" + special
    )
    X, module = table("ab"), python_module(model)
    found = module["predict"]({name: xp.asarray(values) for name, values in X.items()})
    assert type(found) is type(xp.asarray(X["a"]))
    np.testing.assert_allclose(np.from_dlpack(found), model.outputs(X), rtol=1e-12)


def test_python_takes_what_predict_takes(model_of, python_module):
    X = {**table(["x1", "unused", "x0"], rows=4), "size": ["3", "big", None, "big"]}
    model = model_of("x0 - 2*x1 + `size=big`", X)
    module, frame = python_module(model), pd.DataFrame(X)
    expected = model.outputs(X)[:, 0]
    assert np.isnan(expected).tolist() == [False, False, True, False]
    for data in (frame, frame[["size", "x0", "x1"]], frame.to_numpy(), frame.to_numpy().tolist()):
        np.testing.assert_allclose(module["predict"](data), expected)
    assert module["formula"](x0=5, x1=1, size_big=1) == 4
    with pytest.raises(ValueError, match="rows of 4 column"):
        module["predict"](np.ones((2, 3)))


FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "2", "0.5", "(-3)"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("{}({})".format, st.sampled_from(["neg", "square", "abs", "atan"]), inner)
    ),
    max_leaves=8,
)


@pytest.mark.parametrize("run", ["python", "c"], indirect=True)
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(FORMULAS, min_size=10, max_size=10))
def test_code_keeps_the_order_of_operations(run, model_of, formulas):
    X = table("ab")
    assert_agrees(run, model_of("; ".join(f"a + {formula}" for formula in formulas), X), X)


@pytest.mark.parametrize("run", ["python", "c", "excel"], indirect=True)
def test_zero_to_the_zero_and_large_angles(run, model_of):
    X = {"a": np.array([0.0, 2.0, 3e8, -7.5e11]), "b": np.array([0.0, 0.5, 1.0, 2.0])}
    model = model_of("a**b; 2 + sin(a + b); 2 + cos(a)")
    assert_agrees(run, model, X)
    assert "2^27" in model.export("excel")  # Only Excel itself refuses the plain form.


@pytest.mark.parametrize("trained", [["FALSE", "TRUE"], ["False", "True"], [0, 1]])
@pytest.mark.parametrize("typed", [True, "true", 1])
def test_truth_values_in_a_spreadsheet(model_of, spreadsheet, trained, typed):
    flag = "flag" if trained == [0, 1] else f"`flag={trained[1]}`"
    X = {"x": [1.0, 2.0], "flag": trained}
    model = model_of(f"3*x + 100*{flag}", X, ranges={"flag": (0, 1)})
    new = {"x": np.full(4, 2.0), "flag": np.array([typed, False, None, "maybe"], object)}
    found = spreadsheet(model, new)[1][:, -1].astype(float)
    np.testing.assert_array_equal(found, [106, 6, np.nan, np.nan])


@pytest.mark.parametrize("run", ["python", "excel"], indirect=True)
@pytest.mark.parametrize(
    "start", [datetime(2024, 1, 31, 9), timedelta(0)], ids=["date", "duration"]
)
@pytest.mark.parametrize("step", [timedelta(days=400), timedelta(minutes=7)], ids=str)
def test_dates_and_durations(run, model_of, start, step):
    X = {"t": np.array([start + k * step for k in range(1, 6)] + [None])}
    model = model_of("3*t + 1", X)
    np.testing.assert_allclose(run(model, X), model.outputs(X), rtol=1e-8)
    clock = str(model.encoding.clocks["t"])
    assert all(clock in model.export(format) for format in ("c", "latex", "dot", "excel", "python"))
