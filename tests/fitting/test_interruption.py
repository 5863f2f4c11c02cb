import signal
import threading

import numpy as np
import pytest

from lingp.fitting import interruption
from lingp.fitting.pipeline import find_formulas
from lingp.fitting.settings import Settings
from lingp.problem.rows import Problem
from lingp.refine.finishing import Finisher

X = np.random.default_rng(0).uniform(1, 3, (2, 200))
NOISY = Problem(("a", "b"), X, X[:1] * X[1:] + np.random.default_rng(1).normal(0, 0.1, 200))
SHORT = Settings(effort=0.02)


@pytest.fixture(autouse=True)
def usual_handler():
    """A test run in the background starts with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


def ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)


def check_is_useful(outcome):
    assert outcome.stopped == "interrupted"
    assert outcome.front[outcome.chosen].error < 0.1 * NOISY.Y.var()
    for formula in outcome.front:
        residuals = NOISY.outputs_of(formula.program) - NOISY.Y
        assert formula.error == pytest.approx(np.mean(residuals**2))


@pytest.mark.parametrize("search", ["anneal", "genetic"])
def test_ctrl_c_keeps_the_best_so_far_and_the_next_fit_works(search):
    before = find_formulas(NOISY, SHORT)
    check_is_useful(find_formulas(NOISY, Settings(search=search, effort=1e6), ctrl_c))
    assert find_formulas(NOISY, SHORT) == before


def test_ctrl_c_does_not_wait_for_slow_finishing(monkeypatch):
    released, ended = threading.Event(), []

    def stuck(finisher, program):
        ctrl_c()
        released.wait(20)
        ended.append(program)

    monkeypatch.setattr(Finisher, "finish", stuck)
    outcome = find_formulas(NOISY, SHORT)
    assert ended == []
    released.set()
    check_is_useful(outcome)
    assert len(outcome.front) > 2


def test_a_later_ctrl_c_gives_up(monkeypatch):
    with interruption.watching_for_ctrl_c() as watch:
        watch.defer()
        ctrl_c()
        ctrl_c()
        monkeypatch.setattr(interruption, "_SECONDS_OF_PATIENCE", -1)
        with pytest.raises(KeyboardInterrupt):
            ctrl_c()
