"""Joining later prices or returns to a model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from comove._backend import choose_backend
from comove._frames import followed_by
from comove.cleaning._gaps import unusable
from comove.cleaning._jumps import Jumps, require_settled
from comove.cleaning._quotes import Prices, as_given
from comove.cleaning._result import Returns
from comove.cleaning._splits import Choices, Splits, check_split_keys, check_splits
from comove.io._options import Given
from comove.io._sessions import Clock
from comove.io._timeline import FREQUENCIES, period_ends, wall_clock, window
from comove.panel import Column, Table
from comove.risk._daily import advance
from comove.risk._overlap import check_growth, check_prices
from comove.risk._state import Feed
from comove.runtime._blas import serial_blas
from comove.runtime._messages import listed, spell

if TYPE_CHECKING:
    from comove.risk._model import FactorModel


def updated(
    model: FactorModel[Table, Column], data: Prices, given: Given, splits: Splits
) -> FactorModel[Table, Column]:
    """See :meth:`comove.FactorModel.update`."""
    check_splits(splits)
    if isinstance(data, Returns):
        data, given = data._ragged_as("simple"), "simple"
    are_prices = given == "prices"
    values, dates, unknown = _matched(model, data, given)
    seen = _count_seen(model, dates, are_prices)
    if seen:
        (check_prices if are_prices else check_growth)(model, values[:seen], dates[:seen])
    if seen == len(values):
        return model

    feed, prices, dates = model._feed, values[seen:], dates[seen:]
    if not are_prices:
        feed, prices = _compounded(feed, prices)
    elif not feed.quoted:
        feed = _rescaled(feed, values[:seen])
    refuse_other_scale(prices, feed.position.prices)
    if not (traded := ~unusable(prices).all(axis=1)).all():
        prices, dates = prices[traded], dates[traded]
    if feed.held_dates is not None:
        prices, dates = np.vstack([feed.held, prices]), feed.held_dates.append(dates)

    ends = np.arange(len(prices))
    if feed.frequency is not None and len(prices):
        ends = finished_periods(dates, feed.frequency)
    used = ends[-1] + 1 if len(ends) else 0
    feed = feed._replace(
        held=prices[used:].copy(), held_dates=dates[used:] if used < len(dates) else None
    )
    left_out = dict(model._left_out)
    for ticker in unknown:
        left_out.setdefault(ticker, "it came after the fit")
    model = replace(model, _feed=feed, _left_out=left_out)
    return _with_splits(model, prices[:used], dates[:used], ends, splits) if used else model


def _with_splits(
    model: FactorModel[Table, Column],
    prices: np.ndarray,
    dates: pd.Index,
    ends: np.ndarray,
    splits: Splits,
) -> FactorModel[Table, Column]:
    later = dates if len(ends) == len(dates) else dates[ends]
    if isinstance(splits, str | None):
        return advanced(model, prices, ends + 1, later, Choices(splits or "", []))[0]
    days, tickers = model._dates[-1:].append(dates), pd.Index(model._labels.stocks(model._columns))
    check_split_keys(splits, tickers.append(pd.Index(model._left_out)), None, None)
    choices = Choices.of(splits, days, tickers, unusable(np.vstack([prices[:1], prices])))
    model, jumps = advanced(model, prices, ends + 1, later, choices)
    pinned = choices._replace(named=[each for each in choices.named if each.pinned])
    require_settled(jumps.where(jumps.verdict != ""), np.empty(0), pinned, days, tickers)
    return model


def advanced(
    model: FactorModel[Table, Column],
    prices: np.ndarray,
    ends: np.ndarray,
    dates: pd.Index,
    choices: Choices,
) -> tuple[FactorModel[Table, Column], Jumps]:
    """The model after the periods that end on ``dates``. See ``advance`` for the rest."""
    feed, labels, record = model._feed, model._labels, model._record
    with serial_blas:
        rows, position, jumps = advance(
            model._structure, feed.position, prices, ends, choices, catch_up=feed.quoted
        )
    extended = record.extended(rows, choose_backend(model._options.backend).risk)
    forgotten = record.n_days + len(ends) - extended.n_days
    if labels.dates is not None:
        dates = followed_by(labels.dates, dates)
        labels = replace(labels, dates=dates[forgotten:])
    mended = feed.mended.copy()
    mended[jumps.column[jumps.verdict == "adjust"]] = True
    feed = feed._replace(position=position, mended=mended, forgotten=feed.forgotten + forgotten)
    return replace(model, _labels=labels, _record=extended, _feed=feed), jumps


def rows_between(model: FactorModel[Table, Column], start: object, end: object) -> slice:
    """The model's rows from ``start`` to ``end``, unless it has forgotten some of them."""
    dates = model._dates
    rows = window(dates, start, end)
    if model._feed.forgotten and start is not None and rows.start == 0:
        try:
            window(dates[:1], None, start)
        except ValueError:
            raise ValueError(
                f"start= is before {spell(dates[0])}, the first day that the model remembers"
            ) from None
    return rows


def finished_periods(dates: pd.Index, frequency: str) -> np.ndarray:
    """The last row of each period, but not of one that tomorrow's row could still belong to."""
    ends, clock = period_ends(dates, frequency), wall_clock(dates)
    today = clock[-1]
    tomorrow = today + (pd.offsets.BDay() if clock.day_of_week.max() < 5 else pd.offsets.Day())
    code = FREQUENCIES[frequency]
    over = today == today.normalize() and tomorrow.to_period(code) != today.to_period(code)
    return ends if over else ends[:-1]


