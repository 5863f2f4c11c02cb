"""Proving a statement over its whole box, by interval arithmetic with subdivision.

On each part of the box the prover tries the plain enclosure, then moves to the worst face in every
input in which the expression is monotone, then tries the mean value form (Hansen and Walster).
"""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import Any

from lingp.kernels.intervals import Interval
from lingp.kernels.operators import OPERATORS
from lingp.knowledge.statements import Box, Statement
from lingp.program.program import Program

Point = dict[str, float]

_MOST_BOXES = 400  # About 0.2 s for a long formula. What is not proved by then is refused.
_STEEP = 1e100  # Stands for the slope of a jump.
_NEARLY_ZERO = 1e-40  # Where the slope of a root is taken, in place of 0.


def doubtful_point(program: Program, statement: Statement, tolerance: float) -> Point | None:
    """None if the program is proved to be defined and to meet the statement, over all its box."""
    graph = _Graph()
    value = graph.include(program)[statement.output]
    margin = graph.step("-", value, graph.include(statement.bound)[0])
    for _ in range(statement.order):
        margin = graph.gradient(margin).get(statement.input, graph.number(0))
    signs = [statement.sign] if statement.sign else [1, -1]
    goals = [(graph.step("*", graph.number(sign), margin), -tolerance) for sign in signs]
    for node, least in [(value, -math.inf), *goals]:
        if (point := _low_point(graph, node, least, statement.box)) is not None:
            return point
    return None


def _low_point(graph: _Graph, node: int, least: float, whole: Box) -> Point | None:
    """None if the node is at least `least` everywhere; else where it is not, or may not be."""
    slopes = graph.gradient(node) if least > -math.inf else {}
    inputs, own, steps = graph.inputs(node), graph.behind(node), graph.behind(*slopes.values())
    order = count()
    pending = [(0.0, next(order), 0, {name: whole[name] for name in inputs})]
    for _ in range(_MOST_BOXES):
        if not pending:
            return None
        _, _, depth, box = heapq.heappop(pending)
        enclosure = graph.ranges(own, box)[node]
        if enclosure and enclosure[0] >= least:
            continue
        ranges = graph.ranges(steps, box) if enclosure else {}
        spreads, face = {}, dict(box)
        for name, (low, high) in box.items():
            down, up = ranges.get(slopes.get(name, -1)) or (-math.inf, math.inf)
            if low == high or down >= 0 or up <= 0:
                face[name] = (low, low) if down >= 0 else (high, high)
            else:
                spreads[name] = max(-down, up) * (high - low) / 2
        middle = {name: (low + high) / 2 for name, (low, high) in face.items()}
        there = graph.ranges(own, {name: (x, x) for name, x in middle.items()})[node]
        if there is None or there[0] < least:
            return middle
        if enclosure and there[0] - sum(spreads.values()) >= least:
            continue
        parts = [face] if face != box or not spreads else _halves(box, whole, spreads, depth)
        for part in parts:
            heapq.heappush(pending, (there[0], next(order), depth + 1, part))
    return {name: sum(ends) / 2 for name, ends in pending[0][3].items()} if pending else None


def _halves(box: Box, whole: Box, spreads: dict[str, float], depth: int) -> list[dict[str, Any]]:
    """Split where the most is to gain, and now and then the longest side."""

    def length(name: str) -> float:
        return (box[name][1] - box[name][0]) / (whole[name][1] - whole[name][0])

    name = max(spreads, key=length if depth % 3 == 2 else lambda n: (spreads[n], length(n)))
    low, high = box[name]
    return [{**box, name: ends} for ends in ((low, (low + high) / 2), ((low + high) / 2, high))]


def _root(base: Interval, exponent: Interval) -> Interval:
    """A power that is the slope of a root, which at 0 is steep and not undefined."""
    low = base[0] or _NEARLY_ZERO * (base[1] or 1.0)
    return OPERATORS["**"].interval((low, max(low, base[1])), exponent)


def _jump(a: Interval) -> Interval:
    """The slope of sgn."""
    return 0.0, _STEEP * (a[0] < 0 <= a[1])


def _jump_slope(a: Interval) -> Interval:
    return (-math.inf, math.inf) if a[0] < 0 <= a[1] else (0.0, 0.0)


