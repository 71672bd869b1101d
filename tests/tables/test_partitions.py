import dask
import numpy as np
import pandas as pd
import pytest

from kernelclust import TablePreparer, read_table
from kernelclust.preprocessing import _partitions as partitions
from kernelclust.preprocessing._partitions import prepare_partitions, read_partitions, sample_rows
from tests.inputs import normal


@pytest.fixture
def folder(tmp_path):
    frame = pd.DataFrame(normal(3000, 2), columns=["x", "y"]).assign(
        n=np.arange(3000), side=np.repeat(["left", "right"], 1500)
    )
    frame.loc[::9, "x"] = np.nan
    frame.loc[500:749, ["x", "y", "side"]] = None
    for number in range(12):
        frame[250 * number : 250 * (number + 1)].to_parquet(tmp_path / f"part.{number}.parquet")
    with dask.config.set(scheduler="synchronous"):
        yield tmp_path


def test_partitions_are_prepared_like_the_whole_table(folder):
    whole, parts = read_table(folder).frame, read_partitions(folder)
    expected = TablePreparer().fit(whole)
    preparer = TablePreparer().fit(parts)
    np.testing.assert_allclose(preparer.transform(parts).compute(), expected.transform(whole))
    kept = prepare_partitions(preparer.recipe_, parts)
    assert kept.shape == (2750, 3)
    np.testing.assert_allclose(kept.compute(), expected.prepare(whole).X)


def test_a_large_frame_is_judged_by_a_sample_from_all_its_parts(folder, monkeypatch):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 1000)
    parts = read_partitions(folder)
    assert len(sample_rows(parts)) == 1000
    account = TablePreparer().fit(parts).account()
    assert list(account["role"]) == ["number", "number", "id", "category"]
    assert list(account["missing"]) == list(read_table(folder).frame.isna().sum())


def test_a_bad_cell_is_named_by_its_row_in_the_whole_table(folder):
    last = pd.read_parquet(folder / "part.11.parquet")
    last.assign(y=last["y"].mask(last["n"] == 2990, np.inf)).to_parquet(folder / "part.11.parquet")
    with pytest.raises(ValueError, match="Row 2991, column 'y'"):
        TablePreparer().fit(read_partitions(folder))
