import html
import re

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
def model(clean):
    return cm.factors(clean)


@pytest.fixture(scope="session")
def book():
    return {"SIM001": 0.4, "SIM002": 0.3, "SIM008": 0.5, "SIM020": -0.35}


@pytest.fixture(scope="session")
def past():
    """A history in which the stocks of two sectors become one group, and later part again."""
    moves = np.log(cm.simulate_market(24, 900, seed=1, n_shocks=0).prices).diff().fillna(0)
    common = 0.03 * np.random.default_rng(0).normal(size=(300, 1))
    moves.iloc[300:600, :12] = common + 0.005 * np.random.default_rng(1).normal(size=(300, 12))
    return cm.rolling(100 * np.exp(moves.cumsum()), window=150, step=75)


@pytest.fixture(scope="session")
def words():
    def read(path, part=None):
        """What a reader sees of a page, or of one of its parts, before its script runs."""
        text = path.read_text("utf-8")
        body = text[text.index("<body>") : text.index("<script")]
        if part is not None:
            body = re.search(rf'<(\w+)[^>]* id="{part}".*?</\1>', body, re.DOTALL)[0]
        body = re.sub(r"</?(time|a|span)\b[^>]*>", "", body)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())

    return read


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
