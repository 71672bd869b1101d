import json
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest

from kernelclust.evaluation import _sweep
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
    summary = json.loads(run("cluster", "parts", *flags, "--show-rows", "--out", "result").out)
    assert [card["size"] for card in summary["clusters"]] == [1000] * 3
    assert same_partition(truth, pd.read_csv("result/labels.csv")["cluster"])
    typical = summary["clusters"][2]["typical_rows"][0]
    assert typical["values"] == frame.iloc[typical["row"] - 1].to_dict()
    run("assign", "result", "parts", "--out", "again.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("result/labels.csv"))


@pytest.mark.parametrize("n_workers", [1, 2])
def test_each_setting_of_a_comparison_runs_on_a_worker(run, n_workers):
    command = ("compare", "iris", "--methods", "FCM-I", "Ward", "--repeats", 2)
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "threads_per_worker": 1}
    fitted = []

    def spied(name):
        runs = getattr(_sweep, name)

        def spy(setting, *others):
            distributed.get_worker()  # it raises anywhere but in a worker's task
            fitted.append(setting.method.name)
            return runs(setting, *others)

        return mock.patch.object(_sweep, name, spy)

    local = run(*command).out
    with (
        distributed.LocalCluster(n_workers=n_workers, dashboard_address=None, **options) as cluster,
        spied("_stacked_runs"),
        spied("_separate_runs"),
    ):
        assert run(*command, "--scheduler", cluster.scheduler_address).out == local != ""
    assert sorted(fitted) == ["FCM-I"] * 4 + ["Ward"]  # three values of m, and the default
