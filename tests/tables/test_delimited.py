import io
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lingp.errors import LingpError
from lingp.tables.delimited import read_delimited
from lingp.tables.layout import Origin
from lingp.tables.options import ReadOptions
from lingp.tables.reading import read_table
from lingp.tables.splitting import records

CLEAN = "T (°C),kind,y\n1.5,café,10\n-2.25,None,\n3,café,30.5\n"
VALUES = {"T (°C)": [1.5, -2.25, 3], "kind": ["café", "None", "café"], "y": [10, None, 30.5]}
HEADER, BODY = CLEAN.split("\n", 1)

SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": HEADER + '\n"1,5",café,10\n"-2,25",None,\n3,café,"30,5"\n',
    "blanks": ' "T (°C)"  kind y\n1.5\tcafé  10 \n  -2.25 None ?\n3 café\t30.5',
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "split accent": CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}", 1),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "title": "Run 7, second try\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "comments": "# one, two, three\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n", 2) + "  \n,,\n",
    "rows of separators": CLEAN + ",,\n,,\n",
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "spaces around quotes": CLEAN.replace("café", ' "café" '),
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "separator ends the header": f"{HEADER},\n{BODY}",
    "separator ends the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    **{
        f"gap {mark}": CLEAN.replace("None,", f"None,{mark}")
        for mark in ["NA", "?", "***", " NA ", "n/a", "-", "#DIV/0!", "NaN", "None"]
    },
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_file_as_people_save_it_gives_the_clean_table(read, cells, content):
    assert cells(read(content)) == VALUES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2.5\n3,4\n", {"x0": [1, 3], "x1": [2.5, 4]}),
        ("1,5;2,5\n3,5;4,5\n", {"x0": [1.5, 3.5], "x1": [2.5, 4.5]}),
        ("1,5 2,5\n3,5 4,5\n", {"x0": [1.5, 3.5], "x1": [2.5, 4.5]}),
        ('8.  ?\t"a b"\n7.  2\t"c"\n', {"x0": [8, 7], "x1": [None, 2], "x2": ["a b", "c"]}),
        ("a,1.5\nb,2\n", {"x0": ["a", "b"], "x1": [1.5, 2]}),
        ("# t v\n1 2\n3 4\n", {"t": [1, 3], "v": [2, 4]}),
        ("# t,v\n1,2\n3,4\n", {"t": [1, 3], "v": [2, 4]}),
        ("A dataset\n2 rows\nb = 1 2\n\nData: y x\n.5E0 2\n1 3\n", {"y": [0.5, 1], "x": [2, 3]}),
        ("mass (kg)\n1\n\n3\n\n", {"mass (kg)": [1, None, 3]}),
        ("kind\nnot red\nnot blue\nred\n", {"kind": ["not red", "not blue", "red"]}),
        ("a,b\nNA,NA\n1,2\n", {"a": [None, 1], "b": [None, 2]}),
        ("a,b\n1,2\n", {"a": [1], "b": [2]}),
        ('"a\n(kg)",b\n1,2\n', {"a (kg)": [1], "b": [2]}),
        ("a,b\n1,oops\n2,3\n4,5\n", {"a": [1, 2, 4], "b": ["oops", "3", "5"]}),
        ("a,b\nTrue,x\nFalse,y\n", {"a": ["True", "False"], "b": ["x", "y"]}),
        ("Na,NA\n1,2\n", {"Na": [1], "NA": [2]}),
        (",a\n5,1\n3,2\n", {"unnamed 1": [5, 3], "a": [1, 2]}),
        ('a,b\n"x\ny",1\n5" pipe,2\n', {"a": ["x y", '5" pipe'], "b": [1, 2]}),
        ("d,v\n2024-01-31,1\n2024-02-01,2\n", {"d": ["2024-01-31", "2024-02-01"], "v": [1, 2]}),
        ('a,b\n"1,234.5",1\n"2,000",2\n', {"a": [1234.5, 2000], "b": [1, 2]}),
        ("a;b\n1.234,5;1,250\n2 000;2\n", {"a": [1234.5, 2000], "b": [1.25, 2]}),
        ("a,b\n0.00000000000000001234567,1.234\n", {"a": [1.234567e-17], "b": [1.234]}),
    ],
)
def test_other_shapes_of_file(read, cells, content, expected):
    assert cells(read(content)) == expected


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("a;b\n1,500;2\n", "--decimal", {"decimal": ","}, {"a": [1.5], "b": [2]}),
        ("a;b\n1,500;2\n", "--decimal", {"decimal": "."}, {"a": [1500], "b": [2]}),
        ("a;b\n1.500;2,5\n", "--decimal", {"decimal": ","}, {"a": [1500], "b": [2.5]}),
        ("a;b\n1.500;2\n", "--decimal", {"decimal": "."}, {"a": [1.5], "b": [2]}),
        ("a\n1,5\n2,5\n", "--sep", {"sep": ";"}, {"a": [1.5, 2.5]}),
        ("Title\n1,2\n", "--skip-rows 1", {"skip_rows": 1}, {"x0": [1], "x1": [2]}),
        ("Title,\n1,2\n", "--skip-rows 1", {"skip_rows": 1}, {"x0": [1], "x1": [2]}),
        ("in,out\na,b\n1,2\n", "--skip-rows 1", {"skip_rows": 1}, {"a": [1], "b": [2]}),
        ("a,b\nkg,m\n1,2\n", "--skip-bad-rows", {"skip_bad_rows": True}, {"a": [1], "b": [2]}),
        ("7,8,9\na,b\n1,2\n", "--skip-rows 1", {"skip_rows": 1}, {"a": [1], "b": [2]}),
        ("0,1\n5,6\n", "--header", {"header": True}, {"0": [5], "1": [6]}),
        ("0,1\n5,6\n", "--no-header", {"header": False}, {"x0": [0, 5], "x1": [1, 6]}),
        (
            "land,2019,2020\nA,5,6\n",
            "--header",
            {"header": True},
            {"land": ["A"], "2019": [5], "2020": [6]},
        ),
        (
            "400,410,y\n1,2,3\n",
            "--header",
            {"header": True},
            {"400": [1], "410": [2], "y": [3]},
        ),
    ],
)
def test_doubt_names_the_option_that_settles_it(read, cells, content, message, options, expected):
    with pytest.raises(LingpError, match=message):
        read(content)
    assert cells(read(content, **options)) == expected


