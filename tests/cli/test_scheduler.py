import json
from pathlib import Path

import pandas as pd
import pytest

from kernelclust.preprocessing import _partitions as partitions
from tests.inputs import groups, normal, same_partition

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address():
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("method", ["FCM-I", "Ward"])
def test_a_parquet_folder_is_clustered_on_the_workers(run, address, monkeypatch, method):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 1000)
    truth = groups(3, 1000)
    frame = pd.DataFrame(normal(3000, 3) + 10 * truth[:, None], columns=list("abc"))
    Path("parts").mkdir()
    for number in range(4):
        frame.iloc[750 * number : 750 * (number + 1)].to_parquet(f"parts/{number}.parquet")

    flags = ("-k", 3, "--method", method, "--scheduler", address, "--json")
    summary = json.loads(run("cluster", "parts", *flags, "--out", "result").out)
    assert [card["size"] for card in summary["clusters"]] == [1000] * 3
    assert same_partition(truth, pd.read_csv("result/labels.csv")["cluster"])
    typical = summary["clusters"][2]["typical_rows"][0]
    assert typical["values"] == frame.iloc[typical["row"] - 1].to_dict()
    run("assign", "result", "parts", "--out", "again.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("result/labels.csv"))


def test_a_sweep_on_the_workers_equals_a_local_one(run, address):
    command = ("compare", "iris", "--methods", "FCM-I", "--repeats", 2)
    assert run(*command, "--scheduler", address).out == run(*command).out != ""
