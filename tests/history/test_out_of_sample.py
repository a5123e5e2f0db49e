"""Faults on the out-of-sample days of one fit, whose as-of row is 250."""

import numpy as np
import pytest

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


def run(prices, rows=slice(0), columns=0, factor=1.0, **options):
    changed = prices.copy()
    changed.iloc[rows, columns] *= factor
    return cm.rolling(changed, 250, 100, **{"only": "pca", "n_components": 3, **options})


@pytest.mark.parametrize("kind", ["log", "simple", "diff"])
def test_an_adjusted_split_leaves_no_trace(prices, kind):
    split = run(prices, slice(262, None), 0, 1 / 3, kind=kind, splits="adjust")
    np.testing.assert_allclose(split.residuals, run(prices, kind=kind).residuals, atol=1e-12)
    assert split.audit[["ticker", "date", "action"]].values.tolist() == [
        ["SIM000", prices.index[262], "adjusted"]
    ]


def test_a_bad_tick_stays_in_its_own_stocks_residual(prices):
    clean, tick = run(prices), run(prices, 260, 0, 100)
    error = (tick.residuals - clean.residuals).to_numpy()
    np.testing.assert_allclose(error[9:11, 0], [np.log(100), -np.log(100)], atol=0.01)
    assert abs(error[:, 1:]).max() < 0.005
    assert tick.audit["finding"].str.contains("not counted in the sources").tolist() == [True] * 2


def test_a_delisted_stock_has_no_residual_and_does_not_drag_the_sources(prices):
    clean, delisted = run(prices), run(prices, slice(260, None), slice(None, None, 2), np.nan)
    assert delisted.residuals["SIM000"].last_valid_index() == prices.index[259]
    assert delisted.residuals["SIM001"].notna().all()
    # Zero returns in place of the missing half would halve the slope.
    slope = np.polyfit(clean.sources[0].iloc[9:], delisted.sources[0].iloc[9:], 1)[0]
    assert slope == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("gap", [slice(260, 263), slice(248, 252), slice(250, 251)])
def test_a_move_of_the_market_in_a_gap_is_no_residual_after_it(prices, gap):
    crashed = prices.copy()
    crashed.iloc[gap.start :] *= 0.8
    history = run(crashed, gap, 0, np.nan)
    residuals = history.residuals["SIM000"]
    assert list(residuals.index[residuals.isna()]) == list(
        prices.index[max(251, gap.start) : gap.stop]
    )
    assert abs(residuals[prices.index[gap.stop]]) < 0.1


def test_a_day_on_which_no_member_trades_is_skipped(prices):
    members = (prices > 0).assign(SIM000=False)
    history = run(prices, 260, slice(1, None), np.nan, members=members)
    expected = run(prices.drop(prices.index[260]), members=members)
    assert history.sources.iloc[9].isna().all()
    np.testing.assert_allclose(history.sources.dropna(), expected.sources, atol=1e-10)


def test_with_every_component_a_missing_stock_still_leaves_sound_sources(prices):
    history = run(prices, 260, 0, np.nan, n_components=24)
    assert abs(history.sources.iloc[9]).max() < 6
    assert abs(history.residuals).max(axis=None) < 1e-12
