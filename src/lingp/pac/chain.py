"""Algorithm 1 as a Markov chain on (b, c): solved for its expected time, or simulated."""

from dataclasses import dataclass, field

import numpy as np
lazy from scipy.stats import binom

from lingp.errors import LingpError
from lingp.kernels.rng import new_state
from lingp.pac import checks
from lingp.pac.kernels import chain as pac_chain
from lingp.pac.kernels.odds import Chain, mean_error
from lingp.pac.run import Stop, known_target_limit
from lingp.pac.theory import SHIFTS, default_sample_size
from lingp.pac.trace import Step, add_step

MAX_SOLVED_WEIGHTS = 1_000_000
MAX_SOLVING_WORK = 10**11
# Kernels return this often, so that Ctrl-C is heard.
_WORK_PER_CALL = 10**8
_STATES_PER_CALL = 4096


@dataclass(frozen=True)
class Simulation:
    """Where and when a simulated run ended, and why: "exact", "goal" or "limit"."""

    iterations: int
    stop: Stop
    b: int
    c: int
    trace: list[Step] = field(repr=False)


def expected_time(
    plus: int,
    minus: int,
    sample_size: float | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    start: tuple[int, int] | None = None,
) -> float:
    """The expected iterations of Algorithm 1 on a target with so many +1 and -1 weights.

    The goal is the target itself; with `delta`, an expected error of at most delta; with
    `epsilon` too, P(error > delta) ≤ epsilon. The run begins at random, or at `start` = (b, c).
    `sample_size=math.inf` is the paper's ideal, in which every bias is identified.
    A time beyond floating point is returned as infinity.
    """
    chain = _chain(plus, minus, sample_size, epsilon, delta)
    _check_solvable(chain)
    if start is None:
        starts = [binom.pmf(np.arange(count + 1), count, 0.5) for count in chain[:2]]
    else:
        places = zip(chain[:2], _checked_start(chain, start), strict=True)
        starts = [np.eye(1, count + 1, wrong)[0] for count, wrong in places]
    if chain.minus > chain.plus:  # the mirror image has the same time and a narrower window
        chain, starts = chain._replace(plus=chain.minus, minus=chain.plus), starts[::-1]
    window, width = pac_chain.new_window(chain), chain.minus + 1
    stride = min(_STATES_PER_CALL, _WORK_PER_CALL // width**2)
    for first in range((chain.plus + 1) * width - 1, -width - 2, -stride):
        pac_chain.eliminate(chain, window, *starts, first, max(first - stride + 1, -width - 1))
    return float(window.moves[-1, -1])


def simulate(
    plus: int,
    minus: int,
    sample_size: float | None = None,
    seed: int | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    start: tuple[int, int] | None = None,
    max_iterations: int | None = None,
    record: bool = False,
) -> Simulation:
    """One run with the running-time distribution of `learn`, at a cost per accepted shift only.

    The arguments are those of `expected_time` and `learn`.
    """
    chain = _chain(plus, minus, sample_size, epsilon, delta)
    limit = checks.iteration_limit(max_iterations, known_target_limit(chain.plus + chain.minus))
    generator = np.random.default_rng(checks.seed_or_none(seed))
    random, cache = new_state(int(generator.integers(2**63))), pac_chain.new_rate_cache()
    path = np.zeros((_STATES_PER_CALL, 4), np.int64)
    path[0, 1:3] = (
        generator.binomial(chain[:2], 0.5) if start is None else _checked_start(chain, start)
    )
    trace: list[Step] = []
    while True:
        last, reached = pac_chain.walk(chain, cache, random, path, limit)
        if record:
            _extend(trace, path[: last + 1])
        if last < len(path) - 1:
            break
        path[0] = path[last]
    iteration, b, c, _ = path[last].tolist()
    if not reached:
        return Simulation(limit, "limit", b, c, trace)
    return Simulation(iteration, "goal" if b + c else "exact", b, c, trace)


def _extend(trace: list[Step], path: np.ndarray) -> None:
    """Record a stretch of the path. Its first row is the start, or is on record already."""
    for iteration, b, c, shift in path[bool(trace) :].tolist():
        add_step(trace, iteration, b, c, SHIFTS[shift] if trace else "", mean_error(b, c))


def _chain(
    plus: int, minus: int, sample_size: float | None, epsilon: float | None, delta: float | None
) -> Chain:
    plus, minus = checks.whole("plus", plus), checks.whole("minus", minus)
    n = checks.whole("plus + minus", plus + minus, least=1)
    rows = checks.rows_or_ideal(default_sample_size(n) if sample_size is None else sample_size)
    return Chain(plus, minus, rows, *checks.goal(epsilon, delta))


def _checked_start(chain: Chain, start: tuple[int, int]) -> tuple[int, int]:
    if np.shape(start) != (2,):
        raise LingpError(f"start must be a pair (b, c), not {start!r}")
    b = checks.whole("start's b", start[0], most=chain.plus)
    return b, checks.whole("start's c", start[1], most=chain.minus)


def _check_solvable(chain: Chain) -> None:
    fewer, more = sorted(chain[:2])
    if fewer + more > MAX_SOLVED_WEIGHTS or more * fewer**3 > MAX_SOLVING_WORK:
        raise LingpError(
            f"the chain for {chain.plus:,} and {chain.minus:,} weights is too large to solve "
            "(the limit is about 560 of each sign, or 1,000,000 of one): use simulate"
        )
