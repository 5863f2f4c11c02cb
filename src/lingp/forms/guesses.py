"""Random values for an equation's constants, at the scales and places of the data.

No units are known, but the equation's own structure implies them: the terms of a sum are of like
size, a function's argument changes by about 1 between rows, a constant that is added to an input
may mark a place in it, and a wave's frequency is a line of the periodogram. These wishes pass
from the output down to the constants.
"""

from typing import NamedTuple

import numpy as np

from lingp.forms.equation import Equation
from lingp.program.program import Program
from lingp.search.shapes import spectral_lines

_POSITIVE = 0.8  # People mostly write an equation so that its constants are positive.
_LINES = 6
_POWERS = {"square": 2.0, "sqrt": 0.5, "abs": 1.0}
_SIGNS = {"+": (1, 1), "-": (1, -1), "neg": (-1,)}
_EXPONENTS = {"*": (1, 1), "/": (1, -1), "neg": (1,)}
_MOST_DEPTH = 40

Numbers = np.ndarray | float


class _Wish(NamedTuple):
    """A part should change by about `size` between rows, and be about `centre` at the anchor."""

    size: Numbers
    centre: Numbers = 0.0
    is_angle: bool = False


class Parts:
    """What each slot of an equation's program depends on, and that part as a program."""

    def __init__(self, equation: Equation) -> None:
        self.equation, program = equation, equation.program
        self.names = [frozenset([name]) for name in program.variables]
        self.names += [frozenset()] * len(program.constants)
        for _, operands in program.steps:
            self.names.append(self.names[operands[0]] | self.names[operands[-1]])
        self._programs: dict[int, Program] = {}

    def step(self, slot: int) -> tuple[str, tuple[int, ...]]:
        program = self.equation.program
        return program.steps[slot - program.first_step] if slot >= program.first_step else ("", ())

    def program(self, slot: int) -> Program:
        if slot not in self._programs:
            whole = self.equation.program
            self._programs[slot] = Program.from_nodes(whole.nodes, [slot], whole.variables)
        return self._programs[slot]

    def has_inputs(self, slot: int) -> bool:
        return not self.names[slot].isdisjoint(self.equation.inputs)

    def opened(self, slot: int, signs: dict[str, tuple[int, ...]]) -> list[tuple[int, int]]:
        """The terms of a sum with their signs, or the factors of a product with their powers."""
        found, pending, seen = [], [(slot, 1)], set()
        while pending:
            slot, sign = pending.pop()
            op, operands = self.step(slot)
            if op in signs and slot not in seen:
                seen.add(slot)
                pending += [(x, sign * s) for x, s in zip(operands, signs[op], strict=True)][::-1]
            else:
                found.append((slot, sign))
        return found


