"""A stock's price, rebuilt from a few dominant, thresholded components (Back and Weigend, 1997)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from comove.data.kinds import to_prices
from comove.ica.labels import Labels
from comove.ica.model import Model
from comove.runtime.checks import check_count, check_number

DEFAULT_SHOCKS = 25


@dataclass(frozen=True, eq=False)
class Story:
    """One stock, told by its dominant components.

    Series are by date, and are arrays if the fit was of an array. Prices start on the first
    price's date if the fit was of a ``Returns``. Otherwise no price is known, and each stands in
    as the running total of its returns.

    Attributes
    ----------
    stock : the ticker, or the column number
    components : array of int
        The dominant components, most dominant first.
    threshold : float
        Weighted components smaller than this were set to zero.
    """

    stock: Any
    components: np.ndarray
    threshold: float
    _weighted: np.ndarray
    _actual: np.ndarray
    _baseline: Any
    _column: int
    _labels: Labels

    @property
    def weighted(self) -> Any:
        """The dominant weighted components before thresholding, days x components."""
        return self._labels.table(self._weighted.T, self._labels.dates, self.components)

    @property
    def returns(self) -> Any:
        """The mean return plus the weighted components that reach the threshold."""
        return self._by_date(self._returns)

    @property
    def remainder(self) -> Any:
        """What ``returns`` leaves out of the actual returns."""
        return self._by_date(self._actual - self._returns)

    @property
    def prices(self) -> Any:
        """The price that ``returns`` builds."""
        return self._prices(self._rebuilt_path)

    @property
    def remainder_prices(self) -> Any:
        """The price that ``remainder`` builds, from the same first price."""
        return self._prices(self._path(self._actual - self._returns))

    @property
    def actual_prices(self) -> Any:
        """The price that the actual returns build."""
        return self._prices(self._actual_path)

    @property
    def correlation(self) -> float:
        """The correlation of ``prices`` with the actual price; NaN if either is flat."""
        return _correlation(self._rebuilt_path, self._actual_path)

    @property
    def benchmarks(self) -> dict[str, float]:
        """The same correlation for a straight "line", and for as many of its "own moves"."""
        price, mean = self._actual_path, self._actual.mean()
        moves = self._actual - mean
        kept = np.abs(moves) >= _threshold_keeping(moves, int(np.count_nonzero(self._kept)))
        return {
            "line": abs(_correlation(np.arange(len(price)), price)),
            "own moves": _correlation(self._path(mean + moves * kept), price),
        }

    @property
    def shocks(self) -> Any:
        """The entries that were kept, by date: date, component, size.

        For a fit of an array it is a structured array, and a date is a row number.
        """
        days, ranks = np.nonzero(self._kept.T)
        dates = self._labels.dates
        return self._labels.records(
            date=days if dates is None else dates[days],
            component=self.components[ranks],
            size=self._weighted[ranks, days],
        )

    def __repr__(self) -> str:
        return (
            f"Story of {self.stock}: {np.count_nonzero(self._kept)} shocks of at least "
            f"{self.threshold:.3g} from {len(self.components)} components; correlation with the "
            f"price {self.correlation:.2f}"
        )

    @cached_property
    def _kept(self) -> np.ndarray:
        return np.abs(self._weighted) >= self.threshold

    @cached_property
    def _returns(self) -> np.ndarray:
        return self._baseline + (self._weighted * self._kept).sum(axis=0)

    @cached_property
    def _rebuilt_path(self) -> np.ndarray:
        return self._path(self._returns)

    @cached_property
    def _actual_path(self) -> np.ndarray:
        return self._path(self._actual)

    def _path(self, returns: np.ndarray) -> np.ndarray:
        labels = self._labels
        if labels.kind is None or labels.first_prices is None:
            return returns.cumsum(axis=0)
        return to_prices(returns, labels.kind, labels.first_prices[self._column])

    def _by_date(self, values: np.ndarray) -> Any:
        return self._labels.table(values, self._labels.dates)

    def _prices(self, path: np.ndarray) -> Any:
        return self._labels.table(path.copy(), self._labels.path_dates)


def dominant(model: Model, column: int, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A stock's components by largest absolute weighted value, and those values (count x T)."""
    row = model.mixing[column]
    components = np.argsort(-np.abs(row) * model.peaks, kind="stable")[:count]
    return components, row[components, None] * model.sources[components]


def tell(
    model: Model,
    labels: Labels,
    stock: Any,
    n_dominant: int | None,
    n_shocks: int | None,
    threshold: float | None,
) -> Story:
    """See :meth:`Decomposition.reconstruct`."""
    if n_shocks is not None and threshold is not None:
        raise ValueError("give n_shocks or threshold, not both: each one sets the other")
    column = labels.column(stock)
    count = None if n_dominant is None else check_count(n_dominant, "n_dominant")
    components, weighted = dominant(model, column, count)
    if threshold is None:
        kept = DEFAULT_SHOCKS if n_shocks is None else check_count(n_shocks, "n_shocks", 0)
        threshold = _threshold_keeping(weighted, kept)
    else:
        threshold = check_number(threshold, "threshold")
    actual = model.returns(labels.weights(stock))
    whole = n_dominant is None and threshold == 0
    baseline = actual - weighted.sum(axis=0) if whole else model.data.mean[column]
    return Story(stock, components, threshold, weighted, actual, baseline, column, labels)


def _threshold_keeping(values: np.ndarray, count: int) -> float:
    if count >= values.size:
        return 0.0
    return float(np.partition(np.abs(values).ravel(), -count)[-count]) if count else np.inf


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Pearson's correlation of two paths at any scale; NaN if either is flat."""
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b = a / np.abs(a).max(), b / np.abs(b).max()
        a -= a.sum() / len(a)
        b -= b.sum() / len(b)
        # np.corrcoef costs several times as much, and a report asks six times a stock.
        ratio = float(a @ b / np.sqrt((a @ a) * (b @ b)))
    return ratio / max(abs(ratio), 1)
