"""Systems of differential equations, as a user fits and simulates them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from sklearn.base import clone

import lingp
from lingp import Form, LingpError, Model, Program, SymbolicDynamics
from lingp.model.export import FORMATS
from lingp.model.motion import Motion
from lingp.tables.encoding import Encoding

T = np.linspace(0, 10, 101)


def path(slopes, start, t=T):
    return solve_ivp(slopes, t[[0, -1]], start, t_eval=t, rtol=1e-10, atol=1e-12).y.T


def noisy(values, size=0.01):
    return values + np.random.default_rng(0).normal(0, size, values.shape)


def quick(**options):
    return SymbolicDynamics(**{"effort": 0.02, "n_jobs": 1} | options)


def by_hand(text, *states, inputs=()):
    motion = Motion("t", states, inputs)
    encoding = Encoding.numeric(motion.columns)
    return Model(Program.parse(text), encoding, motion.slope_names, motion=motion)


def hunt(_, z):
    return 1.1 * z[0] - 0.43 * z[0] * z[1], 0.27 * z[0] * z[1] - 0.83 * z[1]


@pytest.fixture(scope="module")
def hunted():
    """Three runs at uneven times, with noise and gaps; the last is the test."""
    random = np.random.default_rng(0)
    times = [np.sort(random.uniform(0, 10, 70)) for _ in range(3)]
    runs = [
        noisy(path(hunt, z, t), 0.03) for z, t in zip([(5, 1), (2, 2), (4, 4)], times, strict=True)
    ]
    runs[0][::9, 0] = runs[1][20:26] = np.nan
    frames = [pd.DataFrame(run, columns=["prey", "foxes"]) for run in runs]
    return quick(test_share=0.3).fit(times, frames)


def test_a_system_from_several_runs_holds_from_a_new_start(hunted):
    simulated = hunted.simulate({"foxes": 1, "prey": 9}, T)
    assert simulated == pytest.approx(path(hunt, [9, 1]), abs=0.5)
    motion = hunted.model_.motion
    assert (motion.tested_on, motion.test.rows, len(motion.starts)) == ("last runs", 70, 2)
    assert min(motion.test.r2) > 0.95
    assert str(hunted.model_).startswith("dprey/dt = ")
    assert len({str(member) for member in hunted.front_}) == len(hunted.front_)


def test_a_system_saves_loads_and_exports(hunted, tmp_path):
    hunted.model_.save(file := tmp_path / "model.json")
    model = lingp.load(file)
    assert model == hunted.model_
    assert np.array_equal(model.simulate([3, 3], T), hunted.simulate([3, 3], T))
    assert model.predict({"prey": [3], "foxes": [1]})[0] == pytest.approx(hunt(0, [3, 1]), abs=0.05)
    assert all("prey" in model.export(format) for format in FORMATS)
    document = json.loads(file.read_text())
    document["front"][0]["motion"]["states"] = ["prey", "wolves"]
    file.write_text(json.dumps(document))
    with pytest.raises(LingpError, match="damaged"):
        lingp.load(file)


@pytest.mark.parametrize(("time_unit", "unit"), [(1, 1), (1e-6, 1e9)])
def test_an_exact_path_gives_its_law_in_any_units(time_unit, unit):
    grown = path(lambda _, x: 0.9 * x - 0.13 * x * x, [0.2])
    fitted = quick().fit(T * time_unit, grown * unit)
    expected = path(lambda _, x: 0.9 * x - 0.13 * x * x, [20.0])
    assert fitted.simulate([20 * unit], T * time_unit) / unit == pytest.approx(expected, rel=1e-3)


def test_a_position_alone_gives_a_second_order_equation():
    def spring(_, z):
        return z[1], -3.1 * z[0] - 0.37 * z[1]

    fitted = quick(test_share=0.2).fit(T, {"x": noisy(path(spring, [1, 0])[:, 0])})
    motion = fitted.model_.motion
    assert (motion.states, motion.tested_on) == (("x", "x_dot"), "last stretch")
    assert motion.test.rmse[0] < 0.02
    assert fitted.simulate([0, 2], T) == pytest.approx(path(spring, [0, 2]), abs=0.06)


def test_inputs_and_time_may_drive_a_system():
    heated = noisy(path(lambda t, x: 1.9 * np.sin(1.3 * t) - 0.7 * x, [3]))
    fitted = quick(order=1).fit(T, {"x": heated[:, 0]}, {"heat": np.sin(1.3 * T)})
    assert fitted.simulate([0], T, {"heat": np.ones(101)})[-1] == pytest.approx(1.9 / 0.7, rel=0.02)
    with pytest.raises(LingpError, match="needs the inputs 'heat'"):
        fitted.simulate([0], T)
    faded = path(lambda t, x: -0.3 * t * x, [2], later := T / 2)
    fitted = quick(autonomous=False).fit(later, faded)
    assert fitted.model_.predict({"x0": [5], "t": [9]}) == pytest.approx(-13.5, rel=1e-3)


def test_forms_share_named_constants_and_keep_their_bounds():
    def epidemic(_, z):
        return -1.7 * z[0] * z[1], 1.7 * z[0] * z[1] - 0.4 * z[1]

    states = dict(zip("SI", noisy(path(epidemic, [0.98, 0.02]), 0.004).T, strict=True))
    forms = {"S": "-b*S*I", "I": "b*S*I - g*I"}
    constants = quick(forms=forms).fit(T, states).model_.constants
    assert len(constants) == 2
    for name, truth in {"b": 1.7, "g": 0.4}.items():
        assert abs(constants[name].value - truth) < 4 * constants[name].standard_error < 0.05
    forms["I"] = Form(forms["I"], bounds={"g": (0, 0.3)})
    bounded = quick(forms=forms).fit(T, states).model_
    assert bounded.fitted_names["g"] == 0.3
    assert "I" in bounded.motion.drifting


def test_constants_are_fitted_to_all_rows_of_a_long_run():
    t = np.linspace(0, 10, 4000)
    model = quick(forms={"x": "-k*x"}).fit(t, {"x": noisy(np.exp(-0.4 * t))}).model_
    assert (model.rows, model.motion.drifting) == (4000, ())
    assert model.fitted_names["k"] == pytest.approx(0.4, abs=0.002)


def test_units_reach_the_constants_of_a_second_order_equation():
    x = noisy(np.cos(1.7 * T))
    model = quick(order=2, units={"t": "s", "x": "m"}).fit(T, {"x": x}).model_
    assert [(c.unit, round(abs(c.value), 1)) for c in model.constants] == [("1/s**2", 2.9)]


def test_a_requirement_holds_where_the_data_would_have_it_otherwise():
    cooled = {"x": noisy(1 + 2 * np.exp(-0.6 * T))}
    model = quick(require={"x": "slope = 0 at x = 0"}).fit(T, cooled).model_
    assert all(member.predict({"x": [0.0]}) == 0 for member in model.front)
    assert model.requirements == ("x: slope = 0 at x = 0",)
    assert model.r2 > 0.95
    with pytest.raises(LingpError, match="proved to meet 'slope >= 0'"):
        quick(forms={"x": "-k*x"}, require={"x": "slope >= 0"}).fit(T, cooled)


def test_dates_are_times():
    days = pd.date_range("2024-03-01", periods=30)
    fitted = quick(forms={"x": "-k*x"}).fit(days, {"x": 5 * np.exp(-0.11 * np.arange(30))})
    assert fitted.model_.fitted_names["k"] == pytest.approx(0.11)
    assert fitted.simulate([1], days[[0, 10]])[1] == pytest.approx(np.exp(-1.1), rel=1e-4)


def test_the_same_seed_gives_the_same_system():
    estimator, states = quick(), noisy(np.exp(-0.4 * T))
    assert estimator.fit(T, states).model_ == clone(estimator).fit(T, states).model_


@pytest.mark.parametrize(
    ("t", "states", "options", "message"),
    [
        (np.minimum(T, 9), T, {}, "Row 91 .* repeats"),
        (T % 5, T, {}, "goes backwards.* several runs"),
        (np.where(T == 3, np.nan, T), T, {}, "Row 30 .* is missing"),
        (T[:6], T[:6], {}, "at least 10 rows"),
        (T, T[1:], {}, "101"),
        (T, np.where(T < 0.3, T, np.nan), {}, "3 value"),
        (T, np.ones(101), {}, "never changes"),
        ([T, T], [T], {}, "list of 2"),
        ([T, T], [{"a": T}, {"b": T}], {}, "One run has"),
        (T, {"t": T}, {}, "only one of"),
        (T, T, {"forms": {"y": "k*y"}}, "form for 'y'"),
        (T, T, {"order": 3}, "1 or 2"),
        (T, T, {"test_share": 0.9}, "0 to 0.5"),
    ],
)
def test_bad_data_is_named(t, states, options, message):
    with pytest.raises(LingpError, match=message):
        quick(**options).fit(t, states)


@pytest.mark.parametrize(
    ("slope", "message"),
    [
        ("x**2", "blows up at t = (1|0.9999)"),
        ("-1/x", "at t = 0.(5|4999)"),
        ("log(-x)", "undefined"),
    ],
)
def test_a_failed_simulation_says_where(slope, message):
    with pytest.raises(LingpError, match=message):
        by_hand(slope, "x").simulate([1], T)


def test_a_stiff_system_and_a_short_pulse_are_followed():
    assert by_hand("1e9*(2 - x)", "x").simulate([0], T)[1:] == pytest.approx(2)
    pulse = {"u": np.where(T == 7, 10.0, 0.0)}
    assert by_hand("u", "x", inputs=("u",)).simulate([0], T, pulse)[-1] == pytest.approx(1)


def test_a_bad_start_or_model_is_named():
    model = by_hand("y\n-x", "x", "y")
    for start in ([1], {"x": 1}, [1, np.nan], "far"):
        with pytest.raises(LingpError, match="one number for each of 'x', 'y'"):
            model.simulate(start, T)
    with pytest.raises(LingpError, match="not a system"):
        replace(model, motion=None).simulate([1, 1], T)
