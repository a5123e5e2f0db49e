"""Compiled twins of :mod:`comove.reference.ica.stepping`. They too check nothing."""

import numpy as np

from comove.kernels import _ica
from comove.reference.ica import stepping

_LARGEST_SMALL = 64

push_velocity = _ica.push_velocity


def turned(
    rotation: np.ndarray, skew: np.ndarray, multiply: stepping.Product = np.matmul
) -> np.ndarray:
    if len(skew) > _LARGEST_SMALL or skew.dtype != np.float32:
        return stepping.turned(rotation, skew, multiply)  # all its time is in BLAS
    change = np.empty_like(skew)
    _ica.turn_change(skew, rotation.astype(np.float32, copy=False), change)
    return rotation + change


def newton_step(
    images: np.ndarray,
    axes: np.ndarray,
    overlaps: np.ndarray,
    slopes: np.ndarray,
    stiffness: np.ndarray,
    radius: float,
    accuracy: float,
) -> np.ndarray:
    step = np.empty_like(slopes)
    _ica.newton_step(images, axes, overlaps, slopes, stiffness, radius, accuracy, step)
    return step
