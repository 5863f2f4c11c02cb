"""Ctrl-C that ends a search without costing its result."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lingp import deadline

_SECONDS_OF_PATIENCE = 2.0  # A further Ctrl-C after this long gives the result up.


class Interruption:
    """A handler of SIGINT. It raises as usual until `defer`, and from then on takes note."""

    def __init__(self) -> None:
        self._since, self._defers = math.inf, False

    @property
    def happened(self) -> bool:
        return self._since < math.inf

    def note(self) -> None:
        self._since = min(self._since, time.monotonic())

    def defer(self) -> None:
        self._defers = True

    def heed(self) -> None:
        self._defers = False

    def seconds_since(self) -> float:
        return time.monotonic() - self._since

    def __call__(self, *_: object) -> None:
        stops_search = not (self._defers or self.happened)
        self.note()
        if stops_search or self.seconds_since() > _SECONDS_OF_PATIENCE:
            raise KeyboardInterrupt


@contextmanager
def watching_for_ctrl_c() -> Iterator[Interruption]:
    """Nested blocks share one `Interruption`. A program's own handler is left in place."""
    is_main = threading.current_thread() is threading.main_thread()
    handler = signal.getsignal(signal.SIGINT) if is_main else None
    if handler is not signal.default_int_handler:
        yield handler if isinstance(handler, Interruption) else Interruption()
        return
    interruption = Interruption()
    try:
        signal.signal(signal.SIGINT, interruption)
        with deadline.heeding(interruption.seconds_since):
            yield interruption
    finally:
        signal.signal(signal.SIGINT, handler)
