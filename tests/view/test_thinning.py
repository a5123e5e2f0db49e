import numpy as np
import pandas as pd
import pytest

import comove as cm
from comove.view._time import MAX_ROWS, STRETCHES, extremes


@pytest.mark.parametrize("count", [MAX_ROWS + 1, 12_000, 54_321])
def test_the_ends_and_each_stretchs_extremes_are_kept(count):
    series = pd.Series(np.random.default_rng(0).normal(size=count))
    stretches = series.groupby(series.index // np.ceil(count / STRETCHES))
    expected = sorted({0, count - 1, *stretches.idxmin(), *stretches.idxmax()})
    assert extremes(series.to_numpy()).tolist() == expected


def assert_outlines(trace, series):
    assert STRETCHES <= len(trace.y) <= 2 * STRETCHES + 2
    np.testing.assert_allclose(trace.y, series[trace.x], rtol=1e-6)
    assert {series.idxmin(), series.idxmax(), *series.index[[0, -1]]} <= {*pd.Index(trace.x)}


def test_long_figures_draw_true_points_and_say_that_they_are_thinned(minutes):
    ica = cm.jade(minutes)
    story, whole = ica.reconstruct("B"), ica.reconstruct("B", threshold=0)
    for figure, expected in [
        (cm.view.prices(minutes, "B"), [minutes.prices["B"]]),
        (cm.view.returns(minutes, "B"), [minutes.frame["B"]]),
        (cm.view.components(ica, 1), [ica.sources[0]]),
        (cm.view.weighted(ica, "B"), [series for _, series in whole.weighted.items()]),
        (cm.view.reconstruction(ica, "B", 1), [ica.reconstruct("B", 1, None, 0).remainder_prices]),
        (cm.view.thresholded(ica, "B"), [minutes.prices["B"], story.prices, story.returns]),
    ]:
        assert "Thinned to highs and lows of 30,000 rows" in figure.layout.title.subtitle.text
        for trace, series in zip(figure.data, expected, strict=False):
            assert_outlines(trace, series)


def test_every_shock_is_marked_and_the_scores_are_of_all_rows(minutes):
    ica = cm.jade(minutes)
    figure, story = cm.view.thresholded(ica, "B"), ica.reconstruct("B")
    marked = set(pd.Index(figure.data[-1].x))
    assert set(minutes.prices.index[[12_011, 12_013]]) <= marked == set(story.shocks["date"])
    assert figure.layout.meta["jade"] == f"{story.prices.corr(minutes.prices['B']):.2f}"
    assert len(cm.view.thresholded(ica, "B", threshold=0).data[-1].x) <= 2 * STRETCHES + 2
    base, *marks = cm.view.shocks(ica).data
    assert sum(len(trace.x) for trace in marks) == 25
    assert list(pd.Index(base.x[[0, -1]])) == list(minutes.frame.index[[0, -1]])


def test_a_panel_at_the_limit_is_drawn_whole(minutes):
    figure = cm.view.prices(cm.returns(minutes.prices.iloc[: MAX_ROWS + 1]))
    assert len(figure.data[0].y) == MAX_ROWS + 1
    assert "Thinned" not in figure.layout.title.subtitle.text


def test_rows_without_dates_are_drawn_by_number(minutes):
    for returns in minutes.frame.to_numpy(), minutes.frame.rename(index=str):
        fit = cm.pca(returns)
        assert_outlines(cm.view.components(fit, 1).data[0], pd.Series(fit._model.sources[0]))


def test_the_page_does_not_grow_with_the_rows(minutes, tmp_path):
    half = cm.report(minutes.prices.iloc[:15_000], tmp_path / "half.html").stat().st_size
    assert cm.report(minutes, tmp_path / "whole.html").stat().st_size < half + 100_000
