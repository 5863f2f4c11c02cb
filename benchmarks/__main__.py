"""Measure lingp beside its peers: `SUITE` runs a suite, and `report SUITE` prints its figures."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

RECORDED = (
    "tables",
    "applied",
    "laws",
    "wide_laws",
    "few_rows",
    "intervals",
    "safety",
    "classes",
    "forms",
    "templates",
    "features",
    "systems",
    "units",
    "required",
    "series",
    "speed",
)
STAND_ALONE = (
    "scaling",
    "evaluate",
    "startup",
    "genetic",
    "pac",
    "reading",
    "exports",
    "interfaces",
    "long_runs",
    "budgets",
    "cluster",
    "many_cores",
    "certificates",
)


def shard(text):
    part, parts = map(int, text.split("/"))
    if not 0 <= part <= parts or parts < 1:
        raise ValueError(text)
    return slice(part % parts, None, parts)


def parser():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("report", nargs="?", choices=["report"], help="print the figures; run nothing")
    add("suite", choices=RECORDED + STAND_ALONE)
    add("--data", type=Path, help=f"the data folder, for {', '.join(RECORDED)}")
    add("--methods", nargs="+", default=["lingp"], help="lingp (default) and peers")
    budget = parser.add_mutually_exclusive_group().add_argument
    budget("--seconds", type=float, help="for each fit; 10 by default")
    budget("--effort", type=float, help="lingp's repeatable budget, in place of seconds")
    add("--seeds", type=int, help="by default, as many as the suite sets")
    add("--noise", nargs="+", type=float, default=[0, 0.001, 0.01, 0.1], help="for laws")
    add("--only", nargs="+", default=[], help="held-out or tuning; names of cases or groups")
    add("--shard", type=shard, default=slice(None), metavar="I/N", help="every Nth case")
    add("--quick", action="store_true", help="a fifth of the cases, one seed, 1 s each")
    add("--label", help="keep the records as METHOD-LABEL; by default the label is the budget")
    add("--images", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    return parser


def main():
    command = parser()
    options = command.parse_args()
    if options.suite in STAND_ALONE:  # These keep no records, so a report is a run.
        return import_module(f"benchmarks.{options.suite}").run(options.quick)

    from benchmarks import records, runner

    options.data = options.data or records.last_data_folder()
    if options.data is None or not (options.data / "formulas.csv").exists():
        command.error("--data must name the data folder; see benchmarks/README.md")
    records.remember_data_folder(options.data)
    suite = import_module(f"benchmarks.{options.suite}")
    if not options.report:
        return runner.run(suite, options)
    if not records.labels(options.suite):
        command.error(f"there are no records yet: run the suite {options.suite} first")
    return suite.report(options.data, options.images)


if __name__ == "__main__":
    sys.exit(main())
