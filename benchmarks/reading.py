"""Reading a large CSV with lingp, against `pandas.read_csv` alone. The limit is twice its CPU time.

Neither side turns the identifiers into Python strings until they are used.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.records import timed
from lingp.tables.options import ReadOptions
from lingp.tables.reading import read_table

BAD_ROWS = {
    "irregular: quoted categories, gaps, a short row": "1,2\n",
    "irregular: a repeated header": ",".join(f"x{j}" for j in range(10)) + "\n",
}


def files(rows):
    """Yield (label, frame, the options that pandas needs to write and read it)."""
    rng = np.random.default_rng(0)
    full = pd.DataFrame(rng.normal(size=(rows, 10)), columns=[f"x{j}" for j in range(10)])
    short = full.round(3)
    mixed = short.assign(
        x0=rng.choice(["red", "green", "blue, dark"], rows),
        x1=short["x1"].mask(rng.random(rows) < 0.05),
    )
    yield "10 columns, 17 digits", full, {}
    yield "10 columns, 3 decimals", short, {}
    yield "2 columns, 3 decimals", short[["x0", "x1"]], {}
    yield "semicolons, decimal commas", short, {"sep": ";", "decimal": ","}
    yield "quoted categories, gaps", mixed, {}
    yield "a text identifier", short.assign(x0=[f"S{row}" for row in range(rows)]), {}
    yield "irregular: blanks", short, {"sep": " "}
    yield "irregular: UTF-16", short, {"encoding": "utf-16"}
    for label in BAD_ROWS:
        yield label, mixed, {}


def fastest(repeats, read):
    return min((timed(read)[1] for _ in range(repeats)), key=lambda times: times["seconds"])


def compare(path, options, skip, repeats):
    ours = fastest(repeats, lambda: read_table(path, ReadOptions(skip_bad_rows=skip)))
    theirs = fastest(repeats, lambda: pd.read_csv(path, **options))
    return (
        f"{ours['seconds']:.2f} | {theirs['seconds']:.2f} | "
        f"{ours['seconds'] / theirs['seconds']:.2f} | {ours['cpu'] / theirs['cpu']:.2f}"
    )


def run(quick: bool) -> None:
    rows = 100_000 if quick else 1_000_000
    print(f"| CSV of {rows:,} rows | lingp (s) | pandas (s) | Ratio | Ratio of CPU time |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for label, frame, options in files(rows):
            frame.to_csv(path, index=False, **options)
            if label in BAD_ROWS:
                with path.open("a") as file:
                    file.write(BAD_ROWS[label])
            print(
                f"| {label} | {compare(path, options, label in BAD_ROWS, repeats=3)} |", flush=True
            )


if __name__ == "__main__":
    run(quick="--quick" in sys.argv)
