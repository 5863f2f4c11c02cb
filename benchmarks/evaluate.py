"""Evaluation speed beside pyoperon and NumPy, on random 24-step formulas without reuse.

lingp and pyoperon each get all the formulas in one call, on one thread. pyoperon computes in
float32 into a buffer that it is given; lingp's time includes allocating its result.
pyoperon runs in a process of its own, which takes turns with this one.
"""

import time
import timeit
from functools import partial

import numpy as np

from benchmarks import evaluate_operon, peers
from lingp import Program

COLUMNS, STEPS = 10, 24
KINDS = {"arithmetic": (), "mixed": ("sin", "cos", "exp", "log", "sqrt")}
NUMPY = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
TOLERANCE = {"float32": 1e-3, "float64": 1e-9}  # Relative.
LEAST_AGREEMENT = 0.95  # Random formulas cancel and take sines of huge angles, magnifying rounding.


def random_formula(rng, steps, functions):
    if steps == 0:
        return f"X{rng.integers(COLUMNS) + 1}"
    if functions and rng.random() < 0.3:
        return f"{rng.choice(functions)}({random_formula(rng, steps - 1, functions)})"
    left = rng.integers(steps)
    operands = (random_formula(rng, n, functions) for n in (left, steps - 1 - left))
    return "(" + f" {rng.choice(list(NUMPY))} ".join(operands) + ")"


def with_numpy(program, columns):
    slots = [columns[name] for name in program.variables]
    for op, operands in program.steps:
        slots.append((NUMPY.get(op) or getattr(np, op))(*(slots[slot] for slot in operands)))
    return slots[-1]


def side_by_side(programs):
    """One program with an output per formula; nothing is shared between them."""
    names = tuple(f"X{column + 1}" for column in range(COLUMNS))
    steps, outputs = [], []
    for program in programs:
        slots = [names.index(name) for name in program.variables]
        for step in program.steps:
            steps.append(step._replace(operands=tuple(slots[slot] for slot in step.operands)))
            slots.append(COLUMNS + len(steps) - 1)
        outputs.append(slots[-1])
    return Program(names, (), tuple(steps), tuple(outputs))


def draw_formulas(rng, count, functions):
    """Formulas with no repeated step that are defined on the data, so values can be compared."""
    probe = {f"X{column + 1}": rng.uniform(1, 3, 2000) for column in range(COLUMNS)}
    while count:
        text = random_formula(rng, STEPS, functions)
        program = Program.parse(text)
        if len(program.steps) == STEPS and np.all(np.abs(program.evaluate(probe)) < 1e30):
            count -= 1
            yield text, program


def fastest(timers):
    """Each one's least time for a call. They take turns, so that a busy spell slows all alike."""
    numbers = [max(1, int(0.02 / timer(1))) for timer in timers]
    rounds = [[timer(n) / n for timer, n in zip(timers, numbers, strict=True)] for _ in range(7)]
    return np.min(rounds, axis=0)


def measure(formulas, rows, dtype, rng):
    X = np.asfortranarray(rng.uniform(1, 3, (rows, COLUMNS)).astype(np.float32))
    operon = partial(peers.call, "operon")
    operons_values = operon(evaluate_operon.prepare, [text for text, _ in formulas], X)
    columns = {f"X{k + 1}": X[:, k].astype(dtype) for k in range(COLUMNS)}
    batch = side_by_side(program for _, program in formulas)

    def lingp():
        return batch.evaluate(columns, n_jobs=1).T

    def numpy():
        return [with_numpy(program, columns) for _, program in formulas]

    values = lingp()
    assert values.dtype == dtype
    agreement = [
        np.isclose(values, theirs, rtol=tolerance, atol=0, equal_nan=True).mean()
        for theirs, tolerance in (
            (operons_values, TOLERANCE["float32"]),
            (numpy(), TOLERANCE[dtype]),
        )
    ]
    if min(agreement) < LEAST_AGREEMENT:
        raise RuntimeError(f"too few values agree with pyoperon's and NumPy's: {agreement}")
    here = [timeit.Timer(call, timer=time.process_time).timeit for call in (lingp, numpy)]
    ours, *theirs = fastest([here[0], partial(operon, evaluate_operon.cpu_seconds), here[1]])
    return [*(f"{t / ours:.1f}×" for t in theirs), *(f"{share:.2%}" for share in agreement)]


def run(quick):
    print(
        "| Formulas | Rows | Precision of lingp and NumPy | Speed over pyoperon (float32) "
        "| Over NumPy | Values agree with pyoperon | With NumPy |"
    )
    print("|---" * 7 + "|")
    rng = np.random.default_rng(0)
    for kind, functions in KINDS.items():
        formulas = list(draw_formulas(rng, 100, functions))
        for dtype in TOLERANCE:
            for rows in (100, 1000, 10_000, 100_000, 1_000_000)[: 3 if quick else None]:
                with np.errstate(all="ignore"):
                    cells = measure(formulas[: 100 if rows <= 10_000 else 20], rows, dtype, rng)
                print(f"| {kind} | {rows:,} | {dtype} | {' | '.join(cells)} |")
