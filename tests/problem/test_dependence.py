import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lingp import LingpError
from lingp.problem.dependence import Dependence, find_dependence
from lingp.problem.splits import Draws
from lingp.tables.table import as_table

RANDOM, ROWS = np.random.default_rng(0), 600
x, NOISE = RANDOM.uniform(1, 3, ROWS), RANDOM.normal(size=ROWS)
WALK, STEPS = RANDOM.normal(size=ROWS).cumsum(), np.arange(ROWS)
TWELVE, FORTY, SHUFFLED = STEPS % 12, STEPS % 40, RANDOM.permutation(ROWS)
DATES = pd.date_range("2020-01-01", periods=ROWS)


def found(y, inputs=("x",), **columns):
    table = as_table({"x": x, **columns})
    dependence = find_dependence(table, inputs, as_table({"y": y}))
    return dependence.group or dependence.time


def labels(pattern, codes):
    return [pattern.format(code) for code in codes]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", TWELVE),
        ("PatientID", labels("P{}", TWELVE)),
        ("patient_id", np.array(list("ABCDEFGHIJKL"))[TWELVE]),
        ("Subject", TWELVE + 1.0),
        ("batch id", np.where(STEPS < 5, np.nan, FORTY)),
    ],
)
def test_a_repeating_identifier_groups_the_rows(name, values):
    assert found(x + NOISE, **{name: values}) == name


def test_the_subject_comes_before_other_identifiers():
    assert found(NOISE, visit_id=STEPS // 12, patient_id=TWELVE) == "patient_id"


def test_many_labels_are_groups_only_if_their_rows_are_alike():
    school = labels("school {}", FORTY)
    assert found(x + NOISE + NOISE[FORTY], school=school) == "school"
    assert found(x + NOISE, school=school) is None


@pytest.mark.parametrize(
    "columns",
    [
        {"kind": labels("type {}", TWELVE)},
        {"subject": np.array(["maths", "art", "history"])[TWELVE % 3]},
        {"store_id": pd.Series(labels("S{}", TWELVE), dtype="category")},
        {"patient": TWELVE % 2},
        {"ID": 0.25 * (1 + TWELVE)},
        {"sample_id": STEPS},
        {"Unnamed: 0": STEPS % 300},
        {"birth_date": DATES[SHUFFLED]},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_plain_columns_leave_the_rows_independent(columns):
    assert found(x + NOISE + 3 * (TWELVE % 3), **columns) is None


@pytest.mark.parametrize(
    "dates",
    [
        DATES.to_numpy(),
        *(
            DATES.strftime(form).tolist()
            for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y")
        ),
        DATES.strftime("%Y%m%d").astype(int).to_numpy(),
    ],
)
@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_of_sorted_dates_the_latest_are_the_test(dates, step):
    table = as_table({"date": dates[::step], "x": x})
    draws = Draws.of(table, find_dependence(table, ["x"], as_table({"y": NOISE})), ["x"])
    assert (draws.holdout(0.2).tests(draws.keys)[::step] == (STEPS >= 480)).all()


def test_drift_shows_a_series_in_running_hours_and_in_shuffled_dates():
    assert found(WALK + x, ["x", "hours"], hours=STEPS * 7.5) == "hours"
    assert found(WALK[SHUFFLED], when=DATES[SHUFFLED]) == "when"


@pytest.mark.parametrize("noise", [0, 0.01, 1])
@pytest.mark.parametrize("name", ["time", "dose"])
def test_a_curve_sorted_by_its_input_is_independent(name, noise):
    t = np.sort(x)
    assert found(5 * np.exp(-t) * np.cos(8 * t) + noise * NOISE, [name], **{name: t}) is None


def test_groups_come_before_dates_unless_they_follow_each_other():
    assert found(NOISE, date=DATES, patient_id=FORTY) == "patient_id"
    assert found(NOISE, date=DATES, batch_id=STEPS // 3) == "date"


def test_what_the_user_states_stands():
    table, y = as_table({"date": DATES, "patient_id": TWELVE, "x": x}), as_table({"y": WALK})
    for stated in Dependence(independent=True), Dependence("x"):
        assert find_dependence(table, ["x"], y, stated) == stated
    with pytest.raises(LingpError, match="exclude each other"):
        Dependence("x", ordered=True)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 300), min_size=2, max_size=30), st.floats(0.01, 0.99), st.booleans())
def test_a_split_has_two_sides_and_parts_no_draw(sizes, share, ordered):
    draws = Draws(np.repeat(np.arange(len(sizes)), sizes), Dependence(ordered=ordered))
    tested = draws.holdout(share).tests(draws.keys)
    assert 0 < tested.sum() < len(tested)
    assert not set(draws.keys[tested]) & set(draws.keys[~tested])
    assert not ordered or draws.keys[tested].min() > draws.keys[~tested].max()
