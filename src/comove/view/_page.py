"""Gathering the figures, tables and words of the report, and filling its template."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from comove import __version__
from comove.cleaning._result import Returns
from comove.graph._result import Network
from comove.ica._result import Decomposition
from comove.runtime._messages import spell
from comove.runtime._progress import Progress
from comove.runtime._threads import Team
from comove.view import _events as events
from comove.view import _graph as graph
from comove.view import _matrices as matrices
from comove.view import _offline as offline
from comove.view import _picker as picker
from comove.view import _stacks as stacks
from comove.view import _thinning as thinning
from comove.view import _words as words
from comove.view._steps import take_steps
from comove.view._text import literal

STAGES = 5
_AUDIT_ROWS = 1000
_KINDS = {"log": "log returns", "simple": "simple returns", "diff": "price differences"}


class Page:
    """The parts of a report. A method that could not run comes as its error."""

    def __init__(
        self,
        clean: Returns,
        net: Network | ValueError,
        ica: Decomposition | ValueError,
        workers: int | None,
        progress: Progress,
    ) -> None:
        self._clean, self._workers, self._progress = clean, workers, progress
        self._findings: list[words.Finding] = []
        self._figures: dict[str, go.Figure] = {}
        self._for_script: dict[str, Any] = {}
        self._for_template: dict[str, Any] = {"arrays": {}}
        self._featured = sorted(clean.frame.columns, key=str)
        if isinstance(net, Network):
            self._add_network(net)
        else:
            self._findings.append(words.Finding("No network", f"It cannot be built: {net}.", True))
        if isinstance(ica, Decomposition):
            self._add_shocks(ica, net if isinstance(net, Network) else None)
        else:
            self._findings.append(words.Finding("No shocks", f"JADE cannot run: {ica}.", True))

    def render(self, title: str | None) -> str:
        """The whole page."""
        frame, audit = self._clean.frame, self._clean.audit
        figures = {name: figure.to_dict() for name, figure in self._figures.items()}
        return offline.fill(
            "report.html",
            title=f"What moves {words.count(frame.shape[1], 'stock')}" if title is None else title,
            scope=f"{words.count(frame.shape[1], 'stock')}, {len(frame):,} "
            f"{_KINDS[self._clean.kind]} each, {spell(frame.index[0])} to {spell(frame.index[-1])}",
            findings=self._findings,
            cleaning=self._clean.summary(),
            audit=words.audit_rows(audit.head(_AUDIT_ROWS)),
            n_audit=len(audit),
            n_stocks=frame.shape[1],
            thinned=thinning.is_long(len(frame)) and thinning.STRETCHES,
            version=__version__,
            payload=offline.deflated(
                {"figures": figures, "config": offline.CONFIG, **self._for_script}
            ),
            **self._for_template,
        )

    def _add_network(self, net: Network) -> None:
        self._progress.advance(0, "groups")
        rows, walk = words.group_rows(net), take_steps(net)
        self._findings.append(words.on_groups(net, rows))
        self._progress.advance(note="layout")
        with Team(self._workers) as team:
            solid, flat = team.map(lambda dim: graph.draw(walk, dim, graph.MAX_EDGES, None), (3, 2))
        self._figures |= {"network3": solid, "network2": flat}
        self._figures |= {"eigenvalues": matrices.eigenvalues(net)}
        self._figures |= {"affinity": matrices.affinity(net)}
        self._for_script["nodes"] = [[ticker, literal(ticker)] for ticker in walk.tickers]
        self._for_script["pointer"] = graph.POINTER
        alone = sorted(map(str, net.groups.index[net.groups < 0]))
        self._for_template |= {"net": net, "groups": rows, "alone": alone}
        # The stacked figures show one stock from the heart of each group.
        central = [members[0] for members in net.group_table()["central"]]
        self._featured = list(dict.fromkeys([*central, *self._featured]))

    def _add_shocks(self, ica: Decomposition, net: Network | None) -> None:
        self._progress.advance(note="reliability")
        try:
            reliability = np.asarray(ica.reliability())
        except ValueError:  # There are too few days to split.
            reliability = None
        else:
            self._figures["reliability"] = events.reliability(ica)
        self._progress.advance(note="stocks")
        shocks, first = words.shock_rows(ica, net), self._featured[0]
        stocks = picker.pack(ica, first, self._workers, self._progress)
        self._findings += [
            words.on_shocks(shocks),
            words.on_components(ica, reliability),
            words.on_stories(stocks.scores),
        ]
        self._progress.advance(note="figures")
        shown = self._featured[: stacks.LANES]
        self._figures |= {
            "shocks": events.shocks(ica, groups=net),
            "prices": stacks.prices(self._clean, shown),
            "returns": stacks.returns(self._clean, shown),
            "components-jade": stacks.components(ica),
            "components-pca": stacks.components(ica.principal),
        }
        templates = {name: figure.to_dict() for name, figure in stocks.templates.items()}
        self._for_script |= {"templates": templates, **stocks.facts}
        self._for_template |= {
            "shocks": shocks,
            "components": words.component_rows(ica, reliability),
            "reliability": reliability is not None,
            "tickers": [stock["ticker"] for stock in stocks.facts["stocks"]],
            "first": str(first),
            "arrays": stocks.arrays,
        }
