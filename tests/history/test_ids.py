from collections import Counter

import numpy as np
import pandas as pd
import pytest

import comove as cm
from comove.history._group_ids import GroupIds, follow_groups
from comove.history._lineage import Lineage

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


def follow(*windows):
    """Windows as text, with a character a stock: its group, "." if alone, or " " if outside."""
    state = GroupIds(Lineage())
    for text in windows:
        columns = np.flatnonzero([mark != " " for mark in text])
        groups = np.array([-1 if text[c] == "." else int(text[c]) for c in columns])
        state, found, turnover = follow_groups(state, columns, groups)
    marks = "".join(mark if mark in " ." else str(found.ids[int(mark)]) for mark in text)
    return marks, [event[:3] for event in found.events], turnover


@pytest.mark.parametrize(
    ("windows", "ids", "events", "turnover"),
    [
        (["00001111", "11110000"], "00001111", [], 0),
        (["00001111", "1110000."], "0001111.", [], 2 / 8),
        (["0000011    ", "   11000000"], "   00111111", [], 0),
        (["00000011", "00002211"], "00002211", [("birth", 2, -1), ("split", 2, 0)], 2 / 8),
        (["00002211", "00000011"], "00000011", [("death", 2, -1), ("merge", 2, 0)], 2 / 8),
        (["000011..", "0000..11"], "0000..22", [("death", 1, -1), ("birth", 2, -1)], 4 / 8),
        (["000011", "0000..", "000011"], "000022", [("birth", 2, -1)], 2 / 6),
    ],
)
def test_groups_are_followed_by_overlap(windows, ids, events, turnover):
    assert follow(*windows) == (ids, events, turnover)


def market(mixing, seed=0, days=2000):
    """Log returns of three heavy-tailed sources, and the sources. ``mixing`` may vary by day."""
    rng = np.random.default_rng(seed)
    sources = rng.laplace(size=(days, 3)) ** 3 / 10
    mixing = np.broadcast_to(mixing, (days, 12, 3))
    returns = np.einsum("tik,tk->ti", mixing, np.tanh(sources / 5)) + rng.normal(
        0, 0.01, (days, 12)
    )
    dates = pd.bdate_range("2000-01-03", periods=days)
    return pd.DataFrame(returns / 20, dates), pd.DataFrame(np.tanh(sources / 5), dates)


def history_of(returns, step=50, **options):
    return cm.rolling(returns, 400, step, given="log", only="jade", n_components=3, **options)


BLOCKS = np.kron(np.eye(3), np.ones((4, 1)))
MIXING = BLOCKS + np.random.default_rng(1).normal(0, 0.1, (12, 3))


@pytest.mark.parametrize("step", [50, 400, 500])
def test_steady_sources_keep_their_id_and_sign(step):
    returns, truth = market(MIXING)
    history = history_of(returns, step)
    assert list(history.sources.columns) == [0, 1, 2]
    correlation = np.corrcoef(history.sources.T, truth.loc[history.sources.index].T)[:3, 3:]
    assert (abs(correlation).max(axis=1) > 0.98).all()
    assert history.events.values[:, 2].tolist() == ["birth"] * 3
    assert history.matches[["score", "first_score"]].iloc[3:].min(axis=None) > 0.95
    assert history.drift.max() < 0.2


def test_ids_hold_where_the_fits_change_order_and_sign():
    returns, _ = market(BLOCKS)
    history = history_of(returns)
    fitted = [cm.jade(returns[:date].iloc[-400:], 3).mixing.iloc[0] for date in history.as_of]
    followed = [history.mixing(date).iloc[0] for date in history.as_of]
    for rows, n_places, n_signs in (fitted, 3, 2), (followed, 1, 1):
        assert len({row.abs().idxmax() for row in rows}) == n_places
        assert len({row.sum() > 0 for row in rows}) == n_signs


def test_a_chain_of_good_matches_does_not_outlast_its_first_window():
    angle = np.linspace(0, np.pi / 2, 2000)
    turn = np.tile(np.eye(3), (2000, 1, 1))
    turn[:, 0, 0] = turn[:, 1, 1] = np.cos(angle)
    turn[:, 0, 1], turn[:, 1, 0] = -np.sin(angle), np.sin(angle)
    history = history_of(market(MIXING @ turn)[0])
    deaths = history.events[history.events["event"] == "death"]
    assert len(deaths) >= 2
    assert deaths["score"].min() > 0.9
    assert history.matches["first_score"].min() >= 0.8
    assert history.sources.notna().all().sum() == 1


def test_a_change_of_regime_shows_in_drift_and_ends_an_id():
    after = MIXING.copy()
    after[:, 2] = np.tile([1, -1], 6)
    returns, _ = market(np.where(np.arange(2000)[:, None, None] < 1200, MIXING, after))
    history = history_of(returns, 400)
    assert history.drift.idxmax() == returns.index[1599]
    assert history.drift.max() > 3 * history.drift.median()
    assert set(history.events.query("event == 'death'")["as_of"]) == {returns.index[1599]}


def test_sources_that_mix_anew_are_split_and_merged():
    turn = np.array([[1, -1, 0], [1, 1, 0], [0, 0, 2**0.5]]) / 2**0.5
    returns, _ = market(np.where(np.arange(2000)[:, None, None] < 1200, MIXING, MIXING @ turn))
    history = history_of(returns, 400)
    events = history.events.iloc[3:]
    assert Counter(events["event"]) == {"birth": 2, "death": 2, "split": 4, "merge": 4}
    assert events.dropna()["score"].between(0.4, 0.6).all()


def test_ids_survive_a_changing_universe():
    returns, _ = market(MIXING)
    returns.iloc[900:, 0] = returns.iloc[:700, 5] = np.nan
    assert list(history_of(returns).sources.columns) == [0, 1, 2]


def test_a_stock_that_changes_sector_is_the_only_turnover():
    market = cm.simulate_market(40, 901, seed=4, n_sectors=4)
    returns = np.log(market.prices).diff()
    other = market.sectors.index[market.sectors != market.sectors.iloc[0]][0]
    returns.iloc[601:, 0] = returns.loc[:, market.sectors == market.sectors[other]].mean(axis=1)[
        601:
    ]
    history = cm.rolling(returns, 300, 300, given="log", only="network")
    assert history.turnover.tolist()[1:] == [0, 1 / 40]
    assert history.groups.iloc[-1, 0] == history.groups[other].iloc[0]
