"""One self-contained HTML page about a panel of stocks."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from comove.cleaning._result import Returns
from comove.cleaning._returns import returns
from comove.graph import _fit as graph_fit
from comove.graph._result import Network
from comove.ica._methods import jade
from comove.ica._result import Decomposition
from comove.runtime._files import written_whole
from comove.runtime._progress import Progress
from comove.view._page import STAGES, Page

_OTHER_DATA = (
    "{}= was fitted to other stocks, dates or returns than these. Pass as data the same result of "
    "comove.returns that it was fitted to"
)


def report(
    data: Any,
    path: str | os.PathLike[str],
    *,
    ica: Decomposition | None = None,
    network: Network | None = None,
    title: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    **cleaning: Any,
) -> Path:
    """Write both methods' findings and figures as one HTML page that works offline.

    If one method cannot run on the data, the page says why and shows the other.

    Parameters
    ----------
    data : Returns, or prices, days x stocks
    path : str or path
        The file is replaced only once the whole page is ready.
    ica, network : Decomposition and Network, optional
        Results of :func:`comove.jade` and :func:`comove.network` on the same returns, to show in
        place of fits with the default settings.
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
        The page.
    """
    if isinstance(data, Returns) and cleaning:
        raise ValueError(
            f"{min(cleaning)}= applies to prices; these returns have been cleaned already"
        )
    # The destination is tried first, so that a wrong path costs no fit.
    with written_whole(path) as temporary, Progress("Report", STAGES, progress) as bar:
        clean = data if isinstance(data, Returns) else returns(data, **cleaning)
        _check_results(clean, ica, network)
        groups = network or _attempt(lambda: graph_fit.network(clean, workers=workers))
        shocks = ica or _attempt(lambda: jade(clean, workers=workers, progress=progress))
        if isinstance(groups, ValueError) and isinstance(shocks, ValueError):
            raise shocks
        temporary.write_text(Page(clean, groups, shocks, workers, bar).render(title), "utf-8")
    return Path(path).expanduser()


def _attempt(fit: Callable[[], Any]) -> Any:
    try:
        return fit()
    except ValueError as error:
        return error


def _check_results(clean: Returns, ica: Any, network: Any) -> None:
    """Refuse results that would make the page describe other data than it shows."""
    frame = clean.frame

    def same_stocks(tickers: Any) -> bool:
        return tickers is not None and set(tickers) == set(frame.columns)

    if ica is not None:
        if not isinstance(ica, Decomposition) or ica.method != "jade":
            raise ValueError("ica= must be the result of comove.jade; the page adds PCA itself")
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
