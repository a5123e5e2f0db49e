"""What went wrong in a history's windows, and the warnings that say so."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import pandas as pd

from comove.history._plan import DECOMPOSITIONS
from comove.io._audit import needs_warning
from comove.runtime._messages import spell
from comove.runtime._warnings import DataWarning, WindowWarning

if TYPE_CHECKING:
    from comove.history._result import History


def problems_of(history: History, first: int = 0) -> list[str]:
    """A sentence on the failed windows, and one on the unconverged, from window ``first`` on."""
    windows, sentences = history._run.tables.windows[first:], []
    if failed := [at for at, window in enumerate(windows) if window.failures]:
        stage, cause = windows[failed[0]].failures[0]
        sentences.append(
            f"{len(failed):,} of {len(windows):,} windows failed, first as of "
            f"{spell(history.as_of[first + failed[0]])} in {stage}: {cause}"
        )
    if unfinished := sum(window.converged is False for window in windows):
        title = DECOMPOSITIONS[history.methods[0]].title
        sentences.append(f"{title} did not converge in {unfinished:,} of {len(windows):,} windows")
    return sentences


def announced(history: History, of_members: str, earlier: History | None) -> History:
    """The history itself, after a warning about whatever is new in it."""
    problems = problems_of(history, 0 if earlier is None else len(earlier.as_of))
    windows = history._run.tables.windows
    if not any(each.components or each.factors or each.grouping for each in windows):
        raise ValueError(problems[0])
    if problems:
        warnings.warn(". ".join(problems), WindowWarning, stacklevel=3)
    audit, keys = history._audit, ["ticker", "date", "action"]
    if len(audit):
        known = [] if earlier is None else [earlier._audit]
        distinct = ~pd.concat([*known, audit]).duplicated(keys).to_numpy()[-len(audit) :]
        if needs_warning(audit := audit[distinct]):
            counts = audit["action"][audit["action"] != "read"].value_counts()
            found = ", ".join(f"{count:,} {action}" for action, count in counts.items())
            warnings.warn(
                f"{of_members} Cleaning the windows found faults or oddities: {found}. The "
                "audit has the details.".lstrip(),
                DataWarning,
                stacklevel=3,
            )
    return history