def test_stacked_tables_and_a_short_row_are_reported_by_line(read, cells):
    content = "North\na,b,c\n1,2,3\n\nSouth\na,b,c\n4,5 6\n7,8,9\n1,2,3,4\n5,5,5\n"
    faults = (
        "line 5 has 1 field instead of 3; line 6 repeats the header; "
        "line 7 has 2 fields instead of 3; line 9 has 4 fields instead of 3"
    )
    with pytest.raises(LingpError, match=faults):
        read(content)
    table = read(content, skip_bad_rows=True)
    assert cells(table) == {"a": [1, 7, 5], "b": [2, 8, 5], "c": [3, 9, 5]}
    assert table.lines.tolist() == [3, 8, 10]
    assert faults in table.notes[-1]


@pytest.mark.parametrize("position", [0, 1, 2000])
@pytest.mark.parametrize("row", ["1,2", "1,2,3,4", "a,b,c", " a, b ,c"])
def test_a_bad_row_is_found_anywhere(read, position, row):
    rows = ["1.5,2,3"] * 2000
    rows.insert(position, row)
    with pytest.raises(LingpError, match=rf"(line|and) {position + 2} "):
        read("\n".join(["a,b,c", *rows]))


@pytest.mark.parametrize("last", ["Total,9,12", "Mean,3,4", ",9,12"])
def test_a_summary_row_is_not_data(read, last):
    content = f"k,a,b\nu,1,2\nv,3,4\nu,5,6\n{last}\n"
    with pytest.raises(LingpError, match="line 5 sums up"):
        read(content)
    assert len(read(content, skip_bad_rows=True)) == 3


def test_a_category_named_average_is_data(read):
    assert len(read("k,a\ngood,1\npoor,3\ngood,5\naverage,4\n")) == 4


