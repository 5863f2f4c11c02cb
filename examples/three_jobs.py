"""Find a formula, fit your own and find a differential equation; draw the README's picture.

python examples/three_jobs.py docs/images/three-jobs.png
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lingp import SymbolicDynamics, SymbolicRegressor

pendulum, enzyme, animals = (
    pd.read_csv(Path(__file__).with_name(f"{name}.csv"))
    for name in ("pendulum", "enzyme", "animals")
)
figure = Figure(figsize=(12, 3.7), layout="constrained")
left, middle, right = figure.subplots(1, 3)


def caption(panel, job, result, x, y):
    panel.set_title(job, loc="left", fontweight="bold", pad=32)
    panel.text(0, 1.13, result, transform=panel.transAxes, va="top", family="monospace", size=9)
    panel.set(xlabel=x, ylabel=y)
    panel.spines[["top", "right"]].set_visible(False)


law = SymbolicRegressor(effort=0.1).fit(pendulum.drop(columns="period"), pendulum["period"]).model_
for gravity, rows in pendulum.sort_values("length").groupby("gravity"):
    left.scatter(rows["length"], rows["period"], s=12, alpha=0.5, label=f"gravity {gravity}")
    left.plot(rows["length"], law.predict(rows), color="black", linewidth=0.8)
left.legend(frameon=False, fontsize=8)
caption(left, "Find a formula", f"period = {law}", "length", "period")

estimator = SymbolicRegressor(forms=["Vmax*S/(Km + S)"], search=None)
own = estimator.fit(enzyme[["S"]], enzyme["rate"], sigma=enzyme["rate_err"]).model_
S = np.linspace(0, 40, 200)
middle.errorbar(enzyme["S"], enzyme["rate"], enzyme["rate_err"], fmt="o", markersize=4, alpha=0.7)
middle.plot(S, own.predict({"S": S}), color="black", linewidth=0.8)
values = ", ".join(f"{c.name} = {c.value:.2f} ± {c.standard_error:.2f}" for c in own.constants)
caption(middle, "Fit your own", f"rate = {own.form}\n{values}", "S", "rate")

runs, states = [rows for _, rows in animals.groupby("site")], ["hares", "lynxes"]
dynamics = SymbolicDynamics(effort=0.05)
system = dynamics.fit([run["year"] for run in runs], [run[states] for run in runs]).model_
years = np.linspace(0, 12, 200)
for state in states:
    right.scatter(runs[0]["year"], runs[0][state], s=12, alpha=0.7, label=state)
right.plot(years, system.simulate(system.motion.starts[0], years), color="black", linewidth=0.8)
right.legend(frameon=False, fontsize=8)
caption(right, "Find a differential equation", str(system), "year", "animals")

if __name__ == "__main__":
    figure.savefig(sys.argv[1] if sys.argv[1:] else "three-jobs.png", dpi=110)
