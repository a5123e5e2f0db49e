import io

import numpy as np
import pandas as pd
import pytest

import comove as cm
from comove.cleaning._quotes import as_quotes

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")

MONDAY_TO_FRIDAY = pd.bdate_range("2023-01-02", periods=250)
SUNDAY_TO_THURSDAY = MONDAY_TO_FRIDAY - pd.Timedelta(days=1)
MARKETS = [
    (SUNDAY_TO_THURSDAY, "Asia/Riyadh", ["00:00", "10:00", "15:00"]),
    (SUNDAY_TO_THURSDAY, "Asia/Jerusalem", ["00:00", "09:59", "17:25"]),
    (SUNDAY_TO_THURSDAY, "Africa/Cairo", ["10:00", "14:30"]),
    (MONDAY_TO_FRIDAY, "Asia/Tokyo", ["00:00", "09:00", "15:00"]),
    (MONDAY_TO_FRIDAY, "Asia/Kolkata", ["00:00", "09:15"]),
    (MONDAY_TO_FRIDAY, "Australia/Sydney", ["00:00", "10:00", "16:00"]),
    (MONDAY_TO_FRIDAY, "Pacific/Auckland", ["00:00", "10:00", "16:45"]),
    (MONDAY_TO_FRIDAY, "Europe/London", ["00:00", "08:00", "16:30"]),
    (MONDAY_TO_FRIDAY, "America/New_York", ["00:00", "16:00", "20:00"]),
]


def walk(stamps):
    steps = np.random.default_rng(0).normal(0, 0.003, (len(stamps), 3))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), stamps, list("ABC"))


def saved(prices):
    return cm.read_prices(io.StringIO(prices.to_csv()))


@pytest.mark.parametrize("written_in", [None, "UTC", "America/New_York"])
@pytest.mark.parametrize(
    ("days", "zone", "time"),
    [(days, zone, time) for days, zone, times in MARKETS for time in times],
)
def test_a_daily_bar_gets_its_exchanges_date(days, zone, time, written_in):
    stamps = (days + pd.Timedelta(f"{time}:00")).tz_localize(zone).tz_convert(written_in or zone)
    assert saved(walk(stamps)).index.tolist() == days.tolist()
    result = cm.returns(walk(stamps))
    assert result.prices.index.tolist() == days.tolist()
    moved = (stamps.date != days.date).any()
    assert ("aligned" in set(result.audit["action"])) == moved


def test_a_window_and_months_of_london_bars_in_utc():
    local = walk(MONDAY_TO_FRIDAY)
    utc = local.tz_localize("Europe/London").tz_convert("UTC")
    for options in {"end": "2023-06-22"}, {"frequency": "monthly"}:
        expected = cm.returns(local, **options).frame
        pd.testing.assert_frame_equal(cm.returns(utc, **options).frame, expected, check_freq=False)


@pytest.mark.parametrize(
    "zone", ["Europe/London", "Europe/Berlin", "Asia/Kolkata", "Asia/Shanghai"]
)
@pytest.mark.parametrize("days", [250, 62], ids=["a year", "two days of summer time"])
def test_evening_stamps_with_no_zone(zone, days):
    dates = MONDAY_TO_FRIDAY[:days]
    stamps = dates.tz_localize(zone).tz_convert(None)
    assert saved(walk(stamps)).index.tolist() == dates.tolist()


def test_the_gulfs_closes_with_no_zone_stay():
    stamps = SUNDAY_TO_THURSDAY + pd.Timedelta(hours=15)
    assert saved(walk(stamps)).index.tolist() == SUNDAY_TO_THURSDAY.tolist()


@pytest.mark.parametrize(
    "stamps",
    [
        MONDAY_TO_FRIDAY.tz_localize("Europe/Berlin").tz_convert("UTC"),
        MONDAY_TO_FRIDAY + pd.Timedelta(hours=16),
        pd.date_range("2023", periods=250, freq="h", tz="UTC"),
    ],
)
def test_single_rows_are_dated_as_the_whole_is_by_the_clock_of_earlier_ones(stamps):
    prices = walk(stamps)
    clock = as_quotes(prices[:30]).clock
    dates = [as_quotes(prices[row : row + 1], clock=clock).dates[0] for row in range(30, 250, 9)]
    assert dates == as_quotes(prices).dates[30::9].tolist()


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize("time", ["16:00", "23:59"])
@pytest.mark.parametrize("spread", [1, 60], ids=["punctual", "seconds vary"])
def test_a_market_that_never_closes_keeps_its_dates(zone, time, spread):
    stamps = pd.date_range(f"2023-01-01 {time}", periods=99, tz=zone)
    stamps += pd.to_timedelta(np.random.default_rng(0).integers(spread, size=99), "s")
    assert saved(walk(stamps)).index.date.tolist() == stamps.date.tolist()


def test_a_special_sunday_session_moves_no_other_date():
    days = MONDAY_TO_FRIDAY.union(pd.to_datetime(["2023-11-12"]))
    stamps = days.tz_localize("Asia/Kolkata").tz_convert("UTC")
    assert saved(walk(stamps)).index.tolist() == days.tolist()


@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
@pytest.mark.parametrize(
    ("zone", "hours"),
    [
        ("Australia/Sydney", ("10:00", "16:00")),
        ("Pacific/Auckland", ("10:00", "16:30")),
        ("America/New_York", ("04:00", "20:00")),
        ("Europe/London", ("08:00", "16:30")),
    ],
)
def test_a_session_is_not_cut_at_midnight_in_utc(zone, hours, frequency):
    stamps = pd.date_range("2023-01-02", "2023-12-30", freq="30min", tz=zone)
    prices = walk(stamps[stamps.day_of_week < 5]).between_time(*hours)
    expected = cm.returns(prices, frequency=frequency).frame
    for data in saved(prices), prices.tz_convert("UTC"):
        found = cm.returns(data, frequency=frequency).frame
        assert found.index.tolist() == expected.index.tolist()
        np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("step", ["1h", "6h"])
def test_a_day_without_a_pause_ends_at_midnight(step):
    stamps = pd.date_range("2023-01-01", "2023-01-20 23:00", freq=step, tz="UTC")
    ends = cm.returns(walk(stamps), frequency="daily").prices.index
    assert (ends + pd.Timedelta(step)).is_normalized
    assert len(ends) == 20
