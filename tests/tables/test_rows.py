from lingp.tables.encoding import Encoding
from lingp.tables.rows import complete_rows, gap_counts, row_remarks

CONTENT = "a,k,b\n1,u,5\n,v,6\n1,u,\n9,w,7\n1,,8\n"


def test_gaps_count_only_in_the_columns_asked_for(read):
    table = read(CONTENT)
    assert complete_rows(table, ["a", "k"]).tolist() == [True, False, True, True, False]
    assert gap_counts(table.take([0, 1, 2]), table.columns) == {"a": 1, "b": 1}


def test_remarks(read):
    encoding = Encoding.learn({"a": [1, 2], "k": ["u", "v"], "b": [0, 1]})
    remarks = row_remarks(encoding, read(CONTENT), ["a", "k=v"], {"a": (1, 2), "b": (0, 1)})
    assert remarks.tolist() == [
        "",
        "no value for a",
        "",
        "outside the training range of a; unseen category of k",
        "no value for k",
    ]
