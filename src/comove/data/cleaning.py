"""From prices to complete returns."""

from typing import Any

import pandas as pd

from comove.data.frames import as_frame
from comove.data.kinds import KINDS, to_returns
from comove.data.result import Returns
from comove.runtime.checks import check_choice


def returns(data: Any, kind: str = "log", *, max_gap: int | None = 5) -> Returns:
    """Fill short gaps, leave out the stocks that are still incomplete, and take returns."""
    filled = as_frame(data).sort_index().astype(float).ffill(limit=max_gap)
    prices = filled.dropna(axis=1)
    values = to_returns(prices.to_numpy(), check_choice(kind, "kind", KINDS))
    audit = pd.DataFrame(
        [(name, pd.NaT, "gap", "left out") for name in filled.columns.difference(prices.columns)],
        columns=["ticker", "date", "finding", "action"],
    )
    return Returns(pd.DataFrame(values, prices.index[1:], prices.columns), kind, audit, prices)
