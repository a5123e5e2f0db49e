"""JADE's own options, checked."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from comove.ica._jade.costs import Matrices, Solver, most_memory
from comove.ica._jade.solving import solve
from comove.ica._options import IterativeOptions, Solution
from comove.runtime._checks import check_choice
from comove.runtime._threads import Team

__all__ = ["JadeOptions", "Matrices", "Solver"]


@dataclass(frozen=True)
class JadeOptions(IterativeOptions):
    """See :func:`comove.jade`."""

    method: ClassVar[str] = "jade"
    title: ClassVar[str] = "JADE"

    solver: Solver = "auto"
    matrices: Matrices = "all"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self.solver, "solver", Solver)
        check_choice(self.matrices, "matrices", Matrices)

    def memory(self, n: int, days: int) -> float:
        return most_memory(n, days, self.solver, self.matrices)

    def rotate(self, white: np.ndarray, start: np.ndarray | None, team: Team) -> Solution:
        return solve(white, start, self, team)
