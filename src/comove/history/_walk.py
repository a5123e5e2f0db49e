"""Walking forward: fitting the windows that are due, for a first run and for an update alike."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove._frames import same_dates
from comove.cleaning._quotes import Quotes
from comove.cleaning._returns import require_settled_splits
from comove.cleaning._splits import SplitError
from comove.history._fits import Stretch, apply_fit
from comove.history._members import members_on
from comove.history._plan import Plan
from comove.history._running import run_windows
from comove.history._schedule import Schedule, plan_windows
from comove.history._source import Source
from comove.history._tables import Tables
from comove.history._task import Task, jump_table
from comove.history._window import Ids, Window, with_ids
from comove.risk._subspace import MOST_FACTORS
from comove.runtime._blas import serial_blas
from comove.runtime._cancel import CancelScope
from comove.runtime._memory import require_memory
from comove.runtime._progress import Progress
from comove.runtime._threads import count_workers
from comove.runtime._warnings import DataWarning


class Run(NamedTuple):
    """All that a history holds. ``members`` is a frame of flags, dates x names."""

    plan: Plan
    source: Source
    members: pd.DataFrame | None
    tables: Tables
    ids: Ids


def walk(
    plan: Plan,
    source: Source,
    members: pd.DataFrame | None,
    earlier: Run | None,
    workers: int | None,
    progress: bool | None,
) -> tuple[Run, str]:
    """The run, with the ``earlier`` one's windows as they were, and any warning about members."""
    count_workers(workers)
    quotes, panel_audit = source.trading_days(plan.given)
    schedule = plan_windows(
        quotes.dates, plan.window, plan.step, plan.expanding, plan.rules.frequency
    )
    dates = quotes.dates[schedule.rows]
    allowed, unpriced, warning = members_on(members, quotes, schedule.rows[schedule.last])
    _require_room(schedule, allowed, plan)
    _settle_splits(quotes, allowed, plan)

    ids, windows = Ids(), []
    with serial_blas:
        if earlier is not None:
            ids, windows = earlier.ids, list(earlier.tables.windows)
            known = earlier.tables.dates
            if not same_dates(dates[: len(known)], known):
                raise ValueError("these rows would add a day to the past; run the history again")
            windows[-1] = _reapplied(
                windows[-1], stretch_of(quotes, schedule, len(windows) - 1), plan
            )
        done, due = len(windows), len(schedule.last) - len(windows)

        def task(at: int) -> Task:
            return Task(stretch_of(quotes, schedule, done + at), allowed[done + at], plan)

        with Progress("Windows", due, progress) as bar, CancelScope() as scope:
            for outcome in run_windows(task, due, workers, scope):
                if (absent := unpriced.get(len(windows))) is not None:
                    parts = [part for part in (outcome.audit, absent) if part is not None]
                    outcome.audit = pd.concat(parts, ignore_index=True)
                ids, window = with_ids(ids, outcome)
                windows.append(window)
                bar.advance()
    tables = Tables(tuple(windows), schedule, dates, quotes.tickers, panel_audit)
    return Run(plan, source, members, tables, ids), warning


def stretch_of(quotes: Quotes, schedule: Schedule, at: int, until: int | None = None) -> Stretch:
    """Window ``at`` and its days out of sample, or those up to the schedule's row ``until``."""
    ends = schedule.rows[schedule.first[at] : (schedule.until[at] if until is None else until) + 1]
    fitted = schedule.last[at] - schedule.first[at]
    return Stretch(quotes.take(slice(ends[0], ends[-1] + 1)), ends - ends[0], fitted)


def _reapplied(window: Window, stretch: Stretch, plan: Plan) -> Window:
    """The latest window, with its fits applied to all the days that have come since."""
    changes, jumps = {}, []
    for name in "components", "factors":
        if (kept := getattr(window, name)) is not None:
            applied, found = apply_fit(kept.fit, stretch, plan)
            changes[name] = kept._replace(applied=applied)
            jumps.append(found)
    return window._replace(**changes, jumps=jump_table(jumps, stretch))


def _require_room(schedule: Schedule, allowed: np.ndarray, plan: Plan) -> None:
    """Refuse a run whose output would not fit."""
    (count, stocks), (rows, first, last, _) = allowed.shape, schedule
    universe, widths = int(allowed.sum(axis=1).max()), []
    if (options := plan.components) is not None:
        widths.append(options.components(universe, int(last[-1] - first[-1])))
    if plan.factors is not None:
        widths.append(min(universe // 4, MOST_FACTORS))
    size = 16 * count * stocks
    size += sum(16 * len(rows) * stocks + 8 * count * (universe + 50) * (k + 7) for k in widths)
    job = f"A history of {count:,} windows of {stocks:,} stocks"
    require_memory(size, job, "Use a longer step or fewer components")


def _settle_splits(quotes: Quotes, allowed: np.ndarray, plan: Plan) -> None:
    """Raise for the unsettled split-like jumps of stocks that are ever members.

    One on the last row may yet prove a bad tick. It is kept, as it is on any window's last row,
    or else removing tomorrow's prices would turn every earlier result into an error.
    """
    if not (ever := allowed.any(axis=0)).all():
        quotes = replace(quotes, values=np.where(ever, quotes.values, np.nan))
    try:
        require_settled_splits(quotes, plan.rules)
    except SplitError as error:
        if (error.jumps["date"] != quotes.dates[-1]).any():
            raise
        text = f"Kept a jump on the last row, which may be a bad tick; otherwise {error}"
        warnings.warn(text, DataWarning, stacklevel=4)
