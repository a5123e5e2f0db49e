"""Closures, padding, late starts, and the returns of the stocks that are left out."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pandas.testing import assert_frame_equal, assert_series_equal

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


@pytest.fixture
def prices():
    return cm.simulate_market(12, 120, seed=1).prices.set_axis(list("ABCDEFGHIJKL"), axis=1)


def findings(result, ticker):
    audit = result.audit
    return audit.loc[audit["ticker"] == ticker, ["date", "finding", "action"]].to_numpy().tolist()


@pytest.mark.parametrize("closed", [491, 300, 200, 4])
def test_a_closed_exchange_costs_no_stock(closed):
    prices = cm.simulate_market(495, 120).prices
    prices.iloc[50:56, :closed] = prices.iloc[56:58, 0] = np.nan
    result = cm.returns(prices)
    if 2 * closed > 495:
        prices = prices.drop(prices.index[50:56])
    assert_frame_equal(result.prices, prices.ffill())
    assert ("trimmed" if 2 * closed > 495 else "filled") in set(result.audit["action"])


def test_halts_that_coincide_are_no_closure():
    prices = cm.simulate_market(100, 300).prices
    prices.iloc[20:28, :2] = prices.iloc[40:70, 2:6] = prices.iloc[100:200, 6:36] = np.nan
    assert list(cm.returns(prices).frame) == list(prices)[36:]


def test_no_gap_is_filled_if_none_may_be(prices):
    prices.iloc[50, :4] = np.nan
    assert list(cm.returns(prices, max_gap=0).frame) == list(prices)[4:]


def test_a_universe_that_changes_loses_no_inner_row(prices):
    prices.iloc[40:, :5] = prices.iloc[:80, 5:10] = np.nan
    assert cm.returns(prices, max_left_out=1).frame.shape == (119, 2)


def test_losing_most_stocks_is_an_error_whose_advice_works(prices):
    prices.iloc[:40, :4] = prices.iloc[100:, 4:7] = np.nan
    with pytest.raises(ValueError, match=r"7 of the 12 .*late listing: 4; delisted: 3.*out=1"):
        cm.returns(prices)
    assert cm.returns(prices, max_left_out=1).frame.shape[1] == 5
    assert cm.returns(prices, start=prices.index[40]).frame.shape[1] == 9


def test_columns_that_are_empty_in_the_window_do_not_count_as_lost(prices):
    prices.iloc[:60, :9] = np.nan
    assert list(cm.returns(prices, end=prices.index[50]).frame) == list("JKL")


@pytest.mark.parametrize("max_gap", [5, None])
def test_a_start_that_is_a_few_rows_late_is_a_short_gap(prices, max_gap):
    prices.iloc[:5, 0] = prices.iloc[:6, 1] = np.nan
    result = cm.returns(prices, max_gap=max_gap)
    assert_frame_equal(result.prices, prices.drop(columns="B").bfill())
    assert findings(result, "A") == [[prices.index[0], "no price for 5 rows", "filled"]]


@pytest.mark.parametrize(
    ("rows", "price", "date", "cause"),
    [
        (slice(90, None), 90, 90, "delisted"),
        (slice(40, 60), 40, 41, "long halt: no price for 19 rows"),
        (slice(None, 30), 29, 29, "late listing"),
    ],
)
def test_a_vendors_padding_is_a_gap(prices, rows, price, date, cause):
    prices.iloc[rows, 0] = prices.iloc[price, 0]
    [(day, finding, action)] = findings(cm.returns(prices), "A")
    assert (day, action) == (prices.index[date], "left out")
    assert finding.startswith(cause)
    assert "the vendor repeats" in finding


def test_a_stock_that_often_rests_is_not_padded(prices):
    prices["A"] = prices["A"].iloc[::3].reindex(prices.index).ffill()
    prices.iloc[60:75, 0] = prices.iloc[60, 0]
    assert "A" in cm.returns(prices).frame


def test_a_closure_that_was_filled_forward_is_not_padding(prices):
    prices.iloc[60:75] = prices.iloc[60].to_numpy()
    assert cm.returns(prices).frame.shape == (119, 12)


@pytest.fixture
def ragged(prices):
    prices.iloc[:40, 0] = prices.iloc[100:, 1] = prices.iloc[50:60, 2] = np.nan
    prices.iloc[70, 0] = prices.iloc[-2:, 5] = prices["D"] = np.nan
    prices.iloc[80, 0] /= 10
    prices.iloc[:30, 1] *= 2
    return prices


def test_ragged_returns_hold_the_stocks_that_were_left_out(ragged):
    result = cm.returns(ragged)
    expected = ragged.drop(columns="D")
    expected.iloc[[70, 80], 0] = expected.iloc[[69, 79], 0].to_numpy()
    expected["F"] = expected["F"].ffill()
    expected = np.log(expected).diff().iloc[1:]
    expected.iloc[29, 1] = np.nan  # Like a split, and not settled.
    assert_frame_equal(result.ragged, expected, atol=1e-14)
    assert_frame_equal(result._ragged_as("simple"), np.expm1(expected), atol=1e-14)
    assert abs(cm.returns(ragged, splits="adjust").ragged["B"].iloc[29]) < 0.1
    assert_series_equal(
        result._last_prices, ragged.drop(columns="D").ffill().iloc[-1], check_names=False
    )


def test_a_week_with_an_unknown_return_is_unknown(ragged):
    result = cm.returns(ragged, frequency="weekly")
    daily = cm.returns(ragged).ragged
    weeks = daily.groupby(daily.index.to_period("W"))
    np.testing.assert_allclose(result.ragged, weeks.agg(lambda x: x.sum(skipna=False)), atol=1e-13)
    assert result.frequency == "weekly"


def test_a_result_cannot_be_changed_through_its_tables_or_its_input(ragged):
    result = cm.returns(ragged)
    before = pickle.loads(pickle.dumps(result))
    ragged.iloc[:] = 1.0
    for name in ("frame", "prices", "ragged", "audit"):
        table = getattr(result, name)
        table.iloc[0, 0], table.index.name, table["new"] = None, "other", 0
        assert_frame_equal(getattr(result, name), getattr(before, name))
        with pytest.raises(AttributeError):
            setattr(result, name, table)


FACTORS = st.sampled_from([1.0] * 12 + [np.nan, np.nan, 0.0, -1.0, 0.5, 3.0, 0.66])


@given(
    spots=arrays(float, (30, 6), elements=FACTORS, fill=st.just(1.0)),
    runs=st.lists(st.tuples(st.integers(0, 29), st.integers(1, 15), st.integers(0, 5), FACTORS)),
    max_gap=st.sampled_from([0, 2, 5, None]),
    splits=st.sampled_from(["adjust", "keep"]),
)
def test_cleaning_changes_nothing_without_a_record(spots, runs, max_gap, splits):
    prices = cm.simulate_market(7, 30).prices
    prices.iloc[:, :6] *= spots
    for start, length, column, factor in runs[:5]:
        prices.iloc[start : start + length, column] *= factor
    try:
        result = cm.returns(prices, max_gap=max_gap, splits=splits, max_left_out=1)
    except ValueError as error:
        assert "at least 2 rows" in str(error) or "every stock" in str(error)  # noqa: PT017
        return

    def recorded(action, column):
        return set(result.audit.loc[result.audit["action"] == action, column])

    assert set(prices) - set(result.frame) == recorded("left out", "ticker")
    assert set(prices.index) - set(result.prices.index) == recorded("trimmed", "date")
    changed = result.prices != prices.loc[result.prices.index, result.prices.columns]
    assert set(changed.columns[changed.any()]) <= (
        recorded("filled", "ticker") | recorded("adjusted", "ticker")
    )
    assert np.isfinite(result.frame).all(axis=None)
    assert_frame_equal(result.ragged[result.frame.columns], result.frame)
