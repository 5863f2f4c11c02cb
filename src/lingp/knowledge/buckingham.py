"""Buckingham's theorem: a law is a product with the target's unit, times a function of groups.

The groups are products without a unit. Each choice of the columns that the others are measured
against gives its own, and the law is short in only some of them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from lingp.knowledge.units import Unit
from lingp.program.builder import Builder
from lingp.program.program import Program

Powers = tuple[tuple[str, float], ...]  # Inputs and their exponents.

_MOST_CHOICES = 300
_CHOICES_KEPT = 2
_MOST_GROUPS = 12
_SPREAD_WEIGHT = 2.0  # How many factors an e-fold of scatter in target/product is as bad as.
_UNSTATED = Unit({}, {})


class Reduction(NamedTuple):
    """The target is `product` times a function of the `groups`; or, if that is None, a function."""

    product: Powers | None
    groups: tuple[Powers, ...]


def reductions(
    units: Mapping[str, Unit], columns: Mapping[str, np.ndarray], target: Unit | None, y: np.ndarray
) -> list[Reduction]:
    """The simplest choices, and one with the simplest groups of all choices."""
    plain = [((name, 1.0),) for name in columns if not units.get(name, _UNSTATED).dimensions]
    readings = {n: x + units[n].offset for n, x in columns.items() if ((n, 1.0),) not in plain}
    choices = [*dict.fromkeys(_choices(units, readings, target))]
    pool = sorted(dict.fromkeys(g for choice in choices for g in choice.groups), key=_size)
    carried = [choice for choice in choices if choice.product is not None]
    if target is None or not carried:
        own = [((name, 1.0),) for name in readings]
        return [Reduction(None, (*plain, *own, *pool[:_MOST_GROUPS]))]

    def spread(choice: Reduction) -> float:
        with np.errstate(all="ignore"):
            logs = np.log(np.abs(y + target.offset))
            logs -= sum(e * np.log(np.abs(readings[name])) for name, e in choice.product or ())
        return float(np.ma.masked_invalid(logs).std() or 0)

    def burden(choice: Reduction) -> float:
        return sum(map(_size, (choice.product or (), *choice.groups))) + _SPREAD_WEIGHT * spread(
            choice
        )

    kept = sorted(carried, key=burden)[:_CHOICES_KEPT]
    if len(pool) > len(kept[0].groups):
        many = [*dict.fromkeys([*kept[0].groups, *pool])][: max(_MOST_GROUPS, len(kept[0].groups))]
        kept.append(Reduction(min(carried, key=spread).product, tuple(many)))
    return [choice._replace(groups=(*plain, *choice.groups)) for choice in kept]


def product_program(powers: Powers, units: Mapping[str, Unit], divisor: float = 1.0) -> Program:
    """The product's value in SI over `divisor`, from the columns as they are."""
    builder, sides = Builder(), (list[int](), list[int]())
    scale = math.prod(units.get(name, _UNSTATED).scale ** e for name, e in powers) / divisor
    for name, exponent in powers:
        node = builder.variable(name)
        if offset := units.get(name, _UNSTATED).offset:
            node = builder.step("+", node, builder.constant(offset))
        whole, rest = divmod(abs(exponent), 1)
        if rest == 0.5:
            sides[exponent < 0].extend([node] * int(whole) + [builder.step("sqrt", node)])
        elif rest:
            sides[exponent < 0].append(builder.step("**", node, builder.constant(abs(exponent))))
        else:
            sides[exponent < 0].extend([node] * int(whole))
    if not (math.isclose(scale, 1) and sides[0]):
        sides[0].insert(0, builder.constant(scale))
    top = reduce(partial(builder.step, "*"), sides[0])
    return Program.built(builder, [reduce(partial(builder.step, "/"), sides[1], top)])


def _choices(
    units: Mapping[str, Unit], readings: Mapping[str, np.ndarray], target: Unit | None
) -> Iterator[Reduction]:
    names, wanted = [*readings], target or _UNSTATED
    own = [units[name] for name in names] + [wanted]
    kinds = sorted({kind for unit in own for kind in unit.dimensions})
    table = np.array([[u.dimensions.get(kind, 0.0) for u in own] for kind in kinds]).reshape(
        -1, len(own)
    )
    rank = np.linalg.matrix_rank(table[:, :-1]) if names else 0
    # A column that reaches 0 can neither divide nor carry the target's unit.
    steady = [k for k, x in enumerate(readings.values()) if x.min() > 0 or x.max() < 0]
    negative = {name for name, x in readings.items() if x.min() < 0}
    others = [k for k in range(len(names)) if k not in steady]
    for chosen in islice(combinations(steady + others, rank), _MOST_CHOICES):
        basis = table[:, list(chosen)]
        exponents, _, found, _ = np.linalg.lstsq(basis, table)
        if found < rank:
            continue
        *parts, product = (
            tuple((names[k], e) for k, e in zip(chosen, column, strict=True) if e)
            for column in np.vectorize(_tidy, "d")(exponents).T.tolist()
        )
        pairs = (pair for k, pair in enumerate(zip(names, parts, strict=True)) if k not in chosen)
        groups = tuple(_group(name, powers, negative) for name, powers in pairs)
        unsteady = {names[k] for k in others}
        groups = tuple(
            _inverse(g) if any(e < 0 and n in unsteady for n, e in g) else g for g in groups
        )
        factors = [factor for powers in (product, *groups) for factor in powers]
        if not any((e < 0 and n in unsteady) or (e % 1 and n in negative) for n, e in factors):
            is_carried = target and np.allclose(basis @ exponents[:, -1], table[:, -1])
            yield Reduction(product if is_carried else None, tuple(sorted(groups)))


def _group(name: str, measure: Powers, negative: set[str]) -> Powers:
    """A column over its measure: with whole exponents if no sign is lost, most of them above."""
    powers: Sequence[tuple[str, float]] = sorted([(name, 1.0), *((n, -e) for n, e in measure)])
    if name not in negative:
        factor = math.lcm(*(Fraction(e).limit_denominator(12).denominator for _, e in powers))
        powers = [(n, _tidy(e * factor)) for n, e in powers]
    is_upright = (sum(e for _, e in powers), powers[0][1]) > (0, 0)
    return tuple(powers) if is_upright else _inverse(powers)


def _inverse(powers: Sequence[tuple[str, float]]) -> Powers:
    return tuple((name, -exponent) for name, exponent in powers)


def _tidy(exponent: float) -> float:
    near = float(Fraction(exponent).limit_denominator(12))
    return near if abs(near - exponent) < 1e-9 else exponent


def _size(powers: Powers) -> float:
    """About the steps that it takes to write."""
    return sum(1 + (abs(exponent) != 1) + bool(exponent % 1) for _, exponent in powers)
