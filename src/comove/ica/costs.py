"""Which route to JADE's optimum is fastest for a shape, among those that fit in memory."""

from bisect import bisect
from typing import NamedTuple

from comove.ica.options import Options
from comove.ica.products import TERMS_HELD
from comove.ica.steps import STEPS_KEPT
from comove.runtime.memory import available_memory, fits, require_memory


class Cost(NamedTuple):
    seconds: float
    bytes: float


def route_costs(n: int, days: int, options: Options) -> dict[str, Cost]:
    """Rough costs of "jacobi", and of L-BFGS on the "tensor", the "gram" matrix and the "data"."""
    m = n * (n + 1) / 2
    steps = 15 + 0.6 * n
    tensor = days * m * m / 3 / 6e10
    optimiser = 8 * n * n * (STEPS_KEPT + 12 + TERMS_HELD)
    by_day = 8 * 7 * days * n + optimiser
    costs = {
        "jacobi": Cost(tensor + 25 * n**5 * 2.5e-11, 8 * m * m * 3),
        "tensor": Cost(
            tensor + m**3 / 1.5e11 + steps * (1e-4 + 2 * m * m * n / 1.5e11),
            8 * m * m * 2.5 + optimiser,
        ),
        "gram": Cost((steps + 5) * (1e-4 + 2 * days * days * n / 1.5e11), 4 * days * days + by_day),
        "data": Cost(
            (steps + 2) * (1e-4 + 4 * days * m * n / 1.2e11),
            8 * m * (n + 256) * (TERMS_HELD + 1) + by_day,
        ),
    }
    if options.solver == "jacobi":
        return {"jacobi": costs["jacobi"]}
    if options.solver == "lbfgs":
        del costs["jacobi"]
    if options.matrices == "eigen":
        del costs["gram"], costs["data"]
    return costs


def choose_route(n: int, days: int, options: Options) -> str:
    """The fastest route that fits in memory, or else the smallest."""
    costs = route_costs(n, days, options)
    fitting = (route for route in sorted(costs, key=costs.__getitem__) if fits(costs[route].bytes))
    return next(fitting, None) or min(costs, key=lambda route: costs[route].bytes)


def require_feasible(stocks: int, days: int, options: Options) -> None:
    """Raise a MemoryError, with the number of components that would fit, if these will not."""

    def need(n: int) -> float:
        whitening = 8 * (stocks * days + 4 * min(stocks, days) ** 2 + 2 * n * (days + 2 * stocks))
        if options.method == "pca":
            return whitening
        return whitening + min(cost.bytes for cost in route_costs(n, days, options).values())

    asked = options.components(stocks, days)
    if fits(need(asked)):
        return
    most = bisect(range(1, asked), 0.9 * available_memory(), key=need)
    advice = f"n_components={most} would fit" if most else "Use fewer stocks or days"
    if options.solver == "jacobi" or options.matrices == "eigen":
        advice += ", and solver='auto' with matrices='all' needs far less memory"
    job = f"{options.method.upper()} with {asked:,} components of {stocks:,} stocks x {days:,} days"
    require_memory(need(asked), job, advice)
