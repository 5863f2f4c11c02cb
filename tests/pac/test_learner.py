from itertools import pairwise, product

import numpy as np
import pytest
from scipy import stats

from lingp import LingpError, pac
from lingp.pac.evidence import Evidence
from lingp.pac.known_target import error_distribution

TARGET = np.array([1, -1, -1, 1, 1, -1, 1, 1])


def black_box(x):
    return x @ TARGET


def test_a_black_box_is_learned_from_fresh_samples_alone():
    samples = []

    def target(x):
        samples.append(x.copy())
        values = x @ TARGET
        x[:] = 7
        return values

    run = pac.learn(target, 8, seed=0)
    assert (run.stop, run.error, run.weights.tolist()) == ("zero_error", 0, TARGET.tolist())
    assert [len(x) for x in samples] == [64] + [34] * run.iterations + [64]
    assert len({x.tobytes() for x in samples}) == len(samples)
    assert set(np.concatenate(samples).flat) == {0, 1}
    assert pac.learn(black_box, 8, seed=0).iterations == run.iterations


def test_a_black_box_takes_the_time_that_the_chain_predicts():
    times = [pac.learn(black_box, 8, 12, seed).iterations for seed in range(200)]
    assert stats.ttest_1samp(times, pac.expected_time(5, 3, 12)).pvalue > 0.001


@pytest.mark.parametrize("bias", [0.5, 0.01])
def test_zero_error_on_a_tiny_sample_is_not_believed(bias):
    for seed in range(10):
        run = pac.learn(lambda x: x[:, 0] - x[:, 1] + x[:, 2], 3, 1, seed, bias=bias)
        assert run.weights.tolist() == [1, -1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"flips": 3},
        {"flips": "1/n"},
        {"values": {-7, -1, 1, 5}},
        {"bias": [0.2, 0.5, 0.7, 0.9]},
    ],
)
def test_variants_take_as_long_compiled_as_on_plain_samples(options):
    target = TARGET[:4]
    plain = [pac.learn(lambda x: x @ target, 4, 9, seed, **options) for seed in range(100)]
    packed = [pac.learn(target, 4, 9, seed, **options) for seed in range(100, 500)]
    assert all(np.array_equal(run.weights, target) for run in plain + packed)
    times = ([run.iterations for run in runs] for runs in (plain, packed))
    assert stats.mannwhitneyu(*times).pvalue > 0.001


def test_values_may_be_far_apart():
    target = [10**9, 0, 1, -(10**9), 1]
    assert pac.learn(target, seed=0, values=target).weights.tolist() == target


def test_a_target_outside_the_class_ends_with_the_best_function():
    noise = np.random.default_rng(0)
    for target in (lambda x: x @ TARGET + noise.normal(0, 2, len(x)), TARGET * 0.8):
        run = pac.learn(target, 8, seed=0, max_iterations=600)
        assert (run.stop, run.iterations) == ("limit", 600)
        assert run.weights.tolist() == TARGET.tolist()
        assert run.error > 0.1


def test_the_test_passes_only_a_function_that_meets_the_goal():
    target = np.resize([1, -1], 30)
    for seed in range(10):
        run = pac.learn(lambda x: x @ target, 30, seed=seed, epsilon=0.2, delta=2)
        b, c = (run.weights < target).sum(), (run.weights > target).sum()
        assert run.stop == "test_passed"
        assert pac.probability_within(b, c, 2) >= 0.8


def test_the_test_keeps_its_confidence_however_often_it_is_asked():
    rng, epsilon = np.random.default_rng(0), 0.3

    def ever_passes(miss_rate):
        evidence = Evidence(delta=0.5)
        functions = np.repeat(np.arange(10), 15)[:, None]
        samples = (rng.random((len(functions), 10)) < miss_rate).astype(float)
        tallies = map(evidence.add, functions, samples, strict=False)
        return any(tally.passes(epsilon, 0.9) for tally in tallies)

    assert np.mean([ever_passes(epsilon + 1e-6) for _ in range(200)]) <= 0.1
    assert all(ever_passes(epsilon / 3) for _ in range(20))


