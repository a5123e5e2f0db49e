"""A fixed structure applied to the days after its fit, one at a time.

Cleaning may look at the next day, and that is not allowed here. So a day is judged from its own
prices and earlier ones, nothing that is said of it is taken back, and it comes out the same to the
last bit however the days are batched.
"""

from typing import NamedTuple

import numpy as np

from comove._kinds import Kind, to_returns
from comove.cleaning._gaps import unusable
from comove.cleaning._jumps import Jumps, judge_jumps
from comove.cleaning._splits import Choices
from comove.risk._record import JUMP, Rows, Series
from comove.risk._state import Position
from comove.risk._structure import Structure

_SHORT_HALT = 6  # rows that a return may span, as over a holiday, and still count in the factors
_WORTH_JUDGING = 0.3  # the range of a day's log returns


class Advanced(NamedTuple):
    """The new rows, where they leave each stock, and the large jumps, by row of the prices."""

    rows: Rows
    position: Position
    jumps: Jumps


def advance(
    structure: Structure,
    position: Position,
    prices: np.ndarray,
    ends: np.ndarray,
    choices: Choices,
    kind: Kind = "simple",
    catch_up: bool = True,
) -> Advanced:
    """The returns from ``position`` to each of the rows ``ends`` of ``prices``, explained.

    Rows count from 1, since the position is row 0. A split-like jump is that stock's residual
    alone, and so is the return that ends a long halt. After any gap, a return is measured from
    where the factors would have taken the stock, unless prices do not ``catch_up`` because they
    were compounded from returns.
    """
    filled = np.vstack([position.prices, prices])
    missing = unusable(filled)
    for row in 1 + np.flatnonzero(missing[1:].any(axis=1)):
        np.copyto(filled[row], filled[row - 1], where=missing[row])
    last_prices = filled[-1].copy()
    jumps = _judge(filled, missing, choices)
    if (splits := jumps.where(jumps.verdict == "adjust")).row.size:
        for column, row, ratio in zip(splits.column, splits.row, splits.ratio, strict=True):
            filled[row:, column] *= ratio  # Prices stay in the units of the fit.
    doubtful = jumps.where(is_doubtful(jumps))

    bounds = np.r_[0, ends]
    returns = to_returns(filled[bounds], kind)
    returns[np.logical_and.reduceat(missing, bounds[:-1] + 1)] = np.nan
    spans = np.ones(returns.shape, np.int16)
    spans[ends.searchsorted(doubtful.row), doubtful.column] = JUMP
    values = np.empty((len(ends), len(structure.portfolios) + 2 * len(last_prices)))
    series, (_, missed, expected) = Series.of(values, len(last_prices)), position
    series.returns[:] = returns
    # Most days have no fault and follow no gap. Each gets a product of its own, as it would alone.
    gaps = np.isnan(returns).any(axis=1)
    faulty = gaps | np.r_[missed.any(), gaps[:-1]] | (spans == JUMP).any(axis=1)
    found = returns[~faulty, None] @ structure.portfolios.T
    series.factors[~faulty] = found[:, 0]
    series.residuals[~faulty] = returns[~faulty] - (found @ structure.exposures.T)[:, 0]
    for day, today in zip(np.flatnonzero(faulty), returns[faulty], strict=True):
        spans[day] *= (1 + catch_up * missed).clip(1, 2**14).astype(np.int16)
        expected = catch_up * expected
        known = np.where(
            (spans[day] != JUMP) & (spans[day] <= _SHORT_HALT), today - expected, np.nan
        )
        series.factors[day] = factors = structure.factor_returns(known[None])[0]
        expected = expected + structure.exposures @ factors
        series.residuals[day] = today - expected
        absent = np.isnan(today)
        missed, expected = (missed + 1) * absent, expected * absent
    spans[np.isnan(returns)] = 1
    return Advanced(Rows(values, spans), Position(last_prices, missed, expected), jumps)


def is_doubtful(jumps: Jumps) -> np.ndarray:
    """Which jumps may be a split or a bad tick. Only tomorrow could tell."""
    return (jumps.verdict != "adjust") & ((jumps.ratio > 0) | (np.abs(jumps.size) >= np.log(2)))


def _judge(filled: np.ndarray, missing: np.ndarray, choices: Choices) -> Jumps:
    moves = to_returns(filled, "log")
    spread = np.fmax.reduce(moves, 1, initial=0) - np.fmin.reduce(moves, 1, initial=0)
    rows = {*(1 + np.flatnonzero(spread > _WORTH_JUDGING)).tolist()}
    rows.update(each.start for each in choices.named if each.pinned and each.start < len(filled))
    nothing = np.empty(0, int)
    found = [Jumps(nothing, nothing, np.empty(0), np.empty(0, object), np.empty(0))]
    for row in sorted(rows):
        day = moves[row - 1 : row], missing[row - 1 : row + 1], choices.from_row(row - 1)
        jumps = judge_jumps(*day, daily=True)
        found.append(jumps._replace(row=jumps.row + row - 1))
    return Jumps(*map(np.concatenate, zip(*found, strict=True))) if rows else found[0]
