import html
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import KMeans

import kernelclust
from kernelclust.pipeline._status import count_statuses, statuses
from tests.inputs import BLOBS, groups, same_partition

FRAME = pd.DataFrame(BLOBS, columns=["width", "height"], index=np.arange(80)[::-1] * 2)


@pytest.fixture(scope="module")
def result():
    return kernelclust.cluster(FRAME, 2, method=KMeans())


def test_labels_line_up_with_the_frame_and_the_model_repeats_them(result):
    assert same_partition(groups(2, 40), result.labels["cluster"])
    assert result.labels.index.equals(FRAME.index)
    pd.testing.assert_frame_equal(result.model.assign(FRAME).table, result.labels)


@pytest.mark.parametrize("table", [BLOBS, pl.DataFrame(BLOBS)], ids=["array", "polars"])
def test_other_tables_give_the_same_clusters(result, table):
    labels = kernelclust.cluster(table, 2, method=KMeans()).labels
    assert list(labels["cluster"]) == list(result.labels["cluster"])


def test_a_result_shows_as_text_and_in_a_notebook(result):
    assert "2 stable clusters" in str(result)
    assert html.escape(result.html) in result._repr_html_()


def test_save_writes_the_commands_files_once(result, tmp_path):
    result.save(tmp_path / "a" / "b")
    assert json.loads((tmp_path / "a/b/summary.json").read_text()) == result.summary
    with pytest.raises(FileExistsError):
        result.save(tmp_path / "a" / "b")


def test_a_date_column_reads_as_dates():
    table = FRAME.assign(joined=np.repeat(["2020-03-01", "2024-07-15"], 40))
    summary = kernelclust.cluster(table, 2, method="ward", columns=["joined", "width"]).summary
    traits = [trait for card in summary["clusters"] for trait in card["traits"]]
    assert {(t["phrase"], t["value"]) for t in traits if t["column"] == "joined"} == {
        ("early joined", "2020-03-01"),
        ("late joined", "2024-07-15"),
    }


def test_a_few_strays_cut_from_the_rest_are_no_success():
    rows = np.r_[BLOBS, [[100, 100], [101, 100]]]
    verdict = kernelclust.cluster(rows, 2, method="ward", scale="none").summary["verdict"]
    assert verdict["headline"] == "Nearly all rows fall in one cluster"


def test_an_unknown_option_is_refused():
    with pytest.raises(TypeError, match="lable"):
        kernelclust.cluster(FRAME, lable="width")


def test_an_error_names_pythons_parameters():
    with pytest.raises(ValueError, match=r"as random_state=, not in parameters=\."):
        kernelclust.cluster(FRAME, 2, method="k-means", parameters={"random_state": 1})


def test_rows_are_core_border_or_outlying():
    table = pd.DataFrame(
        {
            "confidence": list("abcde"),  # an id column
            "cluster": pd.array([0, 0, 1, None, -1], dtype="Int64"),
            "membership_0": [0.5, 0.5, 0.1, np.nan, 0.4],
            "membership_1": [0.25, 0.4, 0.8, np.nan, 0.3],
            "membership_2": [0.25, 0.1, 0.1, np.nan, 0.3],
            "unlike_any_cluster": [False, False, True, False, False],
        }
    )
    rows = statuses(table)
    assert list(rows["status"]) == ["core", "border", "outlying", "outlying"]
    assert count_statuses(table).to_numpy().tolist() == [[0, 0, 1], [1, 1, 0], [0, 0, 1]]
