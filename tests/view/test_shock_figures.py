import numpy as np
import pandas as pd
import pytest

import comove as cm

STOCK = "SIM005"


def by_meta(figure):
    return {trace.meta: trace.y for trace in figure.data}


def test_stacks_hold_the_series_that_they_name(clean, ica):
    stocks = ["SIM007", "SIM002"]
    for figure, frame in [
        (cm.view.prices(clean, stocks), clean.prices[stocks]),
        (cm.view.returns(clean), clean.frame.iloc[:, :8]),
        (cm.view.components(ica, 3), ica.sources.iloc[:, :3].add_prefix("Component ")),
    ]:
        assert [label.text for label in figure.layout.annotations] == list(frame)
        assert len({trace.yaxis for trace in figure.data}) == frame.shape[1]
        for trace in figure.data:
            np.testing.assert_allclose(trace.y, frame[trace.name], rtol=1e-6)
            assert list(pd.DatetimeIndex(trace.x)) == list(frame.index)


def test_stacks_ask_for_returns(market):
    with pytest.raises(TypeError, match=r"comove\.returns"):
        cm.view.prices(market.prices)


@pytest.mark.parametrize("pca", [False, True])
def test_the_lanes_and_the_mean_add_up_to_the_returns(clean, ica, pca):
    figure = cm.view.weighted(ica, STOCK, 3, pca=pca)
    expected = (ica.principal if pca else ica).weighted(STOCK).iloc[:, :3]
    np.testing.assert_allclose([trace.y for trace in figure.data[:3]], expected.T)
    assert figure.layout.meta["components"] == list(map(str, expected))
    total = sum(trace.y for trace in figure.data) + ica.mean[STOCK]
    np.testing.assert_allclose(total, clean.frame[STOCK], atol=1e-12)


def test_the_reconstruction_and_the_residual_make_the_price(market):
    clean = cm.returns(market.prices, "diff")
    series, price = by_meta(cm.view.reconstruction(cm.jade(clean), STOCK)), clean.prices[STOCK]
    np.testing.assert_allclose(series["price"], price)
    np.testing.assert_allclose(series["dominant"] + series["residual"] - price.iloc[0], price)


@pytest.mark.parametrize("pca", [False, True])
@pytest.mark.parametrize("limit", [{}, {"n_shocks": 7}, {"threshold": 0.02}])
def test_thresholded_shocks_come_with_all_four_scores(ica, pca, limit):
    figure = cm.view.thresholded(ica, STOCK, pca=pca, **limit)
    story = (ica.principal if pca else ica).reconstruct(STOCK, **limit)
    series = by_meta(figure)
    np.testing.assert_allclose(series["rebuilt"], story.prices)
    assert set(story.returns.index[np.isfinite(series["shocks"])]) == set(story.shocks["date"])
    scores = [figure.layout.meta[key] for key in ("jade", "pca", "line", "own")]
    assert scores == [f"{value:.2f}" for value in ica.compare(STOCK, **limit).values()]
    assert len(figure.layout.annotations) == 4


def test_the_timeline_has_every_shock_in_the_table(ica, net):
    table = ica.largest_shocks(10, net)
    marks = cm.view.shocks(ica, 10, net).data[1:]
    assert len(marks) == table["scope"].nunique()
    drawn = {(pd.Timestamp(x), y) for trace in marks for x, y in zip(trace.x, trace.y, strict=True)}
    assert drawn == set(zip(table["date"], table["impact"], strict=True))


def test_reliability_bars(ica):
    np.testing.assert_array_equal(cm.view.reliability(ica).data[0].y, ica.reliability())


def test_the_waterfall_adds_up_to_the_portfolios_return(clean, ica):
    weights, date = pd.Series({"SIM001": 0.7, "SIM020": -0.3}), clean.frame.index[40]
    (falls,) = cm.view.attribution(ica, weights, date, count=3).data
    expected = clean.frame.loc[date, weights.index] @ weights
    assert len(falls.y) == 7
    assert [sum(falls.y[:-1]), falls.y[-1]] == pytest.approx([expected, expected])


@pytest.mark.parametrize("fit", [cm.jade, cm.pca])
def test_a_fit_of_an_array_is_drawn_by_row_number(clean, fit):
    found = fit(clean.frame.to_numpy(), 5)
    for draw in cm.view.weighted, cm.view.reconstruction, cm.view.thresholded:
        assert {tuple(trace.x) for trace in draw(found, 3).data} == {tuple(range(299))}
    assert len(cm.view.components(found).data) == 5
    assert sum(len(trace.y) for trace in cm.view.shocks(found).data[1:]) == 25
    assert cm.view.attribution(found, 3, 10).data[0].y[-1] == pytest.approx(clean.frame.iloc[10, 3])


def test_intraday_times_stay_on_their_own_clock(clean):
    times = pd.date_range("2024-01-02 09:30", periods=299, freq="min", tz="America/New_York")
    figure = cm.view.components(cm.pca(clean.frame.set_axis(times)), 1)
    assert figure.data[0].x[1] == np.datetime64("2024-01-02T09:31")
