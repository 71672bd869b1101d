import csv

import numpy as np
import pandas as pd
import pytest

from kernelclust._utils.files import replacing
from kernelclust.io._writing import write_csv


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t1", "\r1", "  =1"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_never_becomes_a_formula(tmp_path, text, dtype):
    write_csv(pd.DataFrame({text: pd.Series([text], dtype=dtype)}), tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv") == [["'" + text]] * 2


def test_other_cells_are_written_as_they_are(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ['a, "b"\nc', "-1.5", None],
            "x": [-0.1, 1e-300, np.nan],
            "id": [12345678901234.0, np.nan, 2],
            "n": pd.array([-1, None, 2], dtype="Int64"),
            "mixed": [1, "é;1", None],
        }
    )
    write_csv(frame, tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv") == [
        list(frame),
        ['a, "b"\nc', "-0.1", "12345678901234", "-1", "1"],
        ["-1.5", "1e-300", "", "", "é;1"],
        ["", "", "2", "2", ""],
    ]


def test_parts_share_one_header_and_a_lone_missing_value_is_still_a_row(tmp_path):
    write_csv((pd.DataFrame({"x": [x]}) for x in (1, np.nan, 3)), tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv") == [["x"], ["1"], [""], ["3"]]


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(target) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_failure_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"out\.csv"):
        write_csv(pd.DataFrame({"x": [1]}), tmp_path / "absent" / "out.csv")


@pytest.mark.parametrize("written", [",", "\t"])
@pytest.mark.parametrize("split", [",", ";", "\t"])
def test_no_separator_that_a_spreadsheet_may_expect_frees_a_formula(tmp_path, written, split):
    texts = ["x;=1+1;", "x\t=1+1\t", "x,=1+1,", "x\n=1+1\n", "x; @A1;"]
    write_csv(pd.DataFrame({"first": "a", "second": texts}), tmp_path / "out.csv", written)
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [cell.strip() for row in csv.reader(file, delimiter=split) for cell in row]
    assert len(cells) > len(texts)
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
