import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lingp import Model, Program
from lingp.model.terms import term_shares
from lingp.program.formula import Formula
from lingp.tables.encoding import Encoding

X = {"a": np.array([-1.0, 1, -1, 1]), "b": np.array([-1.0, -1, 1, 1])}


def model_of(text, targets=("y",)):
    formula = Formula.fixed(Program.parse(text))
    shares = term_shares(formula, [X[name] for name in formula.program.variables])
    return Model(formula, Encoding.numeric("ab"), targets, term_shares=shares)


def test_terms_print_largest_first_with_their_signs():
    assert str(model_of("7.1 + a - 3*b").terms).splitlines() == [
        "name  share  term",
        "t1      90%  -3*b",
        "t2      10%  a",
        "t3           7.1",
    ]


def test_each_output_has_shares_of_its_own():
    terms = model_of("1e200*a + 2e200*b; 5", ("p", "q")).terms
    assert [term.output for term in terms] == ["p", "p", "q"]
    assert [term.share for term in terms] == pytest.approx([0.8, 0.2, 0])


FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "2", "-3"]),
    lambda part: (
        st.builds("({}) {} ({})".format, part, st.sampled_from("+-*"), part)
        | st.builds(str.format, st.sampled_from(["-({})", "({})/2", "sin({})", "({})**2"]), part)
    ),
    max_leaves=8,
)


@given(FORMULAS)
def test_the_printed_terms_add_up_to_the_formula(text):
    model = model_of(text)
    total = sum(Program.parse(str(term)).evaluate(X) for term in model.terms)
    np.testing.assert_allclose(total, model.predict(X), atol=1e-9)
    assert sum(term.share for term in model.terms) in (0, pytest.approx(1))
