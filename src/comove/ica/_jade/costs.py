"""Which route to JADE's optimum is fastest for a shape.

The choice depends on the series and the options alone. It ignores the workers and the free memory,
so that the result does too.
"""

from functools import lru_cache
from math import comb
from typing import Literal, NamedTuple, get_args

from comove.ica._optimizer.ascent import optimizer_memory

Solver = Literal["auto", "jacobi", "lbfgs"]
Matrices = Literal["all", "eigen"]
# Series with some very large days, as returns have; with none; and so nearly independent that
# their kurtoses alone lead close to JADE's optimum.
Kind = Literal["spiky", "flat", "separable"]
Route = Literal["jacobi", "tensor", "gram", "data"]

_LARGEST_TENSOR = 2**31  # bytes, unless the options leave no other route
_RATE = 1.7e11  # float32 multiply-adds a second


class Cost(NamedTuple):
    seconds: float
    bytes: float


def route_costs(
    n: int, days: int, solver: Solver, matrices: Matrices, kind: Kind = "spiky"
) -> dict[Route, Cost]:
    """Rough costs of the routes that the options allow. Only the times' ratios matter."""
    m = n * (n + 1) / 2
    tensor = 1.3 * days * comb(n + 3, 4) / _RATE + 2e-9 * m * m
    by_gram, by_data = days * n * (days + 2 * n) / _RATE, 2 * days * m * n / _RATE
    # Newton's steps on the tensor depend far less on the kind of series. Separable ones take about
    # three steps, and finding that they are takes the time of a few more if n is small.
    steps = {"spiky": 15 + min(days / n, 100) / 5, "flat": 20 + 1.5 * n, "separable": 2 + 120 / n}[
        kind
    ]
    # Besides its evaluations, the optimiser has a start, and float64's last word.
    climb = 5e-4 + 4e-9 * days * n + 2.4 * min(2 * by_gram, by_data)
    slices, eigensolver = 100 * m * n, 32 * m * m if matrices == "eigen" else 0
    held = optimizer_memory(n, days) + (32 * days * n if 2 * days < n * n else slices)
    costs: dict[Route, Cost] = {
        "jacobi": Cost(2 * tensor + 3.5e-10 * n**5, 16 * m * m + eigensolver),
        "tensor": Cost(
            climb + tensor + 0.7 * m**3 / _RATE + 11 * (5e-5 + 2 * m * m * n / _RATE),
            held + 8 * days * n + 8 * m * m + 2 * eigensolver,
        ),
        "gram": Cost(climb + steps * (1e-4 + by_gram), held + 16 * days * n),
        "data": Cost(climb + steps * (1.5e-4 + by_data), held + 4 * days * n + slices),
    }
    allowed: list[Route]
    if solver == "jacobi" or (solver, matrices) == ("auto", "eigen"):
        allowed = ["jacobi"]  # With only n matrices, sweeps are cheap at any size.
    elif matrices == "eigen":
        allowed = ["tensor"]
    else:
        allowed = ["gram", "data"]
        allowed += ["tensor"] if 8 * m * m <= _LARGEST_TENSOR else []
        allowed += ["jacobi"] if solver == "auto" and 16 * m * m <= _LARGEST_TENSOR else []
    return {route: costs[route] for route in allowed}


@lru_cache(maxsize=64)
def choose_route(
    n: int, days: int, solver: Solver, matrices: Matrices, kind: Kind = "spiky"
) -> Route:
    """The fastest route that the options allow."""
    costs = route_costs(n, days, solver, matrices, kind)
    return min(costs, key=costs.__getitem__)


def worth_separating(n: int, days: int, solver: Solver, matrices: Matrices) -> bool:
    """Whether the days are enough for series to be separable, and that would save time."""
    return days >= 10 * n**1.5 and choose_route(n, days, solver, matrices, "separable") == "data"


def most_memory(n: int, days: int, solver: Solver, matrices: Matrices) -> float:
    """The bytes of the largest route that series of this shape might take."""
    return max(
        min(route_costs(n, days, solver, matrices, kind).values()).bytes for kind in get_args(Kind)
    )
