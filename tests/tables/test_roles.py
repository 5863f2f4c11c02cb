import numpy as np
import pytest

from lingp.errors import LingpError
from lingp.tables.roles import assign_roles
from lingp.tables.table import as_table

VALUES = [1.5, 2.5, 0.5, 4.0, 3.5, 7.0]
COUNTER = [1, 2, 3, 4, 5, 6]
WHOLE = [7, 3, 12, 5, 40, 41]


def roles_of(data, **options):
    return assign_roles(as_table(data), **options)


@pytest.mark.parametrize(
    ("names", "target"), [("a y b", "y"), ("Y a", "Y"), ("x y Target z", "Target"), ("a b", "b")]
)
def test_the_default_target(names, target):
    assert roles_of(dict.fromkeys(names.split(), VALUES)).targets == (target,)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("season", [2007, 2008, 2009] * 2, "a year"),
        ("Year", [70, 71, 82] * 2, "a year"),
        ("sample_id", WHOLE, "an identifier"),
        ("remark", [f"seen {word}" for word in "abcdef"], "free text"),
    ],
)
def test_a_doubtful_last_column_stops_and_lists_the_columns(name, values, kind):
    columns = {"a": VALUES, "b": VALUES, name: values}
    with pytest.raises(LingpError, match=f"--target.*{kind}. The columns are 'a', 'b', '{name}'"):
        roles_of(columns)
    assert roles_of(columns, drop=[name]).targets == ("b",)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("No", COUNTER, "a row counter"),
        ("dose", COUNTER, None),
        ("PatientID", WHOLE, "an identifier"),
        ("unnamed 1", WHOLE, "an identifier"),
        ("code", [f"N{row}A" for row in COUNTER], "an identifier"),
        ("when", ["31.01.2024", "01.02.2024"] * 3, None),
        ("date", [20240131, 20240201] * 3, None),
        ("extra", [1.0, 2.0] + [np.nan] * 4, "mostly empty"),
        ("region", ["north"] * 6, "the same in every row"),
        ("t", COUNTER, None),
        ("Reynolds number", WHOLE, None),
        ("acid", WHOLE, None),
        ("Id", VALUES, None),
        ("year", [2007, 2008, 2009] * 2, None),
        ("class", ["1st", "2nd", "3rd"] * 2, None),
        ("site", ["Junction 1", "Junction 2"] * 3, None),
    ],
)
def test_what_is_left_out(name, values, reason):
    roles = roles_of({name: values, "a": VALUES, "y": VALUES})
    assert roles.left_out.get(name) == reason
    assert roles.inputs == (("a",) if reason else (name, "a"))


def test_a_counter_stays_when_it_is_the_only_input():
    assert roles_of({"index": COUNTER, "y": VALUES}).inputs == ("index",)


def test_options_pick_and_drop():
    columns = {"id": WHOLE, "a": VALUES, "b": VALUES, "c": VALUES, "w": VALUES}
    assert roles_of(columns, targets=["a"], columns=["id", "c"]).inputs == ("id", "c")
    roles = roles_of(columns, targets=["a", "b"], drop=["id"], reserved={"w": "the weights"})
    assert roles.inputs == ("c",)
    assert roles.left_out == {"id": "dropped on request", "w": "the weights"}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,y\n1,2\n3,4\n", {"targets": ["z"]}, "no column 'z'. Its columns are 'a', 'y'"),
        ("a,y\n1,2\n3,4\n", {"targets": ["y"], "columns": ["y"]}, "'y' is named twice"),
        ("a,y\n1,2\n3,4\n", {"drop": ["a"]}, "no input"),
        ("y\n2\n5\n", {}, "no input.*--sep"),
        ("a,y\n1,2\n", {}, "has 1 row"),
        ("a,y\n1,\n,4\n2,5\n", {}, "fewer than 2 rows without gaps"),
        ("a,y\n1,2\n\n1,3\nabc,4\n2,5\n", {}, "line 5: column 'a' should hold numbers.*'abc'"),
        ("a;y\n1,5;2\n1,5;3\nabc;4\n", {}, "line 4: column 'a' should hold numbers.*'abc'"),
        ("a,y\n1,2\n3,-inf\n", {}, "line 3: column 'y' has an infinity"),
        ("a,y\n1,2\n3,1e999\n", {}, "line 3: column 'y' has an infinity"),
        ("a,y\nred,1\nRed,2\nred,5\n", {}, "line 3: .*'Red'.*--categorical"),
    ],
)
def test_bad_tables(read, content, options, message):
    with pytest.raises(LingpError, match=message):
        assign_roles(read(content), **options)


def test_categories_on_request(read):
    table = read("doors,y\n2,1\n4,2\n5more,3\n2,5\n")
    encoding = assign_roles(table, categorical=["doors"]).learn_encoding(table)
    assert encoding.names == ("doors=2", "doors=4", "doors=5more")
    assert encoding.encode(read("doors\n4\n"), ["doors=4"]).tolist() == [[1]]


def test_the_encoding_knows_nothing_of_rows_that_are_held_out(read):
    table = read("k,y\nu,1\nv,2\nu,3\nv,5\nw,4\n")
    encoding = assign_roles(table).learn_encoding(table.take(np.arange(4)))
    assert encoding.levels == (("u", "v"),)


def test_a_file_without_a_header_predicts_with_or_without_its_target(read):
    table = read("9.5,1.5,5\n8.5,2.5,7\n")
    encoding = assign_roles(table, targets=["x0"]).learn_encoding(table)
    for content in ["9.5,1.5,5\n", "1.5,5\n"]:
        assert encoding.encode(read(content)).tolist() == [[1.5], [5]]
    with pytest.raises(LingpError, match="match by position"):
        encoding.encode(read("1.5\n"))
