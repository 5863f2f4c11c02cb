import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import lingp
from lingp import LingpError, Program, SymbolicClassifier, SymbolicRegressor
from lingp.cli.app import app
from lingp.knowledge.buckingham import product_program, reductions
from lingp.knowledge.dimensions import Dimensions
from lingp.knowledge.units import read_unit, units_in_headers


def fit(X, y, units, **options):
    return SymbolicRegressor(units=units, n_jobs=1, **{"effort": 0.02} | options).fit(X, y)


def columns(rows=60, **ranges):
    random = np.random.default_rng(0)
    return pd.DataFrame({name: random.uniform(*ends, rows) for name, ends in ranges.items()})


def read(**texts):
    return {name: read_unit(text, name) for name, text in texts.items()}


@pytest.mark.parametrize(
    ("text", "scale", "offset"),
    [
        ("km/h", 1 / 3.6, 0),
        ("mm", 1e-3, 0),
        ("°C", 1, 273.15),
        ("degF", 5 / 9, 459.67),
        ("J/(kg °C)", 1, 0),
        ("%", 0.01, 0),
        ("°", np.pi / 180, 0),
        ("g/cm3", 1e3, 0),
        ("µm s⁻¹", 1e-6, 0),
        ("1/min", 1 / 60, 0),
        ("cm^(1/2)", 0.1, 0),
        ("1", 1, 0),
        ("", 1, 0),
    ],
)
def test_units_as_people_write_them(text, scale, offset):
    assert read_unit(text, "x")[2:] == pytest.approx((scale, offset))


@pytest.mark.parametrize(
    "text",
    [
        *("metr", "m/", "(m", "m**", "()", "2 m", "dB", "$", "nan", "m**s", 3, None),
        *("9**9**9**9", "m**9**9**9", "(1+1)**99**99", "m**1e999", "(km**99)**99", "m" * 10**4),
        "__import__('os').getcwd()",
    ],
)
def test_anything_else_is_an_error_with_examples(text):
    with pytest.raises(LingpError, match="given for 'x'.*'km/h'"):
        read_unit(text, "x")


def test_units_are_found_in_headers():
    names = ["length (mm)", "T [K]", "c (J/(kg K))", "price (net)", "m", "x[1]"]
    assert [*units_in_headers(names).values()] == ["mm", "K", "J/(kg K)"]


@pytest.mark.parametrize(
    ("formula", "is_consistent"),
    [
        ("x/t", True),
        ("x/t*sin(z*t) + z*x", True),
        ("x/t*sin(z*t) + z*x*t", False),
        ("x", False),
        ("1.3*x", True),
        ("d/t", False),
        ("1.3*(x + t)", False),
        ("1.3*exp(t)", False),
        ("(x**3/t**3)**(1/3)", True),
        ("max(x/t, 0)*sgn(x)", True),
    ],
)
def test_consistency_and_its_repair(formula, is_consistent):
    dimensions = Dimensions(read(x="m", d="km", t="s", y="m/s"), ("y",))
    program, values = Program.parse(formula), {"x": 1.2, "d": 0.4, "t": 0.7, "z": 2.0}
    assert dimensions.agree_in(program) == is_consistent
    nodes = dimensions.completed(program.nodes, program.outputs, program.variables)
    completed = Program.from_nodes(*nodes, program.variables)
    assert dimensions.agree_in(completed)
    assert completed.evaluate(values) == program.evaluate(values)


def test_groups_have_no_unit_and_the_product_has_the_targets():
    units = read(speed="km/h", size="mm", density="g/cm3", viscosity="Pa*s", part="%", y="kN")
    X = dict(columns(**dict.fromkeys([*units][:-1], (1, 2))).items())
    found = reductions(units, X, units["y"], np.ones(60))
    assert [len(reduction.groups) for reduction in found] == [2] * len(found) and found
    for product, groups in found:
        for powers, target in [(product, "y"), *((group, "pure") for group in groups)]:
            program = product_program(powers, units)
            dimensions = Dimensions(units | read(pure="1"), (target,))
            assert not dimensions.price(program.nodes, program.outputs, program.variables)


def test_columns_in_everyday_units_give_a_formula_in_those():
    X = columns(n=(1, 3), T=(-20, 90), V=(1, 5), R=(7, 9), full=(20, 90))
    y = X.n * X.R * (X["T"] + 273.15) / X.V * X.full / 100
    units = {"n": "mol", "T": "°C", "V": "L", "R": "J/(mol K)", "full": "%", "y": "kPa"}
    estimator = fit(X, y, units)
    assert estimator.stopped_ == "exact" and estimator.model_.size <= 13
    assert estimator.predict(X) == pytest.approx(y, rel=1e-9)


def test_groups_leave_no_trace_in_the_spelling():
    X = columns(a=(1, 2), b=(3, 4), F=(1, 2))
    start, units = "F/(a**2*(b**2/a**2 - 1))", {"a": "m", "b": "m", "F": "N", "y": "Pa"}
    assert str(fit(X, X.F / (X.b**2 - X.a**2), units, start=start).model_) == "F/(b**2 - a**2)"


