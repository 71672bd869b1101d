"""What the report says is true, tells clusters apart, and keeps single rows to itself."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import kernelclust
from kernelclust.evaluation._reproduce import verdict
from kernelclust.evaluation._score_tables import VERDICT_KEY
from kernelclust.pipeline._traits import traits
from kernelclust.report.plots._style import cluster_colours
from tests.inputs import groups, normal

GROUP = np.repeat([0, 1, 2], [150, 90, 60])
ROW = np.arange(300)
STAFF = pd.DataFrame(
    {
        "email": [f"person{number}@example.org" for number in ROW],
        "salary": (30_000 + 25_000 * GROUP + 1500 * normal(300)).round(2),
        "hours": (20 + 15 * (GROUP == 1) + normal(300, seed=1)).round(1),
        "born": 1990 - 12 * GROUP + ROW % 3,
        "bonus": np.where(ROW % 10, 100.0 * GROUP + 20.5 + ROW % 2, np.nan),
        "left": np.where(np.array([1, 5, 2])[GROUP] > ROW % 10, "Yes", "No"),
    }
)


def k_means(table, k, **options):
    return kernelclust.cluster(table, k, method="K-means", **options)


def descriptions(result):
    return [card["description"] for card in result.summary["clusters"]]


@pytest.fixture(scope="module")
def staff():
    return k_means(STAFF, 3, label="left", drop=["bonus"])


def test_the_profile_has_every_column_in_its_own_units(staff):
    profile = staff.profile.set_index(["column", "statistic", "category"])
    assert set(staff.profile["column"]) == {"", *STAFF} - {"email"}
    assert not profile["clustered"].xs("bonus").any()

    def line(*key):
        return list(profile.loc[key, "cluster_0":])

    for name, statistic in [("mean", "mean"), ("total", "sum")]:
        for column in (STAFF["salary"], STAFF["bonus"]):
            expected = [*column.groupby(GROUP).agg(statistic), column.agg(statistic)]
            assert line(column.name, name, "") == pytest.approx(expected)
    assert line("left", "share", "Yes") == pytest.approx([0.1, 0.5, 0.2, 0.24])
    assert line("bonus", "share", "(missing)") == pytest.approx([0.1] * 4)
    assert line("", "rows", "") == [150, 90, 60, 300]


def test_a_label_is_given_as_a_rate_or_a_mean_for_each_cluster(staff):
    assert "“Yes” runs from 10% in cluster 0 to 50% in cluster 1" in staff.html
    assert "0 is chance" not in staff.html
    assert staff.summary["profile"]["lines"][0]["texts"] == ["10%", "50%", "20%", "24%"]
    reasons = k_means(STAFF, 3, label="bonus", drop=["left"]).summary["verdict"]["reasons"]
    assert "Its mean runs from 21.1 in cluster 0 to 221 in cluster 2" in reasons[-1]


def test_a_column_that_is_mostly_zero_is_described_by_shares():
    inside = pd.DataFrame({"softball": np.where(ROW < 90, 1.0 + ROW % 4, 0)})
    outside = pd.DataFrame({"softball": np.where(ROW < 15, 1.0, 0)})
    (trait,) = traits(inside, outside)
    assert trait["phrase"] == "softball more often above 0"
    assert (trait["value"], trait["others_value"]) == ("30%", "5%")
    assert traits(outside, inside)[0]["phrase"] == "softball less often above 0"


def test_a_share_counts_the_rows_in_which_the_category_is_missing():
    inside = pd.Categorical(["Price"] * 31 + [None] * 282, ["Other", "Price"])
    outside = pd.Categorical(["Other"] * 20 + [None] * 293, ["Other", "Price"])
    (trait,) = traits(pd.DataFrame({"reason": inside}), pd.DataFrame({"reason": outside}))
    assert (trait["phrase"], trait["value"]) == ("reason more often Price", "10%")


def test_two_clusters_of_high_spenders_are_told_apart():
    spend = np.array([500, 4916, 21_352])[groups(10, 30).clip(7) - 7] * (1 + 0.01 * normal(300))
    _, first, second = descriptions(k_means(pd.DataFrame({"spend": spend}), 3))
    assert first.split("(")[0] != second.split("(")[0] or "beside cluster" in first
    assert "4,9" in first or "4,8" in first
    assert "21," in second


def test_one_fact_is_one_trait():
    table = pd.DataFrame({f"add-on {n}": np.where(GROUP, "yes", "no internet") for n in range(5)})
    table = table.astype("category").assign(bill=(GROUP > 0) + normal(300) / 2)
    found = traits(table[GROUP == 0], table[GROUP > 0])
    assert [trait["column"] for trait in found] == ["add-on 0", "bill"]
    assert found[0]["likewise"] == [f"add-on {n}" for n in range(1, 5)]


def test_three_times_the_others_median_is_not_middling():
    inside = pd.DataFrame({"wine": 127 + 5 * normal(100)})
    outside = pd.DataFrame({"wine": np.r_[np.full(65, 43), np.full(35, 600)]})
    assert traits(inside, outside)[0]["phrase"] == "wine of 121 to 135"


def test_long_names_stay_distinct_and_every_column_is_named():
    names = [f"How satisfied were you with {n} during your most recent visit?" for n in range(44)]
    result = k_means(pd.DataFrame(normal(300, 44) + 9 * GROUP[:, None], columns=names), 3)
    treatments = result.html.partition("What was done to each column")[2]
    assert all(name in treatments for name in names)
    assert "\N{HORIZONTAL ELLIPSIS}" not in result.html


def test_no_two_clusters_share_a_colour():
    assert len(set(cluster_colours(100))) == 101


def test_years_and_money_read_as_they_are_written():
    table = STAFF[["born"]].assign(pay=[f"${each:,.2f}" for each in STAFF["salary"]])
    summary = k_means(table, 3).summary
    values = {line["column"]: line["texts"][0] for line in summary["profile"]["lines"]}
    assert values["born"] == "1991"
    assert values["pay"].startswith(("$30,", "$29,"))
    assert "1,99" not in summary["clusters"][0]["description"]


def test_ratings_are_described_on_their_scale():
    scale = np.array(["strongly disagree", "disagree", "neutral", "agree", "strongly agree"])
    table = pd.DataFrame({"a": scale[(GROUP > 0) * 3 + (ROW % 3 > 0)], "b": scale[ROW % 5]})
    result = k_means(table.assign(c=table["a"]), 2)
    assert {text.split(" and ")[0] for text in descriptions(result)} == {
        "low a (“disagree”)",
        "high a (“strongly agree”)",
    }
    assert "count as 1 to 5" in result.html


def test_clusters_that_restate_one_coded_column_say_so(staff):
    table = pd.DataFrame({"channel": 1 + (GROUP > 0), "a": normal(300)})
    found = k_means(table, 2, weights={"channel": 100}).summary["verdict"]
    assert found["headline"].endswith("the column channel")
    assert found["level"] != "good"
    reason = found["reasons"][-1]
    assert "restate the column channel" in reason
    assert "drop='channel'" in reason
    assert "restate" not in k_means(STAFF[["salary", "hours", "left"]], 3).html


@pytest.mark.parametrize("options", [{}, {"drop": ["email"]}, {"label": "email"}])
@pytest.mark.parametrize("k", [2, 4])
def test_no_file_but_the_labels_holds_an_id_or_a_lone_row(tmp_path, options, k):
    table = STAFF[["email", "salary", "hours"]].copy()
    table.loc[7, "salary"] = 9_876_543
    result = k_means(table, k, scale="none", **options)
    result.save(tmp_path / "result")
    assert result.summary["clusters"][-1]["size"] == 1
    assert not result.model.holds_rows
    for name in ("report.html", "summary.json", "profile.csv", "rules.sql"):
        text = (tmp_path / "result" / name).read_text(encoding="utf-8")
        assert "example.org" not in text
        assert "9876543" not in text.replace(",", "")
    assert (
        b"example.org" not in zipfile.Path(tmp_path / "result/model.kcm", "model.json").read_bytes()
    )


def test_rows_are_shown_on_request_and_the_page_stays_small():
    ids = [f"<{number:0400}@example.org>" for number in range(6000)]
    table = pd.DataFrame({"id": ids, "x": normal(6000) + 9 * groups(2, 3000)})
    result = k_means(table, 2, show_rows=True)
    assert "example.org" in json.dumps(result.summary)
    assert "This page has room for the first" in result.html
    assert len(result.html.encode()) < 5_000_000


def test_the_call_in_the_report_repeats_the_result(staff):
    again = eval(staff.summary["rerun"], {"kernelclust": kernelclust, "table": STAFF})
    assert again.summary == staff.summary


def test_the_key_of_reproduce_is_the_rule_that_is_used():
    row = {"error": "", "flat": False, "tied": False, "errors": 15, "paper_errors": 10}
    row |= {"median_errors": 15, "median_nmi": 0, "paper_nmi": 0, "paper_errors_sd": 4}
    row |= {"median_conditional_entropy": 0, "paper_conditional_entropy": 0}
    assert [verdict(row | {"errors_sd": each}) for each in (0, 3)] == ["differs", "close"]
    assert "twice the smaller of the two standard deviations" in " ".join(VERDICT_KEY)
