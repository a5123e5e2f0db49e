"""Checking that the rows which a model is given again are those that it has seen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from comove.cleaning._gaps import unusable
from comove.risk._record import Series
from comove.runtime._messages import spell

if TYPE_CHECKING:
    from comove.risk._model import FactorModel

_AGREE = 2e-6  # Returns are often saved to six decimals.
_MENDED = 0.18  # Cleaning changes no smaller move than this, in log terms.


def check_prices(model: FactorModel[Any, Any], prices: np.ndarray, dates: pd.Index) -> None:
    """Refuse ``prices`` whose returns, or whose latest level, differ from the model's."""
    feed, prices = model._feed, np.where(unusable(prices), np.nan, prices)
    known = model._dates[model._dates.searchsorted(dates[0]) :]
    levels = _on(known, prices, dates)
    _check_growth(model, levels[1:] / levels[:-1], known[1:])
    if feed.quoted:
        ours = np.vstack([np.where(feed.position.missed, np.nan, feed.position.prices), feed.held])
        days = model._dates[-1:]
        days = days if feed.held_dates is None else days.append(feed.held_dates)
        _require_equal(model, "a price", _on(days, prices, dates), ours, days, 0)


def check_growth(model: FactorModel[Any, Any], growth: np.ndarray, dates: pd.Index) -> None:
    """Refuse returns, given as one plus each, that differ from the model's or that it lacks."""
    known = model._dates[model._dates.searchsorted(dates[0]) :]
    if model._feed.frequency is not None:
        levels = _on(known, np.where(np.isnan(growth), np.nan, np.nancumprod(growth, 0)), dates)
        _check_growth(model, levels[1:] / levels[:-1], known[1:])
        return
    skipped = (dates > model._dates[0]) & ~dates.isin(known) & ~np.isnan(growth).all(axis=1)
    if skipped.any():
        raise ValueError(
            f"{spell(dates[skipped][0])} is before the model's last day, but the model never saw "
            "it; fit again"
        )
    _check_growth(model, _on(known, growth, dates), known)


def _on(days: pd.Index, values: np.ndarray, dates: pd.Index) -> np.ndarray:
    rows = dates.get_indexer(days)
    return np.where(rows[:, None] < 0, np.nan, values[rows])


def _check_growth(model: FactorModel[Any, Any], growth: np.ndarray, days: pd.Index) -> None:
    """``days`` are the model's latest."""
    if len(days):
        ours = Series.of(model._record.latest(len(days)).ordinary(), growth.shape[1]).returns
        mended = model._feed.mended & ((np.abs(np.log(growth)) > _MENDED) | (ours == 0))
        _require_equal(model, "a return", np.where(mended, np.nan, growth - 1), ours, days, 1)


def _require_equal(
    model: FactorModel[Any, Any],
    what: str,
    theirs: np.ndarray,
    ours: np.ndarray,
    days: pd.Index,
    offset: int,
) -> None:
    for row, column in np.argwhere(np.abs(theirs - ours) > _AGREE * np.abs(ours + offset))[:1]:
        raise ValueError(
            f"these rows disagree with the model: {model._labels.stocks(model._columns)[column]} "
            f"has {what} of {theirs[row, column]:.8g} on {spell(days[row])}, and had "
            f"{ours[row, column]:.8g}. If the vendor has adjusted its earlier prices, pass the new "
            'days\' returns with given="simple"; if it has corrected them, fit again'
        )
