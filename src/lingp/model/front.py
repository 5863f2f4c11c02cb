"""The best model of each size, which was chosen, and how the others compare with the best."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Protocol, Self

import numpy as np

from lingp.errors import LingpError
from lingp.model.tabular import Grid, Tabular
from lingp.program.program import Program

_STRONG = 10  # The odds from which Jeffreys calls evidence strong.
_LEAST_ODDS, _MOST_ODDS = 2, 1000  # Those that are worth putting in figures.
_ROUNDING = 0.03  # In rows' worth of error: a little more than rounding constants may cost.
_MOST_RIVALS = 2
_MOST_SMALLER = 3
_LONGEST_FORMULA = 80


class Member(Protocol):
    """What a front needs of a model."""

    @property
    def program(self) -> Program: ...
    @property
    def size(self) -> int: ...
    @property
    def rows(self) -> int: ...
    @property
    def error(self) -> float: ...
    @property
    def length(self) -> float: ...
    @property
    def score(self) -> float: ...
    @property
    def r2(self) -> float | None: ...
    @property
    def accuracy(self) -> float | None: ...
    @property
    def form(self) -> str | None: ...
    def __replace__(self, /, *, neighbours: Any) -> Self: ...


class Front[M: Member](Tabular[M]):
    """Models from small to large. Each member remembers the others, and saves them with itself."""

    def __init__(self, models: Iterable[M], chosen_index: int = 0) -> None:
        alone = tuple(model.__replace__(neighbours=((), ())) for model in models)
        count = len(alone)
        if not isinstance(chosen_index, int | np.integer) or not -count <= chosen_index < count:
            raise LingpError(
                f"there is no front member {chosen_index!r}; choose from 0 to {count - 1}"
            )
        self.chosen_index = int(chosen_index) % count
        super().__init__(
            model.__replace__(neighbours=(alone[:index], alone[index + 1 :]))
            for index, model in enumerate(alone)
        )

    @property
    def chosen(self) -> M:
        return self[self.chosen_index]

    def choose(self, index: int) -> Front[M]:
        """The same front with another member as the chosen one."""
        return Front(self, index)

    def with_chosen(self, model: M) -> Front[M]:
        """The same front with `model` in place of the chosen member."""
        before, after = self[: self.chosen_index], self[self.chosen_index + 1 :]
        return Front([*before, model, *after], self.chosen_index)

    @property
    def behind(self) -> list[float]:
        """Each member's length over the least, in nats: the log of the odds against it."""
        least = min((m.length for m in self if math.isfinite(m.length)), default=math.nan)
        return [model.length - least for model in self]

    @property
    def rivals(self) -> list[int]:
        """Other formulas that the data cannot tell from the chosen one, if that is likely."""
        behind = self.behind
        likely = [index for index, nats in enumerate(behind) if nats < math.log(_STRONG)]
        if self.chosen_index not in likely:
            return []
        close = [index for index in likely if not self._is_like_the_choice(index)]
        return sorted(sorted(close, key=behind.__getitem__)[:_MOST_RIVALS])

    @property
    def verdicts(self) -> list[str]:
        """How each member compares with the likeliest, in words; empty where that is unknown."""
        behind = self.behind
        best = self[behind.index(0) if 0 in behind else 0]
        return [_verdict(model, best, nats) for model, nats in zip(self, behind, strict=True)]

    def worth_a_look(self) -> list[int]:
        """The choice, its rivals, the user's forms, the main steps up to it and one beyond."""
        behind, chosen = self.behind, self.chosen_index
        known = [index for index, nats in enumerate(behind) if math.isfinite(nats)]
        if chosen not in known:
            return list(range(len(self)))
        known = [index for index in known if not self._is_like_the_choice(index)]
        steps = [*(index for index in known if index < chosen), chosen]

        def bend(k: int) -> float:
            """Twice the area that the k-th step cuts from under the line between its neighbours."""
            (a, p), (b, q), (c, r) = (
                (math.log(self[index].size), behind[index]) for index in steps[k - 1 : k + 2]
            )
            return (b - a) * (r - p) - (c - a) * (q - p)

        # Visvalingam's simplification of the curve of length against size.
        while len(steps) > _MOST_SMALLER + 1:
            del steps[min(range(1, len(steps) - 1), key=bend)]
        beyond = sorted((index for index in known if index > chosen), key=behind.__getitem__)
        forms = [index for index, model in enumerate(self) if model.form]
        return sorted({*steps, *beyond[:1], *forms, *self.rivals, behind.index(0)})

    def table(self, full: bool = False) -> Grid:
        """The members worth a look, or in `full` all of them with their lengths. * is chosen."""
        classifies = self.chosen.accuracy is not None
        columns = {
            "": [f"{'*' * (k == self.chosen_index)}{k}" for k in range(len(self))],
            "size": [str(m.size) for m in self],
            "error": [_figure(m.error, ".5g") for m in self],
            "accuracy" if classifies else "R²": [
                _figure(m.accuracy if classifies else m.r2, "z.4f") for m in self
            ],
        }
        has_lengths = any(verdicts := self.verdicts)
        if full and has_lengths:
            columns["length"] = [_figure(m.length, "z.1f") for m in self]
        if not has_lengths or (full and any(m.score != m.length for m in self)):
            columns["score"] = [_figure(m.score, ".5g") for m in self]
        words = {"verdict": verdicts} if has_lengths else {}
        rows = [
            [*(cells[k] for cells in (columns | words).values()), self._formula(k, full)]
            for k in (range(len(self)) if full else self.worth_a_look())
        ]
        sides = ">" * len(columns) + "<" * (len(words) + 1)
        return Grid([*columns, *words, "formula"], rows, sides)

    def _is_like_the_choice(self, index: int) -> bool:
        """Whether only the values of their constants differ, or the order of their parts."""
        one, chosen = self[index], self.chosen
        programs = one.program, chosen.program
        is_same_fit = abs(one.error - chosen.error) * chosen.rows < _ROUNDING * chosen.error
        if is_same_fit and len({(p.size, frozenset(p.variables)) for p in programs}) == 1:
            return True
        return len({str(replace(p, constants=(1.0,) * len(p.constants))) for p in programs}) == 1

    def _formula(self, index: int, full: bool) -> str:
        model = self[index]
        text = str(model.program).replace("\n", "; ")
        if not full and index != self.chosen_index and len(text) > _LONGEST_FORMULA:
            text = text[: _LONGEST_FORMULA - 1] + "…"
        return text + (f"   [{model.form}]" if model.form else "")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Front) and vars(self) == vars(other)


def _verdict(model: Member, best: Member, nats: float) -> str:
    if math.isnan(nats):
        return ""
    if nats == math.inf:
        return "unsafe or too complex"
    if nats < math.log(_LEAST_ODDS):
        return "likeliest" if model is best else "about as likely"
    if nats < math.log(_MOST_ODDS):
        return f"{float(f'{math.exp(nats):.1g}'):.0f} times less likely"
    if model.error > best.error * _MOST_ODDS ** (2 / max(best.rows, 1)):  # The fit alone says so.
        return "fits clearly worse"
    return "needlessly complex" if model.size > best.size else "far less likely"


def _figure(value: float | None, style: str) -> str:
    return "-" if value is None or math.isnan(value) else format(value, style)
