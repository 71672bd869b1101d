"""`kernelclust cluster`, from the file to the finished folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.contest import Contest, Timing, timed
from benchmarks.data import planted
from kernelclust.io._writing import write_csv


def the_command(table: Path, out: Path) -> None:
    from kernelclust.cli import main

    main(["cluster", str(table), "-k", "8", "--out", str(out), "--force", "--quiet"])


def the_usual_script(table: Path, out: Path) -> None:
    """Labels only: no choice of method, no checks and no report."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import scale

    labels = KMeans(8, n_init=10, random_state=0).fit_predict(scale(pd.read_csv(table)))
    pd.DataFrame({"cluster": labels}).to_csv(out / "labels.csv", index=False)


def time_clustering(cluster: Callable[[Path, Path], None]) -> Timing:
    X, truth = planted(1_000_000, 20, 8, spread=2)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, n_rows in {"small.csv": 10_000, "large.csv": len(X)}.items():
            write_csv(pd.DataFrame(X[:n_rows].round(6)).add_prefix("x"), folder / file)
        del X
        seconds, _ = timed(
            lambda: cluster(folder / "large.csv", folder),
            repeats=1,
            warm_up=lambda: cluster(folder / "small.csv", folder),
        )
        score = adjusted_rand_score(truth, pd.read_csv(folder / "labels.csv")["cluster"])
        return Timing(seconds, (score, sum(page.stat().st_size for page in folder.glob("*.html"))))


def within_limits(ours: Timing, peer: Timing) -> tuple[bool, str]:
    (score, report_bytes), (peer_score, _) = ours.answer, peer.answer
    return score >= peer_score - 0.01 and ours.peak_bytes < 2e9 and report_bytes < 5e6, (
        f"ARI {score:.3f} against {peer_score:.3f}; peak {ours.peak_bytes / 1e9:.2f} GB; "
        f"report {report_bytes / 1e6:.1f} MB"
    )


CONTESTS = [
    Contest(
        name="cluster-command",
        work="`cluster -k 8` on a CSV file, 1M x 20, with its checks and report",
        ours=lambda: time_clustering(the_command),
        peers={"pandas + KMeans, labels only": lambda: time_clustering(the_usual_script)},
        judge=within_limits,
    )
]