_RULES: dict[str, Any] = {name: operator.interval for name, operator in OPERATORS.items()}
_RULES |= {"root": _root, "jump": _jump, "jump slope": _jump_slope}
_RULES["unknown"] = lambda _: (-math.inf, math.inf)
# Slopes by each operand, as formulas in the operands a and b and the value v.
_SLOPES = {
    op: Program.parse(text)
    for op, text in {
        "+": "1; 1",
        "-": "1; -1",
        "*": "b; a",
        "/": "1/b; -a/b**2",
        "**": "b*v/a; v*log(a)",
        "min": "sgn(b - a); 1 - sgn(b - a)",
        "max": "sgn(a - b); 1 - sgn(a - b)",
        "neg": "-1",
        "square": "2*a",
        "exp": "v",
        "log": "1/a",
        "sin": "cos(a)",
        "cos": "-sin(a)",
        "tan": "1 + v**2",
        "tanh": "1 - v**2",
        "asin": "1/max(cos(v), 1e-20)",
        "acos": "-1/max(sin(v), 1e-20)",
        "atan": "1/(1 + a**2)",
        "abs": "2*sgn(a) - 1",
        "sinh": "cosh(a)",
        "cosh": "sinh(a)",
        "erf": "2/sqrt(pi)*exp(-a**2)",
    }.items()
}
_SPECIAL_SLOPES = {"sgn": "jump", "jump": "jump slope", "jump slope": "jump slope"}


class _Graph:
    """Expressions with equal parts shared. A node is (op, *operands), or a number or an input."""

    def __init__(self) -> None:
        self._nodes: list[tuple[Any, ...]] = []
        self._index: dict[tuple[Any, ...], int] = {}

    def number(self, value: float) -> int:
        return self._node("number", float(value))

    def step(self, op: str, *operands: int) -> int:
        first, last = operands[0], operands[-1]
        if op == "*" and self.number(1) in operands:
            return last if first == self.number(1) else first
        if op == "-" and last in (first, self.number(0)):
            return self.number(0) if last == first else first
        return self._node(op, *operands)

    def include(self, program: Program, given: dict[str, int] | None = None) -> list[int]:
        slots = [given[name] if given else self._node("input", name) for name in program.variables]
        slots += map(self.number, program.constants)
        for op, operands in program.steps:
            slots.append(self.step(op, *(slots[slot] for slot in operands)))
        return [slots[slot] for slot in program.outputs]

    def behind(self, *roots: int) -> list[int]:
        """The nodes that these need, in the order of evaluation."""
        needed = set(roots)
        for index in reversed(range(max(roots, default=-1) + 1)):
            if index in needed and self._nodes[index][0] in _RULES:
                needed.update(self._nodes[index][1:])
        return sorted(needed)

    def inputs(self, root: int) -> list[str]:
        return [self._nodes[k][1] for k in self.behind(root) if self._nodes[k][0] == "input"]

    def gradient(self, root: int) -> dict[str, int]:
        """In reverse mode, so that the slope of a shared part comes out as a factor."""
        sums, slopes = {root: self.number(1)}, {}
        for index in reversed(self.behind(root)):
            op, *operands = self._nodes[index]
            if op == "input" and index in sums:
                slopes[operands[0]] = sums[index]
            for operand, slope in self._slopes(index) if op in _RULES and index in sums else ():
                part = self.step("*", sums[index], slope)
                sums[operand] = self.step("+", sums[operand], part) if operand in sums else part
        return slopes

    def ranges(self, indices: list[int], box: Box) -> dict[int, Interval | None]:
        """None where a node may be undefined or unbounded."""
        ranges: dict[int, Interval | None] = {}
        for index in indices:
            op, a, *b = self._nodes[index]
            if op not in _RULES:
                ranges[index] = box[a] if op == "input" else (a, a)
                continue
            operands, ranges[index] = (ranges[a], ranges[b[0]]) if b else (ranges[a],), None
            try:
                if all(operands) and math.isfinite(sum(ends := _RULES[op](*operands))):
                    ranges[index] = ends
            except ArithmeticError, ValueError:
                pass
        return ranges

    def _slopes(self, index: int) -> Iterator[tuple[int, int]]:
        op, *operands = self._nodes[index]
        a, b = operands[0], operands[-1]
        if op == "sqrt" or (op in ("**", "root") and self._nodes[b][0] == "number"):
            power = 0.5 if op == "sqrt" else self._nodes[b][1]
            lower = self.step("root" if power % 1 else "**", a, self.number(power - 1))
            yield a, self.step("*", self.number(power), lower)
        elif op in _SLOPES:
            yield from zip(
                operands, self.include(_SLOPES[op], {"a": a, "b": b, "v": index}), strict=True
            )
        else:
            yield a, self.step(_SPECIAL_SLOPES.get(op, "unknown"), a)

    def _node(self, *node: Any) -> int:
        if node not in self._index:
            self._index[node] = len(self._nodes)
            self._nodes.append(node)
        return self._index[node]
