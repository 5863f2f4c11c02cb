"""The tables suite on measurements from applied statistics, whose noise is seldom even."""

from functools import partial

from benchmarks import records, tables

METHODS, SEEDS = tables.METHODS, tables.SEEDS
read = partial(records.read, "applied")
plan = partial(tables.plan, folder="applied")
report = partial(tables.report, suite="applied", folder="applied")
