"""How a table's columns become the numeric inputs of a formula."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property, partial
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from lingp.errors import LingpError
from lingp.tables.cells import (
    TRUTH_VALUES,
    factorize,
    gaps,
    holds_dates,
    holds_numbers,
    labels,
    numbers,
    positions_among,
    refuse_formulas,
)
from lingp.tables.dates import Clock
from lingp.tables.table import Table, as_table, listed, repeated

MAX_LEVELS = 20
MAX_DECLARED_LEVELS = 100


class Source(NamedTuple):
    """Where an input comes from: a number column, or one level of a text column."""

    column: str
    level: str | None


_Names = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]


class _SavedColumn(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    levels: _Names = ()
    clock: Clock | None = None


class _Saved(msgspec.Struct):
    columns: list[_SavedColumn]
    layouts: tuple[_Names, ...]
    per: str | None = None


@dataclass(frozen=True)
class Encoding:
    """The source columns in order, and for each its levels, or None if it holds numbers.

    A number column is one input of the same name, and so is a column of dates or durations, which
    its clock turns into elapsed time. A text column gives a 0/1 input named `column=level` for
    each level; of two levels only the second, as the first says nothing more.
    `layouts` are other column orders that a file without a header may have, such as that of the
    training file with its target and unused columns.

    The column `per` holds groups. Its one input is the level's index, and each of a model's
    `lookups` is a further input, with a value for each level.
    """

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    layouts: tuple[tuple[str, ...], ...] = ()
    clocks: Mapping[str, Clock] = field(default_factory=dict, hash=False)
    per: str | None = None
    lookups: Mapping[str, tuple[float, ...]] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        groups = len(self.levels_of(self.per) or ()) if self.per in self.columns else 0
        if (self.per and not groups) or {*map(len, self.lookups.values())} - {groups}:
            raise LingpError("the groups do not match their column")
        for names in (self.columns, *self.layouts, *filter(None, self.levels)):
            if twice := repeated(names):
                raise LingpError(f"More than one column or level is named {twice[0]!r}.")

    @classmethod
    def numeric(cls, names: Iterable[str]) -> Encoding:
        """The encoding of plain number columns."""
        columns = tuple(names)
        return cls(columns, (None,) * len(columns))

    @classmethod
    def learn(
        cls,
        X: Any,
        *,
        categorical: Collection[str] = (),
        clocks: Mapping[str, Clock] | None = None,
        per: str | None = None,
    ) -> Encoding:
        """Learn from training rows: an array, list of rows, dict of columns, frame or Table.

        Columns named in `categorical`, or of a categorical type, become indicators whatever they
        hold. Otherwise text with more than MAX_LEVELS values is an error. Dates keep any clock
        that they have in `clocks`.
        """
        table = as_table(X)
        levels: list[tuple[str, ...] | None] = []
        timed = {name: clock for name, clock in (clocks or {}).items() if name in table.data}
        table.require([] if per is None else [per])
        for name in table.columns:
            if name == per:
                levels.append(_learn_groups(table, name))
                continue
            values = table.column(name)
            declared = name in categorical or getattr(values, "declared", False)
            if not declared and name not in timed and holds_dates(values):
                timed[name] = Clock.learn(table, name)
            is_number = name in timed or (not declared and holds_numbers(values))
            levels.append(None if is_number else _learn_levels(table, name, declared))
        return cls(table.columns, tuple(levels), clocks=timed, per=per)

    @property
    def names(self) -> tuple[str, ...]:
        """The numeric inputs that formulas use, all distinct."""
        return tuple(self._sources)

    def source(self, name: str) -> Source:
        """The column and level behind an input."""
        if self.per is not None and name in self.lookups:
            return Source(self.per, None)
        if name not in self._sources:
            raise LingpError(f"There is no input {name!r}. The inputs are {listed(self.names)}.")
        return self._sources[name]

    def inputs_behind(self, names: Iterable[str]) -> tuple[str, ...]:
        """With the groups' input in place of the lookups."""
        return tuple(dict.fromkeys((self.per or n) if n in self.lookups else n for n in names))

    def columns_behind(self, names: Iterable[str] | None = None) -> tuple[str, ...]:
        """The source columns that these inputs need, in table order."""
        if names is None:
            return self.columns
        needed = {self.source(name).column for name in names}
        return tuple(column for column in self.columns if column in needed)

    def match(self, X: Any, names: Sequence[str] | None = None) -> Table:
        """`X` as a Table that has the columns behind `names`, under the names of training."""
        table = as_table(X)
        if not table.named:
            orders = [*self.layouts, self.columns] if table.source else [self.columns]
            fitting = [order for order in orders if len(order) == len(table.columns)]
            if not fitting:
                count = len(table.columns)
                one_row = count == 1 and len(table) == len(self.columns) and not table.source
                raise LingpError(
                    f"{table.source or 'X'} has {count} column{'s' * (count != 1)} without names. "
                    f"Columns match by position, so {len(self.columns)} are needed: "
                    f"{listed(self.columns)}.{' Write a single row as [row].' * one_row}"
                )
            table = table.renamed(fitting[0])
        table.require(self.columns_behind(names))
        refuse_formulas(table, self.columns_behind(names))
        return table

    def encode(self, X: Any, names: Sequence[str] | None = None) -> np.ndarray:
        """A C-contiguous float64 array with one row per name and one column per row of `X`.

        Named columns match by name, and only those behind `names` are needed; arrays match by
        position. Gaps become NaN, and so do categories that training never saw.
        Text or an infinity in a number column is an error.
        """
        names = self.names if names is None else names
        table = self.match(X, names)
        encoded = np.empty((len(names), table.rows))
        positions = cache(partial(self._positions, table))
        for out, name in zip(encoded, names, strict=True):
            column, level = self.source(name)
            if column == self.per:
                values = self.lookups.get(name) or range(len(self.levels_of(column) or ()))
                np.take([*values, np.nan], positions(column), out=out)
            elif column in self.clocks:
                out[:] = self.clocks[column].elapsed(table, column)
            elif level is None:
                numbers(table, column, out)
            else:
                indicator = [float(known == level) for known in self.levels_of(column) or ()]
                np.take([*indicator, np.nan], positions(column), out=out)
        return encoded

    def unseen(self, X: Any, names: Sequence[str] | None = None) -> dict[str, np.ndarray]:
        """For each column behind `names` that has new categories in `X`, a mask of those rows."""
        table = self.match(X, names)
        masks = {
            column: (self._positions(table, column) < 0) & ~gaps(table.column(column))
            for column in filter(self.levels_of, self.columns_behind(names))
        }
        return {column: mask for column, mask in masks.items() if mask.any()}

    def legend(self, names: Iterable[str]) -> list[str]:
        """A sentence for each of these inputs that is an elapsed time."""
        return [f"{name} is in {self.clocks[name]}." for name in names if name in self.clocks]

    def levels_of(self, column: str) -> tuple[str, ...] | None:
        return self.levels[self.columns.index(column)]

    def to_json(self) -> dict[str, Any]:
        """Plain lists and dicts: one `{"name": ...}` per column, with `"levels"` or a `"clock"`."""
        columns = [
            {"name": name}
            | ({"levels": list(levels)} if levels else {})
            | ({"clock": asdict(self.clocks[name])} if name in self.clocks else {})
            for name, levels in zip(self.columns, self.levels, strict=True)
        ]
        layouts = [list(layout) for layout in self.layouts]
        return {"columns": columns, "layouts": layouts} | ({"per": self.per} if self.per else {})

    @classmethod
    def from_json(cls, obj: Any) -> Encoding:
        """The inverse of `to_json`."""
        try:
            saved = msgspec.convert(obj, _Saved)
        except msgspec.ValidationError as error:
            raise LingpError(f"The model's list of columns is damaged: {error}") from None
        names = tuple(entry.name for entry in saved.columns)
        levels = tuple(entry.levels or None for entry in saved.columns)
        clocks = {entry.name: entry.clock for entry in saved.columns if entry.clock}
        return cls(names, levels, saved.layouts, clocks, saved.per)

    def _positions(self, table: Table, column: str) -> np.ndarray:
        return positions_among(self.levels_of(column) or (), table, column)

    @cached_property
    def _sources(self) -> dict[str, Source]:
        sources = {}
        taken = set(self.columns)
        for column, levels in zip(self.columns, self.levels, strict=True):
            if levels is None or column == self.per:
                sources[column] = Source(column, None)
                continue
            for level in levels[1:] if len(levels) == 2 else levels:
                name = f"{column}={level}"
                while name in taken:
                    name += "_"
                taken.add(name)
                sources[name] = Source(column, level)
        return sources


def _learn_groups(table: Table, name: str) -> tuple[str, ...]:
    """In the order of their first rows."""
    texts, codes = factorize(labels(table, name))
    if not texts:
        raise LingpError(f"Column {name!r} is empty, so it names no groups.")
    return tuple(texts[code] for code in dict.fromkeys(codes[codes >= 0].tolist()))


def _learn_levels(table: Table, name: str, categorical: bool) -> tuple[str, ...] | None:
    texts = sorted(factorize(labels(table, name))[0])
    if all(text.lower() in TRUTH_VALUES for text in texts):  # TRUE and True are one level.
        texts = list({text.lower(): text for text in sorted(texts, key=str.lower)}.values())
    limit = MAX_DECLARED_LEVELS if categorical else MAX_LEVELS
    if len(texts) > limit:
        raise LingpError(
            f"Column {name!r} has {len(texts):,} different values, and at most {limit} "
            "can become indicators. Group them, or drop the column."
        )
    return tuple(texts) or None
