"""`cluster` on a Dask cluster."""

import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from kernelclust.pipeline._cluster import segment
from kernelclust.pipeline._request import Request
from kernelclust.preprocessing import _partitions as partitions

distributed = pytest.importorskip("distributed")


def test_the_workers_repeat_the_samples_fit_and_label_every_partition(tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 1000)
    X, moon = make_moons(3000, noise=0.06, random_state=0)
    pd.DataFrame(X, columns=["x", "y"]).to_parquet(tmp_path / "moons.parquet", row_group_size=1000)
    monkeypatch.setattr(partitions, "_PARTITION_ROWS", 1000)
    request = Request(
        data=str(tmp_path / "moons.parquet"),
        reading={},
        preparing={},
        method="Kernel k-means",
        parameters={},
        n_clusters=2,
        seed=0,
        rerun="",
        on_dask=True,
    )
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(n_workers=2, **local), distributed.get_task_stream() as stream:
        result = segment(request)
        result.save(tmp_path / "result")
    labels = pd.read_csv(tmp_path / "result" / "labels.csv")["cluster"]
    assert sum(str(task["key"]).startswith("count_statuses") for task in stream.data) == 3
    assert any("The fit and the sizes use every row" in note for note in result.summary["notes"])
    assert [card["size"] for card in result.summary["clusters"]] == list(
        labels.value_counts().sort_index()
    )
    assert adjusted_rand_score(moon, labels) > 0.99
