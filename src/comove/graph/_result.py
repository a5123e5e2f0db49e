"""A network of stocks, and the questions that it answers."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, Self

import numpy as np
from scipy import sparse

from comove.graph import _tables as tables
from comove.graph._affinity import Affinity, find_affinity
from comove.graph._agreement import Comparison, StockLabels, compare
from comove.graph._correlation import Correlation, noise_edge
from comove.graph._graphml import write_graphml
from comove.graph._grouping import UNASSOCIATED, Grouping, as_partition, find_grouping, find_groups
from comove.graph._settings import Method, Settings
from comove.graph._stability import Stability, measure_stability
from comove.panel import Column, Labels, Table
from comove.runtime._checks import check_count
from comove.runtime._frozen import cached, detached
from comove.runtime._html import as_html

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Network(Generic[Table, Column]):
    """Stocks joined by their strongest affinities, and the groups that they form.

    :func:`network` makes it. Stocks appear in the caller's column order. If the input had no
    labels, a stock is its column number, each Series below is an array, and each table a structured
    array with the same columns. Whatever is large or slow is worked out when first asked for.

    Examples
    --------
    >>> import comove as cm
    >>> net = cm.network(cm.returns(cm.simulate_market(40, 500).prices))
    >>> net
    Network of 40 stocks over 499 days (partial, quantile 0.9, resolution 2 and refined)
    Edges: ... Groups: 5 (8, 8, 8, 8, 8). Unassociated: 0.
    >>> peers = net.peers("SIM007", 3)
    >>> bool((peers["group"] == net.groups["SIM007"]).all())
    True
    """

    _labels: Labels[Table, Column]
    _settings: Settings
    _correlation: Correlation
    _grouping: Grouping

    @property
    def tickers(self) -> pd.Index | None:
        """The stocks' labels; None if the input had none."""
        return None if self._labels.tickers is None else self._labels.tickers.view()

    @property
    def method(self) -> Method:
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
        """Whether the correlations could split or merge Louvain's groups: no resolution given."""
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
    def groups(self) -> Column:
        """Series by ticker: 0 is the largest group, and -1 is unassociated."""
        return self._by_stock(self._grouping.groups, "group")

    @property
    def cutoff(self) -> float | Column:
        """What an affinity had to exceed: a float, or for ``"partial"`` a Series by ticker."""
        cutoffs = self._grouping.cutoffs
        return self._by_stock(cutoffs, "cutoff") if self._settings.per_stock else float(cutoffs[0])

    @property
    def edges(self) -> Table:
        """DataFrame with each edge once: source, target, weight."""
        return detached(self._edges)

    @property
    def affinity(self) -> Table:
        """DataFrame, stocks x stocks, with a unit diagonal: the larger, the more alike."""
        return detached(self._affinity_table)

    @cached
    def modularity(self) -> float:
        """Newman's modularity of the groups, at resolution 1 whatever resolution found them."""
        graph, _, groups = self._grouping
        return self._settings.kernels.modularity(graph, as_partition(groups))

    @property
    def eigenvalues(self) -> np.ndarray:
        """Array, stocks: the correlation's eigenvalues (Spearman's for ``"partial"``), falling."""
        return detached(self._eigenvalues)

    @property
    def noise_edge(self) -> float | None:
        """The largest eigenvalue that noise would give: (1 - lambda_1 / n)(1 + sqrt(n / T))^2."""
        days = self.n_days
        return None if days is None else noise_edge(self.eigenvalues[0], self.n_stocks, days)

    @cached
    def stability(self) -> Stability[Column]:
        """How far the two halves of the sample agree on the groups. It costs two more fits."""
        settings = replace(self._settings, rank=self.rank)
        return measure_stability(self._correlation, self._grouping.groups, settings, self._labels)

    def at(self, quantile: float | None = None, resolution: float | None = None) -> Self:
        """The network at another quantile or resolution, from the same affinity.

        Parameters
        ----------
        quantile, resolution : float, optional
            As for :func:`network`. One that is left out stays as it is.

        Returns
        -------
        Network
            Equal to a new fit with those settings.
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
        return replace(self, _settings=settings, _grouping=grouping)._with(self._affinity)

    def peers(self, ticker: Hashable, count: int = 10) -> Table:
        """A stock's closest peers, closest first.

        Parameters
        ----------
        ticker : label, or column number
        count : int

        Returns
        -------
        DataFrame
            ticker, affinity, group, and ``linked``: whether an edge joins the two.
        """
        labels, (graph, _, groups) = self._labels, self._grouping
        stock = self._rows[labels.column(ticker)]
        affinity = self._affinity.row(stock)
        closest = (-affinity).argsort(kind="stable")
        closest = closest[closest != stock][: check_count(count, "count")]
        return labels.table(
            ticker=labels.stocks(self._correlation.order[closest]),
            affinity=affinity[closest],
            group=groups[closest],
            linked=np.isin(closest, graph.indices[graph.indptr[stock] : graph.indptr[stock + 1]]),
        )

    def group_table(self) -> Table:
        """One row a group, largest first.

        Returns
        -------
        DataFrame
            group; size; central, a tuple of up to five members with the most weight inside the
            group; correlation, the mean over its pairs (Spearman's for ``"partial"``); stability.
        """
        stability = np.asarray(self.stability.by_group)
        return tables.group_table(self._grouping, self._correlation, stability, self._labels)

    def links(self) -> Table:
        """One row for each pair of groups that edges join, heaviest first.

        Returns
        -------
        DataFrame
            group; other_group; edges, their number; weight, their sum; source and target, the
            two ends of the strongest.
        """
        return tables.link_table(self._grouping, self._correlation.order, self._labels)

    def bridges(self) -> Table:
        """The stocks with edges into another group, those that lean outward most first.

        Returns
        -------
        DataFrame
            ticker; group; other_group, the one it has most weight into; that weight; and share,
            that weight over the weight of all the stock's edges.
        """
        return tables.bridge_table(self._grouping, self._correlation.order, self._labels)

    def compare(self, labels: StockLabels) -> Comparison:
        """Set the groups beside labels such as sectors.

        Parameters
        ----------
        labels : Series or dict by ticker, or a sequence in the order of the columns
            A label is a name, a number or a tuple. A stock with a missing one is left out.

        Returns
        -------
        Comparison
        """
        stocks = self._labels.stocks(np.arange(self.n_stocks))
        return compare(self._grouping.groups[self._rows], stocks, labels)

    def summary(self) -> str:
        """What printing shows, with the modularity and the stability, which costs two more fits.

        Returns
        -------
        str
        """
        return f"{self!r} Modularity: {self.modularity:.3f}.\n{self.stability.summary}"

    def to_scipy(self) -> sparse.csr_array:
        """The symmetric matrix of edge weights.

        Returns
        -------
        scipy.sparse.csr_array, stocks x stocks
        """
        # Transposing a symmetric matrix changes nothing, but leaves its indices sorted.
        return self._grouping.graph[self._rows].T.tocsr()[self._rows]

    def to_networkx(self) -> nx.Graph:
        """The network as an undirected graph.

        Returns
        -------
        networkx.Graph
            Its nodes are the tickers, and have a ``group``. Its edges have a ``weight``.
        """
        import networkx as nx

        graph, edges = nx.Graph(), sparse.triu(self.to_scipy(), format="coo")
        nodes = self._labels.stocks(np.arange(self.n_stocks)).tolist()
        groups = self._grouping.groups[self._rows].tolist()
        graph.add_nodes_from((n, {"group": g}) for n, g in zip(nodes, groups, strict=True))
        sources, targets = ([nodes[i] for i in end.tolist()] for end in edges.coords)
        graph.add_weighted_edges_from(zip(sources, targets, edges.data.tolist(), strict=True))
        return graph

    def to_graphml(self, path: str | os.PathLike[str]) -> None:
        """Write :meth:`to_networkx`'s graph as GraphML, for Gephi, Cytoscape or igraph.

        A node's id is its ticker, with ``_`` for each character that GraphML bars from an id, such
        as a space. Its ``ticker`` and ``label`` hold the ticker as it is.

        Parameters
        ----------
        path : str or path
            Written whole or not at all.
        """
        write_graphml(self.to_networkx(), path)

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
            f"Unassociated: {self.n_stocks - sizes.sum():,}."
        )

    def _repr_html_(self) -> str:
        unknown = np.full(self.n_groups, np.nan)  # The stability would cost two more fits.
        table: Any = tables.group_table(self._grouping, self._correlation, unknown, self._labels)
        return as_html(repr(self), {name: table[name] for name in ("group", "size", "central")})

    def __getstate__(self) -> dict[str, Any]:
        # The large things that can be worked out again stay behind.
        large = {"_affinity_table", "_edges", *([] if self.rank else ["_affinity"])}
        return {name: value for name, value in vars(self).copy().items() if name not in large}

    @cached
    def _rows(self) -> np.ndarray:
        """The row, in the correlation's order, of each of the caller's columns."""
        return self._correlation.order.argsort()

    @cached
    def _affinity(self) -> Affinity:
        return find_affinity(self._correlation, self._settings)

    @cached
    def _affinity_table(self) -> Any:
        matrix = self._affinity.matrix(self._rows, self._settings)
        return self._labels.frame(matrix, self.tickers, self.tickers)

    @cached
    def _edges(self) -> Any:
        return tables.edge_table(self.to_scipy(), self._labels)

    @cached
    def _eigenvalues(self) -> np.ndarray:
        return self._correlation.eigenvalues(self._settings)

    def _by_stock(self, values: np.ndarray, name: str) -> Column:
        return self._labels.series(values[self._rows], self._labels.tickers, name)

    def _with(self, affinity: Affinity) -> Self:
        vars(self)["_affinity"] = affinity
        return self
