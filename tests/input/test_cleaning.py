import datetime
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from real_data import panel

import comove as cm
from comove import DataWarning
from comove._kinds import to_prices
from comove.cleaning._quotes import as_given, as_quotes
from comove.cleaning._returns import Rules, clean, require_settled_splits

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


@pytest.fixture
def prices():
    return cm.simulate_market(12, 120, seed=1).prices.set_axis(list("ABCDEFGHIJKL"), axis=1)


def rows(result):
    return list(result.audit.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("log", lambda p: np.log(p).diff()),
        ("simple", pd.DataFrame.pct_change),
        ("diff", pd.DataFrame.diff),
    ],
)
def test_clean_prices_give_plain_returns_and_no_warning(prices, kind, expected):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = cm.returns(prices, kind)
    assert_frame_equal(result.frame, expected(prices).iloc[1:], rtol=0, atol=1e-14)
    assert_frame_equal(result.prices, prices)
    assert list(result.audit) == ["ticker", "date", "finding", "action"]
    assert result.audit.empty
    assert not np.shares_memory(result.prices.to_numpy(), prices.to_numpy())


def test_stocks_that_do_not_trade_throughout_are_left_out_and_the_days_kept(prices):
    prices.iloc[100:, 0] = prices.iloc[:40, 1] = prices.iloc[50:56, 2] = prices.iloc[:, 3] = np.nan
    prices["E"] = 7.0
    result, day = cm.returns(prices), prices.index
    assert result.frame.shape == (119, 7)
    assert rows(result) == [
        ("D", pd.NaT, "no usable price", "left out"),
        ("E", pd.NaT, "constant price", "left out"),
        ("B", day[40], "late listing: no price before this date", "left out"),
        ("C", day[50], "long halt: no price for 6 rows", "left out"),
        ("A", day[99], "delisted: no price after this date", "left out"),
    ]
    assert {"A", "B", "C"} <= set(cm.returns(prices, start=day[56], end=day[99]).frame)
    assert {"A", "C"} <= set(cm.returns(prices, max_gap=None).frame)


def test_short_gaps_and_impossible_prices_are_filled_with_one_warning(prices):
    prices.iloc[50:55, 0] = prices.iloc[-2:, 1] = np.nan
    prices.iloc[10, 2], prices.iloc[20, 3], prices.iloc[30, 4] = 0, -3, np.inf
    before = prices.copy()
    with pytest.warns(DataWarning, match="filled 5 gaps") as caught:
        result = cm.returns(prices)
    assert len(caught) == 1
    assert_frame_equal(result.prices, prices.where((prices > 0) & (prices < np.inf)).ffill())
    assert rows(result)[0] == (
        "C",
        prices.index[10],
        "zero, negative or infinite price for 1 row",
        "filled",
    )
    assert rows(result)[3] == ("A", prices.index[50], "no price for 5 rows", "filled")
    assert_frame_equal(prices, before)


def test_blank_rows_and_sparse_ends_are_trimmed(prices):
    prices.iloc[:2] = prices.iloc[2:20, 1:] = prices.iloc[20, 5:] = prices.iloc[60] = np.nan
    prices.iloc[110:, 2:] = np.nan
    result = cm.returns(prices)
    assert_frame_equal(result.prices, prices.dropna())
    assert list(result.audit["action"]) == ["trimmed"] * 32


@pytest.mark.parametrize("factor", [0.5, 2, 0.01, 7.4])
def test_a_bad_tick_counts_as_missing(prices, factor):
    holed = prices.copy()
    holed.iloc[30:32, 0] = np.nan
    prices.iloc[30, 0] *= factor
    prices.iloc[31, 0] = np.nan
    result = cm.returns(prices)
    assert_frame_equal(result.frame, cm.returns(holed).frame)
    assert rows(result)[0][2].startswith("bad tick")
    assert [row[0] for row in rows(cm.returns(prices, max_gap=1))] == ["A"]
    assert "A" not in cm.returns(prices, max_gap=1).frame


def test_ticks_on_alternate_days_spare_the_good_price_between(prices):
    good = prices["A"].copy()
    prices.iloc[[30, 32], 0] /= 10
    assert list(cm.returns(prices).prices["A"].iloc[30:34]) == list(good.iloc[[29, 31, 31, 33]])


