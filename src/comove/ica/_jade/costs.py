"""Which route to JADE's optimum is fastest for a shape, among those that fit in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from comove.ica._optimizer.lbfgs import STEPS_KEPT
from comove.runtime._memory import fits
from comove.runtime._products import TERMS_HELD

if TYPE_CHECKING:
    from comove.ica._jade.options import JadeOptions


class Cost(NamedTuple):
    seconds: float
    bytes: float


def route_costs(n: int, days: int, options: JadeOptions) -> dict[str, Cost]:
    """Rough costs of "jacobi", and of L-BFGS on the "tensor", the "gram" matrix and the "data".

    The rates and step counts are those of returns on two AVX2 cores. Only their ratios matter.
    They ignore ``workers``, so that the route, and with it the result, does too.
    """
    m = n * (n + 1) / 2
    tensor = days * m * m / 1.8e11
    newton = 7e-4 + 8e-9 * m * m + m**3 / 1.5e11 + (10 + 0.15 * n) * (1.3e-4 + m * m * n / 7.5e10)
    steps, overhead = 25 + 0.35 * n + 0.4 * min(days / n, 60), 2.5e-4 + 1.2e-8 * days * n
    optimiser = 8 * n * n * (STEPS_KEPT + TERMS_HELD + 16)
    by_day = 64 * days * n + optimiser
    factors = 8 * m * (n + 256) * (TERMS_HELD + 1)
    eigensolver = 32 * m * m if options.matrices == "eigen" else 0
    costs = {
        "jacobi": Cost(tensor + 4.5e-4 + 8e-10 * n**5, 16 * m * m + eigensolver),
        "tensor": Cost(tensor + newton, 16 * m * m + 64 * m * n + optimiser + eigensolver),
        "gram": Cost(steps * (overhead + days * days * n / 7e10), 4 * days * days + by_day),
        "data": Cost(steps * (overhead + days * m * n / 3e10), factors + by_day),
    }
    if options.solver == "jacobi":
        return {"jacobi": costs["jacobi"]}
    if options.solver == "lbfgs":
        del costs["jacobi"]
    if options.matrices == "eigen":
        del costs["gram"], costs["data"]
        # With only n matrices, sweeps are cheap at any size.
        costs.pop("tensor" if options.solver == "auto" else "jacobi", None)
    return costs


def choose_route(n: int, days: int, options: JadeOptions) -> str:
    """The fastest route that fits in memory, or else the smallest."""
    costs = route_costs(n, days, options)
    fitting = (route for route in sorted(costs, key=costs.__getitem__) if fits(costs[route].bytes))
    return next(fitting, None) or min(costs, key=lambda route: costs[route].bytes)
