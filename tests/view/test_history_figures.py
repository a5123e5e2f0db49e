import re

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


def test_a_factors_chart_covers_its_life(past):
    for factor in past.factors.table().index:
        growth, risk = cm.view.lasting_factor(past, factor).data
        returns = past.factors.returns[factor].dropna()
        assert list(pd.DatetimeIndex(growth.x)) == list(returns.index)
        np.testing.assert_allclose(growth.y, (1 + returns).cumprod() - 1)
        np.testing.assert_allclose(
            risk.y, past.factors.volatility[factor][returns.index] * 261**0.5
        )
    with pytest.raises(KeyError, match="market"):
        cm.view.lasting_factor(past, "f999")


def test_a_factors_band_is_empty_outside_its_life(past):
    heat, names = cm.view.lasting_factors(past, 100).data
    table = past.factors.table().sort_values("n_windows", ascending=False, kind="stable")
    assert list(names.text) == table["name"].tolist()
    alive = past.factors.volatility.loc[pd.DatetimeIndex(heat.x), table.index].notna()
    assert not alive.all(axis=None)
    np.testing.assert_array_equal(np.isfinite(heat.z[1::2]), alive.T)


def test_the_lineage_has_each_groups_size_and_every_split_and_merge(past):
    *bands, splits, merges, names = cm.view.lineage(past, 100).data
    sizes = past.groups.apply(pd.Series.value_counts, axis=1).drop(columns=-1, errors="ignore")
    assert sorted(band.customdata.tolist() for band in bands[1::2]) == sorted(
        size.dropna().tolist() for _, size in sizes.items()
    )
    assert len(set(names.text)) == sizes.shape[1]
    events = past.events.query("kind == 'group'")
    for arrows, event in (splits, "split"), (merges, "merge"):
        dates = events["as_of"][events["event"] == event].tolist()
        assert list(pd.DatetimeIndex(arrows.x[1::3])) == dates != []


def test_the_page_names_the_factors_and_counts_the_events(past, market, words, tmp_path):
    text = words(cm.view.history_report(past, tmp_path / "page.html", labels=market.labels))
    table, events = past.factors.table(market.labels), past.events.query("kind == 'group'")["event"]
    assert all(name in text for name in table["name"])
    assert f"{(1 + past.factors.returns['market']).prod() - 1:+.1%}" in text
    assert f"{(events == 'split').sum()} split" in text
    assert f"{(events == 'merge').sum()} merge" in text
    assert re.search("Airlines[^%]* merged into Banks", text)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("only", [None, "factors", "network", "pca"])
@pytest.mark.parametrize("case", ["one window", "failures", "no dates"])
def test_any_history_has_a_page(market, words, tmp_path, only, case):
    prices = market.prices.iloc[: 61 if case == "one window" else 300].copy()
    if case == "failures":
        prices.iloc[130:230] = prices.iloc[130].to_numpy()
    history = cm.rolling(prices.to_numpy() if case == "no dates" else prices, 60, 40, only=only)
    text = words(cm.view.history_report(history, tmp_path / "page.html"))
    assert not {"nan", "nan%"} & set(text.lower().split())
    assert ("Lasting factors" in text) == ("factors" in history.methods)
    assert all(problem.rstrip(".") in text for problem in history.problems())
