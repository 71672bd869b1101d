import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

import kernelclust
from tests.blank_pictures import blank_pictures  # noqa: F401
from tests.inputs import groups, normal, same_partition

GROUP = groups(4, 150)
ROW = np.arange(600)
SPEND, PLAN = 'spend "net"', "o'plan; --"
TABLE = pd.DataFrame(
    {
        SPEND: np.where(ROW % 11, 1e9 + 40 * (GROUP % 2) + normal(600), np.nan),
        PLAN: np.array(["it's", 'the "best"', "x' OR '1'='1", "IT'S"])[GROUP // 2 + ROW % 2 * 2],
        "visits": (5 + 9 * (GROUP // 2) + normal(600, seed=1)).round(),
        "select": np.where(ROW % 7, np.array(["a'", 'b"', "c", "d"])[GROUP], None),
        "member": GROUP < 2,
    }
)


def in_sqlite(table, expression):
    database = sqlite3.connect(":memory:")
    table.to_sql("t", database, index=False)
    found = [row[0] for row in database.execute(f"SELECT {expression} FROM t")]
    database.close()
    return found


def in_duckdb(table, expression):
    with duckdb.connect() as database:
        database.register("t", table)
        return [row[0] for row in database.execute(f"SELECT {expression} FROM t").fetchall()]


def query(table, expression):
    found = in_sqlite(table, expression)
    assert found == in_duckdb(table, expression)
    return found


@pytest.mark.parametrize("columns", [[SPEND, "select"], [SPEND, PLAN], ["member", SPEND], None])
def test_the_sql_does_what_the_report_says_with_quotes_and_missing_values(columns, tmp_path):
    result = kernelclust.cluster(TABLE, 4, method="K-means", columns=columns)
    result.save(tmp_path / "result")
    sql = (tmp_path / "result" / "rules.sql").read_text()
    rules, labels = result.summary["rules"], result.labels["cluster"].dropna()
    found = pd.Series(query(TABLE, sql))[labels.index]
    assert found.notna().all()
    assert sql.count("WHEN") == rules["n_leaves"] <= 16
    assert "IS NULL" in sql
    assert rules["fidelity"] > 0.9
    for cluster, leaves in pd.DataFrame(rules["leaves"]).groupby("cluster"):
        covered = (found[labels == cluster] == cluster).mean()
        assert covered == pytest.approx(leaves["coverage"].sum())


def test_dates_are_compared_as_dates():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(400 * (GROUP % 2) + ROW % 50, "D")
    table = pd.DataFrame({"joined": days.strftime("%Y-%m-%d")})
    result = kernelclust.cluster(table, 2, method="K-means", columns=["joined"])
    assert query(table, result.rules) == list(result.labels["cluster"])


def test_fidelity_is_measured_on_other_rows():
    """Sixteen leaves can learn much of 60 rows by heart."""
    table = pd.DataFrame(normal(60, 200))
    result = kernelclust.cluster(table, 4, method="K-means")
    found = in_sqlite(
        table.set_axis(list(result.profile["column"].unique()[1:]), axis=1), result.rules
    )
    assert result.summary["rules"]["n_held_out"] == 12
    assert result.summary["rules"]["fidelity"] < np.mean(found == result.labels["cluster"]) - 0.1


def test_a_rare_cluster_has_a_rule_and_one_cluster_is_one_case():
    table = pd.DataFrame({"x": np.r_[normal(3000), 40 + normal(8)]})
    result = kernelclust.cluster(table, 2, method="K-means", scale="none")
    assert query(table, result.rules) == [0] * 3000 + [1] * 8
    assert set(query(table, kernelclust.cluster(table, 1, method="K-means").rules)) == {0}


@pytest.mark.parametrize("form", ["%H:%M", "%H:%M:%S", None])
def test_clock_times_are_compared_as_times_also_across_midnight(form):
    seconds = 3600 * np.array([23.5, 7, 9.25, 15])[GROUP] + 60 * normal(600)
    seconds[:150] += np.linspace(0, 3600, 150)
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(seconds.round(), "s")
    table = pd.DataFrame({"arrival": times.strftime(form) if form else times.time})
    result = kernelclust.cluster(table, 4, method="Ward")
    assert same_partition(GROUP, result.labels["cluster"])
    assert query(table, result.rules) == list(result.labels["cluster"])


@pytest.mark.parametrize(
    "options", [{}, {"na": [99]}, {"na": [99], "categorical": ["answer"]}], ids=str
)
@pytest.mark.parametrize("in_file", [False, True])
def test_a_code_for_a_missing_value_is_missing_in_the_sql_too(options, in_file, tmp_path):
    table = pd.DataFrame({"answer": np.where(ROW % 9, 1 + GROUP, 99), "x": normal(600) / 9})
    table.to_csv(tmp_path / "table.csv", index=False)
    data = tmp_path / "table.csv" if in_file else table
    result = kernelclust.cluster(data, 4, method="K-means", weights={"answer": 50}, **options)
    found, labels = pd.Series(query(table, result.rules)), result.labels["cluster"]
    assert list(found) == query(table.replace(99, np.nan), result.rules)
    assert found.notna().all()
    assert (found == labels)[ROW % 9 > 0].all()
    for cluster, leaves in pd.DataFrame(result.summary["rules"]["leaves"]).groupby("cluster"):
        covered = (found[labels == cluster] == cluster).mean()
        assert covered == pytest.approx(leaves["coverage"].sum())


def test_codes_keep_their_leading_zeros():
    table = pd.DataFrame({"region code": np.array(["007", "07", "7", "070"])[GROUP]})
    result = kernelclust.cluster(table, 4, method="K-means")
    assert query(table, result.rules) == list(result.labels["cluster"])
