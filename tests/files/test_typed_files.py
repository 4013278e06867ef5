"""Workbooks and Parquet, whose cells have types."""

import datetime as dt
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from poplink.errors import PoplinkError
from poplink.files import ROW, ReadOptions, Wanted, read_small
from poplink.files.cells import as_text

WANTED = Wanted(required=["record_id"], optional=["dob", "postcode"], dates=["dob"])


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([6000.0, 0.25, float("nan"), None, 1e20], ["6000", "0.25", None, None, "1e+20"]),
        ([Decimal("6000.00"), Decimal("1.50")], ["6000", "1.50"]),
        (pa.array([Decimal(0)], pa.decimal128(38, 18)), ["0"]),
        ([dt.datetime(1857, 8, 10), dt.datetime(1957, 8, 10, 9, 30)], ["1857-08-10", "1957-08-10 09:30:00"]),
        (pa.array([14 * 3600], pa.timestamp("s", "Australia/Brisbane")), ["1970-01-02"]),
        ([["J18.9", "A41.9"], None], ["J18.9 A41.9", None]),
        (pa.array([[1], [2, 3]])[1:], ["2 3"]),
        ([{"a": 1}], ['{"a": 1}']),
        ([b"\xff"], ["ff"]),
        (pa.array(["a", None]).dictionary_encode(), ["a", None]),
        ([None], [None]),
    ],
)
def test_typed_values_become_the_expected_text(values, texts):
    assert as_text(pa.array(values)).to_pylist() == texts


def test_parquet_numbers_that_were_dates(tmp_path):
    pq.write_table(pa.table({"ID": [1, 2], "DOB": [8101957.0, 25121963.0]}), tmp_path / "in.parquet")
    read = read_small(tmp_path / "in.parquet", WANTED)
    assert read.frame["dob"].to_pylist() == ["1957-10-08", "1963-12-25"]
    assert (read.mapping, read.date_order) == ({"record_id": "ID", "dob": "DOB"}, "dmy")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for (cell,) in sheet.iter_rows(min_col=3, max_col=3):
            cell.number_format = "0000"
    book.save(path)
    return path


DATA = [["Admissions"], [], ["ID", "DOB", "Zip"], [1, dt.date(1957, 8, 10), 800], [], ["02", "25/12/1863"]]


def test_a_workbook_is_read_from_its_data_sheet(tmp_path):
    path = workbook(tmp_path / "in.xlsx", README=[["Name", "Description"]], Fields=[["DOB", "when born"]], Data=DATA)
    assert read_small(path, WANTED).frame.to_pydict() == {
        "record_id": ["1", "02"],
        "dob": ["1957-08-10", "1863-12-25"],
        "postcode": ["0800", None],
        ROW: [4, 6],
    }


def test_two_data_sheets_need_the_option(tmp_path):
    path = workbook(tmp_path / "in.xlsx", North=DATA, South=DATA[:4])
    with pytest.raises(PoplinkError, match=r"North, South\. Give --sheet"):
        read_small(path, WANTED)
    with pytest.raises(PoplinkError, match="has no sheet 'East'"):
        read_small(path, WANTED, ReadOptions(sheet="East"))
    assert len(read_small(path, WANTED, ReadOptions(sheet="south")).frame) == 1
