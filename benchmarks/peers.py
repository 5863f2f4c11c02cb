"""Calling a function in the environment of a peer that cannot share lingp's.

This file, and those of the functions called, also run on the peer's older Python, without lingp.
"""

import os
import subprocess
import sys
import time
import traceback
import warnings
from collections import Counter
from functools import cache
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENVIRONMENTS = Path(os.environ.get("BENCHMARK_PEERS") or ROOT / ".peers")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
spent = Counter()  # CPU seconds, by peer.


def call(peer, function, *arguments):
    """The process stays between calls, and sleeps while this one works."""
    connection = connect(peer)
    try:
        connection.send((function, arguments))
        result, failure, seconds = connection.recv()
    except (EOFError, ConnectionError) as error:
        connect.cache_clear()
        raise RuntimeError(f"{peer}'s process ended") from error
    spent[peer] += seconds
    if failure:
        raise RuntimeError(f"{peer} failed:\n{failure}")
    return result


def cpu_time():
    return time.process_time() + spent.total()


@cache
def connect(peer):
    python = ENVIRONMENTS / peer / "bin" / "python"
    if not python.exists():
        sys.exit(f"There is no {python}. Run: make .peers/{peer}")
    ours, theirs = Pipe()
    with theirs:
        command = [python, "-E", "-m", "benchmarks.peers", str(theirs.fileno())]
        subprocess.Popen(command, cwd=ROOT, env=os.environ | ONE_THREAD, pass_fds=[theirs.fileno()])
    return ours


def serve(connection):
    """Until the runner's end of the pipe closes."""
    warnings.simplefilter("ignore")
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        began = time.process_time()
        try:
            result, failure = function(*arguments), None
        except Exception:
            result, failure = None, traceback.format_exc()
        connection.send((result, failure, time.process_time() - began))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
