"""What every method of decomposition is given, and what it must provide.

A new method subclasses :class:`IterativeOptions` in a folder of its own, and has an entry point in
``_methods.py``. Whitening, ordering, labels and the result are common to all.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from comove._backend import BackendName
from comove.runtime._checks import check_choice, check_count, check_number
from comove.runtime._threads import Team

Count = int | Literal["auto"]
Scale = Literal["std", "maxabs"]

# With fewer than ten days a component, ICA fits one-day spikes even to Gaussian noise.
_DAYS_PER_COMPONENT = 10
_MOST_COMPONENTS = 100


class Solution(NamedTuple):
    """A rotation of white series. ``contrast`` is JADE's, if the solver came by it on its way."""

    rotation: np.ndarray
    contrast: float | None
    converged: bool
    n_iter: int
    solver: str


@dataclass(frozen=True)
class Options:
    """The options common to all methods, checked. As it stands, it is PCA."""

    method: ClassVar[str] = "pca"
    title: ClassVar[str] = "PCA"

    n_components: Count = "auto"
    scale: Scale = "std"
    backend: BackendName = "native"
    workers: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(self.n_components, str):
            check_choice(self.n_components, "n_components, unless it is a number,", ("auto",))
        else:
            check_count(self.n_components, "n_components")
        check_choice(self.scale, "scale", Scale)

    def components(self, stocks: int, days: int) -> int:
        """How many components to fit, unless the data's rank is lower."""
        if isinstance(self.n_components, str):
            return min(stocks, days - 1, max(2, days // _DAYS_PER_COMPONENT), _MOST_COMPONENTS)
        return min(stocks, days - 1, int(self.n_components))

    def memory(self, n: int, days: int) -> float:
        """The bytes that :meth:`rotate` needs."""
        return 0

    def rotate(self, white: np.ndarray, start: np.ndarray | None, team: Team) -> Solution | None:
        """The rotation of ``white`` (n x T) that the method seeks. PCA has none."""
        return None


@dataclass(frozen=True)
class IterativeOptions(Options):
    """The options of a method that iterates to a tolerance."""

    tol: float = 1e-6
    max_iter: int = 5000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number(self.tol, "tol")
        check_count(self.max_iter, "max_iter")
