"""Which columns are targets, which are inputs, and why the others are left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lingp.errors import LingpError
from lingp.tables import screening
from lingp.tables.cells import (
    TRUTH_VALUES,
    factorize,
    holds_dates,
    holds_numbers,
    numbers,
    refuse_formulas,
)
from lingp.tables.dates import Clock
from lingp.tables.encoding import Encoding
from lingp.tables.misspellings import folded
from lingp.tables.rows import complete_rows, gap_counts
from lingp.tables.table import Table, listed, repeated
from lingp.tables.uncertainties import uncertainties

TARGET_NAMES = ("target", "y")  # in order of preference, in any letter case


@dataclass(frozen=True)
class Roles:
    """What each column of a table is for."""

    targets: tuple[str, ...]
    inputs: tuple[str, ...]
    left_out: Mapping[str, str]  # column: reason
    target_reason: str  # why this target, if the user named none; else ""
    categorical: tuple[str, ...] = ()
    clocks: Mapping[str, Clock] = field(default_factory=dict)  # for the inputs that are dates
    per: str | None = None  # An input whose values are groups with constants of their own.

    def learn_encoding(self, training: Table) -> Encoding:
        """Learn the inputs' encoding from the training rows alone, with all the table's columns."""
        encoding = Encoding.learn(
            training.select(self.inputs),
            categorical=self.categorical,
            clocks=self.clocks,
            per=self.per,
        )
        without_targets = tuple(name for name in training.columns if name not in self.targets)
        return replace(encoding, layouts=(training.columns, without_targets))


def assign_roles(
    table: Table,
    *,
    targets: Sequence[str] = (),
    columns: Sequence[str] = (),
    drop: Collection[str] = (),
    categorical: Collection[str] = (),
    reserved: Mapping[str, str] | None = None,
) -> Roles:
    """Apply --target, --columns, --drop and --categorical, and the defaults where they are silent.

    `reserved` gives columns with another job, such as {"w": "the row weights"}. Each column is
    judged by itself, never against the target, so this may come before a hold-out split. The
    chosen columns are checked: text among numbers, an infinity, or under two complete rows is an
    error.
    """
    excluded = {**dict.fromkeys(drop, "dropped on request"), **(reserved or {})}
    table.require([*targets, *columns, *excluded, *categorical])
    if twice := repeated([*targets, *columns, *excluded]):
        raise LingpError(f"Column {twice[0]!r} is named twice in the options. Give it one role.")
    if len(table) < 2:
        raise LingpError(f"{_title(table)} has {len(table)} row, and a fit needs at least 2.")

    wanted = [*targets, *columns] if columns else [c for c in table.columns if c not in drop]
    refuse_formulas(table, wanted)

    for name, measured in uncertainties(table.columns).items():
        if (measured or name == "±") and name not in (*targets, *columns, *categorical):
            hint = f"error bars of {measured or 'the target'}; --sigma takes the target's"
            excluded.setdefault(name, hint)
    target_reason = ""
    if not targets:
        free = [name for name in table.columns if name not in excluded and name not in columns]
        target, target_reason = _default_target(table, free, categorical)
        targets = [target]
    others = [name for name in table.columns if name not in targets]
    candidates = [name for name in columns or others if name not in (*excluded, *categorical)]
    reasons, clocks = _screen(table, candidates, chosen=bool(columns))
    reasons |= {name: "not among --columns" for name in others if columns and name not in columns}
    # With nothing else to go by, a counter is the variable, and a constant gives a constant.
    for harmless in (screening.ROW_COUNTER, screening.ONE_VALUE):
        if all(name in reasons or name in excluded for name in others):
            reasons = {name: reason for name, reason in reasons.items() if reason != harmless}
    reasons |= excluded
    inputs = [name for name in others if name not in reasons]
    left_out = {name: reasons[name] for name in others if name in reasons}
    if not inputs:
        why = "".join(f"; {name!r} is left out ({reason})" for name, reason in left_out.items())
        fix = "Pick inputs with --columns" if left_out else "If it has more columns, give --sep"
        raise LingpError(f"{_title(table)} has no input beside {listed(targets)}{why}. {fix}.")

    for name in [*inputs, *targets]:
        if name not in categorical and name not in clocks:
            _check_cells(table, name, is_input=name in inputs)
    for name in inputs:
        _check_rows(table, [name, *targets])
    return Roles(tuple(targets), tuple(inputs), left_out, target_reason, tuple(categorical), clocks)


def _default_target(
    table: Table, free: Sequence[str], categorical: Collection[str]
) -> tuple[str, str]:
    for wanted in TARGET_NAMES:
        matches = [name for name in free if name.lower() == wanted]
        if matches:
            return wanted if wanted in matches else matches[0], "by its name"
    if not free:
        raise LingpError("The options leave no column to be the target. Name it with --target.")
    last = free[-1]
    doubt = (
        None if last in categorical else screening.reason_to_doubt_target(last, table.column(last))
    )
    if doubt:
        raise LingpError(
            f"Choose the target with --target: the last column, {last!r}, seems to be {doubt}. "
            f"The columns are {listed(table.columns)}."
        )
    return last, "the last column"


def _screen(
    table: Table, names: Sequence[str], chosen: bool
) -> tuple[dict[str, str], dict[str, Clock]]:
    """Why to leave columns out, unless the user has chosen them, and the dates' clocks."""
    reasons, clocks = {}, {}
    for name in names:
        reason = screening.reason_to_leave_out(name, table.column(name))
        if reason == screening.DATES:
            try:
                clocks[name] = Clock.learn(table, name)
            except LingpError as error:
                if chosen and not holds_numbers(table.column(name)):
                    raise
                reasons[name] = str(error).rstrip(".")
        elif reason:
            reasons[name] = reason
    return {} if chosen else reasons, clocks


def _check_cells(table: Table, name: str, is_input: bool) -> None:
    values = table.column(name)
    if holds_numbers(values):
        drop = "--drop the column, or " if is_input else ""
        numbers(table, name, advice=f"; or else {drop}take it as categories with --categorical")
        return
    if not is_input and holds_dates(values):
        raise LingpError(f"The target {name!r} holds dates or durations. Turn it into numbers.")
    texts, codes = factorize(values)
    spellings: dict[str, str] = {}
    for code, text in enumerate(texts):
        other = spellings.setdefault(folded(text), text)
        if other != text and text.lower() not in TRUTH_VALUES:
            raise LingpError(
                f"{table.place(int((codes == code).argmax()))}: column {name!r} has {text!r}, and "
                f"{other!r} further up. Spell them alike, or keep them apart with --categorical."
            )


def _check_rows(table: Table, used: Sequence[str]) -> None:
    if complete_rows(table, used).sum() < 2:
        counts = gap_counts(table, used)
        worst = max(counts, key=counts.__getitem__)
        raise LingpError(
            f"{_title(table)} has fewer than 2 rows without gaps. Column {worst!r} has the most "
            f"({counts[worst]:,} of {len(table):,}); --drop leaves an input out."
        )


def _title(table: Table) -> str:
    return table.source or "The table"
