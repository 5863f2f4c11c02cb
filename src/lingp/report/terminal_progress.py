"""A progress bar on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from lingp.fitting.fit import OnProgress, progress_text


@contextmanager
def live_progress(title: str) -> Iterator[OnProgress]:
    """Give the callback for a search. A log file or a pipe gets one line instead of a bar."""
    if not sys.stderr.isatty():
        print(f"{title}...", file=sys.stderr, flush=True)
        yield None
        return
    columns = [TextColumn(title), BarColumn(20), TimeElapsedColumn(), "{task.description}"]
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:  # type: ignore[arg-type]
        task = bar.add_task("", total=1)
        yield lambda now: bar.update(task, completed=now.fraction, description=progress_text(now))
