"""The largest shocks of a sample, and whom each one struck."""

from typing import Any

import numpy as np

from comove.ica.labels import Labels
from comove.ica.model import Model

_HIT = 0.5  # a stock is hit if it moves at least this share of the hardest hit stock's move
_BROAD = 0.3  # a shock is the market's if the median stock moves this share of a hit one's move
_CONCENTRATED = 0.6  # and a group's if the group holds this share of the stocks hit
_NAMED = 8


def largest_shocks(model: Model, labels: Labels, count: int, groups: Any) -> Any:
    """See :meth:`Decomposition.largest_shocks`."""
    loadings = model.loadings
    impact = np.abs(model.sources).ravel()
    impact *= np.sqrt((loadings**2).mean(axis=0)).repeat(model.sources.shape[1])
    count = min(count, impact.size)
    top = np.argpartition(-impact, count - 1)[:count]
    top = top[np.argsort(-impact[top], kind="stable")]
    components, days = np.unravel_index(top, model.sources.shape)
    names = np.arange(labels.stocks) if labels.tickers is None else labels.tickers
    membership = _membership(groups, labels)

    reach = {k: _reach(loadings[:, k], membership) for k in set(components)}
    hit, scope, group = zip(*(reach[k] for k in components), strict=True)
    sigmas = model.sources[components, days]
    return labels.records(
        date=days if labels.dates is None else labels.dates[days],
        component=components,
        sigmas=sigmas,
        impact=impact[top],
        move=sigmas * [np.median(model.mixing[i, k]) for i, k in zip(hit, components, strict=True)],
        scope=np.array(scope),
        group=np.array(group, dtype=object),
        n_stocks=np.array([len(i) for i in hit]),
        stocks=np.array([", ".join(map(str, names[i[:_NAMED]])) for i in hit]),
    )


def _reach(loadings: np.ndarray, membership: list[Any]) -> tuple[np.ndarray, str, Any]:
    """The stocks that a component hits, hardest first; its scope; and its group if it has one."""
    sizes = np.abs(loadings)
    order = np.argsort(-sizes, kind="stable")
    hit = order[: np.count_nonzero(sizes >= _HIT * sizes.max())]
    if len(hit) == 1:
        return hit, "stock", None
    if abs(np.median(loadings)) >= _BROAD * sizes[hit].mean() and 4 * len(hit) > len(sizes):
        return hit, "market", None
    struck = [membership[i] for i in hit if membership[i] is not None]
    group = max(dict.fromkeys(struck), key=struck.count, default=None)
    if struck.count(group) >= _CONCENTRATED * len(hit):
        return hit, "group", group
    broad = abs(np.median(loadings)) >= _BROAD * sizes[hit].mean()
    return hit, "market" if broad else "several", None


def _membership(groups: Any, labels: Labels) -> list[Any]:
    """Each stock's group, with None for one that is unassociated or not listed."""
    groups = getattr(groups, "groups", groups)
    if groups is None:
        return [None] * labels.stocks
    if hasattr(groups, "keys"):
        names = range(labels.stocks) if labels.tickers is None else labels.tickers
        by_name = dict(groups.items())
        if by_name.keys().isdisjoint(names):
            raise ValueError("groups names none of the fitted stocks")
        groups = [by_name.get(name) for name in names]
    if len(groups) != labels.stocks:
        raise ValueError(f"groups has {len(groups)} entries for {labels.stocks} stocks")
    return [None if str(group) in ("-1", "nan", "<NA>") else group for group in groups]
