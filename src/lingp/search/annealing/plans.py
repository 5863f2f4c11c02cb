"""Each chain draws its own start, sample size and pace, so that one setting serves all data."""

import math
from typing import NamedTuple

import numpy as np

from lingp.scoring.cost import STEP_PRICE
from lingp.scoring.prices import doubt
from lingp.search.annealing.archive import Archive, holder
from lingp.search.annealing.genome import Genome
from lingp.search.annealing.workspace import Walk

_LAW_COST = 17 * STEP_PRICE  # The typical cap on the cost of a chain that seeks a law.
_FEWEST_ROWS, _MOST_ROWS = 96, 4096


class _Style(NamedTuple):
    afresh: float  # The chance of starting from nothing.
    heat: float  # The typical temperature, as the λ·cost of this many steps.
    work: float
    most_fitted: float  # The largest share of the work that goes to fitted moves.


_SEEKING = _Style(afresh=0.55, heat=1.5, work=1e8, most_fitted=0.45)
_REFINING = _Style(afresh=0.2, heat=0.5, work=2e8, most_fitted=0.35)


class Plan(NamedTuple):
    parent: Genome
    rows: int
    walk: Walk


def draw_plan(
    archive: Archive,
    favourite: Genome,
    slope: float,
    rows: int,
    least_error: float,
    work_left: float,
    random: np.random.Generator,
) -> Plan:
    """`slope` is that of the score in the cost, and `least_error` the lowest in any view.

    On smooth data a longer formula always fits better, and the short law is lost among them. So the
    less noise there seems to be, the more chains start afresh under a low cap on the cost.
    """
    law_share = 0.9 if least_error < 1e-4 else 0.6 if least_error < 0.1 else 0.25
    seeks_law = random.random() < law_share
    style, most_cost = _REFINING, 1.3 * favourite.cost + 15 * STEP_PRICE
    if seeks_law:
        style, most_cost = _SEEKING, _LAW_COST * random.lognormal(0, 0.28)
        favourite = holder(archive, min(most_cost, favourite.cost))
    parent = archive[0] if random.random() < style.afresh else _parent(archive, favourite, random)
    needed, doubted = _rows_needed(parent, favourite, random), doubt(least_error, rows)
    rows = needed if needed < 0.7 * rows else rows
    penalty = _penalty(favourite, slope, rows, random)
    if seeks_law and least_error < 1e-3:
        penalty *= 2  # On precise data even one more term of a series gains a lot.
    walk = Walk(
        penalty,
        temperature=penalty * STEP_PRICE * style.heat * random.lognormal(0, 0.6),
        work=min(work_left, style.work * random.lognormal(0, 0.7)),
        fitted_share=random.uniform(0, style.most_fitted),
        most_cost=most_cost,
        doubt=doubted * random.random(),
    )
    return Plan(parent, rows, walk)


def _parent(archive: Archive, favourite: Genome, random: np.random.Generator) -> Genome:
    if random.random() < 0.4:
        return favourite
    return holder(archive, random.uniform(0, 1.3) * favourite.cost + 2 * STEP_PRICE)


def _rows_needed(parent: Genome, favourite: Genome, random: np.random.Generator) -> int:
    """Enough rows to tell the next gain from noise: few for a law, many for a long noisy model."""
    steps = 0.5 * (parent.cost + favourite.cost) / STEP_PRICE + 10
    rows = 40 * steps * favourite.error**0.25 * random.lognormal(0, 0.6)
    return 32 * math.ceil(min(max(rows, _FEWEST_ROWS), _MOST_ROWS) / 32)


def _penalty(favourite: Genome, slope: float, rows: int, random: np.random.Generator) -> float:
    """λ lies between the score's own slope and the archive's mean one, which is steep for laws."""
    steepest = -math.log(max(favourite.error, 1e-4)) / max(favourite.cost, 10 * STEP_PRICE)
    least = max(0.5 * slope, 1 / (STEP_PRICE * rows), 0.05 * steepest)
    most = max(0.7 * steepest, 3 * least)
    return least * (most / least) ** random.random()
