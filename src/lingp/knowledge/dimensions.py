"""Dimensional analysis: which of a formula's constants must have units, and what those are.

A unit is a vector of exponents, so every sum, function and output gives a linear equation. Each
equation has a factor as its last unknown. One that is needed is a constant that the formula lacks.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any

import numpy as np

from lingp.kernels.operators import ADD, MUL, NAME_OF, OPERATORS, PARAMETER, VARIABLE
from lingp.knowledge.units import Unit, unit_text
from lingp.program.formula import Formula
from lingp.program.program import Program

# In nats. One constant with a unit shows that the columns are not the whole law; more add little.
_FIRST_PRICE, _FURTHER_PRICE = 6.0, 1.0
_NEGLIGIBLE = 1e-9


class _Kind(IntEnum):
    """Unknowns in the order in which they take up a unit, and then the parts of a known unit."""

    FREE = auto()  # A zero, or a column without a given unit.
    FITTED = auto()
    COLUMN = auto()  # Such a column, when constants' units are written in terms of it.
    LOGARITHM = auto()  # log(x) stands for log(x/unit), as an offset takes up the difference.
    NUMBER = auto()
    FACTOR = auto()
    DIMENSION = auto()
    SCALE = auto()
    UNSTATED = auto()
    SYMBOL = auto()


_Key = tuple[_Kind, Any]
_Vector = dict[_Key, float]


@dataclass(frozen=True, eq=False)
class Dimensions:
    """The units that are given, by the names of inputs and `targets`."""

    units: Mapping[str, Unit] = field(default_factory=dict)
    targets: tuple[str, ...] = ()  # One for each output.

    def __bool__(self) -> bool:
        return bool(self.units)

    def agree_in(self, program: Program) -> bool:
        """Whether there are units for the constants that make the formula consistent."""
        needs = self._needs(program.nodes, program.outputs, program.variables)
        return all(kind != _Kind.FACTOR for kind, _ in needs)

    def price(self, nodes: np.ndarray, outputs: Sequence[int], names: Sequence[str]) -> float:
        """In nats. A mere conversion, as from km to m, is free."""
        needs = self._needs(nodes, outputs, names)
        count = sum(key[0] != _Kind.FREE and _has(u, _Kind.DIMENSION) for key, u in needs.items())
        return _FIRST_PRICE + _FURTHER_PRICE * (count - 1) if count else 0.0

    def completed(
        self, nodes: np.ndarray, outputs: Sequence[int], names: Sequence[str], is_form: bool = False
    ) -> tuple[np.ndarray, list[int]]:
        """The same function, with a parameter wherever a number or a factor of 1 has a unit.

        The numbers of a user's form stay as they are.
        """
        needs = self._needs(nodes, outputs, names)
        if all(kind < _Kind.NUMBER for kind, _ in needs):
            return nodes, list(outputs)
        table = nodes[["op", "a", "b", "value"]].tolist()
        numbers, rows, places = _numbers(table), list[tuple[int, int, int, float]](), list[int]()

        def used(node: int, use: tuple[int, int]) -> int:
            place = places[node]
            if (_Kind.NUMBER, use) in needs and not is_form:
                rows.append((PARAMETER, 0, 0, numbers[node]))
                place = len(rows) - 1
            if (_Kind.FACTOR, use) in needs:
                rows.extend([(PARAMETER, 0, 0, 1.0), (MUL, len(rows), place, 0.0)])
                place = len(rows) - 1
            return place

        for index, (op, a, b, value) in enumerate(table):
            if op >= ADD:
                a = used(a, (index, 0))
                b = used(b, (index, 1)) if OPERATORS[NAME_OF[op]].arity == 2 else a
            rows.append((op, a, b, value))
            places.append(len(rows) - 1)
        outputs = [used(output, (-1, k)) for k, output in enumerate(outputs)]
        result = np.zeros(len(rows), nodes.dtype)
        result[["op", "a", "b", "value"]] = rows
        return result, outputs

    def labelled(self, formula: Formula) -> Formula:
        """With the unit of each fitted or named constant that has one."""
        program, first = formula.program, len(formula.program.variables)
        nodes = program.nodes.copy()
        nodes["op"][first + np.array([*formula.fitted, *formula.names], int)] = PARAMETER
        needs = self._needs(nodes, program.outputs, program.variables, _Kind.COLUMN)
        constants = list(formula.constants)
        for (kind, node), unit in needs.items():
            if kind == _Kind.FITTED:
                symbols = {name: e for (part, name), e in unit.items() if part >= _Kind.UNSTATED}
                text = unit_text(dict(sorted(symbols.items())))
                constants[node - first] = replace(constants[node - first], unit=text)
        return replace(formula, constants=tuple(constants))

    def _needs(
        self,
        nodes: np.ndarray,
        outputs: Sequence[int],
        names: Sequence[str],
        unstated: _Kind = _Kind.FREE,
    ) -> dict[_Key, _Vector]:
        """The unknowns that have a unit, when all that can go without one do."""
        if not self.units:
            return {}
        solved: dict[_Key, _Vector] = {}  # Gauss-Jordan: each row has -1 for its own unknown.
        for row in self._equations(nodes, outputs, names, unstated):
            for key in [key for key in row if key in solved]:
                row = _sum(row, solved[key], row[key])
            pivot = min(row)
            row = _sum({}, row, -1 / row[pivot])
            solved = {k: _sum(r, row, r[pivot]) if pivot in r else r for k, r in solved.items()}
            solved[pivot] = row
        parts = [_Kind.DIMENSION, _Kind.SCALE] + [_Kind.UNSTATED] * (unstated == _Kind.COLUMN)
        return {key: row for key, row in solved.items() if _has(row, *parts)}

    def _equations(
        self, nodes: np.ndarray, outputs: Sequence[int], names: Sequence[str], unstated: _Kind
    ) -> list[_Vector]:
        table = nodes[["op", "a", "b", "value"]].tolist()
        numbers, equations = _numbers(table), []
        units: list[_Vector | None] = []  # None for a fixed number, which may differ in each use.

        def used(node: int, use: tuple[int, int]) -> _Vector:
            if (unit := units[node]) is not None:
                return unit
            return {(_Kind.NUMBER, use) if numbers[node] else (_Kind.FREE, str(use)): 1.0}

        def equate(unit: _Vector, other: _Vector, use: tuple[int, int], by: _Kind) -> None:
            equations.append(_sum(unit, other, -1) | {(by, use): 1.0})

        for index, (op, a, b, _) in enumerate(table):
            if op < ADD:
                fitted = {(_Kind.FITTED, index): 1.0} if op == PARAMETER else None
                units.append(self._vector(names[a], unstated) if op == VARIABLE else fitted)
                continue
            if index in numbers and units[a] is None and units[b] is None:
                units.append(None)
                continue
            left, right, unit = used(a, (index, 0)), used(b, (index, 1)), _Vector()
            match name := NAME_OF[op]:
                case "+" | "-" | "min" | "max":
                    equate(right, unit := left, (index, 1), _Kind.FACTOR)
                case "*" | "/":
                    unit = _sum(left, right, 1 if name == "*" else -1)
                case "neg" | "abs" | "square" | "sqrt":
                    unit = _sum({}, left, {"square": 2, "sqrt": 0.5}.get(name, 1))
                case "**" if b in numbers:
                    unit = _sum({}, left, numbers[b])
                case "**":
                    equate(left, {}, (index, 0), _Kind.FACTOR)
                    equate(right, {}, (index, 1), _Kind.FACTOR)
                case _ if name != "sgn":
                    equate(left, {}, (index, 0), _Kind.LOGARITHM if name == "log" else _Kind.FACTOR)
            units.append(unit)
        for k, (output, target) in enumerate(zip(outputs, self.targets, strict=False)):
            equate(used(output, (-1, k)), self._vector(target, unstated), (-1, k), _Kind.FACTOR)
        return equations

    def _vector(self, name: str, unstated: _Kind) -> _Vector:
        if (unit := self.units.get(name)) is None:
            return {(unstated, name): 1.0, (_Kind.UNSTATED, f"[{name}]"): 1.0}
        vector = {(_Kind.DIMENSION, key): e for key, e in unit.dimensions.items()}
        vector |= {(_Kind.SYMBOL, key): e for key, e in unit.symbols.items()}
        return _sum(vector, {(_Kind.SCALE, ""): math.log(unit.scale)}, 1)


def _numbers(table: list[tuple[int, int, int, float]]) -> dict[int, float]:
    """The values of the nodes that no input reaches."""
    numbers: dict[int, float] = {}
    for index, (op, a, b, value) in enumerate(table):
        if VARIABLE < op < ADD:
            numbers[index] = value
        elif op >= ADD and a in numbers and b in numbers:
            operator = OPERATORS[NAME_OF[op]]
            operands = [(numbers[k],) * 2 for k in (a, b)[: operator.arity]]
            with suppress(ArithmeticError, ValueError):
                numbers[index] = operator.interval(*operands)[0]
    return numbers


def _sum(first: _Vector, second: _Vector, factor: float) -> _Vector:
    total = first | {key: first.get(key, 0.0) + factor * e for key, e in second.items()}
    return {key: e for key, e in total.items() if abs(e) > _NEGLIGIBLE}


def _has(vector: _Vector, *kinds: _Kind) -> bool:
    return any(kind in kinds for kind, _ in vector)
