"""What the whole job must find, and must not, at small effort."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lingp import Program, SymbolicRegressor
from lingp.problem.grammar import Grammar

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.uniform(1, 3, (200, 3)), RANDOM.normal(size=200)
x0, x1, x2 = X.T


def fit(X, y, **parameters):
    return SymbolicRegressor(**{"effort": 0.03} | parameters).fit(X, y)


def test_tiny_constants_survive_printing():
    y = 1e-5 * x0 + 3e-9 * x1**2
    typed = Program.parse(str(fit(X, y, effort=0.1).model_))
    assert_allclose(typed.evaluate({"x0": x0, "x1": x1}), y, rtol=1e-10)


@pytest.mark.parametrize("constant", [0.0, 0.1, -7.123456789e20])
@pytest.mark.filterwarnings("error")
def test_a_constant_target_gives_that_constant(constant):
    model = fit(X, np.full(200, constant)).model_
    assert model.size == 1
    assert_allclose(model.predict(X), constant, rtol=1e-14)


def test_constant_and_repeated_columns_are_not_used():
    assert str(fit(np.column_stack([np.full(200, 4.0), x0]), 2 * x0).model_) == "2*x1"
    assert str(fit(np.column_stack([x0, x0]), x0**2).model_) in ("x0**2", "x1**2")
    assert fit(np.ones((200, 2)), x0).model_.size == 1


@pytest.mark.parametrize(
    ("scale", "formula"), [(1e-30, "1e-30*x0*x1"), (1, "x0*x1"), (1e30, "1e+30*x0*x1")]
)
def test_the_targets_unit_changes_only_a_factor(scale, formula):
    assert str(fit(X, scale * x0 * x1).model_) == formula


REPEAT = """
import numpy as np
from lingp import SymbolicRegressor

X = np.random.default_rng(0).uniform(1, 3, (200, 4))
y = np.abs(X[:, 0] * np.sin(3 * X[:, 1]) - X[:, 2]) ** 0.7 + 0.01 * X[:, 3]  # Hard to find.

def front(seed, n_jobs):
    estimator = SymbolicRegressor(effort=0.03, random_state=seed, n_jobs=n_jobs)
    return repr([(str(model), model.error) for model in estimator.fit(X[:, :3], y).front_])
"""


def test_a_seed_gives_one_front_on_any_threads_and_in_a_new_process():
    here = {}
    exec(REPEAT, here)
    there = subprocess.check_output([sys.executable, "-c", REPEAT + "print(front(0, 2))"])
    assert here["front"](0, 1) == there.decode().strip() != here["front"](1, 1)


def small_tables(columns, count):
    rng = np.random.default_rng(1)
    return [(rng.uniform(1, 3, (30, columns)), rng.normal(size=30)) for _ in range(count)]


def test_pure_noise_nearly_always_gives_a_constant():
    sizes = [fit(X, noise, effort=0.01).model_.size for X, noise in small_tables(10, 20)]
    assert sizes.count(1) >= 18


def test_a_noisy_line_nearly_always_gives_a_line():
    grid, lines = np.linspace([1, 3, 1], [3, 1, 3], 5), 0
    for X, noise in small_tables(3, 10):
        model = fit(X, 2 * X[:, 0] + 0.3 * noise, effort=0.01).model_
        is_straight = np.allclose(np.diff(model.predict(grid), 2), 0)
        lines += is_straight and model.program.variables == ("x0",)
    assert lines >= 9


def test_a_quiet_line_takes_on_no_spare_column():
    for X, noise in small_tables(5, 8):
        model = fit(X, 2.37 * X[:, 0] + 5.21 + 0.1 * noise, effort=0.01).model_
        assert model.program.variables == ("x0",)


def test_many_weak_effects_give_the_shrunk_formula_without_the_idle_inputs():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(80, 12)), rng.normal(size=80)
    noise -= X @ np.linalg.lstsq(X, noise)[0]  # So that the last four explain nothing by chance.
    model = fit(X, X[:, :8] @ np.linspace(0.23, 0.41, 8) + 0.7 * noise).model_
    assert model.shrinkage > 0
    assert model.program.variables == tuple(f"x{k}" for k in range(8))


def test_pi_is_shown_and_a_measured_constant_is_kept():
    assert str(fit(X, x0 * x1 / (2 * np.pi * x2)).model_) == "x0*x1/(2*pi*x2)"
    assert str(fit(X, 5.03 * x0).model_) == "5.03*x0"


def test_a_million_rows_are_all_fitted_and_judged():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (1_000_000, 10))
    truth = 1.37 * X[:, 0] * X[:, 1] + 2.91 * X[:, 2]
    y = truth + rng.normal(0, 0.5, len(X))
    model = fit(X, y).model_
    predicted = model.predict(X)
    assert model.error == pytest.approx(np.mean((predicted - y) ** 2), rel=1e-9)
    # A fit to a sample of 16,000 rows would miss by about 3e-5.
    assert np.mean((predicted - truth) ** 2) < 4e-6


def test_a_short_law_settles_early_and_a_rough_fit_does_not():
    assert fit(X, x0 * x1 + 0.01 * NOISE, effort=1).stopped_ == "settled"
    assert fit(X, x0 * x1 + NOISE).stopped_ == "effort"


def test_a_time_limit_replaces_effort():
    assert fit(X, x0 + NOISE, effort=1e9, max_time=0.2).stopped_ == "time"


def test_no_member_nests_exp_in_exp_when_that_is_forbidden():
    forbid = {"exp": ["exp"]}
    front = fit(X, np.exp(np.exp(x0)), forbid=forbid, start=["exp(exp(x0))"], effort=0.1).front_
    assert len(front) > 2
    assert all(Grammar.from_options(forbid=forbid).admits(model.program) for model in front)


def test_the_constants_of_a_users_form_are_fitted():
    form, y = "a*x0/(x1+1) + x2/b", 2.7 * x0 / (x1 + 1) + x2 / 1.9
    (model,) = (m for m in fit(X, y, forms=[form], effort=0.01).front_ if m.form == form)
    assert str(model) == "2.7*x0/(x1 + 1) + x2/1.9"


@pytest.mark.parametrize("seed", range(3))
def test_a_law_with_one_percent_noise_extrapolates(seed):
    rng, y = np.random.default_rng(seed), x0 * x1 / x2
    model = fit(X, y + rng.normal(0, 0.01 * np.sqrt(np.mean(y**2)), 200), effort=0.1).model_
    wide = rng.uniform(1, 6, (1000, 3))
    assert_allclose(model.predict(wide), wide[:, 0] * wide[:, 1] / wide[:, 2], rtol=0.02)


def test_three_columns_that_matter_are_found_among_500():
    X = np.random.default_rng(0).uniform(1, 3, (200, 500))
    y = X[:, 17] * X[:, 230] + 2 * np.sin(X[:, 499]) + 0.05 * NOISE
    assert fit(X, y, effort=0.3).model_.program.variables == ("x17", "x230", "x499")


def test_six_planets_give_keplers_third_law():
    # Kepler, Harmonices Mundi (1619): distances in astronomical units, periods in days.
    distances = [[0.389], [0.724], [1.0], [1.524], [5.2], [9.51]]
    model = fit(distances, [87.77, 224.7, 365.25, 686.95, 4332.62, 10759.2], effort=0.1).model_
    far = np.array([0.1, 1, 30, 100])
    exponents = np.diff(np.log(model.predict(far[:, None]))) / np.diff(np.log(far))
    assert_allclose(exponents, 1.5, atol=0.02)
    assert np.ptp(exponents) < 1e-9
