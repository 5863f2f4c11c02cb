"""How often "90% of new rows, with 95% confidence" is false, where rows depend on each other.

Each trial draws a table, fits and tests it as `lingp fit` does, and counts the rows of a fresh
table that the certificate covers. A valid one covers under 90% in at most 5% of trials.
"""

from functools import partial

import numpy as np

from benchmarks.reporting import print_table, share
from lingp.fitting.fit import fit_models
from lingp.fitting.settings import Settings
from lingp.problem.dependence import Dependence
from lingp.tables.roles import assign_roles
from lingp.tables.table import as_table
from lingp.validation.dataset import Dataset

TRIALS, EFFORT = 100, 0.01
NEW = 5000  # Subjects or rows in the fresh table.


def patients(count, visits, rng, new=False):
    patient = np.arange(NEW) if new else np.repeat(np.arange(count), visits)
    weight, offset = rng.normal([[70], [0]], [[10], [5]], (2, NEW))[:, patient]
    dose = rng.uniform(1, 10, len(patient))
    y = 2 * dose + offset + rng.normal(0, 0.2, len(patient))
    return {"patient_id": patient, "weight": weight, "dose": dose, "y": y}


def drifting(rng, new=False):
    """The fresh table is the series' next 180 days."""
    days = np.arange(900, 1080) if new else np.arange(900)
    steps = np.random.default_rng(rng.bit_generator.seed_seq).normal(size=1080)
    dates = (np.datetime64("2020-01-01") + days).astype("M8[s]")
    return {"date": dates, "hours": 8.5 * days, "y": steps.cumsum()[days]}


def sorted_curve(rng, new=False):
    time = np.sort(rng.uniform(0, 10, NEW if new else 400))
    return {"time": time, "y": 5 * np.exp(-0.3 * time) + rng.normal(0, 0.1, len(time))}


def proportional(rng, new=False):
    x, kind = 10 ** rng.uniform(0, 2, NEW if new else 400), rng.choice(["a", "b"], NEW)
    return {"x": x, "kind": kind[: len(x)], "y": 3 * x * rng.normal(1, 0.05, len(x))}


SOURCES = {
    "12 patients × 30 visits": partial(patients, 12, 30),
    "200 patients × 5 visits": partial(patients, 200, 5),
    "A random walk over 900 dates": drifting,
    "A decay, sorted by `time`": sorted_curve,
    "5% noise, with a plain category": proportional,
}


def coverage(source, stated, seed):
    """The share of new rows that a certificate covers; None if it claims no confidence."""
    rng = np.random.default_rng(seed)
    table, new = as_table(source(rng)), source(rng, new=True)
    dataset = Dataset(table, assign_roles(table)).with_dependence(stated).with_test_rows()
    model = fit_models(dataset.encoded, Settings(effort=EFFORT, n_jobs=1)).front.chosen
    certificate = dataset.certificate(model, 0.9, 0.95)
    if certificate.basis == "ordered" or certificate.draws < certificate.draws_needed:
        return None
    predicted = model.outputs(new)[:, 0]
    return np.mean(abs(predicted - new["y"]) <= certificate.widths(predicted))


def figures(source, stated, trials):
    results = [coverage(source, stated, seed) for seed in range(trials)]
    claims = np.array([result for result in results if result is not None])
    if not len(claims):
        return "0%", "", ""
    claimed = share([result is not None for result in results])
    return claimed, share(list(claims < 0.9)), f"{np.median(claims):.0%}"


def run(quick):
    options = {"default": Dependence(), "`--independent`": Dependence(independent=True)}
    trials = TRIALS // 10 if quick else TRIALS
    print_table(
        f"Certificates in {trials} trials",
        ["Table", "Rows taken", "Confidence claimed", "False claims", "Median coverage"],
        [
            [name, option, *figures(source, stated, trials)]
            for index, (name, source) in enumerate(SOURCES.items())
            for option, stated in options.items()
            if index < 3 or not stated.known
        ],
    )