def as_row(data: Prices) -> Prices:
    """One day's prices as a frame of one row, if they come as a Series by ticker or a vector."""
    if isinstance(data, pd.Series) and data.index.dtype.kind != "M":
        if data.name is None:
            raise ValueError("a Series of one day's prices needs that day's date as its name")
        return pd.DataFrame(data.to_numpy()[None], pd.Index([data.name]), data.index, copy=False)
    return data[None] if isinstance(data, np.ndarray) and data.ndim == 1 else data


def _matched(
    model: FactorModel[Any, Any], data: Prices, given: Given
) -> tuple[np.ndarray, pd.Index, list[Hashable]]:
    """Prices, or one plus each return, in the model's order; their dates; and the other tickers."""
    labels, bare = model._labels, isinstance(data, np.ndarray | list)
    quotes = as_given(as_row(data), given, clock=_clock(model))
    values, dates = quotes.values, quotes.dates
    if given != "prices":
        values = growth_of(values, given)
    if labels.tickers is None:
        count = labels.n_stocks
        if values.shape[1] != count:
            raise ValueError(f"there are {values.shape[1]} columns, and the fit had {count}")
        first = model._dates[-1] + (given != "prices" or model._feed.quoted)
        return values.take(model._columns, axis=1), pd.RangeIndex(first, first + len(values)), []
    if bare:
        raise ValueError("this model has tickers and dates, so it needs a frame, not an array")
    columns, unknown = np.arange(labels.n_stocks), []
    if not quotes.tickers.equals(labels.tickers):
        columns = quotes.tickers.get_indexer(labels.tickers)
        if (columns < 0).all():
            raise ValueError(
                f"none of these tickers ({listed(map(repr, quotes.tickers), 3)}) is among the "
                f"model's ({listed(map(repr, labels.tickers), 3)})"
            )
        unknown = quotes.tickers.delete(columns[columns >= 0]).tolist()
    columns = columns[model._columns]
    return np.where(columns < 0, np.nan, values.take(columns, axis=1)), dates, unknown


def growth_of(returns: np.ndarray, given: Given) -> np.ndarray:
    """One plus each simple return. A loss of everything leaves a trace, so that it is a jump."""
    moves = returns / 100 if given.endswith("percent") else returns
    growth = np.exp(moves) if given.startswith("log") else 1 + moves
    return np.where(np.isinf(growth), np.nan, growth.clip(1e-6))


def _clock(model: FactorModel[Any, Any]) -> Clock | None:
    """A row or two cannot show how a source stamps its bars, so the fit's rows say it."""
    dates = model._labels.dates
    if model._feed.clock is not None or not isinstance(dates, pd.DatetimeIndex):
        return model._feed.clock
    return Clock(intraday=dates.tz is not None or not dates[-3:].is_normalized)


def _count_seen(model: FactorModel[Any, Any], dates: pd.Index, are_prices: bool) -> int:
    """How many of the rows are not after the last that the model has seen."""
    feed = model._feed
    last = (model._dates if feed.held_dates is None else feed.held_dates)[-1]
    try:
        seen = 0 if dates[0] > last else int(np.count_nonzero(dates <= last))
    except TypeError:
        raise ValueError(
            f"these rows are labelled like {dates[0]!r}, and the model's like {last!r}"
        ) from None
    unjoined = are_prices and not feed.quoted and seen < len(dates)
    if unjoined and (not seen or dates[seen - 1] != last):
        raise ValueError(
            f"the model has seen returns, so it knows no price to start from. Include the prices "
            f'of {spell(last)}, its last day, or pass returns with given="simple"'
        )
    return seen


def _compounded(feed: Feed, growth: np.ndarray) -> tuple[Feed, np.ndarray]:
    """Prices that go on from the feed's last, or from 1. They are no longer real quotes."""
    position = feed.position._replace(prices=np.nan_to_num(feed.position.prices, nan=1))
    steps = np.vstack([last_usable(feed.held, position.prices), np.nan_to_num(growth, nan=1)])
    prices = np.where(np.isnan(growth), np.nan, steps.cumprod(axis=0)[1:])
    return feed._replace(position=position, quoted=False), prices


def _rescaled(feed: Feed, quotes: np.ndarray) -> Feed:
    """The feed with its compounded prices brought to the level of the last of these ``quotes``."""
    prices = np.nan_to_num(feed.position.prices, nan=1)
    scale = last_usable(quotes, np.full(len(prices), np.nan)) / last_usable(feed.held, prices)
    position = feed.position._replace(prices=prices * scale)
    return feed._replace(position=position, held=feed.held * scale, quoted=True)


def last_usable(prices: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Each column's last usable price, if it has one."""
    rows = np.vstack([otherwise, prices])[::-1]
    return np.where(unusable(rows), np.nan, rows)[
        unusable(rows).argmin(0), np.arange(len(otherwise))
    ]


def refuse_other_scale(prices: np.ndarray, last: np.ndarray) -> None:
    """No market falls or rises tenfold in one row."""
    with np.errstate(divide="ignore", invalid="ignore"):  # A vendor may write 0 for no price.
        ratio = prices[0] / last
    if 2 * np.count_nonzero((ratio < 0.1) | (ratio > 10)) > np.count_nonzero(ratio == ratio):
        raise ValueError(
            "most of these prices are over ten times as high or as low as the last. If "
            'they are returns, say which with given="simple"'
        )