def test_a_conversion_is_one_constant_and_the_bare_product_is_on_the_front():
    X = columns(v=(30, 120), t=(1, 50), a=(5, 80))
    y = X.v * X.t * 1000 / 60 * np.sin(np.radians(X.a))
    units = {"v": "km/h", "t": "min", "a": "deg", "y": "m"}
    constants = fit(X, y, units, start="50*v*t*sin(a*pi/180)/3").model_.constants
    assert [constant.value for constant in constants] == pytest.approx([1000 / 60, np.pi / 180])
    assert [constant.unit for constant in constants] == ["h*m/(km*min)", "1/deg"]
    assert any(m.columns == ("v", "t") for m in fit(X, y, units, max_size=5).front_)


def test_g_is_found_with_its_unit():
    X = columns(m1=(1, 9), m2=(1, 9), r=(1, 4))
    y = 6.674e-11 * X.m1 * X.m2 / X.r**2 * np.random.default_rng(1).normal(1, 0.001, 60)
    estimator = fit(X, y, {"m1": "kg", "m2": "kg", "r": "m", "y": "N"})
    (constant,) = estimator.model_.constants
    assert constant.value == pytest.approx(6.674e-11, rel=1e-3)
    assert constant.unit == "N*m**2/kg**2" and constant.unit in str(estimator.model_.constants)
    assert estimator.front_[0].constants[0].unit == "N"


def test_a_factor_of_one_that_has_a_unit_is_written_out():
    X = columns(t=(1, 9))
    (constant,) = fit(X, X.t.to_numpy(), {"t": "s", "y": "m"}).model_.constants
    assert (constant.value, constant.unit) == (1, "m/s")


def test_a_form_gets_units_or_an_error():
    X = columns(t=(0, 9), z=(1, 2))
    y, units = 3 * X.z * np.exp(-0.4 * X.t), {"t": "h", "y": "mg"}
    constants = fit(X, y, units, forms="a*z*exp(-k*t)", search=None).model_.constants
    assert [constant.unit for constant in constants] == ["mg/[z]", "1/h"]
    with pytest.raises(LingpError, match=r"do not agree in the form 'a\*exp\(-t\)'"):
        fit(X, y, units, forms="a*exp(-t)")


def test_a_template_and_a_continued_fit_gain_the_constants_that_units_call_for():
    X = columns(t=(0, 3))
    y, units = 2 * np.exp(-X.t.to_numpy()), {"t": "h", "y": "mg"}
    filled = fit(X, y, units, forms="2*exp(-?(t))", search=None).model_
    continued = fit(X, y, units, warm_start=fit(X, y, None).model_).model_
    assert [constant.unit for constant in filled.constants] == ["1/h"]
    assert [constant.unit for constant in continued.constants] == ["mg", "1/h"]


def test_a_classifier_takes_units():
    X = columns(a=(1, 9), b=(1, 9))
    estimator = SymbolicClassifier(units={"a": "m", "b": "m"}, effort=0.02, n_jobs=1)
    assert estimator.fit(X, X.a > X.b).score(X, X.a > X.b) > 0.95


@pytest.mark.parametrize(
    ("units", "message"),
    [({"tt": "s"}, "for 'tt'.*'t'"), ({"kind": "s"}, "categories"), (["s"], "must be a dict")],
)
def test_bad_columns_are_named(units, message):
    X = columns(t=(0, 9)).assign(kind=["a", "b"] * 30)
    with pytest.raises(LingpError, match=message):
        fit(X, X.t.to_numpy(), units)


def test_a_checkpoint_resumes_a_search_with_units(tmp_path):
    X = columns(a=(1, 9), b=(1, 9), c=(1, 2))
    y, units = X.a * np.tanh(X.b / X.c / 5) + np.sin(99 * X.a) / 9, dict.fromkeys("abcy", "m")
    fit(X, y, units, effort=0.01, checkpoint=tmp_path / "state")
    resumed = fit(X, y, units, effort=0.03, checkpoint=tmp_path / "state")
    assert resumed.model_.program == fit(X, y, units, effort=0.03).model_.program


def test_the_command_offers_uses_and_saves_units(tmp_path):
    paths = [str(tmp_path / name) for name in ("table.csv", "model.json", "page.html")]
    X = columns(**{"time (s)": (1, 3)})
    X.assign(**{"fall [m]": 4.903 * X["time (s)"] ** 2}).to_csv(paths[0], index=False)
    command = ["fit", paths[0], "--effort", "0.01", "--folds", "0"]
    assert "Add --unit headers" in CliRunner().invoke(app, command).output
    command += ["--unit", "headers", "--out", paths[1], "--report", paths[2]]
    assert " m/s**2" in CliRunner().invoke(app, command).output
    model = lingp.load(paths[1])
    assert model.units == {"time (s)": "s", "fall [m]": "m"} and model.constants[0].unit == "m/s**2"
    assert "m/s**2" in (tmp_path / "page.html").read_text()
