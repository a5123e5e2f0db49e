"""What the report's script needs to turn the figures of one stock to any other.

A figure for every stock would take hundreds of megabytes. The page gets each stock's returns, the
sources that all stocks share, and a few numbers a stock, and adds them up as the reader chooses.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from comove.ica.result import Decomposition
from comove.runtime.progress import Progress
from comove.view import stories
from comove.view.offline import as_text
from comove.view.text import time_axis

MAX_RETURNS = 4_000_000  # 21 MB of the page
_FIGURES = {
    "thresholded": stories.thresholded,
    "reconstruction": stories.reconstruction,
    "weighted": stories.weighted,
}


@dataclass(frozen=True, eq=False)
class Picker:
    """The stocks that the reader can choose from.

    Attributes
    ----------
    templates : figures by name, without their data
    facts : the small things, for JSON
    arrays : the large things by name, as little-endian float32 in base64
    scores : for each stock, the correlations of its thresholded stories and their benchmarks
    """

    templates: dict[str, go.Figure]
    facts: dict[str, Any]
    arrays: dict[str, str]
    scores: list[dict[str, float]]


def pack(ica: Decomposition, first: Any, progress: Progress) -> Picker:
    """Pack every stock or, past ``MAX_RETURNS``, ``first`` and those that components hit most."""
    labels, model = ica.labels, ica.model
    assert labels.tickers is not None
    reach = (np.abs(model.loadings) * model.peaks).max(axis=1)
    reach[labels.column(first)] = np.inf
    room = max(MAX_RETURNS // model.sources.shape[1], 1)
    tickers = sorted(labels.tickers[np.argsort(-reach, kind="stable")[:room]], key=str)

    fits = {fit.method: fit for fit in (ica, ica.principal)}
    stocks, scores = [], []
    for ticker in tickers:
        stock, scored = _stock(fits, ticker)
        stocks.append(stock)
        scores.append(scored)
        progress.advance(0, "stocks")
    templates = {
        f"{name}-{method}": draw(ica, first, pca=method == "pca").update_traces(x=None, y=None)
        for name, draw in _FIGURES.items()
        for method in fits
    }
    facts = {"kind": labels.kind, "dates": time_axis(labels.path_dates), "stocks": stocks}
    arrays = {method: _packed(fit.model.sources) for method, fit in fits.items()}
    arrays["returns"] = _packed([model.returns(labels.weights(ticker)) for ticker in tickers])
    return Picker(templates, facts, arrays, scores)


def _stock(fits: dict[str, Decomposition], ticker: Any) -> tuple[dict[str, Any], dict[str, float]]:
    ica = fits["jade"]
    column, first_prices = ica.labels.column(ticker), ica.labels.first_prices
    whole = stories.tell(ica, ticker, stories.N_DOMINANT, threshold=0)
    sparse = stories.tell(ica, ticker, stories.N_DOMINANT)
    scores = stories.score(sparse, sparse["jade"].benchmarks)
    whole_scores = stories.score(whole, {"line": scores["line"]})
    stock = {
        "ticker": str(ticker),
        "mean": ica.model.data.mean[column],
        "start": 0 if first_prices is None else first_prices[column],
    }
    for method, fit in fits.items():
        story = sparse[method]
        stock[method] = {
            "weights": fit.model.mixing[column, story.components].tolist(),
            # The smallest shock equals the threshold, and must still reach it in single precision.
            "threshold": story.threshold * (1 - 2e-7),
            "thresholded": stories.captions(story, scores),
            "reconstruction": stories.captions(whole[method], whole_scores),
        }
    return stock, scores


def _packed(values: Any) -> str:
    return as_text(np.asarray(values, "<f4").tobytes())
