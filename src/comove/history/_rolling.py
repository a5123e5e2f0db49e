"""``rolling``: refit window after window, and never look ahead."""

import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from comove._backend import BackendName, choose_backend
from comove._kinds import Kind
from comove.cleaning._quotes import Quotes, as_quotes
from comove.cleaning._result import Returns
from comove.cleaning._returns import Rules, require_settled_splits
from comove.cleaning._splits import SplitError, Splits
from comove.graph._settings import Settings
from comove.history._builder import HistoryBuilder
from comove.history._members import members_on
from comove.history._result import History
from comove.history._running import run_windows
from comove.history._schedule import Schedule, plan_windows, trading_days
from comove.history._window import Task
from comove.ica._jade.options import JadeOptions
from comove.ica._options import Options
from comove.io._audit import needs_warning
from comove.io._options import Given
from comove.io._timeline import Frequency
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_choice
from comove.runtime._memory import require_memory
from comove.runtime._progress import Progress
from comove.runtime._threads import count_workers
from comove.runtime._warnings import DataWarning, WindowWarning


def rolling(
    data: Any,
    window: int = 504,
    step: int | str = 21,
    *,
    only: str | None = None,
    expanding: bool = False,
    members: Any = None,
    n_components: int | str = "auto",
    jade: Mapping[str, Any] | None = None,
    network: Mapping[str, Any] | None = None,
    kind: Kind | None = None,
    given: Given = "prices",
    start: Any = None,
    end: Any = None,
    frequency: Frequency | None = None,
    max_gap: int | None = 5,
    splits: Splits = None,
    backend: BackendName = "native",
    workers: int | None = None,
    progress: bool | None = None,
) -> History:
    """Refit the components and the groups through time, each time from the past alone.

    Each window chooses and cleans its universe from its own rows, and its fits equal those of
    :func:`comove.jade` and :func:`comove.network` on :func:`comove.returns` of those rows.
    Changing or removing later rows changes no earlier output.

    Parameters
    ----------
    data : DataFrame or array, days x stocks
        Whatever :func:`comove.returns` takes. Pass it as it came: cleaning the whole sample first
        would leave only the survivors.
    window : int
        The returns in each window, or in the first if ``expanding``.
    step : int, "weekly" or "monthly"
        The returns between refits, or refit on the last row of each week or month.
    only : {"jade", "pca", "network"}, optional
        Run one method. By default both JADE and the network run.
    expanding : bool
        Start every window at the first row.
    members : DataFrame of bool, dates x tickers, or a file of one, optional
        Who may be in the universe. Each row holds from its date until the next; an absent ticker
        or a missing value means no. A member with no prices is named in a warning and the audit.
    n_components : int or "auto"
        See :func:`comove.jade`.
    jade, network : dict, optional
        More options for each method, such as ``network={"method": "truncated"}``.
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
    """
    methods: tuple[str, ...] = ("jade", "network")
    if only is not None:
        methods = (check_choice(only, "only", ("jade", "pca", "network")),)
    options, settings = _method_options(methods, n_components, jade, network, backend)
    count_workers(workers)
    if isinstance(data, Returns):
        _warn_of_hindsight(data)
        kind, splits = kind or data.kind, splits or "keep"
    rules = Rules("log" if kind is None else kind, max_gap, splits, frequency)
    quotes, panel_audit = trading_days(as_quotes(data, given, start, end))
    schedule = plan_windows(quotes.dates, window, step, expanding, frequency)
    rows, first, last, until = schedule
    allowed, unpriced, warning = members_on(members, quotes, rows[last])
    _require_room(schedule, allowed, options)
    _settle_splits(quotes, allowed, rules)

    def task(at: int) -> Task:
        ends = rows[first[at] : until[at] + 1]
        stretch = quotes.take(slice(ends[0], ends[-1] + 1))
        fitted = last[at] - first[at]
        return Task(stretch, allowed[at], ends - ends[0], fitted, rules, options, settings)

    ledger = HistoryBuilder(quotes, schedule, methods)
    with serial_blas, Progress("Windows", len(last), progress) as bar:
        for at, outcome in enumerate(run_windows(task, len(last), workers)):
            outcome.audits += [unpriced[at]] if at in unpriced else []
            ledger.add(outcome)
            bar.advance()
    history = ledger.close(panel_audit)
    _report(history, warning)
    return history


