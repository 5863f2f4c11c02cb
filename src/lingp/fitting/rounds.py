"""Running a search's rounds until its budget is spent."""

import math
import time
from collections.abc import Callable

from lingp.fitting.checkpoint import Checkpoint
from lingp.fitting.interruption import Interruption
from lingp.fitting.outcome import Progress
from lingp.fitting.selection import rung_after
from lingp.fitting.settings import Settings
from lingp.refine.finishing import SAMPLE_ROWS
from lingp.search.protocol import Search
from lingp.workers import thread_count, workers_at


def run_rounds(
    search: Search,
    settings: Settings,
    began: float,
    rows: int,
    checkpoint: Checkpoint | None,
    interruption: Interruption,
    on_progress: Callable[[Progress], None] | None,
) -> None:
    """`began` is when the fit began. On return Ctrl-C is deferred, as there is a result to lose."""
    began -= checkpoint.resume(search) if checkpoint else 0.0

    def fraction(round_seconds: float) -> float:
        if settings.max_time is None:
            return search.effort / settings.effort
        reserve = _finishing_seconds(search, rows, settings) + round_seconds
        spent = time.monotonic() - began + min(reserve, settings.max_time / 2)
        return spent / settings.max_time

    done = fraction(0.0) if search.effort else 0.0
    place = settings.n_jobs if settings.client is None else settings.client
    with workers_at(place, search.shared) as workers:
        try:
            while done < 1 and not (search.finished or interruption.happened):
                before = time.monotonic()
                search.run_round(workers)
                if checkpoint:
                    checkpoint.save_if_due(search, time.monotonic() - began)
                done = fraction(time.monotonic() - before)
                if on_progress:
                    on_progress(Progress(min(done, 1.0), search.candidates, search.front()))
            interruption.defer()
        except KeyboardInterrupt:
            interruption.note()
        finally:
            if checkpoint:
                checkpoint.save(search, time.monotonic() - began)


def _finishing_seconds(search: Search, rows: int, settings: Settings) -> float:
    """A rough forecast, so that a time limit covers the final refit too."""
    nodes = 3 / math.log(rung_after(search.effort)) * search.typical_size
    per_row = 5e-9 / thread_count(settings.n_jobs)
    return nodes * (1e-4 + 1e-8 * min(rows, SAMPLE_ROWS) + per_row * rows)
