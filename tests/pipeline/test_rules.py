import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

import kernelclust
from tests.inputs import groups, normal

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


@pytest.fixture(params=[in_sqlite, in_duckdb])
def query(request):
    return request.param


@pytest.mark.parametrize("columns", [[SPEND, "select"], [SPEND, PLAN], ["member", SPEND], None])
def test_the_sql_does_what_the_report_says_with_quotes_and_missing_values(query, columns, tmp_path):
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


def test_dates_are_compared_as_dates(query):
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


def test_a_rare_cluster_has_a_rule_and_one_cluster_is_one_case(query):
    table = pd.DataFrame({"x": np.r_[normal(3000), 40 + normal(8)]})
    result = kernelclust.cluster(table, 2, method="K-means", scale="none")
    assert query(table, result.rules) == [0] * 3000 + [1] * 8
    assert set(query(table, kernelclust.cluster(table, 1, method="K-means").rules)) == {0}
