import io
import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kernelclust import FuzzyCMeans, save
from tests.inputs import groups, normal, same_partition

QUICK = ("-k", "3", "--method", "k-means", "--label", "kind")


def summary_in(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_raw_penguins_give_the_species_with_every_row_in_order(penguins, penguins_file):
    raw, labels = pd.read_csv(penguins_file), pd.read_csv(penguins / "labels.csv")
    assert list(labels["Individual ID"]) == list(raw["Individual ID"])
    assert len(labels) == 344
    assert adjusted_rand_score(raw["Species"], labels["cluster"].fillna(-1)) >= 0.9


def test_penguin_cards_read_in_grams_and_millimetres(penguins, penguins_file):
    raw, labels = pd.read_csv(penguins_file), pd.read_csv(penguins / "labels.csv")
    gentoo = int(labels["cluster"][raw["Species"].str.startswith("Gentoo")].mode()[0])
    traits = {t["column"]: t for t in summary_in(penguins)["clusters"][gentoo]["traits"]}
    for column in ("Body Mass (g)", "Flipper Length (mm)"):
        assert traits[column]["median"] == raw[column][labels["cluster"] == gentoo].median()
        assert traits[column]["phrase"] == f"high {column}"


def test_assign_on_the_training_file_repeats_the_labels(run, penguins, penguins_file):
    outcome = run("assign", penguins, penguins_file, "--out", "again.csv")
    assert outcome.status == 0
    assert "Warning" not in outcome.err
    assert Path("again.csv").read_bytes() == (penguins / "labels.csv").read_bytes()


@pytest.mark.parametrize("method", ["FCM-II-fs", "ward", "Gaussian-mixture", "hdbscan"])
def test_assign_repeats_the_labels_of_a_named_method(run, shop, method):
    run("cluster", "shop.csv", "-k", 3, "--method", method, "--label", "kind", "--out", "result")
    run("assign", "result", "shop.csv", "--out", "again.csv")
    labels = pd.read_csv("result/labels.csv")
    assert same_partition(shop["kind"], labels["cluster"])
    assert {"confidence", "membership_0"} & set(labels)
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), labels)


def test_assign_names_the_columns_that_changed(run, shop):
    run("cluster", "shop.csv", *QUICK, "--out", "result")
    shop.assign(spend=shop["spend"] / 1000).iloc[:, ::-1].to_csv("later.csv", index=False)
    outcome = run("assign", "result", "later.csv", "--out", "new.csv", "--json")
    assert [(f["column"], f["kind"]) for f in json.loads(outcome.out)["flags"]] == [
        ("spend", "drift")
    ]
    assert "Warning: 'spend'" in outcome.err


def test_the_number_of_clusters_is_found_and_the_text_fits_the_screen(run, shop):
    outcome = run("cluster", "shop.csv", "--label", "kind", "--out", "result")
    assert same_partition(shop["kind"], pd.read_csv("result/labels.csv")["cluster"])
    assert "3 stable clusters" in outcome.out
    assert max(map(len, outcome.out.splitlines())) <= 80
    names = {path.name for path in Path("result").iterdir()}
    assert names == {
        *("labels.csv", "model.kcm", "profile.csv", "report.html", "rules.sql", "summary.json")
    }


@pytest.mark.parametrize("flags", [(), ("-k", "2")])
def test_one_long_blob_gives_no_evidence_of_clusters(run, flags):
    np.save("blob.npy", normal(150, 20) * np.r_[10, np.ones(19)])
    outcome = run("cluster", "blob.npy", "--scale", "none", *flags, "--out", "result")
    assert "No evidence of clusters" in outcome.out
    assert "No evidence of clusters" in Path("result/report.html").read_text(encoding="utf-8")


def test_a_handful_of_rows_is_not_called_one_group(run):
    Path("few.csv").write_text("height,mass\n160,55\n162,57\n190,95\n188,92\n191,99\n")
    assert "Too few rows to tell" in run("cluster", "few.csv", "--out", "result").out


def test_a_category_beside_noise_is_no_evidence_of_clusters(run):
    frame = pd.DataFrame(normal(200, 3), columns=list("abc")).assign(side=["l", "r", "r", "l"] * 50)
    frame.to_csv("noise.csv", index=False)
    assert "No evidence of clusters" in run("cluster", "noise.csv", "--out", "result").out