def test_decimal_commas_that_start_late(read):
    table = read("a\tb\n" + "1\t2\n" * 1000 + "1,5\t2\n")
    assert table["a"][-2:].tolist() == [1, 1.5]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b\n1,2\n", {"skip_rows": 10**30}, "--skip-rows"),
        ("a,a\n1,2\n", {}, "line 1: more than one column is named 'a'"),
        ("a,b\n1,2,3\n4,5,6\n", {}, "line 1: 2 fields, but the rows below have 3"),
        ('a,b\n1,2\n"3,4\n5,6\n', {}, "line 3: .* quotes"),
        ("1," * 200_000, {}, "longer than"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe\x01", {}, "--encoding"),
        (b"\xd0\xcf\x11\xe0", {}, "Save it as"),
        ("a,b\n1,2\n", {"encoding": "nothing"}, "--encoding"),
        ("a,b\n1,2\n", {"sep": "ab"}, "--sep"),
        ("a,b\n1,2\n", {"decimal": ";"}, "--decimal"),
        ("a,b\n1,2\n", {"sheet": "1"}, "--sheet"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_input_gets_one_clear_line(read, content, options, message):
    with pytest.raises(LingpError, match=message) as caught:
        read(content, **options)
    assert "\n" not in str(caught.value)


def test_a_named_encoding(read):
    assert read("вес,y\n1,2\n".encode("cp1251"), encoding="cp1251").columns == ("вес", "y")


def test_a_missing_file(tmp_path):
    with pytest.raises(LingpError, match="Cannot read .*nowhere.csv"):
        read_table(tmp_path / "nowhere.csv")


def test_standard_input(monkeypatch, cells):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert cells(read_table("-")) == VALUES


@given(
    rows=st.lists(st.tuples(*[st.floats(-1e300, 1e300)] * 3), min_size=1, max_size=3),
    notation=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
)
def test_every_float_comes_back_exactly(rows, notation):
    sep, decimal = notation
    text = pd.DataFrame(rows, columns=list("abc")).to_csv(index=False, sep=sep, decimal=decimal)
    table = read_delimited(text.encode(), Origin("data.csv", ReadOptions(decimal=decimal)))
    np.testing.assert_array_equal(np.column_stack([table[name] for name in "abc"]), rows)


@given(st.text('01a,;.\t "\n#-', max_size=40), st.sampled_from([None, True, False]), st.booleans())
def test_any_text_gives_a_table_or_a_message(text, header, skip):
    origin = Origin("data.csv", ReadOptions(header=header, skip_bad_rows=skip))
    try:
        table = read_delimited(text.encode(), origin)
    except LingpError as error:
        assert "data.csv" in str(error)
    else:
        assert all(len(table[name]) == len(table.lines) for name in table.columns)


def test_empty_rows_are_left_out_but_keep_their_place(read):
    table = read('Title\r\na,k,b\r\n1,"u, v",\r\n\r\nNA,,\r\n2,w,3\r\n,,\r\n')
    assert table.lines.tolist() == [3, 5, 6]
    assert table["k"].tolist() == ["u, v", None, "w"]
    assert table.vacant_lines == [7]


@pytest.mark.parametrize("sep", [",", "\t", " "])
@given(
    lines=st.lists(
        st.lists(
            st.sampled_from(["1", "2.5", "", "a", "b", "é", "\xa0", '"u, v"', '"x\ny"', '"q""r"']),
            min_size=1,
            max_size=3,
        ),
        max_size=6,
    )
)
def test_the_rows_are_those_that_the_csv_module_finds(sep, lines):
    text = "\n".join(map(sep.join, [["a", "b"], *[["3", "4"]] * 8, *lines, []])).encode()
    origin = Origin("data.csv", ReadOptions(sep=sep, skip_bad_rows=True, encoding="utf-8"))
    table = read_delimited(text, origin)
    found = [row for row in records(text, sep, origin) if len(row.cells) == 2 and any(row.cells)]
    found = [row for row in found if row.cells != ["a", "b"]]
    assert table.lines.tolist() == [row.line for row in found]
    for position, name in enumerate("ab"):
        written = [" ".join((cell or "").split()) for cell in table.as_written(name).to_numpy()]
        assert written == [" ".join(row.cells[position].split()) for row in found]


def test_a_quoted_separator_does_not_hide_a_short_row(read):
    with pytest.raises(LingpError, match="line 4 has 2 fields"):
        read('k,a,b\nu,1,2\nu,3,4\n"u,v",1\n')


def test_windows_text_that_starts_late(read):
    table = read(("k,a\n" + f"{'u' * 99},1\n" * 6000 + "café,2\n").encode("cp1252"))
    assert table["k"][-1] == "café"


@pytest.mark.parametrize("row", ["1,2", "1,2,3,4", "a,b,c"])
def test_a_bad_row_in_a_file_that_is_read_in_parallel(read, row):
    good = f"1.{'5' * 200},2,3\n" * 15_000
    with pytest.raises(LingpError, match="line 15002 "):
        read(f"a,b,c\n{good}{row}\n{good}")
