"""The one deadline that all the steps of a fit ask. `max_time` and Ctrl-C set it.

It belongs to the running context, and `Workers` hands it on to threads. Without a time limit
nothing is overdue until Ctrl-C, so no result depends on the clock. A step that improves something
bit by bit loops `in_time`. A step that the result can do without is an `attempt`.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

_GRACE, _MOMENT = 0.17, 0.04  # In seconds. The first is from Ctrl-C until all is overdue.
_GRACE_BEFORE_RESERVE = 0.7  # The share of those for a block that leaves a reserve.


class Overdue(Exception):
    """Ends an `attempt`."""


class Clock:
    """Seconds that stand still between `stop` and `start`, which nest."""

    def __init__(self) -> None:
        self._stops = 0
        self._state = 0.0, math.inf  # The time lost, and when it stopped. Threads read it whole.

    def __call__(self) -> float:
        lost, stopped = self._state
        return min(time.monotonic(), stopped) - lost

    def stop(self) -> None:
        self._stops += 1
        if self._stops == 1:
            self._state = self._state[0], time.monotonic()

    def start(self) -> None:
        self._stops -= 1
        if not self._stops:
            self._state = time.monotonic() - self(), math.inf


now = Clock()


@dataclass(frozen=True)
class _Deadline:
    end: float = math.inf
    since_ctrl_c: Callable[[], float] = lambda: -math.inf
    grace: float = _GRACE
    abandoned_at: _Deadline | None = None  # That of the innermost attempt.

    def has_passed(self) -> bool:
        return now() >= self.end or self.since_ctrl_c() > self.grace


_current = ContextVar("deadline", default=_Deadline())  # noqa: B039


def is_overdue() -> bool:
    return _current.get().has_passed()


def is_interrupted() -> bool:
    return _current.get().since_ctrl_c() >= 0


def is_past_grace() -> bool:
    """Whether nothing is waited for any more, so long after Ctrl-C."""
    return _current.get().since_ctrl_c() > _GRACE


def seconds_left() -> float:
    return max(_current.get().end - now(), 0.0)


def within(seconds: float | None) -> AbstractContextManager[None]:
    """A block that has this long at most."""
    return _changed(end=now() + min(seconds_left(), math.inf if seconds is None else seconds))


def share(fraction: float) -> AbstractContextManager[None]:
    """A block that has this much of the time left."""
    return _changed(end=now() + fraction * seconds_left(), grace=fraction * _current.get().grace)


def leaving(seconds: float) -> AbstractContextManager[None]:
    """A block that ends this long before the deadline."""
    deadline = _current.get()
    return _changed(end=deadline.end - seconds, grace=_GRACE_BEFORE_RESERVE * deadline.grace)


def at_least(seconds: float) -> AbstractContextManager[None]:
    """A block that has this long, or a moment after Ctrl-C, even if an earlier one has overrun."""
    deadline = _current.get()
    grace = max(deadline.grace, deadline.since_ctrl_c() + _MOMENT)
    return _changed(end=now() + max(seconds_left(), seconds), grace=grace)


def heeding(since_ctrl_c: Callable[[], float]) -> AbstractContextManager[None]:
    """`since_ctrl_c` gives seconds, which are negative before it."""
    return _changed(since_ctrl_c=since_ctrl_c)


def in_time[Item](items: Iterable[Item], at_least: int = 0) -> Iterator[Item]:
    """The items, until the deadline passes. A later one is not even made."""
    if not at_least and is_overdue():
        return
    for count, item in enumerate(items, 1):
        yield item
        if count >= at_least and is_overdue():
            return


def in_turn[Item, Result](step: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The step for every item, each with an equal share of the time that is then left."""
    results = []
    for place, item in enumerate(items):
        with share(1 / (len(items) - place)):
            results.append(step(item))
    return results


def attempt[Result](step: Callable[..., Result], *arguments: Any) -> Result | None:
    """The step's result, or None if the deadline passes at a `check` inside it."""
    return _until(_current.get(), step, *arguments)


def unless_interrupted[Result](step: Callable[..., Result], *arguments: Any) -> Result | None:
    """An attempt that hurries once its time is up, but that only Ctrl-C can end."""
    return _until(replace(_current.get(), end=math.inf, grace=_GRACE), step, *arguments)


def _until[Result](
    abandoned_at: _Deadline, step: Callable[..., Result], *arguments: Any
) -> Result | None:
    try:
        with _changed(abandoned_at=abandoned_at):
            check()
            return step(*arguments)
    except Overdue:
        return None


def check() -> None:
    """Called where long work may be dropped. Outside an attempt it does nothing."""
    deadline: _Deadline | None = _current.get()
    while deadline and (deadline := deadline.abandoned_at):  # Attempts may nest.
        if deadline.has_passed():
            raise Overdue


@contextmanager
def _changed(**changes: Any) -> Iterator[None]:
    token = _current.set(replace(_current.get(), **changes))
    try:
        yield
    finally:
        _current.reset(token)
