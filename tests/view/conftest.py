import numpy as np
import pandas as pd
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


@pytest.fixture(scope="session")
def minutes():
    """Returns of 3 stocks on 30,000 uneven minutes, with two shocks side by side."""
    random = np.random.default_rng(0)
    moves = random.standard_t(4, (30_001, 3)) @ (np.eye(3) + 0.3) * 1e-4
    moves[[12_011, 12_013], 1] = 0.02, 0.03
    times = pd.Timestamp("2024-01-02") + pd.to_timedelta(
        random.integers(1, 4, 30_001).cumsum(), "m"
    )
    return cm.returns(pd.DataFrame(100 * np.exp(moves.cumsum(axis=0)), times, [*"ABC"]))