def test_a_row_without_values_keeps_its_place_and_gets_no_cluster(run, shop):
    shop.loc[4, ["spend", "visits", "age"]] = [-999, np.nan, np.nan]
    shop.to_csv("shop.csv", index=False)
    run("cluster", "shop.csv", *QUICK, "--na", "-999", "--show-rows", "--out", "result")
    labels, summary = pd.read_csv("result/labels.csv"), summary_in("result")
    assert list(labels.index[labels["cluster"].isna()]) == [4]
    assert (summary["rows"]["total"], summary["rows"]["empty"]) == (90, 1)
    for card in summary["clusters"]:
        assert len(card["typical_rows"]) == 3
        for row in card["typical_rows"]:
            assert row["ids"] == {"customer": shop["customer"][row["row"] - 1]}
            assert labels["cluster"][row["row"] - 1] == card["cluster"]


def test_the_command_in_the_report_gives_the_same_files(run, shop):
    first = run("cluster", "shop.csv", *QUICK, "--out", "my result", "--json")
    assert json.loads(first.out) == summary_in("my result")
    before = {path: path.read_bytes() for path in Path("my result").iterdir()}
    assert run(*shlex.split(summary_in("my result")["rerun"])[1:]).status == 0
    assert {path: path.read_bytes() for path in Path("my result").iterdir()} == before


def test_standard_input_and_several_values_for_one_flag(run, shop, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("shop.csv").read_bytes())))
    outcome = run("cluster", "-", *QUICK, "--drop", "age", "VISITS", "-q", "--out", "result")
    assert (outcome.status, outcome.out, outcome.err) == (0, "", "")
    columns = summary_in("result")["data"]["columns"]
    assert [column["name"] for column in columns if column["used"]] == ["spend"]


def test_a_declared_id_is_copied_as_it_is_written(run, shop):
    codes = [f"1.{number}" for number in range(90)]  # 1.1 and 1.10 are two ids
    shop.assign(customer=codes).to_csv("shop.csv", index=False)
    run("cluster", "shop.csv", *QUICK, "--id", "customer", "--out", "result")
    assert list(pd.read_csv("result/labels.csv", dtype=str)["customer"]) == codes


def test_a_collapsed_fit_warns_even_when_quiet(run):
    np.save("wide.npy", normal(150, 200) + normal(5, 200, seed=1)[groups(5, 30)])
    flags = ("-k", 5, "--method", "FCM-I", "--param", "m=2", "--quiet")
    outcome = run("cluster", "wide.npy", *flags, "--out", "result")
    assert outcome.err == f"Warning: {summary_in('result')['warnings'][0]}\n"
    assert summary_in("result")["verdict"]["level"] != "good"


def test_an_error_names_the_flags(run, shop):
    outcome = run("cluster", "shop.csv", "--param", "n_clusters=3", "--out", "result")
    assert outcome.is_refusal("as -k, not in --param")


def test_users_text_stays_text(run, shop):
    names = {"spend": "<script>x()</script>", "visits": "[/bold]$\\x$\x1b[2J"}
    table = shop.rename(columns=names).drop(columns="age").assign(customer="=" + shop["customer"])
    table.to_csv("odd.csv", index=False)
    outcome = run("cluster", "odd.csv", *QUICK, "--out", "result")
    assert "[/bold]" in outcome.out
    assert "\x1b" not in outcome.out
    assert "<script>" not in Path("result/report.html").read_text(encoding="utf-8")
    assert not pd.read_csv("result/labels.csv")["customer"].str.startswith("=").any()


def test_like_keeps_names_and_may_replace_the_result_that_it_follows(run, shop):
    run("cluster", "shop.csv", *QUICK, "--name", "1=Big = good", "--out", "result")
    before = pd.read_csv("result/labels.csv").set_index("customer")
    shop[::-1].to_csv("later.csv", index=False)
    outcome = run("cluster", "later.csv", "--like", "result", "--out", "result", "--force")
    assert "100% keep their cluster" in outcome.out
    after = pd.read_csv("result/labels.csv").set_index("customer").loc[before.index]
    assert list(after["cluster"]) == list(before["cluster"])
    assert set(after["cluster_name"][after["cluster"] == 1]) == {"Big = good"}
    assert run("cluster", "shop.csv", "--name", "big", "--out", "new").is_refusal("0=Regulars")


