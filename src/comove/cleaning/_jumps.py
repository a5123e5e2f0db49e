"""Large moves: bad ticks, jumps that may be splits, and the rest."""

from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from comove.cleaning._splits import Choices, unsettled_error
from comove.runtime._messages import spell

# Sizes are log returns, net of the day's median.
_LARGE = 0.38
# A jump is like a split within the first tolerance of a ratio. It is a near miss within the second.
_LIKE, _NEAR = 0.04, 0.07
_LARGEST_SPLIT = 100
_HALVED, _THREE_FOR_TWO = np.log(2 * (1 - _LIKE)), np.log(1.5 * (1 - _LIKE))
# A price is back if it lies this near to where it stood before the tick.
_BACK = 0.2
# Volatility around a jump is that of so many rows each side, over that of half a year each side.
_AROUND, _USUAL = 5, 125
# Around 166 real splits it was never above 2.
_CALM = 2.5


class Jumps(NamedTuple):
    """Moves of ``size`` that end at price ``row`` of ``column``, column by column.

    ``verdict`` is "tick", "adjust", "keep", or "" for one like a split that nothing settles.
    ``ratio`` is the new shares for each old one in the split that it is taken for or like, or 0.
    """

    column: np.ndarray
    row: np.ndarray
    size: np.ndarray
    verdict: np.ndarray
    ratio: np.ndarray

    def where(self, chosen: np.ndarray) -> Self:
        """Some of the jumps."""
        return type(self)(*(part[chosen] for part in self))

    def describe(self) -> list[str]:
        """Each jump in words."""
        texts = []
        for size, verdict, ratio in zip(self.size, self.verdict, self.ratio, strict=True):
            move, like = f"{np.expm1(size):+.0%}", ""
            if ratio:
                split = Fraction(ratio).limit_denominator(1000)
                like = f", like a {split.numerator}-for-{split.denominator} split"
            texts.append(
                f"bad tick: {move}, and then back" if verdict == "tick" else f"jump of {move}{like}"
            )
        return texts

    def undo_splits(self, prices: np.ndarray) -> None:
        """Scale the prices before each jump by its exact ratio, in place. The latest stay."""
        for column, row, ratio in zip(self.column, self.row, self.ratio, strict=True):
            if ratio < 1:
                prices[:row, column] *= 1 / ratio
            else:
                prices[:row, column] /= ratio


def judge_jumps(moves: np.ndarray, missing: np.ndarray, choices: Choices, daily: bool) -> Jumps:
    """The large moves, and those that ``choices`` pins, each with its verdict.

    ``moves`` are the log returns of filled prices, and ``missing`` marks the prices not quoted.
    Over a week or a month, a price that halves and comes back has nearly always really done so,
    so there are bad ticks only if the rows are ``daily`` or finer.
    """
    named = [each for each in choices.named if each.start <= len(moves) and each.stop > 1]
    pins = [(each.column, each.start) for each in named if each.pinned]
    column, row, size = _candidates(moves, missing, pins)
    if not len(row):
        return Jumps(column, row, size, np.empty(0, object), size)
    like, near = _whole_ratios(size, _LIKE), _whole_ratios(size, _NEAR)
    near[np.abs(np.exp(-size) / 1.5 - 1) <= _LIKE] = 1.5

    actions, own, pinned = (
        np.full(len(row), choices.default, object),
        *np.zeros((2, len(row)), bool),
    )
    ratio = like.copy()
    for choice in named:
        covered = (column == choice.column) & (choice.start <= row) & (row < choice.stop)
        if not isinstance(choice.action, str):
            covered &= choice.pinned | (np.abs(np.exp(-size) / choice.action - 1) <= _NEAR)
            ratio[covered] = choice.action
        actions[covered] = choice.action if isinstance(choice.action, str) else "adjust"
        own[covered], pinned[covered] = True, choice.pinned

    # Whoever says "adjust" knows that there are splits, and a split falls on a day with news too.
    # A week's or a month's own move is too large for that to hold, unless the stock is named.
    for at in np.flatnonzero((actions == "adjust") & (ratio == 0) & (near > 0) & (own | daily)):
        if pinned[at] or not volatility_around(moves, column[at], row[at]) > _CALM:
            ratio[at] = near[at]
    verdict = np.where(ratio > 0, actions, "keep")
    shown = (np.abs(size) > _LARGE) | (verdict == "adjust")

    for out, back in _round_trips(column, row, size, missing):
        legs = [out, back]
        if pinned[legs].any():
            continue
        if daily and not (own[legs] & (actions[legs] == "keep")).any():
            verdict[out], shown[back] = "tick", False
        else:
            verdict[legs] = "keep"
    return Jumps(column, row, size, verdict, ratio).where(shown | pinned)


