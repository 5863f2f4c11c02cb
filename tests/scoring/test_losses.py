import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, mean_squared_error

from lingp import LingpError
from lingp.problem.rows import Problem
from lingp.scoring.losses import loss_of

ROWS = 60
RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.uniform(0.5, 2, ROWS)
Y, SCORES = RANDOM.uniform(1, 3, (2, ROWS)) * [[1], [50]], RANDOM.normal(size=(3, ROWS))
LABELS = RANDOM.integers(3, size=ROWS)
INDICATORS = np.eye(3)[:, LABELS]
SMOOTH = [
    ("squared", Y[:1]),
    ("squared", Y),
    ("relative", Y[:1]),
    ("relative", Y),
    ("log", INDICATORS[:1]),
    ("log", INDICATORS),
]


def pose(name, Y):
    problem = Problem((), np.zeros((0, ROWS)), Y, WEIGHTS, name)
    return problem, loss_of(problem)


def reported(name, Y, outputs):
    problem, loss = pose(name, Y)
    return pytest.approx(loss.reported(problem, outputs))


def gradient(problem, loss, outputs):
    nudges = 1e-5 * np.eye(outputs.size).reshape(-1, *outputs.shape)
    rises = [loss.mean(problem, outputs + d) - loss.mean(problem, outputs - d) for d in nudges]
    return np.reshape(rises, outputs.shape) / 2e-5 * WEIGHTS.sum()


def test_reported_errors_are_those_that_users_compute():
    weighted = {"sample_weight": WEIGHTS}
    assert mean_squared_error(Y.T, SCORES[:2].T, **weighted) == reported("squared", Y, SCORES[:2])
    relative = np.average((SCORES[0] / Y[0] - 1) ** 2, weights=WEIGHTS)
    assert relative == reported("relative", Y[:1], SCORES[:1])
    binary = log_loss(INDICATORS[0], expit(SCORES[0]), **weighted)
    assert binary == reported("log", INDICATORS[:1], SCORES[:1])
    several = log_loss(LABELS, softmax(SCORES, axis=0).T, **weighted)
    assert several == reported("log", INDICATORS, SCORES)


def test_outputs_count_equally_whatever_their_units():
    problem, loss = pose("squared", Y)
    first, second = (loss.mean(problem, Y + np.diag(Y.std(axis=1))[:, [k]]) for k in range(2))
    assert first == pytest.approx(second)


@pytest.mark.parametrize(("name", "Y"), SMOOTH)
def test_no_constant_beats_the_best_one(name, Y):
    problem, loss = pose(name, Y)
    best = np.repeat(loss.best_constant(problem), ROWS, axis=1)
    assert_allclose(gradient(problem, loss, best).sum(axis=1), 0, atol=1e-5)


@pytest.mark.parametrize(("name", "Y"), SMOOTH)
def test_both_least_squares_forms_have_the_losss_own_gradient(name, Y):
    problem, loss = pose(name, Y)
    outputs = SCORES[: len(Y)]
    wanted = gradient(problem, loss, outputs) / (-1 if name == "log" else -2)
    targets, weights = loss.linearise(Y, outputs)
    pull = (targets - outputs * loss.scales) * loss.scales * weights
    assert_allclose(pull * loss.weights(problem), wanted, rtol=1e-4, atol=1e-6)
    pull = np.multiply(*loss.whiten(Y, outputs))
    assert_allclose(pull * loss.weights(problem), wanted, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("Y", [INDICATORS[:1], INDICATORS])
def test_huge_scores_keep_the_log_loss_finite(Y):
    problem, loss = pose("log", Y)
    outputs = 1e5 * SCORES[: len(Y)]
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert np.isfinite(loss.mean(problem, outputs))
        assert all(np.isfinite(part).all() for part in loss.linearise(Y, outputs))


def test_how_wild_a_wild_row_is_does_not_matter_to_the_robust_loss():
    outputs, is_wild = Y[:1] + 0.1 * SCORES[:1], np.arange(ROWS) < 10
    (near, loss), (far, _) = (pose("robust", Y[:1] + size * is_wild) for size in (1e2, 1e9))
    assert loss.mean(near, outputs) == loss.mean(far, outputs) < 0.1
    assert loss.best_constant(near) == loss.best_constant(far)
    residuals, _ = loss.whiten(far.Y, outputs)
    assert_allclose(residuals, np.where(is_wild, 0, Y[:1] - outputs))


def test_impossible_losses_are_refused():
    with pytest.raises(LingpError, match="0 in some rows"):
        pose("relative", INDICATORS[:1])
    with pytest.raises(LingpError, match="one of auto, squared.*not 'huber'"):
        pose("huber", Y)
