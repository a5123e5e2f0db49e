"""Choosing and taking one step over the rotations. These serve the solver, and check nothing.

A step is a skew matrix of angles: entry (p, q) turns axis p towards axis q.
"""

import math
from collections.abc import Callable

import numpy as np

from comove.reference._ica.contrast import apply_triangles

Product = Callable[[np.ndarray, np.ndarray], np.ndarray]

_MOST_PRODUCTS = 30


def turned(rotation: np.ndarray, skew: np.ndarray, multiply: Product = np.matmul) -> np.ndarray:
    """About ``expm(skew) @ rotation``, orthogonal to the precision of ``skew``.

    ``I + S + S^2/2 + S^3/8`` misses orthogonality by only ``|S|^6 / 64``; a longer step is halved
    and squared. Only the change is rounded, so a short float32 step keeps a float64 rotation exact.
    """
    square = multiply(skew, skew)
    length = (float(np.vdot(square, square)) / 2) ** 0.25  # at least the largest angle
    longest = 0.12 if skew.dtype == np.float32 else 0.006
    halvings = math.ceil(math.log2(length / longest)) if length > longest else 0
    scale = 0.5**halvings
    change = skew * scale + square * (scale**2 / 2)
    if length > longest**2 / 4:
        change += multiply(square, skew) * (scale**3 / 8)
    for _ in range(halvings):
        change = 2 * change + multiply(change, change)
    return rotation + multiply(change, rotation.astype(skew.dtype, copy=False))


def newton_step(
    images: np.ndarray,
    axes: np.ndarray,
    overlaps: np.ndarray,
    slopes: np.ndarray,
    stiffness: np.ndarray,
    radius: float,
    accuracy: float,
) -> np.ndarray:
    """Newton's step in float32, by conjugate gradients that stop at the radius (Steihaug, 1983).

    Column p of ``images`` is the triangle of ``B_p``, a twelfth of the Hessian of ``|C_pp|^2`` in
    column p of ``axes``. ``stiffness`` preconditions, and the residual shrinks by ``accuracy``.
    """
    step, residual = np.zeros_like(slopes), slopes
    direction = residual / stiffness
    left = float(np.vdot(residual, direction))
    enough = accuracy**2 * left
    for _ in range(_MOST_PRODUCTS):
        if left <= enough:
            break
        # Minus the Hessian: the pull of keeping the axes orthogonal, less each axis's own bend.
        own = 12 * axes.T @ apply_triangles(images, axes @ direction)
        half = 2 * (overlaps + overlaps.T) @ direction - own
        image = half - half.T
        bend = float(np.vdot(direction, image))
        if bend <= 0 or (step + left / bend * direction).max() > radius:
            return step + direction / (direction / (radius - step)).max()
        step, residual = step + left / bend * direction, residual - left / bend * image
        before, left = left, float(np.vdot(residual, residual / stiffness))
        direction = residual / stiffness + left / before * direction
    return step


def push_velocity(velocity: np.ndarray, overlaps: np.ndarray, momentum: float) -> None:
    """Update a heavy ball's float32 step in place, by each pair's slope relative to its size."""
    sizes = np.abs(overlaps.diagonal())
    velocity *= momentum
    velocity += ((overlaps - overlaps.T) / (sizes[:, None] + sizes + 1e-8)).clip(-0.4, 0.4)
