"""What the suites' reports share."""

from collections import defaultdict

import numpy as np

from benchmarks import records
lazy from lingp.experiments.output import Output

BUSY = 0.9  # CPU time under this share of wall time.


def read_all(read, *suites):
    """Return {label: {case: record}}, lingp first."""
    labels = {label for suite in suites for label in records.labels(suite)}
    return {label: read(label) for label in sorted(labels, key=lambda x: (x[:5] != "lingp", x))}


def rivals(runs):
    """Each of lingp's labels with each peer's."""
    ours = [label for label in runs if label.startswith("lingp")]
    return [(label, peer) for label in ours for peer in runs if peer not in ours]


def among(run, names):
    """The records of these tables or laws."""
    return {case: record for case, record in run.items() if case.split("/")[0] in names}


def means_by_table(scores):
    """From {case: score} to {table: its mean over the seeds}."""
    grouped = defaultdict(list)
    for case, score in scores.items():
        grouped[case.split("/")[0]].append(score)
    return {table: float(np.mean(values)) for table, values in sorted(grouped.items())}


def contest(ours, theirs):
    """Compare two {case: score} by table, on the cases that both have: cells under CONTEST."""
    common = sorted(ours.keys() & theirs.keys())
    if not common:
        return 0, None, None, None, None
    mine, other = (means_by_table({case: side[case] for case in common}) for side in (ours, theirs))
    wins = sum(mine[table] > other[table] for table in mine)
    losses = sum(mine[table] < other[table] for table in mine)
    means = (np.mean(list(side.values())) for side in (mine, other))
    return len(common), f"{wins} of {len(mine)}", losses, *means


CONTEST = ["Runs", "Tables ahead", "Behind", "lingp's mean", "Peer's mean"]


def floored_mean(scores):
    return float(np.mean(np.maximum(scores, 0)))


def median(values):
    return float(np.median(values)) if values else None


def share(passes):
    return f"{np.mean(passes):.1%} ({sum(passes)}/{len(passes)})" if passes else None


def cell(value):
    if value == records.FAILED["r2"]:
        return "undefined"
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 5 else f"{value:.4g}"
    return "–" if value is None else str(value)


def print_table(title, headings, rows):
    if rows:
        print(f"### {title}\n")
        for row in (headings, ["---"] * len(headings), *rows):
            print(f"| {' | '.join(map(cell, row))} |")
        print()


def print_by_table(title, scores, held):
    """A row per table from {label: {case: score}}, with the peers that beat lingp there."""
    means = {label: means_by_table(run) for label, run in scores.items()}
    pairs = rivals(scores)
    ours = list(dict.fromkeys(label for label, _ in pairs))

    def ahead_of(label, table):
        def is_ahead(peer):
            common = among(scores[label], {table}).keys() & scores[peer].keys()
            return sum(scores[peer][case] - scores[label][case] for case in common) > 0

        return ", ".join(peer for mine, peer in pairs if mine == label and is_ahead(peer))

    print_table(
        f"{title} (* held out)",
        ["Table", *means, *(f"Ahead of {label}" for label in ours)],
        [
            [
                table + " *" * (table in held),
                *(column.get(table) for column in means.values()),
                *(ahead_of(label, table) for label in ours),
            ]
            for table in sorted(set().union(*means.values()))
        ],
    )


def print_health(runs):
    """List the records that failed, or were made on a busy machine."""

    def is_busy(record):
        return record.get("seconds", 0) > 0.2 and record["cpu"] < BUSY * record["seconds"]

    checks = {
        "failed, and count as the worst result": lambda record: "error" in record,
        f"had CPU time under {BUSY:.0%} of wall time": is_busy,
    }
    for label, run in runs.items():
        for problem, check in checks.items():
            if cases := [case for case, record in run.items() if check(record)]:
                listed = ", ".join(cases[:8]) + ", …" * (len(cases) > 8)
                print(f"**{label}**: {len(cases)} of {len(run)} runs {problem}: {listed}\n")


def figure(images, suite, panels=1):
    return Output(images).figure(f"benchmark-{suite}", panels)


def plot_by_table(images, suite, scores, measure):
    """lingp's best-covered budget against each peer, a point per table."""
    pairs = rivals(scores)
    if not pairs:
        return
    label = max((label for label, _ in pairs), key=lambda label: len(scores[label]))
    with figure(images, suite) as (axes,):
        peers = [peer for mine, peer in pairs if mine == label]
        for row, peer in enumerate(peers):
            common = scores[label].keys() & scores[peer].keys()
            leads = means_by_table(
                {case: scores[label][case] - scores[peer][case] for case in common}
            )
            heights = row + np.linspace(-0.25, 0.25, len(leads))
            colours = ["C0" if lead > 0 else "C1" for lead in leads.values()]
            axes.scatter(list(leads.values()), heights, s=14, color=colours)
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.set_yticks(range(len(peers)), peers)
        axes.set(title=f"{label}, a point per table", xlabel=f"Lead in {measure}")
