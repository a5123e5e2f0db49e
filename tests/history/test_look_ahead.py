import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import comove as cm
from comove import DataWarning

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FAULTS = [0, 0.1, 1 / 3, 0.5, 0.6, 2, 3.4, np.nan]
CASES = [
    {"splits": "keep"},
    {"splits": "adjust", "kind": "diff"},
    {"splits": "adjust", "kind": "simple", "expanding": True, "max_gap": None},
    {"splits": "keep", "step": "monthly", "max_gap": 1},
    {"splits": "adjust", "frequency": "weekly", "window": 20, "step": 4},
    {"splits": "keep", "given": "simple"},
]


def run(prices, **options):
    if "given" in options:
        prices = prices / prices.ffill().shift() - 1
    return cm.rolling(
        prices, **{"window": 100, "step": 20, "n_components": 4, "workers": 1, **options}
    )


def spoiled(prices, rng, first_row):
    """Ticks, splits, gaps and delistings from ``first_row`` on, and most of all on that row."""
    values = prices.to_numpy().copy()
    for _ in range(12):
        row = rng.choice([first_row, rng.integers(first_row, len(values))])
        length = rng.choice([1, 1, 3, 8, len(values)])
        values[row : row + length, rng.integers(values.shape[1])] *= rng.choice(FAULTS)
    return pd.DataFrame(values, prices.index, prices.columns)


@settings(max_examples=30, phases=[Phase.generate])
@given(
    options=st.sampled_from(CASES),
    today=st.builds(
        int.__add__, st.sampled_from(range(140, 250, 20)), st.sampled_from([-1, 0, 0, 1, 9, 13])
    ),
    seed=st.integers(0, 1000),
)
def test_later_rows_change_no_earlier_output(dirty, assert_same, options, today, seed):
    rng, date = np.random.default_rng(seed), dirty.index[today]
    with np.errstate(invalid="ignore"):
        prices = spoiled(dirty.iloc[:280], rng, today)
        changed = spoiled(prices, rng, today + 1)
    changed["NEW"] = changed["SIM023"].iloc[today + 1 :] * 2
    members = pd.DataFrame(rng.random((28, 25)) < 0.9, prices.index[::10], changed.columns)
    later_members = members ^ (members.index > date)[:, None] & (rng.random((28, 25)) < 0.3)

    history = run(prices, members=members, **options)
    assert history.residuals[:date].notna().any(axis=None)
    assert_same(history, run(changed, members=later_members, **options), until=date)
    # Nothing is said of a week until it is over.
    closed = pd.offsets.Week(weekday=4).rollback(date) if "frequency" in options else date
    assert_same(history, run(prices[:date], members=members[:date], **options), until=closed)


@pytest.mark.parametrize("row", [120, 125])
def test_ending_on_a_tick_that_is_like_a_split_loses_nothing(prices, assert_same, row):
    tick = prices.copy()
    tick.iloc[row, 0] *= 50
    with pytest.warns(DataWarning, match="jump on the last row.*SIM000"):
        cut = run(tick.iloc[: row + 1])
    assert_same(run(tick), cut, until=prices.index[row])


@pytest.mark.parametrize("row", [120, 125])
def test_a_bad_tick_is_not_mended_before_the_next_day_shows_it(prices, assert_same, row):
    tick, crash = prices.copy(), prices.copy()
    tick.iloc[row, 0] *= 0.4
    crash.iloc[row:, 0] *= 0.4
    history = run(tick)
    assert_same(history, run(crash), until=prices.index[row])
    assert history.residuals.loc[prices.index[row], "SIM000"] == pytest.approx(
        np.log(0.4), abs=0.05
    )
    mended = history.audit[history.audit["action"] == "filled"]
    assert mended["as_of"].min() == prices.index[140]
