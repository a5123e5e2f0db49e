"""The record of what reading and cleaning chose, changed, left out or noticed.

Reading writes ``Note`` rows, which travel in a frame's ``attrs``. Cleaning writes ``Findings``,
many rows at a time. Both end in one table, the audit.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.runtime._messages import listed

# A summary quotes the findings of these actions. "read" is routine, and is worth no warning.
_QUOTED = ("chosen", "ignored", "read")
# It counts those of the others, in the singular or the plural.
_PHRASES = {
    "left out": ("left out 1 stock", "left out {:,} stocks"),
    "trimmed": ("trimmed 1 blank or sparse row", "trimmed {:,} blank or sparse rows"),
    "filled": ("filled 1 gap or bad price", "filled {:,} gaps or bad prices"),
    "adjusted": ("adjusted 1 split", "adjusted {:,} splits"),
    "kept": ("kept 1 oddity that is worth a look", "kept {:,} oddities that are worth a look"),
    "merged": ("merged 1 repeated date", "merged {:,} repeated dates"),
    "sorted": ("sorted the rows by date",) * 2,
    "aligned": ("moved bars to their local dates or their period's end",) * 2,
}
CALENDARS_DIFFER = (
    "Some stocks often have no price on days when the others do, as when calendars differ, which "
    'weakens daily correlations; consider frequency="weekly"'
)


class Note(NamedTuple):
    """One row of the audit. The date is in ISO form. None stands for "all"."""

    action: str
    finding: str
    ticker: str | None = None
    date: str | None = None


class Findings(NamedTuple):
    """Audit rows that share an action. Rows and columns are positions, or None or -1 for "all"."""

    action: str
    text: str | Sequence[str] | np.ndarray
    rows: np.ndarray | None = None
    columns: np.ndarray | None = None


def attach_notes(frame: pd.DataFrame, notes: Sequence[Note]) -> None:
    """Put the notes in ``frame.attrs``, as one string: pandas copies attrs at every step."""
    if notes:
        frame.attrs["audit"] = json.dumps([note._asdict() for note in notes], ensure_ascii=False)


def attached_notes(frame: pd.DataFrame) -> list[Note]:
    """The notes that came with a frame. Other programs may use the same key for their own ends."""
    try:
        return [Note(**fields) for fields in json.loads(frame.attrs.get("audit", "[]"))]
    except (TypeError, ValueError):
        return []


def as_findings(notes: Iterable[Note], dates: pd.Index, tickers: pd.Index) -> Iterator[Findings]:
    """The notes by position, without those on stocks or repeated dates that have since gone."""
    columns: dict[str, int] = {}
    for action, text, ticker, date in notes:
        row = column = None
        if ticker is not None:
            columns = columns or {str(name): at for at, name in enumerate(tickers.tolist())}
            if ticker not in columns:
                continue
            column = np.array([columns[ticker]])
        if date is not None and isinstance(dates, pd.DatetimeIndex):
            stamp = pd.Timestamp(date)
            if (stamp.tz is None) == (dates.tz is None) and stamp in dates:
                row = np.array([dates.get_loc(stamp)])
            elif action == "merged":
                continue
        yield Findings(action, text, row, column)


def audit_table(findings: Iterable[Findings], dates: pd.Index, tickers: pd.Index) -> pd.DataFrame:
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
    named, which = np.unique(columns, return_inverse=True)
    names = np.append(tickers.to_numpy(object), [None])[named]
    spelled = np.array(["" if name is None else str(name) for name in names], str)
    order = np.lexsort((spelled.argsort().argsort()[which], rows))
    return pd.DataFrame(
        {
            "ticker": pd.Series(names[which[order]], dtype=object),
            "date": pd.array(dates).take(rows[order], allow_fill=True),
            "finding": pd.array(texts[order], dtype=str),
            "action": pd.array(actions[order], dtype=str),
        },
        copy=False,
    )


def needs_warning(audit: pd.DataFrame) -> bool:
    """Whether an audit holds more than a note of what was read."""
    return bool(len(audit)) and any(action != "read" for action in audit["action"].array)


def summarize(audit: pd.DataFrame) -> str:
    """An audit in a few sentences."""
    codes, names = audit["action"].factorize()
    rows = defaultdict(list, {name: np.flatnonzero(codes == at) for at, name in enumerate(names)})
    tickers, findings = audit["ticker"].to_numpy(), audit["finding"].array
    clauses = []
    for action, (one, many) in _PHRASES.items():
        if count := len(rows[action]):
            clauses.append(one if count == 1 else many.format(count))
            if action == "left out":
                clauses[-1] += f" ({listed(sorted(map(str, tickers[rows[action]])), 5)})"
    cleaning = " and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
    sentences = [f"Cleaning {cleaning}." if clauses else "The data needed no cleaning."]
    if (findings == CALENDARS_DIFFER).any():
        sentences.append(f"{CALENDARS_DIFFER}.")
    if quoted := [at for action in _QUOTED for at in rows[action]]:
        shown = [
            (f"{findings[at][:97]}..." if len(findings[at]) > 100 else findings[at])
            + ("" if tickers[at] is None else f" ({tickers[at]})")
            for at in quoted[:4]
        ]
        more = f"; and {len(quoted) - 4:,} more" if len(quoted) > 4 else ""
        sentences.insert(0, f"Reading: {'; '.join(shown)}{more}.")
    return " ".join(sentences)
