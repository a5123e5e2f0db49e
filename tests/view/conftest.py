import pytest

import comove as cm


@pytest.fixture(scope="session")
def market():
    return cm.simulate_market(24, 300, seed=1)


@pytest.fixture(scope="session")
def clean(market):
    return cm.returns(market.prices)


@pytest.fixture(scope="session")
def ica(clean):
    return cm.jade(clean)


@pytest.fixture(scope="session")
def net(clean):
    return cm.network(clean)
