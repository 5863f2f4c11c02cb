"""Each tool under test, set up at its best, behind one signature."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from benchmarks import peers


@dataclass(frozen=True)
class Budget:
    """Wall-clock seconds, or for lingp a repeatable effort instead."""

    seconds: float = 10.0
    effort: float | None = None
    seed: int = 0
    law: bool = False  # The peers are told; lingp never is.
    noise_free: bool = False


@dataclass
class Fitted:
    predict: Callable
    formula: str | None = None  # In the table's own units, over x0, x1, ...
    predict_proba: Callable | None = None
    front: list = field(default_factory=list)  # Of lingp's models.
    model: object = None  # lingp's choice.


def lingp_settings(budget):
    limit = {"effort": budget.effort} if budget.effort else {"max_time": budget.seconds}
    return {"n_jobs": 1, "random_state": budget.seed, **limit}


def fitted_lingp(estimator):
    if estimator.stopped_ == "interrupted":  # A fit that was cut short is no result.
        raise KeyboardInterrupt
    model, probabilities = estimator.model_, getattr(estimator, "predict_proba", None)
    return Fitted(
        estimator.predict, str(model.program), probabilities, list(estimator.front_), model
    )


def fit_lingp(X, y, budget):
    from lingp import SymbolicRegressor

    return fitted_lingp(SymbolicRegressor(**lingp_settings(budget)).fit(X, y))


def sindy_candidates(times, states):
    """PySINDy's equations from cubics, with or without waves, at three thresholds."""
    import pysindy

    cubics = partial(pysindy.PolynomialLibrary, 3)
    slopes, texts = pysindy.SmoothedFiniteDifference(), []
    for threshold in (0.01, 0.05, 0.2):
        for library in (cubics(), cubics() + pysindy.FourierLibrary(1)):
            model = pysindy.SINDy(pysindy.STLSQ(threshold), library, slopes).fit(states, times)
            terms = [
                name.replace(" ", "*").replace("^", "**") for name in model.get_feature_names()
            ]
            sums = (
                " + ".join(
                    f"{factor!r}*{term}" for factor, term in zip(row, terms, strict=True) if factor
                )
                for row in model.coefficients().tolist()
            )
            texts.append("\n".join(text or "0" for text in sums))
    return texts


def fit_elsewhere(peer, fit, X, y, budget):
    """Fit in the peer's own process, which keeps the model until its next fit."""
    formula = peers.call(peer, _fit_and_keep, fit, X, y, budget)
    asking = partial(partial, peers.call, peer, _ask_kept)
    return Fitted(asking("predict"), formula, asking("predict_proba"))


_kept = {}


def _fit_and_keep(fit, X, y, budget):
    _kept.update(vars(fit(X, y, budget)))
    return _kept["formula"]


def _ask_kept(method, X):
    return _kept[method](X)


def standardiser(values):
    spread = np.std(values, axis=0)
    return np.mean(values, axis=0), np.where(spread > 0, spread, 1.0)


def in_table_units(formula, x_centre, x_scale, y_centre, y_scale):
    def column(match):
        index = int(match[1])
        return f"((x{index} - ({x_centre[index]:.17g})) / {x_scale[index]:.17g})"

    inner = re.sub(r"\bx(\d+)", column, formula)
    return f"({inner}) * {y_scale:.17g} + ({y_centre:.17g})"


def fit_operon(X, y, budget):
    from pyoperon.sklearn import SymbolicRegressor
    from sklearn.ensemble import RandomForestRegressor

    columns = X.shape[1]
    x_centre, x_scale = (np.zeros(columns), np.ones(columns)) if budget.law else standardiser(X)
    y_centre, y_scale = standardiser(y)
    inputs, target = (X - x_centre) / x_scale, (y - y_centre) / y_scale
    if budget.noise_free:
        choice = {"epsilon": 1e-12, "model_selection_criterion": "mean_squared_error"}
    else:
        forest = RandomForestRegressor(50, oob_score=True, random_state=0).fit(inputs, target)
        choice = {"uncertainty": [float(np.sqrt(np.mean((forest.oob_prediction_ - target) ** 2)))]}
    operon = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,exp,log,sin,cos,sqrt,square,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=5,
        population_size=500,
        generations=10**9,
        max_evaluations=10**12,
        max_time=math.ceil(budget.seconds),
        random_state=budget.seed,
        **choice,
    ).fit(np.asfortranarray(inputs), target)
    text = operon.get_model_string(operon.model_, 12, [f"x{i}" for i in range(columns)])
    return Fitted(
        lambda new: (
            operon.predict(np.asfortranarray((new - x_centre) / x_scale)) * y_scale + y_centre
        ),
        in_table_units(text, x_centre, x_scale, y_centre, y_scale),
    )


