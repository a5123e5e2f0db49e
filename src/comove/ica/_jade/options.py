"""JADE's own options, checked."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from comove.ica._jade.costs import route_costs
from comove.ica._jade.solving import solve
from comove.ica._options import Options, Solution
from comove.runtime._checks import check_choice, check_count, check_number
from comove.runtime._threads import Team

Solver = Literal["auto", "jacobi", "lbfgs"]
Matrices = Literal["all", "eigen"]


@dataclass(frozen=True)
class JadeOptions(Options):
    """See :func:`comove.jade`."""

    method: ClassVar[str] = "jade"
    title: ClassVar[str] = "JADE"

    solver: Solver = "auto"
    matrices: Matrices = "all"
    tol: float = 1e-6
    max_iter: int = 5000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self.solver, "solver", Solver)
        check_choice(self.matrices, "matrices", Matrices)
        check_number(self.tol, "tol")
        check_count(self.max_iter, "max_iter")

    def memory(self, n: int, days: int) -> float:
        return min(cost.bytes for cost in route_costs(n, days, self).values())

    def rotate(self, white: np.ndarray, start: np.ndarray | None, team: Team) -> Solution:
        return solve(white, start, self, team)
