"""Checks on arguments, shared by the compiled kernels, their twins and the methods."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any, TypeVar, get_args

import numpy as np

from comove.runtime._memory import require_memory

Choice = TypeVar("Choice")


def check_choice(value: Choice, name: str, choices: Collection[str] | object) -> Choice:
    """``value``, if it is one of ``choices``: some words, or a ``Literal`` of them."""
    words = choices if isinstance(choices, tuple | list | dict) else get_args(choices)
    if not isinstance(value, str) or value not in words:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, words))}, not {value!r}")
    return value


def check_count(value: Any, name: str, least: int = 1) -> int:
    """``value`` as an int, if it is a whole number of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def check_number(value: Any, name: str, least: float = 0, most: float = math.inf) -> float:
    """``value`` as a float, if it is finite and within the bounds."""
    real = isinstance(value, (float, Real)) and not isinstance(value, bool)
    if not (real and math.isfinite(value) and least <= value <= most):
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a finite number {bounds}, not {value!r}")
    return float(value)


def as_reals(values: Any, name: str, shape: tuple[str, ...]) -> np.ndarray:
    """``values`` as an array of real numbers with the axes that ``shape`` names, none empty.

    It may be the caller's own array, so it must not be written to.
    """
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries; fill or drop them first")
    array = np.asarray(values)
    if array.ndim != len(shape) or not array.size:
        raise ValueError(
            f"{name} must be a non-empty array of shape ({', '.join(shape)}), not {array.shape}"
        )
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind != "O":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def as_floats(values: Any, name: str, shape: tuple[str, ...]) -> np.ndarray:
    """As :func:`as_reals`, and aligned float64."""
    array = as_reals(values, name, shape)
    if array.dtype == np.float64 and array.flags.aligned:
        return array
    require_memory(8 * array.size, f"Converting {name} to float64")
    return array.astype(np.float64)


def check_finite(array: np.ndarray, name: str) -> float:
    """The largest absolute entry of ``array``, if every entry is finite."""
    peak = float(np.maximum(array.max(), -array.min()))
    if not math.isfinite(peak):
        where = tuple(map(int, np.argwhere(~np.isfinite(array))[0]))
        raise ValueError(f"{name} holds {'NaN' if math.isnan(peak) else 'infinity'} at {where}")
    return peak


def symmetry_tolerance(values: Any) -> float:
    """How far a matrix may be from symmetric, relative to its largest entry."""
    dtype = np.asarray(values).dtype
    return max(1e-10, 4 * float(np.finfo(dtype).eps)) if dtype.kind == "f" else 1e-10