def volatility_around(moves: np.ndarray, column: int, row: int) -> float:
    """A stock's mean absolute return around a jump, over its usual one, or NaN if it has none."""
    sizes = np.abs(moves[max(row - 1 - _USUAL, 0) : row + _USUAL, column])
    distance = np.abs(np.arange(len(sizes)) - min(row - 1, _USUAL))
    usual = (distance > 0) & ~np.isnan(sizes)
    around = usual & (distance <= _AROUND)
    return sizes[around].mean() / sizes[usual].mean() if sizes[around].any() else np.nan


def require_settled(
    jumps: Jumps, moves: np.ndarray, choices: Choices, dates: pd.Index, tickers: pd.Index
) -> None:
    """Refuse a choice that could not be carried out, and ask about the jumps that have none."""
    for key, action, column, start, stop, pinned in choices.named:
        own = jumps.where((jumps.column == column) & (start <= jumps.row) & (jumps.row < stop))
        done = own.where(own.verdict == "adjust")
        left = done.size + np.log(done.ratio)
        if (worse := np.abs(left) > np.maximum(np.abs(done.size), _LARGE)).any():
            raise ValueError(
                f"splits= would turn a move of {np.expm1(done.size[worse][0]):+.0%} into one of "
                f"{np.expm1(left[worse][0]):+.0%} for {key!r}. A ratio is the new shares for each "
                "old one, so 2 is a 2-for-1 split and 0.1 a 1-for-10"
            )
        odd = own.where((own.verdict == "keep") & (own.ratio == 0))
        expected = pinned or action != "adjust" or stop - start < len(dates) or len(odd.row)
        overridden = (own.ratio > 0).any() and action == "adjust"
        if action == "keep" or len(done.row) or overridden or not expected:
            continue
        day = spell(dates[odd.row[0] if len(odd.row) else max(start, 1)])
        found = f" (on {day} it moves by {np.expm1(odd.size[0]):+.0%})" if len(odd.row) else ""
        ratio = np.exp(-odd.size[0]) if len(odd.row) else 1.25
        example = f'("{tickers[column]}", "{day}"): {ratio:.3g}'
        raise ValueError(
            f"splits= names {key!r}, but no jump there is plainly such a split{found}. Give the "
            f"day and the new shares for each old one, as in splits={{{example}}}"
        )
    unsettled = jumps.where(jumps.verdict == "")
    if len(unsettled.row):
        places = zip(unsettled.column, unsettled.row, strict=True)
        table = {
            "ticker": tickers[unsettled.column].to_flat_index(),
            "date": dates[unsettled.row],
            "finding": unsettled.describe(),
            "volatility": [volatility_around(moves, *place) for place in places],
        }
        raise unsettled_error(pd.DataFrame(table))


def _candidates(
    moves: np.ndarray, missing: np.ndarray, pins: list[tuple[int, int]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The column, row and size of each move that is large enough for a split, or is pinned."""
    # The median lies between a day's extremes, so most days need none.
    low, high = np.fmin.reduce(moves, 1, initial=0), np.fmax.reduce(moves, 1, initial=0)
    wide = np.subtract(high, low, out=high) > _THREE_FOR_TWO
    wide[[row - 1 for _, row in pins]] = True
    if not len(days := np.flatnonzero(wide)):
        return days, days, np.empty(0)
    net = np.where(missing[days + 1], np.nan, moves[days])
    net -= _market(net)[:, None]
    chosen = np.abs(net) > _THREE_FOR_TWO
    for column, row in pins:
        chosen[days.searchsorted(row - 1), column] = True
    columns, day = np.nonzero(chosen.T)
    return columns, days[day] + 1, np.nan_to_num(net[day, columns])


def _market(moves: np.ndarray) -> np.ndarray:
    """Each row's median, or 0 where too few stocks are quoted to tell the market from a stock."""
    ordered = np.sort(moves, axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    rows = np.arange(len(moves))
    middle = (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
    return np.where(counts >= 3, middle, 0)


def _whole_ratios(size: np.ndarray, tolerance: float) -> np.ndarray:
    """The n-for-1 or 1-for-n ratio that each jump is within ``tolerance`` of, or 0."""
    ratio = np.exp(np.minimum(np.abs(size), 10))
    whole = np.clip(np.rint(ratio), 2, _LARGEST_SPLIT)
    return np.where(np.abs(ratio / whole - 1) <= tolerance, np.where(size < 0, whole, 1 / whole), 0)


def _round_trips(
    column: np.ndarray, row: np.ndarray, size: np.ndarray, missing: np.ndarray
) -> list[tuple[int, int]]:
    """The pairs of jumps by which a price halves or doubles, and is back at its next quote."""
    returned = (
        (column[1:] == column[:-1])
        & (np.maximum(np.abs(size[1:]), np.abs(size[:-1])) >= _HALVED)
        & (np.abs(size[1:] + size[:-1]) < _BACK)
    )
    pairs: list[tuple[int, int]] = []
    for at in np.flatnonzero(returned).tolist():
        rebound = pairs and pairs[-1][1] == at
        if not rebound and missing[row[at] + 1 : row[at + 1], column[at]].all():
            pairs.append((at, at + 1))
    return pairs
