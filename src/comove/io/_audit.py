"""The record of what cleaning changed, left out or noticed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.runtime._messages import listed

# What each action's rows are called in a summary, in the singular and the plural.
_PHRASES = {
    "left out": ("left out 1 stock", "left out {:,} stocks"),
    "trimmed": ("trimmed 1 blank or sparse row", "trimmed {:,} blank or sparse rows"),
    "filled": ("filled 1 gap or bad price", "filled {:,} gaps or bad prices"),
    "adjusted": ("adjusted 1 split", "adjusted {:,} splits"),
    "kept": ("kept 1 oddity that is worth a look", "kept {:,} oddities that are worth a look"),
    "merged": ("merged 1 repeated date", "merged {:,} repeated dates"),
    "sorted": ("sorted the rows by date",) * 2,
    "aligned": ("aligned the bars on their local dates",) * 2,
}
CALENDARS_DIFFER = (
    "Some stocks often have no price on days when the others do, as when calendars differ, which "
    'weakens daily correlations; consider frequency="weekly"'
)


class Findings(NamedTuple):
    """Audit rows that share an action. Rows and columns are positions, or None for "all"."""

    action: str
    text: str | Sequence[str] | np.ndarray
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None


def audit_table(findings: Sequence[Findings], dates: pd.Index, tickers: pd.Index) -> pd.DataFrame:
    """The findings as a table, by date and then ticker, so that column order does not show."""
    parts = [(np.empty(0, int), np.empty(0, int), np.empty(0, object), np.empty(0, object))]
    for action, text, rows, columns in findings:
        count = len(rows) if rows is not None else len(columns) if columns is not None else 1
        if count:
            parts.append(
                (
                    np.full(count, -1) if rows is None else rows,
                    np.full(count, -1) if columns is None else columns,
                    np.broadcast_to(np.asarray(text, object), count),
                    np.broadcast_to(np.asarray(action, object), count),
                )
            )
    rows, columns, texts, actions = map(np.concatenate, zip(*parts, strict=True))
    names = np.append(tickers.to_numpy(object), [None])
    order = np.lexsort((names.astype(str).argsort().argsort()[columns], rows))
    return pd.DataFrame(
        {
            "ticker": pd.Series(names[columns[order]], dtype=object),
            "date": pd.array(dates).take(rows[order], allow_fill=True),
            "finding": pd.array(texts[order], dtype=str),
            "action": pd.array(actions[order], dtype=str),
        },
        copy=False,
    )


def summarize(audit: pd.DataFrame) -> str:
    """An audit in a sentence or two."""
    if audit.empty:
        return "The data needed no cleaning."
    actions = audit["action"].to_numpy(object)
    clauses = []
    for action, (one, many) in _PHRASES.items():
        if count := np.count_nonzero(actions == action):
            clauses.append(one if count == 1 else many.format(count))
            if action == "left out":
                clauses[-1] += (
                    f" ({listed(sorted(map(str, audit['ticker'][actions == action])), 5)})"
                )
    sentence = "Cleaning " + " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
    advice = f" {CALENDARS_DIFFER}." if (audit["finding"] == CALENDARS_DIFFER).any() else ""
    return f"{sentence}.{advice}"
