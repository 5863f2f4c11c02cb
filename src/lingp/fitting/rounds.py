"""Running a search's rounds until its budget is spent, but for the time that finishing needs."""

from collections.abc import Callable

from lingp import deadline
from lingp.fitting.checkpoint import Checkpoint
from lingp.fitting.interruption import Interruption
from lingp.fitting.outcome import Progress
from lingp.fitting.settings import Settings
from lingp.search.protocol import Search
from lingp.workers import Workers, workers_at

_PATIENCE = 0.1  # The share of its budget that a search gets even if it has settled.
_BEFORE_FORECAST = 0.3  # Of the time. By then the formulas have most of their size.


def run_rounds(
    search: Search,
    settings: Settings,
    began: float,
    checkpoint: Checkpoint | None,
    interruption: Interruption,
    on_progress: Callable[[Progress], None] | None,
    forecast: Callable[[], float],
) -> None:
    """`began` is when the fit began, and `forecast` gives the seconds to keep for finishing.

    On return Ctrl-C is deferred, as there is a result to lose.
    """
    spent_before = checkpoint.resume(search) if checkpoint else 0.0
    began -= spent_before
    end = deadline.now() + max(deadline.seconds_left() - spent_before, 0.0)

    def done() -> float:
        if settings.max_time is None:
            return search.effort / settings.effort
        return (deadline.now() - began) / (end - began)

    def is_open() -> bool:
        is_over = search.finished or interruption.happened
        return done() < (_PATIENCE if search.settled else 1) and not is_over

    def run(workers: Workers, until: float) -> None:
        # Threads end a round at the deadline. A cluster cannot, so its round has to fit.
        needed = 0.0
        with deadline.within(until - deadline.now()):
            while is_open() and deadline.seconds_left() > needed:
                before = deadline.now()
                search.run_round(workers)
                needed = 0.0 if settings.client is None else deadline.now() - before
                if checkpoint:
                    checkpoint.save_if_due(search, deadline.now() - began)
                if on_progress:
                    on_progress(Progress(min(done(), 1.0), search.candidates, search.front()))

    place = settings.n_jobs if settings.client is None else settings.client
    with workers_at(place, search.shared) as workers:
        try:
            interruption.heed()
            if settings.max_time is not None:
                run(workers, began + _BEFORE_FORECAST * (end - began))
                end -= forecast() if is_open() else 0.0
            run(workers, end)
            interruption.defer()
        except KeyboardInterrupt:
            interruption.note()
        finally:
            if checkpoint:
                checkpoint.save(search, deadline.now() - began)
