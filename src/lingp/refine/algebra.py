"""A normal form: sums of products of powers, without redundant constants.

Equal parts are equal tuples. A rewrite holds wherever the inputs keep the signs that they had in
training, which is why this is not left to SymPy.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from lingp.kernels.operators import ADD, NAME_OF, OPERATORS, VARIABLE
from lingp.refine.numbers import is_exact

Base = tuple[Any, ...]  # ("input", column), ("sum", Sum) or ("with", operator, *Sums).
Product = tuple[tuple[Base, float], ...]  # Bases and their exponents.
Sum = tuple[tuple[Product, float], ...]  # Products and their coefficients.
_MOST_EXPANDED_TERMS = 16
_MOST_QUARTERS = 16  # Of a turn, by which a phase is moved to make it a whole number.


def number(value: float) -> Sum:
    if not math.isfinite(value):
        raise OverflowError
    return (((), value),) if value else ()


def constant_of(total: Sum) -> float:
    return total[0][1] if total and not total[0][0] else 0.0


def is_number(total: Sum) -> bool:
    return all(not product for product, _ in total)


def scaled(total: Sum, factor: float) -> Sum:
    return tuple((product, c * factor) for product, c in total) if factor else ()


def added(terms: Iterable[tuple[Any, float]]) -> Any:
    """Collect like terms, or like bases; what cancels up to rounding goes."""
    totals: dict[Any, float] = {}
    for part, amount in terms:
        total = totals.get(part, 0.0) + amount
        totals[part] = total if abs(total) > 1e-13 * abs(amount) else 0.0
    return tuple(sorted(item for item in totals.items() if item[1]))


def _alone(base: Base) -> Sum:
    return ((((base, 1.0),), 1.0),)


def _as_logistic(total: Sum) -> Sum | None:
    """c + d·exp(u) over c, as 1 + exp(u + b), which shows where its middle is."""
    match total:
        case (((), c), (((("with", "exp", rate), 1.0),), d)) if d / c > 0 and not is_exact(d / c):
            shifted = added(rate + number(math.log(d / c)))
            return (*number(1.0), *_alone(("with", "exp", shifted)))
    return None


class Algebra:
    """`positive` holds the columns that are never negative. `expand` multiplies sums out.

    `clear` takes inputs out of a sum's denominators, where dimensionless groups leave them.
    """

    def __init__(
        self, positive: Collection[int], expand: bool = False, clear: bool = False
    ) -> None:
        self._positive, self._expand, self._clear = positive, expand, clear

    def read(self, nodes: np.ndarray, outputs: Sequence[int]) -> list[Sum]:
        """Raises ArithmeticError or ValueError if a constant part is undefined."""
        sums: list[Sum] = []
        for op, a, b, value in nodes[["op", "a", "b", "value"]].tolist():
            if op < ADD:
                sums.append(_alone(("input", a)) if op == VARIABLE else number(value))
            else:
                sums.append(self._step(NAME_OF[op], sums[a], sums[b]))
        return [sums[output] for output in outputs]

    def _step(self, op: str, a: Sum, b: Sum) -> Sum:
        operands = (a, b)[: OPERATORS[op].arity]
        if all(map(is_number, operands)):
            return number(OPERATORS[op].interval(*((constant_of(x),) * 2 for x in operands))[0])
        match op:
            case "+" | "-":
                return added(a + scaled(b, 1.0 if op == "+" else -1.0))
            case "neg":
                return scaled(a, -1.0)
            case "*" | "/":
                return self._times(a, b if op == "*" else self._power(b, -1.0))
            case "square" | "sqrt":
                return self._power(a, 2.0 if op == "square" else 0.5)
            case "**" if is_number(b):
                return self._power(a, constant_of(b))
            case "exp":
                return self._exp(a)
            case "log":
                return self._log(a)
            case "abs":
                return self._absolute(a)
            case "sin" | "cos":
                return self._wave(op, a)
            case "min" | "max" if a == b:
                return a
            case "min" | "max" if is_number(a) or is_number(b):
                return self._limit(op, *((b, a) if is_number(a) else (a, b)))
        return _alone(("with", op, *operands))

    def _times(self, a: Sum, b: Sum) -> Sum:
        if is_number(a) or is_number(b):
            return scaled(b, constant_of(a)) if is_number(a) else scaled(a, constant_of(b))
        if self._expand and 1 < len(a) * len(b) <= _MOST_EXPANDED_TERMS:
            return added(t for p, c in a for q, d in b for t in self._term(p + q, c * d))
        (p, c), (q, d) = self.factored(a), self.factored(b)
        return self._term(p + q, c * d)

    def _term(self, factors: Iterable[tuple[Base, float]], coefficient: float) -> Sum:
        """One product as a sum. Exponentials merge, and a lone sum is opened."""
        product: list[tuple[Base, float]] = []
        rates: Sum = ()
        for base, exponent in added(factors):
            if base[:2] == ("with", "exp"):
                rates += scaled(base[2], exponent)
            else:
                product.append((base, exponent))
        if rate := added(rates):
            product.append((("with", "exp", rate), 1.0))
        if len(product) == 1 and product[0][0][0] == "sum" and product[0][1] == 1:
            return scaled(product[0][0][1], coefficient)
        return ((tuple(sorted(product)), coefficient),) if coefficient else ()

    def factored(self, total: Sum) -> tuple[Product, float]:
        """A sum as one product: what its terms share comes out, and one coefficient becomes ±1."""
        if len(total) == 1:
            return total[0]
        shared = []
        factors = [f for product, _ in total for f in product] if self._clear else total[0][0]
        for base in dict(factors):
            exponents = [dict(product).get(base, 0.0) for product, _ in total]
            if (
                self._clear
                and base[0] == "input"
                and min(exponents) < 0
                and self._is_positive(base)
            ):
                shared.append((base, min(exponents)))
            elif min(exponents) * max(exponents) > 0 and self._is_positive(base):
                shared.append((base, min(exponents, key=abs)))
        without = tuple((base, -exponent) for base, exponent in shared)
        rest = added(t for product, c in total for t in self._term(product + without, c))

        if (logistic := _as_logistic(rest)) and not shared:
            return ((("sum", logistic), 1.0),), rest[0][1]

        def merit(term: tuple[Product, float]) -> tuple[int, bool, bool]:
            size = abs(term[1])
            exact = sum(is_exact(c / size) for _, c in rest) if len(rest) <= 8 else 0
            return exact, size == 1, not term[0] and len(rest[-1][0]) > 1 or len(term[0]) == 1

        unit = abs(max(rest, key=merit)[1])
        inner = tuple((product, c / unit) for product, c in rest)
        return (*shared, (("sum", inner), 1.0)), unit

    def _power(self, total: Sum, exponent: float) -> Sum:
        if is_number(total):
            return number(math.pow(constant_of(total), exponent))
        if self._expand and exponent in (2, 3, 4) and (exponent == 2 or len(total) == 2):
            return reduce(self._times, [total] * int(exponent))
        product, c = self.factored(total)
        if not exponent.is_integer():
            # Factors of unknown sign stay together, since only their product must be positive.
            signed = tuple(f for f in product if not self._is_positive(f[0]) and f[1].is_integer())
            product = tuple(factor for factor in product if factor not in signed)
            if signed:
                side = -1.0 if all(e < 0 for _, e in signed) else 1.0
                inner = self._term(((b, side * e) for b, e in signed), math.copysign(1.0, c))
                product, c = (*product, (("sum", inner), side)), abs(c)
        return self._term(((base, e * exponent) for base, e in product), math.pow(c, exponent))

    def _exp(self, total: Sum) -> Sum:
        result, rest = number(1.0), []
        for product, c in total:
            if not product and abs(c) < 200:
                result = scaled(result, math.exp(c))
            elif len(product) == 1 and product[0][0][:2] == ("with", "log") and product[0][1] == 1:
                result = self._times(result, self._power(product[0][0][2], c))
            else:
                rest.append((product, c))
        return self._times(result, _alone(("with", "exp", tuple(rest)))) if rest else result

    def _log(self, total: Sum) -> Sum:
        product, c = self.factored(total)
        (base, exponent), offset = product[0], number(math.log(abs(c)))
        if len(product) == 1 and base[:2] == ("with", "exp"):
            return added(offset + base[2])
        if not (len(product) == 1 and (self._is_positive(base) or not exponent.is_integer())):
            exponent = 1.0
        inner = self._term(((b, e / exponent) for b, e in product), math.copysign(1.0, c))
        return added(offset + scaled(_alone(("with", "log", inner)), exponent))

    def _absolute(self, total: Sum) -> Sum:
        """Factors that are never negative come out."""
        product, c = self.factored(total)
        signed = tuple(f for f in product if not self._is_positive(f[0]) and f[1] % 2 == 1)
        others = tuple(factor for factor in product if factor not in signed)
        inside = ((("with", "abs", self._term(signed, 1.0)), 1.0),) if signed else ()
        return self._term(others + inside, abs(c))

    def _wave(self, op: str, angle: Sum) -> Sum:
        """Choose sin or cos and the signs, so that the phase is whole, or else nearest to 0."""
        phase = constant_of(angle) + (math.pi / 2 if op == "cos" else 0.0)
        varying = tuple(term for term in angle if term[0])
        side = math.copysign(1.0, varying[0][1])
        quarters = round(side * phase / (math.pi / 2))
        if is_exact(constant_of(angle)) and not is_exact(constant_of(angle) / math.pi):
            return _alone(("with", op, angle))
        rest = side * phase - quarters * math.pi / 2
        for further in sorted(range(-_MOST_QUARTERS, _MOST_QUARTERS + 1), key=abs):
            moved = rest - further * math.pi / 2
            if abs(moved - round(moved)) < 1e-9:
                quarters, rest = quarters + further, float(round(moved))
                break
        angle = added(number(rest) + scaled(varying, side))
        wave = _alone(("with", "cos" if quarters % 2 else "sin", angle))
        return scaled(wave, side * (-1.0 if quarters % 4 >= 2 else 1.0))

    def _limit(self, op: str, total: Sum, bound: Sum) -> Sum:
        """max(k·u + b, c) is k·max(u, (c - b)/k) + b, with min if k is negative."""
        offset = constant_of(total)
        product, k = self.factored(tuple(term for term in total if term[0]))
        op = op if k > 0 else {"min": "max", "max": "min"}[op]
        limit = ("with", op, self._term(product, 1.0), number((constant_of(bound) - offset) / k))
        return added(number(offset) + scaled(_alone(limit), k))

    def _is_positive(self, base: Base) -> bool:
        return base[1] in self._positive if base[0] == "input" else base[:2] == ("with", "exp")
