"""The next day: joining rows to a model, and what may go wrong with them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


def assert_same(one, other, **options):
    options = options or {"check_exact": True}
    for ask in "returns", "residuals", "alerts", "exposures":
        pd.testing.assert_frame_equal(getattr(one, ask), getattr(other, ask), **options)
    pd.testing.assert_frame_equal(one.covariance(), other.covariance(), **options)


def test_later_days_are_the_portfolios_returns(model, prices, returns):
    later = model.update(prices[700:])
    assert (model.as_of, later.as_of) == tuple(prices.index[[699, -1]])
    pd.testing.assert_frame_equal(later.exposures, model.exposures)
    pd.testing.assert_frame_equal(later.returns, returns @ model.portfolios.T)
    pd.testing.assert_frame_equal(later.residuals, returns - later.returns @ model.exposures.T)
    assert not np.allclose(later.covariance(), model.covariance())


faults = st.tuples(
    st.integers(700, 729),
    st.integers(1, 12),
    st.integers(0, 59),
    st.sampled_from([np.nan, 0, 0.5, 3]),
)


@given(st.lists(faults, max_size=8), st.sets(st.integers(701, 729)), st.integers(0, 9))
def test_any_batches_give_the_same_bits(market, model, faults, cuts, overlap):
    prices = market.prices[:730].copy()
    for row, length, column, factor in faults:
        prices.iloc[row : row + length, column] *= factor
    stepped, start = model, 700
    for stop in [*sorted(cuts), 730]:
        stepped, start = stepped.update(prices[start - overlap : stop]), stop
    assert_same(stepped, model.update(prices[700:]))


def test_rows_in_any_form(model, prices, returns):
    expected = model.update(prices[700:702])
    assert_same(model.update(prices.iloc[700]).update(prices.iloc[701]), expected)
    assert_same(model.update(prices[:702].iloc[::-1, ::-1]), expected)
    assert_same(model.update(prices[700:702].stack().rename("close").reset_index()), expected)
    for later in (
        model.update(returns[690:701], given="simple"),
        model.update(100 * np.log1p(returns[699:701]), given="log_percent"),
        model.update(cm.returns(prices[690:702])),
        model.update(returns[699:700], given="simple").update(prices[700:702]),
    ):
        assert_same(later, expected, atol=1e-12)
    assert expected.update(prices[650:702]) is expected


def test_a_model_of_returns_needs_its_last_days_prices(model, prices, returns):
    bare = cm.factors(returns[:699])
    with pytest.raises(ValueError, match="Include the prices of 2017-09-07"):
        bare.update(prices[700:])
    assert_same(bare.update(prices[699:750]).update(prices[750:]), model.update(prices), atol=1e-9)
    array = cm.factors(returns[:699].to_numpy()).update(prices[699:].to_numpy())
    np.testing.assert_allclose(array.returns, model.update(prices).returns, atol=1e-9)


@pytest.mark.parametrize(
    ("rows", "factor"), [(slice(699, 700), 1.01), (695, 2), (slice(700), 0.99)]
)
def test_rows_that_disagree_are_refused(model, prices, returns, rows, factor):
    prices.iloc[rows, 7] *= factor
    with pytest.raises(ValueError, match="disagree with the model: SIM007"):
        model.update(prices[690:])
    returns.iloc[698, 7] += 0.001
    with pytest.raises(ValueError, match="disagree with the model: SIM007"):
        model.update(returns[698:], given="simple")


def test_the_prices_that_were_cleaned_still_agree(prices):
    prices.iloc[:600, 0] *= 2
    prices.iloc[650, 1] /= 100
    prices.iloc[660:663, 2] = np.nan
    model = cm.factors(cm.returns(prices[:700], splits="adjust"))
    assert_same(model.update(prices), model.update(prices[700:]))


def test_wrong_input_is_refused(model, prices, returns):
    for data, message in [
        (returns[699:], "returns"),
        (returns[699:700].abs(), "returns"),
        (prices[700:].add_prefix("X"), "none of these tickers"),
        (prices[700:].to_numpy(), "needs a frame"),
        (prices[700:].reset_index(drop=True), "labelled like"),
        (prices.iloc[700].rename(None), "date as its name"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.update(data)
    with pytest.raises(ValueError, match="prices"):
        model.update(prices[700:701], given="simple")


def test_a_halt_a_delisting_and_a_new_ticker_disturb_no_other_stock(model, prices):
    whole = model.update(prices[700:])
    prices.iloc[710:730, 0], prices.iloc[750:, 30], prices["NEW"] = np.nan, np.nan, 50.0
    later = model.update(prices[700:])
    assert later.left_out == {"NEW": "it came after the fit"}
    assert later.residuals.isna().sum().to_dict() == dict.fromkeys(whole.residuals, 0) | {
        "SIM000": 20,
        "SIM030": 50,
    }
    others = whole.residuals.columns.drop(["SIM000", "SIM030"])
    assert (later.residuals - whole.residuals)[others][699:].std().max() < 0.2 * 0.01
    np.testing.assert_allclose(*(np.diag(m.covariance())[1:30] for m in (later, whole)), rtol=0.05)
    # The return that ends the halt is measured from where the factors would have taken the stock.
    expected = later.returns[709:730].sum() @ later.exposures.loc["SIM000"]
    jump = prices.iloc[730, 0] / prices.iloc[709, 0] - 1
    assert later.residuals.iloc[729, 0] == pytest.approx(jump - expected)


def test_a_split_is_an_alert_and_nothing_else(model, prices):
    whole, day = model.update(prices[700:706]), prices.index[703]
    prices.iloc[703:, 5] /= 2
    later = model.update(prices[700:706])
    alert = later.alerts.set_index(["date", "name"]).loc[day, "SIM005"]
    assert (alert["kind"], alert["sigmas"] < -20) == ("jump", True)
    assert (later.returns - whole.returns).abs().max(axis=None) < 0.005
    np.testing.assert_allclose(
        np.diag(later.covariance(1)), np.diag(whole.covariance(1)), rtol=0.25
    )
    for splits in "adjust", {("SIM005", str(day.date())): 2}:
        assert_same(model.update(prices[700:706], splits=splits), whole, atol=1e-12)
    with pytest.raises(ValueError, match="no jump there"):
        model.update(prices[700:706], splits={("SIM009", str(day.date())): "adjust"})


def test_an_alerts_sigmas_use_the_forecast_of_the_day_before(model, prices):
    later = model.update(prices[700:701] * 0.85)
    alert = later.alerts.set_index(["date", "name"]).loc[later.as_of, "market"]
    expected = later.returns["market"].iloc[-1] / model.table()["volatility"]["market"]
    assert alert["sigmas"] == pytest.approx(expected)
    assert later.table()["volatility"]["market"] > 1.5 * model.table()["volatility"]["market"]


def test_a_weekly_model_waits_for_the_week_to_end(prices):
    friday = np.flatnonzero(prices.index.day_of_week == 4)[-6]
    model = stepped = cm.factors(cm.returns(prices[: friday + 1], frequency="weekly"))
    for row in range(friday + 1, friday + 11):
        stepped = stepped.update(prices[row - 1 : row + 1])
        assert stepped.as_of.day_of_week == 4
    assert_same(stepped, model.update(prices[: friday + 11]))
    weekly = prices[friday : friday + 11 : 5].pct_change()[1:]
    np.testing.assert_allclose(stepped.returns[-2:], weekly @ model.portfolios.T)


def test_old_days_are_forgotten_and_the_rest_stay_as_they_were():
    prices = cm.simulate_market(12, 1400).prices
    first = cm.factors(cm.returns(prices[:201]))
    model = first.update(prices[201:900]).update(prices[900:1399]).update(prices[1399:])
    assert len(model.returns) == 200 + 756
    assert_same(model, first.update(prices[201:]))
    earlier, recent = (
        first.update(prices[201:900]).alerts,
        slice(*map(str, prices.index[[450, 899]])),
    )
    pd.testing.assert_frame_equal(*(a.set_index("date")[recent] for a in (model.alerts, earlier)))
    with pytest.raises(ValueError, match="first day that the model remembers"):
        model.attribute({"SIM001": 1}, prices.index[100])


def test_one_row_is_dated_as_the_fits_rows_were(prices):
    evenings = prices.set_axis((prices.index - pd.Timedelta(hours=1)).tz_localize("UTC"))
    model = cm.factors(cm.returns(evenings[:700]))
    assert model.update(evenings[700:701]).as_of == prices.index[700]
    minutes = prices.set_axis(pd.date_range("2024-01-02 09:30", periods=800, freq="min"))
    model = cm.factors(minutes[:700].pct_change()[1:])
    assert model.update(minutes.pct_change()[700:701], given="simple").as_of == minutes.index[700]
