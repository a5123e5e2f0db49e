"""What the optimiser asks of a contraction.

With ``y = U x`` white, and ``C_pq`` the n x n matrix ``cum(y_p, y_q, y_k, y_l)``, a contraction
gives the overlaps ``H_pq = <C_pp, C_pq>``. The contrast is the trace of H, and its slope as p
turns towards q is ``4 (H_pq - H_qp)``.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from types import ModuleType

import numpy as np

from comove.runtime._threads import Team

Operator = Callable[[np.ndarray], np.ndarray]


class Evaluation(ABC):
    """A contraction at one rotation."""

    overlaps: np.ndarray

    @abstractmethod
    def curvature(self) -> tuple[np.ndarray, np.ndarray]:
        """A quarter of minus each angle's second derivative, and its size were the pair apart."""

    def hessian(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first three arguments of ``newton_step``, if the contraction ``has_hessian``."""
        raise TypeError(f"{type(self).__name__} has no Hessian")

    def local_model(self) -> Operator | None:
        """A cheaper function that approximates H at nearby float32 rotations, if there is one."""
        return None


class Contraction(ABC):
    """``backend`` is the ``ica`` package of either back end."""

    has_hessian = False

    def __init__(self, n: int, backend: ModuleType, team: Team) -> None:
        self.n, self.backend, self.passes, self.team = n, backend, backend.contrast, team

    @abstractmethod
    def __call__(self, rotation: np.ndarray) -> Evaluation:
        """Evaluate at U, in U's own precision."""
