"""Reading an index's members through time."""

import numpy as np
import pandas as pd

from comove.io._files import Source
from comove.io._options import Hints
from comove.io._reading import read_table
from comove.io._sessions import Clock
from comove.runtime._messages import spell


def read_members(
    source: Source,
    *,
    dates: bool = True,
    dayfirst: bool | None = None,
    encoding: str | None = None,
    clock: Clock | None = None,
) -> pd.DataFrame:
    """A table of dates x tickers as booleans, oldest first. An empty cell means no."""
    hints = Hints(
        wide=True, flags=True, dates=dates, dayfirst=dayfirst, encoding=encoding, clock=clock
    )
    try:
        flags = read_table(source, hints)
    except ValueError as error:
        needs = "Members need a column of dates, and one of 1 and 0 for each ticker"
        raise ValueError(f"{error}. {needs}") from None
    values = flags.to_numpy()
    for row, column in np.argwhere(~np.isnan(values) & (values != 0) & (values != 1))[:1]:
        raise ValueError(
            f"members must hold True and False, or 1 and 0, but {flags.columns[column]} has "
            f"{values[row, column]:g} on {spell(flags.index[row])}"
        )
    return pd.DataFrame(values == 1, flags.index, flags.columns)
