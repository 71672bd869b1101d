"""The map, the other levels of k, and the kinds of column that need their own descriptions."""

import numpy as np
import pandas as pd
import pytest

import kernelclust
from kernelclust.report._projection import revealing
from tests.inputs import groups, normal, same_partition

# Two pairs of groups.
GROUP = np.repeat([0, 1, 2, 3], [70, 60, 50, 12])
NESTED = np.array([[0, 0], [9, 0], [0, 60], [9, 60]])[GROUP] + normal(192, 2)


@pytest.mark.parametrize("method", ["auto", "K-means"])
def test_each_level_is_what_asking_for_it_gives(method):
    result = kernelclust.cluster(NESTED, range(3, 6), method=method, scale="none")
    assert same_partition(GROUP, result.labels["cluster"])
    assert not result.summary["method"]["k_given"]
    assert method != "auto" or {row["valley"] for row in result.summary["other_k"]} == {None}
    levels = [level for level in result._draw()["levels"] if level["clusters"]]
    assert [level["k"] for level in levels] == [3, 5]
    for level in levels:
        asked = kernelclust.cluster(NESTED, level["k"], method=method, scale="none").summary
        assert [(each["size"], each["description"]) for each in level["clusters"]] == [
            (each["size"], each["description"]) for each in asked["clusters"]
        ]
    assert any(each["origin"].count("all of") == 2 for each in levels[0]["clusters"])


def test_no_cluster_is_below_the_least_size():
    result = kernelclust.cluster(NESTED, min_cluster_size=20)
    assert result.labels["cluster"].value_counts().min() >= 20
    assert f"“{result.summary['method']['representation']}”" in result.html
    with pytest.raises(ValueError, match="K-means cannot keep to min_cluster_size="):
        kernelclust.cluster(NESTED, 3, method="K-means", min_cluster_size=20)


def test_no_representation_undoes_a_weight():
    by_a, by_b = groups(2, 100), np.arange(200) % 2
    table = pd.DataFrame({"a": 9 * by_a + normal(200), "b": 5 * by_b + normal(200, seed=1)})
    labels = kernelclust.cluster(table, 2, weights={"b": 30}).labels["cluster"]
    assert abs(np.corrcoef(labels.astype(int), by_b)[0, 1]) > 0.9


def test_neighbours_are_embedded_only_where_a_flat_view_hides_the_clusters():
    labels = groups(12, 30)
    hidden = 8 * np.eye(12)[labels] + normal(360, 12)
    assert "neighbour embedding" in revealing(hidden, [], labels, np.asarray).caption
    plain = hidden + 30 * labels[:, None]
    assert "flat view keeps" in revealing(plain, [], labels, np.asarray).caption


def test_places_across_180_degrees_are_mapped_in_one_piece():
    north = groups(2, 50)
    east = (180 + normal(100) + 180) % 360 - 180
    table = pd.DataFrame({"lat": -40 + 20 * north + normal(100, seed=1), "lon": east})
    result = kernelclust.cluster(table, 2, method="K-means")
    assert "with north at the top" in result.html
    means = result.profile.query("column == 'lon'").loc[:, "cluster_0":]
    np.testing.assert_allclose(means, 180, atol=1)


def test_hours_round_midnight_are_not_called_noon():
    hours = (np.array([0, 14])[groups(2, 60)] + 0.7 * normal(120)) % 24
    cards = kernelclust.cluster(pd.DataFrame({"hour": hours}), 2, method="K-means").summary[
        "clusters"
    ]
    night, day = sorted(card["traits"][0]["category"] for card in cards)[::-1]
    assert {night, day} in ({"from 0 to 4", "from 12 to 16"}, {"from 20 to 24", "from 12 to 16"})


def test_a_cluster_of_texts_is_described_by_its_telling_words():
    topics = ["my card has not arrived after {} days", "my refund of {} pounds is still pending"]
    texts = [topics[number % 2].format(number) for number in range(80)]
    result = kernelclust.cluster(pd.DataFrame({"message": texts}), 2, method="K-means")
    words = {word for card in result.summary["clusters"] for word in card["words"]}
    assert {"card", "refund"} <= words
    assert "my" not in words
    assert "Words such as “" in result.html
    assert result.rules is None
