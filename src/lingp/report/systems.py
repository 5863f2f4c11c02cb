"""What the terminal and the page say about a system of differential equations."""

from collections.abc import Iterator

from lingp.model.model import Model
from lingp.model.motion import Motion
from lingp.report.explanations import knowledge_notes, rivals_text

_TESTS = {
    "last stretch": "Forecast of the last {:,} rows, which the fit never saw",
    "last runs": "Simulated along {:,} rows of runs that the fit never saw",
}


def equation_notes(model: Model, motion: Motion) -> Iterator[str]:
    yield from model.encoding.legend([motion.time])
    if motion.order == 2:
        yield "The equations are of second order: a name that ends in _dot is a velocity."
    if motion.noises:
        pairs = zip(motion.measured, motion.noises, strict=True)
        yield f"Noise: {'; '.join(f'for {name}, {noise}' for name, noise in pairs)}."
    if motion.drifting:
        yield (
            f"The changes in {', '.join(motion.drifting)} stray from the equations by more than "
            "the noise: the equations miss something, or the system is disturbed at random."
        )
    yield from knowledge_notes(model)
    yield from filter(None, [rivals_text(model.front)])


def path_notes(model: Model, motion: Motion) -> Iterator[str]:
    if training := motion.training:
        figures = motion.errors_text(training)
        yield f"Simulated along the {training.rows:,} training rows: {figures}."
    if motion.test and motion.tested_on:
        test = _TESTS[motion.tested_on].format(motion.test.rows)
        yield f"{test}: {motion.errors_text(motion.test)}."
        yield "Rows along a path depend on each other, so no confidence is claimed."
    else:
        yield "No rows were held out, so the system is untested."
    spans = (f"{x} {low:.4g} to {high:.4g}" for x, (low, high) in model.ranges.items())
    yield f"Other equations may agree along these paths and differ elsewhere: {', '.join(spans)}."
