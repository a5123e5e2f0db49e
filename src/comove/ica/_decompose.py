"""From a panel to a decomposition, by any method."""

import warnings
from typing import Any

import numpy as np

from comove.ica._fit import find_components, require_feasible
from comove.ica._options import Options
from comove.ica._result import Decomposition
from comove.ica._story import PriceOrigin
from comove.panel import Labels, Panel, standardized
from comove.runtime._blas import serial_blas
from comove.runtime._threads import Team
from comove.runtime._warnings import ConvergenceWarning


def decompose(
    panel: Panel,
    options: Options,
    init: Decomposition[Any, Any] | None = None,
    *,
    any_signal: bool = False,
    warning: type[Warning] | None = ConvergenceWarning,
) -> Decomposition[Any, Any]:
    """Fit any method. A fit that does not converge gives the ``warning``, if there is one."""
    with serial_blas, Team(options.workers):
        days, stocks = panel.values.shape
        require_feasible(stocks, days, options)
        data = standardized(panel, options.backend, options.workers, any_signal=any_signal)
        guess = None
        if init is not None:
            guess = (_earlier_unmixing(init, panel.labels) * data.deviation)[:, data.order]
        model, solution = find_components(data.series, options, guess)
    if warning and solution is not None and not solution.converged:
        warnings.warn(
            f"{options.title} did not converge in {solution.n_iter} iterations. "
            "Raise max_iter or tol, or fit fewer components",
            warning,
            stacklevel=3,
        )
    origin = PriceOrigin.of(panel)
    return Decomposition(model.unstandardized(data), data, panel.labels, origin, options, solution)


def _earlier_unmixing(init: Decomposition[Any, Any], labels: Labels[Any, Any]) -> np.ndarray:
    """An earlier fit's unmixing matrix over today's stocks, with zeros for new ones."""
    if not isinstance(init, Decomposition):
        raise ValueError(
            f"init must be the result of jade, infomax or pca, not {type(init).__name__}"
        )
    unmixing, earlier = init._model.unmixing, init._labels
    if labels.tickers is None or earlier.tickers is None:
        if earlier.n_stocks != labels.n_stocks:
            raise ValueError(
                f"init was fitted to {earlier.n_stocks} stocks and there are {labels.n_stocks} "
                "now; only labelled data can be matched"
            )
        return unmixing
    columns = earlier.tickers.get_indexer(labels.tickers)
    if (columns < 0).all():
        raise ValueError("init shares no ticker with these returns")
    return np.where(columns >= 0, unmixing[:, columns], 0)
