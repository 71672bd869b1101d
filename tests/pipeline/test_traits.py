import numpy as np
import pandas as pd
import pytest

from kernelclust.pipeline._traits import traits
from tests.inputs import groups, normal

GROUP = groups(3, 200)
TABLE = pd.DataFrame(
    {
        "noise": normal(600),
        "weight": 1000 * GROUP + 50 * normal(600, seed=1),
        "colour": pd.Categorical(np.where(GROUP == 2, "red", "blue")),
    }
)


def traits_of(group, table=TABLE):
    return traits(table[group == GROUP], table[group != GROUP])


@pytest.mark.parametrize(
    ("group", "phrases"),
    [
        (0, ["low weight", "colour always blue"]),
        (1, ["weight of 923 to 1,072", "colour always blue"]),
        (2, ["colour always red", "high weight"]),
    ],
)
def test_the_telling_columns_come_first_and_noise_is_left_out(group, phrases):
    assert [trait["phrase"] for trait in traits_of(group)] == phrases


def test_missing_values_are_left_out_of_the_figures():
    table = TABLE.assign(weight=TABLE["weight"].mask(np.arange(600) % 3 == 0))
    table["only others"] = TABLE["weight"].where(GROUP != 0)
    found = traits_of(0, table)
    assert [trait["column"] for trait in found] == ["weight", "colour"]
    expected = table["weight"][GROUP == 0].quantile([0.05, 0.5, 0.95])
    assert [found[0][key] for key in ("low", "median", "high")] == pytest.approx(list(expected))


def test_close_values_get_the_figures_that_tell_them_apart():
    (trait,) = traits_of(0, pd.DataFrame({"latitude": 51.503 + 0.004 * (GROUP > 0)}))
    assert (trait["value"], trait["others_value"]) == ("51.503", "51.507")


def test_a_long_name_keeps_its_end():
    table = TABLE.rename(columns={"weight": "The weight of the animal at its first capture (g)"})
    assert traits_of(0, table)[0]["phrase"].endswith("first capture (g)")


def test_a_range_is_given_with_the_shares_in_it_and_only_where_those_differ():
    others = pd.DataFrame({"age": np.arange(100.0)})
    (narrow,) = traits(pd.DataFrame({"age": np.arange(100) % 10 + 45.0}), others)
    assert narrow["phrase"] == "age of 45 to 54"
    assert (narrow["value"], narrow["others_value"]) == ("100%", "10%")
    ages = np.r_[np.zeros(3), np.repeat([8.0, 60, 91], [20, 54, 20]), np.full(3, 99)]
    assert traits(pd.DataFrame({"age": ages}), others)[0]["phrase"] == "high age"
