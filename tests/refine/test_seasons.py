"""Trends with cycles, built without a search."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from lingp import SymbolicRegressor, deadline
from lingp.fitting.encoded import EncodedRows
from lingp.problem.grammar import Grammar
from lingp.program.program import Program
from lingp.refine.dependent import finisher_of
from lingp.refine.seasons.periods import Axis
from lingp.refine.seasons.rival import seasonal

MONTHS = 2001 + np.arange(144) / 12


def wave(t, period, peak=0.0):
    return np.cos(2 * np.pi * (t - peak) / period)


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def rival_for(X, y, ordered=True, favourite="1", grammar=Grammar()):  # noqa: B008
    problem = EncodedRows.of(X, y, stated=(None, ordered, not ordered)).problem
    return seasonal(finisher_of(problem, grammar), Program.parse(favourite))


def cycles_of(rival):
    return sorted(
        (round(c.period, 4) if c.is_calendar else None, c.harmonics) for c in rival.plan.cycles
    )


def test_a_season_multiplies_a_trend_and_forecasts():
    def truth(t):
        return 50 * np.exp(0.15 * (t - 2001)) * (1 + 0.3 * wave(t, 1, 0.55) + 0.1 * wave(t, 0.5))

    rival = rival_for({"t": MONTHS}, truth(MONTHS) * (1 + 0.02 * noise(144)))
    assert (cycles_of(rival), rival.plan.multiplies) == ([(1, (1, 2))], True)
    assert rival.found.noises[0].power == 1
    peak = re.search(r"cos\(2\*pi\*\(t - ([\d.]+)\)\)", str(rival.found.program))[1]
    assert float(peak) == pytest.approx(0.55, abs=0.005)
    later = MONTHS[-24:] + 2
    assert rival.found.program.evaluate({"t": later}) == pytest.approx(truth(later), rel=0.03)


def test_a_day_and_a_week_in_hours_beside_another_input():
    t, x = np.arange(24.0 * 42), noise(24 * 42, 1)
    y = 9 + 3 * wave(t, 24, 15) + 2 * wave(t, 168, 40) + 1.7 * x + 0.5 * noise(len(t))
    rival = rival_for({"x": x, "t": t}, y, favourite="1.6*x + 8.8")
    assert cycles_of(rival) == [(24, (1,)), (168, (1,))]
    assert rival.found.error == pytest.approx(0.25, rel=0.15)


def test_periods_are_fitted_on_uneven_rows_without_an_order():
    t = np.random.default_rng(2).uniform(0, 400, 300)
    y = 0.01 * t + 2 * wave(t, 9.3, 1) + wave(t, 31.7, 5) + 0.3 * noise(300)
    text = str(rival_for({"t": t}, y, ordered=False).found.program)
    periods = sorted(map(float, re.findall(r"\)/([\d.]+)\)", text)))
    assert periods == pytest.approx([9.3, 31.7], rel=0.005)


def test_quarters_show_only_one_phase_of_the_half_year():
    t = 1990 + np.arange(80) / 4
    found = rival_for({"t": t}, np.tile([5.0, 1, 8, 2], 20) + 0.1 * noise(80)).found
    assert found.error == pytest.approx(0.01, rel=0.3)
    assert len(found.formula.fitted) == 4
    assert max(constant.error or 0 for constant in found.formula.constants) < 0.05


@pytest.mark.parametrize("memory", [0.0, 0.8, 1.0])
def test_noise_and_random_walks_get_no_cycles(memory):
    for seed in range(4):
        y = lfilter([1], [1, -memory], noise(144, seed))
        assert not rival_for({"t": MONTHS}, y).plan.cycles


@pytest.mark.parametrize("curve", [np.exp, np.tanh, np.abs, np.zeros_like])
def test_a_smooth_curve_has_no_line(curve):
    x = np.linspace(-4, 4, 200)
    assert not Axis(x).has_line(curve(x) + 0.02 * noise(200))


def test_the_grammar_and_the_clock_are_obeyed():
    y = wave(MONTHS, 1) + 0.1 * noise(144)
    assert not rival_for({"t": MONTHS}, y, grammar=Grammar(("+", "*"))).plan.cycles
    assert rival_for({"t": MONTHS}, y, grammar=Grammar(max_size=5)).found.program.size <= 5
    with deadline.within(0):
        assert rival_for({"t": MONTHS}, y) is None


def test_dates_get_a_week_whatever_their_unit():
    days = np.arange(1200)
    X = pd.DataFrame({"date": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    y = 20 + 3 * wave(days, 7, 2) + wave(days, 3.5) + 5 * wave(days, 365.2425, 200) + noise(1200)
    model = SymbolicRegressor(effort=0.02, n_jobs=1, random_state=0).fit(X, y).model_
    assert "cos(2*pi*52.1775*(date" in str(model)
    assert model.residual_spread[0] == pytest.approx(1, rel=0.06)
