"""`lingp pac`: the PAC paper's learner, simulator and theory."""

import csv
import json
import math
from pathlib import Path
from typing import Annotated, Any

import typer

from lingp.cli.options import Json, check_outputs
from lingp.errors import LingpError
lazy from lingp import pac
lazy from lingp.pac import Run, Simulation

app = typer.Typer(
    no_args_is_help=True, description="Learn ±1 weights on n bits, as in 'PAC Learning and GP'."
)

Size = Annotated[int, typer.Argument(ge=1, description="The number of weights.")]
Minus = Annotated[
    int | None,
    typer.Option(description="How many of the target's weights are -1.", show_default="half"),
]
Rows = Annotated[
    int | None, typer.Option(description="Rows per iteration.", show_default="2 n ln n")
]
Delta = Annotated[
    float | None, typer.Option(description="Aim for an expected error of at most this.")
]
Epsilon = Annotated[
    float | None, typer.Option(description="Aim for P(error > delta) of at most this instead.")
]
Limit = Annotated[int | None, typer.Option(description="Give up after so many iterations.")]
Seed = Annotated[int, typer.Option(ge=0, description="The same seed gives the same run.")]
Trace = Annotated[
    Path | None, typer.Option(description="Write each accepted change to this CSV file.")
]

_ENDINGS = {
    "exact": "Found the target",
    "goal": "Reached the goal",
    "zero_error": "Found no error on fresh rows",
    "test_passed": "Passed the (epsilon, delta) test",
    "limit": "Stopped at the limit",
}


@app.command()
def learn(
    n: Annotated[
        int | None, typer.Argument(ge=1, description="Weights in a random target.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(description="Or the target itself, as 1,-1,1.")
    ] = None,
    sample_size: Rows = None,
    delta: Delta = None,
    epsilon: Epsilon = None,
    flips: Annotated[str, typer.Option(description="Weights changed per iteration, or 1/n.")] = "1",
    values: Annotated[
        str, typer.Option(description="The integers that a weight can take.")
    ] = "-1,1",
    bias: Annotated[float, typer.Option(description="The probability that a bit is 1.")] = 0.5,
    max_iterations: Limit = None,
    seed: Seed = 0,
    trace: Trace = None,
    as_json: Json = False,
) -> None:
    """Run Algorithm 1, or a variant of it."""
    check_outputs([trace], [])
    allowed = _numbers("--values", values)
    if target is not None:
        wanted = _numbers("--target", target)
    elif n is not None:
        wanted = pac.random_target(n, seed, values=allowed).tolist()
    else:
        raise LingpError("give the number of weights, as in `lingp pac learn 32`, or --target")
    changes: Any = int(flips) if flips.isdecimal() else flips
    run = pac.learn(
        wanted,
        n,
        sample_size,
        seed,
        epsilon=epsilon,
        delta=delta,
        max_iterations=max_iterations,
        flips=changes,
        values=allowed,
        bias=bias,
        record=trace is not None,
    )
    facts = {"sample_size": run.sample_size, "error": run.error}
    _report(run, facts | {"target": wanted, "weights": run.weights.tolist()}, trace, as_json)


@app.command()
def simulate(
    n: Size,
    minus: Minus = None,
    sample_size: Rows = None,
    delta: Delta = None,
    epsilon: Epsilon = None,
    max_iterations: Limit = None,
    seed: Seed = 0,
    trace: Trace = None,
    as_json: Json = False,
) -> None:
    """Draw one running time of Algorithm 1 without its samples; n can be in the millions."""
    check_outputs([trace], [])
    run = pac.simulate(
        *_signs(n, minus),
        sample_size,
        seed,
        epsilon=epsilon,
        delta=delta,
        max_iterations=max_iterations,
        record=trace is not None,
    )
    facts = {"b": run.b, "c": run.c, "expected_error": pac.expected_error(run.b, run.c)}
    _report(run, facts, trace, as_json)


@app.command()
def time(
    n: Size,
    minus: Minus = None,
    sample_size: Rows = None,
    delta: Delta = None,
    epsilon: Epsilon = None,
    as_json: Json = False,
) -> None:
    """Compute the expected iterations of Algorithm 1, and the ideal with no sampling error."""
    rows = pac.default_sample_size(n) if sample_size is None else sample_size
    expected, ideal = (
        pac.expected_time(*_signs(n, minus), size, epsilon=epsilon, delta=delta)
        for size in (rows, math.inf)
    )
    if math.isinf(expected):
        raise LingpError("the expected time is over 1e308 iterations: raise --sample-size")
    _print({"sample_size": rows, "expected_iterations": expected, "ideal": ideal}, as_json)


@app.command()
def shifts(
    b: Annotated[int, typer.Argument(ge=0, description="Weights that are -1 but should be +1.")],
    c: Annotated[int, typer.Argument(ge=0, description="Weights that are +1 but should be -1.")],
    sample_size: Annotated[int, typer.Option(description="Rows per iteration.")],
    as_json: Json = False,
) -> None:
    """Give each shift's chance to gain on a row (Table 3) and to be accepted on a sample."""
    facts = {"expected_error": pac.expected_error(b, c)}
    for shift in pac.SHIFTS:
        if {"b-a": b, "c-d": c}.get(shift) != 0:
            facts[f"{shift}_gains"] = pac.gain_probability(shift, b, c)
            facts[f"{shift}_accepted"] = pac.acceptance_probability(shift, b, c, sample_size)
    _print(facts, as_json)


def _signs(n: int, minus: int | None) -> tuple[int, int]:
    minus = n // 2 if minus is None else minus
    if not 0 <= minus <= n:
        raise LingpError(f"--minus must be from 0 to {n:,}, the number of weights, not {minus:,}")
    return n - minus, minus


def _numbers(option: str, text: str) -> list[float]:
    parts = text.strip("[](){} ").replace("\N{MINUS SIGN}", "-").replace(",", " ").split()
    try:
        numbers = [float(part) for part in parts]
    except ValueError:
        raise LingpError(f"{option} takes numbers such as 1,-1, not {text!r}") from None
    return [int(number) if number.is_integer() else number for number in numbers]


def _report(
    run: Run | Simulation, facts: dict[str, Any], trace: Path | None, as_json: bool
) -> None:
    if as_json:
        facts = {"stop": run.stop, "iterations": run.iterations} | facts
    else:
        typer.echo(f"{_ENDINGS[run.stop]} after {run.iterations:,} iterations.")
    _print(facts, as_json)
    if trace is not None:
        with trace.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([run.trace[0]._fields, *run.trace])


def _print(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(facts))
        return
    width = max(map(len, facts))
    for name, value in facts.items():
        if isinstance(value, list):
            text = " ".join(f"{weight:+}" for weight in value)
        else:
            text = f"{value:,.8g}"
        typer.echo(f"{name.replace('_', ' '):{width}}  {text}")
