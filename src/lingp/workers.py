"""Running independent tasks side by side, on threads or on Dask, with results in task order."""

import logging
import os
import pickle
import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from functools import cache, partial
from numbers import Integral
from typing import Any, Self

lazy from distributed import Client

from lingp.errors import LingpError

type Cluster = Client | str  # A Dask client, or a scheduler's address.
type Place = int | Cluster | None  # Where tasks run: `n_jobs` threads, or a cluster.

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 0.01


def thread_count(n_jobs: int | None) -> int:
    """Resolve scikit-learn's `n_jobs`. Negative values respect OMP_NUM_THREADS, as joblib sets."""
    if n_jobs == 0 or not isinstance(n_jobs, Integral | None):
        raise LingpError(f"n_jobs cannot be {n_jobs!r}: give a number of threads, or -1 for all")
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    cores = os.process_cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit():
        cores = min(cores, int(limit))
    return max(1, cores + 1 + n_jobs)


class Workers[Shared]:
    """Threads that run `function(shared, task)`; `shared` is the data that all tasks read."""

    def __init__(self, shared: Shared, n_jobs: int | None = -1) -> None:
        self.shared = shared
        self.count = thread_count(n_jobs)
        self._pool = ThreadPoolExecutor(self.count, thread_name_prefix="lingp")
        # Fits that run at once and each ask for all the cores take turns on them.
        self._turn: AbstractContextManager[Any] = nullcontext()
        if n_jobs is not None and n_jobs < 0:
            self._turn = _cores(thread_count(-1), os.getpid())

    def map[Result](
        self, function: Callable[[Shared, Any], Result], tasks: Iterable[Any]
    ) -> list[Result]:
        tasks = list(tasks)
        if self.count == 1 or len(tasks) == 1:
            return [function(self.shared, task) for task in tasks]
        return [future.result() for future in self._submit(function, tasks)]

    def on_part(self, number: int) -> Workers[Any]:
        """The same workers, for tasks that read only `shared[number]`."""
        return _OnPart(self, number)

    def map_until[Result](
        self,
        function: Callable[[Shared, Any], Result],
        tasks: Iterable[Any],
        is_late: Callable[[], bool],
    ) -> list[Result]:
        """The results that this machine's threads have before it is too late."""
        futures = self._submit(function, tasks)
        while not is_late() and wait(futures, _SECONDS_BETWEEN_LOOKS).not_done:
            pass
        return [future.result() for future in futures if future.done()]

    def _submit[Result](
        self, function: Callable[[Shared, Any], Result], tasks: Iterable[Any]
    ) -> list[Future[Result]]:
        def run(task: Any) -> Result:
            with self._turn:
                return function(self.shared, task)

        # The context holds the deadline.
        return [self._pool.submit(copy_context().run, run, task) for task in tasks]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # After Ctrl-C a running task is left to end by itself.
        self._pool.shutdown(wait=False, cancel_futures=True)


class _OnPart(Workers):
    def __init__(self, whole: Workers, number: int) -> None:
        self._whole, self._number = whole, number

    def map[Result](
        self, function: Callable[[Any, Any], Result], tasks: Iterable[Any]
    ) -> list[Result]:
        return self._whole.map(partial(_run_on_part, self._number, function), tasks)


class DaskWorkers[Shared](Workers[Shared]):
    """`map` gives each thread of a cluster one batch of the tasks.

    The data is the result of a task, so Dask rebuilds it when a worker dies. Each worker holds it
    under a key of its own, because Dask's memory manager drops the replicas of a single key.
    Everything travels as bytes, which Dask neither searches for futures nor makes read-only.
    """

    def __init__(self, shared: Shared, cluster: Cluster) -> None:
        super().__init__(shared, 1)
        self._owns_client = isinstance(cluster, str)
        self._client = _connect(cluster) if isinstance(cluster, str) else cluster
        if self._client.status != "running":
            raise LingpError("the Dask client is closed")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # It advises scattering.
            self._packed = self._client.submit(bytes, pickle.dumps(shared), pure=False)
        self._copies: dict[str, Any] = {}

    def map[Result](
        self, function: Callable[[Shared, Any], Result], tasks: Iterable[Any]
    ) -> list[Result]:
        tasks = list(tasks)
        hosts = self._threads()[: len(tasks)]
        self._copies = {
            host: self._copies.get(host) or self._near(host, pickle.loads, self._packed)
            for host in dict.fromkeys(hosts)
        }
        batches = [pickle.dumps((function, tasks[k :: len(hosts)])) for k in range(len(hosts))]
        futures = [
            self._near(host, _run_batch, self._copies[host], batch)
            for host, batch in zip(hosts, batches, strict=True)
        ]
        for future in futures:
            future.exception()  # Waiting inside `gather` would log a traceback after Ctrl-C.
        for k, results in enumerate(self._client.gather(futures)):
            tasks[k :: len(hosts)] = pickle.loads(results)
        return tasks

    def _threads(self) -> list[str]:
        """A worker's address for each thread; workers may join and leave between calls."""
        while not (counts := self._client.nthreads()):
            logging.getLogger("lingp").warning("Waiting for a Dask worker to join.")
            self._client.wait_for_workers(1)
        return [host for host in sorted(counts) for _ in range(counts[host])]

    def _near(self, host: str, *call: Any) -> Any:
        return self._client.submit(*call, workers=[host], allow_other_workers=True, pure=False)

    def __exit__(self, *_: object) -> None:
        del self._packed, self._copies  # Dask frees what no future refers to.
        if self._owns_client:
            self._client.close()


def workers_at[Shared](place: Place, shared: Shared) -> Workers[Shared]:
    if isinstance(place, str) or hasattr(place, "submit"):
        return DaskWorkers(shared, place)  # type: ignore[arg-type]
    return Workers(shared, place)


@cache
def _cores(count: int, _process: int) -> threading.Semaphore:
    """One for each process, since a forked one would inherit turns that nobody gives back."""
    return threading.Semaphore(count)


def _run_on_part(number: int, function: Callable[[Any, Any], Any], shared: Any, task: Any) -> Any:
    return function(shared[number], task)


def _run_batch(shared: Any, batch: bytes) -> bytes:
    function, tasks = pickle.loads(batch)
    return pickle.dumps([function(shared, task) for task in tasks])


def _connect(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise LingpError("A cluster needs Dask: pip install 'lingp[dask]'") from None
    if not address.strip():
        raise LingpError("The Dask scheduler's address is empty.")
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LingpError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
