import numpy as np
import pandas as pd
import pytest

import comove as cm


def test_turnover_and_drift_by_date(market):
    history = cm.rolling(market.prices, window=150, step=40)
    turnover, drift = cm.view.history(history).data
    for trace, series in (turnover, history.turnover), (drift, history.drift):
        assert np.isfinite(trace.y[1:]).all()
        np.testing.assert_array_equal(trace.y, series)
        assert list(pd.DatetimeIndex(trace.x)) == list(series.index)


def test_a_method_that_did_not_run_is_left_out(market):
    history = cm.rolling(market.prices, window=150, step=40, only="network")
    assert [trace.name.split(":")[0] for trace in cm.view.history(history).data] == [
        "Group turnover"
    ]


@pytest.mark.filterwarnings("ignore")
def test_failed_windows_are_marked(market):
    prices = market.prices.copy()
    prices.iloc[130:200] = prices.iloc[130].to_numpy()
    history = cm.rolling(prices, window=40, step=20)
    failed = set(history.failures["as_of"])
    assert failed
    assert {pd.Timestamp(mark.x0) for mark in cm.view.history(history).layout.shapes} == failed
