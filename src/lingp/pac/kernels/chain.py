"""The Markov chain on (b, c): its expected hitting time, and runs of it."""

import math
from typing import NamedTuple

import numpy as np

from lingp.kernels.jit import helper, kernel
from lingp.kernels.rng import uniform
from lingp.pac.kernels.odds import A_B, B_A, B_CHANGE, C_CHANGE, C_D, D_C, Chain, fill_rates

CACHE_SIDE = 64


class Window(NamedTuple):
    """The states that elimination can touch next. State b·width + c has that slot modulo width + 1.

    Columns of `moves`: the slots, then absorption, then time. Rows: the slots, then the start.
    """

    moves: np.ndarray
    rates: np.ndarray
    pivot: np.ndarray


def new_window(chain: Chain) -> Window:
    slots = chain.minus + 2
    return Window(np.zeros((slots + 1, slots + 2)), np.zeros((slots, 4)), np.zeros(slots + 2))


@helper
def _admit(chain: Chain, window: Window, state: int, start_probability: float) -> None:
    """Give a state its slot, with its moves to and from the neighbours that are already in."""
    width = chain.minus + 1
    slots = width + 1
    b, c, slot = state // width, state % width, state % slots
    moves, rates = window.moves, window.rates
    fill_rates(chain, b, c, rates[slot])
    if c < chain.minus:
        other = (state + 1) % slots
        moves[slot, other] = rates[slot, D_C]
        moves[other, slot] = rates[other, C_D]
    if b < chain.plus:
        other = (state + width) % slots
        moves[slot, other] = rates[slot, A_B]
        moves[other, slot] = rates[other, B_A]
    at_goal = rates[slot, A_B] + rates[slot, B_A] + rates[slot, C_D] + rates[slot, D_C] == 0.0
    moves[slot, slots] = 1.0 if at_goal else 0.0
    moves[slot, slots + 1] = 0.0 if at_goal else 1.0
    moves[slots, slot] = start_probability


@helper
def _bypass(window: Window, slot: int) -> None:
    """Reroute every move into a state to wherever that state leads, and free its slot.

    The chance of leaving is the sum of the ways out, never 1 - P(stay) (Grassmann, Taksar and
    Heyman). With no subtraction, a time of 10⁶⁰ is as accurate as a time of 10.
    """
    moves, pivot = window.moves, window.pivot
    moves[slot, slot] = 0.0
    leaving = 0.0
    for column in range(len(pivot) - 1):
        leaving += moves[slot, column]
    for column in range(len(pivot)):
        pivot[column] = moves[slot, column] / leaving
        moves[slot, column] = 0.0
    for index in range(len(moves)):
        row = moves[index]
        entering = row[slot]
        if entering > 0.0:
            row[slot] = 0.0
            for column in range(len(pivot)):
                row[column] += entering * pivot[column]


@kernel
def eliminate(
    chain: Chain, window: Window, start_b: np.ndarray, start_c: np.ndarray, first: int, last: int
) -> None:
    """Admit states `first` down to `last`, each in place of the one that held its slot.

    Over all states and on to -(minus + 2), this leaves the expected time in `moves[-1, -1]`.
    """
    width = chain.minus + 1
    for state in range(first, last - 1, -1):
        if state + width + 1 < (chain.plus + 1) * width:
            _bypass(window, state % (width + 1))
        if state >= 0:
            _admit(chain, window, state, start_b[state // width] * start_c[state % width])


class RateCache(NamedTuple):
    """Rates of the states last seen, by (b, c) modulo CACHE_SIDE: a run keeps coming back."""

    states: np.ndarray
    rates: np.ndarray


def new_rate_cache() -> RateCache:
    return RateCache(np.full(CACHE_SIDE**2, -1), np.empty((CACHE_SIDE**2, 4)))


@helper
def _slot_with_rates(chain: Chain, cache: RateCache, b: int, c: int) -> int:
    slot = b % CACHE_SIDE * CACHE_SIDE + c % CACHE_SIDE
    state = b * (chain.minus + 1) + c
    if cache.states[slot] != state:
        cache.states[slot] = state
        fill_rates(chain, b, c, cache.rates[slot])
    return slot


@kernel
def walk(
    chain: Chain, cache: RateCache, random: np.ndarray, path: np.ndarray, limit: int
) -> tuple[int, bool]:
    """Extend `path`, rows of (iteration, b, c, shift), from its first row by accepted shifts.

    The rejected iterations before each are one geometric draw. Returns the last row written and
    whether it meets the goal; a last row short of the end that does not has met the limit.
    """
    iteration, b, c = path[0, 0], path[0, 1], path[0, 2]
    for row in range(1, len(path)):
        rates = cache.rates[_slot_with_rates(chain, cache, b, c)]
        moving = rates[0] + rates[1] + rates[2] + rates[3]
        if moving == 0.0:
            return row - 1, True
        rejected = math.log(1.0 - uniform(random)) / math.log1p(-min(moving, 1.0))
        if rejected >= limit - iteration:
            return row - 1, False
        iteration += int(rejected) + 1
        shift, passed, draw = 0, rates[0], uniform(random) * moving
        while passed <= draw and shift < 3:
            shift += 1
            passed += rates[shift]
        b += B_CHANGE[shift]
        c += C_CHANGE[shift]
        path[row, 0], path[row, 1], path[row, 2], path[row, 3] = iteration, b, c, shift
    return len(path) - 1, False
