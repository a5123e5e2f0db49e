"""One self-contained HTML page about a panel of stocks."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from comove._frames import same_dates
from comove.cleaning._quotes import Prices
from comove.cleaning._result import Returns
from comove.cleaning._returns import returns
from comove.graph import _fit as graph_fit
from comove.graph._result import Network
from comove.ica._methods import jade
from comove.ica._result import Decomposition
from comove.io._by_ticker import ByTicker
from comove.risk._estimation import FactorOptions
from comove.risk._fit import fit_factors
from comove.risk._model import FactorModel
from comove.runtime._files import written_whole
from comove.view._page.analysis import Analysis, attempt, universe
from comove.view._page.assembly import write_report

_OTHER_DATA = (
    "{}= was fitted to other stocks, dates or returns than these. Pass as data the same result of "
    "comove.returns that it was fitted to"
)


def report(
    data: Returns | Prices,
    path: str | os.PathLike[str],
    *,
    labels: ByTicker | None = None,
    portfolio: ByTicker | None = None,
    factors: FactorModel | None = None,
    ica: Decomposition | None = None,
    network: Network | None = None,
    title: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    **cleaning: Any,
) -> Path:
    """Write what moves the stocks, and a book's risk, as one HTML page that works offline.

    If one method cannot run on the data, the page says why and shows the others.

    Parameters
    ----------
    data : Returns, or prices, days x stocks
    path : str or path
        The file is replaced only once the whole page is ready.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them. Factors and groups are called
        by what their members share.
    portfolio : file, DataFrame, Series or dict by ticker, optional
        Weights or values, as :func:`comove.read_portfolio` takes them.
    factors : FactorModel, optional
        A model of the same returns, or one that has been updated to their last day, to show in
        place of a fit with the default settings.
    ica, network : Decomposition and Network, optional
        The same for the shocks, by any method but PCA, and for the network.
    title : str, optional
    workers : int, optional
        Threads; by default, every core allowed. The page does not depend on it.
    progress : bool, optional
        By default a long run shows a bar on a terminal or in a notebook.
    **cleaning
        Options of :func:`comove.returns`, such as ``splits="adjust"``, if ``data`` is prices.

    Returns
    -------
    Path
        The page. It holds the stocks' returns and the portfolio, so share it as you would those.

    Raises
    ------
    ValueError
        If a holding matches no stock or has no place in the factor model, or if a fit is of other
        data.

    Examples
    --------
    >>> import comove as cm
    >>> market = cm.simulate_market(30, 400)
    >>> sectors = "Sector " + market.sectors.astype(str)
    >>> book = {"SIM003": 0.6, "SIM021": 0.4}
    >>> cm.report(market.prices, "report.html", labels=sectors, portfolio=book).name
    'report.html'
    """
    if isinstance(data, Returns) and cleaning:
        raise ValueError(
            f"{min(cleaning)}= applies to prices; these returns have been cleaned already"
        )
    # The destination is tried first, so that a wrong path costs no fit.
    with written_whole(path) as temporary:
        clean = data if isinstance(data, Returns) else returns(data, **cleaning)
        _check_results(clean, factors, ica, network)
        analysis = Analysis.of(
            clean,
            labels,
            portfolio,
            lambda: factors or attempt(lambda: fit_factors(clean, FactorOptions(workers=workers))),
            lambda: network or attempt(lambda: graph_fit.network(clean, workers=workers)),
            lambda: ica or attempt(lambda: jade(clean, workers=workers, progress=progress)),
        )
        if isinstance(analysis.ica, ValueError) and not (analysis.factors or analysis.group_names):
            raise analysis.ica
        write_report(analysis, temporary, title, workers, progress)
    return Path(path).expanduser()


def _check_results(clean: Returns, model: object, ica: object, network: object) -> None:
    """Refuse results that would make the page describe other data than it shows."""
    frame = clean.frame

    def same_stocks(tickers: pd.Index | None) -> bool:
        return tickers is not None and set(tickers) == set(frame.columns)

    if model is not None:
        if not isinstance(model, FactorModel):
            raise ValueError("factors= must be the result of comove.factors")
        if not _ends_alike(model, clean):
            raise ValueError(_OTHER_DATA.format("factors"))
    if ica is not None:
        if not isinstance(ica, Decomposition) or ica.method == "pca":
            raise ValueError(
                "ica= must be the result of comove.jade or comove.infomax; the page adds PCA itself"
            )
        if not (
            same_stocks(ica._labels.tickers)
            and frame.index.equals(ica._labels.dates)
            and np.allclose(ica.mean[frame.columns] / frame.std(), frame.mean() / frame.std())
        ):
            raise ValueError(_OTHER_DATA.format("ica"))
    if network is not None:
        if not isinstance(network, Network):
            raise ValueError("network= must be the result of comove.network")
        if not same_stocks(network.tickers) or network.n_days not in (None, len(frame)):
            raise ValueError(_OTHER_DATA.format("network"))


def _ends_alike(model: FactorModel, clean: Returns) -> bool:
    """Whether a model knows only these stocks, and its last rows are these returns' last.

    An update mends a gap in its own way, so only the typical return need agree.
    """
    tickers = model._labels.tickers
    if tickers is None or not tickers.isin(universe(clean)).all():
        return False
    ours = clean._ragged_as("simple").iloc[-5:].reindex(columns=tickers[model._columns])
    if not same_dates(ours.index, model._dates[-5:]):
        return False
    gaps = np.abs(ours.to_numpy() - model._series.returns[-5:])
    return bool(np.nanmedian(gaps) <= 1e-3 * np.nanmean(np.abs(ours.to_numpy())))
