"""What the page's script needs to show any stock: its labels, exposures and return.

Each array has a row for every stock of the roster, with NaN or -1 where a fit lacks the stock.
"""

from collections.abc import Hashable

import numpy as np

from comove.risk._variance import forecast, usual
from comove.view._factors import Factors
from comove.view._page.analysis import Analysis
from comove.view._page.parts import Part
from comove.view._roster import Roster
from comove.view._stock import (
    EXPOSURES,
    exposures_chart,
    main_factors,
    split_chart,
    split_returns,
)
from comove.view._style import BLUE, ORANGE, bar_name, title_name

_POINTS = 130_000  # of all the stocks' lines together: 2 MB of the page


def stocks_part(analysis: Analysis, first: Hashable) -> Part:
    roster, book, model = analysis.roster, analysis.book, analysis.model
    held = {} if book is None else {t: book.amounts(w) for t, w in book.weights.items()}
    unmodelled = analysis.left_out | ({} if isinstance(model, ValueError) else model.left_out)
    stocks = [
        {
            "ticker": str(stock),
            "name": roster.name(stock),
            "title": title_name(roster.name(stock)),
            "kinds": roster.kinds(stock),
            "held": held.get(stock),
            "incomplete": analysis.left_out.get(stock),
            "unmodelled": unmodelled.get(stock),
        }
        for stock in roster.stocks
    ]
    content = {"stocks": stocks, "first": roster.position(first)}
    if analysis.factors is not None:
        content["model"] = _in_model(analysis.factors, roster)
    return Part(content=content)


def _in_model(factors: Factors, roster: Roster) -> dict[str, object]:
    model, calendar = factors.model, factors.calendar
    rows = roster.positions(model._labels)[model._columns]
    shown = main_factors(model, EXPOSURES)
    exposures = np.take_along_axis(model._structure.exposures, shown, axis=1)
    days, year = split_returns(
        model, calendar.year.rows, int(np.clip(_POINTS // len(rows), 26, 270))
    )
    variances = np.c_[forecast(model._averages.returns), usual(model._averages.returns)]
    by_stock = {
        "factors": shown,
        "exposures": exposures,
        "year": year.reshape(len(rows), -1),
        "month": split_returns(model, calendar.month.rows, 1)[1][..., 0],
        "volatility": calendar.scale * np.sqrt(variances),
    }
    return {
        **{name: roster.spread(values, rows) for name, values in by_stock.items()},
        "names": list(map(bar_name, factors.names)),
        "colours": [BLUE, ORANGE],
        "exposuresChart": exposures_chart([""] * shown.shape[1], exposures[0], "")._asdict(),
        "splitChart": split_chart(model, days, year[0], "")._asdict(),
    }
