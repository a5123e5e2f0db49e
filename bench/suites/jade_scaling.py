"""How JADE's time and memory grow, and how near ``solver="auto"`` comes to the best route."""

from functools import partial
from unittest import mock

import comove as cm
from bench.harness import duration, peak_megabytes, seconds, table
from bench.ica_peers import market, selections
from comove.ica._jade import costs, solving

SHAPES = [
    *[(n, 250) for n in (2, 16, 24, 40, 100)],
    *[(n, 1000) for n in (10, 19, 28, 45, 65)],
    *[(n, 2000) for n in (50, 75, 200, 500)],
    (90, 4000),
    (100, 20_000),
    (2, 1_000_000),
    (30, 1_000_000),
]


def run():
    columns = ["n x T", "Route", "Time", "Peak MB", "Best other route", "Auto over best"]
    table("Growth, and the choice of route", columns, (row(*shape) for shape in SHAPES))


def row(n, days):
    real = days <= 2000 and n <= 457
    panels = list(selections(n, days, 4 if n < 100 else 1)) if real else [market(n, days)]
    estimates = costs.route_costs(n, days, "auto", "all")
    chosen = costs.choose_route(n, days, "auto", "all")
    # A route is tried unless the model puts it several times behind.
    limit = 3 * estimates[chosen].seconds + 0.003
    times = {}
    for route in (route for route, cost in estimates.items() if cost.seconds < limit):
        forced = {"choose_route": lambda *_, route=route: route, "worth_separating": lambda *_: 0}
        with mock.patch.multiple(solving, **forced):
            times[route] = sum(seconds(partial(cm.jade, x, n), 0.05) for x in panels) / len(panels)
    ours = times.pop(chosen)
    other = min(times, key=times.get, default=None)
    peak = ""
    if ours > 0.25:
        code = (
            f"import comove, bench.ica_peers as p; comove.jade(p.market({n}, {days}), {n}, tol=1)"
        )
        peak = f"{peak_megabytes(code):.0f}"
    rival = f"{other}, {duration(times[other])}" if other else "none near"
    best = min([ours, *times.values()])
    return f"{n} x {days:,}", chosen, duration(ours), peak, rival, f"{ours / best:.2f}"
