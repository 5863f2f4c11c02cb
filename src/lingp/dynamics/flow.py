"""A system's equations as one program, and where they carry many states in a step of time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lingp.program.builder import Builder
from lingp.program.formula import Constant, Formula
from lingp.program.slopes import slopes_in_blocks


class System:
    """One formula for each state. A constant with a name is the same in all of them."""

    def __init__(self, equations: Sequence[Formula]) -> None:
        self.equations = tuple(equations)
        known: dict[object, tuple[int, float, Constant]] = {}
        self.places: list[dict[int, int]] = []  # From an equation's constants to `values`.
        for number, formula in enumerate(equations):
            self.places.append({})
            for place in formula.fitted:
                constant, value = formula.constants[place], formula.program.constants[place]
                entry = len(known), value, constant
                self.places[-1][place] = known.setdefault(constant.name or (number, place), entry)[
                    0
                ]
        self.values = np.array([value for _, value, _ in known.values()])
        self.constants = [constant for _, _, constant in known.values()]
        self.bounds = np.array([c.bounds for c in self.constants]).reshape(-1, 2).T

    def at(self, values: np.ndarray) -> System:
        """With other values of the fitted constants."""
        equations = []
        for formula, places in zip(self.equations, self.places, strict=True):
            old = enumerate(formula.program.constants)
            new = tuple(float(values[places[k]]) if k in places else x for k, x in old)
            equations.append(replace(formula, program=replace(formula.program, constants=new)))
        return System(equations)

    def replacing(self, state: int, equation: Formula) -> System:
        return System([*self.equations[:state], equation, *self.equations[state + 1 :]])

    def joined(self, columns: Sequence[str]) -> Formula:
        """One formula with an output for each state, whose fitted constants follow `values`."""
        builder = Builder(columns)
        fitted = self.parameters(builder)
        outputs = self.slopes(builder, {name: builder.variable(name) for name in columns}, fitted)
        formula, own = Formula.from_nodes(builder.nodes(), outputs, columns), iter(self.constants)
        constants = tuple(next(own) if c.is_fitted else c for c in formula.constants)
        return replace(formula, constants=constants)

    def parameters(self, builder: Builder) -> list[int]:
        return [builder.constant(value, fitted=True) for value in self.values.tolist()]

    def slopes(self, builder: Builder, leaves: Mapping[str, int], fitted: list[int]) -> list[int]:
        outputs = []
        for formula, places in zip(self.equations, self.places, strict=True):
            program = formula.program
            slots = [leaves[name] for name in program.variables]
            for place, value in enumerate(program.constants):
                slots.append(fitted[places[place]] if place in places else builder.constant(value))
            for op, operands in program.steps:
                slots.append(builder.step(op, *(slots[slot] for slot in operands)))
            outputs.append(slots[program.outputs[0]])
        return outputs


class Flow:
    """The classical Runge-Kutta step as a program, which gives its exact derivatives too.

    Its columns are the states, the step's length, and the drivers at its start, middle and end.
    """

    def __init__(self, system: System, columns: Sequence[str]) -> None:
        count, builder = len(system.equations), Builder()
        step, driven = builder.step, len(columns) - count
        leaves = [builder.variable(str(k)) for k in range(count + 1 + 3 * driven)]
        states = [step("+", x, builder.constant(0.0, fitted=True)) for x in leaves[:count]]
        self._fitted = system.parameters(builder)

        def moved(slopes: list[int], share: float) -> list[int]:
            span = step("*", leaves[count], builder.constant(share))
            return [step("+", x, step("*", span, k)) for x, k in zip(states, slopes, strict=True)]

        def slopes(at: list[int], moment: int) -> list[int]:
            drivers = leaves[count + 1 + moment * driven :][:driven]
            named = dict(zip(columns, at + drivers, strict=True))
            return system.slopes(builder, named, self._fitted)

        first = slopes(states, 0)
        second = slopes(moved(first, 0.5), 1)
        third = slopes(moved(second, 0.5), 1)
        fourth = slopes(moved(third, 1.0), 2)
        middle = [step("+", b, c) for b, c in zip(second, third, strict=True)]
        sums = zip(first, middle, fourth, strict=True)
        self._outputs = moved(
            [step("+", step("+", a, d), step("+", m, m)) for a, m, d in sums], 1 / 6
        )
        self._nodes = builder.nodes()

    def __call__(
        self, values: np.ndarray, states: np.ndarray, spans: np.ndarray, drivers: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (rows, states) ends of these spans, and their slopes by the states and constants.

        `drivers` is (2·steps + 1, drivers, rows): their values at every half step.
        """
        self._nodes["value"][self._fitted] = values
        (rows, count), steps, ends = states.shape, len(drivers) // 2, states.T
        total = np.eye(count, count + len(values))
        for k in range(steps):
            columns = np.vstack([ends, spans / steps, *drivers[2 * k : 2 * k + 3]])
            ends, slopes = np.empty((count, rows)), np.empty((rows, count, count + len(values)))
            for part, some, by in slopes_in_blocks(self._nodes, self._outputs, columns):
                ends[:, part], slopes[part] = some, by[:-1].T
            total = slopes[..., :count] @ total
            total[..., count:] += np.nan_to_num(slopes[..., count:])  # As for 0**c.
        return ends.T, total
