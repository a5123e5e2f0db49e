"""Keeping results unchanged by whoever reads them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast, overload

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

Value = TypeVar("Value")
Data = TypeVar("Data", bound="np.ndarray | pd.DataFrame | pd.Series")


def detached(data: Data) -> Data:
    """An array or pandas object through which the original cannot be changed.

    An array becomes a read-only view. pandas 3 copies lazily, on the first write.
    """
    if isinstance(data, np.ndarray):
        view = data.view()
        view.flags.writeable = False
        return cast("Data", view)
    import pandas as pd

    return data.copy(deep=pd.__version__.startswith("2."))


class cached(Generic[Value]):
    """``functools.cached_property`` without Python 3.11's lock, which a forked child can inherit
    while it is held. Two threads may both compute the value; the first to finish sets it.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    @overload
    def __get__(self, owner: None, kind: type | None = None) -> Self: ...
    @overload
    def __get__(self, owner: object, kind: type | None = None) -> Value: ...
    def __get__(self, owner: object, kind: type | None = None) -> Value | Self:
        if owner is None:
            return self
        return vars(owner).setdefault(self._compute.__name__, self._compute(owner))
