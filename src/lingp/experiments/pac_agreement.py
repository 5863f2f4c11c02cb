"""Three routes to one number: the chain, the simulator and the literal algorithm."""

from typing import Any

from lingp import pac
from lingp.experiments.estimates import mean_of, run_seeds
from lingp.experiments.output import Output, Row
from lingp.workers import Place, workers_at

_SETTINGS = ((6, 6, 30), (8, 8, 89), (20, 0, 120), (32, 32, 533))


def run_agreement(output: Output, quick: bool, seed: int, place: Place) -> list[Row]:
    with workers_at(place, (50 if quick else 2000, seed)) as workers:
        rows = workers.map(_compare, _SETTINGS)
    output.table("pac-agreement", rows)
    return rows


def _compare(shared: tuple[int, int], setting: tuple[int, int, int]) -> Row:
    (runs, seed), (plus, minus, rows) = shared, setting
    seeds, target = run_seeds((seed, *setting), runs), [1] * plus + [-1] * minus
    times = {
        "literal": [pac.learn(target, sample_size=rows, seed=s).iterations for s in seeds],
        "simulated": [pac.simulate(*setting, seed=s).iterations for s in seeds],
    }
    row: dict[str, Any] = {"plus": plus, "minus": minus, "sample_size": rows, "runs": runs}
    row["chain"] = pac.expected_time(*setting)
    for name, values in times.items():
        mean = mean_of(values)
        row |= {name: mean.value, f"{name}_margin": mean.high - mean.value}
    return row
