"""Telling the user when the wait is for the compiler, and keeping it out of the time limit."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from numba.core import event

from lingp import deadline


class _Listener(event.Listener):
    def on_start(self, compilation: event.Event) -> None:
        if _is_ours(compilation):
            _announce()

    def on_end(self, compilation: event.Event) -> None:
        pass


class _ClockStopper(event.Listener):
    def on_start(self, compilation: event.Event) -> None:
        if _is_ours(compilation):
            deadline.now.stop()

    def on_end(self, compilation: event.Event) -> None:
        if _is_ours(compilation):
            deadline.now.start()


# Once for all fits: any of them may be waiting for the kernel, and no end may lack its start.
event.register("numba:compile", _ClockStopper())


def _is_ours(compilation: event.Event) -> bool:
    return bool(compilation.data["dispatcher"].py_func.__module__.startswith("lingp."))


@contextmanager
def compile_notice() -> Iterator[None]:
    """Log one line if a kernel has to be compiled; loading one from the cache is silent."""
    with event.install_listener("numba:compile", _Listener()):
        yield


@cache
def _announce() -> None:
    logging.getLogger("lingp").warning(
        "First run: compiling for this processor, which can take half a minute."
    )
