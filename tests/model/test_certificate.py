import math
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from lingp import LingpError, Model, Program
from lingp.model.class_scores import ClassScores
from lingp.model.noise import Noise
from lingp.tables.encoding import Encoding

X_ONLY = Encoding.numeric("x")
ZERO = Model(Program.parse("0*sqrt(x)"), X_ONLY)
SIGN = Model(Program.parse("log(x)"), X_ONLY, classes=("low", "high"), loss="log")
TRIALS = 1000
# A valid bound fails in at most 5% of trials, and chance adds to that count this rarely.
MOST_FAILURES = stats.binom.ppf(0.999, TRIALS, 0.05)

NOISES = {
    "heavy tails": lambda random, x: random.standard_cauchy(len(x)),
    "uneven": lambda random, x: x**4 * random.normal(size=len(x)),
    "skewed and both": lambda random, x: x**2 * random.pareto(1.2, len(x)),
}


@pytest.mark.parametrize("rows", [29, 200])
@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_the_stated_confidence_holds_and_is_not_wasteful(noise, rows):
    random = np.random.default_rng(0)
    future = np.sort(abs(noise(random, random.uniform(1, 3, 1_000_000))))
    tolerances = [
        ZERO.certify({"x": x}, noise(random, x)).tolerance
        for x in random.uniform(1, 3, (TRIALS, rows))
    ]
    covered = np.searchsorted(future, tolerances, side="right") / len(future)
    assert 0.01 * TRIALS < (covered < 0.9).sum() <= MOST_FAILURES


def test_the_error_bound_holds():
    random = np.random.default_rng(0)
    labels = np.where(random.random((TRIALS, 150)) < 0.2, "low", "high")
    bounds = np.array([SIGN.certify({"x": np.full(150, 2)}, y).error_bound for y in labels])
    assert 0.01 * TRIALS < (bounds < 0.2).sum() <= MOST_FAILURES


@pytest.mark.parametrize(("rows", "rank"), [(29, 29), (45, 45), (46, 45), (100, 96)])
def test_the_tolerance_is_wilks_order_statistic(rows, rank):
    errors = np.arange(1, rows + 1) * np.resize([1, -1], rows)
    assert ZERO.certify({"x": np.ones(rows)}, errors).tolerance == rank


@pytest.mark.parametrize("wrong", [0, 7, 50])
def test_the_error_bound_is_clopper_and_pearsons(wrong):
    y = ["low"] * wrong + ["high"] * (50 - wrong)
    exact = stats.binomtest(wrong, 50, alternative="less").proportion_ci(0.95).high
    assert SIGN.certify({"x": np.full(50, 2)}, y).error_bound == pytest.approx(exact)


def test_too_few_rows_say_how_many_are_needed():
    with pytest.raises(LingpError, match="at least 29 test rows, and there are 28"):
        ZERO.certify({"x": np.ones(28)}, np.ones(28))
    with pytest.raises(LingpError, match="at least 459 test rows"):
        ZERO.certify({"x": np.ones(28)}, np.ones(28), coverage=0.99, confidence=0.99)


def test_undefined_predictions_and_new_labels_are_misses():
    x = np.r_[-np.ones(4), np.ones(96)]
    assert ZERO.certify({"x": x}, np.arange(100)).tolerance == 99
    hopeless = ZERO.certify({"x": np.r_[-1, x[:-1]]}, np.arange(100))
    assert hopeless.tolerance == math.inf and "too many predictions are undefined" in str(hopeless)
    certificate = SIGN.certify({"x": [-1, -1, 2, 2]}, ["low", "other", "other", "high"])
    assert (certificate.test_errors, certificate.undefined) == ((0.75,), 2)


def test_several_targets_match_by_name_and_share_the_risk():
    model = Model(Program.parse("x; 2*x"), X_ONLY, ("a", "b"))
    x = np.arange(40.0)
    certificate = model.certify({"x": x}, {"b": 2 * x + 3, "a": x + 1})
    assert (certificate.tolerance, certificate.draws_needed) == ((1, 3), 36)