def test_the_record_follows_the_run():
    run = pac.learn(np.resize([1, 1, -1], 60), seed=2, record=True)
    for before, after in pairwise(run.trace):
        regions = {"b": after.b - before.b, "c": after.c - before.c}
        source, destination = after.shift.split("-")
        assert regions == {name: (name == destination) - (name == source) for name in "bc"}
        assert after.expected_error == pac.expected_error(after.b, after.c)
    assert (run.trace[0].iteration, run.trace[0].shift, run.trace[0].phase) == (0, "", 1)
    assert run.trace[-1][:3] == (run.iterations, 0, 0)
    assert run.iterations == pac.learn(np.resize([1, 1, -1], 60), seed=2).iterations


def test_a_variant_stops_when_it_first_meets_the_goal():
    options = {"values": (-2, 0, 1), "bias": 0.3, "flips": "1/n", "record": True}
    target = pac.random_target(24, 0, values=options["values"])
    run = pac.learn(target, seed=0, delta=1.5, **options)
    *earlier, last = (step.expected_error for step in run.trace)
    assert run.stop == "goal"
    assert last <= 1.5 < min(earlier)
    assert run.error == pytest.approx(last, rel=0.1)
    run = pac.learn(target, seed=0, delta=2, epsilon=0.1, **options)
    errors, probabilities = error_distribution(run.weights - target, np.full(24, 0.3))
    assert run.stop == "goal"
    assert probabilities[errors > 2].sum() <= 0.1


def test_error_distribution_against_all_inputs():
    excess, bias = np.array([3, 0, -1, -2, 1]), np.array([0.1, 0.5, 0.3, 0.8, 0.5])
    inputs = np.array(list(product((0, 1), repeat=5)))
    expected = np.bincount(abs(inputs @ excess), np.where(inputs, bias, 1 - bias).prod(axis=1))
    assert np.bincount(*error_distribution(excess, bias)) == pytest.approx(expected)


def test_the_limit_is_exact_and_one_weight_is_enough():
    run = pac.learn(np.ones(50), seed=0, max_iterations=7)
    assert (run.stop, run.iterations) == ("limit", 7)
    assert {pac.learn([-1], seed=seed).iterations for seed in range(20)} == {0, 1}


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (lambda x: x, {"n": 3}, r"shape \(64, 3\)"),
        (lambda x: None, {"n": 3}, "NoneType"),
        (lambda x: [[1], 2], {"n": 3}, "ragged"),
        (lambda x: np.where(x[:, 0], np.nan, 1), {"n": 3}, "NaN"),
        (lambda x: ["1"] * len(x), {"n": 3}, "real numbers"),
        (black_box, {}, "number of bits"),
        (black_box, {"n": 8, "delta": 1}, "give epsilon"),
        (black_box, {"n": 8, "record": True}, "weight vector"),
        (black_box, {"n": 50_000}, "over the limit"),
        (TARGET, {"n": 9}, "has 8 weights"),
        ([], {}, "number of weights"),
        ([[1, 1]], {}, "flat"),
        ([1, None], {}, "finite"),
        ("one", {}, "numbers"),
        (TARGET, {"sample_size": 0}, "sample_size"),
        (TARGET, {"flips": 9}, "flips"),
        (TARGET, {"values": [1, 1]}, "two or more"),
        (TARGET, {"values": [0.5, 1]}, "integers"),
        (TARGET, {"bias": 0}, "bias"),
        (TARGET, {"bias": [0.5, 0.5]}, "8 of them"),
        (TARGET, {"confidence": 1}, "confidence"),
    ],
)
def test_bad_input(target, options, message):
    with pytest.raises(LingpError, match=message):
        pac.learn(target, **options)
