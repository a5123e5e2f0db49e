"""Choosing the best evidence of what a stock earned, and noticing evidence under unknown names.

An adjusted close comes first, then exact returns, factors, rounded returns and the bare close.
Whatever adjusts a close leaves the last one as it was quoted. Moves and steps are in log terms.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from comove.io._audit import Note
from comove.io._blocks import Block, Layer
from comove.io._options import Unsettled
from comove.io._vendors import ADJUSTING, FACTORS, Role
from comove.runtime._messages import counted, listed

# A change in percent, to two places, is out by no more than this.
_ROUNDING = 1.01e-4
# A step of this size stands clear of a day's move.
_PLAIN_STEP = 0.08


def best_prices(block: Block) -> tuple[np.ndarray, str, list[Note]]:
    """A price for each stock and date, what they were made from, and a record of that."""
    layers, notes = block.layers, list(block.notes)
    base = layers.get("close") or layers["adjusted"]
    if len(layers) == 1 and not any(base.fields) and not block.columns:
        return base.values, "", notes
    prices, sources = _adjusted(block, base, notes)
    if "volume" in layers:
        idle = _idle(np.where(np.isnan(base.values), prices, base.values), layers["volume"].values)
        prices[idle] = np.nan
        for at in np.flatnonzero(idle.any(axis=0)):
            text = f"{counted(idle[:, at].sum(), 'price')} left out, repeated with no volume"
            notes.append(
                Note("ignored", text, block.tickers[at], str(block.dates[idle[:, at].argmax()]))
            )

    field = _fields_used(block.tickers, sources)
    used = {name for names in sources for name in names}
    unused = [name for name in block.columns if name not in used]
    if unused or len(used) > 1:
        notes.append(Note("read", f"values from {field or 'no column'}"))
    if unused:
        notes.append(Note("read", f"other columns left out: {', '.join(unused)}"))
    return prices, field, notes


def looks_like_evidence(name: str, values: np.ndarray, close: np.ndarray) -> str | None:
    """What a column that stands beside the closes seems to be, if it would change them."""
    moves = _moves(close)
    if (returns := _as_returns(values, moves)) is not None:
        return "returns" if _beyond_rounding(returns - moves).any() else None
    own, both = _moves(values), (values > 0) & (close > 0)
    if not both.any():
        return None
    # An adjusted close keeps one ratio to the close but for a few steps, and starts or ends at 1.
    steps = np.abs(own - moves)
    if _typical(steps) < 0.2 * _typical(np.abs(moves)):
        ratio = pd.DataFrame(np.where(both, values / np.where(both, close, 1), np.nan))
        ends = np.abs(np.r_[ratio.ffill().iloc[-1], ratio.bfill().iloc[0]] - 1).reshape(2, -1)
        stepped = steps > max(1e-3, 20 * _typical(steps))
        anchored = (stepped.any(axis=0) & (ends.min(axis=0) < 1e-3)).any()
        smooths = ((steps > _PLAIN_STEP) & (np.abs(own) < np.abs(moves) / 2)).any()
        if anchored or smooths or (stepped.any() and ADJUSTING.search(name)):
            return "an adjusted close"
    if _typical(np.abs(own)) > 0:
        follows = 1e-3 < _typical(steps) < 0.7 * _typical(np.abs(moves))
        return "an adjusted close" if follows and ADJUSTING.search(name) else None
    for steps in _cumulative_steps(values), _event_steps(values):
        plain = np.abs(steps) > _PLAIN_STEP
        cancelled = np.abs(np.abs(moves) - np.abs(steps)) < np.abs(steps) / 3
        if 2 * (plain & cancelled).sum() > plain.sum() and 2 * np.count_nonzero(steps) < steps.size:
            return "an adjustment factor"
    varies = np.nanmax(values) > np.nanmin(values)
    return "an adjustment factor" if varies and ADJUSTING.search(name) else None


def role_by_values(values: np.ndarray, close: np.ndarray) -> Role:
    """Whether the column that ``adjust_by`` names holds returns, or which kind of factor."""
    if _as_returns(values, _moves(close)) is not None:
        return "returns"
    return "event" if (values == 0).sum() > (values > 0).sum() else "factor"


def _adjusted(block: Block, base: Layer, notes: list[Note]) -> tuple[np.ndarray, list[list[str]]]:
    """Each stock's prices by its best evidence, and the columns that they were made from."""
    layers, close = block.layers, base.values
    prices = close.copy("K") if len(layers) > 1 else close
    sources = [[name] for name in base.fields]
    pending = np.ones(len(block.tickers), bool)
    if "adjusted" in layers:
        adjusted, fields = layers["adjusted"]
        pending = np.isnan(adjusted).all(axis=0)
        np.copyto(prices, adjusted, where=~pending)
        for at in np.flatnonzero(~pending):
            sources[at] = [fields[at]]
        holes = np.isnan(prices) & (close > 0)
        for at in np.flatnonzero(holes.any(axis=0)):
            ratio = pd.Series(adjusted[:, at] / np.where(close[:, at] > 0, close[:, at], np.nan))
            scale = ratio.ffill().bfill().fillna(1).to_numpy()
            np.copyto(prices[:, at], close[:, at] * scale, where=holes[:, at])
            rows = counted(holes[:, at].sum(), "row")
            text = f"{base.fields[at]} stands in for {fields[at]} on {rows}"
            notes.append(Note("chosen", text, block.tickers[at]))
    if not pending.any() or layers.keys() <= {"adjusted", "close", "volume"}:
        return prices, sources

    moves, steps = _moves(close), np.zeros_like(close)
    for tier in ("returns",), FACTORS, ("previous",), ("change",):
        settled = np.zeros_like(pending)
        for role in (role for role in tier if role in layers):
            values, fields = layers[role]
            has = pending & ~np.isnan(values).all(axis=0)
            if not has.any():
                continue
            name = fields[has.argmax()]
            own = _steps(role, values[:, has], close[:, has], moves[:, has] + steps[:, has])
            if own is None:
                notes += _mismatch(role, name, base.fields[has.argmax()])
                continue
            steps[:, has] += own
            settled |= has
            # Rounded returns are used only where they show an event.
            for at in np.flatnonzero(has)[own.any(axis=0) | (role not in ("previous", "change"))]:
                sources[at].append(fields[at])
        pending &= ~settled
    # Each step scales all the earlier closes.
    later = np.where(close > 0, steps, 0)[::-1].cumsum(axis=0)[::-1]
    prices[:-1] *= np.exp(-later[1:])
    return prices, sources


