import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from kernelclust import TablePreparer, read_table

FRAME = pd.DataFrame({"name": ["a", "b", "c"], "x": [1.125, 2.375, 4.625], "n": [7, 3, 5]})


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def test_a_workbook_with_a_title_and_other_sheets(read):
    rows = [["Survey"], [], list(FRAME), *FRAME.to_numpy().tolist()]
    data = saved(workbook(Blank=[], Cover=[["Survey"]], Data=rows, More=[["y"], [1], [5]]).save)
    table = read(data)
    assert table.frame.to_dict() == FRAME.to_dict()
    assert "sheet=" in table.notes[-1]
    assert list(read(data, sheet="more").frame["y"]) == [1, 5]
    with pytest.raises(ValueError, match=r"sheet='Less' is not among 'Blank', 'Cover', 'Data'"):
        read(data, sheet="Less")


def test_stored_numbers_are_not_mistaken_for_thousands_beside_typed_ones(read):
    day = datetime.date(2024, 1, 31)
    rows = [["stored", "typed", "day"], [1.125, "1,5", day], [2.375, "2,25", day]]
    frame = read(saved(workbook(Data=rows).save)).frame
    assert frame.to_numpy().tolist() == [[1.125, 1.5, "2024-01-31"], [2.375, 2.25, "2024-01-31"]]


def test_a_far_off_cell_is_refused_before_it_fills_the_memory(read):
    book = workbook(Data=[["x"], [1], [5]])
    book["Data"]["XFD1048576"].number_format = "0.0"
    assert len(read(saved(book.save)).frame) == 2
    book["Data"]["XFD1048576"] = 1
    with pytest.raises(ValueError, match="stray cell"):
        read(saved(book.save))


def test_a_parquet_file_keeps_a_named_index(read):
    frame = read(FRAME.set_index("name").to_parquet()).frame
    assert frame.to_dict() == FRAME.to_dict()


def test_a_parquet_folder_keeps_the_order_of_its_parts(tmp_path):
    for number in range(12):
        pd.DataFrame({"x": [number if number else 0.5]}).to_parquet(tmp_path / f"part.{number}.pq")
    (tmp_path / "_SUCCESS").touch()
    assert list(read_table(tmp_path).frame["x"]) == [0.5, *range(1, 12)]


def test_a_partitioned_folder_gives_its_column_back(tmp_path):
    FRAME.to_parquet(tmp_path, partition_cols=["name"])
    assert read_table(tmp_path).frame.to_dict() == FRAME.to_dict()


def test_a_folder_without_parquet_is_refused(tmp_path):
    (tmp_path / "table.csv").write_text("x\n1\n")
    with pytest.raises(ValueError, match="no Parquet files"):
        read_table(tmp_path)


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "u1"])
@pytest.mark.parametrize("shape", [(6,), (3, 2)])
def test_an_array(read, dtype, shape):
    array = np.arange(6).astype(dtype).reshape(shape)
    frame = read(saved(lambda file: np.save(file, array))).frame
    np.testing.assert_array_equal(frame, array.reshape(len(array), -1))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (saved(lambda file: np.save(file, np.array([[print]]))), "allow_pickle"),
        (saved(lambda file: np.save(file, np.ones((2, 2, 2)))), r"shape \(2, 2, 2\)"),
        (saved(lambda file: np.save(file, np.ones((9, 2))))[:-8], ".npy file cannot be read"),
        (FRAME.to_parquet()[:-20], "Parquet data cannot be read"),
        (saved(workbook(Data=[[1]]).save)[:-50], "workbook cannot be read"),
    ],
    ids=["objects", "cube", "short array", "short Parquet", "short workbook"],
)
def test_an_unusable_file_gets_a_clear_message(read, data, message):
    with pytest.raises(ValueError, match=message):
        read(data)


