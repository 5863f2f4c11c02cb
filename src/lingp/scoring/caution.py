"""What a formula pays for claims that its rows do not support: spare bends, and blow-ups nearby."""

import math
from collections.abc import Sequence

import numpy as np

from lingp.kernels.operators import COS, EXP, OPCODES, POW, SIN, SQRT, SQUARE, TANH, VARIABLE
from lingp.program.evaluator import Evaluator
from lingp.scoring.cost import periods_price
from lingp.scoring.prices import BEND_PRICE, BENDS, doubt

_PROBES = 512
_BEYOND = 1.0  # How far a probe goes on from a row, as a share of its distance from another.
_OVERFLOW = 1e30  # An infinite value counts as this many ranges out.
_WILDEST = 10.0  # In ranges of the predictions. An undefined value counts as this far out.
# Set on real tables with their extreme rows held out. A line goes at most one range out.
_TAME, _RISK = 1.5, 10.0
_GENTLE_SPAN = 15.0  # Of an exponent. Over more, most of its range is flat at the rows' precision.
_WAVE_FACTOR = 2.0  # Cycles are rarer than thresholds. Set on real tables.
_SAMPLES_PER_PERIOD = 4  # With fewer, a wave only tells the input's levels apart.
# A cost that few laws pass. A longer formula is an approximation however closely it fits, and its
# bends soon get dear. Set on precise real tables, whose formulas otherwise had waves.
_LONGEST_LAW = 70.0
_USUAL_LAW, _SHORT_LAW = _LONGEST_LAW / 2, _LONGEST_LAW / 4
_MAY_BEND = BENDS | np.isin(np.arange(OPCODES), (EXP, TANH))


class Caution:
    """Prices formulas over the columns of `X`, which stand for this many `rows`."""

    def __init__(self, X: np.ndarray, rows: int) -> None:
        random = np.random.default_rng(0)
        outer, inner = random.integers(X.shape[1], size=(2, _PROBES))
        extremes = np.concatenate([X[:_PROBES].argmin(axis=1), X[:_PROBES].argmax(axis=1)])
        outer[::2] = np.resize(extremes, _PROBES // 2) if len(X) else 0
        self._X, self._outer, self._inner, self._rows = X, outer, inner, rows
        # A column gets its points when a formula first uses it, as a table may have thousands.
        self._points, self._is_ready = np.zeros((len(X), 2 * _PROBES)), np.zeros(len(X), bool)

    def price(self, nodes: np.ndarray, outputs: Sequence[int], share: float, cost: float) -> float:
        """In nats, for live nodes of this `cost` that leave this `share` unexplained."""
        cost /= len(outputs)  # A score for each of many classes does not make a formula long.
        steps = np.flatnonzero(_MAY_BEND[nodes["op"]])
        wanted = list(dict.fromkeys([*outputs, *nodes["a"][steps].tolist()]))
        self._prepare(nodes["a"][nodes["op"] == VARIABLE])
        table = Evaluator(nodes, wanted, len(self._points))(self._points, 2 * _PROBES)
        values = dict(zip(wanted, table, strict=True))
        unit = BEND_PRICE * math.hypot(1, doubt(share, self._rows))
        uses = nodes[["op", "a"]][steps].tolist()
        dearer = unit * max(cost / _LONGEST_LAW, 1.0) ** 3
        bends = sum(_bend_price(op, values[operand][:_PROBES], dearer) for op, operand in uses)
        roots = np.isin(nodes["op"], (SQRT, POW)) & (nodes["op"][nodes["a"] % len(nodes)] == SQUARE)
        bends += dearer * np.count_nonzero(roots)  # The root of a square is abs by another name.
        risk = dearer * _wildness(np.array([values[output] for output in outputs]), cost)
        # A law may do what it likes beside its data, and a short formula may well be one.
        return bends + min(risk, cost * max(cost / _USUAL_LAW, 1.0) ** 3)

    def _prepare(self, columns: np.ndarray) -> None:
        if len(new := columns[~self._is_ready[columns]]):
            X = self._X[new]
            outer, inner = X[:, self._outer], X[:, self._inner]
            self._points[new] = np.hstack([outer, beyond(X, outer, inner)])
            self._is_ready[new] = True


def _bend_price(op: int, operands: np.ndarray, unit: float) -> float:
    span = float(np.ptp(operands))
    if op in (EXP, TANH):  # A steep one is a switch.
        return unit * math.log(max(span / _GENTLE_SPAN, 1.0))
    if op not in (SIN, COS):
        return unit
    # A wave that the rows show again and again is no spare bend. They must sample each period.
    periods = max(span / (2 * math.pi), 1.0)
    samples = len(np.unique(operands)) / periods
    repeats = min(periods, samples / 2) - 1
    aliasing = max(_SAMPLES_PER_PERIOD / samples, 1.0)
    return _WAVE_FACTOR * unit * aliasing / max(repeats, 1.0) ** 2 + periods_price(span)


def _wildness(values: np.ndarray, cost: float) -> float:
    """Grows with how often and how far the probes pass where a gentle curve could go."""
    tame = _TAME - 1 + min(_SHORT_LAW / max(cost, 1.0), 1.0)  # A short law may curve more.
    seen, probed = values[:, :_PROBES], values[:, _PROBES:]
    low, high = seen.min(axis=1, keepdims=True), seen.max(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        outside = np.maximum(probed - high, low - probed) / (high - low + 1e-300) - tame
    often = np.mean(np.fmin(outside, _WILDEST).clip(0) ** 2)
    furthest = min(np.max(outside, initial=_WILDEST, where=~np.isnan(outside)), _OVERFLOW)
    return math.log1p(_RISK * often) + math.log(furthest / _WILDEST) / 2


def beyond(X: np.ndarray, outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Points past `outer`, seen from `inner`. A column keeps its sign and its wholeness."""
    points = outer + _BEYOND * (outer - inner)
    low, high = X.min(axis=1, keepdims=True), X.max(axis=1, keepdims=True)
    falls = ((low >= 0) | (high <= 0)) & (np.abs(outer) < np.abs(inner))
    points[falls] = outer[falls] * (outer[falls] / inner[falls]) ** _BEYOND
    whole = (outer == outer.round()).all(axis=1)
    points[whole] = np.where((high - low <= 1)[whole], outer[whole], points[whole].round())
    return points
