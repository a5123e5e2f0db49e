"""The choices of a fit, checked once."""

from dataclasses import dataclass

from comove.runtime.checks import check_choice, check_count, check_number

SOLVERS = ("auto", "jacobi", "lbfgs")
SCALES = ("std", "maxabs")
MATRICES = ("all", "eigen")

# With fewer than ten days a component, JADE fits one-day spikes even to Gaussian noise.
_DAYS_PER_COMPONENT = 10
_MOST_COMPONENTS = 100


@dataclass(frozen=True)
class Options:
    """See :func:`comove.jade`."""

    method: str
    n_components: int | str = "auto"
    scale: str = "std"
    backend: str = "native"
    workers: int | None = None
    solver: str = "auto"
    matrices: str = "all"
    tol: float = 1e-6
    max_iter: int = 5000
    progress: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(self.n_components, str):
            check_choice(self.n_components, "n_components, unless it is a number,", ("auto",))
        else:
            check_count(self.n_components, "n_components")
        check_choice(self.scale, "scale", SCALES)
        check_choice(self.solver, "solver", SOLVERS)
        check_choice(self.matrices, "matrices", MATRICES)
        check_number(self.tol, "tol")
        check_count(self.max_iter, "max_iter")

    def components(self, stocks: int, days: int) -> int:
        """How many components to fit, unless the data's rank is lower."""
        if isinstance(self.n_components, str):
            return min(stocks, days - 1, max(2, days // _DAYS_PER_COMPONENT), _MOST_COMPONENTS)
        return min(stocks, days - 1, int(self.n_components))
