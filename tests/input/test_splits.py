"""Bad ticks, near misses, and choices that are carried out or refused."""

import datetime
import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from real_data import panel

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")

TRUE = cm.simulate_market(12, 300, seed=1, n_shocks=0).prices.set_axis(list("ABCDEFGHIJKL"), axis=1)
DAY = TRUE.index[151]  # A Monday.


def split(ratio, prices=TRUE):
    prices = prices.copy()
    prices.iloc[:151, 0] *= ratio
    return prices


def adjusted(result):
    rows = result.audit[result.audit["action"] == "adjusted"]
    return {(ticker, str(date.date())) for ticker, date in zip(rows.ticker, rows.date, strict=True)}


@pytest.mark.parametrize(("ratio", "news"), [(2, 0.945), (2, 1.055), (1.5, 1), (1 / 3, 1.055)])
def test_near_misses_and_three_for_two_count_once_there_are_splits(ratio, news):
    true = TRUE.copy()
    moves = true.iloc[151] / true.iloc[150]
    true.iloc[151:, 0] *= news * moves.iloc[1:].median() / moves.iloc[0]
    assert_frame_equal(cm.returns(split(ratio, true)).prices, split(ratio, true))
    for splits in "adjust", {"A": "adjust"}, {"*": "adjust"}, {("A", DAY): "adjust"}:
        assert_frame_equal(cm.returns(split(ratio, true), splits=splits).prices, true)


def test_a_fall_of_a_third_amid_turmoil_is_no_split():
    prices = split(1.5)
    prices.iloc[[146, 148, 153, 155], 0] *= 1.12
    assert not adjusted(cm.returns(prices, splits="adjust"))
    assert adjusted(cm.returns(prices, splits={("A", DAY): "adjust"}))


def test_the_question_gives_the_evidence():
    prices = split(2)
    with pytest.raises(cm.SplitError, match="times its usual volatility") as calm:
        cm.returns(prices)
    prices.iloc[[146, 148, 153, 155], 0] *= 1.12
    with pytest.raises(cm.SplitError) as wild:
        cm.returns(prices)
    assert calm.value.jumps["volatility"][0] < 2 < 4 < wild.value.jumps["volatility"][0]


@pytest.mark.parametrize(
    "day",
    [DAY, DAY.date(), str(DAY.date()), np.datetime64(DAY), DAY - datetime.timedelta(days=1)],
    ids=repr,
)
@pytest.mark.parametrize(("ratio", "choice"), [(1.25, 1.25), (1.1, "11:10"), (0.4, "2-for-5")])
def test_a_ratio_is_applied_however_small(day, ratio, choice):
    result = cm.returns(split(ratio), splits={("A", day): choice})
    assert_frame_equal(result.prices, TRUE)
    assert adjusted(result) == {("A", str(DAY.date()))}


def test_a_split_within_a_gap_is_undone_at_the_next_quote():
    true = TRUE.copy()
    true.iloc[151:153, 0] = np.nan
    assert_frame_equal(cm.returns(split(1.2, true), splits={("A", DAY): 1.2}).prices, true.ffill())


def test_tickers_may_be_numbers_or_tuples():
    for name, key in (7203, "7203"), (("US", "A"), ("US", "A")), ("brk", "BRK"):
        names = pd.Index([name, *TRUE.columns[1:]], tupleize_cols=False)
        for splits in {key: "adjust"}, {(key, DAY): 2}:
            result = cm.returns(split(2).set_axis(names, axis=1), splits=splits)
            np.testing.assert_allclose(result.prices, TRUE)


@pytest.mark.parametrize(
    ("ratio", "splits", "cause"),
    [
        (1.72, {("A", DAY): "adjust"}, "no jump there is plainly such a split"),
        (1.72, {"A": "adjust"}, "no jump there is plainly such a split"),
        (1, {("A", DAY): "adjust"}, "no jump there is plainly such a split"),
        (1, {"A": 2}, "no jump there is plainly such a split"),
        (2, {("A", DAY): 0.5}, "2 is a 2-for-1"),
        (2, {("A", "2030-01-01"): "adjust"}, "the data ends on"),
        (2, {("A", "2003-01-01"): "adjust"}, "the data begins on"),
        (2, {("A", "soon"): "adjust"}, "must be a date"),
        (2, {"AA": "adjust"}, "Did you mean 'A'"),
        (2, {"A": -2}, "or a ratio"),
        (2, 2, "unless it names a stock"),
    ],
)
def test_a_choice_that_cannot_be_carried_out_is_refused(ratio, splits, cause):
    with pytest.raises(ValueError, match=cause):
        cm.returns(split(ratio), splits=splits)


def test_the_ratio_that_a_refusal_offers_works():
    with pytest.raises(ValueError, match="splits=") as caught:
        cm.returns(split(1.72), splits={"A": "adjust"})
    offered = eval(re.search(r"splits=(\{.*\})", str(caught.value))[1])
    assert abs(cm.returns(split(1.72), splits=offered).frame.loc[DAY, "A"]) < 0.05


def test_a_choice_outside_the_window_is_no_error():
    assert cm.returns(split(2), end="2015-03", splits={("A", DAY): 2}).audit.empty
    assert cm.returns(split(2), start="2016", splits={("A", DAY): 2}).audit.empty


@pytest.mark.parametrize("splits", [None, "adjust", "keep"])
@pytest.mark.parametrize("step", ["W-FRI", "ME"])
def test_a_weekly_or_monthly_round_trip_is_real(step, splits):
    prices = TRUE.set_axis(pd.date_range("2000", periods=300, freq=step))
    prices.iloc[151, 0] /= 2
    result = cm.returns(prices, splits=splits)
    assert_frame_equal(result.prices, prices)
    assert list(result.audit["action"]) == ["kept", "kept"]


@pytest.mark.parametrize("key", ["A", ("A", DAY), ("A", TRUE.index[152])])
def test_a_bad_tick_can_be_kept(key):
    prices = TRUE.copy()
    prices.iloc[151, :2] /= 2
    result = cm.returns(prices, splits={key: "keep", "*": "adjust"}).prices
    assert result["A"].equals(prices["A"])
    assert result.loc[DAY, "B"] == prices["B"].iloc[150]


def test_real_weekly_crashes_are_kept():
    weekly = panel("sp500_ragged_1999_2021")["2008":"2009"].resample("W-FRI").last()
    result = cm.returns(weekly, splits="keep")
    assert_frame_equal(result.prices[["C", "MS"]], weekly[["C", "MS"]])
    assert not result.audit["finding"].str.contains("bad tick").any()


def test_real_near_misses():
    result = cm.returns(panel("huge_2003_2007_unadjusted"), splits="adjust")
    real = {"HAL 2006-07-17", "ADSK 2004-12-21", "CTSH 2007-10-17", "MYL 2003-01-28"}
    crashes = {"UNM 2003-03-10", "ETFC 2007-11-12", "BIIB 2005-02-28", "CERN 2003-04-03"}
    assert set(map(" ".join, adjusted(result))) & (real | crashes) == real
