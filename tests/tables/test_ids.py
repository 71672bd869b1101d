"""Ids are never clustered, and come out as they went in."""

import csv

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kernelclust as kc
from kernelclust.preprocessing import _partitions as partitions
from tests.blank_pictures import blank_pictures  # noqa: F401
from tests.inputs import groups, normal

N = 80
FRAME = pd.DataFrame(normal(N, 2) + 9 * groups(2, N // 2)[:, None], columns=["x", "y"])
# They rise and fall and repeat, so nothing but their place in the index makes them ids.
KEYS = np.arange(N) * 37 % 50
LONG = [None, *(2**60 + 3 * number for number in range(1, N))]


@pytest.fixture
def saved_ids(tmp_path):
    """The id columns of labels.csv, as text, having checked that only x and y were clustered."""

    def saved_ids(data, **options):
        result = kc.cluster(data, 2, method="K-means", **options)
        assert [column.name for column in result.model.recipe.used] == ["x", "y"]
        result.save(tmp_path / "result", force=True)
        with (tmp_path / "result/labels.csv").open(newline="") as file:
            columns = {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}
        return {name: columns[name] for name in list(columns)[: list(columns).index("cluster")]}

    return saved_ids


def texts(values):
    return ["" if value is None else str(value) for value in values]


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (pd.Index(KEYS), {}),
        (pd.MultiIndex.from_arrays([KEYS, KEYS[::-1]]), {}),
        (pd.Index(KEYS, name="who"), {"who": KEYS}),
        (pd.RangeIndex(5, 5 + 2 * N, 2, name="who"), {"who": range(5, 5 + 2 * N, 2)}),
        (
            pd.MultiIndex.from_arrays([KEYS % 3, KEYS], names=["site", "who"]),
            {"site": KEYS % 3, "who": KEYS},
        ),
        (pd.Index([f"r{key}" for key in KEYS]), {"index": [f"r{key}" for key in KEYS]}),
    ],
    ids=["unnamed", "unnamed levels", "named", "named range", "named levels", "row names"],
)
def test_an_index(saved_ids, tmp_path, monkeypatch, index, ids):
    frame, ids = FRAME.set_axis(index), {name: texts(each) for name, each in ids.items()}
    frame.to_parquet(tmp_path / "file.parquet")
    (tmp_path / "parts").mkdir()
    for number in range(2):
        part = frame.iloc[40 * number : 40 * (number + 1)]
        part.to_parquet(tmp_path / f"parts/{number}.parquet", row_group_size=10)
    for data in (frame, tmp_path / "file.parquet", tmp_path / "parts"):
        assert saved_ids(data) == ids

    monkeypatch.setattr(partitions, "_PARTITION_ROWS", 20)
    parts = partitions.read_partitions(tmp_path / "parts")
    assert [each.name for each in kc.TablePreparer().fit(parts).columns_ if each.used] == ["x", "y"]
    assert {name: texts(parts.compute()[name]) for name in ids} == ids


def test_the_index_that_dask_saves_is_left_out(saved_ids, tmp_path):
    frame = dd.from_pandas(FRAME.set_axis(KEYS), npartitions=2, sort=False)
    frame.to_parquet(tmp_path / "parts")
    assert saved_ids(tmp_path / "parts") == {}


def test_an_index_that_is_also_a_column_is_written_once(saved_ids):
    frame = FRAME.assign(who=np.arange(N)).set_index("who", drop=False)
    assert saved_ids(frame) == {"who": texts(range(N))}


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64()])
def test_long_integers_with_a_missing_value(saved_ids, tmp_path, kind):
    table = pa.table({"who": pa.array(LONG, kind), "x": FRAME["x"], "y": FRAME["y"]})
    pq.write_table(table, tmp_path / "file.parquet")
    for data in (table, pl.from_arrow(table), tmp_path / "file.parquet"):
        assert saved_ids(data) == {"who": texts(LONG)}


def test_long_integers_with_a_declared_missing_value(saved_ids, tmp_path):
    FRAME.assign(who=[-999, *LONG[1:]]).to_parquet(tmp_path / "file.parquet")
    assert saved_ids(tmp_path / "file.parquet", na=-999) == {"who": texts(LONG)}


@pytest.mark.parametrize(
    "ids",
    [
        [hex(0xDA900F95 + 7919 * number**2) for number in range(N)],
        ["007" if number == 60 else number + 8 for number in range(N)],
        ["0x1f" if number == 60 else number + 8 for number in range(N)],
        [*range(40), *LONG[:40]],
        [f"{number}.10" for number in range(N)],
        [f"{number}e{number % 7}" for number in range(N)],
        [f"+4915{7919 * number**2:08}" for number in range(N)],
    ],
    ids=[
        "hexadecimal",
        "late zeros",
        "late hexadecimal",
        "late long integers",
        "decimals",
        "exponents",
        "telephone",
    ],
)
def test_codes_in_text(saved_ids, tmp_path, ids):
    FRAME.assign(id=texts(ids)).to_csv(tmp_path / "table.csv", index=False)
    assert saved_ids(tmp_path / "table.csv") == {"id": texts(ids)}


def test_a_partition_key_keeps_its_zeros(tmp_path):
    FRAME.assign(zip=["00501", "10001"] * 40, year=2024).to_parquet(
        tmp_path, partition_cols=["zip", "year"]
    )
    frame = kc.read_table(tmp_path).frame
    assert (set(frame["zip"]), set(frame["year"])) == ({"00501", "10001"}, {2024})


@pytest.mark.parametrize("others", [lambda n: n + 0.125, "A{}".format], ids=["numbers", "words"])
@pytest.mark.parametrize(("name", "options"), [("who", {"ids": "who"}), ("Sample ID", {})])
def test_a_workbooks_id_with_three_decimals(saved_ids, tmp_path, others, name, options):
    ids = [100.125, *map(others, range(1, N))]
    book = openpyxl.Workbook()
    for row in [[name, "x", "y"], *zip(ids, FRAME["x"], FRAME["y"], strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert saved_ids(tmp_path / "book.xlsx", **options) == {name: texts(ids)}


def test_assign_copies_a_saved_index_that_the_training_rows_lacked(tmp_path):
    months = pd.period_range("2020-01", periods=N, freq="M", name="month")
    FRAME.set_axis(months).to_parquet(tmp_path / "new.parquet")
    table = kc.cluster(FRAME, 2, method="K-means").model.assign(tmp_path / "new.parquet").table
    assert texts(table["month"]) == texts(months)
