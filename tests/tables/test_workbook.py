import datetime
import io

import openpyxl
import pytest

from lingp.errors import LingpError
from lingp.tables.roles import assign_roles

ROWS = [["a", "kind"], [1.234, "u"], [0.1, "v"], ["NA", None]]
VALUES = {"a": [1.234, 0.1, None], "kind": ["u", "v", None]}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_the_only_sheet_with_a_table_is_read(read, cells):
    table = read(workbook(notes=[["Read me"], ["first"]], data=ROWS, spare=[]))
    assert cells(table) == VALUES
    assert table.notes == ("Read the sheet 'data'.",)


def test_several_tables_need_a_choice(read, cells):
    content = workbook(old=[["b"], [1], [2]], new=ROWS)
    with pytest.raises(LingpError, match="'old', 'new'. Choose one with --sheet"):
        read(content)
    assert cells(read(content, sheet="new")) == cells(read(content, sheet="2")) == VALUES
    with pytest.raises(LingpError, match="no sheet 'other', only 'old', 'new'"):
        read(content, sheet="other")


@pytest.mark.parametrize("options", [{}, {"skip_rows": 3}])
def test_titles_and_margins_keep_the_row_numbers(read, cells, options):
    rows = [[], [None, "Results"], [], *([None, *row] for row in ROWS)]
    table = read(workbook(data=rows), **options)
    assert cells(table) == VALUES
    assert table.place(0) == "data.csv, row 5"


def test_real_numbers_are_untouched_by_the_notation_of_text(read, cells):
    day = datetime.date(2024, 1, 31)
    table = read(workbook(data=[["a", "b", "c"], [1.234, day, 1], ["2,5", day, "#DIV/0!"]]))
    assert cells(table) == {"a": [1.234, 2.5], "b": ["2024-01-31 00:00:00"] * 2, "c": [1, None]}


def test_a_repeated_header_is_reported(read):
    with pytest.raises(LingpError, match="row 5 repeats the header"):
        read(workbook(data=ROWS + ROWS))


def test_damaged_and_empty_workbooks(read):
    with pytest.raises(LingpError, match="damaged"):
        read(workbook(data=ROWS)[:500])
    with pytest.raises(LingpError, match="is empty"):
        read(workbook(data=[]))


def edited(rows, edit):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=rows)))
    edit(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_formula_without_a_stored_value_is_named(read):
    rows = [["a", "b", "y"], *([n / 2, f"=A{n}*2", n * n] for n in range(2, 9))]
    table = read(workbook(data=rows))
    with pytest.raises(LingpError, match="row 2: column 'b' has a formula with no stored value"):
        assign_roles(table)
    assert assign_roles(table, drop=["b"]).inputs == ("a",)


def test_a_merged_cell_counts_in_each_of_its_rows(read, cells):
    def merge(book):
        for span in ["A1:B1", "A2:A3", "B2:B3", "A4:A5"]:
            book.active.merge_cells(span)

    rows = [["Title"], ["site", "a"], [], ["north", 1.5], [None, 2.5], ["south", 3]]
    assert cells(read(edited(rows, merge))) == {
        "site": ["north", "north", "south"],
        "a": [1.5, 2.5, 3],
    }


def test_a_hidden_sheet_is_no_rival(read, cells):
    def hide(book):
        book.copy_worksheet(book.active).sheet_state = "veryHidden"

    assert cells(read(edited(ROWS, hide))) == VALUES


def test_durations_are_hours_minutes_and_seconds(read, cells):
    rows = [["t", "y"], *([datetime.timedelta(hours=h), h] for h in (0.5, 26.25))]
    table = read(workbook(data=rows))
    assert cells(table)["t"] == ["0:30:00.000", "26:15:00.000"]
    with pytest.raises(LingpError, match="'t' holds dates or durations"):
        assign_roles(table, targets=["t"])
