import numpy as np
import pandas as pd
import pytest

from kernelclust import reproduce
from kernelclust.evaluation._reproduce import verdict


def rows(**methods_by_dataset):
    return {(name, m) for name, methods in methods_by_dataset.items() for m in methods.split()}


EXACT = rows(
    iris="FCM-I-fs FCM-I-km FCM-II-km SVC FCM-I FCM-II",
    breast="FCM-II-fs SVC FCM-I FCM-II",
    glass="SVC",
    lung="FCM-I-fs SVC",
)
CLOSE = rows(
    iris="FCM-II-fs K-means",
    breast="FCM-I-fs K-means",
    glass="FCM-I-fs FCM-II-fs FCM-I FCM-II K-means",
    lung="FCM-II-fs K-means",
)
DEGENERATE = rows(breast="FCM-I-km FCM-II-km", lung="FCM-I-km FCM-II-km FCM-I")
COINCIDING = rows(
    iris="FCM-II-km FCM-II",
    breast="FCM-II",
    ecoli="FCM-II-fs FCM-II",
    glass="FCM-I-fs FCM-II-fs FCM-II",
    lung="FCM-II-fs FCM-I-km FCM-II-km FCM-I",
)


@pytest.fixture(scope="module")
def result():
    return reproduce(["iris", "breast", "glass", "lung"])


@pytest.fixture(scope="module")
def table(result):
    ecoli = reproduce("ecoli", repeats=9)  # the slowest set, and none of its rows is near a margin
    return pd.concat([result.table, ecoli.table]).set_index(["dataset", "method"])


def test_the_median_run_has_the_papers_figures_on_thirteen_rows(table):
    exact = table.loc[sorted(EXACT)]
    assert len(exact) == 13
    assert list(exact["median_errors"]) == list(exact["paper_errors"])
    for score in ("nmi", "conditional_entropy"):
        np.testing.assert_allclose(exact[f"median_{score}"], exact[f"paper_{score}"], atol=0.002)
    assert set(exact["verdict"]) == {"exact"}


def test_the_mean_errors_are_within_the_papers_spread_on_eleven_more(table):
    close = table.loc[sorted(CLOSE)]
    assert len(close) == 11
    allowed = np.maximum(2 * close["paper_errors_sd"], 2)
    assert ((close["errors"] - close["paper_errors"]).abs() <= allowed).all()
    assert set(close["verdict"]) <= {"close", "exact"}


def test_degenerate_fits_and_coinciding_centres_are_flagged(table):
    assert set(table.index[table["verdict"] == "degenerate"]) == DEGENERATE
    assert set(table.index[table["flags"].str.contains("centres coincide")]) == COINCIDING
    assert (table.loc[sorted(DEGENERATE), "flags"] != "").all()


def test_ties_go_to_the_first_cluster_as_in_the_paper(table):
    tied = table.loc[[("breast", "FCM-I-km"), ("breast", "FCM-II-km")]]
    np.testing.assert_allclose(tied["errors"], tied["paper_errors"], atol=3)


def test_the_other_rows_differ_and_say_so(table):
    others = table.drop(sorted(EXACT | CLOSE | DEGENERATE))
    assert len(others) == 11
    assert set(others["verdict"]) == {"differs"}
    assert (others["reason"] != "").all()


def test_the_result_shows_every_row_and_keeps_the_median_partitions(result):
    assert len(result.display()) == 32
    assert result.partitions.loc["glass"].shape == (214, 8)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "exact"),
        ({"median_nmi": 0.803}, "close"),
        ({"median_errors": 11, "errors": 12}, "close"),
        ({"median_errors": 11, "errors": 12.1}, "differs"),
        ({"median_errors": 11, "errors": 15, "paper_errors_sd": 2.5}, "close"),
        ({"median_errors": 11, "errors": 15, "paper_errors_sd": 2.5, "errors_sd": 0}, "differs"),
        ({"median_errors": 11, "flat": True}, "degenerate"),
        ({"error": "MemoryError"}, "failed"),
    ],
)
def test_the_verdict_follows_the_figures(change, expected):
    figures = {"errors": 10, "nmi": 0.8, "conditional_entropy": 0.2}
    row = {f"{who}_{name}": x for who in ("paper", "median") for name, x in figures.items()}
    row |= {"errors": 10, "errors_sd": 3, "paper_errors_sd": 0}
    row |= {"flat": False, "tied": False, "error": ""}
    assert verdict(row | change) == expected
