"""`learn`: Algorithm 1 and its variants."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from lingp.errors import LingpError
from lingp.kernels.rng import new_state
from lingp.pac import checks
from lingp.pac.black_box import learn_black_box
from lingp.pac.kernels.learner import EACH_WITH_ONE_IN_N
from lingp.pac.known_target import learn_known_target
from lingp.pac.oracle import Oracle, Target
from lingp.pac.run import Run, Settings, black_box_limit, known_target_limit
from lingp.pac.theory import default_sample_size

MAX_N = 100_000
MAX_ROWS = 10**8
MAX_VALUE = 10**9
MIN_BIAS = 0.001


def learn(
    target: Target | ArrayLike,
    n: int | None = None,
    sample_size: int | None = None,
    seed: int | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    confidence: float = 0.95,
    max_iterations: int | None = None,
    flips: int | Literal["1/n"] = 1,
    values: ArrayLike = (-1, 1),
    bias: ArrayLike = 0.5,
    record: bool = False,
) -> Run:
    """Learn the weights of a linear function on n bits by the paper's Linear GP.

    Args:
        target: A function from a 0/1 array of shape (rows, n) to one value per row, or a weight
            vector. With a vector the run ends at the first hitting time of the goal. A vector
            with a weight outside `values` is treated as a black box.
        n: The number of bits; a vector's length by default.
        sample_size: Fresh rows per iteration; max(1, ⌈2·n·ln n⌉) by default.
        seed: Makes the run repeatable.
        epsilon, delta: Stop once P(error > delta) ≤ epsilon. `delta` alone, for a vector only:
            stop once the expected error is at most delta. Neither: learn exactly.
        confidence: Of a black box's (epsilon, delta) test, over the whole run.
        max_iterations: By default 10n² + 5,000 for a black box, else 100n² + 1,000,000.
        flips: How many weights change per iteration, or "1/n" for each with that probability.
        values: The integers that a weight can take. A change picks one of the others at random.
        bias: The probability that a bit is 1, for all bits or for each.
        record: Keep a `Step` for every accepted change. Needs a vector.
    """
    vector = None if callable(target) else _numbers("target", target)
    n = _size(n, vector)
    allowed = _values(values)
    known = vector is not None and bool(np.isin(vector, allowed).all())
    if record and not known:
        raise LingpError("record needs a target that is a weight vector with weights among values")
    rows = default_sample_size(n) if sample_size is None else sample_size
    default_limit = known_target_limit(n) if known else black_box_limit(n)
    settings = Settings(
        checks.whole("sample_size", rows, 1, min(MAX_ROWS, 2**62 // (n * int(np.ptp(allowed))))),
        allowed,
        _flips(flips, n),
        _bias(bias, n),
        *checks.goal(epsilon, delta),
        checks.confidence_level(confidence),
        checks.iteration_limit(max_iterations, default_limit),
    )
    generator = np.random.default_rng(checks.seed_or_none(seed))
    # A spawned stream, so that a target drawn with the same seed is not also the start.
    random, generator = new_state(int(generator.integers(2**63))), generator.spawn(1)[0]
    start = generator.choice(allowed, n)
    oracle = Oracle(target if callable(target) else lambda x: x @ vector, settings.bias, generator)
    if vector is None or not known:
        return learn_black_box(oracle, start, settings, random)
    weights, iterations, stop, trace = learn_known_target(
        vector.astype(np.int64), start, settings, random, record
    )
    error = 0.0 if stop == "exact" else float(oracle.mean_errors(weights[None])[0])
    return Run(weights, iterations, stop, error, settings.sample_size, trace)


def random_target(n: int, seed: int | None = None, *, values: ArrayLike = (-1, 1)) -> np.ndarray:
    """A weight vector drawn uniformly from the class."""
    generator = np.random.default_rng(checks.seed_or_none(seed))
    return generator.choice(_values(values), _size(n, None))


def _values(values: Any) -> np.ndarray:
    """The values that a weight can take, sorted and each once."""
    numbers = np.unique(_numbers("values", list(values) if isinstance(values, set) else values))
    if len(numbers) < 2 or (numbers % 1).any() or np.abs(numbers).max() > MAX_VALUE:
        raise LingpError(f"values must hold two or more different integers within ±{MAX_VALUE:,}")
    return numbers.astype(np.int64)


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        numbers = np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise LingpError(f"{name} must consist of numbers: {error}") from None
    if not np.isfinite(numbers).all():
        raise LingpError(f"{name} must consist of finite numbers, with no NaN or None")
    return numbers


def _size(n: int | None, vector: np.ndarray | None) -> int:
    if vector is None:
        return checks.whole("n, the number of bits,", n, 1, MAX_N)
    if vector.ndim != 1:
        raise LingpError(f"target must be a function or a flat vector, not of shape {vector.shape}")
    if n is not None and n != len(vector):
        raise LingpError(f"n is {n!r}, but the target has {len(vector)} weights")
    return checks.whole("the number of weights", len(vector), 1, MAX_N)


def _flips(flips: int | str, n: int) -> int:
    if flips == "1/n":
        return EACH_WITH_ONE_IN_N
    return checks.whole('flips, unless "1/n",', flips, 1, n)


def _bias(bias: ArrayLike, n: int) -> np.ndarray:
    chances = _numbers("bias", bias)
    if chances.shape not in ((), (n,)):
        raise LingpError(f"bias must be one probability or {n} of them, not shape {chances.shape}")
    if chances.min() < MIN_BIAS or chances.max() > 1 - MIN_BIAS:
        raise LingpError(f"bias must lie from {MIN_BIAS} to {1 - MIN_BIAS}")
    return np.full(n, chances)
