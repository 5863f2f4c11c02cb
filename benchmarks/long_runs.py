"""How soon Ctrl-C returns a model, whether memory stays flat, and what a checkpoint costs."""

import os
import signal
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from lingp.fitting.encoded import EncodedRows
from lingp.fitting.fit import fit_models
from lingp.fitting.settings import Settings


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(1, 3, (rows, 10))
    y = X[:, 0] * np.sin(X[:, 1] * X[:, 2]) + np.abs(X[:, 3] - 2) / X[:, 4]
    return EncodedRows.of(X, y + random.normal(0, 0.3, rows))


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def seconds_to_stop(training, search, share, delay):
    """Ctrl-C comes `delay` seconds after the round that spends this `share` of the effort."""
    sent = []

    def press():
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    timer = threading.Timer(delay, press)

    def on_progress(progress):
        if progress.fraction >= share and timer.ident is None:
            timer.start()

    fit = fit_models(training, Settings(search=search), on_progress)
    assert fit.stopped == "interrupted" and fit.front.chosen.r2 > 0
    return time.perf_counter() - sent[0]


def run(quick):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for search in ("anneal", "genetic"):
        fit_models(table(200), Settings(search=search, effort=0.1))

    print("| Ctrl-C to model | Anneal, searching | Anneal, finishing | Genetic, searching |")
    print("|---|---|---|---|")
    for rows in (200, 1_000_000) if quick else (200, 20_000, 1_000_000):
        training = table(rows)
        moments = (("anneal", 0.5, 0.03), ("anneal", 1.0, 0.005), ("genetic", 0.3, 0.03))
        cells = " | ".join(f"{seconds_to_stop(training, *moment):.2f} s" for moment in moments)
        print(f"| {rows:,} rows | {cells} |")

    print("\n| Resident memory | After a fifth | At the end | Ratio |\n|---|---|---|---|")
    fits, effort = (30, 2) if quick else (100, 20)
    many, long = [], []
    for seed in range(fits):
        fit_models(table(200, seed), Settings(effort=0.03))
        many.append(megabytes())
    fit_models(table(200), Settings(effort=effort), lambda _: long.append(megabytes()))
    for name, sizes in ((f"{fits} fits", many), (f"One fit at effort {effort}", long)):
        early, late = sizes[len(sizes) // 5], sizes[-1]
        print(f"| {name} | {early:.0f} MB | {late:.0f} MB | {late / early:.2f} |")

    print("\n| Checkpoint | CPU time with / without | File |\n|---|---|---|")
    for search in ("anneal", "genetic"):
        with tempfile.TemporaryDirectory() as folder:
            path, seconds = Path(folder) / "run.checkpoint", []
            for checkpoint in (path, None):
                settings = Settings(search=search, effort=effort / 4, checkpoint=checkpoint)
                began = time.process_time()
                fit_models(table(2000), settings)
                seconds.append(time.process_time() - began)
            size = path.stat().st_size / 1000
        print(f"| {search} | {seconds[0] / seconds[1]:.2f} | {size:,.0f} kB |")
