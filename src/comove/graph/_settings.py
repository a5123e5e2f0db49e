"""The options of ``network``, checked, and what each method makes of them."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from comove._backend import BackendName, choose_backend
from comove._contracts.graph import GraphKernels
from comove.runtime._checks import check_choice, check_count, check_number
from comove.runtime._threads import count_workers

ShrinkageMethod = Literal["ledoit_wolf", "schaefer_strimmer"]
Method = Literal["partial", "truncated", "ledoit_wolf", "schaefer_strimmer"]
Rank = int | Literal["auto"]
METHODS: tuple[Method, ...] = get_args(Method)
LEWIS_RANK = 10


class NoEdgeError(ValueError):
    """The data leave the network without an edge.

    Examples
    --------
    >>> import numpy as np
    >>> import comove as cm
    >>> try:
    ...     cm.network(matrix=np.eye(20))
    ... except cm.NoEdgeError as error:
    ...     print(error)
    the network has no edge: no two stocks have a positive affinity
    """


@dataclass(frozen=True)
class Settings:
    """Everything but the data that decides a network. Making one checks it."""

    method: Method = "partial"
    quantile: float = 0.9
    resolution: float | None = None
    rank: Rank | None = None
    ridge: float | None = None
    seed: int = 0
    backend: BackendName = "native"
    workers: int | None = None

    def __post_init__(self) -> None:
        check_choice(self.method, "method", METHODS)
        check_number(self.quantile, "quantile", 0, 1)
        if self.resolution is not None:
            check_number(self.resolution, "resolution")
        check_count(self.seed, "seed", 0)
        choose_backend(self.backend)
        if self.workers is not None:
            count_workers(self.workers)
        for name, method in (("rank", "truncated"), ("ridge", "partial")):
            if getattr(self, name) is not None and self.method != method:
                raise ValueError(f"{name} belongs to method={method!r}, not to {self.method!r}")
        if self.ridge is not None:
            check_number(self.ridge, "ridge")
        if isinstance(self.rank, str):
            check_choice(self.rank, "a rank that is not a number", ["auto"])
        elif self.rank is not None and check_count(self.rank, "rank") == 1:
            raise ValueError(
                "rank must be at least 2: at rank 1 every affinity is 1 or -1, so none stands out"
            )

    @property
    def kernels(self) -> GraphKernels:
        """The chosen back end."""
        return choose_backend(self.backend).graph

    @property
    def per_stock(self) -> bool:
        """Whether each stock has a cut-off of its own."""
        return self.method == "partial"

    @property
    def louvain_resolution(self) -> float:
        """The resolution that was given, or the method's own."""
        if self.resolution is None:
            return 2.0 if self.method == "partial" else 1.0
        return self.resolution

    @property
    def refined(self) -> bool:
        """Whether the scale of the groups is left to the data, since the caller set none."""
        return self.method == "partial" and self.resolution is None

    def check_size(self, stocks: int) -> None:
        """Refuse a quantile that leaves no edge among this many stocks, whatever their returns."""
        if stocks < 3:
            raise ValueError(f"a network needs at least 3 stocks, and there are {stocks}")
        if self.quantile == 1:
            raise ValueError("quantile=1 leaves no edge, since nothing exceeds the largest entry")
        # The diagonal fills the top n places, and the strongest pair the next two.
        strongest = stocks * stocks - stocks - 2
        if not self.per_stock and self.quantile * (stocks * stocks - 1) >= strongest:
            limit = math.floor(1000 * strongest / (stocks * stocks - 1) - 1e-9) / 1000
            raise ValueError(
                f"quantile={self.quantile:g} leaves no edge among {stocks} stocks, because the "
                f"diagonal fills the top of the matrix. Use a quantile of {limit:g} or less, or "
                "method='partial'"
            )
