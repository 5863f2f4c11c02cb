import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from lingp import LingpError, Program
from lingp.model.noise import Noise
from lingp.program.formula import Constant, Formula
from lingp.report import plots
from lingp.report.sample import MOST_ROWS


def test_the_front_marks_the_choice(front_of, X):
    front = front_of(["1", "2*a", "2*a + b"], X, chosen=1)
    errors, odds = plots.plot_front(front, Figure()).axes
    assert errors.lines[0].get_xydata().tolist() == [[1, 1], [3, 0.5], [5, 0.25]]
    assert odds.lines[0].get_xydata().tolist() == [[1, 1], [3, 0], [5, 1]]
    assert errors.lines[1].get_xydata().tolist() == [[3, 0.5]]


def test_test_rows_are_marked_and_the_bands_are_95_percent(front_of, X):
    formula = Formula(Program.parse("2*a"), (Constant(True, error=0.03),))
    model = replace(front_of(["2*a"], X).chosen, formula=formula, noises=(Noise(0.02, power=1),))
    tested = np.arange(200) < 40
    (panel,) = plots.plot_effects(model, X, 2 * X["a"], Figure(), tested).axes
    np.testing.assert_array_equal(panel.lines[1].get_xdata(), X["a"][tested])
    for drawn, spread in zip(panel.collections, [0.05, 0.03], strict=True):
        x, y = drawn.get_paths()[0].vertices.T
        np.testing.assert_allclose(abs(y - 2 * x), 1.96 * spread * x, rtol=1e-4)
    residuals = plots.plot_residuals(model, X, 2.04 * X["a"], Figure(), tested).axes[0]
    np.testing.assert_allclose(residuals.lines[1].get_ydata(), np.ones(160))
    with pytest.raises(LingpError, match="True or False for each of the 200 rows"):
        plots.plot_predictions(model, X, X["a"], Figure(), [1, 2])


def test_predictions_leave_out_undefined_rows(front_of, X):
    model = front_of(["log(a - 2)"], X).chosen
    (panel,) = plots.plot_predictions(model, X, X["b"], Figure()).axes
    defined = X["a"] > 2
    np.testing.assert_allclose(panel.lines[0].get_xdata(), X["b"][defined])
    np.testing.assert_allclose(panel.lines[0].get_ydata(), np.log(X["a"][defined] - 2))
    with pytest.raises(LingpError, match="none of the rows"):
        plots.plot_predictions(front_of(["log(-a)"], X).chosen, X, X["b"], Figure())


def test_many_rows_are_sampled_in_pairs(front_of):
    X = np.arange(50_000.0)[:, None]
    figure = plots.plot_predictions(front_of(["2*x0"], X).chosen, X, X[:, 0], Figure())
    observed, predicted = figure.axes[0].lines[0].get_data()
    assert len(observed) == MOST_ROWS and observed.max() > 49_000
    np.testing.assert_array_equal(predicted, 2 * observed)


def test_residuals_are_observed_minus_predicted(front_of, X):
    figure = plots.plot_residuals(front_of(["2*a"], X).chosen, X, 3 * X["a"], Figure())
    assert [panel.get_xlabel() for panel in figure.axes] == ["predicted y", "a"]
    _, points, means = figure.axes[1].lines
    np.testing.assert_allclose(points.get_ydata(), X["a"])
    np.testing.assert_allclose(*means.get_data())


def test_effects_hold_the_other_columns_at_typical_values(front_of, X):
    model = front_of(["0.1*a + b**2 + 2*`kind=red`"], X).chosen
    figure = plots.plot_effects(model, X, model.predict(X) + 1, Figure())
    assert [panel.get_xlabel() for panel in figure.axes] == ["b", "kind", "a"]
    a, b = (np.sort(X[name])[99] for name in "ab")
    points, curve = figure.axes[0].lines
    np.testing.assert_allclose(curve.get_ydata(), 0.1 * a + curve.get_xdata() ** 2)
    np.testing.assert_allclose(points.get_ydata(), 0.1 * a + X["b"] ** 2 + 1)
    assert [text.get_text() for text in figure.axes[1].get_xticklabels()] == ["(other)", "red"]
    np.testing.assert_allclose(
        figure.axes[1].lines[1].get_ydata(), 0.1 * a + b**2 + np.array([0, 2])
    )


def test_a_classifier_is_counted_and_calibrated(front_of):
    X, y = {"a": [-9.0, -9, -9, 9, 9]}, ["no", "no", "yes", "yes", "yes"]
    model = front_of(["a"], X, classes=("no", "yes"), loss="log").chosen
    (panel,) = plots.plot_predictions(model, X, y, Figure()).axes
    counts = {text.get_position(): text.get_text() for text in panel.texts}
    assert counts == {(0, 0): "2", (1, 0): "1", (1, 1): "2"}
    (panel,) = plots.plot_residuals(model, X, y, Figure()).axes
    np.testing.assert_allclose(panel.collections[0].get_offsets(), [[0, 1 / 3], [1, 1]], atol=1e-3)


def test_the_graph_draws_a_shared_step_once_and_no_boxes_overlap(front_of, X):
    model = front_of(["u = exp(a/b); u*sin(u) - 2.5/(u + `kind=red`)"], X).chosen
    figure = plots.plot_program(model, Figure())
    figure.draw_without_rendering()
    texts = figure.axes[0].texts
    assert [text.get_text() for text in texts].count("exp") == 1
    boxes = [text.get_window_extent() for text in texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_names_are_not_read_as_mathematics(front_of):
    X = {"$\\nonsense{$": np.arange(5.0)}
    model = front_of(["`$\\nonsense{$`"], X).chosen
    file = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        plots.plot_effects(model, X, np.arange(5), Figure()).savefig(file, format="svg")
    assert ">$\\nonsense{$<" in file.getvalue()


def test_without_a_figure_pyplot_gets_one_to_show(front_of, X):
    pyplot.switch_backend("agg")
    figure = plots.plot_front(front_of(["a"], X))
    assert pyplot.gcf() is figure
    pyplot.close(figure)
