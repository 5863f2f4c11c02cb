from decimal import Decimal

import pandas as pd
import pytest

from lingp.errors import LingpError


def test_each_type_of_column(read, cells):
    frame = pd.DataFrame(
        {
            "t": [0.1, 0.2],
            "count": pd.array([1, None], dtype="Int64"),
            "kind": pd.Categorical(["u", None]),
            "flag": [True, False],
            "price": [Decimal("1.250"), None],
            "list": [[1], [2]],
            "day": pd.to_datetime(["2024-01-31", None]),
        }
    )
    assert cells(read(frame.set_index("t").to_parquet())) == {
        "t": [0.1, 0.2],
        "count": [1, None],
        "kind": ["u", None],
        "flag": ["True", "False"],
        "price": [1.25, None],
        "list": ["[1]", "[2]"],
        "day": ["2024-01-31", None],
    }


def test_damaged_and_empty_files(read):
    frame = pd.DataFrame({"a": [1.0]})
    with pytest.raises(LingpError, match="damaged"):
        read(frame.to_parquet()[:-20])
    with pytest.raises(LingpError, match="no rows"):
        read(frame.iloc[:0].to_parquet())