def test_the_words_name_the_assumption_and_never_round_the_bound_down():
    text = str(ZERO.certify({"x": np.ones(30)}, np.full(30, 1.2341)))
    assert "With 95% confidence, at least 90% of predictions are within ±1.24." in text
    assert "independent draws from one source" in text and "an average over rows" in text


@pytest.mark.parametrize(
    ("noise", "words"),
    [
        (Noise(0.03, 1, floor=0.001), r"within ±5\.\d+% of the prediction\."),
        (Noise(0.03, 1, floor=10), r"within ±\(5\.\d+% of the prediction \+ 0\.5\d*\)\."),
        (Noise(0.3, 0.5), r"within ±0\.5\d*\*\|prediction\|\*\*0\.5\."),
    ],
)
def test_the_width_follows_the_noise_and_so_covers_small_and_large_values(noise, words):
    random, model = np.random.default_rng(0), Model(Program.parse("x"), X_ONLY, noises=(noise,))
    x = 10 ** random.uniform(0, 3, 22_000)
    y = random.normal(x, noise.spread(x))
    certificate = model.certify({"x": x[:2000]}, y[:2000])
    assert re.search(words, certificate.claim)
    covered = abs(y - x) <= certificate.widths(x)
    assert 0.89 < covered[x < 5].mean() < 0.93 and 0.89 < covered[x > 200].mean() < 0.93


@pytest.mark.parametrize(("relative", "widths"), [(False, [0.5, 0.5]), (True, [1, 4])])
def test_a_certificate_without_noises_keeps_its_version_1_meaning(relative, widths):
    certificate = ZERO.certify({"x": np.ones(30)}, np.full(30, 0.5))
    assert replace(certificate, noises=(), relative=relative).widths([2, -8]).tolist() == widths


def test_a_rare_class_is_scored_beside_guessing():
    random = np.random.default_rng(0)
    x = np.exp(random.normal(-3.5, 1, 1000).round(1))
    y = np.where(random.random(1000) < x / (1 + x), "high", "low")
    certificate = SIGN.certify({"x": x}, y)
    scores, high = certificate.class_scores, y == "high"
    assert scores.log_loss == pytest.approx(metrics.log_loss(high, x / (1 + x)))
    assert scores.auc == pytest.approx(metrics.roc_auc_score(high, x))
    assert scores.recalls == pytest.approx(metrics.recall_score(high, x > 1, average=None))
    assert scores.guessing_error == pytest.approx(high.mean())
    assert scores.guessing_log_loss == pytest.approx(metrics.log_loss(high, [high.mean()] * 1000))
    assert all(words in certificate.result for words in ("AUC", "Guessing", "0.0% of 'high'"))


def test_each_folds_own_constant_has_an_auc_of_a_half():
    chances, folds = np.repeat([[0.9, 0.1], [0.7, 0.3]], 3, axis=0), np.arange(6) // 3
    assert ClassScores.of(np.array([1, 1, 0, 1, 0, 0]), chances, "ab", folds).auc == 0.5


def test_ordered_rows_claim_no_confidence():
    certificate = ZERO.certify({"x": np.ones(100)}, np.arange(1, 101), ordered=True)
    assert certificate.claim == "On the last 100 rows, 90% of predictions were within ±90."


@pytest.mark.parametrize(
    ("y", "levels", "message"),
    [
        (np.ones(30), {"coverage": 90}, "coverage must be between 0 and 1"),
        (np.ones(30), {"confidence": 1}, "confidence must be"),
        (np.ones(31), {}, "30 rows, but y has 31"),
        (np.r_[np.ones(29), np.nan], {}, "Row 29"),
        (np.ones((30, 2)), {}, "1 target"),
    ],
)
def test_bad_arguments(y, levels, message):
    with pytest.raises(LingpError, match=message):
        ZERO.certify({"x": np.ones(30)}, y, **levels)
