"""Make the examples' three made-up tables, each with measurement noise."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp


def pendulum(random, rows=400):
    """2π·√(length/gravity), timed to 0.5% on the Moon, Mars, Venus and the Earth."""
    length = random.uniform(0.2, 2.0, rows).round(3)
    mass = random.uniform(0.05, 1.0, rows).round(3)  # The search has to find that it has no effect.
    gravity = random.choice([1.62, 3.71, 8.87, 9.81], rows)
    period = 2 * np.pi * np.sqrt(length / gravity) * random.normal(1, 0.005, rows)
    return pd.DataFrame({"length": length, "mass": mass, "gravity": gravity, "period": period})


def enzyme(random):
    """Michaelis and Menten's rate 12·S/(4 + S) at the concentration S, with error bars."""
    S = np.array([0.5, 1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 40])
    rate = 12 * S / (4 + S)
    error = 0.1 + 0.03 * rate
    return pd.DataFrame({"S": S, "rate": random.normal(rate, error), "rate_err": error})


def animals(random):
    """Lotka and Volterra's hares and lynxes at three sites, counted to 2%."""

    def slopes(year, state):
        hares, lynxes = state
        return 1.1 * hares - 0.43 * hares * lynxes, 0.27 * hares * lynxes - 0.83 * lynxes

    year, runs = np.linspace(0, 12, 61), []
    for site, start in zip("ABC", ([5, 1], [2, 2], [4, 4]), strict=True):
        path = solve_ivp(slopes, (0, 12), start, t_eval=year, rtol=1e-8).y
        hares, lynxes = path * random.normal(1, 0.02, path.shape)
        runs.append(pd.DataFrame({"site": site, "year": year, "hares": hares, "lynxes": lynxes}))
    return pd.concat(runs)


for make in pendulum, enzyme, animals:
    table = make(np.random.default_rng(0)).round(3)
    table.to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
