"""What a user should hear about their table before the search starts."""

from collections.abc import Sequence

import numpy as np

from lingp.tables.cells import factorize, holds_numbers, labels, numbers
from lingp.tables.misspellings import likely_slips
from lingp.tables.roles import Roles
from lingp.tables.rows import complete_rows, gap_counts
from lingp.tables.screening import MISSPELT
from lingp.tables.table import Table
from lingp.tables.uncertainties import uncertainties

NEARLY_ALL = 0.9
FEWEST_ROWS_TO_COMPARE = 10
MOST_ITEMS_SHOWN = 40


def describe(table: Table, roles: Roles) -> list[str]:
    """Plain lines, free of markup: the reader's notes, target, inputs, losses and suspects."""
    used = [*roles.inputs, *roles.targets]
    reason = f" ({roles.target_reason}; --target picks another)" if roles.target_reason else ""
    lines = [
        *table.notes,
        f"Target: {_joined(roles.targets)}{reason}",
        f"Inputs: {_joined([_input_label(table, roles, name) for name in roles.inputs])}",
    ]
    if roles.left_out:
        left_out = [f"{name} ({why})" for name, why in roles.left_out.items()]
        lines.append(f"Left out: {_joined(left_out)}")
    rows = f"Rows: {len(table):,}"
    if counts := gap_counts(table, used):
        skipped = len(table) - complete_rows(table, used).sum()
        per_column = [f"{count:,} in {name}" for name, count in counts.items()]
        rows += f", of which {skipped:,} with gaps ({_joined(per_column)})"
    lines.append(rows)
    misspelt = [name for name, why in roles.left_out.items() if why == MISSPELT]
    lines.extend(
        f"{name} has {slip!r} in one row. If that is meant to be {meant!r}, correct it."
        for name in (*used, *misspelt)
        if name not in roles.clocks and name != roles.per and not holds_numbers(table.column(name))
        for slip, meant in likely_slips(table.column(name))
    )
    lines.extend(
        f"If {name} holds the target's error bars, give it to --sigma."
        for name, measured in uncertainties(table.columns).items()
        if name in used and not measured
    )
    lines.extend(
        f"{name} alone explains {share:.0%} of the variation in {target}. "
        "If it is another outcome and not an input, leave it out with --drop."
        for name, target, share in possible_outcomes(table, roles)
    )
    return lines


def possible_outcomes(table: Table, roles: Roles) -> list[tuple[str, str, float]]:
    """(input, target, R²) wherever a straight line in one of several inputs nearly is a target."""
    if len(roles.inputs) < 2:
        return []
    found = []
    for target in _number_columns(table, roles, roles.targets):
        observed = numbers(table, target)
        for name in _number_columns(table, roles, roles.inputs):
            share = _explained_share(numbers(table, name), observed)
            if share >= NEARLY_ALL:
                found.append((name, target, share))
    return found


def _explained_share(x: np.ndarray, y: np.ndarray) -> float:
    both = ~(np.isnan(x) | np.isnan(y))
    if both.sum() < FEWEST_ROWS_TO_COMPARE:
        return 0.0
    with np.errstate(all="ignore"):  # a constant column gives NaN, which passes no threshold
        x, y = (values[both] / np.abs(values[both]).max() for values in (x, y))
        return float(np.corrcoef(x, y)[0, 1] ** 2)


def _number_columns(table: Table, roles: Roles, names: Sequence[str]) -> list[str]:
    return [
        name
        for name in names
        if name not in roles.categorical and holds_numbers(table.column(name))
    ]


def _input_label(table: Table, roles: Roles, name: str) -> str:
    if name in roles.clocks:
        return f"{name} ({roles.clocks[name]})"
    if _number_columns(table, roles, [name]):
        return name
    return f"{name} ({len(factorize(labels(table, name))[0])} categories)"


def _joined(items: Sequence[str]) -> str:
    hidden = len(items) - MOST_ITEMS_SHOWN
    return ", ".join(items[:MOST_ITEMS_SHOWN]) + (f" and {hidden:,} more" if hidden > 0 else "")
