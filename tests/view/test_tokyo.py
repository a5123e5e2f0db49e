"""The figures that docs/back-weigend.md gives for Tokyo, 1986-89."""

import pandas as pd
import pytest
from real_data import panel

import comove as cm

CRASH = pd.Timestamp("1987-10-20")


@pytest.fixture(scope="module")
def tokyo():
    return cm.jade(cm.returns(panel("tokyo28_1986_1989"), kind="diff"), scale="maxabs")


@pytest.fixture(scope="module")
def scores(tokyo):
    return pd.DataFrame({stock: tokyo.compare(stock) for stock in tokyo.mean.index}).T


def test_one_independent_component_carries_the_crash(tokyo):
    squares = [fit.sources.loc[CRASH] ** 2 for fit in (tokyo, tokyo.principal)]
    assert [round(each.max() / each.sum(), 2) for each in squares] == [0.99, 0.51]
    assert tokyo.largest_shocks().loc[0, ["date", "scope"]].tolist() == [CRASH, "market"]


def test_four_components_carry_most_of_a_price(tokyo, scores):
    whole = pd.Series([tokyo.compare(stock, threshold=0)["jade"] for stock in scores.index])
    assert round(whole.median(), 2) == 0.93


def test_ica_does_no_better_than_pca_across_the_stocks(scores):
    assert scores.median().round(2).tolist() == [0.79, 0.82, 0.77, 0.80]
    assert scores.lt(scores["jade"], axis=0).sum().tolist() == [0, 15, 25, 10]
    lead = scores["jade"] - scores["pca"]
    extremes = scores.loc[[lead.idxmax(), lead.idxmin()], ["jade", "pca"]].round(2)
    assert extremes.T.to_dict("list") == {"9503.T": [0.70, 0.06], "9501.T": [-0.48, 0.27]}


def test_two_components_last_and_the_crash_is_not_one(tokyo):
    lasting = tokyo.reliability() > 0.7
    assert lasting.sum() == 2
    assert not lasting[tokyo.largest_shocks(1)["component"][0]]
