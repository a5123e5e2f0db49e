"""A network of stocks, and the questions that it answers."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from comove.graph import _comparison as comparison
from comove.graph import _tables as tables
from comove.graph._affinity import Affinity, find_affinity
from comove.graph._correlation import Correlation, noise_edge
from comove.graph._grouping import UNASSOCIATED, Grouping, as_partition, find_grouping, find_groups
from comove.graph._naming import Naming, check_node_ids
from comove.graph._settings import Settings
from comove.graph._stability import Stability, measure_stability
from comove.runtime._checks import check_count
from comove.runtime._files import written_whole
from comove.runtime._frozen import cached

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Stocks joined by their strongest affinities, and the groups that they form.

    Stocks appear in the caller's column order. If the input had no labels, a stock is its column
    number, each Series below is an array, and each table a structured array with the same columns.
    Whatever is large or slow is worked out when first asked for.

    Attributes
    ----------
    tickers : Index or None
    """

    tickers: pd.Index | None
    _settings: Settings
    _correlation: Correlation
    _grouping: Grouping

    @property
    def method(self) -> str:
        """The method that gave the affinity."""
        return self._settings.method

    @property
    def quantile(self) -> float:
        """The quantile that an affinity had to exceed to become an edge."""
        return self._settings.quantile

    @property
    def resolution(self) -> float:
        """Louvain's resolution."""
        return self._settings.louvain_resolution

    @property
    def refined(self) -> bool:
        """Whether the correlations could join or part Louvain's groups: no resolution was given."""
        return self._settings.refined

    @property
    def rank(self) -> int | None:
        """The number of eigenpairs that ``"truncated"`` kept; None for the other methods."""
        return self._affinity.rank if self.method == "truncated" else None

    @property
    def ridge(self) -> float | None:
        """What ``"partial"`` added to the correlation's diagonal; None for the other methods."""
        return self._affinity.ridge

    @property
    def shrinkage(self) -> float | None:
        """The intensity, 0 to 1, that ``"ledoit_wolf"`` or ``"schaefer_strimmer"`` chose."""
        return self._affinity.shrinkage

    @property
    def n_stocks(self) -> int:
        """The number of stocks."""
        return self._correlation.stocks

    @property
    def n_days(self) -> int | None:
        """The number of days; None for a matrix that came without it."""
        return self._correlation.days

    @property
    def n_groups(self) -> int:
        """The number of groups of two stocks or more."""
        return int(self._grouping.groups.max()) + 1

    @property
    def n_edges(self) -> int:
        """The number of edges."""
        return self._grouping.graph.nnz // 2

    @property
    def groups(self) -> Any:
        """Series by ticker: 0 is the largest group, and -1 is unassociated."""
        return self._naming.by_stock(self._grouping.groups, "group")

    @property
    def cutoff(self) -> Any:
        """What an affinity had to exceed: a float, or for ``"partial"`` a Series by ticker."""
        cutoffs = self._grouping.cutoffs
        if self._settings.per_stock:
            return self._naming.by_stock(cutoffs, "cutoff")
        return float(cutoffs[0])

    @cached
    def edges(self) -> Any:
        """DataFrame with each edge once: source, target, weight."""
        return tables.edge_table(self.to_scipy(), self._naming)

    @cached
    def affinity(self) -> Any:
        """DataFrame, stocks x stocks, with a unit diagonal: the larger, the more alike."""
        return self._naming.square(self._affinity.matrix(self._naming.rows, self._settings))

    @cached
    def modularity(self) -> float:
        """Newman's modularity of the groups, at resolution 1 whatever resolution found them."""
        graph, _, groups = self._grouping
        return self._settings.kernels.modularity(graph, as_partition(groups))

    @cached
    def eigenvalues(self) -> np.ndarray:
        """Array, stocks: the correlation's eigenvalues (Spearman's for ``"partial"``), falling."""
        return self._correlation.eigenvalues(self._settings)

    @property
    def noise_edge(self) -> float | None:
        """The largest eigenvalue that noise would give: (1 - lambda_1 / n)(1 + sqrt(n / T))^2."""
        days = self.n_days
        return None if days is None else noise_edge(self.eigenvalues[0], self.n_stocks, days)

    @cached
    def stability(self) -> Stability:
        """How far the two halves of the sample agree on the groups. It costs two more fits."""
        settings = replace(self._settings, rank=self.rank)
        found = measure_stability(self._correlation, self._grouping.groups, settings)
        return replace(
            found,
            by_stock=self._naming.by_stock(found.by_stock, "stability"),
            by_group=self._naming.by_group(found.by_group, "stability"),
        )

    def at(self, quantile: float | None = None, resolution: float | None = None) -> Network:
        """The network at another quantile or resolution, from the same affinity.

        It equals a new fit with those settings.
        """
        settings = replace(
            self._settings,
            quantile=self.quantile if quantile is None else quantile,
            resolution=self._settings.resolution if resolution is None else resolution,
        )
        if settings == self._settings:
            return self
        settings.check_size(self.n_stocks)
        if settings.quantile == self.quantile:
            groups = find_groups(self._grouping.graph, self._correlation, settings)
            grouping = self._grouping._replace(groups=groups)
        else:
            grouping = find_grouping(self._affinity, self._correlation, settings)
        return Network(self.tickers, settings, self._correlation, grouping)._with(self._affinity)

    def peers(self, ticker: Any, count: int = 10) -> Any:
        """A stock's closest peers, closest first.

        Returns
        -------
        DataFrame
            ticker, affinity, group, and ``linked``: whether an edge joins the two.
        """
        naming, (graph, _, groups) = self._naming, self._grouping
        stock = naming.rows[naming.column(ticker)]
        affinity = self._affinity.row(stock)
        closest = (-affinity).argsort(kind="stable")
        closest = closest[closest != stock][: check_count(count, "count")]
        return naming.table(
            ticker=naming.names(naming.order[closest]),
            affinity=affinity[closest],
            group=groups[closest],
            linked=np.isin(closest, graph.indices[graph.indptr[stock] : graph.indptr[stock + 1]]),
        )

    def group_table(self) -> Any:
        """One row a group, largest first.

        Returns
        -------
        DataFrame
            group; size; central, a tuple of up to five members with the most weight inside the
            group; correlation, the mean over its pairs (Spearman's for ``"partial"``); stability.
        """
        stability = np.asarray(self.stability.by_group)
        return tables.group_table(self._grouping, self._correlation, stability, self._naming)

    def links(self) -> Any:
        """One row for each pair of groups that edges join, heaviest first.

        Returns
        -------
        DataFrame
            group; other_group; edges, their number; weight, their sum; source and target, the
            two ends of the strongest.
        """
        return tables.link_table(self._grouping, self._naming)

    def bridges(self) -> Any:
        """The stocks with edges into another group, those that lean outward most first.

        Returns
        -------
        DataFrame
            ticker; group; other_group, the one it has most weight into; that weight; and share,
            that weight over the weight of all the stock's edges.
        """
        return tables.bridge_table(self._grouping, self._naming)

    def compare(self, labels: Any) -> comparison.Comparison:
        """Set the groups beside labels such as sectors.

        Parameters
        ----------
        labels : Series or dict by ticker, or a sequence in the order of the columns
        """
        return comparison.compare(self.groups, labels)

    def to_scipy(self) -> sparse.csr_array:
        """The symmetric matrix of edge weights, stocks x stocks."""
        rows = self._naming.rows
        # Transposing a symmetric matrix changes nothing, but leaves its indices sorted.
        return self._grouping.graph[rows].T.tocsr()[rows]

    def to_networkx(self) -> nx.Graph:
        """An undirected graph whose nodes have a ``group`` and whose edges have a ``weight``."""
        import networkx as nx

        graph = nx.Graph()
        names = self._naming.names(np.arange(self.n_stocks)).tolist()
        groups = self.groups.tolist()
        graph.add_nodes_from((n, {"group": g}) for n, g in zip(names, groups, strict=True))
        edges = tables.edge_table(self.to_scipy(), self._naming)
        columns = (edges[name].tolist() for name in ("source", "target", "weight"))
        graph.add_weighted_edges_from(zip(*columns, strict=True))
        return graph

    def to_graphml(self, path: str | os.PathLike[str]) -> None:
        """Write :meth:`to_networkx`'s graph as GraphML, for Gephi, Cytoscape or igraph."""
        import networkx as nx

        check_node_ids(self._naming.names(np.arange(self.n_stocks)).tolist())
        with written_whole(path) as temporary:
            nx.write_graphml(self.to_networkx(), temporary)

    def __repr__(self) -> str:
        groups = self._grouping.groups
        sizes = np.bincount(groups[groups != UNASSOCIATED])
        listed = ", ".join(map(str, sizes[:12])) + (", ..." if len(sizes) > 12 else "")
        days = f" over {self.n_days:,} days" if self.n_days else ""
        refined = " and refined" if self.refined else ""
        rank = f", rank {self.rank}" if self.rank else ""
        return (
            f"Network of {self.n_stocks:,} stocks{days} ({self.method}{rank}, "
            f"quantile {self.quantile:g}, resolution {self.resolution:g}{refined})\n"
            f"Edges: {self.n_edges:,}. Groups: {self.n_groups} ({listed or 'none'}). "
            f"Unassociated: {self.n_stocks - sizes.sum():,}. Modularity: {self.modularity:.3f}.\n"
            f"{self.stability.summary}"
        )

    def __getstate__(self) -> dict[str, Any]:
        # The large things that can be worked out again stay behind.
        large = {"affinity", "edges", *(() if self.method == "truncated" else ["_affinity"])}
        return {name: value for name, value in vars(self).items() if name not in large}

    @property
    def _naming(self) -> Naming:
        return Naming(self.tickers, self._correlation.order)

    @cached
    def _affinity(self) -> Affinity:
        return find_affinity(self._correlation, self._settings)

    def _with(self, affinity: Affinity) -> Network:
        vars(self)["_affinity"] = affinity
        return self
