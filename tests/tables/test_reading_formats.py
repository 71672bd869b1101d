import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from kernelclust import read_table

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
    assert "--sheet" in table.notes[-1]
    assert list(read(data, sheet="more").frame["y"]) == [1, 5]
    with pytest.raises(ValueError, match=r"--sheet 'Less' is not among 'Blank', 'Cover', 'Data'"):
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
