import json
from pathlib import Path

import numpy as np
import pandas as pd

from kernelclust.cli._output import Steps
from tests.inputs import normal


def test_compare_writes_a_row_per_method(comparison):
    results = pd.read_csv(comparison / "results.csv")
    assert sorted(results["method"]) == ["FCM-I-fs", "FCM-II", "K-means"]
    shown = json.loads((comparison / "summary.json").read_text())["datasets"][0]["methods"]
    assert [row["method"] for row in shown] == list(results["method"])
    assert not list(comparison.glob(".*"))


def test_reproduce_puts_the_papers_figures_beside_ours(reproduction):
    results = pd.read_csv(reproduction / "results.csv", index_col="method")
    assert len(results) == 8
    assert results.loc["FCM-I-fs", "paper_errors"] == 8
    summary = json.loads((reproduction / "summary.json").read_text())
    assert summary["counts"] == results["verdict"].value_counts().to_dict()


def test_a_file_is_compared_with_and_without_its_labels(run, shop):
    flags = ("--methods", "k-means,ward", "--repeats", 2)
    labelled = run("compare", "shop.csv", "--label", "kind", *flags).out
    assert "Tuned on the labels" in labelled
    assert "Tuned without the labels" in labelled
    assert max(map(len, labelled.splitlines())) <= 80
    summary = json.loads(run("compare", "shop.csv", "-k", "2-5", *flags, "--json").out)
    assert [row["n_clusters"] for row in summary["datasets"][0]["methods"]] == [3, 3]


def test_no_method_is_praised_for_slicing_noise(run):
    np.save("noise.npy", normal(150, 3))
    outcome = run("compare", "noise.npy", "-k", 2, "--methods", "K-means", "Ward", "--repeats", 1)
    assert "No evidence of clusters" in outcome.out


def test_several_data_sets_get_mean_ranks_and_own_grids_are_used(run):
    flags = ("--methods", "FCM-I", "Ward", "--grid", "fcm-i:m=1.25,1.5", "--repeats", 1)
    assert "Friedman" in run("compare", "iris", "glass", *flags, "--out", "result").out
    assert set(pd.read_csv("result/runs.csv")["param_m"].dropna()) == {1.25, 1.5}


def test_an_interrupted_comparison_resumes(run, monkeypatch):
    command = ("compare", "iris", "--methods", "FCM-I", "FCM-II", "--repeats", 2, "--out", "result")
    counts = []

    def stop_once(self, done, total):
        counts.append(done)
        if counts == [0, 1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Steps, "count", stop_once)
    stopped = run(*command)
    assert (stopped.status, stopped.err.count("\n")) == (130, 1)
    assert not list(Path("result").glob("[!.]*"))
    assert run(*command).status == 0
    assert counts[3] == 2


def test_a_parameter_of_a_method_may_be_called_method(run):
    flags = ("-k", 3, "--method", "K-medoids", "--param", "method=pam", "--out", "o", "--json")
    assert json.loads(run("cluster", "iris", *flags).out)["method"]["parameters"]["method"] == "pam"


def test_a_suggested_command_names_one_table_and_keeps_the_options(run, shop):
    shop.to_csv("other.csv", index=False)
    flags = ("--methods", "Ward", "--json", "--metric", "cosine", "--header", "--label", "kind")
    summary = json.loads(run("compare", *flags, "shop.csv", "other.csv").out)
    command = summary["datasets"][0]["commands"][0]["command"]
    assert "other.csv" not in command
    assert "--label kind --header --metric cosine --out" in command