def test_split_like_jumps_stop_until_settled(prices):
    true = prices.copy()
    prices.iloc[:30, 0] *= 4
    prices.iloc[:70, 0] *= 2
    prices.iloc[:50, 1] /= 10
    day = prices.index
    with pytest.raises(ValueError, match=r"A on 2015-02-13: .* 4-for-1.*B .* 1-for-10") as caught:
        cm.returns(prices)
    assert list(caught.value.jumps["date"]) == list(day[[30, 50, 70]])
    assert_frame_equal(cm.returns(prices, "diff", splits="adjust").prices, true)
    assert_frame_equal(cm.returns(prices, splits="adjust").frame, cm.returns(true).frame)
    assert_frame_equal(cm.returns(prices, splits="keep").prices, prices)
    with pytest.raises(ValueError, match=r"\(B on"):
        cm.returns(prices, splits={"A": "keep"})
    mixed = cm.returns(prices, splits={("A", "2015-02-13"): "keep", "*": "adjust"})
    assert list(mixed.audit["action"]) == ["kept", "adjusted", "adjusted"]
    with pytest.raises(ValueError, match="'Z', not in the data"):
        cm.returns(prices, splits={"Z": "keep", "*": "adjust"})


def test_jumps_are_judged_net_of_the_market(prices):
    prices.iloc[60:] /= 2
    assert cm.returns(prices).audit.empty
    prices.iloc[80:, 0] *= 1.6
    [(ticker, date, finding, action)] = rows(cm.returns(prices))
    assert (ticker, date, finding[:8], action) == ("A", prices.index[80], "jump of ", "kept")
    with pytest.raises(ValueError, match="2-for-1"):
        cm.returns(prices["B"])


def test_a_price_that_seldom_moves_is_pointed_out(prices):
    prices["A"] = prices["A"].iloc[::4].reindex(prices.index).ffill()
    assert rows(cm.returns(prices)) == [("A", pd.NaT, "price unchanged on 76% of rows", "kept")]


def test_rows_are_sorted_and_repeats_merged(prices):
    untidy = pd.concat([prices, prices.iloc[[5]].assign(A=np.nan)]).iloc[::-1]
    result = cm.returns(untidy)
    assert_frame_equal(result.frame, cm.returns(prices).frame)
    assert list(result.audit["action"]) == ["sorted", "merged"]
    with pytest.raises(ValueError, match="2015-01-09 appears more than once, and A has"):
        cm.returns(pd.concat([prices, prices.iloc[[5]] * 1.01]))


def test_the_window_and_the_frequency(prices):
    assert_frame_equal(
        cm.returns(prices, start="2015-02-02", end="2015-03").prices, prices["2015-02":"2015-03"]
    )
    for frequency, period in [("weekly", "W"), ("monthly", "M")]:
        last = prices.groupby(prices.index.to_period(period)).tail(1)
        assert_frame_equal(
            cm.returns(prices, "diff", frequency=frequency).frame, last.diff().iloc[1:]
        )


def test_a_window_given_as_dates_of_other_types(prices):
    expected = cm.returns(prices, start="2015-02-02", end="2015-03-31").prices
    for kind in datetime.date.fromisoformat, np.datetime64, pd.Period:
        result = cm.returns(prices, start=kind("2015-02-02"), end=kind("2015-03-31"))
        assert_frame_equal(result.prices, expected)
    with pytest.raises(ValueError, match="start= must be a date"):
        cm.returns(prices, start=pd.NA)


def test_returns_can_be_had_before_they_are_compounded(prices):
    moves = (100 * prices.pct_change()).iloc[-1:]
    moves["A"] = -99.99
    quotes = as_given(moves, "percent")
    np.testing.assert_array_equal(quotes.values, moves.assign(A=np.nan))
    assert quotes.dates.equals(moves.index)


def test_intraday_times_are_kept(prices):
    prices.index = pd.date_range("2024-03-08 09:30", periods=120, freq="h", tz="America/New_York")
    assert cm.returns(prices).frame.index.equals(prices.index[1:])
    assert len(cm.returns(prices, end="2024-03-08").prices) == 15
    assert len(cm.returns(prices, frequency="daily").prices) == 6


