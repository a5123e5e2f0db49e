"""Compiled twins of :mod:`comove.reference._ica.stepping`. They too check nothing."""

import numpy as np

from comove.kernels._ica import native
from comove.reference._ica import stepping

_LARGEST_SMALL = 64

push_velocity = native.push_velocity


def turned(
    rotation: np.ndarray, skew: np.ndarray, multiply: stepping.Product = np.matmul
) -> np.ndarray:
    if len(skew) > _LARGEST_SMALL or skew.dtype != np.float32:
        return stepping.turned(rotation, skew, multiply)  # all its time is in BLAS
    change = np.empty_like(skew)
    native.turn_change(skew, rotation.astype(np.float32, copy=False), change)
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
    native.newton_step(images, axes, overlaps, slopes, stiffness, radius, accuracy, step)
    return step
