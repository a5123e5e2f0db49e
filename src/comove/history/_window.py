"""What a history keeps of each window, once its components, factors and groups have their ids."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.graph._grouping import UNASSOCIATED
from comove.history._component_ids import ComponentIds, follow_components
from comove.history._factor_ids import FactorIds, follow_factors
from comove.history._fits import Applied, Fit
from comove.history._group_ids import GroupIds, follow_groups
from comove.history._lineage import Lineage, Succession
from comove.history._task import Outcome


class Matched(NamedTuple):
    """The ids of a window's items, their shares of the variance or of the stocks, and how much
    they changed: the drift of sources, or the turnover of groups.
    """

    succession: Succession
    shares: np.ndarray
    first_scores: np.ndarray
    change: float


class Kept(NamedTuple):
    """A fit and its days out of sample, with the signs that its ids have always had."""

    fit: Fit
    applied: Applied
    matched: Matched


class Window(NamedTuple):
    """``groups`` holds a lasting id for each of the ``columns`` in the universe."""

    n_days: int
    columns: np.ndarray
    components: Kept | None
    converged: bool | None
    factors: Kept | None
    groups: np.ndarray | None
    grouping: Matched | None
    audit: pd.DataFrame | None
    jumps: pd.DataFrame | None
    failures: list[tuple[str, str]]


class Ids(NamedTuple):
    """What it takes to give the next window its ids. Factor 0 is always the market."""

    components: ComponentIds = ComponentIds(Lineage())
    factors: FactorIds = FactorIds(Lineage(issued=1))
    groups: GroupIds = GroupIds(Lineage())


def with_ids(ids: Ids, outcome: Outcome) -> tuple[Ids, Window]:
    """The next window, and the ids as they stand after it."""
    components = factors = groups = grouping = None
    columns = np.empty(0, int) if outcome.columns is None else outcome.columns
    if outcome.components is not None:
        fit, applied, sample = outcome.components
        state, (succession, signs, first_scores, drift) = follow_components(ids.components, sample)
        matched = Matched(succession, _shares(sample.loadings), first_scores, drift)
        fit = fit._replace(exposures=fit.exposures * signs)
        components = Kept(fit, applied._replace(sources=applied.sources * signs), matched)
        ids = ids._replace(components=state)
    if outcome.factors is not None:
        fit, applied, loadings = outcome.factors
        lasting, succession, first_scores = follow_factors(ids.factors, loadings)
        matched = Matched(succession, _shares(loadings.values), first_scores, np.nan)
        ids, factors = ids._replace(factors=lasting), Kept(fit, applied, matched)
    if outcome.groups is not None:
        found, succession, turnover = follow_groups(ids.groups, columns, outcome.groups)
        ids, groups = (
            ids._replace(groups=found),
            np.append(succession.ids, UNASSOCIATED)[outcome.groups],
        )
        shares = np.bincount(outcome.groups[outcome.groups != UNASSOCIATED]) / len(groups)
        grouping = Matched(succession, shares, np.full(len(shares), np.nan), turnover)
    window = Window(
        outcome.days,
        columns,
        components,
        outcome.converged,
        factors,
        groups,
        grouping,
        outcome.audit,
        outcome.jumps,
        outcome.failures,
    )
    return ids, window


def _shares(loadings: np.ndarray) -> np.ndarray:
    return np.einsum("ik,ik->k", loadings, loadings) / len(loadings)
