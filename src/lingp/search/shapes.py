"""The curves that every curve fitter knows, with their place and scale read off the data."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from lingp.problem.grammar import Grammar
from lingp.program.builder import Builder
from lingp.program.program import Program

MOST_ROWS = 256
_GUESSES, _WAVES = 48, 3
_FREQUENCIES_PER_PERIOD = 4


class _Guesses(NamedTuple):
    """Random settings that suit an input; each is an array of `_GUESSES` numbers."""

    place: np.ndarray  # Near a value of the input, likely one where the residual is large.
    width: np.ndarray  # From the rows' spacing up to their span.
    length: np.ndarray  # From a thirtieth of the span up to a few spans, with either sign.
    exponent: np.ndarray


# Formulas in the input x, and their constants a and b from guesses.
_SHAPES: dict[str, Callable[[_Guesses], tuple[np.ndarray, ...]] | None] = {
    "x**a": lambda g: (g.exponent,),
    "exp(x*a)": lambda g: (1 / g.length,),
    "1 - exp(x*a)": lambda g: (1 / g.length,),
    "x/(x + a)": lambda g: (np.abs(g.length),),
    "1/(exp((x + b)*a) + 1)": lambda g: (np.sign(g.length) / g.width, -g.place),
    "1/((x*b)**a + 1)": lambda g: (g.exponent, 1 / g.place),
    "exp(square(x + b)*a)": lambda g: (-(g.width**-2), -g.place),
    "1/(square(x + b) + a)": lambda g: (g.width**2, -g.place),
    "sin(x*a + b)": None,  # Its frequency is too sharp to guess.
}


class Curve(NamedTuple):
    """A shape with constants, and the weights of the other terms and then its own."""

    program: Program
    constants: dict[str, float]
    weights: np.ndarray
    gain: float  # In the weighted sum of squares.

    def add_to(self, builder: Builder, name: str) -> int:
        """Add it as a function of the input of this name."""
        arguments = [
            builder.variable(name) if slot == "x" else builder.constant(self.constants[slot], True)
            for slot in self.program.variables
        ]
        return builder.include(self.program, arguments)[0]


def shapes_in(grammar: Grammar) -> list[str]:
    allowed = set(grammar.operators)
    programs = ((shape, _program(shape)) for shape in _SHAPES)
    return [
        s for s, p in programs if {op for op, _ in p.steps} <= allowed and grammar.nests_well(p)
    ]


def best_curve(
    shape: str,
    x: np.ndarray,
    terms: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    random: np.random.Generator,
) -> Curve | None:
    """The guess that explains most of what the (count, rows) `terms` leave of y."""
    program, roots = _program(shape), np.sqrt(weights)
    if not (np.ptp(x) > 0 and np.isfinite(terms).all()):
        return None
    basis = np.linalg.qr((terms * roots).T)[0]
    residual = y * roots - basis @ (y * roots @ basis)
    with np.errstate(all="ignore"):
        start = _SHAPES[shape]
        constants = start(_guesses(x, residual, random)) if start else _waves(x, residual * roots)
        named = dict(zip("ab", constants, strict=False))
        curves = program.evaluate({"x": x, **{k: v[:, None] for k, v in named.items()}}, 1) * roots
        squares = np.sum(curves**2, axis=1)
        outside = squares - np.sum((curves @ basis) ** 2, axis=1)
        gains = np.where(outside > 1e-9 * squares, (curves @ residual) ** 2 / outside, 0.0)
    best = int(np.nan_to_num(gains, posinf=0.0).argmax())
    if not 0 < gains[best] < math.inf or not np.isfinite([v[best] for v in constants]).all():
        return None
    size = math.sqrt(squares[best])
    solution = np.linalg.lstsq(np.vstack([terms * roots, curves[best] / size]).T, y * roots)[0]
    solution[-1] /= size
    return Curve(program, {k: float(v[best]) for k, v in named.items()}, solution, gains[best])


def single_shapes(
    grammar: Grammar, name: str, x: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> Iterator[Program]:
    """Each shape as a rough formula for y, with an offset and without."""
    random = np.random.default_rng(0)
    for shape in shapes_in(grammar):
        for offsets in (np.ones((1, len(x))), np.ones((0, len(x)))):
            if curve := best_curve(shape, x, offsets, y, weights, random):
                builder = Builder()
                *offset, factor = map(builder.constant, curve.weights.tolist())
                total = builder.step("*", factor, curve.add_to(builder, name))
                yield Program.built(
                    builder, [builder.step("+", total, *offset) if offset else total]
                )


def spectral_lines(x: np.ndarray, residual: np.ndarray, count: int) -> np.ndarray:
    """The angular frequencies of the periodogram's highest peaks, on any number of rows."""
    distinct = np.unique(x)
    # Rows may come in bursts, whose spacing sets Nyquist's limit.
    steps = min(round(np.ptp(x) / np.median(np.diff(distinct))), 16 * len(distinct))
    cells = np.rint((x - distinct[0]) / np.ptp(x) * 4 * steps).astype(int)
    length = 8 * _FREQUENCIES_PER_PERIOD * steps
    unit = 2 ** max(length.bit_length() - 5, 0)
    padded = -(-length // unit) * unit  # A large prime factor would slow the transform tenfold.
    heights = np.abs(np.fft.rfft(np.bincount(cells, residual - residual.mean()), padded))
    heights = np.append(heights[: padded // 8 + 1], 0)
    is_peak = (heights[1:-1] >= heights[:-2]) & (heights[1:-1] >= heights[2:])
    highest = np.argsort(-heights[1:-1] * is_peak, kind="stable")[:count] + 1
    return highest * (math.pi / _FREQUENCIES_PER_PERIOD / np.ptp(x) * length / padded)


@cache
def _program(text: str) -> Program:
    return Program.parse(text)


def _guesses(x: np.ndarray, residual: np.ndarray, random: np.random.Generator) -> _Guesses:
    span, draws = np.ptp(x), random.random((4, _GUESSES))
    pulls = np.cumsum(residual**2)
    place = x[np.minimum(np.searchsorted(pulls, draws[0] * pulls[-1]), len(x) - 1)]
    length = span * 100 ** draws[2] / 30 * random.choice((-1, 1), _GUESSES)
    width = span / (2 * len(x)) ** draws[1]
    return _Guesses(
        place + width * random.normal(0, 0.2, _GUESSES), width, length, 8 * draws[3] - 4
    )


def _waves(x: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies and phases at the periodogram's highest peaks."""
    frequencies = spectral_lines(x, residual, _WAVES)
    amplitudes = np.exp(-1j * np.outer(frequencies, x)) @ residual
    return frequencies, np.angle(amplitudes) + math.pi / 2