def fit_hroch(X, y, budget):
    from HROCH import SymbolicRegressor

    # HROCH takes a seed of 0 to mean "random".
    hroch = SymbolicRegressor(
        num_threads=1, time_limit=budget.seconds, random_state=budget.seed + 1
    ).fit(X, y)
    return Fitted(hroch.predict, hroch.sexpr_)


def fit_gplearn(X, y, budget):
    import time

    from gplearn.genetic import SymbolicRegressor
    from sklearn.preprocessing import StandardScaler

    scale_x = StandardScaler().fit(X)
    y_centre, y_scale = standardiser(y)
    gplearn = SymbolicRegressor(
        function_set=("add", "sub", "mul", "div", "sqrt", "log", "sin", "cos"),
        metric="mse",
        generations=0,
        warm_start=True,
        random_state=budget.seed,
    )
    deadline = time.perf_counter() + budget.seconds
    while time.perf_counter() < deadline:  # It has no time limit of its own.
        gplearn.generations += 1
        gplearn.fit(scale_x.transform(X), (y - y_centre) / y_scale)
    return Fitted(lambda new: gplearn.predict(scale_x.transform(new)) * y_scale + y_centre)


def fit_ridge(X, y, budget):
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13)))
    return Fitted(ridge.fit(X, y).predict)


def fit_forest(X, y, budget):
    from sklearn.ensemble import RandomForestRegressor

    return Fitted(RandomForestRegressor(random_state=budget.seed).fit(X, y).predict)


def as_classifier(estimator, X, y):
    estimator.fit(X, y)
    return Fitted(estimator.predict, predict_proba=estimator.predict_proba)


def classify_lingp(X, y, budget):
    from lingp import SymbolicClassifier

    return fitted_lingp(SymbolicClassifier(**lingp_settings(budget)).fit(X, y))


def classify_hroch(X, y, budget):
    from HROCH import NonlinearLogisticRegressor, SymbolicClassifier

    classes = len(np.unique(y))
    one_against_rest = NonlinearLogisticRegressor(
        num_threads=1,
        time_limit=budget.seconds / (classes if classes > 2 else 1),
        random_state=budget.seed + 1,
    )
    return as_classifier(SymbolicClassifier(one_against_rest), X, y)


def classify_logistic(X, y, budget):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    penalties = {"C": np.logspace(-3, 3, 13)}
    tuned = GridSearchCV(LogisticRegression(max_iter=2000), penalties, scoring="neg_log_loss")
    return as_classifier(make_pipeline(StandardScaler(), tuned), X, y)


def classify_forest(X, y, budget):
    from sklearn.ensemble import RandomForestClassifier

    return as_classifier(RandomForestClassifier(random_state=budget.seed), X, y)


WITHOUT_BUDGET = ("ridge", "logistic", "forest", "scipy", "quadratic", "holt-winters", "sindy")
REGRESSORS = {
    "lingp": fit_lingp,
    "operon": partial(fit_elsewhere, "operon", fit_operon),
    "hroch": partial(fit_elsewhere, "hroch", fit_hroch),
    "gplearn": fit_gplearn,
    "ridge": fit_ridge,
    "forest": fit_forest,
}
CLASSIFIERS = {
    "lingp": classify_lingp,
    "hroch": partial(fit_elsewhere, "hroch", classify_hroch),
    "logistic": classify_logistic,
    "forest": classify_forest,
}
