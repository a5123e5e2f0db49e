"""A factor model as the plain values and arrays that its file holds. See docs/storage.md."""

from typing import Any

import numpy as np

from comove.io._sessions import Clock
from comove.panel import Labels
from comove.risk._estimation import FactorOptions
from comove.risk._model import FactorModel
from comove.risk._record import Record, Rows
from comove.risk._state import Feed, Position
from comove.risk._structure import Structure


def model_content(model: FactorModel[Any, Any]) -> dict[str, Any]:
    """What a model needs to go on."""
    record, feed, options = model._record, model._feed, model._options
    return {
        "tickers": model._labels.tickers,
        "dates": model._labels.dates,
        "columns": model._columns,
        "factors": list(model._ids),
        "left_out": list(model._left_out.items()),
        "options": {
            "n_factors": options.n_factors,
            "window": options.window,
            "backend": options.backend,
        },
        "structure": model._structure._asdict(),
        "rows": record.rows._asdict(),
        "capacity": record.capacity,
        "first_averages": record.first,
        "last_averages": record.last,
        "feed": feed._asdict() | {"position": feed.position._asdict()},
    }


def model_from(content: dict[str, Any]) -> FactorModel[Any, Any]:
    """The model that gave this content."""
    columns, ids, rows = content["columns"], tuple(content["factors"]), Rows(**content["rows"])
    structure, first, last = (
        Structure(**content["structure"]),
        *(content[f"{at}_averages"] for at in ("first", "last")),
    )
    feed = Feed(**content["feed"] | {"position": Position(**content["feed"]["position"])})
    feed = feed._replace(clock=feed.clock and Clock(*feed.clock))
    labels: Labels[Any, Any] = Labels(len(columns), content["dates"], content["tickers"])
    days, stocks, count = len(rows.values), len(columns), len(ids)
    # The kernel trusts these shapes.
    require_shapes(
        (rows.values, (days, count + 2 * stocks)),
        (rows.spans, (days, stocks)),
        (first, (4, count + 2 * stocks)),
        (last, (4, count + 2 * stocks)),
        (structure.exposures, (stocks, count)),
        (structure.portfolios, (count, stocks)),
        *((vector, (stocks,)) for vector in (*feed.position, feed.mended, structure.precisions)),
        *(() if labels.tickers is None else [(labels.tickers, (stocks,)), (labels.dates, (days,))]),
    )
    record = Record((rows,), days, content["capacity"], first, last)
    options = FactorOptions(**content["options"])
    return FactorModel(
        labels, columns, ids, structure, record, feed, dict(content["left_out"]), options
    )


def require_shapes(*pairs: tuple[Any, tuple[int, ...]]) -> None:
    """Refuse stored arrays that do not fit together."""
    for array, shape in pairs:
        if np.shape(array) != shape:
            raise ValueError(f"an array has the shape {np.shape(array)} in place of {shape}")
