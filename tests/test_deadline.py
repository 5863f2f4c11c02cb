"""The clock here is a counter, so nothing depends on the machine's speed."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numba.core import event

from lingp import Program, SymbolicClassifier, SymbolicDynamics, SymbolicRegressor, deadline
from lingp.fitting import pipeline
from lingp.kernels.cholesky import add_products
from lingp.problem.grammar import Grammar
from lingp.problem.rows import Problem
from lingp.refine import finishing
from lingp.refine.finishing import Finisher
from lingp.workers import Workers

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(1, 3, (200, 3))
Y = 2 * X[:, 0] - X[:, 1] + RANDOM.normal(0, 0.1, 200)
NO_TIME = {"max_time": 1e-9, "n_jobs": 1}


@pytest.fixture
def time(monkeypatch):
    fake = SimpleNamespace(seconds=0.0, monotonic=lambda: fake.seconds)
    monkeypatch.setattr(deadline, "time", fake)
    monkeypatch.setattr(deadline, "now", deadline.Clock())
    return fake


def test_blocks_divide_the_time_and_pass_on_what_they_leave(time):
    with deadline.within(10), deadline.leaving(2):
        with deadline.share(0.5), deadline.within(100):
            assert deadline.seconds_left() == 4
            time.seconds = 2
        assert deadline.in_turn(lambda _: deadline.seconds_left(), "abc") == [2, 3, 6]
    assert deadline.seconds_left() == np.inf


def test_a_loop_ends_at_the_deadline_and_an_attempt_is_dropped(time):
    def work():
        time.seconds += 1
        deadline.check()
        return time.seconds

    with deadline.within(3.5):
        assert deadline.attempt(work) == 1
        assert [work() for _ in deadline.in_time(count())] == [2, 3, 4]
        assert deadline.attempt(work) is None
        assert deadline.unless_interrupted(work) == 5
        assert [*deadline.in_time(count(), at_least=2)] == [0, 1]


def test_threads_have_the_callers_deadline(time):
    with deadline.within(7), Workers(None, 2) as workers:
        assert workers.map(lambda *_: deadline.seconds_left(), range(2)) == [7, 7]


def test_compiling_takes_none_of_the_time(time):
    SymbolicRegressor()  # Its import sets the listener up.
    with deadline.within(5):
        with event.trigger_event("numba:compile", {"dispatcher": add_products}):
            with event.trigger_event("numba:compile", {"dispatcher": add_products}):
                time.seconds += 20
            time.seconds += 20
            assert not deadline.is_overdue()
        time.seconds += 1
        assert deadline.seconds_left() == 4


def test_a_fit_by_effort_ignores_the_clock(time):
    usual = SymbolicRegressor(effort=0.01).fit(X, Y)
    time.monotonic = count(step=1000).__next__
    assert str(SymbolicRegressor(effort=0.01).fit(X, Y).front_) == str(usual.front_)


@pytest.mark.parametrize(
    "options",
    [{}, {"selection": "holdout"}, {"require": ["increasing in x0"]}, {"forms": ["a*x0**b - x1"]}],
)
def test_with_no_time_at_all_the_model_is_still_finished(options):
    estimator = SymbolicRegressor(**NO_TIME, **options).fit(X, Y)
    assert estimator.stopped_ == "time"
    assert estimator.score(X, Y) > 0.95
    assert np.median(estimator.predict(X, return_std=True)[1]) == pytest.approx(0.1, rel=0.3)


def test_so_are_classes_groups_and_systems():
    labels = np.digitize(Y, [1, 2, 3])
    assert SymbolicClassifier(**NO_TIME).fit(X, labels).score(X, labels) > 0.7
    frame = pd.DataFrame({"x": X[:, 0], "group": np.arange(200) % 5})
    y = (frame["group"] + 1) * X[:, 0] + RANDOM.normal(0, 0.1, 200)
    assert SymbolicRegressor(per="group", **NO_TIME).fit(frame, y).score(frame, y) > 0.95
    t = np.linspace(0, 3, 40)
    assert SymbolicDynamics(**NO_TIME).fit(t, np.exp(-t)).model_.r2 > 0.9


def test_a_wide_table_starts_from_its_likeliest_inputs():
    wide = np.hstack([RANDOM.uniform(1, 3, (200, 400)), X])
    assert SymbolicRegressor(**NO_TIME).fit(wide, Y).score(wide, Y) > 0.95


def test_a_favourite_that_cannot_be_finished_gives_way_to_the_next(monkeypatch):
    finish, seen = Finisher.finish, []

    def refusing_the_first_find(finisher, program):
        seen.extend([program] if program.variables else [])
        return None if seen == [program] else finish(finisher, program)

    monkeypatch.setattr(Finisher, "finish", refusing_the_first_find)
    monkeypatch.setattr(deadline, "attempt", lambda step, *given: None)
    estimator = SymbolicRegressor(effort=1e-9, start=["x0"], n_jobs=1)
    monkeypatch.setattr(pipeline, "run_rounds", lambda *_: None)
    assert estimator.fit(X, Y).score(X, Y) > 0.5


def test_a_large_table_without_time_gets_the_errors_of_its_sample(monkeypatch):
    x = RANDOM.uniform(1, 3, (1, 4000))
    rows = Problem(("x",), x, 2.7 * x + RANDOM.normal(0, 0.1, 4000))
    monkeypatch.setattr(finishing, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(finishing, "_POLISHING_SECONDS", 0.0)
    finisher, program = Finisher(rows, Grammar()), Program.parse("2.71*x")
    whole = finisher.finish(program)
    with deadline.within(0):
        hurried = finisher.finish(program)
    errors = [found.formula.constants[0].error for found in (hurried, whole)]
    assert errors[0] == pytest.approx(2 * errors[1], rel=0.1)
    assert hurried.error == pytest.approx(np.mean((rows.outputs_of(hurried.program) - rows.Y) ** 2))


def test_many_classes_keep_their_linear_scores():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(3000, 8))
    labels = (inputs @ random.normal(size=(8, 24)) + random.gumbel(size=(3000, 24))).argmax(1)
    assert SymbolicClassifier(**NO_TIME).fit(inputs, labels).score(inputs, labels) > 0.4
