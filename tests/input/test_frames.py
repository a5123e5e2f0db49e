"""Frames as people hold them, passed straight to ``returns``."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")

PRICES = cm.simulate_market(6, 60, seed=1, n_sectors=2).prices.set_axis(list("ABCDEF"), axis=1)
DAYS = PRICES.index
LONG = PRICES.rename_axis(index="date", columns="ticker").stack().rename("close").reset_index()
YAHOO = pd.concat({"Close": PRICES, "Open": PRICES + 1}, axis=1)
NUMBERED = PRICES.reset_index(drop=True)
SECONDS = DAYS.as_unit("s").asi8


def with_first(name, values):
    return pd.concat([pd.Series(values, name=name), NUMBERED], axis=1)


FRAMES = {
    "long by date": (LONG, []),
    "long by ticker": (LONG.sort_values(["ticker", "date"]), []),
    "long, newest first": (LONG[::-1], [("sorted", None)]),
    "long, one stock reversed": (
        pd.concat([LONG[LONG.ticker != "B"], LONG[LONG.ticker == "B"][::-1]]),
        [("sorted", None)],
    ),
    "long, a row twice": (LONG.iloc[np.r_[:20, 19 : len(LONG)]], [("merged", DAYS[3])]),
    "long, a blank row first": (
        pd.concat([LONG[:1].assign(date=pd.NaT, close=np.nan), LONG[:1], LONG]).set_index(
            ["date", "ticker"]
        ),
        [("merged", DAYS[0])],
    ),
    "long, two closing times": (
        LONG.assign(date=LONG.date + pd.to_timedelta(16 + (LONG.ticker < "C"), "h")),
        [("aligned", None)],
    ),
    "long with Compustat's codes": (
        LONG.assign(ticker=LONG.ticker.map(ord)).set_axis(["datadate", "gvkey", "prccd"], axis=1),
        [],
    ),
    "long with two closes": (LONG.assign(adj_close_price=LONG.close, close=1.0), []),
    "yfinance": (YAHOO, []),
    "yfinance, newest first with a row twice": (
        YAHOO.iloc[np.r_[:8, 7 : len(YAHOO)]][::-1],
        [("sorted", None), ("merged", DAYS[7])],
    ),
    "Unix time as the index": (PRICES.set_axis(SECONDS)[::-1], [("sorted", None)]),
    "Unix time as a column": (with_first("ts", SECONDS * 1000), []),
    "numbered dates": (with_first("datadate", DAYS.strftime("%Y%m%d").astype(int)), []),
    "reset twice": (PRICES.reset_index().reset_index().reset_index(), []),
    "calendar columns": (PRICES.assign(year=DAYS.year, month=DAYS.month, day=DAYS.day), []),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_gives_the_clean_returns_and_a_record_of_its_disorder(name):
    frame, expected = FRAMES[name]
    result = cm.returns(frame)
    assert_allclose(result.frame, np.log(PRICES).diff()[1:], atol=1e-14)
    assert list(result.frame.index.tz_localize(None)) == list(DAYS[1:])
    audit = result.audit.query("action != 'read'")
    dates = [None if pd.isna(date) else date for date in audit["date"]]
    assert list(zip(audit["action"], dates, strict=True)) == expected


def test_a_gap_in_a_long_tables_first_stock_is_not_disorder():
    audit = cm.returns(LONG.drop(index=12).sort_values(["ticker", "date"])).audit
    assert audit[["ticker", "date", "action"]].to_numpy().tolist() == [["A", DAYS[2], "filled"]]


def test_stocks_named_like_dates_or_row_numbers_stay():
    names = ["200012", "index", "DAY", "TS", "E", "F"]
    assert list(cm.returns(PRICES.set_axis(names, axis=1)).frame) == names
    assert list(cm.returns(NUMBERED.set_axis(names, axis=1) * 1e7).frame) == names


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (PRICES.T, "transpose"),
        (PRICES.set_axis(DAYS.astype(str)).T, "transpose"),
        ([PRICES[name] for name in PRICES], "pd.concat"),
        (
            LONG.assign(ticker=LONG.ticker.map(ord)).set_axis(["date", "sid", "px"], axis=1),
            "ticker_column=",
        ),
    ],
)
def test_a_frame_that_lies_the_wrong_way_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        cm.returns(data)


def test_closed_days_that_were_filled_forward_are_listed():
    filled = PRICES.asfreq("D").ffill()
    [finding] = cm.returns(filled).audit["finding"]
    assert finding.startswith(f"no price changed on {len(filled) - len(PRICES)} rows")


@pytest.mark.parametrize("seconds", ["", "00"])
def test_times_written_as_digits(seconds):
    text = f"date,time,close\n20240102,0959{seconds},1.5\n20240102,1000{seconds},1.6\n"
    times = cm.read_prices(io.StringIO(text)).index
    assert list(times.astype(str)) == ["2024-01-02 09:59:00", "2024-01-02 10:00:00"]


def test_read_prices_takes_a_series_and_names_what_it_does_not_take():
    assert_allclose(cm.read_prices(LONG.set_index(["date", "ticker"])["close"]), PRICES)
    for source in (None, b"prices.csv", PRICES.to_numpy(), [PRICES, PRICES]):
        with pytest.raises(ValueError, match="expected a path"):
            cm.read_prices(source)


def test_a_date_format_with_months_for_minutes():
    with pytest.raises(ValueError, match="%M a minute"):
        cm.read_prices(io.StringIO("date,A\n13/01/2020 09:30,1.5\n"), date_format="%d/%m/%Y %H:%m")


@pytest.mark.parametrize(("hours", "zone"), [(12, "UTC-04:00"), (100, "UTC")])
def test_intraday_offsets_keep_their_instants_when_the_clocks_change(hours, zone):
    times = pd.date_range("2024-11-01", periods=hours, freq="h", tz="America/New_York")
    prices = cm.read_prices(io.StringIO(pd.DataFrame({"A": 1.5}, times).to_csv()))
    assert list(prices.index) == list(times)
    assert prices.index[0].utcoffset() == pd.Timestamp("2024", tz=zone).utcoffset()
