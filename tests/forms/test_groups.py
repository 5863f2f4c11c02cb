import numpy as np
import pytest
from scipy.optimize import curve_fit

import lingp
from lingp import Form, LingpError, SymbolicRegressor

DECAY = "a*exp(-k*x)"


def runs(count, rows=12, noise=0.02):
    """Decays of many heights at one rate."""
    random = np.random.default_rng(0)
    group, x = np.repeat(np.arange(count), rows), np.tile(np.linspace(0, 5, rows), count)
    heights = random.uniform(1, 5, count)
    y = heights[group] * np.exp(-0.7 * x) + noise * random.normal(size=len(x))
    return {"run": np.char.add("r", group.astype(str)), "x": x}, y, heights


def table_of(model, name):
    return np.array([own[name][1:3] for _, own in model.constants_by_group])


@pytest.mark.parametrize("sigma", [None, 0.03])
def test_own_and_shared_constants_are_those_of_one_large_fit(fit, sigma, tmp_path):
    X, y, _ = runs(4)
    group = np.repeat(np.arange(4), 12)

    def curve(x, k, *a):
        return np.take(a, group) * np.exp(-k * x)

    values, covariance = curve_fit(
        curve, X["x"], y, np.ones(5), sigma and np.full(48, sigma), absolute_sigma=bool(sigma)
    )
    fit(Form(DECAY, shared=["k"]), X, y, per="run", sigma=sigma).save(tmp_path / "model.json")
    model, errors = lingp.load(tmp_path / "model.json"), np.sqrt(covariance.diagonal())
    assert model.constants["k"][1:3] == pytest.approx((values[0], errors[0]), rel=1e-4)
    assert table_of(model, "a") == pytest.approx(np.array([values, errors]).T[1:], rel=1e-4)
    assert (model.doubts, model.constants_by_group["r2"]["a"].name) == ((), "a")
    predicted, deviations = model.predict(X, return_std=True)
    assert predicted == pytest.approx(curve(X["x"], *values), rel=1e-5)
    slopes = np.array([-X["x"] * predicted, *(np.eye(4)[:, group] * np.exp(-values[0] * X["x"]))])
    variances = np.vecdot(slopes.T, slopes.T @ covariance) + model.noise.scale**2
    assert deviations == pytest.approx(np.sqrt(variances), rel=1e-4)


def test_an_unseen_group_is_a_gap_that_is_explained(fit):
    model = fit(DECAY, *runs(3)[:2], per="run")
    with pytest.warns(RuntimeWarning, match="'run' is a category that training never saw"):
        assert np.isnan(model.predict({"run": ["r1", "new"], "x": [1, 1]})).tolist() == [
            False,
            True,
        ]


def test_a_thousand_groups_are_fitted_with_honest_errors(fit):
    X, y, heights = runs(1000)
    model = fit(Form(DECAY, shared=["k"]), X, y, per="run", loss="auto")
    values, errors = table_of(model, "a").T
    assert np.mean(abs(values - heights) < 1.96 * errors) == pytest.approx(0.95, abs=0.02)
    assert model.doubts == ()
    with pytest.raises(LingpError, match="100 groups at most"):
        model.export("excel")


def test_each_group_finds_its_own_narrow_peak(fit):
    random = np.random.default_rng(1)
    group, x = np.repeat(np.arange(9), 150), np.tile(np.linspace(0, 100, 150), 9)
    places = random.uniform(10, 90, 9)
    y = 3 * np.exp(-(((x - places[group]) / 1.5) ** 2)) + 0.05 * random.normal(size=len(x))
    form = Form("a*exp(-((x - m)/w)**2)", shared=["w"])
    model = fit(form, {"run": group, "x": x}, y, per="run")
    assert table_of(model, "m")[:, 0] == pytest.approx(places, abs=0.1)
    assert model.fitted_names["w"] == pytest.approx(1.5, rel=0.03)


def test_doubts_name_their_groups(fit):
    X, y, heights = runs(4)
    X, y = {name: column[:-11] for name, column in X.items()}, y[:-11]
    model = fit(Form(DECAY, bounds={"a": (None, 3)}), X, y, per="run")
    assert model.doubts[:2] == (
        "In 'r0', a stopped at its bound.",
        "In 'r3', the data does not determine k: far other values fit as well.",
    )
    assert np.isinf(table_of(model, "a")[:3, 1]).tolist() == [True, False, False]
    assert "3 ?" in str(model.constants_by_group)


def test_counts_by_group(fit):
    X, y, heights = runs(5, rows=40, noise=0)
    counts = np.random.default_rng(0).poisson(100 * y)
    model = fit(Form(DECAY, shared=["k"]), X, counts, per="run", loss="poisson")
    # At the optimum of Poisson's likelihood each group's total is matched.
    totals = (model.predict(X) - counts).reshape(5, -1).sum(axis=1)
    assert totals == pytest.approx(np.zeros(5), abs=0.02)
    assert model.chi_squared == pytest.approx(1, abs=0.25)


def test_the_search_finds_one_law_and_what_the_groups_share():
    X, y, heights = runs(8, rows=15)
    model = SymbolicRegressor(per="run", effort=0.04, n_jobs=1).fit(X, y).model_
    assert (len(model.groups.names), len(model.constants)) == (1, 1)
    beyond = model.predict({"run": [f"r{k}" for k in range(8)], "x": np.full(8, -1.0)})
    assert beyond == pytest.approx(heights * np.exp(0.7), rel=0.05)


@pytest.mark.parametrize(
    ("form", "options", "message"),
    [
        (DECAY, {"per": "subject"}, "no column 'subject'"),
        (Form(DECAY, shared=["k"]), {}, "name their column with per"),
        ("a*x*run", {"per": "run"}, "uses the column 'run'"),
        (f"{DECAY} + c", {"per": "run"}, "9 constants over all groups, and there are only 6 rows"),
        (DECAY, {"per": "run", "loss": "minimax"}, "per is for one number target"),
    ],
)
def test_bad_input_is_named(fit, form, options, message):
    with pytest.raises(LingpError, match=message):
        fit(form, *runs(3, rows=2)[:2], **options)
