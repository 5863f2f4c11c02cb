import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit, minimize

from lingp import Program
from lingp.kernels.operators import CONSTANT, PARAMETER
from lingp.problem.rows import Problem
from lingp.program.builder import Builder
from lingp.scoring.losses import loss_of
from lingp.scoring.newton import expand, fit_parameters, optimism, parameters_of, whitened


def pose(text, x, Y, weights=None, loss="squared"):
    """Nodes whose constants are all free, their outputs, the problem and its loss."""
    problem = Problem(("unused", "x"), np.array([0 * x, x]), np.atleast_2d(Y), weights, loss)
    builder = Builder(problem.names)
    outputs, nodes = builder.include(Program.parse(text)), builder.nodes()
    nodes["op"][nodes["op"] == CONSTANT] = PARAMETER
    return nodes, outputs, problem, loss_of(problem)


def values_of(nodes):
    return nodes["value"][parameters_of(nodes)]


@pytest.mark.parametrize("rows", [30, 4099])
@pytest.mark.parametrize("loss", ["squared", "relative"])
def test_constants_and_standard_errors_are_scipys(rows, loss):
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(0, 3, (2, rows))
    y = 2.5 * np.exp(-1.3 * x) + 0.7 + rng.normal(0, 0.02, rows)
    sigma = (y if loss == "relative" else 1) / np.sqrt(weights)
    wanted, covariance = curve_fit(lambda x, a, b, c: a * np.exp(-b * x) + c, x, y, sigma=sigma)
    posed = pose("1*exp(-x*0.5) + 0.1", x, y, weights, loss)
    fit = fit_parameters(*posed, 50)
    deviations = np.sqrt(covariance.diagonal())
    assert np.all(np.abs(values_of(posed[0]) - wanted) < 0.1 * deviations)
    assert_allclose(fit.covariance() * fit.error / (rows - 3), covariance, rtol=0.02)


@pytest.mark.parametrize("text", ["0.1*x + 0.2", "0*x; 0.1*x + 0.2; 0.3*x + 0.4"])
def test_the_log_loss_reaches_its_minimum(text):
    rng = np.random.default_rng(0)
    x, count = rng.normal(size=200), text.count(";") + 1
    Y = np.eye(3)[:count, np.digitize(x + rng.logistic(size=200), [-1, 1])]
    nodes, outputs, problem, loss = pose(text, x, Y, loss="log")

    def error(values):
        trial = nodes.copy()
        trial["value"][parameters_of(nodes)] = values
        return loss.mean(
            problem, problem.outputs_of(Program.from_nodes(trial, outputs, problem.names))
        )

    least = minimize(error, values_of(nodes)).fun
    fit = fit_parameters(nodes, outputs, problem, loss, 8)
    assert fit.error == pytest.approx(error(values_of(nodes)))
    assert fit.error == pytest.approx(least, rel=1e-4)


def test_the_robust_loss_ignores_wild_rows():
    x = np.linspace(0, 1, 100)
    posed = pose("1*x + 0.5", x, np.where(np.arange(100) % 10, 3 * x + 2, 1e6), loss="robust")
    fit_parameters(*posed, 20)
    assert_allclose(values_of(posed[0]), [3, 2])


def test_a_step_out_of_the_domain_is_taken_back():
    x = np.linspace(1, 3, 50)
    posed = pose("log(x - 0.1)", x, np.log(x - 0.99))
    assert 0.1 + expand(*posed).step()[0] > 1
    fit_parameters(*posed, 60)
    assert_allclose(values_of(posed[0]), [0.99])


def test_an_undefined_start_is_left_alone():
    x = np.linspace(1, 3, 50)
    posed = pose("log(x - 2)", x, x)
    assert fit_parameters(*posed, 5).error == np.inf
    assert values_of(posed[0]).tolist() == [2]


def test_optimism_is_what_leaving_rows_out_adds_to_a_lines_error():
    rng = np.random.default_rng(0)
    x, y, weights = rng.uniform(1, 3, (3, 25))
    nodes, outputs, problem, loss = pose("1*x + 0.5", x, y, weights)
    fit = fit_parameters(nodes, outputs, problem, loss, 5)
    lines = [np.polyfit(x, y, 1, w=np.sqrt(weights) * others) for others in 1 - np.eye(25)]
    missed = y - [np.polyval(line, at) for line, at in zip(lines, x, strict=True)]
    expected = fit.error + optimism(nodes, outputs, fit, problem, loss)
    assert expected == pytest.approx(np.average(missed**2, weights=weights))


SHARING = "u = exp(0.3*x); 0.2*u + 0.1; 0.5*u - 0.4*x; 0.7*x + 0.6; x"


@pytest.mark.parametrize("loss", ["squared", "robust", "log"])
def test_several_outputs_have_the_curvature_of_their_whole_table(loss):
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(0.1, 2, (2, 2100))
    posed = pose(SHARING, x, np.eye(4)[:, rng.integers(4, size=2100)], weights, loss)
    errors, tables = zip(*whitened(*posed), strict=True)
    table = np.concatenate(tables, axis=2).reshape(8, -1)
    fit = expand(*posed)
    assert fit.error == pytest.approx(sum(errors))
    assert_allclose(fit.pull, table[:-1] @ table[-1], atol=1e-10)
    assert_allclose(fit.curvature, table[:-1] @ table[:-1].T, atol=1e-10)


def test_each_of_several_targets_has_its_own_leverage():
    rng = np.random.default_rng(0)
    nodes, outputs, *rows = posed = pose(SHARING, rng.uniform(0, 2, 12), rng.normal(size=(4, 12)))
    table = next(whitened(*posed))[1].reshape(8, -1)
    leverages = np.sum(np.linalg.qr(table[:-1].T).Q ** 2, axis=1)
    expected = table[-1] ** 2 @ ((1 - leverages) ** -2 - 1)
    assert optimism(nodes, outputs, expand(*posed), *rows) == pytest.approx(expected)


def test_two_scores_have_the_optimism_of_one_logit():
    rng = np.random.default_rng(0)
    x, Y = rng.normal(size=30), np.eye(2)[:, rng.integers(2, size=30)]
    one, two = (
        pose("0.4*x + 0.3", x, Y[1], loss="log"),
        pose("0.1*x + 0.2; 0.5*x + 0.5", x, Y, loss="log"),
    )
    rises = [optimism(*posed[:2], expand(*posed), *posed[2:]) for posed in (one, two)]
    assert rises[0] == pytest.approx(rises[1], rel=1e-3)
