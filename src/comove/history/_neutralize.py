"""Taking a signal's factor or group exposure out, with what was known at each date."""

import numpy as np
import pandas as pd

from comove._frames import as_dates, as_frame, holds_dates
from comove.history._members import comparable
from comove.history._tables import Tables
from comove.panel import Frame, near_spellings
from comove.runtime._blas import serial_blas
from comove.runtime._messages import listed


def neutralize(tables: Tables, signal: Frame, by: str) -> pd.DataFrame:
    """See :meth:`comove.History.neutralize`."""
    if not hasattr(signal, "columns"):
        raise ValueError(f"signal must be a frame of dates x tickers, not {type(signal).__name__}")
    frame, as_of = as_frame(signal), tables.as_of
    if holds_dates(frame.index) != holds_dates(as_of):
        raise ValueError("the signal and the history must both have dates down their rows")
    if len(unknown := frame.columns[~frame.columns.isin(tables.tickers)]) == frame.shape[1]:
        raise ValueError(
            f"none of the signal's tickers ({listed(map(repr, unknown), 3)}) is in the history"
            + near_spellings(unknown.tolist(), tables.tickers.tolist())
        )
    values = frame.to_numpy(np.float64, na_value=np.nan)
    if np.isinf(values).any():
        raise ValueError("the signal holds infinity; use NaN where it has no value")
    dates, known = comparable(as_dates(frame.index) if holds_dates(as_of) else frame.index, as_of)
    windows = known.searchsorted(dates, side="right") - 1
    in_signal, result = frame.columns.get_indexer(tables.tickers), np.full(values.shape, np.nan)

    for at in np.unique(windows[windows >= 0]):
        window = tables.windows[at]
        if by == "factors" and window.factors is not None:
            columns, exposures = window.factors.fit.columns, window.factors.fit.exposures
        elif by == "groups" and window.groups is not None:
            columns, exposures = window.columns, window.groups[:, None] == np.unique(window.groups)
        else:
            continue
        given = in_signal[columns] >= 0
        cells = np.ix_(np.flatnonzero(windows == at), in_signal[columns[given]])
        with serial_blas:
            result[cells] = _residuals(values[cells], exposures[given].astype(np.float64))
    return pd.DataFrame(result, frame.index, frame.columns, copy=False)


def _residuals(signals: np.ndarray, exposures: np.ndarray) -> np.ndarray:
    """Each row less its least-squares fit on the exposures, among the stocks that it has."""
    basis, last = exposures, None
    for row in signals:
        has = ~np.isnan(row)
        if has.any():
            if last is None or (has != last).any():
                left, sizes, _ = np.linalg.svd(exposures[has], full_matrices=False)
                basis, last = left[:, sizes > 1e-10 * sizes[0]], has
            row[has] -= basis @ (row[has] @ basis)
    return signals
