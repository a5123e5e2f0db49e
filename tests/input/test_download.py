import _thread
import signal
import sys
import threading

import numpy as np
import pytest
import yahoo
import yfinance

import comove as cm
from comove import DataWarning


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    yahoo.install(monkeypatch)


@pytest.mark.parametrize(("adjusted", "factor"), [(True, yahoo.DIVIDEND_FACTOR), (False, 1)])
def test_closes_come_in_the_order_asked_on_local_dates(adjusted, factor):
    prices = cm.download("aapl, 0005.HK AAPL", adjusted=adjusted)
    assert list(prices) == ["AAPL", "0005.HK"]
    assert list(prices.index) == list(yahoo.DAYS)
    np.testing.assert_allclose(prices["0005.HK"], yahoo.CLOSES["0005.HK"][1] * factor)


def test_the_end_is_included():
    prices = cm.download(["AAPL"], "2024-01-03", "2024-01-05")
    assert list(prices.index) == list(yahoo.DAYS[1:4])


@pytest.mark.parametrize(("start", "end"), [(None, None), ("1900", None), ("1900", "2024")])
def test_no_request_spans_over_a_century(start, end):
    assert list(cm.download("AAPL", start, end).index) == list(yahoo.DAYS)


def test_a_failed_ticker_is_named_and_costs_no_other():
    with pytest.warns(DataWarning, match="GONE, LOST"):
        prices = cm.download(["GONE", "AAPL", "LOST"])
    assert prices.shape == (60, 1)
    assert prices.attrs["failed"] == ["GONE", "LOST"]
    with pytest.warns(DataWarning, match="GONE, LOST"):
        cm.returns(prices)


def test_a_rate_limit_is_no_wrong_symbol_and_ends_the_requests(monkeypatch):
    monkeypatch.setattr("comove.io._download._CONNECTIONS", 1)
    with pytest.warns(DataWarning, match=r"GONE: check.*LIMIT, 0005\.HK: Yahoo is limiting"):
        assert list(cm.download("AAPL GONE LIMIT 0005.HK")) == ["AAPL"]
    with pytest.raises(ValueError, match="try again later"):
        cm.download("LIMIT")


@pytest.mark.parametrize("others", [[], ["AAPL"]])
def test_negative_adjusted_closes_stop_nothing(others):
    with pytest.warns(DataWarning, match="WOLD are not all positive.*adjusted=False"):
        assert cm.download([*others, "WOLD"]).shape == (60, len(others) + 1)
    assert cm.download("WOLD", adjusted=False).min().item() > 0


def test_ctrl_c_waits_for_no_request_and_starts_no_more(monkeypatch, request):
    # A shell's background job starts with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    asked, release, answered = [], threading.Event(), threading.Event()

    def history(self, **_):
        asked.append(self.ticker)
        if self.ticker == "T3":
            _thread.interrupt_main()
        release.wait(30)
        answered.set()

    monkeypatch.setattr(yahoo.Ticker, "history", history)
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        cm.download([f"T{at}" for at in range(50)])
    assert not answered.is_set()
    release.set()
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert len(asked) == 4


def test_a_saved_download_with_a_failed_ticker(tmp_path):
    bars = yfinance.download(["GONE", "AAPL"], start="2024", auto_adjust=True, progress=False)
    assert list(bars["Adj Close"]) == ["GONE"]
    bars.to_csv(tmp_path / "saved.csv")
    for prices in (bars, cm.read_prices(tmp_path / "saved.csv")):
        with pytest.warns(DataWarning, match=r"left out 1 stock \(GONE\)"):
            np.testing.assert_allclose(cm.returns(prices).prices["AAPL"], bars["Close", "AAPL"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["GONE", "LOST"],), "every ticker failed.* GONE, LOST: check the symbols"),
        (("AAPL", "2030"), "every ticker"),
        (([],), "no ticker"),
        (("AAPL", "2024-02", "2024-01"), "later than"),
    ],
)
def test_nothing_to_be_had(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        cm.download(*arguments)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "yfinance", None)
    with pytest.raises(ImportError, match=r"\[download\]"):
        cm.download("AAPL")
