"""Whatever the archive holds, a chain's plan is one that the kernels can follow."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lingp.scoring.cost import EXACT, STEP_PRICE
from lingp.search.annealing.genome import EMPTY
from lingp.search.annealing.plans import draw_plan


def archive_down_to(error, members=6):
    errors = np.geomspace(1, error, members)
    return tuple(EMPTY._replace(error=e, cost=6 * STEP_PRICE * k) for k, e in enumerate(errors))


def plans(archive, favourite, rows, work_left=1e12, seed=0, count=200):
    random, least = np.random.default_rng(seed), archive[-1].error
    return [
        draw_plan(archive, favourite, 2 / rows, rows, least, work_left, random)
        for _ in range(count)
    ]


@given(
    archive=st.builds(archive_down_to, st.floats(EXACT, 1), st.integers(1, 30)),
    rows=st.integers(2, 10**5),
    work_left=st.floats(1, 1e10),
    seed=st.integers(0, 2**32),
)
def test_a_plan_keeps_to_the_archive_the_rows_and_the_work(archive, rows, work_left, seed):
    drawn = plans(archive, archive[seed % len(archive)], rows, work_left, seed, 10)
    again = plans(archive, archive[seed % len(archive)], rows, work_left, seed, 10)
    assert [plan.walk for plan in drawn] == [plan.walk for plan in again]
    for parent, sampled, walk in drawn:
        assert any(parent is member for member in archive)
        assert 0 < sampled <= rows
        assert 0 < walk.work <= work_left
        assert np.isfinite(walk).all()
        assert min(walk.penalty, walk.temperature, walk.most_cost) > 0
        assert 0 <= walk.fitted_share < 1


def test_precise_data_gets_more_fresh_starts_and_fewer_rows_than_noisy_data():
    def habits(error):
        archive = archive_down_to(error)
        drawn = plans(archive, archive[-1], rows=8000)
        return np.mean([(plan.parent is archive[0], plan.rows) for plan in drawn], axis=0)

    (afresh, rows), (noisy_afresh, noisy_rows) = habits(1e-8), habits(0.5)
    assert afresh > noisy_afresh
    assert rows < noisy_rows
