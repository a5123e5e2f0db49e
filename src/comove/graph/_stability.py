"""Whether the groups would have been found in other days too.

Louvain finds groups of high modularity in pure noise. What noise cannot do is give the same groups
twice, so the method runs on each half of the days and the two answers are compared.
"""

from dataclasses import dataclass
from typing import Any, Generic, Literal

import numpy as np

from comove.graph._affinity import find_affinity
from comove.graph._agreement import adjusted_rand, adjusted_rand_by_stock
from comove.graph._correlation import Correlation, correlate
from comove.graph._grouping import UNASSOCIATED, as_partition, find_grouping
from comove.graph._settings import Settings
from comove.panel import Column, Labels, Panel
from comove.runtime._memory import require_memory

_SHUFFLES = 199
_LEAST_ABOVE_NOISE = 0.05
_LEAST_STABLE = 0.3

Verdict = Literal["stable", "weak", "noise", "unknown"]


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Generic[Column]):
    """The agreement between the groups in the first and in the second half of the days.

    :attr:`Network.stability` makes it.

    Attributes
    ----------
    overall : float
        The adjusted Rand index: 1 if the halves agree, about 0 for noise. NaN if unknown.
    noise_level : float
        The agreement that groups must exceed to count as more than noise.
    verdict : {"stable", "weak", "noise", "unknown"}
    summary : str
        The verdict as a sentence.

    Examples
    --------
    >>> import numpy as np
    >>> import comove as cm
    >>> cm.network(cm.returns(cm.simulate_market(40, 500).prices)).stability.verdict
    'stable'
    >>> cm.network(np.random.default_rng(0).normal(size=(500, 40))).stability.verdict
    'noise'
    """

    overall: float
    noise_level: float
    verdict: Verdict
    summary: str
    _by_stock: np.ndarray
    _by_group: np.ndarray
    _labels: Labels[Any, Column]

    @property
    def by_stock(self) -> Column:
        """The same index over the pairs that include each stock."""
        return self._labels.series(self._by_stock, self._labels.tickers, "stability")

    @property
    def by_group(self) -> Column:
        """The mean of ``by_stock`` over each group's members."""
        return self._labels.series(self._by_group, "group", "stability")

    @property
    def is_noise(self) -> bool:
        """Whether the groups are no more stable than those found in noise."""
        return self.verdict == "noise"

    def __repr__(self) -> str:
        return self.summary


def measure_stability(
    correlation: Correlation, groups: np.ndarray, settings: Settings, labels: Labels[Any, Column]
) -> Stability[Column]:
    """The stability of ``groups``, which are in the correlation's order."""
    if not correlation.factored:
        return _unknown(groups, labels, "a matrix has no days to split")
    try:
        halves = np.array_split(np.arange(correlation.unit), 2)
        first, second = (_partition(correlation, days, settings) for days in halves)
    except ValueError as error:
        return _unknown(groups, labels, f"half of the days give no network ({error})")

    by_stock = adjusted_rand_by_stock(first, second)
    overall = adjusted_rand(first, second)
    rng = np.random.default_rng(0)
    by_chance = sorted(adjusted_rand(first, rng.permutation(second)) for _ in range(_SHUFFLES))
    # Noise beats all but one of the shuffles once in a hundred times.
    noise_level = max(by_chance[-2], _LEAST_ABOVE_NOISE)
    verdict: Verdict
    if overall <= noise_level:
        verdict, words = "noise", "no more stable than noise"
    elif overall < _LEAST_STABLE:
        verdict, words = "weak", "more than noise, but only weakly stable"
    else:
        verdict, words = "stable", "stable"
    grouped = groups != UNASSOCIATED
    by_group = np.bincount(groups[grouped], by_stock[grouped]) / np.bincount(groups[grouped])
    summary = (
        f"The groups are {words}: the two halves of the sample agree at {overall:.2f}, "
        f"where 1 is full agreement and noise reaches {noise_level:.2f}."
    )
    return Stability(
        overall,
        noise_level,
        verdict,
        summary,
        by_stock[correlation.order.argsort()],
        by_group,
        labels,
    )


def _partition(correlation: Correlation, days: np.ndarray, settings: Settings) -> np.ndarray:
    """The groups in some of the days. A stock that never moves in them is left alone."""
    assert correlation.deviation is not None
    series = correlation.values[:, days[0] : days[-1] + 1]
    moving = np.flatnonzero(series.min(axis=1) < series.max(axis=1))
    settings.check_size(len(moving))
    require_memory(series.nbytes, f"Refitting {len(moving):,} stocks on half of the days")
    values = series[moving]
    if settings.method == "ledoit_wolf":
        values *= correlation.deviation[moving, None]
    half = correlate(Panel.of(values.T), settings, any_signal=True)
    groups = np.full(correlation.stocks, UNASSOCIATED)
    groups[moving[half.order]] = find_grouping(find_affinity(half, settings), half, settings).groups
    return as_partition(groups)


def _unknown(groups: np.ndarray, labels: Labels[Any, Column], reason: str) -> Stability[Column]:
    by_stock, by_group = np.full(len(groups), np.nan), np.full(groups.max() + 1, np.nan)
    summary = f"The stability of the groups is unknown: {reason}."
    return Stability(np.nan, np.nan, "unknown", summary, by_stock, by_group, labels)
