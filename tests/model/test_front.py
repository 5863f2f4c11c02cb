import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lingp import LingpError, Model, Program
from lingp.model.front import Front
from lingp.tables.encoding import Encoding

ENCODING = Encoding.numeric(["<b>"])
MODELS = [
    Model(Program.parse(text), ENCODING, error=error, score=2 * error, r2=1 - error)
    for text, error in [("1", 1.0), ("`<b>`", 0.25), ("2*`<b>`", 0.125)]
]
FRONT = Front(MODELS, 1)


def test_a_front_without_lengths_prints_whole_with_its_scores():
    assert str(FRONT).splitlines() == [
        "    size  error      R²  score  formula",
        " 0     1      1  0.0000      2  1",
        "*1     1   0.25  0.7500    0.5  `<b>`",
        " 2     3  0.125  0.8750   0.25  2*`<b>`",
    ]


def front_with(lengths, chosen, **fields):
    """The k-th member has the size 2k + 1, and each fits better than the one before."""
    texts = ["*".join(["`<b>`"] * (k + 1)) for k in range(len(lengths))]
    models = [
        Model(Program.parse(text), ENCODING, rows=50, error=0.5**k, length=length, score=length)
        for k, (text, length) in enumerate(zip(texts, lengths, strict=True))
    ]
    return Front([replace(model, **fields) for model in models], chosen)


def test_each_member_is_compared_with_the_likeliest_in_words():
    front = front_with([50, -7, -10, -9.5, 0, math.inf], 2)
    assert front.verdicts == [
        "fits clearly worse",
        "20 times less likely",
        "likeliest",
        "about as likely",
        "needlessly complex",
        "unsafe or too complex",
    ]
    assert (front.rivals, front.choose(0).rivals) == ([3], [])


def test_the_same_form_with_other_digits_is_no_rival():
    texts = ["1", "1.687*`<b>`", "1.686*`<b>`", "sqrt(`<b>`)*2"]
    front = Front([Model(Program.parse(text), ENCODING, length=0.0) for text in texts], 2)
    assert (front.rivals, front.worth_a_look()) == ([0, 3], [0, 2, 3])


def test_a_long_front_prints_its_turning_points_and_all_on_request():
    front = front_with([900, 890, 300, 299, 298, 297, 50, 49, 48, 0, 9, 8, 30], 9)
    shown = front.worth_a_look()
    assert {0, 9, 11} < set(shown) and len(shown) == 5
    assert len(str(front).splitlines()) == 6 and "length" not in str(front)
    assert len(front.table(full=True).rows) == 13 and "length" in front.table(full=True).headings


@given(st.lists(st.floats(-50, 50) | st.just(math.inf), min_size=1, max_size=14), st.data())
def test_the_short_front_holds_the_choice_its_rivals_and_every_form(lengths, data):
    front = front_with(lengths, data.draw(st.integers(0, len(lengths) - 1)))
    shown = front.worth_a_look()
    assert {front.chosen_index, *front.rivals} <= set(shown)
    assert math.isinf(front.chosen.length) or len(shown) <= 8
    assert len(front_with(lengths, 0, form="k").worth_a_look()) == len(lengths)


def test_names_stay_text_in_a_notebook():
    page = FRONT._repr_html_()
    assert "<b>" not in page and "&lt;b&gt;" in page


def test_any_member_can_be_chosen_and_knows_its_front():
    assert list(FRONT) == MODELS and FRONT.chosen is FRONT[1]
    assert FRONT.choose(np.int64(-1)).chosen_index == 2
    assert FRONT[0].front == FRONT.choose(0) != FRONT


@pytest.mark.parametrize("index", [3, -4, 1.0, "1"])
def test_a_choice_outside_the_front_names_the_range(index):
    with pytest.raises(LingpError, match="from 0 to 2"):
        FRONT.choose(index)


def test_a_form_has_no_rival_in_its_own_respelling():
    def front(error):
        texts = {"2*`<b>` + 1": 1.0, "1 + `<b>`*2": error}
        fits = (Model(Program.parse(t), ENCODING, rows=20, error=e) for t, e in texts.items())
        return Front(replace(model, length=k) for k, model in enumerate(fits))

    assert (front(1.0001).rivals, front(1.05).rivals) == ([], [1])
