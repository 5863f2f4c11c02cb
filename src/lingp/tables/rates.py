"""Counts as rates, over the time or amount in which they were counted."""

from dataclasses import replace

import numpy as np

from lingp.errors import LingpError
from lingp.tables.cells import numbers
from lingp.tables.table import Table


def rate_name(counts: str, exposure: str) -> str:
    return f"{counts} per {exposure}"


def counts_name(rate: str, exposure: str | None) -> str:
    """The column behind a model's target."""
    return rate.removesuffix(rate_name("", exposure)) if exposure else rate


def rates(table: Table, counts: str, exposures: np.ndarray) -> np.ndarray:
    """A row without exposure has a gap."""
    events = numbers(table, counts)
    if (bad := (exposures < 0) | ((exposures == 0) & (events > 0))).any():
        raise LingpError(f"{table.place(int(bad.argmax()))}: the exposure must be above 0.")
    return np.divide(events, exposures, out=np.full(len(table), np.nan), where=exposures > 0)


def with_rates(table: Table, counts: str, exposure: str) -> Table:
    """The table with the rates in place of the counts."""
    table = replace(
        table, data={**table.data, counts: rates(table, counts, numbers(table, exposure))}
    )
    return table.renamed(rate_name(n, exposure) if n == counts else n for n in table.columns)
