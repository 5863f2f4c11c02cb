"""From the normal form back to steps, arranged as a person would write them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import reduce

import numpy as np

from lingp.program.builder import Builder
from lingp.refine.algebra import Base, Product, Sum
from lingp.refine.numbers import is_exact, nearly_simple, simple

_MOST_EXPONENT = 10.0  # Beyond it, a factor is so far from the target's size as to mean nothing.
_LAST: Base = ("z",)  # Factors are ordered by their kind of base: inputs, sums, functions, roots.


class Speller:
    """Numbers that are not simple become parameters, and equal parts share theirs.

    With `fractions`, a simple number such as 1/(2π) is spelled out instead of being one constant.
    A steep exponential in a column that has one of the `origins` is measured from there.
    """

    def __init__(
        self,
        names: Sequence[str],
        operators: Collection[str],
        fractions: bool,
        origins: Mapping[int, float] | None = None,
    ) -> None:
        self._origins = origins or {}
        self._builder, self._names = Builder(names), names
        self._operators, self._fractions = operators, fractions
        self._bases: dict[Base, int] = {}
        self._parameters: dict[float, int] = {}

    def spell(self, sums: Sequence[Sum]) -> tuple[np.ndarray, list[int]]:
        outputs = [self._sum(total) for total in sums]
        return self._builder.nodes(), outputs

    def _sum(self, total: Sum) -> int:
        terms = _with_factors_out(total)
        terms.sort(key=lambda term: (not term[0], -_degree(term[0])))
        if not terms:
            return self._builder.constant(0.0)
        lead = next((term for term in terms if term[1] > 0), terms[0])
        lead = lead if len(terms) == 2 or terms[0][1] == -1 else terms[0]
        node = self._term(*lead)
        for product, c in (term for term in terms if term is not lead):
            node = self._builder.step("+" if c > 0 else "-", node, self._term(product, abs(c)))
        return node

    def _term(self, product: Product, coefficient: float) -> int:
        product, coefficient = self._from_origins(*_under_the_root(product, coefficient))
        above, below, needs_sign = self._coefficient(coefficient, is_alone=not product)
        groups: dict[float, list[tuple[Base, float]]] = defaultdict(list)
        for base, exponent in product:
            groups[abs(exponent)].append((base, exponent))
        parts = []
        for size, group in groups.items():
            if size.is_integer() or (len(group) == 1 and is_exact(size)):
                parts += [(e > 0, base, self._power(self._base(base), size)) for base, e in group]
            else:  # One root or fitted power over the whole group.
                side = max(math.copysign(1.0, e) for _, e in group)
                inner = self._term(tuple((base, side * e / size) for base, e in group), 1.0)
                is_above = side > 0 or not is_exact(size)
                node = self._power(inner, side * size if is_above else size)
                parts.append((is_above, _LAST, node))
        for is_above, _, node in sorted(parts, key=lambda part: part[1][0]):
            (above if is_above else below).append(node)
        if needs_sign and above:
            above[0] = self._builder.step("neg", above[0])
        top = self._product(above or [self._builder.constant(math.copysign(1.0, coefficient))])
        return self._builder.step("/", top, self._product(below)) if below else top

    def _from_origins(self, product: Product, coefficient: float) -> tuple[Product, float]:
        """7e-24·exp(0.03·year) becomes 1.8·exp(0.03·(year - 1800))."""
        for place, factor in enumerate(() if is_exact(coefficient) else product):
            match factor:
                case (("with", "exp", ((((("input", column), 1.0),) as x, rate),)), 1.0) if (
                    abs(rate * (origin := self._origins.get(column, 0.0))) > _MOST_EXPONENT
                ):
                    self._parameters[abs(origin)] = self._builder.constant(abs(origin))
                    moved = ((((("sum", (((), -origin), (x, 1.0))), 1.0),), rate),)
                    product = (
                        *product[:place],
                        (("with", "exp", moved), 1.0),
                        *product[place + 1 :],
                    )
                    coefficient *= math.exp(rate * origin)
        return product, coefficient

    def _coefficient(self, value: float, is_alone: bool) -> tuple[list[int], list[int], bool]:
        """The number's factors above and below the line, and whether they still lack its minus."""
        constant, known = self._builder.constant, simple(value)
        if abs(value) == 1:
            return [], [], value < 0
        if known is None:
            if value not in self._parameters:
                self._parameters[value] = constant(value, fitted=True)
            return [self._parameters[value]], [], False
        _, numerator, denominator, pi_power, _, is_root = known
        is_decimal = not pi_power and 10 % denominator == 0 and (numerator > 1 or is_alone)
        if (is_decimal and not is_root) or not self._fractions:
            return [constant(math.copysign(known.value, value))], [], False
        sign = 1.0 if is_root else math.copysign(1.0, value)
        above = [constant(sign * numerator)] if numerator > 1 else []
        below = [constant(denominator)] if denominator > 1 else []
        if pi_power:
            pi = self._power(constant(math.pi), float(abs(pi_power)))
            (above if pi_power > 0 else below).append(pi)
        if is_root:
            above, below = (
                [self._builder.step("sqrt", self._product(side))] if side else []
                for side in (above, below)
            )
        return above, below, value < 0 and (numerator == 1 or is_root)

    def _power(self, node: int, exponent: float) -> int:
        if exponent == 1:
            return node
        if exponent == 2 and {"square", "**"} & set(self._operators):
            return self._builder.step("square", node)
        if exponent == 0.5 and "sqrt" in self._operators:
            return self._builder.step("sqrt", node)
        if "**" not in self._operators and exponent.is_integer() and exponent < 100:
            return self._product([node] * int(exponent))
        return self._builder.step("**", node, self._term((), exponent))

    def _product(self, nodes: Sequence[int]) -> int:
        return reduce(lambda a, b: self._builder.step("*", a, b), nodes)

    def _base(self, base: Base) -> int:
        if base not in self._bases:
            if base[0] == "input":
                self._bases[base] = self._builder.variable(self._names[base[1]])
            elif base[0] == "sum":
                self._bases[base] = self._sum(base[1])
            elif base[1] in ("exp", "tanh"):
                self._bases[base] = self._builder.step(base[1], self._sum(_centred(base[2])))
            else:
                self._bases[base] = self._builder.step(base[1], *map(self._sum, base[2:]))
        return self._bases[base]


