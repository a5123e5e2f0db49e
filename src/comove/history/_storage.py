"""A history as the plain values and arrays that its file holds. See docs/storage.md."""

from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

import pandas as pd

from comove.history._walk import Run
from comove.risk._storage import require_shapes


def history_content(run: Run) -> dict[str, Any]:
    """Each record as a dict of its fields, so renaming one changes the format."""
    members = None
    if run.members is not None:
        members = {
            "flags": run.members.to_numpy(),
            "dates": run.members.index,
            "names": run.members.columns,
        }
    content: dict[str, Any] = _plain(run._replace(members=None))
    if isinstance(splits := run.plan.rules.splits, dict):
        # A key's date may be of any type, and its text means the same.
        content["plan"]["rules"]["splits"] = [
            (
                (key[0], str(key[1]))
                if isinstance(key, tuple) and key not in run.source.tickers
                else key,
                choice,
            )
            for key, choice in splits.items()
        ]
    return content | {"members": members}


def run_from(content: dict[str, Any]) -> Run:
    """The run that gave this content."""
    rules, members = content["plan"]["rules"], content["members"]
    if isinstance(rules["splits"], list):
        rules["splits"] = dict(rules["splits"])
    flags = members and pd.DataFrame(members["flags"], members["dates"], members["names"])
    run: Run = _built(Run, content | {"members": flags})
    require_shapes((run.source.values, (len(run.source.dates), len(run.source.tickers))))
    for *_, (fit, _, _) in run.tables.fits("factors"):
        require_shapes((fit.averages, (4, fit.exposures.shape[1])))
    return run


def _is_record(kind: Any) -> bool:
    return is_dataclass(kind) or hasattr(kind, "_fields")


def _plain(value: Any) -> Any:
    kind: Any = type(value)
    if _is_record(kind):
        return {name: _plain(getattr(value, name)) for name in _fields(kind)}
    return kind(map(_plain, value)) if kind in (list, tuple) else value


def _built(kind: Any, value: Any) -> Any:
    """``value`` with its dicts made into the records that the annotation ``kind`` names."""
    record = next(filter(_is_record, [kind, *get_args(kind)]), None)
    if record is None or value is None:
        return value
    if isinstance(value, list | tuple):
        return type(value)(_built(record, item) for item in value)
    return record(**{name: _built(_fields(record)[name], item) for name, item in value.items()})


@cache
def _fields(record: Any) -> dict[str, Any]:
    return get_type_hints(record)