@pytest.mark.parametrize("hour", [0, 16])
def test_exchanges_are_aligned_on_their_local_dates(prices, hour):
    zones = {"A": "Asia/Hong_Kong", "B": "Europe/London", "C": "America/New_York"}
    stamped = prices.shift(hour, freq="h")
    joined = pd.concat(
        [stamped[name].tz_localize(zone) for name, zone in zones.items()], axis=1, sort=True
    )
    assert_frame_equal(cm.returns(joined).prices, prices[list(zones)], check_freq=False)


def test_differing_calendars_point_to_weekly_returns(prices):
    prices.iloc[[11, 32, 53, 74], :3] = np.nan
    with pytest.warns(DataWarning, match='frequency="weekly"'):
        cm.returns(prices)
    assert "weekly" not in cm.returns(prices, frequency="weekly").summary()


@pytest.mark.parametrize("given", ["simple", "log", "percent", "log_percent"])
def test_returns_go_through_the_same_cleaning(prices, given):
    prices.iloc[:40, 0] = np.nan
    prices.iloc[70, 1] /= 3
    moves = np.log(prices).diff() if "log" in given else prices.pct_change()
    moves *= 100 if "percent" in given else 1
    expected = cm.returns(prices)
    for data in (moves, moves.iloc[1:]):
        result = cm.returns(data, given=given)
        assert_frame_equal(result.frame, expected.frame, rtol=0, atol=1e-13)
        assert_frame_equal(result.audit, expected.audit)
        assert result.prices.index.equals(prices.index)
        np.testing.assert_allclose(to_prices(result.frame.to_numpy(), "log", 100), result.prices)


def test_values_of_the_wrong_kind_are_refused(prices):
    moves = prices.pct_change().iloc[1:]
    for data, given, advice in [
        (moves, "prices", 'given="simple"'),
        (1 + moves, "prices", "gross returns"),
        (prices, "log", "leave given= out"),
        (100 * moves, "simple", 'given="percent"'),
    ]:
        with pytest.raises(ValueError, match=advice):
            cm.returns(data, given=given)
    with pytest.raises(ValueError, match=r"comove\.returns"):
        cm.jade(prices)


FORMS = {
    "date column": lambda p: p.reset_index(),
    "text dates": lambda p: p.set_axis(p.index.strftime("%d/%m/%Y")).iloc[::-1],
    "numbered dates": lambda p: p.set_axis(p.index.strftime("%Y%m%d").astype(int)).reset_index(),
    "nullable": lambda p: p.astype("Float64"),
    "date objects and pd.NA": lambda p: p.set_axis(p.index.date).astype(object).assign(M=pd.NA),
    "text numbers": lambda p: p.astype(str),
    "polars": lambda p: pl.from_pandas(p.reset_index()).with_columns(pl.col("date").dt.date()),
    "polars, lazy": lambda p: pl.from_pandas(p.reset_index()).lazy(),
    "long": lambda p: p.reset_index().melt("date", var_name="ticker"),
    "stacked": lambda p: p.stack(),
    "yfinance": lambda p: pd.concat({"Close": p, "Volume": p * 0 + 5}, axis=1),
    "row numbers": lambda p: p.reset_index().reset_index(names="Unnamed: 0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_frames_in_other_forms(prices, form):
    result, expected = cm.returns(FORMS[form](prices)).frame, cm.returns(prices).frame
    assert list(result.columns) == list(expected.columns)
    assert list(result.index) == list(expected.index)
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-14)


def test_arrays_of_any_type_scale_or_stride(prices):
    whole = np.rint(prices.to_numpy() * 100)
    frozen = whole.copy()
    frozen.flags.writeable = False
    expected = np.diff(np.log(whole), axis=0)
    strided = np.repeat(whole, 2, axis=1)[:, ::2]
    for array in (
        whole.astype(int),
        whole.astype("f4"),
        whole * 1e290,
        whole * 1e-290,
        frozen,
        strided,
    ):
        np.testing.assert_allclose(cm.returns(array).frame, expected, rtol=0, atol=1e-13)


def test_a_date_column_is_the_index_for_estimators_too(prices):
    moves = cm.returns(prices).frame
    for data in (moves.reset_index(), pl.from_pandas(moves.reset_index())):
        assert list(cm.pca(data).mixing.index) == list(prices)
        assert list(cm.pca(data).sources.index) == list(moves.index)


def test_duplicate_columns_and_more_stocks_than_days_can_be_analysed(prices):
    assert cm.pca(cm.returns(prices.assign(M=2 * prices["A"]))).n_components <= 12
    short = cm.returns(cm.simulate_market(60, 30).prices)
    assert np.isfinite(cm.jade(short).sources).all(axis=None)
    assert len(cm.network(short).groups) == 60


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "percent"}, "kind must be"),
        ({"max_gap": -1}, "max_gap must be"),
        ({"splits": True}, "splits must be"),
        ({"start": "2030"}, "runs from 2015-01-02"),
        ({"start": "03/04/2015"}, "such as 2020-01-31"),
        ({"end": "2015-01-02"}, "at least 2 rows"),
    ],
)
def test_bad_options(prices, options, cause):
    with pytest.raises(ValueError, match=cause):
        cm.returns(prices, **options)


