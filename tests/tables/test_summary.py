import numpy as np
import pytest

from lingp.tables.roles import assign_roles
from lingp.tables.summary import describe, possible_outcomes
from lingp.tables.table import as_table


def test_description(read):
    table = read("Birds\nid,a,k,b\n4,1.5,u,5\n2,,v,6\n9,2,u,\n7,9,v,7\n")
    assert describe(table, assign_roles(table)) == [
        "Took line 2 as the header, and skipped the text above it.",
        "Target: b (the last column; --target picks another)",
        "Inputs: a, k (2 categories)",
        "Left out: id (an identifier)",
        "Rows: 4, of which 2 with gaps (1 in a, 1 in b)",
    ]


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_another_outcome_is_pointed_out(scale):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 100))
    table = as_table({"a": a, "b": b, "twin": scale * (a + b + 0.2 * noise), "y": a + b})
    share = np.corrcoef(a + b + 0.2 * noise, a + b)[0, 1] ** 2
    assert possible_outcomes(table, assign_roles(table)) == [("twin", "y", pytest.approx(share))]
    assert describe(table, assign_roles(table))[-1].startswith(f"twin alone explains {share:.0%}")
    assert possible_outcomes(table, assign_roles(table, columns=["twin"])) == []
