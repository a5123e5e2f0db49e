import numpy as np
import pandas as pd
import pytest

import comove as cm


@pytest.fixture(scope="session")
def prices():
    """Clean prices. Tests share them, and must copy them before any change."""
    return cm.simulate_market(n_stocks=24, n_days=330, seed=3, n_sectors=3).prices


@pytest.fixture(scope="session")
def dirty(prices):
    """Faults of every kind, placed about the as-of rows 100, 120, 140 and so on."""
    values = prices.to_numpy().copy()
    values[120, 0] *= 3.4  # bad ticks: on an as-of row, the row before it and the row after it
    values[139, 1] *= 0.1
    values[161, 2] *= 2
    values[179:183, 3] = np.nan  # a gap across an as-of row
    values[198:, 4] = np.nan  # a delisting that is not yet plain on the as-of row
    values[:121, 5] = np.nan  # a listing the day after an as-of row
    values[205:217, 6] = np.nan  # a long halt
    values[200:, 7] /= 2  # splits: on an as-of row, and between two
    values[233:, 8] /= 3
    values[[130, 240], 9] = 0, np.inf
    values[249, 10:22] = np.nan  # a holiday on one exchange
    values[310] = np.nan
    return pd.DataFrame(values, prices.index, prices.columns)


@pytest.fixture(scope="session")
def assert_same():
    """Checks that two histories hold the same bits, in all that is dated up to ``until``."""

    def known(history, name, until):
        table = history.table(name)
        for column in {"as_of", "date"} & set(table) if until is not None else ():
            table = table[~(table[column] > until)]
        keys = [key for key in ("as_of", "date", "ticker") if key in table]
        return table.sort_values(keys, kind="stable", ignore_index=True)

    def check(first, second, until=None):
        assert first.table_names == second.table_names
        for name in first.table_names:
            ours, theirs = known(first, name, until), known(second, name, until)
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=name)

    return check