class Guesses:
    """Sets of constants. Those that are NaN in the (sets, constants) `known` are drawn.

    Each set looks at three rows: an anchor, likely one with a large residual; a row near it; and
    any row.
    """

    def __init__(
        self,
        parts: Parts,
        X: np.ndarray,
        targets: np.ndarray,
        residuals: np.ndarray,
        known: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        self._parts, self._X, self._residuals, self._random = parts, X, residuals, random
        equation, self._count, self._depth = parts.equation, len(known), 0
        self._drawn = {
            name: column
            for name, column in zip(equation.constants, known.T, strict=True)
            if not np.isnan(column[0])
        }
        self._linear = set(np.compress(equation.linear, equation.constants).tolist())
        self._look_elsewhere()
        for slot, target in zip(equation.program.outputs, targets, strict=True):
            self._draw(slot, _Wish(self._size_of(target[self._rows]) * self._decades(-1, 0.5)))
        self.values = np.column_stack([self._drawn[name] for name in equation.constants])

    def _draw(self, slot: int, wish: _Wish | None) -> None:
        op, operands = self._parts.step(slot)
        if not self._is_open(slot):
            return
        self._depth += 1
        if not op or self._depth > _MOST_DEPTH:
            for name in sorted(self._parts.names[slot] - {*self._parts.equation.inputs}):
                self._constant(name, wish)
        elif op in ("+", "-", "min", "max"):
            self._sum(slot, wish)
        elif op in _EXPONENTS:
            self._product(slot, wish)
        elif op in _POWERS:
            self._draw(operands[0], wish and _Wish(_level(wish) ** (1 / _POWERS[op])))
        elif op == "**":
            self._power(operands[0], operands[1], wish)
        elif op == "log":
            is_place = wish and not self._parts.has_inputs(slot)
            size = np.exp(self._near(wish)) if wish and is_place else self._decades(-1.5, 1.5)
            self._draw(operands[0], _Wish(size))
        else:
            centre = np.log(_level(wish)) if wish and op == "exp" else 0.0
            size = self._decades(-2, 0) if op in ("asin", "acos") else self._decades(-1, 1.3)
            self._draw(operands[0], _Wish(size, centre, op in ("sin", "cos")))
        self._depth -= 1

    def _constant(self, name: str, wish: _Wish | None) -> None:
        if name in self._drawn:
            return
        values = self._near(wish or _Wish(self._decades(-2, 2)))
        values = np.where(np.isfinite(values), values, 1.0)
        low, high = self._parts.equation.form.limits(name)
        if np.isfinite(high - low):
            share = self._random.random(self._count)
            inside = low * (high / low) ** share if low * high > 0 else low + (high - low) * share
        else:
            inside = low + abs(values) if np.isfinite(low) else high - abs(values)
        self._drawn[name] = np.where((low <= values) & (values <= high), values, inside)

    def _sum(self, slot: int, wish: _Wish | None) -> None:
        parts, (op, operands) = self._parts, self._parts.step(slot)
        terms = parts.opened(slot, _SIGNS) if op in _SIGNS else zip(operands, (1, -1), strict=True)
        is_outer = not self._linear.isdisjoint(parts.names[slot])
        total: np.ndarray | None = None
        for term, sign in sorted(terms, key=lambda term: self._turn(term[0])):
            if is_outer and wish and parts.has_inputs(term):
                self._look_elsewhere()
                self._draw(term, wish)
                continue
            if self._is_open(term):
                self._draw(term, self._term_wish(term, sign, total, wish))
            total = sign * self._values(term) + (0.0 if total is None else total)

    def _term_wish(
        self, term: int, sign: int, others: np.ndarray | None, wish: _Wish | None
    ) -> _Wish | None:
        if others is None or (wish and wish.is_angle and self._parts.has_inputs(term)):
            return wish
        size = self._size_of(others) * self._decades(-1.5, 1.5)
        if self._parts.has_inputs(term):
            return _Wish(self._either(0.7, size, wish.size) if wish else size)
        # A constant term either moves the sum's zero to near the anchor, or is of the sum's size.
        is_place = self._random.random(self._count) < 0.6
        centre = sign * ((wish.centre if wish else 0.0) - others[0])
        offset = abs(others[1] - others[0]) * self._decades(-1.5, 0.5) * self._either(0.5, 1, -1)
        return _Wish(np.where(is_place, offset, size), np.where(is_place, centre, 0.0))

    def _product(self, slot: int, wish: _Wish | None) -> None:
        """One factor takes up the wish, once all the others are known."""
        others = sorted(self._parts.opened(slot, _EXPONENTS), key=lambda f: self._turn(f[0]))
        while len(unknown := [f for f in others if self._is_open(f[0])]) > 1:
            self._draw(unknown[0][0], None)
        if not (wish and unknown):
            return self._draw(unknown[0][0], None) if unknown else None
        others.remove(unknown[0])
        if any(self._is_open(factor) for factor, _ in others):
            return self._draw(unknown[0][0], None)
        (last, power), known = unknown[0], np.ones((3, self._count))
        for factor, exponent in others:
            known = known * self._values(factor) ** exponent
        size = wish.size / self._size_of(known)
        varies = any(self._parts.has_inputs(factor) for factor, _ in others)
        if wish.is_angle and varies:
            size = self._either(0.75, self._frequencies(others), size)
        if varies or power < 0:
            size = size if varies else _level(wish) / abs(known[0])
            return self._draw(last, _Wish(size**power))
        return self._draw(last, _Wish(size, wish.centre / known[0], wish.is_angle))

    def _power(self, base: int, exponent: int, wish: _Wish | None) -> None:
        parts, level = self._parts, _level(wish) if wish else self._decades(-1, 1)
        if not (self._is_open(base) or parts.has_inputs(base)):  # An exponential in another base.
            unit = np.log(abs(self._values(base)[0]))
            return self._draw(exponent, _Wish(self._decades(-1, 1.3) / unit, np.log(level) / unit))
        self._draw(exponent, _Wish(self._decades(-0.7, 0.9)))
        if not self._is_open(base):
            return None
        powers = self._values(exponent)
        if parts.has_inputs(exponent) and not parts.has_inputs(base):
            rate = self._decades(-1, 1) / self._size_of(powers) * self._either(0.5, 1, -1)
            return self._draw(base, _Wish(0.0, np.exp(rate)))
        return self._draw(base, _Wish(level ** (1 / powers[0])))

    def _frequencies(self, factors: list[tuple[int, int]]) -> np.ndarray:
        """Lines in the spectrum of the residuals along a product, as the first set has it."""
        values = dict(zip(self._parts.equation.inputs, self._X, strict=True))
        values |= {name: column[:1] for name, column in self._drawn.items()}
        x = np.ones(self._X.shape[1])
        for factor, power in factors:
            x = x * self._parts.program(factor).evaluate(values, 1) ** power
        if not 0 < np.ptp(x) < np.inf:
            return np.ones(self._count)
        return self._random.choice(spectral_lines(x, self._residuals, _LINES), self._count)

    def _turn(self, slot: int) -> tuple[bool, bool, bool]:
        """What is known comes first, then what has a size of its own, and bare constants last."""
        is_open = self._is_open(slot)
        return is_open, not self._parts.has_inputs(slot), is_open and self._is_scalable(slot)

    def _is_open(self, slot: int) -> bool:
        return bool(self._parts.names[slot].difference(self._parts.equation.inputs, self._drawn))

    def _is_scalable(self, slot: int, depth: int = 0) -> bool:
        """Whether constants that are still open can give the part any size."""
        op, operands = self._parts.step(slot)
        if not op or not self._is_open(slot) or depth > 6:
            return self._is_open(slot)
        scalable = (self._is_scalable(operand, depth + 1) for operand in operands)
        if op in _EXPONENTS:
            return any(scalable)
        return all(scalable) if op in _SIGNS else op in (*_POWERS, "**") and next(scalable)

    def _look_elsewhere(self) -> None:
        random, count, rows = self._random, self._count, self._X.shape[1]
        column = self._X[random.integers(len(self._X))] if len(self._X) else np.zeros(rows)
        order = np.argsort(column, kind="stable")
        pulls = np.cumsum(self._residuals[order] ** 2)
        anchor = np.searchsorted(pulls, random.random(count) * pulls[-1]).clip(0, rows - 1)
        anchor = self._either(0.6, anchor, random.integers(rows, size=count))
        anchor = self._either(0.85, anchor, random.choice([0, rows - 1], count))
        step = (rows ** random.random(count)).astype(int) * random.choice([-1, 1], count)
        near = np.where((anchor + step >= 0) & (anchor + step < rows), anchor + step, anchor - step)
        self._rows = order[[anchor, near.clip(0, rows - 1), random.integers(rows, size=count)]]

    def _values(self, slot: int) -> np.ndarray:
        """A known part at each set's three rows."""
        inputs = dict(zip(self._parts.equation.inputs, self._X[:, self._rows], strict=True))
        values = self._parts.program(slot).evaluate({" ": self._rows} | inputs | self._drawn, 1)
        return np.broadcast_to(values, self._rows.shape)

    def _size_of(self, values: np.ndarray) -> np.ndarray:
        """A part's size, or its change between rows: near x = 1990 only that counts."""
        size = self._either(0.5, abs(values[2]), abs(values[1] - values[0]))
        return np.where(size > 0, size, abs(values).max(axis=0))

    def _near(self, wish: _Wish) -> np.ndarray:
        return wish.centre + wish.size * self._either(_POSITIVE, 1.0, -1.0)

    def _decades(self, low: float, high: float) -> np.ndarray:
        return 10 ** self._random.uniform(low, high, self._count)

    def _either(self, chance: float, first: Numbers, second: Numbers) -> np.ndarray:
        return np.where(self._random.random(self._count) < chance, first, second)


def _level(wish: _Wish) -> np.ndarray:
    return np.abs(wish.centre + wish.size)