@pytest.mark.parametrize("key", ["name", "n"])
@pytest.mark.parametrize("writer", ["polars", "pandas", "pandas, keys as text"])
def test_a_folder_partitioned_by_either_library(tmp_path, key, writer):
    if writer == "polars":
        pl.from_pandas(FRAME).write_parquet(tmp_path, partition_by=key)
    else:
        frame = FRAME if writer == "pandas" else FRAME.astype({key: "string"})
        frame.to_parquet(tmp_path, partition_cols=[key])
    frame = read_table(tmp_path).frame.sort_values("x", ignore_index=True)
    assert frame.astype({"n": int}).to_dict() == FRAME.to_dict()


def test_a_partition_key_of_a_nullable_type(tmp_path):
    FRAME.assign(new=pd.array([False, True, True])).to_parquet(tmp_path, partition_cols=["new"])
    assert list(read_table(tmp_path).frame["new"]) == ["false", "true", "true"]


@pytest.mark.parametrize(
    ("log", "name"),
    [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg")],
)
@pytest.mark.parametrize("given", ["", "n=7"])
def test_a_folder_whose_log_says_which_files_count_is_refused(tmp_path, log, name, given):
    FRAME.to_parquet(tmp_path, partition_cols=["n"])
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    with pytest.raises(ValueError, match=name):
        read_table(tmp_path / given)


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(read, state):
    book = workbook(Old=[["a", "b"], *[[1, 2]] * 5], Data=[["y"], [1], [5]])
    book["Old"].sheet_state, book.active = state, 1
    assert list(read(saved(book.save)).frame) == ["y"]
    assert list(read(saved(book.save), sheet="Old").frame) == ["a", "b"]


def test_cells_merged_downwards_give_their_value_to_each_row(read):
    rows = [["x", "side"], [1.5, "left"], [2.5, None], [3.5, None], [4.5, "right"], [5.5, None]]
    book = workbook(Data=[[], *([None, *row] for row in rows)])
    book["Data"].merge_cells("C3:C5")
    sides = read(saved(book.save)).frame["side"]
    assert list(sides.fillna("")) == ["left", "left", "left", "right", ""]


def test_durations_are_seconds_and_periods_are_dates(read):
    seconds = [90.125, 100_000, 7, 3600]
    frame = pd.DataFrame(
        {
            "took": pd.to_timedelta(seconds, unit="s"),
            "month": pd.period_range("1970-01", periods=4, freq="M"),
        }
    )
    book = workbook(Data=[["took"], *([datetime.timedelta(seconds=each)] for each in seconds)])
    assert list(read(saved(book.save)).frame["took"]) == seconds
    assert list(read(frame.to_csv(index=False)).frame["took"]) == seconds
    for table in (frame, read(frame.to_parquet()).frame):
        assert [each.role for each in TablePreparer().fit(table).columns_] == ["number", "date"]
        X = TablePreparer(columns=["took", "month"], scale="none").fit_transform(table)
        assert X.T.tolist() == [seconds, [0, 31, 59, 90]]


@pytest.mark.parametrize("dtype", [float, int, [("a", float), ("b", int)]])
def test_masked_cells_are_missing(dtype):
    rows = [(1, 5), (-7, 2), (4, 9), (8, 4)]
    array = np.ma.array(rows, dtype, mask=[(0, 0), (1, 0), (0, 0), (0, 0)])
    assert list(TablePreparer().fit(array).account()["missing"]) == [1, 0]


def test_a_lazy_frame():
    lazy, expected = pl.from_pandas(FRAME).lazy(), TablePreparer().fit_transform(FRAME)
    np.testing.assert_array_equal(TablePreparer().fit_transform(lazy), expected)


@pytest.mark.parametrize("row", [0, 250])
@pytest.mark.parametrize("size", [150_000, 3_000_000])
def test_a_long_cell_and_a_cell_of_two_lines(read, row, size):
    frame = pd.DataFrame({"x": np.arange(300) / 7, "note": "fine"})
    frame.loc[[row, row + 2], "note"] = ["so, on" * (size // 6), "two\nlines"]
    assert list(read(frame.to_csv(index=False)).frame["note"]) == list(frame["note"])