def test_data_that_leaves_nothing(prices):
    for data, cause in [
        (prices * 0 + 1, "constant price"),
        (prices * np.nan, "at least 2 rows"),
        (prices.iloc[:0], "no prices"),
        (prices[["A", "A"]], "appears twice"),
        ("prices.csv", "read_prices"),
        (prices.iloc[:, :3].set_axis(["Open", "High", "Low"], axis=1), "field=.*read_prices"),
        (np.broadcast_to(np.float32(1), (10**6, 10**3)), "limit of 500,000,000"),
    ]:
        with pytest.raises(ValueError, match=cause):
            cm.returns(data)


def test_column_order_does_not_show_and_the_result_pickles(prices):
    prices.iloc[9, :4] = np.nan
    result = pickle.loads(pickle.dumps(cm.returns(prices.iloc[:, ::-1])))
    assert_frame_equal(result.audit, cm.returns(prices).audit)
    assert "12 stocks x 119 periods" in repr(result)


def test_a_window_is_cleaned_from_its_own_rows(prices):
    prices.iloc[60, 0] /= 2
    prices.iloc[:20, 1] = np.nan
    quotes = as_quotes(prices)
    require_settled_splits(quotes, Rules())
    assert_frame_equal(
        clean(quotes.take(slice(30, 90)), Rules()).frame, cm.returns(prices[30:90]).frame
    )
    assert list(clean(quotes.take(slice(30, 61)), Rules()).audit["action"]) == ["kept"]


@pytest.mark.parametrize(
    ("name", "count"), [("huge_2003_2007_unadjusted", 166), ("sp500_ragged_1999_2021", 9)]
)
def test_real_split_like_jumps(name, count):
    with pytest.raises(ValueError, match="split") as caught:
        require_settled_splits(as_quotes(panel(name)), Rules())
    assert len(caught.value.jumps) == count


def test_real_panels():
    assert set(cm.returns(panel("sp500_wide")).audit["action"]) == {"kept"}
    lewis = cm.returns(panel("lewis"))
    assert [row[:2] for row in rows(lewis)] == [("DUK", pd.Timestamp("2012-07-02"))]
    assert lewis.frame["DUK"].corr(lewis.frame["SO"]) > 0.79
    given = cm.returns(panel("lewis_logreturns"), given="log")
    assert given.frame["DUK"].corr(given.frame["SO"]) > 0.79
    tokyo = cm.returns(panel("tokyo_wide_1986_1989")).frame
    assert tokyo.shape == (867, 664)
    assert tokyo.mean(axis=1).idxmin() == pd.Timestamp("1987-10-20")


def test_a_volume_with_a_short_name_is_not_a_stock(prices):
    volume = np.random.default_rng(0).integers(10**5, 10**6, len(prices))
    bars = pd.DataFrame({"Open": prices["A"] * 1.01, "Last": prices["A"], "Vol": volume})
    np.testing.assert_array_equal(cm.returns(bars).prices, prices[["A"]])
    with pytest.raises(ValueError, match="'v' looks like a volume"):
        cm.returns(bars.set_axis(["o", "c", "v"], axis=1), splits="keep")
    visa = prices.rename(columns={"A": "v"})
    np.testing.assert_array_equal(cm.returns(visa).prices, visa)
