"""The path likelihood's parts, each against a plain reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from lingp.dynamics.flow import Flow, System
from lingp.dynamics.prior import equation_price
from lingp.dynamics.runs import Run
from lingp.dynamics.samples import Samples
from lingp.dynamics.shooting import Linearised, first_scatter, shoot, tuned
from lingp.dynamics.smoothing import smoothed
from lingp.dynamics.weak_form import short_sums, simple_terms
from lingp.model.motion import Motion
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.program.formula import Constant, Formula
from lingp.program.program import Program

MOTION = Motion("t", ("x", "v"))


def system_of(*texts):
    programs = map(Program.parse, texts)
    return System([Formula(p, (Constant(True),) * len(p.constants)) for p in programs])


def swing(times, start=(2.0, 0.0)):
    def slopes(_, z):
        return z[1], -1.7 * np.sin(z[0]) - 0.23 * z[1]

    return solve_ivp(slopes, times[[0, -1]], start, t_eval=times, rtol=1e-11, atol=1e-12).y


def samples_of(times, states):
    run = Run(times, states, np.empty((0, len(times))))
    return Samples(MOTION, [run], [[smoothed(times, x) for x in states]])


def noisy_swing(seed, rows=100):
    times = np.linspace(0, 12, rows)
    return samples_of(times, swing(times) + np.random.default_rng(seed).normal(0, 0.03, (2, rows)))


@given(st.floats(-3, 3), st.floats(-2, 2), st.floats(0.01, 0.4))
def test_a_step_agrees_with_scipy_and_its_slopes_with_differences(x, v, span):
    system = system_of("v", "-1.7*sin(x) - 0.23*v")
    flow, point = Flow(system, MOTION.columns), np.array([x, v, *system.values])

    def step(point):
        return flow(point[2:], point[None, :2], np.array([span]), np.zeros((17, 1, 1)))

    ends, slopes = step(point)
    assert ends[0] == pytest.approx(swing(np.array([0, span]), (x, v))[:, 1], abs=1e-5)
    differences = [(step(point + d)[0] - step(point - d)[0])[0] / 2e-6 for d in 1e-6 * np.eye(4)]
    assert slopes[0] == pytest.approx(np.transpose(differences), abs=1e-6)


def test_the_banded_solution_is_that_of_dense_least_squares():
    samples, random = noisy_swing(0, rows=12), np.random.default_rng(1)
    scatter, carry = first_scatter(samples), random.normal(size=(12, 2, 2))
    near = Linearised(scatter, samples.guess, samples.guess, carry)
    steps = np.zeros((12, 2, 12, 2))
    for k in range(11):
        steps[k, :, k], steps[k, :, k + 1] = carry[k], -np.eye(2)
    design = scatter.weights.reshape(-1, 1) * np.vstack([np.eye(24), steps.reshape(24, 24)])
    prior = np.eye(2, 24) / samples.spreads[:, None]
    expected = np.linalg.lstsq(np.vstack([design, prior]), [*near.errors.ravel(), 0, 0])[0]
    assert near.absorbed(near.errors[..., None])[0].ravel() == pytest.approx(expected)


def test_standard_errors_match_the_constants_scatter():
    system, scores = system_of("v", "-1.5*sin(x) - 0.3*v"), []
    truth = system_of("v", "-1.7*sin(x) - 0.23*v").values
    for samples in map(noisy_swing, range(12)):
        shot = tuned(tuned(shoot(system, samples.guess, first_scatter(samples))))
        errors = np.linalg.inv(shot.near.curvature(shot.near.misfit)).diagonal() ** 0.5
        scores += [*(shot.system.values - truth) / errors]
        assert shot.near.scatter.noises[0].scale == pytest.approx(0.03, rel=0.3)
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_the_weak_form_proposes_the_true_terms():
    samples = noisy_swing(0)
    shot = tuned(shoot(system_of("v", "-1.2*x"), samples.guess, first_scatter(samples)))
    rows = Problem(MOTION.states, shot.near.path.T, samples.slopes.T[1:])
    best = next(short_sums(shot, 1, simple_terms(rows.names, Grammar()), rows))
    far = {"x": 3.0, "v": 4.0}
    assert best.evaluate(far) == pytest.approx(-1.7 * np.sin(3) - 0.92, rel=0.1)


def test_long_runs_are_thinned_without_losing_a_state_whose_gaps_are_regular():
    times = np.linspace(0, 12, 4000)
    states = swing(times) + np.random.default_rng(0).normal(0, 0.03, (2, 4000))
    states[1, ::2] = np.nan
    thinned = samples_of(times, states).thinned()
    assert len(thinned.spans) < 1500
    assert thinned.known.sum(axis=0).min() > 500


def test_a_sum_of_products_has_a_short_code():
    def price(text):
        program = system_of(text).equations[0]
        return equation_price(*program.nodes(MOTION.states), 2, usual=50)

    assert price("1.1*x") < price("1.1*x - 0.3*x*v") < price("1.1*x - 0.3*x*x*x*v") < 20
    assert price("1.1*x - 0.3*x*v") == pytest.approx(price("1.1*x*(1.7 - v)"), abs=2)
    assert price("sin(x)") == price("x/v") == 50


def test_the_smoother_finds_slopes_and_noise_at_uneven_times_with_gaps():
    random = np.random.default_rng(0)
    times = np.sort(random.uniform(0, 10, 600))
    values = np.sin(times) + random.normal(0, 0.05, 600)
    values[::7] = np.nan
    smooth = smoothed(times, values)
    assert np.median(np.abs(smooth.derivatives[1] - np.cos(times))) < 0.04
    assert (smooth.noise.scale, smooth.noise.power) == (pytest.approx(0.05, rel=0.15), 0)
