"""Results on disk, one JSON line per case, so that a long run resumes where it stopped."""

import json
import os
import time
from pathlib import Path

from benchmarks.peers import cpu_time

RESULTS = Path(os.environ.get("BENCHMARK_RESULTS") or Path(__file__).parent / "results")
FAILED = {"r2": -1e9, "accuracy": 0.0, "log_loss": float("inf"), "formula": None}


def read(suite, label):
    """Return {case: record}; a later line for a case replaces an earlier one."""
    path = RESULTS / suite / f"{label}.jsonl"
    lines = path.read_text().splitlines() if path.exists() else []
    return {r["case"]: FAILED | r if "error" in r else r for r in map(json.loads, lines)}


def labels(suite):
    return sorted(path.stem for path in (RESULTS / suite).glob("*.jsonl"))


def append(suite, label, record):
    (RESULTS / suite).mkdir(parents=True, exist_ok=True)
    # One unbuffered write, so that shards can share a file.
    with (RESULTS / suite / f"{label}.jsonl").open("ab", buffering=0) as file:
        file.write(f"{json.dumps(record)}\n".encode())


def remember_data_folder(folder):
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / "data-folder.txt").write_text(str(folder.resolve()))


def last_data_folder():
    path = RESULTS / "data-folder.txt"
    return Path(path.read_text()) if path.exists() else None


def timed(fit, *arguments):
    """Return the result and its times; CPU time well under wall time betrays a busy machine."""
    wall, cpu = time.perf_counter(), cpu_time()
    result = fit(*arguments)
    return result, {"seconds": time.perf_counter() - wall, "cpu": cpu_time() - cpu}
