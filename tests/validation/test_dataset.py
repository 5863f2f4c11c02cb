from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lingp import LingpError, Model, Program
from lingp.problem.dependence import Dependence
from lingp.problem.splits import Draws, Holdout, row_hashes
from lingp.tables.encoding import Encoding
from lingp.tables.roles import Roles
from lingp.tables.table import as_table
from lingp.validation.dataset import Dataset

IDENTITY = Model(Program.parse("x"), Encoding.numeric("x"))


def dataset(x, holdout=Holdout(), **others):  # noqa: B008
    table = as_table({"x": x, "y": np.zeros(len(x)), **others})
    return Dataset(table, Roles(("y",), ("x",), {}, ""), holdout=holdout)


@pytest.mark.parametrize(("rows", "aside", "folds"), [(299, 0, 5), (300, 60, 0)])
def test_a_fifth_is_set_aside_from_300_rows(rows, aside, folds):
    split = dataset(np.arange(rows)).with_test_rows()
    assert (split.test_rows.sum(), split.encoded.problem.rows) == (aside, rows - aside)
    assert split.default_folds(None) == folds


def test_equal_inputs_stay_on_one_side_and_count_once():
    x = np.tile(np.arange(200.0), 3)
    x[0] = -0.0
    split = dataset(x).with_test_rows()
    assert not set(x[split.test_rows]) & set(x[split.training_rows])
    certificate = split.certificate(IDENTITY, 0.9, 0.95)
    assert (certificate.basis, certificate.rows, certificate.draws) == ("inputs", 120, 40)


def test_a_few_settings_of_the_inputs_are_all_kept_for_the_fit():
    assert not dataset(np.arange(1000) % 4).with_test_rows().test_rows.any()


@pytest.mark.parametrize("common", range(20))
def test_one_common_input_does_not_swamp_the_test(common):
    split = dataset(np.r_[np.full(250, common), np.linspace(0.01, 19.9, 250)]).with_test_rows()
    assert split.test_rows.sum() == 100


def test_the_split_survives_shuffled_and_added_rows():
    x = np.arange(400.0)
    first = dataset(x).with_test_rows()
    more = np.random.default_rng(0).permutation(np.arange(900.0))
    later = dataset(more, first.holdout)
    assert set(more[later.test_rows & (more < 400)]) == set(x[first.test_rows])


def test_row_hashes_never_change_as_saved_models_hold_them():
    hashes = row_hashes([np.array([1, 2]), np.array(["a", None], object)], 2)
    assert hashes.tolist() == [3401407641320729, 6718192811081769]


def test_the_encoding_never_sees_the_test_rows():
    kinds = np.array(["a", "b"] * 200 + ["late"] * 20, object)
    split = dataset(kinds, Holdout(ordered=True)).with_test_rows()
    assert np.flatnonzero(split.test_rows).tolist() == list(range(336, 420))
    assert split.encoded.encoding.names == ("x=b",)


def test_the_confidence_holds_for_groups_whose_rows_share_their_error():
    random, failures = np.random.default_rng(0), {"groups": 0, "rows": 0}
    groups = np.repeat(np.arange(40), 10)
    for _ in range(300):
        x = random.standard_t(2, 40)[groups] * random.normal(1, 1e-6, 400)
        for rule in Holdout("g", cut=0), Holdout(cut=0):
            certificate = dataset(x, rule, g=groups).certificate(IDENTITY, 0.9, 0.95)
            failures[certificate.basis] += certificate.tolerance < stats.t.ppf(0.95, 2)
    assert failures["groups"] <= 15 < 60 < failures["rows"]


def test_the_promise_holds_for_new_subjects_without_any_option():
    random, coverages = np.random.default_rng(0), []
    model, patient = Model(Program.parse("2*x"), Encoding.numeric("x")), np.arange(1500) // 10
    for _ in range(200):
        x = random.uniform(1, 10, 1500)
        y = 2 * x + random.normal(0, 5, 150)[patient] + random.normal(0, 0.2, 1500)
        split = dataset(x, y=y, patient_id=patient).with_dependence(Dependence()).with_test_rows()
        tolerance = split.certificate(model, 0.9, 0.95).tolerance
        assert not set(patient[split.test_rows]) & set(patient[split.training_rows])
        coverages.append(2 * stats.norm.cdf(tolerance / np.hypot(5, 0.2)) - 1)
    assert 0 < (np.array(coverages) < 0.9).sum() <= stats.binom.ppf(0.99, 200, 0.05)


def test_too_few_groups_give_the_error_but_no_promise():
    groups = np.arange(400) % 10
    split = dataset(np.arange(400), Holdout("g"), g=groups).with_test_rows()
    assert len(set(groups[split.test_rows])) == 2
    text = str(split.certificate(IDENTITY, 0.9, 0.95))
    assert "On 80 test rows" in text and "at least 29 test groups, and there are 2" in text


def test_rows_without_target_or_weight_are_on_neither_side():
    y, w = np.ones((2, 10))
    y[0], w[1], w[2] = np.nan, 0, np.nan
    split = replace(dataset(np.arange(10), y=y, w=w), weights="w").with_test_rows(0.3)
    assert (split.test_rows ^ split.training_rows).tolist() == [False] * 3 + [True] * 7


def test_folds_keep_units_whole_and_spread_the_classes():
    keys = np.repeat(np.arange(20), 2)
    rare = keys % 4 == 0
    folds = list(Draws(keys, Dependence("g")).folds(5, rare))
    assert (sum(new for _, new in folds) == 1).all()
    for known, new in folds:
        assert not set(keys[known]) & set(keys[new]) and rare[new].sum() == 2


def test_ordered_folds_never_learn_from_later_rows():
    folds = list(Draws(np.arange(100), Dependence(ordered=True)).folds(5))
    assert [(np.flatnonzero(known)[-1], np.flatnonzero(new)[0]) for known, new in folds] == [
        (last, last + 1) for last in (49, 59, 69, 79, 89)
    ]


@pytest.mark.parametrize(
    ("holdout", "groups", "share", "message"),
    [
        (Holdout("g"), [1, np.nan, 3], None, "Row 1 .* no group"),
        (Holdout("g"), [1, 1, 1], 0.2, "No rows can be set aside"),
        (Holdout(), [1, 2, 3], 20, "from 0 to under 1"),
    ],
)
def test_impossible_splits(holdout, groups, share, message):
    with pytest.raises(LingpError, match=message):
        dataset([1, 2, 3], holdout, g=groups).with_test_rows(share)
