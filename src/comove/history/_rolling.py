"""``rolling``: refit window after window, and never look ahead."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence

from comove._backend import BackendName
from comove._frames import holds_dates
from comove._kinds import Kind
from comove.cleaning._quotes import Prices, as_given
from comove.cleaning._result import Returns
from comove.cleaning._returns import Rules
from comove.cleaning._splits import Splits
from comove.history._members import MemberFlags, as_flags
from comove.history._plan import Method, Plan, Step, methods_of
from comove.history._problems import announced
from comove.history._result import History
from comove.history._source import Source
from comove.history._walk import walk
from comove.ica._options import Count
from comove.io._options import Given
from comove.io._timeline import Date, Frequency
from comove.runtime._warnings import DataWarning


def rolling(
    data: Prices,
    window: int = 504,
    step: Step = 21,
    *,
    only: Method | Sequence[Method] | None = None,
    expanding: bool = False,
    members: MemberFlags | None = None,
    n_components: Count = "auto",
    jade: Mapping[str, object] | None = None,
    network: Mapping[str, object] | None = None,
    factors: Mapping[str, object] | None = None,
    kind: Kind | None = None,
    given: Given = "prices",
    start: Date | None = None,
    end: Date | None = None,
    frequency: Frequency | None = None,
    max_gap: int | None = 5,
    splits: Splits = None,
    backend: BackendName = "native",
    workers: int | None = None,
    progress: bool | None = None,
) -> History:
    """Refit the factors, groups and components through time, each time from the past alone.

    Each window chooses and cleans its universe from its own rows, and its fits equal those of
    :func:`comove.factors`, :func:`comove.network` and :func:`comove.jade` on
    :func:`comove.returns` of those rows. Changing or removing later rows changes no earlier output.

    Parameters
    ----------
    data : DataFrame or array, days x stocks
        Whatever :func:`comove.returns` takes. Pass it as it came: cleaning the whole sample first
        would leave only the survivors.
    window : int
        The returns in each window, or in the first if ``expanding``.
    step : int, "weekly" or "monthly"
        The returns between refits, or refit on the last row of each week or month.
    only : str or list of str, optional
        Which of "factors", "network", and one of "jade", "infomax" and "pca" to run. By default,
        the first three.
    expanding : bool
        Start every window at the first row.
    members : DataFrame of bool, dates x tickers, or a file of one, optional
        Who may be in the universe. Each row holds from its date until the next; an absent ticker
        or a missing value means no. A member with no prices is named in a warning and the audit.
    n_components : int or "auto"
        See :func:`comove.jade`.
    jade, network, factors : dict, optional
        More options for each method, such as ``network={"method": "truncated"}``. ``jade``
        serves Infomax and PCA too.
    kind, given, start, end, frequency, max_gap, splits
        See :func:`comove.returns`. ``kind`` is "log", unless ``data`` is a ``Returns``.
    backend : {"native", "reference"}
    workers : int, optional
        Windows to run at once, each on one thread. By default, what ``joblib.parallel_config``
        says, or else every core allowed. The result depends neither on it nor on joblib's backend.
    progress : bool, optional
        By default a long run shows a bar on a terminal or in a notebook.

    Returns
    -------
    History

    Raises
    ------
    ValueError
        Before any window runs, for a jump that may be a split and that ``splits`` does not settle.
        Afterwards, if every window failed; otherwise failures are listed, with a ``WindowWarning``.

    Examples
    --------
    >>> import comove as cm
    >>> prices = cm.simulate_market(n_stocks=30, n_days=600).prices
    >>> history = cm.rolling(prices, window=504, step=21, only=["factors", "network"])
    >>> history.groups.shape, history.factors.residuals.shape
    ((5, 30), (95, 30))
    """
    if isinstance(data, Returns):
        _warn_of_hindsight(data)
        kind, splits, given = kind or data.kind, splits or "keep", "prices"
    rules = Rules("log" if kind is None else kind, max_gap, splits, frequency)
    chosen = {
        name: dict(options) if isinstance(options, Mapping) else options
        for name, options in {"jade": jade, "network": network, "factors": factors}.items()
    }
    plan = Plan(
        methods_of(only), window, step, expanding, given, rules, n_components, chosen, backend
    )
    source = Source.of(as_given(data, given, start, end))
    flags = None if members is None else as_flags(members, holds_dates(source.dates), source.clock)
    run, of_members = walk(plan, source, flags, None, workers, progress)
    return announced(History(run), of_members, None)


def _warn_of_hindsight(returns: Returns) -> None:
    if returns.audit["action"].isin(["left out", "filled", "adjusted"]).any():
        warnings.warn(
            "These returns were cleaned with the whole sample in view, which looks ahead. "
            f"{returns.summary()} Pass rolling the prices themselves.",
            DataWarning,
            stacklevel=3,
        )
