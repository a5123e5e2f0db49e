import numpy as np
import pytest

import comove as cm


@pytest.mark.parametrize("shape", [(1, 2), (3, 40), (100, 1250), (1500, 300), (4, 200_000)])
def test_prices_need_no_cleaning(shape):
    prices = cm.simulate_market(*shape).prices
    assert prices.shape == shape[::-1]
    assert cm.returns(prices).audit.empty


def test_the_seed_decides_everything():
    first, again, other = (cm.simulate_market(5, 50, seed) for seed in (1, 1, 2))
    assert first.prices.equals(again.prices)
    assert not first.prices.equals(other.prices)
    assert "Simulated" in repr(first)


def test_industries_lie_within_sectors_and_move_together_most():
    market = cm.simulate_market(60, 2000, n_sectors=3, n_industries=2)
    assert market.sectors.groupby(market.industries).nunique().tolist() == [1] * 6
    pairs = np.triu_indices(60, 1)
    nearness = sum(
        np.equal.outer(*[labels.to_numpy()] * 2)[pairs]
        for labels in (market.sectors, market.industries)
    )
    correlation = cm.returns(market.prices).frame.corr().to_numpy()[pairs]
    means = [correlation[nearness == level].mean() for level in range(3)]
    assert np.diff([0, *means]).min() > 0.07


def test_each_shock_strikes_what_it_says():
    market = cm.simulate_market()
    moves = cm.returns(market.prices).frame
    assert set(market.shocks["scope"]) == {"market", "sector", "stock"}
    for date, scope, sector, ticker, size in market.shocks.itertuples(index=False):
        day = moves.loc[date]
        struck = (
            day
            if scope == "market"
            else day[market.sectors == sector]
            if scope == "sector"
            else day[ticker]
        )
        assert np.mean(struck) == pytest.approx(size, abs=0.05)


def test_too_many_sectors():
    with pytest.raises(ValueError, match="cannot fill"):
        cm.simulate_market(4, n_sectors=5)


def test_a_market_cannot_be_changed_through_its_tables():
    market = cm.simulate_market(6, 50)
    for name in "prices", "sectors", "industries", "shocks":
        table = getattr(market, name)
        table.drop(table.index[0], inplace=True)
        table.iloc[0] = table.iloc[-1]
        assert getattr(market, name).equals(getattr(cm.simulate_market(6, 50), name))


def test_labels_give_each_stock_its_own_name_and_follow_the_sectors():
    market = cm.simulate_market(600, 5, n_industries=2)
    labels = market.labels
    assert labels["name"].is_unique
    assert labels["sector"].factorize()[0].tolist() == market.sectors.tolist()
    assert labels["industry"].factorize()[0].tolist() == market.industries.tolist()
