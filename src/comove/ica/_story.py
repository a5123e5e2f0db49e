"""A stock's price, rebuilt from a few dominant, thresholded components (Back and Weigend, 1997)."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple

import numpy as np

from comove._kinds import Kind, to_prices
from comove.panel import Column, Labels, Panel, Table
from comove.runtime._checks import check_count, check_number
from comove.runtime._frozen import cached, detached
from comove.runtime._html import as_html

if TYPE_CHECKING:
    import pandas as pd

    from comove.ica._result import Decomposition

DEFAULT_SHOCKS = 25


class PriceOrigin(NamedTuple):
    """How returns become prices again, and the prices' dates. Only a ``Returns`` knows the rest."""

    path_dates: pd.Index | None
    kind: Kind | None = None
    first_prices: np.ndarray | None = None

    @classmethod
    def of(cls, panel: Panel) -> PriceOrigin:
        if panel.returns is None:
            return cls(panel.labels.dates)
        prices = panel.returns.prices
        return cls(prices.index, panel.returns.kind, np.array(prices.to_numpy()[0], np.float64))


@dataclass(frozen=True, eq=False, repr=False)
class Story(Generic[Table, Column]):
    """One stock, told by its dominant components.

    Series are by date, and are arrays if the fit was of an array. Prices start on the first
    price's date if the fit was of a ``Returns``. Otherwise no price is known, and each stands in
    as the running total of its returns.

    Attributes
    ----------
    stock : ticker
    threshold : float
        Weighted components smaller than this were set to zero.

    References
    ----------
    Back and Weigend (1997), A first application of independent component analysis to extracting
    structure from stock returns, *International Journal of Neural Systems* 8.

    Examples
    --------
    >>> import comove as cm
    >>> r = cm.returns(cm.simulate_market(20, 501).prices)
    >>> story = cm.jade(r).reconstruct("SIM007", n_dominant=None, threshold=0)
    >>> bool((story.prices - r.prices["SIM007"]).abs().max() < 1e-9)
    True
    """

    stock: Hashable
    threshold: float
    _components: np.ndarray
    _weighted: np.ndarray
    _actual: np.ndarray
    _baseline: np.ndarray | float
    _column: int
    _labels: Labels[Table, Column]
    _origin: PriceOrigin

    @property
    def components(self) -> np.ndarray:
        """The dominant components, most dominant first."""
        return detached(self._components)

    @property
    def weighted(self) -> Table:
        """The dominant weighted components before thresholding, days x components."""
        columns = "component", self._components
        return self._labels.frame(self._weighted.T, self._labels.dates, columns, kept=True)

    @property
    def returns(self) -> Column:
        """The mean return plus the weighted components that reach the threshold."""
        return self._by_date(self._returns)

    @property
    def remainder(self) -> Column:
        """What ``returns`` leaves out of the actual returns."""
        return self._by_date(self._actual - self._returns)

    @property
    def prices(self) -> Column:
        """The price that ``returns`` builds."""
        return self._prices(self._rebuilt_path)

    @property
    def remainder_prices(self) -> Column:
        """The price that ``remainder`` builds, from the same first price."""
        return self._prices(self._path(self._actual - self._returns))

    @property
    def actual_prices(self) -> Column:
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
    def shocks(self) -> Table:
        """The entries that were kept, by date: date, component, size.

        For a fit of an array it is a structured array, and a date is a row number.
        """
        days, ranks = np.nonzero(self._kept.T)
        return self._labels.table(
            date=self._labels.days(days),
            component=self.components[ranks],
            size=self._weighted[ranks, days],
        )

    def __repr__(self) -> str:
        return (
            f"Story of {self.stock}: {np.count_nonzero(self._kept)} shocks of at least "
            f"{self.threshold:.3g} from {len(self.components)} components; correlation with the "
            f"price {self.correlation:.2f}"
        )

    def _repr_html_(self) -> str:
        return as_html(repr(self), self.shocks, {"size": "+.3g"})

    @cached
    def _kept(self) -> np.ndarray:
        return np.abs(self._weighted) >= self.threshold

    @cached
    def _returns(self) -> np.ndarray:
        return self._baseline + (self._weighted * self._kept).sum(axis=0)

    @cached
    def _rebuilt_path(self) -> np.ndarray:
        return self._path(self._returns)

    @cached
    def _actual_path(self) -> np.ndarray:
        return self._path(self._actual)

    def _path(self, returns: np.ndarray) -> np.ndarray:
        _, kind, first_prices = self._origin
        if kind is None or first_prices is None:
            return returns.cumsum(axis=0)
        return to_prices(returns, kind, first_prices[self._column])

    def _by_date(self, values: np.ndarray) -> Column:
        return self._labels.series(values, self._labels.dates)

    def _prices(self, path: np.ndarray) -> Column:
        return self._labels.series(path, self._origin.path_dates)


def rebuild(
    fit: Decomposition[Table, Column],
    stock: Hashable,
    n_dominant: int | None,
    n_shocks: int | None,
    threshold: float | None,
) -> Story[Table, Column]:
    """See :meth:`Decomposition.reconstruct`."""
    if n_shocks is not None and threshold is not None:
        raise ValueError("give n_shocks or threshold, not both: each one sets the other")
    labels = fit._labels
    column = labels.column(stock)
    count = None if n_dominant is None else check_count(n_dominant, "n_dominant")
    components, weighted = fit._dominant(column, count)
    if threshold is None:
        kept = DEFAULT_SHOCKS if n_shocks is None else check_count(n_shocks, "n_shocks", 0)
        threshold = _threshold_keeping(weighted, kept)
    else:
        threshold = check_number(threshold, "threshold")
    actual = fit._observed(np.eye(1, labels.n_stocks, column)[0])
    whole = n_dominant is None and threshold == 0
    baseline = actual - weighted.sum(axis=0) if whole else fit._data.mean[column]
    return Story(
        stock, threshold, components, weighted, actual, baseline, column, labels, fit._origin
    )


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
