"""Frames as users hold them, brought to one shape."""

from typing import Any

import pandas as pd


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas or polars frame as a pandas one, with time as its index and unique columns."""
    if not isinstance(data, pd.DataFrame):
        data = pd.DataFrame({name: data[name].to_numpy() for name in data.columns})
    if not data.columns.is_unique:
        raise ValueError(f"column {data.columns[data.columns.duplicated()][0]!r} appears twice")
    if isinstance(data.index, pd.DatetimeIndex):
        return data
    dated = data.select_dtypes(["datetime", "datetimetz"]).columns
    return data.set_index(dated[0]) if len(dated) else data