def _method_options(
    methods: tuple[str, ...], n_components: int | str, jade: Any, network: Any, backend: BackendName
) -> tuple[Options | None, Settings | None]:
    """Each method's options, checked now and not by every window. None if it does not run."""
    choose_backend(backend)
    fixed: dict[str, Any] = {"backend": backend, "workers": 1}
    method = Options if methods == ("pca",) else JadeOptions
    own = {"n_components": n_components, "progress": False, **fixed}
    options = None if methods == ("network",) else _filled(method, "jade", jade, own)
    settings = _filled(Settings, "network", network, fixed) if "network" in methods else None
    for name, chosen, used in ("jade", jade, options), ("network", network, settings):
        if chosen and used is None:
            raise ValueError(f'only="{methods[0]}" has no use for the options of {name}')
    return options, settings


def _filled(cls: Any, name: str, chosen: Any, fixed: dict[str, Any]) -> Any:
    if not isinstance(chosen, Mapping | None):
        raise ValueError(f"{name} must be a dict of options, not {chosen!r}; only= says what runs")
    for option in chosen or ():
        check_choice(
            option, f"each key of {name}", [f.name for f in fields(cls) if f.name not in fixed]
        )
    return cls(**fixed, **(chosen or {}))


def _warn_of_hindsight(returns: Returns) -> None:
    if returns.audit["action"].isin(["left out", "filled", "adjusted"]).any():
        warnings.warn(
            "These returns were cleaned with the whole sample in view, which looks ahead. "
            f"{returns.summary()} Pass rolling the prices themselves.",
            DataWarning,
            stacklevel=3,
        )


def _require_room(schedule: Schedule, allowed: np.ndarray, options: Options | None) -> None:
    """Refuse a run whose output would not fit."""
    (count, stocks), (rows, first, last, _) = allowed.shape, schedule
    size = 5 * count * stocks
    if options is not None:
        universe = int(allowed.sum(axis=1).max())
        components = options.components(universe, int(last[-1] - first[-1]))
        size += 8 * (len(rows) * stocks + count * (universe + 50) * (components + 3))
    job = f"A history of {count:,} windows of {stocks:,} stocks"
    require_memory(size, job, "Use a longer step or fewer components")


def _settle_splits(quotes: Quotes, allowed: np.ndarray, rules: Rules) -> None:
    """Raise for the unsettled split-like jumps of stocks that are ever members.

    One on the last row may yet prove a bad tick. It is kept, as it is on any window's last row,
    or else removing tomorrow's prices would turn every earlier result into an error.
    """
    if not (ever := allowed.any(axis=0)).all():
        quotes = replace(quotes, values=np.where(ever, quotes.values, np.nan))
    try:
        require_settled_splits(quotes, rules)
    except SplitError as error:
        if (error.jumps["date"] != quotes.dates[-1]).any():
            raise
        text = f"Kept a jump on the last row, which may be a bad tick; otherwise {error}"
        warnings.warn(text, DataWarning, stacklevel=3)


def _report(history: History, of_members: str) -> None:
    problems = history.problems()
    if history.matches.empty and len(history.failures):
        raise ValueError(problems[0])
    if problems:
        warnings.warn(". ".join(problems), WindowWarning, stacklevel=3)
    if needs_warning(history.audit):
        distinct = history.audit.query("action != 'read'").drop_duplicates(
            ["ticker", "date", "action"]
        )
        counts = distinct["action"].value_counts()
        found = ", ".join(f"{count:,} {action}" for action, count in counts.items())
        warnings.warn(
            f"{of_members} Cleaning the windows found faults or oddities: {found}. The audit has "
            "the details.".lstrip(),
            DataWarning,
            stacklevel=3,
        )
