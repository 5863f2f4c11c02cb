"""The paper's lemmas and tables as functions. With `exact=True` they return fractions.

S_k is the number of heads in k fair tosses. b counts the weights that are -1 but should be +1,
c the reverse; a and d count the correct +1 and -1 weights.
"""

import math
from bisect import bisect_left
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from lingp.errors import LingpError
from lingp.pac import checks
from lingp.pac.kernels import odds

SHIFTS = ("a-b", "b-a", "c-d", "d-c")
MAX_EXACT_TOSSES = 20_000
MAX_EXACT_BITS = 200_000

Number = float | Fraction


def p_n(n: int, *, exact: bool = False) -> Number:
    """pₙ = C(2n, n) / 2^(2n+1): half the probability of a tie between S_n and S'_n."""
    return Fraction(1, 2) - win_probability(n, 0, exact=exact)


def win_probability(n: int, k: int, *, exact: bool = False) -> Number:
    """Lemma 1: P(S_{n+k} > S'_n)."""
    n, k = checks.whole("n", n), checks.whole("k", k)
    return _tail(2 * n + k, n, exact)


class Bound(NamedTuple):
    """A probability, and the interval in which Corollary 2 places it."""

    lower: Fraction
    probability: Fraction
    upper: Fraction


def comparison_bounds(x: int, y: int, n: int) -> dict[str, Bound]:
    """Corollary 2: P(S_y ? S'_x) for each of ">", ">=", "<" and "<=", where x ≤ y ≤ n."""
    x = checks.whole("x", x)
    y = checks.whole("y", y, least=x)
    n = checks.whole("n", n, least=y)
    zero, half, one = Fraction(0), Fraction(1, 2), Fraction(1)
    bias_n, bias_x = Fraction(p_n(n, exact=True)), Fraction(p_n(x, exact=True))
    ranges = [(zero, half - bias_n), (half, half), (half + bias_x / 2, one)]
    lower, upper = ranges[min(y - x, 2)]
    greater = Bound(lower, _exact_tail(x + y, x), upper)
    less = Bound(zero, _exact_tail(x + y, y), half - bias_n)
    return {">": greater, ">=": _complement(less), "<": less, "<=": _complement(greater)}


def shift_gains(shift: str, r: int, s: int) -> bool:
    """Table 2: does the shift lower the error on an input with a 1 at the flipped weight?

    The input has r ones in region b and s ones in region c.
    """
    index = _shift_index(shift, r, s, names="rs")
    return bool(r < s if index in (odds.A_B, odds.C_D) else r > s)


def gain_probability(shift: str, b: int, c: int, *, exact: bool = False) -> Number:
    """Table 3: the probability that the shift lowers the error, given a 1 at the flipped weight."""
    trials, heads = odds.gain_event(_shift_index(shift, b, c), int(b), int(c))
    return _tail(trials, heads, exact)


def acceptance_probability(
    shift: str, b: int, c: int, sample_size: float, *, exact: bool = False
) -> Number:
    """The probability that line 8 of Algorithm 1 accepts the shift, ties included."""
    rows = checks.rows_or_ideal(sample_size)
    gain = gain_probability(shift, b, c, exact=exact)
    if not exact:
        return odds.acceptance(gain, rows)
    if rows == math.inf:
        return Fraction(odds.acceptance(float(gain), rows))
    return _exact_acceptance(Fraction(gain), int(rows))


def expected_error(b: int, c: int, *, exact: bool = False) -> Number:
    """E|f(x) - target(x)| = 2·E|Bin(b + c, ½) - c| on uniform inputs."""
    b, c = checks.whole("b", b), checks.whole("c", c)
    if not exact:
        return odds.mean_error(b, c)
    total = sum(ways * 2 * abs(heads - c) for heads, ways in enumerate(_pascal_row(b + c)))
    return Fraction(total, 2 ** (b + c))


def probability_within(b: int, c: int, delta: float, *, exact: bool = False) -> Number:
    """P(error ≤ delta) on uniform inputs."""
    b, c, delta = checks.whole("b", b), checks.whole("c", c), checks.non_negative("delta", delta)
    if not exact:
        return max(0.0, 1.0 - odds.miss_probability(b, c, delta))
    allowed = int(delta // 2)
    return 1 - _exact_tail(b + c, c + allowed) - _exact_tail(b + c, b + allowed)


def default_sample_size(n: int) -> int:
    """max(1, ⌈2·n·ln n⌉)."""
    n = checks.whole("n", n, least=1)
    return max(1, math.ceil(2 * n * math.log(n)))


def sample_size_for(n: int, confidence: float, *, as_in_proof: bool = False) -> int:
    """The fewest rows with which any one comparison that has a bias is right with `confidence`.

    The weakest bias among n weights is p_m with m = ⌊(n-1)/2⌋. The paper's proof allows for
    pₙ/2, which `as_in_proof` uses, and asks for a confidence of 1 - n⁻⁴.
    """
    n, risk = checks.whole("n", n, least=1), 1 - checks.confidence_level(confidence)
    bias = p_n(n) / 2 if as_in_proof else p_n((n - 1) // 2)
    # Ties are accepted, so taking a bad shift is likelier than refusing a good one.
    sizes = range(1, checks.MAX_SAMPLE_SIZE)
    return 1 + bisect_left(
        sizes, True, key=lambda rows: odds.acceptance(0.5 - bias, float(rows)) <= risk
    )


def _shift_index(shift: str, in_b: int, in_c: int, names: str = "bc") -> int:
    if shift not in SHIFTS:
        raise LingpError(f"shift must be one of {', '.join(SHIFTS)}, not {shift!r}")
    checks.whole(f"for the shift {shift}, {names[0]}", in_b, least=int(shift == "b-a"))
    checks.whole(f"for the shift {shift}, {names[1]}", in_c, least=int(shift == "c-d"))
    return SHIFTS.index(shift)


def _complement(bound: Bound) -> Bound:
    return Bound(1 - bound.upper, 1 - bound.probability, 1 - bound.lower)


def _tail(trials: int, heads: int, exact: bool) -> Number:
    return _exact_tail(trials, heads) if exact else odds.tail(trials, heads)


def _exact_tail(trials: int, heads: int) -> Fraction:
    return Fraction(sum(_pascal_row(trials)[heads + 1 :]), 2**trials)


def _pascal_row(trials: int) -> list[int]:
    if trials > MAX_EXACT_TOSSES:
        raise LingpError(f"exact values are limited to {MAX_EXACT_TOSSES:,} tosses, not {trials:,}")
    return list(
        accumulate(range(trials), lambda ways, k: ways * (trials - k) // (k + 1), initial=1)
    )


def _exact_acceptance(gain: Fraction, rows: int) -> Fraction:
    """P(Bin(rows, gain) ≥ Bin(rows, ½)): a row's step is one toss of each coin, subtracted."""
    if rows * gain.denominator.bit_length() > MAX_EXACT_BITS:
        raise LingpError(
            f"the exact value would have over {MAX_EXACT_BITS:,} bits: "
            "use a smaller sample_size, or floating point"
        )
    wins, losses = gain.numerator, gain.denominator - gain.numerator
    row = _pascal_row(rows)
    total, power = 0, 1
    for ways, at_most in zip(row, accumulate(row), strict=True):
        total = total * losses + ways * at_most * power
        power *= wins
    return Fraction(total, (2 * gain.denominator) ** rows)