def _degree(product: Product) -> float:
    """Polynomials run from their highest power down; other terms keep their order."""
    return product[0][1] if len(product) == 1 and product[0][0][0] == "input" else 1.0


def _centred(total: Sum) -> Sum:
    """A fitted k·x + b as k·(x - m), so that m is a place on the x axis."""
    match total:
        case (((), b), (((("input", _), 1.0),) as x, k)) if not (is_exact(b) or is_exact(k)):
            return ((((("sum", (((), b / k), (x, 1.0))), 1.0),), k),)
    return total


def _under_the_root(product: Product, coefficient: float) -> tuple[Product, float]:
    """√2·√(x/2 + y) becomes √(x + 2y), where that leaves only simple fractions."""
    known = simple(coefficient)
    for k, (base, exponent) in enumerate(product if known is None or known.is_root else ()):
        if base[0] == "sum" and abs(exponent) == 0.5:
            factor = abs(coefficient) ** (1 / exponent)
            inner = tuple((part, nearly_simple(c * factor)) for part, c in base[1])
            if all(is_exact(c) for _, c in inner):
                root = (("sum", inner), exponent)
                return (*product[:k], root, *product[k + 1 :]), math.copysign(1.0, coefficient)
    return product, coefficient


def _with_factors_out(total: Sum) -> list[tuple[Product, float]]:
    """Group the terms that share a factor or a coefficient, the largest group first."""
    counts = Counter(factor for product, _ in total for factor in product)
    sizes = Counter(abs(c) for _, c in total if abs(c) != 1)
    factor, count = max(counts.items(), key=lambda item: item[1], default=(None, 0))
    size, equals = max(sizes.items(), key=lambda item: item[1], default=(1.0, 0))
    if max(count, equals) < 2:
        return list(total)
    group = [t for t in total if (factor in t[0] if count >= equals else abs(t[1]) == size)]
    shared = tuple(f for f in group[0][0] if all(f in product for product, _ in group))
    unit = min(abs(c) for _, c in group)
    # x/2 + y/2 becomes (x + y)/2, but 2*x + 4*y stays.
    if not all(is_exact(c / unit) and (abs(c) == unit or c % 1) for _, c in group):
        unit = 1.0
    unit = -unit if all(c < 0 for _, c in group) else unit
    inner = tuple((tuple(f for f in product if f not in shared), c / unit) for product, c in group)
    rest = tuple(term for term in total if term not in group)
    return [((*shared, (("sum", inner), 1.0)), unit), *_with_factors_out(rest)]