def test_assign_can_add_its_columns_to_the_input(run, shop):
    run("cluster", "shop.csv", *QUICK, "--out", "result")
    shop.assign(Cluster="mine").to_csv("later.csv", index=False)
    run("assign", "result", "later.csv", "--with-input", "--out", "new.csv")
    new, labels = pd.read_csv("new.csv"), pd.read_csv("result/labels.csv")
    assert list(new) == [*shop, "Cluster (2)", *labels.columns[1:]]
    pd.testing.assert_frame_equal(new[list(shop)], shop)
    pd.testing.assert_frame_equal(new[list(labels)], labels)


def test_assign_can_fail_on_drift(run, shop):
    run("cluster", "shop.csv", *QUICK, "--out", "result")
    assert run("assign", "result", "shop.csv", "--fail-on-drift", "--out", "same.csv").status == 0
    shop.assign(spend=shop["spend"] / 1000).to_csv("later.csv", index=False)
    outcome = run("assign", "result", "later.csv", "--fail-on-drift", "--out", "new.csv")
    assert (outcome.status, Path("new.csv").exists()) == (3, False)
    assert "'spend' has drifted" in outcome.err


def test_a_users_own_profile_is_found_before_the_work_begins(run):
    Path("result").mkdir()
    Path("result/profile.csv").write_text("mine")
    assert run("cluster", "absent.csv", "--force", "--out", "result").is_refusal("profile.csv")


def test_a_comparisons_commands_run_when_pasted(run, shop):
    shop.to_csv("my shop.csv", index=False)
    methods = ("--methods", "FCM-I-fs", "K-medoids", "DBSCAN", "--distances", "manhattan")
    flags = ("--label", "kind", *methods, "--drop", "age", "--repeats=1", "-k3", "--na", "-999")
    run("compare", "my shop.csv", *flags, "--out", "compared")
    commands = summary_in("compared")["datasets"][0]["commands"]
    assert len(commands) == 3
    assert "Fuzzy c-means in the kernel" in Path("compared/report.html").read_text("utf-8")
    for each in commands:
        summary = json.loads(run(*shlex.split(each["command"])[1:], "--json").out)
        assert summary["method"]["name"] == each["method"]
        assert [c["name"] for c in summary["data"]["columns"] if c["used"]] == ["spend", "visits"]
    assert run(*shlex.split(summary_in("compared")["rerun"])[1:]).status == 0


def test_a_range_of_k_and_a_least_size(run, shop):
    run("cluster", "shop.csv", "-k", "2-5", "--min-size", 35, "--drop", "kind", "--out", "result")
    assert sorted(pd.read_csv("result/labels.csv")["cluster"].value_counts()) >= [35, 35]
    assert summary_in("result")["n_clusters"] == 2
    assert run("cluster", "shop.csv", "-k", "2,5", "--out", "new").is_refusal("like 4 or 3-8")
    assert run("cluster", "shop.csv", "-k", "2-6000", "--out", "new").is_refusal("limit is 5,000")


def test_the_advice_to_add_a_column_works_when_pasted(run, shop):
    shop.assign(**{"first visit": [f"2024-01-{1 + row % 28:02}" for row in range(90)]}).to_csv(
        "shop.csv", index=False
    )
    run("cluster", "shop.csv", *QUICK, "--out", "result")
    advice = summary_in("result")["data"]["columns"][-1]["action"]
    flag = advice[advice.index("--") : advice.index(" adds it")]
    run(*shlex.split(f"{summary_in('result')['rerun']} {flag}")[1:])
    used = [each["name"] for each in summary_in("result")["data"]["columns"] if each["used"]]
    assert used == ["spend", "visits", "age", "first visit"]


def test_assign_claims_no_check_that_its_model_cannot_make(run):
    np.save("far.npy", normal(20, 2) + 100)
    save(FuzzyCMeans(2, random_state=0).fit(normal(50, 2)), "bare.kcm")
    command = ("assign", "bare.kcm", "far.npy", "--out", "new.csv")
    assert run(*command, "--fail-on-drift").is_refusal("--fail-on-drift")
    shown = run(*command).out
    assert "drift was not checked" in shown
    assert "unlike any cluster" not in shown
