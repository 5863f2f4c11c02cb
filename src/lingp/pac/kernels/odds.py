"""The probabilities of Linear GP at (b, c), in floating point and for any n.

b counts the weights that are -1 but should be +1, and c the reverse. On a uniform input the error
is 2·|X - c|, where X is Bin(b + c, ½).
"""

import math
from typing import NamedTuple

import numpy as np

from lingp.kernels.jit import helper, kernel

A_B, B_A, C_D, D_C = range(4)
B_CHANGE = (1, -1, 0, 0)
C_CHANGE = (0, 0, -1, 1)

_NEGLIGIBLE = 1e-18
# A goal such as "expected error ≤ 3/2" can be met with equality, which rounding must not hide.
GOAL_SLACK = 1 + 1e-9


class Chain(NamedTuple):
    """A target, a sample size (infinite for comparisons that never err) and a goal.

    The goal is P(error > delta) ≤ epsilon or, where epsilon is NaN, expected error ≤ delta.
    """

    plus: int
    minus: int
    sample_size: float
    epsilon: float
    delta: float


@helper
def _mass(trials: int, heads: int) -> float:
    """P(Bin(trials, ½) = heads)."""
    if heads < 0 or heads > trials:
        return 0.0
    ways = math.lgamma(trials + 1.0) - math.lgamma(heads + 1.0) - math.lgamma(trials - heads + 1.0)
    return math.exp(ways - trials * math.log(2.0))


@helper
def _mass_between(trials: int, first: int, last: int) -> float:
    total, term = 0.0, _mass(trials, first)
    for heads in range(first, last + 1):
        if term <= total * _NEGLIGIBLE:
            break
        total += term
        term *= (trials - heads) / (heads + 1.0)
    return total


@kernel
def tail(trials: int, heads: int) -> float:
    """P(Bin(trials, ½) > heads). Sums from the centre or outwards, whichever is the short way."""
    mirrored = 2 * heads + 1 < trials
    edge = trials - heads - 1 if mirrored else heads
    if edge - trials / 2 < math.sqrt(trials) - 1:
        upper = (1.0 - _mass_between(trials, trials - edge, edge)) / 2
    else:
        upper = _mass_between(trials, edge + 1, trials)
    return 1.0 - upper if mirrored else upper


@kernel
def gain_event(shift: int, b: int, c: int) -> tuple[int, int]:
    """Table 3 as (trials, heads): the shift gains if Bin(trials, ½) > heads.

    This rests on S_y > S'_x having the probability of Bin(x + y, ½) > x.
    """
    if shift == A_B:
        return b + c, b
    if shift == B_A:
        return b + c - 1, c - 1
    if shift == C_D:
        return b + c - 1, b - 1
    return b + c, c


@kernel
def acceptance(gain: float, rows: float) -> float:
    """P(D ≥ 0), where D sums `rows` steps: 0 half the time, else +1 with chance `gain`, else -1.

    For q = gain ≤ ½, Cauchy's formula on the circle through the saddle point gives
        P(D ≥ 0) = mean over θ of (½ + g·cos θ)^rows · (K(θ) + 1) / 2,
    with g = √(q(1-q)) and K the Poisson kernel of radius ρ = √(q/(1-q)); P(D > 0) has K - 1.
    The midpoint rule on N points misses only the pole's share, ρ^N / (1 + ρ^N), and the mass more
    than N from the saddle. So about twenty positive terms give full precision, for any `rows`.
    """
    if math.isinf(rows):
        return (1.0 + np.sign(gain - 0.5)) / 2
    q = min(gain, 1.0 - gain)
    g, radius = math.sqrt(q * (1.0 - q)), math.sqrt(q / (1.0 - q))
    points = 2 * int(6.0 * math.sqrt(rows * g / (0.5 + g)) + 16)
    shortfall = (0.5 - q) ** 2 / (0.5 + g)  # ½ - g, without cancellation
    tie, weighted = 0.0, 0.0
    for point in range(points // 2):
        sine_squared = math.sin((point + 0.5) * math.pi / points) ** 2
        term = math.exp(rows * math.log1p(-shortfall - 2.0 * g * sine_squared))
        if term <= tie * _NEGLIGIBLE:
            break
        tie += term
        weighted += term / ((1.0 - radius) ** 2 + 4.0 * radius * sine_squared)
    weighted *= (1.0 - 2.0 * q) / (1.0 - q)
    pole = radius ** float(points) if rows * (0.5 - q) < points else 0.0
    if gain <= 0.5:
        return (weighted + tie) / points + pole / (1.0 + pole)
    return 1.0 - (weighted - tie) / points - pole / (1.0 + pole)


@kernel
def mean_error(b: int, c: int) -> float:
    """2·E|X - c|, by de Moivre's formula for a binomial's partial mean."""
    return (b + c) * _mass(b + c - 1, c) + (b - c) * (2.0 * tail(b + c, c) - 1.0)


@kernel
def miss_probability(b: int, c: int, delta: float) -> float:
    """P(error > delta)."""
    allowed = int(min(delta / 2, b + c))
    return tail(b + c, c + allowed) + tail(b + c, b + allowed)


@kernel
def meets_goal(b: int, c: int, epsilon: float, delta: float) -> bool:
    if math.isnan(epsilon):
        return mean_error(b, c) <= delta * GOAL_SLACK
    if epsilon == 0.0:
        return 2 * max(b, c) <= delta
    return miss_probability(b, c, delta) <= epsilon * GOAL_SLACK


@helper
def fill_rates(chain: Chain, b: int, c: int, rates: np.ndarray) -> None:
    """Each shift's probability of being chosen and accepted; all zero once the goal is met."""
    done = meets_goal(b, c, chain.epsilon, chain.delta)
    positions = (chain.plus - b, b, c, chain.minus - c)
    for shift in range(4):
        rates[shift] = 0.0
        if positions[shift] > 0 and not done:
            trials, heads = gain_event(shift, b, c)
            chosen = positions[shift] / (chain.plus + chain.minus)
            rates[shift] = chosen * acceptance(tail(trials, heads), chain.sample_size)
