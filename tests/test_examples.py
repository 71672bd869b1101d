"""Each example runs, and leaves the files that it promises."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
WRITTEN = {
    "cluster_strings": "string-clusters.png",
    "paper_comparison": "comparison/example.png",
    "segment_mixed_table": "penguins/report.html",
    "soft_clusters": "soft-clusters.png",
}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.stem)
def test_an_example_runs(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("Agg")
    runpy.run_path(str(script), run_name="__main__")
    plt.close("all")
    assert Path(WRITTEN[script.stem]).stat().st_size > 10_000
