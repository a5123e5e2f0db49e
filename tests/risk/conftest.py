import pytest

import comove as cm


@pytest.fixture(scope="session")
def market():
    return cm.simulate_market(60, 800, seed=3)


@pytest.fixture
def prices(market):
    return market.prices.copy()


@pytest.fixture
def returns(market):
    return market.prices.pct_change().iloc[1:]


@pytest.fixture(scope="session")
def model(market):
    """Fitted to the first 700 prices."""
    return cm.factors(cm.returns(market.prices[:700]))