def _steps(
    role: Role, values: np.ndarray, close: np.ndarray, moves: np.ndarray
) -> np.ndarray | None:
    """What to add to each move of the closes, or None if these values do not fit them."""
    if role in FACTORS:
        return _factor_steps(role, np.where(close > 0, values, np.nan), moves)
    if role == "previous":
        values = close / np.where(values > 0, values, np.nan) - 1
    if (returns := _as_returns(values, moves, trusted=role == "returns")) is None:
        return None
    if role == "returns" and (unpriced := ~(close > 0) & ~np.isnan(returns)).any():
        # A return on a row with no price belongs to the move that spans that row.
        carried = np.where(unpriced, returns, 0).cumsum(axis=0)
        returns = returns + carried - _before(np.where(close > 0, carried, np.nan))
    steps = np.nan_to_num(returns - moves)
    if role == "returns":
        return steps
    # Where most stocks seem to have an event, it is the day before that is missing.
    events = _beyond_rounding(returns - moves)
    count = events.sum(axis=1, keepdims=True)
    return steps * (events & ((count < 3) | (2 * count <= (close > 0).sum(axis=1, keepdims=True))))


def _factor_steps(role: Role, values: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """A factor's steps as its name says, unless the closes plainly show another convention."""
    cumulative, event = _cumulative_steps(values), _event_steps(values)
    readings = [cumulative, -cumulative, event, -event]
    costs = [np.nansum(np.abs(moves + steps)) for steps in readings]
    # Where the name does not give the direction, dividends do: they only ever add to a return.
    usual = {"multiply": 0, "divide": 1, "event": 2 + (costs[3] < costs[2])}
    named = usual.get(role, int(cumulative.sum() < 0))
    margin = 0.05 + 0.2 * np.abs(readings[named]).sum()
    return readings[int(np.argmin(costs)) if min(costs) < costs[named] - margin else named]


def _cumulative_steps(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(_moves(values))


def _event_steps(values: np.ndarray) -> np.ndarray:
    return np.log(np.where((values > 0) & (values < np.inf), values, 1))


def _as_returns(values: np.ndarray, moves: np.ndarray, trusted: bool = False) -> np.ndarray | None:
    """The values as log returns, in whichever unit best fits most of the moves, if any does."""
    compared = np.isfinite(values) & np.isfinite(moves)
    # A sample will do to choose the unit, from the days that can show one.
    telling = np.flatnonzero((compared & (moves != 0)).ravel())
    telling = telling[:: 1 + len(telling) // 5000]
    some, seen = values.ravel()[telling], moves.ravel()[telling]
    units = [(scale, simple) for scale in (1, 100) for simple in (True, False)]

    def logs(values: np.ndarray, scale: int, simple: bool) -> np.ndarray:
        # Below -100%, a number is a vendor's code for a missing return.
        returns = np.where((values > -scale) & (values < np.inf), values / scale, np.nan)
        return np.log1p(returns) if simple else returns

    errors = [_typical(np.nan_to_num(np.abs(logs(some, *unit) - seen), nan=1)) for unit in units]
    # Rounding can hide the difference between simple and log returns, and simple ones are usual.
    best = int(np.argmin(np.multiply(errors, [1, 2, 1, 2]))) if len(some) else 0
    fits = len(some) >= 2 and errors[best] < 0.3 * _typical(np.abs(seen))
    return logs(values, *units[best]) if fits or (trusted and len(some) < 5) else None


def _mismatch(role: Role, name: str, close: str) -> Iterator[Note]:
    cause = f"{name!r} does not fit the changes of {close!r} from one row to the next"
    if role == "returns":
        raise Unsettled(
            f'{cause}, as when rows were removed; pass field="{close}" to read the prices alone, '
            'or given="simple" for the returns alone',
            field=close,
            adjust_by=None,
        )
    yield Note("read", f"{cause}, and is left out")


def _beyond_rounding(errors: np.ndarray) -> np.ndarray:
    return np.abs(errors) > max(_ROUNDING, 5 * _typical(np.abs(errors)))


def _typical(values: np.ndarray) -> float:
    """The lower median of what is not NaN, or NaN."""
    known = values[~np.isnan(values)]
    return np.partition(known, middle := (len(known) - 1) // 2)[middle] if len(known) else np.nan


def _before(values: np.ndarray) -> np.ndarray:
    """For each cell, the last value above it that is not NaN."""
    return pd.DataFrame(values, copy=False).ffill().shift().to_numpy()


def _moves(prices: np.ndarray) -> np.ndarray:
    """Each price's log return since the one before, or NaN."""
    logs = np.log(np.where((prices > 0) & (prices < np.inf), prices, np.nan))
    return logs - _before(logs)


def _idle(prices: np.ndarray, volume: np.ndarray) -> np.ndarray:
    """Where a price is repeated with no volume. Indices and currencies never have any."""
    idle = volume == 0
    if idle.any():
        idle &= np.maximum.accumulate(volume > 0) & (prices == _before(prices))
    return idle


def _fields_used(tickers: list[str], sources: list[list[str]]) -> str:
    """Such as "Adj Close; Close for IBM"."""
    fields = [
        " adjusted by ".join(filter(None, [own[0], " and ".join(own[1:])])) for own in sources
    ]
    usual = [field for field, _ in Counter(filter(None, fields)).most_common()]
    pairs = list(zip(tickers, fields, strict=True))
    exceptions = [
        f"{field} for {listed((name for name, used in pairs if used == field), 50)}"
        for field in usual[1:]
    ]
    return "; ".join(usual[:1] + exceptions)
