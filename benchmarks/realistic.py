"""Laws as measured data has them: arbitrary inner constants, unlike scales and unused columns."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from benchmarks import records
from benchmarks.datasets import Law, named_columns
from benchmarks.reporting import print_table
from benchmarks.symbolic import cached, parse, size

CERTIFIED_HAHN = 1.5324
SPARE_SIZE = 1.5


def invented(formula, *ranges):
    return Law("invented", formula, *np.array(ranges, float).T)


INVENTED = {
    "cooling": invented("21.4 + 63.2*exp(-0.00173*x1)", (1, 5), (0, 2400), (1e5, 2e5)),
    "activation": invented("3.7e6*x2*exp(-4310/x0)", (280, 420), (0, 1), (1e-4, 9e-4)),
    "saturation": invented("8.31*x0*x2/(0.00042 + x2)", (10, 90), (-1, 1), (1e-5, 3e-3)),
    "transfer": invented("0.031*x0**0.78*x1**0.37", (1e4, 2e5), (0.7, 60), (1, 2), (1e-6, 1e-5)),
    "ringing": invented("2.6*exp(-41*x0)*cos(317*x0 + 0.6)", (0, 0.06), (100, 900)),
    "peak": invented("x1*exp(-(x0 - 532.4)**2/287)", (490, 570), (1e-3, 8e-3), (0, 50)),
    "vapour": invented("exp(16.4 - 3890/(x1 - 43.2))", (0, 1e3), (280, 470)),
    "sensor": invented("0.87*log(x0 + 1300) - 5200*x3", (1e2, 5e4), (0, 1), (5, 9), (0, 4e-4)),
    "resonance": invented("x0/sqrt((x1**2 - 7.3)**2 + 1.9*x1**2)", (2e3, 9e3), (0.5, 6), (0, 1)),
    "tide": invented("1.27*sin(0.506*x0 + 2.1) + 0.00034*x2**2", (0, 48), (1e-9, 1e-8), (0, 70)),
}


@cached
def has_form(law, formula):
    """Whether refitting its constants to the noise-free law gives that law, with little to spare.

    Three decimals mean nothing at these scales, so this stands in for SRBench's rule.
    """
    program = parse(formula)
    if set(program.variables) != set(parse(law.formula).variables):
        return False
    if size(formula) > SPARE_SIZE * size(law.formula):
        return False
    return true_constants(program, law) is not None


def true_constants(program, law, free=None):
    """The constants with which the program equals the law, or None. Only the `free` ones move."""
    X, y = law.sample(0, seed=2**31, rows=200)
    free = np.ones(len(program.constants), bool) if free is None else free

    def scaled(factors):
        constants = np.array(program.constants)
        constants[free] *= factors
        return constants

    def residuals(factors):
        constants = tuple(scaled(factors).tolist())
        values = replace(program, constants=constants).evaluate(named_columns(X))
        return np.clip(np.nan_to_num((values - y) / np.std(y), nan=1e6), -1e6, 1e6)

    factors = np.ones(np.count_nonzero(free))
    if len(factors) and residuals(factors).any():
        factors = least_squares(residuals, factors, gtol=1e-14, max_nfev=200).x
    return scaled(factors) if np.sqrt(np.mean(residuals(factors) ** 2)) < 1e-7 else None


def read_hahn(data):
    y, x = np.loadtxt(data / "raw" / "Hahn1.dat", skiprows=60, unpack=True)
    return x[:, None], y


def measure_hahn(data, seed, fit, budget):
    """lingp runs at its default effort here, whatever the budget."""
    X, y = read_hahn(data)
    fitted, times = records.timed(fit, X, y, replace(budget, seed=seed, effort=1.0, law=True))
    return {"rss": float(np.sum((fitted.predict(X) - y) ** 2)), "formula": fitted.formula, **times}


def has_pole(program, low, high):
    """Whether, on a fine grid, a step is undefined or a divisor changes sign or touches 0."""
    grid = {"x0": np.linspace(low, high, 200_001)}

    def values(slot):
        return replace(program, outputs=(slot,)).evaluate(grid)

    for slot, (op, operands) in enumerate(program.steps, program.first_step):
        if np.isnan(values(slot)).any():
            return True
        if op in ("/", "tan") or (op == "**" and values(operands[1]).min() < 0):
            divisor = values(operands[op == "/"])
            divisor = np.cos(divisor) if op == "tan" else divisor
            height = np.abs(divisor)
            # A divisor such as (x - c)**2 dips to 0 between grid points without changing sign.
            before, here, after = height[:-2], height[1:-1], height[2:]
            dips = (here <= np.minimum(before, after)) & (4 * here < before + after)
            if divisor.min() <= 0 <= divisor.max() or dips.any():
                return True
    return not np.isfinite(program.evaluate(grid)).all()


def constant_count(program):
    """Each use of a number counts, exponents too; a square does not."""
    slots = [*program.outputs, *(slot for step in program.steps for slot in step.operands)]
    return sum(len(program.variables) <= slot < program.first_step for slot in slots)


def print_hahn(runs, data):
    X, _ = read_hahn(data)
    rows = []
    for label, run in runs.items():
        for case, record in run.items():
            if case.startswith("Hahn1/") and record["formula"]:
                program = parse(record["formula"])
                pole = "yes" if has_pole(program, X.min(), X.max()) else "no"
                text = f"`{record['formula']}`".replace("\n", "; ")
                rows.append([label, case, record["rss"], constant_count(program), pole, text])
    print_table(
        f"NIST's Hahn1, lingp at its default effort (certified: {CERTIFIED_HAHN} with 7 constants)",
        ["Method", "Case", "Residual sum of squares", "Constants", "Pole in range", "Formula"],
        rows,
    )
