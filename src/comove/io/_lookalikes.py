"""Telling one stock's bars from several stocks' prices, where the names are no help."""

import numpy as np

from comove.runtime._messages import listed

_ROWS = 60
# No vendor's bars have more columns, and among many stocks a chance likeness is not rare.
_MOST_FIELDS = 20


def refuse_bars(values: np.ndarray, names: list[str]) -> None:
    """Stop if some columns behave like a volume, or like a day's high and low."""
    sample = values[-_ROWS:]
    if (volume := _volume(sample)) is not None:
        sign = f"{names[volume]!r} looks like a volume"
    elif len(names) <= _MOST_FIELDS and (bounds := _high_and_low(sample)):
        sign = f"{names[bounds[0]]!r} and {names[bounds[1]]!r} look like one stock's high and low"
    else:
        return
    raise ValueError(
        f"{sign}. Name the closing price among {listed(names, 12)} with field=, or pass wide=True "
        "if each is a stock"
    )


def _volume(sample: np.ndarray) -> int | None:
    """A column of large whole numbers that change by over 15% from most rows to the next."""
    whole = np.flatnonzero(~(sample > np.floor(sample)).any(axis=0))
    counts = sample[:, whole]
    larger, smaller = np.maximum(counts[1:], counts[:-1]), np.minimum(counts[1:], counts[:-1])
    leaps = ((larger > 1.15 * smaller) & (smaller >= 100)).sum(axis=0)
    found = whole[(leaps >= 2) & (leaps > 0.4 * (smaller > 0).sum(axis=0))]
    return int(found[0]) if found.size else None


def _high_and_low(sample: np.ndarray) -> tuple[int, int] | None:
    """Two columns that always enclose a third, which swings about between them from row to row."""
    below = np.count_nonzero(sample[:, :, None] > sample[:, None, :], axis=0) == 0
    np.fill_diagonal(below, False)
    for low, inner, high in np.argwhere(below[:, :, None] & below[None, :, :]):
        span = sample[:, high] - sample[:, low]
        rows = (span > 0) & (span < 0.3 * sample[:, inner])
        if rows.sum() >= max(10, len(sample) / 2):
            place = (sample[rows, inner] - sample[rows, low]) / span[rows]
            if np.abs(np.diff(place)).mean() > 0.2:
                return int(high), int(low)
    return None
