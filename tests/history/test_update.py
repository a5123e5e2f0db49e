"""Day by day, a history is the whole run."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CASES = [
    {"splits": "keep"},
    {"splits": "adjust", "kind": "diff", "expanding": True},
    {"splits": "keep", "step": "monthly", "max_gap": 1},
    {"splits": "adjust", "frequency": "weekly", "window": 20, "step": 2},
    {"splits": "keep", "given": "simple"},
]
faults = st.tuples(
    st.integers(95, 149),
    st.sampled_from([1, 1, 3, 8, 999]),
    st.integers(0, 23),
    st.sampled_from([np.nan, np.nan, 0, 0.5, 0.6, 3]),
)


def run(prices, **options):
    return cm.rolling(prices, **{"window": 100, "step": 10, "n_components": 4, **options})


@pytest.mark.slow
@settings(phases=[Phase.generate], max_examples=settings().max_examples // 2)
@given(
    st.sampled_from(CASES),
    st.lists(faults, max_size=10),
    st.sets(st.integers(126, 149)) | st.just(set(range(126, 150))),
    st.integers(0, 3),
    st.integers(0, 99),
)
def test_any_batches_give_the_whole_run(
    prices, assert_same, tmp_path, options, faults, cuts, overlap, seed
):
    values, rng = prices.to_numpy()[:150].copy(), np.random.default_rng(seed)
    for row, length, column, factor in faults:
        values[row : row + length, column] *= factor
    values[: rng.integers(60, 140), 23] = values[rng.integers(100, 150)] = np.nan
    rows = pd.DataFrame(values, prices.index[:150], prices.columns)
    if "given" in options:
        rows = rows / rows.ffill().shift() - 1
    members = pd.DataFrame(rng.random((22, 24)) < 0.9, rows.index[::7], rows.columns)

    history, start = run(rows[:125], members=members[: rows.index[124]], **options), 125
    for stop in [*sorted(cuts), 150]:
        known = members[rows.index[start - 8] : rows.index[stop - 1]]
        history, start = history.update(rows[start - overlap : stop], members=known), stop
        if stop % 11 == 0:
            history.save(tmp_path / "history.npz")
            history = cm.load(tmp_path / "history.npz")
    assert_same(history, run(rows, members=members, **options))


def test_a_new_ticker_joins_when_it_has_the_rows(prices, assert_same):
    late = prices.copy()
    late.iloc[:130, -1] = np.nan
    history = run(late.iloc[:125, :-1], step=40).update(late.iloc[125]).update(late[126:])
    assert_same(history, run(late, step=40))
    # One that brings its own past need not wait, and changes no earlier window.
    history = run(prices.iloc[:125, :-1], step=40).update(prices)
    assert history.universe["SIM023"].tolist() == [False, *[True] * 5]


def test_returns_may_follow_prices(prices):
    returns, whole = prices.pct_change(), run(prices[:135])
    history = run(prices[:125]).update(returns[120:135], given="simple")
    np.testing.assert_allclose(history.residuals, whole.residuals, atol=1e-9)
    with pytest.raises(ValueError, match="disagree"):
        history.update(2 * returns[130:140], given="simple")
    with pytest.raises(ValueError, match='needs given="simple"'):
        run(returns[:125], given="simple").update(prices[125:], given="prices")


def test_rows_that_do_not_follow_are_refused(prices, assert_same):
    history = run(prices[:125].drop(prices.index[110]))
    assert_same(history, history.update(prices[115:125]))
    for rows, message in [
        (prices[120:130] * 1.01, "disagree with the history: SIM000"),
        (prices[105:130], "never saw that day"),
        (prices[125:130].add_suffix(".T"), "none of these tickers"),
        (prices[125:130] / 1000, "ten times"),
    ]:
        with pytest.raises(ValueError, match=message):
            history.update(rows)


def test_membership_of_the_past_cannot_change(prices):
    members = pd.DataFrame(True, prices.index[:1], prices.columns)
    with pytest.raises(ValueError, match="whether SIM003 was a member"):
        run(prices[:125], members=members).update(
            prices[125:], members=members.assign(SIM003=False)
        )


def test_a_split_is_asked_about_the_day_after_and_the_answer_is_kept(prices, assert_same):
    split = prices[:150].copy()
    split.iloc[126:, 0] /= 2
    history = run(split[:126]).update(split[126:127])
    with pytest.raises(cm.SplitError, match="SIM000"):
        history.update(split[127:128])
    choice = {("SIM000", split.index[126]): "adjust"}
    assert_same(
        history.update(split[127:128], splits=choice).update(split), run(split, splits=choice)
    )


def test_only_what_is_new_is_warned_of(dirty, recwarn):
    history = run(dirty[:300], splits="keep", step=100)
    recwarn.clear()
    history.update(dirty[300:301])
    assert recwarn
    recwarn.clear()
    history.update(dirty[:301]).update(dirty[301:303])
    assert len(recwarn) == 1
